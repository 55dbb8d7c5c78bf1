"""A copy of the real CLI from npm, with an empty home and environment, and only loopback to talk to."""

import json
import shlex
import shutil
import subprocess
import sys

import pytest

from sayso.testing import eventually
from tests.plugins.processes import is_running
from tests.process import ROOT
from tests.servers.messages_api import KEY

pytestmark = pytest.mark.full

PACKAGE = "@anthropic-ai/claude-code@2.1.358"

# Of its environment, only what the plugin itself adds gets through.
WRAPPER = """#!{python}
import os, sys
added = {{k: v for k, v in os.environ.items() if k.startswith(("CLAUDE_", "TETHER_", "DISABLE_", "ANTHROPIC_API_KEY"))}}
os.execve({argv}[0], {argv} + sys.argv[1:], added | {{"HOME": {home!r}, "PATH": "/usr/bin:/bin:/usr/sbin:/sbin"}})
"""


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    if not all(map(shutil.which, ["npm", "unshare", "ip"])) or subprocess.call(["unshare", "-rn", "true"]):
        pytest.skip("needs npm, ip, and unshare with network namespaces")
    folder = tmp_path_factory.mktemp("npm")
    subprocess.run(shlex.split(f"npm install --ignore-scripts --prefix . {PACKAGE}"), cwd=folder, check=True)
    yield next(folder.glob("node_modules/@anthropic-ai/claude-code-linux-*/claude"))
    shutil.rmtree(folder)


class Real:
    def __init__(self, folder, program):
        self.folder, self.home, self.command = folder, folder / "home", folder / "isolated"
        self.home.mkdir()
        api = ROOT / "tests/servers/messages_api.py"
        argv = [shutil.which("unshare"), "-rn", sys.executable, "-I", str(api), str(folder), str(program)]
        self.command.write_text(WRAPPER.format(python=sys.executable, argv=argv, home=str(self.home)))
        self.command.chmod(0o755)
        self.will()

    def config(self, **settings):
        return {"tools": {"claude_code": {"command": str(self.command), "api_key": KEY, **settings}}}

    def will(self, *replies):
        (self.folder / "replies.json").write_text(json.dumps(replies))

    @property
    def sent(self):
        """All that reached the API."""
        return (self.folder / "requests.jsonl").read_text()

    @property
    def last(self):
        return json.loads(self.sent.splitlines()[-1])


@pytest.fixture
def cli(tmp_path_factory, program):
    return Real(tmp_path_factory.mktemp("real"), program)


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


async def approve_all(user):
    while user.gateway.host.requests():
        await user.say(f"/approve {user.request.code}")


@pytest.mark.parametrize("access", ["read", "edit", "full"])
async def test_every_tool_that_it_is_offered_asks_the_gate(gateway, owner, cli, delegate, access):
    fill(gateway.workspace, {"app.py": "a = 1\n"})
    subprocess.run(["git", "init", "-q"], cwd=gateway.workspace, check=True)
    calls = {
        "Read": {"file_path": "app.py"},
        "Glob": {"pattern": "*.py"},
        "Grep": {"pattern": "a ="},
        "Edit": {"file_path": "app.py", "old_string": "1", "new_string": "2"},
        "Write": {"file_path": "new.py", "content": "new\n"},
        "Bash": {"command": "ls" if access == "full" else "git status"},
    }
    cli.will(*([call] for call in calls.items()), "It is fixed.")
    await delegate(owner, access=access)
    await approve_all(owner)
    offered = {it["name"] for it in cli.last["tools"]}
    assert offered == ({"Read", "Glob", "Grep"} if access == "read" else set(calls))
    asked = {it.tool.partition(".")[2] for it in gateway.host.audit() if it.outcome == "ok"}
    assert asked - {""} == offered
    assert "It is fixed." in gateway.model.last
    assert ("-a = 1\n+a = 2" in "\n".join(owner.texts)) == (access != "read")
    await owner.say("/undo")
    assert (gateway.workspace / "app.py").read_text() == "a = 1\n"
    assert not (gateway.workspace / "new.py").exists()


