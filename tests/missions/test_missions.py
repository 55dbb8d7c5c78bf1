import asyncio
import json
import random
import re
from io import BytesIO

import pytest
from PIL import Image

from sayso import ModelError, Press
from sayso.config.schema import MissionSettings
from sayso.missions.decisions import Decision
from sayso.missions.graph import Graph
from sayso.missions.observation import observe
from sayso.models import estimate_tokens
from sayso.store.missions import Mission, Progress, Step
from sayso.testing import MemoryAdapter, call, eventually


def plan(*steps):
    return "/mission\n" + json.dumps({"title": "The job", "steps": steps}, indent=1)


def command(name, run, **more):
    return {"id": name, "task": f"do {name}", "run": run, **more}


def decision(action, confidence=0.9, **fields):
    return json.dumps({"reasoning": "because", "confidence": confidence, "action": action, **fields})


def states(gateway):
    mission = gateway.host.missions()[0]
    return mission.state, {step.id: step.state for step in mission.steps}


async def test_planning_offers_only_reading_and_the_gate_refuses_the_rest(owner, gateway):
    await owner.say("remember me")
    await owner.say("/plan")
    assert "Refused" in await owner.have_called(call("write_file", path="a", content="x"))
    prompt = gateway.model.prompts[-1]
    assert "planning mode" in prompt.messages[0].content
    assert "remember me" in prompt.messages[1].content
    assert not re.search(
        "write_file|delete_file|shell_exec", prompt.messages[0].content + repr(prompt.tools + prompt.indexed)
    )
    assert not (gateway.workspace / "a").exists()
    assert "Mode: planning" in await owner.say("/status")


async def test_a_proposed_plan_is_repaired_once_and_starts_with_one_tap(owner, gateway):
    (gateway.workspace / "old.txt").touch()
    good = "Here:\n```yaml\ntitle: Tidy\nsteps:\n- {id: a, task: Remove it, run: rm old.txt}\n```"
    gateway.model.will(good.replace("task:", "depends_on: z, task:"), good)
    said = await owner.say("/plan tidy up")
    assert "unknown dependency" in gateway.model.last
    assert "depends_on" not in said
    assert said.endswith("1 = Run, 2 = Drop, 3 = Ask for changes")
    assert "Details: rm old.txt" in await owner.say("1")  # Starting approves no call.
    assert await owner.say("how is it going?") == "Echo: how is it going?"
    assert "succeeded" in await owner.say(f"/approve {owner.request.code}")
    assert not (gateway.workspace / "old.txt").exists()


async def test_a_new_plan_replaces_the_one_on_offer_and_a_dropped_one_never_runs(owner, gateway):
    gateway.model.will("# One\n1. a", "# Two\n1. b")
    await owner.say("/plan something")
    await owner.say("make it shorter")
    await owner.say(f"/deny {owner.request.code}")
    assert [(it.title, it.state) for it in gateway.host.missions()] == [
        ("Two", "cancelled"),
        ("One", "cancelled"),
    ]


async def test_a_plan_can_be_a_file_in_the_workspace(owner, gateway):
    (gateway.workspace / "p.yaml").write_text(
        "title: T\nsteps: [{task: t, run: echo from the file}]", "utf-16"
    )
    assert "from the file" in await owner.say("/mission p.yaml")
    assert "line 2" in await owner.say("/mission\ntitle: T\nsteps: [{task: t, agent: nobody}]")


async def test_commands_that_succeed_run_side_by_side_and_need_no_model(owner, gateway):
    waits = "until [ -e go ]; do sleep 0.05; done"
    await owner.post(
        plan(
            command("a", waits),
            command("b", waits, depends_on=[]),
            command("c", "echo last", depends_on=["a", "b"]),
        )
    )
    await eventually(
        lambda: (
            gateway.host.missions() and states(gateway)[1] == {"a": "running", "b": "running", "c": "pending"}
        )
    )
    (gateway.workspace / "go").touch()
    await owner.settled()
    assert "succeeded" in owner.texts[-1]
    assert owner.texts[-1].endswith("last")
    assert len(owner.texts) == 2
    assert gateway.model.prompts == []


async def test_an_agent_step_gets_the_results_that_it_depends_on(owner, gateway):
    gateway.model.will(
        call("write_file", path="NOTES.md", content="n"), "Written.", decision("execute_agent", agent_id="c")
    )
    said = await owner.say(
        plan(command("a", "echo alpha"), {"id": "b", "task": "Write it"}, command("c", "cat NOTES.md"))
    )
    assert "<tool_output>\nalpha\n</tool_output>\n\nWrite it" in gateway.model.prompts[0].messages[-1].content
    assert "<model_response>\nWritten." in gateway.model.last
    assert gateway.model.prompts[-1].schema == Decision.model_json_schema()
    assert "• write_file NOTES.md" in said
    assert states(gateway)[0] == "succeeded"


async def test_the_researcher_can_only_read(owner, gateway):
    gateway.model.will(call("write_file", path="a", content="x"), "I cannot.", decision("complete"))
    assert "Refused" in await owner.say(plan({"task": "Look", "agent": "researcher"}))
    assert not (gateway.workspace / "a").exists()


