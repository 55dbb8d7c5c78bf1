"""Follows the first steps and the recipes on Telegram, and holds the pages to what Sayso really says."""

import re
import subprocess
from contextlib import AsyncExitStack

import pytest

from sayso.testing import call, eventually
from sayso_openai.presets import PRESETS
from tests.pictures import encoded, page
from tests.process import ROOT
from tests.servers.telegram import OWNER, TelegramServer

THE_END = "That is all."


def comparable(line):
    """Without what differs from run to run: a request's code, and the date of a job's next run."""
    return re.sub(r"\[#\w+\]|(?<=Next: ).*", "", line).strip()


def quoted(file, heading=""):
    """The lines that a page, or one section of it, shows as Sayso's."""
    text = (ROOT / file).read_text()
    section = text.split(f"\n## {heading}\n")[1].split("\n## ")[0] if heading else text
    lines = "".join(re.findall(r"(?s)```text\n(.*?)```", section)).splitlines()
    assert lines
    return {comparable(line) for line in lines if not line.startswith("›")}


class Phone:
    """A reader of the manual. `seen` has each line that they were shown, with buttons as the manual writes them."""

    def __init__(self, gateway, telegram, home):
        self.gateway, self.telegram, self.home = gateway, telegram, home
        self.seen = {""}
        telegram.on_sent = self._note

    def _note(self, sent):
        lines = sent.text.replace(str(self.home), "/home/mia").splitlines()
        self.seen |= {*map(comparable, lines), " ".join(f"[{it['text']}]" for it in sent.buttons)}

    async def until(self, words):
        """Wait for a message that has these words and is still to come."""
        before = len(self.telegram.sent)
        await eventually(lambda: any(words in it.text for it in self.telegram.sent[before:]), seconds=120)

    async def write(self, text, *replies, until=THE_END):
        self.gateway.model.will(*replies)
        self.telegram.write(text)
        await self.until(until)

    async def press(self, number, *replies, until=THE_END):
        self.gateway.model.will(*replies)
        self.telegram.press([it for it in self.telegram.messages(OWNER) if it.buttons][-1], number)
        await self.until(until)


@pytest.fixture
async def connect(start, own_home):
    async with AsyncExitStack() as stack:

        async def connect(**config):
            telegram = await stack.enter_async_context(TelegramServer())
            config |= telegram.config(previews=False) | {"media": {"second_engine": False}}
            return Phone(await start(config), telegram, own_home)

        yield connect


def receipt(shop, total):
    return encoded(page(f"{shop}\nTotal {total}"), "JPEG")


async def test_the_first_steps(connect):
    phone = await connect()
    rows = "date,shop,total\n14 May,Corner Bakery,17.90\n"
    phone.gateway.model.will(call("append_file", path="expenses.csv", content=rows))
    phone.telegram.send_photo(
        receipt("Corner Bakery", "17.90"), "Add this to expenses.csv: date, shop, total"
    )
    await phone.until("Approval required")
    assert "17.90" in phone.gateway.model.last
    await phone.press(1, THE_END)
    assert (phone.gateway.workspace / "expenses.csv").read_text() == rows
    await phone.write("/undo", until="Removed")
    assert not list(phone.gateway.workspace.iterdir())
    await phone.write("/new", until="new conversation")
    await phone.write('/run python3 -c "print(6*7)"', until="42")
    await phone.write("/run sudo reboot", until="Refused")
    assert quoted("docs/first-steps.md") - phone.seen == set()


async def test_the_request_in_the_readme(connect):
    phone = await connect()
    files = {
        "notes.txt": "Call the dentist\n",
        "notes-old.txt": "Renew the passport\n",
        "merge_notes.py": "import os\nopen('notes.txt', 'a').write(open('notes-old.txt').read())\nos.remove('notes-old.txt')",
    }
    for name, text in files.items():
        (phone.gateway.workspace / name).write_text(text)
    await phone.write(
        "Merge my notes", call("shell_exec", command="python3 merge_notes.py"), until="Approval"
    )
    assert quoted("README.md") - phone.seen == set()


