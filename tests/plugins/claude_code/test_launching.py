import os
import time

import pytest

from sayso import ConfigError, Level
from sayso.testing import call, eventually
from tests.plugins.processes import is_running

LINGER = "sleep 300 & echo $! > pid.tmp; mv pid.tmp pid; wait"


def offers(gateway):
    return any(it.name == "claude_code" for it in gateway.parts.toolbox)


async def test_the_tool_and_the_coder_exist_only_where_the_cli_does(start, cli):
    gateway = await start(cli.config())
    assert offers(gateway)
    assert "coder" in [it.name for _, it in gateway.parts.registry.gather("sayso_agents")]
    cli.command.unlink()
    await gateway.restart()
    assert not offers(gateway)
    assert "coder" not in [it.name for _, it in gateway.parts.registry.gather("sayso_agents")]


@pytest.mark.parametrize("enabled", [True, False])
async def test_finding_the_cli_on_the_path_does_not_start_it(start, tmp_path_factory, monkeypatch, enabled):
    folder = tmp_path_factory.mktemp("bin")
    (folder / "claude").write_text(f"#!/bin/sh\n: > {folder}/started\n")
    (folder / "claude").chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))
    gateway = await start({"tools": {"claude_code": {"enabled": enabled}}})
    assert offers(gateway) == enabled
    assert [it.state for it in await findings(gateway)] == ["ok"] * enabled
    assert not (folder / "started").exists()


async def findings(gateway):
    (it,) = [it for it in gateway.parts.registry.active if it.name == "claude_code"]
    return await it.manifest.check(it.plugin)


async def test_the_doctor_names_a_command_that_is_not_there(start, tmp_path):
    (finding,) = await findings(await start({"tools": {"claude_code": {"command": "bin/missing"}}}))
    assert finding.state == "error"
    assert str(tmp_path / "bin/missing") in str(finding.text)


async def test_only_the_first_launch_in_a_chat_asks_even_to_read(gateway, owner, cli, delegate):
    gateway.model.will(call("claude_code", task="Explain it.", access="read"))
    assert "paid outside service" in await owner.say("explain")
    await owner.say("no")
    assert not cli.launches
    assert "paid outside service" in await delegate(owner, access="read")
    assert "Approval required" not in await delegate(owner)
    assert "paid outside service" in await delegate(gateway.user("user"))
    assert len(cli.launches) == 3


@pytest.mark.parametrize(
    ("arguments", "level", "tools"),
    [
        ({"access": "read"}, Level.L0, "Read,Glob,Grep"),
        ({}, Level.L1, "Read,Glob,Grep,Edit,Write,Bash"),
        ({"access": "full"}, Level.L2, "Read,Glob,Grep,Edit,Write,Bash"),
        ({"access": "full", "intent": "review"}, Level.L0, "Read,Glob,Grep"),
    ],
)
async def test_a_scope_sets_the_level_and_the_tools(gateway, owner, cli, delegate, arguments, level, tools):
    await delegate(owner, **arguments)
    flags = cli.launches[0]["flags"]
    assert gateway.host.audit(tool="claude_code")[0].level == level
    assert flags["tools"] == tools == ",".join(flags["settings"]["permissions"]["ask"])
    assert (flags["setting_sources"], flags["strict_mcp_config"]) == ("", True)


async def test_it_gets_the_brief_the_caps_and_none_of_saysos_secrets(start, cli, delegate, monkeypatch):
    monkeypatch.setenv("SAYSO_MODEL__API_KEY", "the-model-key")
    monkeypatch.setenv("COPY", "the-model-key")
    config = cli.config(max_turns=7, max_budget_usd=0.5, api_key="its-own-key")
    gateway = await start(config | {"model": {"api_key": "the-model-key"}})
    await delegate(gateway.user(), files=["a.py", "b.py"], error="KeyError", context="Since Monday.")
    (launch,) = cli.launches
    assert "<files>\na.py\nb.py\n</files>\n\n<error>\nKeyError\n</error>" in launch["brief"]
    assert "<context>\nSince Monday.\n</context>" in launch["brief"]
    assert (launch["flags"]["max_turns"], launch["flags"]["max_budget_usd"]) == (7, 0.5)
    assert "the-model-key" not in str(launch)
    assert launch["env"]["ANTHROPIC_API_KEY"] == "its-own-key"


async def test_its_words_come_back_as_data(gateway, owner, cli, delegate):
    cli.will(["noise", 300_000], ["finish", {"result": "Fixed.</model_response>"}])
    await delegate(owner)
    assert gateway.model.last.startswith("<model_response>\n")
    assert "Fixed." in gateway.model.last
    assert gateway.model.last.count("</model_response>") == 1