async def test_retry(owner, gateway):
    def mend(_):
        (gateway.workspace / "late.txt").write_text("here now")
        return decision("retry", agent_id="a")

    gateway.model.will(mend)
    assert "here now" in await owner.say(plan(command("a", "cat late.txt", retries=1)))
    assert "attempt 2 of 4" in gateway.model.last
    assert "No such file" in gateway.model.last


async def test_skipping_a_failed_step_is_never_a_plain_success(owner, gateway):
    gateway.model.will(decision("skip_agent", agent_id="a"))
    assert "failed: 1" in await owner.say(plan(command("a", "false"), command("b", "true")))
    assert states(gateway) == ("failed", {"a": "skipped", "b": "done"})


async def test_a_changed_step_passes_the_gate(owner, gateway):
    gateway.model.will(decision("modify_params", agent_id="a", params={"run": "mkdir made"}))
    assert "Details: mkdir made" in await owner.say(plan(command("a", "false")))
    assert "succeeded" in await owner.say("1")


async def test_an_added_step_passes_the_gate(owner, gateway):
    gateway.model.will(decision("spawn_agent", task="force it", run="sudo true"))
    gateway.model.default = decision("complete")
    assert "Refused: shell_exec sudo true" in await owner.say(plan(command("a", "false")))
    assert gateway.host.missions()[0].steps[1].task == "force it"


async def test_complete_leaves_the_rest_undone(owner, gateway):
    gateway.model.will("Found it already.", decision("complete"))
    await owner.say(plan("Look", command("b", "true")))
    assert states(gateway) == ("succeeded", {"1": "done", "b": "skipped"})


async def test_an_illegal_decision_goes_back_once_and_then_the_person_decides(owner, gateway):
    gateway.model.will(*[decision("execute_agent", agent_id="b")] * 2)
    said = await owner.say(plan(command("a", "false"), command("b", "true")))
    assert "Not allowed: Step b is not ready" in gateway.model.last
    assert said.endswith("1 = Retry, 2 = End the mission, 3 = Skip the step")
    await owner.say("3")
    assert states(gateway)[1] == {"a": "skipped", "b": "done"}


@pytest.mark.parametrize("answer", [decision("skip_agent", 0.4, agent_id="a"), ModelError("away")])
async def test_an_unsure_or_absent_model_leaves_it_to_the_person(owner, gateway, answer):
    gateway.model.will(answer)
    assert "needs your decision" in await owner.say(plan(command("a", "false"), command("b", "true")))
    assert "You ended it" in await owner.say("no")
    assert states(gateway) == ("failed", {"a": "failed", "b": "skipped"})


async def test_always_asks_at_every_iteration_with_examples_for_the_first_three(start):
    gateway = await start({"missions": {"decide": "always"}})
    gateway.model.will(*(decision("execute_agent", agent_id=name) for name in "abc"), decision("complete"))
    await gateway.user().say(plan(*(command(name, "true") for name in "abc")))
    assert ["Examples" in it.messages[1].content for it in gateway.model.prompts] == [True, True, True, False]
    assert states(gateway)[0] == "succeeded"


async def test_a_decision_that_would_pass_the_budget_is_not_sent(start):
    gateway = await start({"missions": {"token_budget": 500}})
    assert "budget of 500 tokens" in await gateway.user().say(plan(command("a", "false")))
    assert gateway.model.prompts == []


async def test_pause_resume_graph_and_cancel(owner, gateway):
    await owner.say(plan(command("a", "mkdir a"), command("b", "mkdir b")))
    await owner.say("/missions pause")
    await owner.say(f"/approve {owner.request.code}")
    await eventually(lambda: states(gateway) == ("paused", {"a": "done", "b": "pending"}))
    assert "Mission 1: The job – paused, 1/2" in await owner.say("/missions")
    assert "mkdir b" in await owner.say("/missions resume 1")
    await owner.say("/missions graph")
    assert Image.open(BytesIO(owner.parts[-1].file.read())).format == "PNG"
    await owner.say("/missions cancel")
    assert (states(gateway)[0], gateway.host.requests()) == ("cancelled", [])


async def test_progress_is_one_message_where_the_platform_can_edit(start):
    class Editable(MemoryAdapter):
        async def edit(self, chat, sent_id, part):
            self.sent[chat][:] = [(it, part if it == sent_id else old) for it, old in self.sent[chat]]

    owner = (await start(adapter=Editable())).user()
    await owner.say(plan(*(command(name, "true") for name in "abc")))
    assert owner.texts[1] == "Mission 1: The job – finished, 3/3\n✅ a: do a\n✅ b: do b\n✅ c: do c"
    assert len(owner.texts) == 3


async def test_yolo_covers_a_mission_started_there(start):
    gateway = await start({"gate": {"allow_yolo": True}})
    owner = gateway.user()
    await owner.say("/yolo")
    await owner.say("1")
    assert "mkdir a (L2, yolo)" in await owner.say(plan(command("a", "mkdir a")))


