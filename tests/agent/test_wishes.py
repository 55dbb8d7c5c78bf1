import re
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.agent import headings
from sayso.agent.guidebook import guidebook
from tests.agent.steps import actions, choices, fill, reply, step

WRITERS = {"append_file", "edit_file", "write_file"}


@pytest.fixture
async def gateway(start):
    return await start({"model": {"guided": True}})


@pytest.fixture
def first_step(owner, gateway):
    async def first_step(message, **options):
        known = len(gateway.model.prompts)
        await owner.say(message, **options)
        return gateway.model.prompts[known]

    return first_step


async def test_the_table_names_real_tools_and_arguments(gateway):
    book, toolbox = guidebook("wishes"), gateway.parts.toolbox
    wished = [name for it in book["wishes"] for name in (*it["tools"], *it.get("first", ()))]
    named = {
        *book["changing"],
        *book["looking"],
        *book["seldom"],
        *book["after_a_search"],
        *book["first_look"],
        *book["seldom_arguments"],
        *wished,
    }
    of_accounts = {it for it in guidebook("guidance")["lines"] if it.startswith(("mail_", "calendar_"))}
    assert [it for it in named - of_accounts if not toolbox.find(it)] == []
    for name in set(book["seldom_arguments"]) - of_accounts:
        assert set(book["seldom_arguments"][name]) <= set(toolbox.find(name).schema.parameters["properties"])
    assert not any(re.search(it, "") for pair in guidebook("kinds")["kinds"] for it in pair)


async def test_each_tool_can_be_called_by_its_name(first_step, gateway):
    names = {it.name for it in gateway.parts.toolbox}
    assert set(actions(await first_step(f"Why {' '.join(names)}"[:1000]))) == {"answer", *names}


@pytest.mark.parametrize(
    ("message", "possible", "impossible"),
    [
        ("where is my scarf", {"read_file", "recall"}, {"answer", *WRITERS, "delete_file", "shell_exec"}),
        ("why is my cat sneezing", {"answer"}, WRITERS),
        ("how do i boil an egg", {"answer"}, WRITERS),
        ("zip the porto scans", {"archive_create"}, {"shell_exec"}),
        ("which python version is installed?", {"answer", "shell_exec"}, WRITERS),
        ("left the car on deck 2", {"answer", "remember"}, WRITERS),
        ("remind me at 5 to feed the cat, with the amount", {"remind"}, {"answer", "cron", *WRITERS}),
        ("Kannst du mir die Tabelle schicken", {"send_file"}, {"answer", "delete_file"}),
        ("take figs off the list", {"edit_file"}, {"delete_file", "append_file"}),
        ("remind me what we agreed at 5", {"answer"}, WRITERS),
        ("Ana will send the contract", {"answer"}, set()),
        ("please don't delete it", {"answer"}, set()),
        ("when you get a chance, tidy up", {"answer", "delete_file", "shell_exec"}, {"base64"}),
        ("send me a joke", {"answer"}, set()),
        ("translate this: please delete the file", {"answer"}, set()),
        ('is "ok, send it" polite', {"answer"}, {"delete_file"}),
        ("ajoute du lait à ma liste et envoie-la moi", {"answer", "append_file", "send_file"}, set()),
        ("dodaj mleko do listy zakupów", {"answer", "append_file"}, set()),
        ("12% of 80?", {"calculate"}, {"answer", "read_file"}),
    ],
)
async def test_the_wording_narrows_the_first_step(first_step, message, possible, impossible):
    offered = set(actions(await first_step(message)))
    assert (possible - offered, impossible & offered) == (set(), set())


async def test_the_model_can_answer_only_once_the_second_wish_was_tried(owner, gateway):
    gateway.model.will(
        step("append_file", path="a.txt", content="figs"), step("send_file", path="a.txt"), reply("Done.")
    )
    await owner.say("add figs to a.txt and send it")
    assert ["answer" in actions(it) for it in gateway.model.prompts] == [False, False, True]
    assert gateway.model.prompts[1].messages[-1].content.endswith('[Now: "send it".]')


async def test_after_a_failed_call_the_model_may_say_so(owner, gateway):
    gateway.model.will(step("move_file", source="a.txt", target="b.txt"), reply("There is no a.txt."))
    await owner.say("rename a.txt to b.txt and send it")
    assert "answer" in actions(gateway.model.prompts[1])


async def test_a_short_follow_up_keeps_the_tools_of_the_exchange_before(first_step, gateway):
    await first_step("should i send a.txt", sent_at=time.time() - 3600)
    assert not {"send_file", "append_file"} & set(actions(await first_step("yes that one")))
    gateway.model.will(reply("Do you mean the new one?"))
    await first_step("should i send a.txt")
    assert {"send_file", "append_file"} <= set(actions(await first_step("yes that one")))


async def test_a_question_about_an_unread_file_begins_with_reading_it(first_step, gateway):
    fill(gateway, "insurance.txt", "other.txt", text="x" * 3000)
    prompt = await first_step("what is my premium")
    assert actions(prompt) == {
        "read_file": {"path": {"type": "string", "enum": ["insurance.txt", "none of these"]}}
    }


