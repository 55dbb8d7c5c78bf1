import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso_claude_code.access import is_only_git
from sayso_claude_code.brief import template_for, write_brief

SECTIONS = ["task", "files", "error", "context", "constraints"]
PIECES = [*SECTIONS, "TASK", "<", "</", "< /", ">", " ", "\n", "&lt;", "x"]
hostile = st.lists(st.sampled_from(PIECES)).map(lambda pieces: "x" + "".join(pieces))


def brief(intent="", task="Do it.", paths=(), error="", context=""):
    return write_brief(template_for(intent), "edit", task=task, paths=paths, error=error, context=context)


@pytest.mark.parametrize(
    ("intents", "phrase"),
    [
        (["bug_fix", "fix", "Bug fix"], "the error and the files"),
        (["refactor"], "Keep the public API"),
        (["new_feature", "feature", "new-feature"], "requirements"),
        (["code_review", "review"], "list of findings"),
        (["test_writing", "test"], "existing tests"),
        (["debugging"], "steps to reproduce"),
        (["documentation", "docs"], "no change of logic"),
        (["freeform", "", "something else"], "<task>\nDo it.\n</task>"),
    ],
)
def test_each_intent_has_its_template_and_all_have_the_constraints(intents, phrase):
    (text,) = {brief(intent) for intent in intents}
    for expected in phrase, "Do not commit", "existing patterns", "no new dependencies":
        assert expected in text


@given(hostile, hostile, hostile, hostile)
def test_no_text_breaks_out_of_its_section(task, path, error, context):
    text = brief("fix", task, [path], error, context)
    tags = re.findall(rf"<\s*(/?)\s*({'|'.join(SECTIONS)})\s*>", text, re.IGNORECASE)
    assert tags == [(slash, name) for name in SECTIONS for slash in ("", "/")]


def test_code_in_the_brief_stays_as_it_is():
    assert "if a < b && <div>" in brief(error="if a < b && <div>")


@pytest.mark.parametrize(
    "command", ["git status", "git diff HEAD~1 -- 'a b' && git log -n 3 --format=\"%h %s\""]
)
def test_plain_git_commands_count_as_git(command):
    assert is_only_git(command)


@pytest.mark.parametrize(
    "command",
    [
        *("", "ls", "gitk", "./git log", "git log; ls", "git log\nls", "git log | sh", "git log > out"),
        *("git log 'a", "git log $(ls)", 'git log "`ls`"', "git diff <(ls)", "PAGER=less git log"),
        *("git log & ls", "(git log)"),
    ],
)
def test_anything_beside_git_does_not(command):
    assert not is_only_git(command)
