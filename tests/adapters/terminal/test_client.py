"""The client's decisions, without a terminal."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document
from rich.cells import cell_len

from sayso import Choice, Field, File, Part, Request, SaysoError
from sayso_terminal.client.attaching import message_in
from sayso_terminal.client.completion import ChatCompleter
from sayso_terminal.client.downloads import save
from sayso_terminal.client.markup import draw_part, draw_request

CHOICES = (Choice("approve", "Approve"), Choice("deny", "Deny"))


def unstyled(drawn):
    return re.sub(r"\x1b\[[\d;]*m", "", drawn)


def card(value, width=60):
    return draw_request(Request("abcd", "Title", (Field("Details", value, code=True),), CHOICES, ""), width)


def completions(typed):
    completer = ChatCompleter({"status": "", "stop": "", "help": ""}, lambda: ["k3x9", "m2p4"])
    found = completer.get_completions(Document(typed), CompleteEvent())
    return [typed[: len(typed) + it.start_position] + it.text for it in found]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "a.txt", "my notes.txt", "it's #1.txt", "~draft", ".hidden":
        (tmp_path / name).write_text("x")
    (tmp_path / "my pictures").mkdir()
    return tmp_path


STEERING = ["\x1b[2J", "\x1b[8m", "\x1b]8;;x\x07", "\x9b", "\r", "\b", "\u202e", "&#13;", "&#x202e;", "&#27;"]


@given(st.lists(st.sampled_from([*STEERING, "a", "\n", "```", "`", "[a](", ")", "|", "# "])).map("".join))
def test_no_text_can_steer_the_terminal(text):
    for drawn in draw_part(Part(text), 60), draw_part(Part(text, markdown=True), 60), card(text):
        assert "\x1b[8m" not in drawn
        assert unstyled(drawn).replace("\n", "").isprintable()


@given(st.text("ab *_`[]\\/:日", min_size=70, max_size=300), st.integers(20, 60))
def test_details_wrap_without_losing_a_character(value, width):
    lines = unstyled(card(value, width)).splitlines()
    assert "".join(line[6:] for line in lines[2:-2]) == value
    assert max(map(cell_len, lines[:-1])) <= width


def test_details_cannot_pose_as_a_field():
    assert "┃   │ Risk: L0" in unstyled(card("rm x\nRisk: L0")).splitlines()


def test_markdown_hides_nothing():
    cell = "x" * 70
    text = f"List<int>\nnext\n\n<div>in</div>\n\n[go](http://a.test) ![p](http://b.test)\n\n|a|b|\n|-|-|\n|{cell}|c|"
    shown = unstyled(draw_part(Part(text, markdown=True), 50))
    for piece in "List<int>\nnext", "<div>in</div>", "go (http://a.test)", "http://b.test":
        assert piece in shown
    assert shown.partition("b.test")[2].count("x") == 70


def test_code_can_be_copied_as_it_is():
    code = "if a:\n    b()"
    assert unstyled(draw_part(Part(f"```python\n{code}\n```", markdown=True), 50)) == f"{code}\n"


@pytest.mark.parametrize(
    ("line", "name", "caption"),
    [
        ("/attach a.txt", "a.txt", ""),
        ("/attach a.txt what's this?\nSay.", "a.txt", "what's this?\nSay."),
        (f"/attach a.txt {'long ' * 99}", "a.txt", "long " * 98 + "long"),
        ("/attach my notes.txt", "my notes.txt", ""),
        ("/attach 'my notes.txt' sum up", "my notes.txt", "sum up"),
        (r"/attach my\ notes.txt  sum up", "my notes.txt", "sum up"),
        ('/attach "it\'s #1.txt" #2', "it's #1.txt", "#2"),
        ("/attach ~draft", "~draft", ""),
    ],
)
def test_attach_reads_a_path_as_a_shell_would(folder, line, name, caption):
    text, [attachment] = message_in(line)
    assert (attachment.id, attachment.name, text) == (str(folder.resolve() / name), name, caption)


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("/attach", "Usage"),
        ('/attach "my notes', "Usage"),
        ("/attach gone.txt", "no file .*gone.txt"),
        ("/attach 'my pictures'", "not a regular file"),
    ],
)
def test_attach_says_what_is_wrong(folder, line, problem):
    with pytest.raises(SaysoError, match=problem):
        message_in(line)


def test_commands_codes_and_paths_are_completed(folder):
    assert completions("/st") == ["/status", "/stop"]
    assert completions("/approve k") == ["/approve k3x9"]
    assert completions('/attach "my ') == [r"/attach my\ notes.txt", r"/attach my\ pictures/"]
    assert completions("/attach .") == ["/attach .hidden"]
    assert completions("/attach nowhere/") == completions("hello /st") == []
    assert message_in(*completions("/attach it"))[1][0].name == "it's #1.txt"


def test_a_saved_file_overwrites_nothing_and_stays_in_its_folder(tmp_path):
    names = [save(File("../.a.txt", text=text), tmp_path) for text in ("one", "two", "one")]
    assert names == [tmp_path / "a.txt", tmp_path / "a-2.txt", tmp_path / "a.txt"]
    assert [it.read_text() for it in names] == ["one", "two", "one"]


def test_a_file_that_cannot_be_saved_names_the_setting(folder):
    with pytest.raises(SaysoError, match=r"adapters\.terminal\.downloads"):
        save(File("b.txt", text="b"), folder / "a.txt")
