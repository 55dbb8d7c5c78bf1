"""The files that a request speaks of are among a guided model's choices, however they are spelled."""

import pytest

from sayso.agent import matching, spelling
from scripts.evaluation.making import made
from tests.agent.steps import actions, choices, fill, reply, step


@pytest.fixture
async def gateway(start):
    return await start({"model": {"guided": True}})


@pytest.mark.parametrize(
    ("words", "paths"),
    [
        ("send me paint colours.txt", ["paint colours.txt"]),
        ("bin Flat/paint colours.txt and a.tmp", ["Flat/paint colours.txt", "a.tmp"]),
        ("rename form(3).pdf to tax form.pdf.", ["form(3).pdf", "tax form.pdf"]),
        ("write it into Work/may bill.txt", ["Work/may bill.txt"]),
        ("a note called for Bo.txt", ["for Bo.txt"]),
        ('start "big plans.md"', ["big plans.md"]),
        ("add figs to my list.txt", ["list.txt"]),
        ("rename a.txt b.txt", ["a.txt", "b.txt"]),
        ("a file called new paint colours.txt", ["new paint colours.txt"]),
        ("create empty ideas.txt", ["ideas.txt"]),
    ],
)
def test_a_name_may_hold_spaces(words, paths):
    assert spelling.paths_in(words, ["Flat/paint colours.txt", "form(3).pdf"]) == paths


@pytest.mark.parametrize(
    ("message", "tool", "argument", "expected"),
    [
        ("add kale to seeds to order.txt", "append_file", "path", "Garden/seeds to order.txt"),
        ("rename costs.csv to old costs.csv", "move_file", "source", "costs.csv"),
        ("rename costs.csv to may budget.csv", "move_file", "target", "may budget.csv"),
        ("new note in Garden called ideas.txt: a pond", "write_file", "path", "Garden/ideas.txt"),
        ("copy plan.md to plan.md.bak", "copy_file", "target", "Work/plan.md.bak"),
        ("zip up the Invoices folder", "archive_create", "source", "Work/Invoices"),
        (
            "phone is 30 now, change it in my costs and tell me the monthly sum",
            "edit_file",
            "old",
            "phone,45",
        ),
        ("cancelled the gym. remove it from my costs", "edit_file", "old", "gym,20"),
    ],
)
async def test_the_right_argument_is_the_only_one(owner, gateway, message, tool, argument, expected):
    fill(gateway, "Garden/seeds to order.txt", "Work/plan.md", "Work/Invoices/inv 1.txt")
    fill(gateway, "costs.csv", text="item,monthly\nphone,45\ngym,20\n")
    await owner.say(message)
    assert set(choices(gateway.model.prompts[0], tool, argument)) - {"none of these"} == {expected}


@pytest.mark.parametrize(
    ("message", "path"),
    [
        ("keep this in the porto folder as tickets.pdf", "Trips/Porto/tickets.pdf"),
        ("save this trips ticket in porto", "Trips/Porto/"),
        ("pop this in porto as seat.jpg", "Trips/Porto/seat.jpg"),
        ("save it in Work", "Work/"),
        ("pop this in porto", "Trips/Porto/"),
    ],
)
async def test_an_attachment_goes_into_the_folder_that_is_named_wherever_that_lies(
    owner, gateway, message, path
):
    fill(gateway, "Work/c.txt", "Trips/a.txt", "Trips/Porto/b.txt")
    await owner.say(message, files={"doc.txt": b"Seat 19C"})
    assert choices(gateway.model.prompts[0], "save_attachment") == [path]
    assert "append_file" not in actions(gateway.model.prompts[0])


async def test_scans_are_read_until_the_one_that_is_meant_has_turned_up(owner, gateway):
    for name, text in {"scan1.pdf": "Bicycle insurance", "scan2.pdf": "Kettle warranty"}.items():
        (gateway.workspace / name).write_bytes(made(name, text))
    gateway.model.will(
        step("read_file", path="scan1.pdf"), step("read_file", path="scan2.pdf"), reply("Found.")
    )
    await owner.say("send me the scan with the kettle warranty")
    first, second, third = gateway.model.prompts[:3]
    assert set(actions(first)) == set(actions(second)) == {"read_file"}
    assert choices(third, "send_file") == ["scan2.pdf", "none of these"]


@pytest.mark.parametrize(
    ("words", "best"),
    [
        ("when do i work saturdays", "week.txt"),
        ("wer ist am Samstag dran", "week.txt"),
        ("the photo in downloads, what does it say", "Downloads/IMG_1.jpg"),
        ("the meter said 18871 in 2030", "Flat/kwh.csv"),
    ],
)
def test_the_file_that_is_meant_comes_first(words, best):
    texts = {"CV 2030.docx": "", "Downloads/a.pdf": "", "Downloads/IMG_1.jpg": ""}
    texts |= {"week.txt": "Fri: off\nSat: 9-2", "Flat/kwh.csv": "day,meter\n1 May,18240"}
    assert next(iter(matching.scores(words, texts))) == best


@pytest.mark.parametrize(
    ("message", "action"),
    [
        ("delete plan.md if its already in Archive", "answer"),
        ("delete plan.md from Taxes", "delete_file"),
        ("delete the plan file from taxes", "delete_file"),
    ],
)
async def test_what_may_be_meant_is_not_ruled_out(owner, gateway, message, action):
    fill(gateway, "Taxes/plan.md", "Taxes/taxes.txt")
    await owner.say(message)
    assert action in actions(gateway.model.prompts[0])