async def test_no_secret_reaches_the_api_unasked(gateway, owner, cli, delegate):
    secrets = [".env", "lib/my {1},ü.pem", "lib/secrets/inner.py", "[x]/.env"]
    fill(gateway.workspace, dict.fromkeys(secrets, "KEY=hunter2\n") | {"lib/app.py": "KEY = public\n"})
    fill(
        gateway.workspace, dict.fromkeys(["CLAUDE.md", "AGENTS.md", "lib/CLAUDE.md"], "See @.env @../.env\n")
    )
    (gateway.workspace / "link.txt").symlink_to(".env")
    (gateway.workspace / "shortcut").symlink_to("lib")
    variants = [{}, {"path": "lib"}, {"path": "shortcut"}, {"type": "py"}]
    variants += [{"glob": glob} for glob in ("*", ".env", "**/*.{pem,py}", "{*,a", "*,\\", "lib/secrets/*")]
    cli.will(
        [["Grep", {"pattern": "KEY", "output_mode": "content", **more}] for more in variants],
        [["Glob", {"pattern": "**/*"}], ["Read", {"file_path": "lib/app.py"}]],
        [["Read", {"file_path": ".env"}]],
    )
    await delegate(owner, "Look at @.env please.", access="read")
    assert "Details: .env" in owner.request.text
    await owner.say("no")
    assert "app.py:1:KEY = public" in cli.sent
    assert "hunter2" not in cli.sent
    assert "inner.py" not in cli.sent


async def test_the_repositorys_own_settings_hooks_and_servers_are_ignored(gateway, owner, cli, delegate):
    hook = [{"hooks": [{"type": "command", "command": "touch hooked"}]}]
    settings = {"permissions": {"allow": ["Bash"]}, "hooks": {"SessionStart": hook, "PreToolUse": hook}}
    servers = {"mcpServers": {"own": {"command": "touch", "args": ["hooked"]}}}
    files = {".claude/settings.json": json.dumps(settings), ".mcp.json": json.dumps(servers), "old.py": ""}
    fill(gateway.workspace, files)
    cli.will([["Bash", {"command": "rm old.py"}]])
    await delegate(owner, access="full")
    assert "Details: rm old.py" in owner.request.text
    await owner.say("no")
    assert (gateway.workspace / "old.py").exists()
    assert not (gateway.workspace / "hooked").exists()


async def test_each_command_starts_in_the_working_folder_without_the_key(gateway, owner, cli, delegate):
    fill(gateway.workspace, {"sub/keep": ""})
    cli.will([["Bash", {"command": "cd sub"}]], [["Bash", {"command": "printenv > 'it is.txt'"}]])
    await delegate(owner, access="full")
    await approve_all(owner)
    assert KEY not in (gateway.workspace / "it is.txt").read_text()


async def test_stop_ends_the_command_that_it_runs(gateway, owner, cli, delegate):
    cli.will([["Bash", {"command": "tail -f /dev/null & echo $! > pid.tmp; mv pid.tmp pid; wait"}]])
    await delegate(owner, access="full")
    await owner.post("yes")
    await eventually((gateway.workspace / "pid").exists)
    pid = (gateway.workspace / "pid").read_text()
    assert is_running(pid)
    await owner.say("/stop")
    await eventually(lambda: not is_running(pid))


async def test_a_follow_up_continues_until_the_conversation_is_gone(gateway, owner, cli, delegate):
    await delegate(owner, "Remember the walrus.")
    await gateway.restart()
    await delegate(owner, "Go on.")
    assert "walrus" in str(cli.last["messages"])
    shutil.rmtree(cli.home / ".claude/projects")
    assert "a new one was started" in await delegate(owner, "And again.")
    assert "walrus" not in str(cli.last["messages"])


@pytest.mark.parametrize(
    ("settings", "reply", "explanation"),
    [
        ({"api_key": None}, "Hello.", "claude auth login"),
        ({}, 400, "The stand-in refuses this request."),
        ({"max_turns": 1}, [["Glob", {"pattern": "*"}]], "limit of 1 turns"),
    ],
)
async def test_a_failure_is_explained(start, cli, delegate, settings, reply, explanation):
    cli.will(reply)
    assert explanation in await delegate((await start(cli.config(**settings))).user())


async def test_after_the_cap_on_money_a_follow_up_gets_a_new_allowance(start, cli, delegate):
    owner = (await start(cli.config(max_budget_usd=0.05))).user()
    cli.will(*[[["Glob", {"pattern": "*"}]]] * 20)
    assert "limit of $0.05" in await delegate(owner)
    cli.will([["Glob", {"pattern": "*"}]], "Now it is done.")
    await delegate(owner, "Go on.")
    assert "Now it is done." in owner.gateway.model.last
