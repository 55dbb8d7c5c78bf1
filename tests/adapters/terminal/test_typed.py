"""`sayso chat` with a person at the keyboard."""

import asyncio
import stat

from sayso.testing import call, eventually

CTRL_C, CTRL_D, TAB, UP, ALT_ENTER = "\x03", "\x04", "\t", "\x1b[A", "\x1b\r"
BOLD, RED, GREEN = "\x1b[1m", "\x1b[31m", "\x1b[32m"


async def test_bare_sayso_starts_a_gateway_and_an_approval_works(installed, sit_down):
    (file := installed.workspace / "a.txt").write_text("a")
    person = await sit_down()
    person.enter("/run rm a.txt")
    await person.see("Deny")
    assert file.exists()
    person.enter("1")
    await person.see("Approved")
    await eventually(lambda: not file.exists())
    person.enter("/plan")
    await person.see("planning")
    person.press(CTRL_D)
    assert await person.status() == 0
    assert not (installed.data_dir / "plugins/terminal/socket").exists()


async def test_an_answer_streams_and_ends_as_markdown_that_cannot_steer(served, sit_down):
    go_on = asyncio.Event()

    async def the_rest(_):
        await go_on.wait()
        return " and **bold** \x1b]0;title\x07"

    served.model.will(["Beginning", the_rest])
    person = await sit_down()
    person.enter(f"two{ALT_ENTER}lines")
    await person.see("Beginning")
    go_on.set()
    await person.see(f"{BOLD}bold")
    await person.see("⟨U+0007⟩")
    assert "\x1b]0;" not in person.output
    assert served.model.last.endswith("two\nlines")


async def test_ctrl_c_stops_the_work_and_not_the_chat(served, sit_down):
    served.model.will(lambda _: asyncio.Event().wait())
    person = await sit_down()
    person.enter("think")
    await eventually(lambda: served.model.prompts)
    person.press(CTRL_C)
    await person.see("Stopped.")
    person.enter("again")
    await person.see("Echo: again")


async def test_an_open_request_is_shown_again_on_return_with_its_diff_in_colour(served, pipe, sit_down):
    (file := served.workspace / "Makefile").write_text("old\n")
    served.model.will(call("write_file", path="Makefile", content="new\n"))
    await pipe("change it\n")
    person = await sit_down()
    await person.see(f"{RED}-old")
    await person.see(f"{GREEN}+new")
    person.enter("1")
    await person.see("Finished.")
    assert file.read_text() == "new\n"


async def test_tab_completes_a_path_and_history_outlasts_the_run_until_forget(served, sit_down, tmp_path):
    (tmp_path / "my notes.txt").write_text("buy milk")
    history = served.data_dir / "plugins/terminal/history"
    person = await sit_down()
    person.press("/attach my")
    await person.see("my notes.txt")
    person.press(TAB)
    await person.see("\\")
    person.enter(" read it")
    await person.see("Echo:")
    assert "my notes.txt" in served.model.last
    person.enter("/exit")
    assert await person.status() == 0
    assert stat.S_IMODE(history.stat().st_mode) == 0o600

    person = await sit_down()
    person.press(UP + UP)
    await person.see("read it")
    person.press(CTRL_C)
    person.enter("/forget")
    await eventually(lambda: not history.exists())