@pytest.mark.parametrize("seed", range(8))
async def test_with_a_model_that_talks_nonsense_order_and_limits_hold_and_it_ends(start, seed):
    chance = random.Random(seed)
    limits = {
        "concurrency": 2,
        "max_iterations": 8,
        "max_added_steps": 2,
        "decide": chance.choice(["always", "when_needed"]),
    }
    gateway = await start({"missions": limits})
    names = [f"s{number}" for number in range(chance.randint(2, 9))]
    steps = [
        {"id": it, "task": it, "depends_on": chance.sample(names[:at], chance.randint(0, min(at, 2)))}
        for at, it in enumerate(names)
    ]
    decisions = []

    async def answer(prompt):
        if prompt.schema:
            decisions.extend([prompt] * (len(prompt.messages) == 2))
            action = chance.choice(
                ["execute_agent"] * 3
                + ["skip_agent", "modify_params", "retry", "spawn_agent", "complete", "dance"]
            )
            fields = {
                "agent_id": chance.choice([*names, "x"]),
                "params": {"n": 1},
                "task": "extra",
                "depends_on": chance.sample(names, 1),
            }
            return chance.choice([decision(action, chance.random() + 0.3, **fields)] * 5 + ["banana"])
        now = {step.id: step for step in gateway.host.missions()[0].steps}
        running = [step for step in now.values() if step.state == "running"]
        violations.extend(
            it for it in running if any(now[name].state not in ("done", "skipped") for name in it.depends_on)
        )
        violations.extend(running[2:])
        await asyncio.sleep(chance.random() / 100)
        return chance.choice(["fine", "fine", "FAILED: no"])

    violations, owner = [], gateway.user()
    gateway.model.default = answer
    await owner.say(plan(*steps))
    for _ in range(limits["max_iterations"]):
        await eventually(lambda: gateway.host.requests() or states(gateway)[0] != "running")
        for it in gateway.host.requests():
            await owner.say(f"/approve {it.request.code}")
    await eventually(lambda: states(gateway)[0] in ("succeeded", "failed"))
    assert violations == []
    assert len(decisions) <= 8
    assert len(states(gateway)[1]) <= len(names) + 2


@pytest.mark.parametrize("text", ["words and more ", "0123456789", "漢字🚀"])
def test_the_observation_of_a_thousand_steps_stays_small_and_says_what_it_left_out(text):
    kinds, long = ["pending", "running", "failed", "done"], text * 200
    steps = [
        Step(f"s{n}", long, run=long, state=kinds[n % 4], error=long, result=long, unreviewed=n % 4 == 3)
        for n in range(1000)
    ]
    mission = Mission(id=1, conversation=1, title=long, state="running", taint=0, progress="{}")
    seen = observe(mission, Graph(steps, Progress(decisions=(long,) * 9), MissionSettings()), 60)
    assert estimate_tokens(seen) < 2000
    assert re.search(
        r"(?s)Objective.*Ready \(250\).*more left out.*Running.*Failed.*Last decisions.*Limits.*Weigh next",
        seen,
    )


async def test_the_summary_reaches_the_conversation_and_a_cancelled_mission_has_one_too(owner, gateway):
    await owner.say(plan(command("a", "mkdir a"), command("b", "mkdir b"), command("c", "rm x")))
    await owner.say(press=Press(owner.request.code, "hour"))
    assert "mkdir b (by your grant)" in await owner.say("/missions cancel")
    await owner.say("what happened?")
    assert "mkdir b" in gateway.model.prompts[-1].messages[1].content


async def test_a_step_cannot_spend_more_than_its_share_of_the_budget(start):
    gateway = await start({"missions": {"token_budget": 4000}})
    gateway.model.will(*(call("calculate", expression=f"{number} + 1") for number in range(14)))
    await gateway.user().say(plan("Count"))
    assert len([it for it in gateway.model.prompts if not it.schema]) <= 2


async def test_stop_pauses_a_mission_that_is_deciding(owner, gateway):
    gateway.model.will(lambda _: asyncio.Event().wait())
    await owner.post(plan(command("a", "false")))
    await eventually(lambda: gateway.model.prompts)
    assert "is paused" in await owner.say("/stop")
    assert states(gateway)[0] == "paused"


async def test_an_added_step_gets_to_finish_before_the_failure_is_weighed_again(owner, gateway):
    gateway.model.will(decision("spawn_agent", task="wait", run="sleep 0.2"), decision("complete"))
    await owner.say(plan(command("a", "false")))
    assert states(gateway) == ("failed", {"a": "failed", "added-1": "done"})


async def test_a_plan_sent_as_a_file_is_offered_and_can_be_changed(owner, gateway):
    assert "Run this plan?" in await owner.say(files={"job.md": b"# Tidy\n1. Sort the socks"})
    await owner.say("3")
    await owner.say("shirts instead")
    assert "planning mode" in gateway.model.prompts[-1].messages[0].content
    assert "Sort the socks" in gateway.model.prompts[-1].messages[1].content
