"""Run the long form with `scripts/test --full tests/soak -s`, which prints its counts."""

import sys
from functools import partial
from pathlib import Path

import pytest

from tests.servers.synapse import Synapse
from tests.soak.platforms import Discord, Matrix, Slack
from tests.soak.soak import Size, Soak

SHORT = Size(people=3, messages=30, calls=2, kills=3, rounds=1, stalls_first=True)
MEDIUM = Size(people=12, messages=60, calls=4, kills=100, rounds=3)
LONG = Size(people=14, messages=240, calls=12, kills=100, rounds=10)
FULL = [pytest.mark.full, pytest.mark.timeout(7200)]


@pytest.mark.parametrize(
    "size",
    [
        pytest.param(SHORT, id="short"),
        pytest.param(MEDIUM, id="medium", marks=FULL),
        pytest.param(LONG, id="long", marks=FULL),
    ],
)
async def test_under_fire_nothing_is_lost_reordered_doubled_or_run_without_approval(tmp_path, size):
    outcome = await Soak(tmp_path, size, seed=1).run()
    print(*(f"{count:6} {name}" for name, count in sorted(outcome.counts.items())), sep="\n")
    assert outcome.violations == []
    assert outcome.counts["messages"] == 3 * size.people * size.messages
    assert outcome.counts["kills"] == size.kills
    for kind in "calls run", "background commands that ran", "turns steered":
        assert outcome.counts[kind] > 0
    assert not outcome.counts["set aside after three crashes"]


@pytest.mark.full
@pytest.mark.timeout(1800)
async def test_the_same_holds_on_all_six_platforms_with_a_real_matrix_server(tmp_path, tmp_path_factory):
    size = Size(people=3, messages=30, calls=3, kills=6, rounds=1)
    with Synapse(tmp_path_factory.mktemp("synapse")) as synapse:
        more = [partial(Matrix, synapse=synapse), Discord, Slack]
        outcome = await Soak(tmp_path, size, seed=1, patience=180, more=more).run()
    print(*(f"{count:6} {name}" for name, count in sorted(outcome.counts.items())), sep="\n")
    assert outcome.violations == []
    assert outcome.counts["messages"] == (3 + len(more)) * size.people * size.messages


@pytest.mark.full
@pytest.mark.parametrize(
    ("fault", "finding"),
    [
        ("keeps its queue in memory", "unanswered"),
        ("forgets what it has sent", "doubled without cause"),
        ("repeats interrupted calls", "ran twice"),
        ("takes any answer as a yes", "ran after a denial"),
        ("edits its audit log", "audit"),
    ],
)
async def test_the_soak_notices_a_sayso_that(tmp_path, fault, finding):
    size = Size(people=4, messages=60, calls=15, kills=6, rounds=0)
    program = sys.executable, Path(__file__).with_name("sabotage.py"), fault
    outcome = await Soak(tmp_path, size, seed=1, patience=20, program=program).run()
    assert finding in {it.partition(":")[0] for it in outcome.violations}


@pytest.mark.full
async def test_the_soak_notices_a_signal_service_that_fetches_while_sayso_is_down(tmp_path):
    size = Size(people=4, messages=30, calls=0, kills=6, rounds=0)
    outcome = await Soak(tmp_path, size, seed=1, patience=20, receive_mode="on-start").run()
    assert any(it.startswith("unanswered: signal") for it in outcome.violations)
