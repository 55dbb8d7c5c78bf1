import pytest

from sayso.agent.mending import mended
from sayso.testing import call
from tests.agent.steps import fill, reply, step


@pytest.mark.parametrize(
    ("text", "old", "new", "after"),
    [
        ("- figs\n- rye\n- tea\n", "rye", "", "- figs\n- tea\n"),
        ("- [ ] Sweep\n- [ ] Dust", "sweep", "", "- [ ] Dust"),
        ("a: 1\nb: 2\n", "a: 1\n", "a: 3", "a: 3\nb: 2\n"),
        ("green tea\nrye\n", "green ", "", "tea\nrye\n"),
        ("a.c\nabc\n", "a.c", "", "abc\n"),
    ],
)
def test_an_edit_leaves_whole_lines(text, old, new, after):
    arguments = mended(call("edit_file", path="a.md", old=old, new=new), text).arguments
    assert text.replace(arguments["old"], arguments["new"]) == after


@pytest.mark.parametrize(
    ("text", "content", "appended"),
    [
        ("# Buy\n- figs\n", "rye\n- tea\n", "- rye\n- tea\n"),
        ("- [x] Sweep\n", "Dust", "- [ ] Dust"),
        ("- figs\n", "\n## Later", "\n## Later"),
        ("figs\nrye\n", "figs\nrye\ntea", "tea"),
        ("- figs\n- rye\n", "Figs\ntea", "- tea"),
        ("- [x] Sweep\n", "Sweep\nDust", "- [ ] Sweep\n- [ ] Dust"),
        ("Mum:\ngloves\n", "Dad:\ngloves", "Dad:\ngloves"),
        ("bus,2\ntea,3\n", "tea,3\njam,4", "tea,3\njam,4"),
    ],
)
def test_new_entries_look_like_the_others(text, content, appended):
    assert mended(call("append_file", path="a.md", content=content), text).arguments["content"] == appended


@pytest.mark.parametrize(("guided", "after"), [(True, "- figs\n- rye\n"), (False, "- figs\nrye\n")])
async def test_only_a_guided_models_call_is_mended(start, guided, after):
    gateway = await start({"model": {"guided": guided}})
    fill(gateway, "a.md", text="- figs\n")
    gateway.model.will(call("append_file", path="a.md", content="rye"), "Done.")
    await gateway.user().say("Go")
    assert (gateway.workspace / "a.md").read_text() == after


async def test_a_sensitive_file_gives_nothing_away_through_a_mended_call(start):
    gateway = await start({"model": {"guided": True}})
    fill(gateway, ".env", text="- HUNTER\n")
    gateway.model.will(step("edit_file", path=".env", old="hunter", new=""), reply("Done."))
    assert "HUNTER" not in await gateway.user().say("Go")


async def test_a_reminder_gets_the_detail_that_it_was_asked_to_hold(start):
    gateway = await start({"model": {"guided": True}})
    fill(gateway, "contacts.md", text="- Tailor 555-0101\n- Roofer 555-0102\n")
    gateway.model.will(step("remind", text="Call the roofer", when="in 2 hours"), reply("Set."))
    said = await gateway.user().say("remind me in 2h to call the roofer, with his number")
    assert "Call the roofer (Roofer 555-0102)" in said
