"""`sayso plan run`"""

import asyncio
import subprocess

import pytest

from sayso.testing import eventually
from tests.process import SAYSO

TIDY = """title: Tidy up
steps:
  - {id: a, task: Remove a, run: rm a.txt}
  - {id: b, task: Remove b, run: rm b.txt%s}
"""


@pytest.fixture
def plan(installed, tmp_path):
    def write(text=TIDY % "", encoding="utf-8"):
        (tmp_path / "plan.yaml").write_bytes(text.encode(encoding))
        return tmp_path / "plan.yaml"

    for name in "a.txt", "b.txt":
        (installed.workspace / name).write_text(name)
    return write


def left(gateway):
    return sorted(it.name for it in gateway.workspace.glob("*.txt"))


def states(gateway):
    return [it.state for it in gateway.host.missions()]


async def test_a_plan_saved_on_windows_runs_with_no_gateway_and_no_model(installed, pipe, plan):
    file = plan((TIDY % "").replace("Tidy up", "Aufräumen").replace("\n", "\r\n"), "utf-16")
    done = await pipe("1\nyes\n", "plan", "run", file)
    assert (done.returncode, left(installed)) == (0, [])
    assert "Aufräumen" in done.stdout
    assert done.stdout.count("Approval required") == 2


async def test_piped_lines_answer_steps_that_ask_side_by_side(served, pipe, plan):
    done = await pipe("1\n1\n", "plan", "run", plan(TIDY % ", depends_on: []"))
    assert (done.returncode, left(served), states(served)) == (0, [], ["succeeded"])


async def test_the_mission_is_cancelled_if_the_input_ends_while_it_asks(served, pipe, plan):
    done = await pipe("1\n", "plan", "run", plan())
    assert (done.returncode, left(served), states(served)) == (1, ["b.txt"], ["cancelled"])
    assert "the input has ended" in done.stderr
    assert served.host.requests() == []


async def test_a_failed_step_exits_1(served, pipe, plan):
    done = await pipe(
        "2\n", "plan", "run", plan("title: Fail\nsteps:\n  - {task: Look, run: ls nothing-here}\n")
    )
    assert (done.returncode, states(served)) == (1, ["failed"])
    assert "nothing-here" in done.stdout


async def test_an_invalid_plan_shows_its_errors_and_exits_1(served, pipe, plan):
    done = await pipe("", "plan", "run", plan(TIDY % ", depends_on: [nowhere]"))
    assert (done.returncode, states(served)) == (1, [])
    assert "nowhere" in done.stdout


async def test_a_second_run_follows_the_mission_that_a_killed_one_left(served, installed, pipe, plan):
    command = [SAYSO, "plan", "run", plan(), "--config", installed.config_file]
    first = await asyncio.create_subprocess_exec(*command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
    try:
        await eventually(lambda: any(it.expires_at for it in served.host.requests()))
    finally:
        first.kill()
        await first.wait()
    done = await pipe("1\n1\n", "plan", "run", plan())
    assert (done.returncode, left(served), states(served)) == (0, [], ["succeeded"])
    assert "Details: rm a.txt" in done.stdout


async def test_a_person_answers_by_typing_and_ctrl_c_cancels(served, sit_down, plan):
    person = await sit_down("plan", "run", plan())
    await person.see("Deny")
    person.enter("1")
    await person.see("Approved")
    await person.see("Deny")
    person.press("\x03")
    assert (await person.status(), left(served), states(served)) == (1, ["b.txt"], ["cancelled"])
