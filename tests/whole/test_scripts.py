"""The scripts that set Sayso up and test it."""

import os
import shutil
import signal
import subprocess

import pytest

from tests.process import ROOT, give_children_default_signals

# Each program notes how it was called. The call that matches $INTERRUPT gets a Ctrl-C, as does all of its group.
PROGRAM = """#!/bin/sh
call="${0##*/} $*"
echo "$call" >>"$HOME/calls"
case $call in $INTERRUPT) kill -INT 0 ;; esac
case $call in
"uv venv"*) mkdir -p .cache/env/bin && cp "$0" .cache/env/bin/python && cp "$0" .cache/env/bin/sayso ;;
"uv pip"*) printf 'Downloading numpy (16.1MiB)\\n + numpy==2.4.6\\n' >&2 ;;
"tesseract"*) printf 'eng\\ndeu\\n' ;;
esac
"""


@pytest.fixture
def run_start(tmp_path, own_home):
    """Runs scripts/start in a copy, with stand-ins for the programs that it calls. Gives its result and their calls."""
    for name in "scripts/start", "scripts/common.sh", "pyproject.toml", "config/constraints.txt":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    (programs := own_home / ".local/bin").mkdir(parents=True)
    for name in "uv", "tesseract", "bwrap", "ollama":
        (programs / name).write_text(PROGRAM)
        (programs / name).chmod(0o755)
    (own_home / ".config/sayso").mkdir(parents=True)
    (own_home / ".config/sayso/plugins.txt").write_text("sayso-tally\n")

    def run_start(*arguments, interrupt="nothing"):
        (calls := own_home / "calls").write_text("")
        env = os.environ | {"PATH": f"{programs}:{os.environ['PATH']}", "INTERRUPT": interrupt}
        command = [tmp_path / "scripts/start", *arguments]
        ran = subprocess.run(
            command, env=env, input="", capture_output=True, text=True, start_new_session=True
        )
        return ran, calls.read_text()

    return run_start


def test_start_shows_each_download_and_installs_nothing_the_second_time(run_start):
    ran, calls = run_start()
    assert "Downloading numpy (16.1MiB)" in ran.stderr
    assert calls.endswith("sayso chat\n")
    ran, calls = run_start()
    assert (ran.returncode, "uv " in calls) == (0, False)


@pytest.mark.parametrize(
    ("interrupt", "made_up_for"),
    [
        ("uv venv*", "--reinstall"),
        ("uv pip*full*", "--reinstall"),
        ("uv pip*tally", "sayso-tally"),
        ("sayso model --start", "sayso model --start"),
    ],
)
def test_start_can_be_interrupted_and_run_again(run_start, interrupt, made_up_for):
    ran, calls = run_start(interrupt=interrupt)
    assert (ran.returncode, "sayso chat" in calls) == (130, False)
    assert "Run scripts/start again" in ran.stderr
    _, calls = run_start()
    assert made_up_for in calls
    assert calls.endswith("sayso chat\n")


@pytest.mark.skipif(bool(shutil.which("ollama")), reason="The machine's own Ollama would be used.")
def test_start_makes_a_command_of_an_ollama_that_lives_in_the_clone(run_start, tmp_path, own_home):
    command, in_clone = own_home / ".local/bin/ollama", tmp_path / ".cache/tools/bin/ollama"
    run_start()
    assert not command.is_symlink()
    in_clone.parent.mkdir(parents=True)
    command.rename(in_clone)
    run_start()
    assert command.readlink() == in_clone


def test_start_keeps_the_extras_that_were_chosen_and_names_one_that_does_not_exist(run_start):
    run_start("--with", "voice")
    assert ".[full,mcp,voice]" in run_start("--with", "mcp")[1]
    ran, calls = run_start("--with", "vioce")
    assert (ran.returncode, calls) == (1, "")
    assert "no extra called vioce" in ran.stderr
    assert "uv " not in run_start()[1]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_a_test_can_interrupt_its_child_although_the_suite_runs_in_the_background(number):
    before = signal.signal(number, signal.SIG_IGN)
    try:
        give_children_default_signals()
        signal.raise_signal(number)  # The suite itself still takes no notice.
        assert subprocess.run(["sh", "-c", f"kill -{number.value} $$"]).returncode == -number
    finally:
        signal.signal(number, before)