@pytest.mark.full
async def test_receipts_into_a_spreadsheet(connect):
    phone = await connect()
    model, table = phone.gateway.model, phone.gateway.workspace / "expenses.csv"
    table.write_text("date,shop,total\n")
    model.will(call("append_file", path="expenses.csv", content="14 May,Bakery,17.90\n15 May,Market,8.25\n"))
    phone.telegram.send_photo(receipt("Bakery", "17.90"), "Add these to expenses.csv", media_group_id="1")
    phone.telegram.send_photo(receipt("Market", "8.25"), media_group_id="1")
    await phone.until("+15 May,Market,8.25")
    assert all(total in model.last for total in ("17.90", "8.25"))
    await phone.press(1, THE_END)
    adding = call("query_table", path="expenses.csv", sql="SELECT sum(total) FROM t")
    await phone.write("What is the sum?", adding, call("send_file", path="expenses.csv"), THE_END)
    assert "26.15" in model.prompts[-2].messages[-1].content
    assert ("expenses.csv", table.read_bytes()) in [it.file for it in phone.telegram.sent]
    assert quoted("docs/recipes.md", "Receipts into a spreadsheet") - phone.seen == set()


async def test_tidying_a_folder(connect, own_home):
    (downloads := own_home / "Downloads").mkdir()
    for name in (names := {"invoice.pdf", "ticket.pdf", "beach.jpg"}):
        (downloads / name).write_text(name)
    phone = await connect()
    await phone.write("Sort ~/Downloads", call("list_dir", path="~/Downloads"), until="Approval")
    moves = [
        call("move_file", source=f"~/Downloads/*.{kind}", target=f"~/Downloads/{folder}/")
        for kind, folder in (("pdf", "pdf"), ("jpg", "pictures"))
    ]
    await phone.press(3, moves, until="This moves")
    await phone.press(1, THE_END)
    await phone.write("/undo", until="Restored")
    assert {it.name for it in downloads.iterdir()} == names
    assert quoted("docs/recipes.md", "Tidy a folder") - phone.seen == set()


async def test_fixing_a_bug(connect, own_home):
    (shop := own_home / "code/shop").mkdir(parents=True)
    (shop / "cart.py").write_text("def total(prices):\n    return sum(prices[1:])\n")
    (shop / "test_cart.py").write_text("from cart import total\n\nassert total([1, 2]) == 3\n")
    subprocess.run(["git", "init", "--quiet"], cwd=shop, check=True)
    phone = await connect(projects=["~/code/shop"])
    await phone.write("/project shop", until="Working folder")
    testing = call("shell_exec", command="python3 test_cart.py")
    fixing = call("edit_file", path="cart.py", old="prices[1:]", new="prices")
    await phone.write("The tests fail. Fix it", testing, fixing, testing, THE_END)
    failed = ["AssertionError" in it.messages[-1].content for it in phone.gateway.model.prompts[1:]]
    assert failed == [True, False, False]
    await phone.write("/changes", until="sum(prices)")
    await phone.write("Commit it", call("git", args='commit -am "Count the first price"'), until="Approval")
    assert quoted("docs/recipes.md", "Fix a bug from the phone") - phone.seen == set()


async def test_a_morning_briefing(connect):
    phone, task = await connect(), "Read todo.txt and tell me what is due"
    (phone.gateway.workspace / "todo.txt").write_text("Renew the passport\n")
    await phone.write("Every weekday at 7", call("cron", when="weekdays 7:00", task=task), THE_END)
    assert quoted("docs/recipes.md", "A morning briefing") - phone.seen == set()

    def work(prompt):
        last = prompt.messages[-1]
        return call("read_file", path="todo.txt") if last.role == "user" else f"Due: {last.content}"

    phone.gateway.model.default = work
    await phone.write("And once now", call("cron", when="in 1 second", task=task), until="Renew the passport")


async def test_a_hosted_model(connect):
    """The switch sends nothing to the service, and no message follows it here."""
    (preset,) = (it for it in PRESETS if it.name == "anthropic")
    phone = await connect(models={"big": {**preset.values, "warm": False}})
    await phone.write("/model big", until="now uses")
    assert quoted("docs/recipes.md", "A hosted model") - phone.seen == set()


async def test_the_test_on_the_page_for_contributors(gateway, owner):
    exec(re.search(r"(?s)```python\n(.*?)```", (ROOT / "docs/contributing.md").read_text())[1], names := {})
    await names["test_a_file_stays_until_its_deletion_is_approved"](gateway, owner)