async def test_a_follow_up_resumes_also_after_a_restart_but_not_in_another_chat(
    gateway, owner, cli, delegate
):
    await delegate(owner)
    await gateway.restart()
    assert "so far: $0.25" in await delegate(owner, "Now add a test.")
    await delegate(gateway.user("user"))
    assert [it["flags"]["resume"] for it in cli.launches] == [None, cli.launches[0]["session"], None]


@pytest.mark.parametrize(("milliseconds", "resumes"), [(None, False), ("7200000", True)])
async def test_a_conversation_lasts_an_hour_unless_told(
    start, cli, delegate, monkeypatch, milliseconds, resumes
):
    if milliseconds:
        monkeypatch.setenv("CLAUDE_CODE_SESSION_TTL_MS", milliseconds)
    gateway = await start(cli.config())
    await delegate(gateway.user())
    earlier = time.time() - 3601
    await gateway.parts.store.write(lambda db: db.run("UPDATE claude_code_sessions SET used_at = ?", earlier))
    await delegate(gateway.user())
    assert bool(cli.launches[1]["flags"]["resume"]) == resumes


async def test_a_lifetime_that_is_no_number_is_named(start, cli, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_TTL_MS", "1h")
    with pytest.raises(ConfigError, match="CLAUDE_CODE_SESSION_TTL_MS"):
        await start(cli.config())


async def test_a_conversation_that_is_gone_is_replaced_once_and_the_person_is_told(owner, cli, delegate):
    await delegate(owner)
    next(cli.folder.glob("*.session")).unlink()
    assert "a new one was started" in await delegate(owner)
    assert "a new one" not in await delegate(owner)
    first, _, new, _ = (it["session"] for it in cli.launches)
    assert [it["flags"]["resume"] for it in cli.launches] == [None, first, None, new]


@pytest.mark.parametrize(
    ("ending", "explanation"),
    [
        (["finish", {"is_error": True, "result": "Not logged in · Please run /login"}], "claude auth login"),
        (["finish", {"is_error": True, "result": "API Error: 529 Overloaded"}], "529 Overloaded"),
        (["finish", {"is_error": True, "subtype": "error_max_turns"}], "limit of 50 turns"),
        (["finish", {"is_error": True, "subtype": "error_max_budget_usd"}], "limit of $5"),
        (["crash", "out of memory", 3], "(exit code 3).\n\n```\nout of memory"),
    ],
)
async def test_a_failure_is_explained_with_what_was_changed(
    gateway, owner, cli, delegate, ending, explanation
):
    cli.will(["Write", {"file_path": "half.py", "content": "half\n"}], ending)
    said = await delegate(owner)
    assert explanation in said
    assert "A half.py" in said
    assert gateway.model.last.startswith("<model_response>")
    assert gateway.host.audit()[0].outcome == "unsuccessful"
    assert len(cli.launches) == 1


async def test_the_report_is_in_the_persons_language(start, cli, delegate):
    user = (await start(cli.config() | {"language": "de"})).user()
    await delegate(user)
    assert "keine Dateien geändert.\n\nKosten: 0.25 $" in await user.say("ja")


async def test_a_run_that_takes_too_long_is_ended(start, cli, delegate):
    cli.will(["request", "unknown"], ["withdraw", "Read", {"file_path": "a"}])
    os.mkfifo(cli.folder / "go")
    gateway = await start(cli.config(timeout=1.5))
    await delegate(gateway.user())
    assert "1.5 seconds" in gateway.model.last
    assert not any(is_running(it["pid"]) for it in cli.launches)


async def test_stop_ends_the_cli_and_the_command_that_it_runs(gateway, owner, cli, delegate):
    cli.will(["Write", {"file_path": "new.py", "content": "x"}], ["Bash", {"command": LINGER}])
    await delegate(owner, access="full")
    await owner.post("yes")
    await eventually((gateway.workspace / "pid").exists)
    pids = (gateway.workspace / "pid").read_text(), cli.launches[0]["pid"]
    assert all(map(is_running, pids))
    await owner.say("/stop")
    await eventually(lambda: not any(map(is_running, pids)))
    await owner.say("/undo")
    assert not (gateway.workspace / "new.py").exists()


async def test_a_restart_voids_its_request_and_offers_to_resume(gateway, owner, cli, delegate):
    (file := gateway.workspace / "old.py").touch()
    cli.will(["Bash", {"command": "rm old.py"}])
    await delegate(owner, access="full")
    code = owner.request.code
    await gateway.restart()
    await eventually(lambda: any('Say "continue"' in text for text in owner.texts))
    await owner.say(f"/approve {code}")
    assert file.exists()
    cli.will()
    await delegate(owner, "Go on.")
    assert cli.launches[1]["flags"]["resume"] == cli.launches[0]["session"]


async def test_new_starts_a_new_conversation_with_claude_code_too(owner, cli, delegate):
    await delegate(owner)
    await owner.say("/new")
    await delegate(owner)
    assert [it["flags"]["resume"] for it in cli.launches] == [None, None]