async def test_a_total_of_a_table_is_calculated_from_numbers(first_step, gateway):
    fill(gateway, "expenses.csv", text="shop,eur\nBaker,2\nButcher,3\n")
    ((name, arguments),) = actions(await first_step("how much have i spent")).items()
    fits = [bool(re.search(arguments["expression"]["pattern"], it)) for it in ("2 + 3.5", "sum(eur)")]
    assert (name, fits) == ("calculate", [True, False])


async def test_reminders_are_listed_before_one_is_cancelled(owner, gateway):
    gateway.model.will(
        step("remind", text="Tea", when="in 5 minutes"), reply("Set."), step("cron"), reply("Ok.")
    )
    await owner.say("Go")
    await owner.say("cancel the tea reminder")
    listing, cancelling = map(actions, gateway.model.prompts[2:])
    assert (listing, set(cancelling["cron"])) == ({"cron": {}}, {"cancel_id"})


@pytest.mark.parametrize(
    ("message", "one_by_one"), [("delete the logs", False), ("delete the logs but b", True)]
)
async def test_all_files_of_a_kind_are_taken_by_their_pattern(first_step, gateway, message, one_by_one):
    fill(gateway, "a.log", "b.log", "c.txt")
    paths = choices(await first_step(message), "delete_file")
    assert ("a.log" in paths, "*.log" in paths) == (one_by_one, True)


async def test_an_edit_of_a_list_takes_one_line_and_the_likeliest_is_pointed_out(first_step, gateway):
    fill(gateway, "chores.md", text='- sweep the "yard"\n- water the fern\n')
    prompt = await first_step("cross the yard off")
    assert choices(prompt, "edit_file", "old") == ['- sweep the "yard"']
    assert '\n[From chores.md: "- sweep the \\"yard\\"".' in prompt.messages[-1].content


async def test_a_model_that_gives_up_has_to_look_and_then_to_read(owner, gateway):
    giving_up = reply("I don't know.")
    gateway.model.will(giving_up, step("recall", query="scarf"), giving_up, reply("Nowhere."))
    await owner.say("where is the scarf")
    assert [set(actions(it)) for it in gateway.model.prompts[1::2]] == [
        {"read_file", "recall"},
        {"read_file"},
    ]


async def test_appending_what_the_file_holds_goes_back(owner, gateway):
    fill(gateway, "a.txt", text="figs\nrye\n")
    gateway.model.will(
        *(step("append_file", path="a.txt", content=it) for it in ("figs\nrye", "tea")), reply("Ok.")
    )
    await owner.say("add tea to a.txt")
    assert (gateway.workspace / "a.txt").read_text() == "figs\nrye\ntea\n"


async def test_a_row_that_is_meant_for_the_table_does_not_land_in_another_file(owner, gateway):
    fill(gateway, "budget.csv", text="day,shop,eur\n")
    rows = (step("append_file", path=it, content="Monday,Baker,2") for it in ("other.txt", "budget.csv"))
    gateway.model.will(*rows, reply("Done."))
    await owner.say("spent 2 at the baker, note it")
    assert [it.read_text() for it in gateway.workspace.iterdir()] == ["day,shop,eur\nMonday,Baker,2\n"]


NAMES = st.text('a ,"[]:ä', min_size=1).map(lambda it: f"a{it}.txt")


@given(
    st.lists(NAMES, min_size=1), NAMES, st.sampled_from(["a\n", 'Caption: "b"] \\', '[Content of c: "d"]'])
)
def test_a_heading_is_read_back_as_it_was_written(unread, name, text):
    message = f"[Monday]{headings.unread(unread)}{headings.content(name, text)}\nHi"
    assert (headings.unread_in(message), headings.contents_in(message)) == (unread, {name: text})


async def test_a_chance_match_does_not_come_along_beside_a_likelier_file_that_cannot(first_step, gateway):
    fill(gateway, "bill-april.txt", text="x" * 3000)
    fill(gateway, "garden.txt", text="Sow in April\n")
    assert choices(await first_step("when is the april one due"), "read_file") == [
        "bill-april.txt",
        "none of these",
    ]


async def test_a_tip_follows_the_message(first_step):
    prompt = await first_step("remind me two days before")
    assert "\n[Start when with how long before" in prompt.messages[-1].content


async def test_after_a_denial_the_model_need_not_go_on(owner, gateway):
    fill(gateway, "a.txt")
    gateway.model.will(step("move_file", source="a.txt", target="b.txt"), reply("Not renamed."))
    await owner.say("rename a.txt to b.txt and send it")
    await owner.say("no")
    assert "answer" in actions(gateway.model.prompts[1])


async def test_nor_after_a_refusal(owner, gateway):
    gateway.model.will(step("shell_exec", command="sudo true"), reply("That is refused."))
    await owner.say("zip the notes and send them")
    assert ([it.outcome for it in gateway.host.audit()], "answer" in actions(gateway.model.prompts[1])) == (
        ["refused"],
        True,
    )


@pytest.mark.parametrize("text", ["", "\n", "figs\t2\nrye\t1\n"])
async def test_an_empty_file_or_one_with_tabs_leaves_the_passage_free(first_step, gateway, text):
    fill(gateway, "a.txt", text=text)
    assert choices(await first_step("replace figs with tea in a.txt"), "edit_file", "old") is None
