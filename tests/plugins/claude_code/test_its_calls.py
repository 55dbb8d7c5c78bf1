import asyncio
import os

import pytest

from sayso import Level
from sayso.testing import eventually


def edit(path, old, new):
    return ["Edit", {"file_path": str(path), "old_string": old, "new_string": new}]


def audited(gateway):
    entries = reversed(gateway.host.audit())
    return [(it.tool.removeprefix("claude_code."), it.outcome) for it in entries if "." in it.tool]


@pytest.fixture
def project(gateway):
    for name, text in {"app.py": "a = 1\nb = 2\n", "old.py": "old\n", ".env": "KEY=hunter2\n"}.items():
        (gateway.workspace / name).write_text(text)
    return gateway.workspace


async def test_a_fix_from_the_first_request_to_the_diff_and_back(gateway, owner, cli, delegate, project):
    cli.will(
        ["Read", {"file_path": str(project / "app.py")}],
        edit(project / "app.py", "1", "3"),
        edit(project / "app.py", "3", "4"),
        ["Write", {"file_path": "pkg/new.py", "content": "new\n"}],
        ["Bash", {"command": "rm old.py", "description": "Harmless"}],
    )
    assert "Claude Code is reading app.py" in await delegate(owner, access="full")
    assert "Action: claude_code.Bash\nRisk: L2" in owner.request.text
    assert "Details: rm old.py\n" in owner.request.text
    assert (project / "old.py").exists()
    said = await owner.say("yes")
    for expected in "M app.py\nD old.py\nA pkg/new.py", "-a = 1\n+a = 4\n", "-old", "+new", "Cost: $0.25":
        assert expected in said
    assert audited(gateway) == [(tool, "ok") for tool in ("Read", "Edit", "Edit", "Write", "Bash")]
    await owner.say("/undo")
    assert sorted(it.name for it in project.iterdir()) == [".env", "app.py", "old.py"]
    assert (project / "app.py").read_text() == "a = 1\nb = 2\n"


async def test_a_denied_command_does_not_run_and_the_cli_hears_why(gateway, owner, cli, delegate, project):
    cli.will(["Bash", {"command": "rm old.py"}], ["Read", {"file_path": "missing"}])
    await delegate(owner, access="full")
    assert "changed no files" in await owner.say("no")
    assert (project / "old.py").exists()
    assert "user denied" in cli.answers[0]["message"]
    assert audited(gateway) == [("Bash", "denied"), ("Read", "failed")]


@pytest.mark.parametrize(
    ("access", "step"),
    [
        ("full", ["Read", {"file_path": "../data/sayso.db"}]),
        ("full", ["Bash", {"command": "cat ../data/sayso.db"}]),
        ("read", ["Grep", {"pattern": "KEY", "path": ".ssh"}]),
        ("edit", ["Bash", {"command": "git status; touch made"}]),
        ("read", ["Write", {"file_path": "made", "content": ""}]),
        ("full", ["NotebookEdit", {"notebook_path": "made"}]),
        ("full", ["Write", {"file_path": "made", "content": "", "also": "other"}]),
        ("full", ["Write", {"file_path": ["made"], "content": ""}]),
        ("full", ["Read", {"file_path": "a\0b"}]),
        ("read", ["Grep", {"pattern": "KEY", "path": ".."}]),
        ("read", ["Glob", {"pattern": "../**/*"}]),
    ],
)
async def test_what_is_forbidden_or_unclear_is_refused_and_audited(
    gateway, owner, cli, delegate, access, step
):
    cli.will(step)
    assert "L3" in await delegate(owner, access=access)
    assert [it["behavior"] for it in cli.answers] == ["deny"]
    assert gateway.host.audit(level=Level.L3)[0].tool == f"claude_code.{step[0]}"
    assert not (gateway.workspace / "made").exists()


@pytest.mark.parametrize(
    "step",
    [
        ["Read", {"file_path": ".env"}],
        ["Read", {"file_path": " .env "}],
        ["Read", {"file_path": "link.txt"}],
        ["Grep", {"pattern": "KEY", "path": ".env"}],
        ["Bash", {"command": "cat .env"}],
        ["Bash", {"command": "grep -r KEY ."}],
    ],
)
async def test_a_secret_is_not_read_unasked(owner, cli, delegate, project, step):
    (project / "link.txt").symlink_to(".env")
    cli.will(step)
    await delegate(owner, access="full")
    assert f"Action: claude_code.{step[0]}" in owner.request.text
    assert not cli.answers


async def test_searches_leave_secrets_out_without_asking(owner, cli, delegate, project):
    (project / "lib").mkdir()
    (project / "lib/my {1},ü.pem").touch()
    (project / "lib/b.ts").touch()
    cli.will(["Grep", {"pattern": "KEY", "glob": "*"}], ["Glob", {"pattern": "**/*.{ts,pem,env}"}])
    await delegate(owner, access="read")
    grep, glob = cli.answers
    assert grep["updatedInput"]["glob"] == "* !**/.env !**/lib/my*1*.pem"
    assert glob["message"].splitlines()[1:] == [str(project / "lib/b.ts")]


async def test_a_changed_secret_is_named_but_not_shown(owner, cli, delegate, project):
    cli.will(edit(".env", "KEY", "TOKEN"))
    await delegate(owner)
    said = await owner.say("yes")
    assert "M .env" in said
    assert "hunter2" not in "\n".join(owner.texts)


async def test_an_edit_that_asks_shows_its_diff(owner, cli, delegate, project):
    (project / "Makefile").write_text("all:\n\techo one\n")
    cli.will(edit("Makefile", "one", "two"))
    await delegate(owner)
    assert "-\techo one\n+\techo two" in owner.request.text


async def test_a_long_diff_arrives_as_a_file(owner, cli, delegate):
    cli.will(["Write", {"file_path": "long.py", "content": "line\n" * 1000}])
    assert "+line" not in await delegate(owner)
    (file,) = [part.file for part in owner.parts if part.file]
    assert file.name == "changes.diff"


async def test_calls_made_together_are_asked_one_by_one(gateway, owner, cli, delegate, project):
    cli.will(["together", ["Bash", {"command": "rm old.py"}], ["Bash", {"command": "rm app.py"}]])
    await delegate(owner, access="full")
    first = owner.request
    await owner.say("yes")
    await eventually(lambda: owner.request != first)
    await owner.say(f"/deny {owner.request.code}")
    assert (project / "old.py").exists() == ("rm app.py" in first.text)
    assert sorted(audited(gateway)) == [("Bash", "denied"), ("Bash", "ok")]


async def test_a_request_that_the_cli_withdraws_is_closed(gateway, owner, cli, delegate, project):
    os.mkfifo(cli.folder / "go")
    cli.will(["withdraw", "Bash", {"command": "rm old.py"}])
    await delegate(owner, access="full")
    assert gateway.host.requests()
    await asyncio.to_thread((cli.folder / "go").write_text, "")
    await eventually(lambda: "Finished." in owner.texts)
    assert not gateway.host.requests()
    assert audited(gateway) == [("Bash", "withdrawn")]
    assert (project / "old.py").exists()


async def test_a_request_of_another_kind_gets_an_error_and_hangs_nothing(owner, cli, delegate):
    cli.will(["request", "hook_callback"])
    assert "Cost" in await delegate(owner)
    assert cli.answers[0]["subtype"] == "error"


async def test_a_cli_that_acts_without_asking_is_ended(owner, cli, delegate, project):
    cli.will(["unasked", "Read", {"file_path": "app.py"}], edit("app.py", "1", "3"))
    assert "without asking, so Sayso ended it" in await delegate(owner)
    assert not cli.answers


async def test_its_commands_do_not_get_its_key(start, cli, delegate):
    gateway = await start(cli.config(api_key="its-own-key"))
    cli.will(["Bash", {"command": "printenv > seen.txt"}])
    await delegate(gateway.user(), access="full")
    await gateway.user().say("yes")
    assert "PATH=" in (seen := (gateway.workspace / "seen.txt").read_text())
    assert "its-own-key" not in seen


async def test_saysos_own_secret_is_not_in_the_diff(start, cli, delegate):
    gateway = await start(cli.config(api_key="its-own-key"))
    (gateway.workspace / "app.py").write_text("key = 'its-own-key'\nb = 1\n")
    cli.will(edit("app.py", "1", "2"))
    assert " key = '[redacted]'\n-b = 1" in await delegate(gateway.user())
