"""Third parties' packages, installed beside Sayso's wheel in a fresh environment."""

import asyncio
import json
import os
import runpy
import shutil
import subprocess
import sys
from contextlib import asynccontextmanager

import pytest

from sayso.testing import eventually
from tests.process import ROOT, Installed

pytestmark = [pytest.mark.full, pytest.mark.timeout(900)]

EXAMPLE = ROOT / "examples/sayso-irc"
UV = [sys.executable, "-m", "uv", "--quiet"]
AS_STARTED = dict(os.environ)  # with the home folder in which uv has its settings and its cache


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """The `bin` folder of an environment with the wheel, its extra `testing` and the IRC example."""
    folder = tmp_path_factory.mktemp("fresh")
    run(*UV, "build", "--wheel", "--out-dir", folder, ROOT, env=AS_STARTED)
    run(*UV, "venv", "--python", sys.executable, folder / "venv", env=AS_STARTED)
    [wheel] = folder.glob("*.whl")
    install(folder / "venv/bin", f"{wheel}[testing]", "--constraints", ROOT / "config/constraints.txt")
    install(folder / "venv/bin", EXAMPLE)
    return folder / "venv/bin"


def install(programs, *what):
    run(*UV, "pip", "install", "--python", programs / "python", *what, env=AS_STARTED)


@asynccontextmanager
async def running(*command, **options):
    process = await asyncio.create_subprocess_exec(*command, stdout=subprocess.DEVNULL, **options)
    try:
        yield
    finally:
        process.terminate()
        await process.wait()


def run_tests(programs, project, scratch):
    """Without a folder of its own, this pytest would clear out the one that runs it."""
    return run(
        programs / "pytest", "-q", "-p", "no:cacheprovider", "--basetemp", scratch / "inner", cwd=project
    )


def test_a_generated_adapter_installs_is_listed_and_passes_the_suite(programs, tmp_path):
    run(programs / "sayso", "new-adapter", "demo", cwd=tmp_path)
    install(programs, tmp_path / "sayso-demo")
    listed = {
        it["name"]: it for it in map(json.loads, run(programs / "sayso", "plugins", "--json").splitlines())
    }
    assert (listed["demo"]["package"], listed["demo"]["state"]) == ("sayso-demo 0.1.0", "off")
    shutil.rmtree(tmp_path / "sayso-demo/src")
    assert "skipped" not in run_tests(programs, tmp_path / "sayso-demo", tmp_path)


def test_the_irc_example_passes_the_suite_on_a_real_server(programs, tmp_path):
    assert " passed" in run_tests(programs, EXAMPLE, tmp_path)


async def test_an_approval_goes_through_a_real_irc_server_and_an_ordinary_client(programs, tmp_path):
    server = runpy.run_path(EXAMPLE / "tests/ngircd.py")
    async with server["ngircd"](tmp_path) as port:
        irc = {
            "host": "127.0.0.1",
            "port": port,
            "tls": False,
            "password": server["PASSWORD"],
            "allow": ["alice"],
        }
        sayso = Installed(
            tmp_path, {"model": {"url": "http://127.0.0.1:9", "warm": False}, "adapters": {"irc": irc}}
        )
        (file := sayso.workspace / "draft.txt").write_text("draft")
        ii = ["ii", "-s", "127.0.0.1", "-p", str(port), "-n", "alice", "-i", tmp_path / "ii", "-k", "IIPASS"]
        home = tmp_path / "ii/127.0.0.1"

        def shown():
            return "".join(it.read_text() for it in home.glob("sayso/out"))

        def registered():
            return (tmp_path / "ngircd.log").read_text().count(" registered (connection")

        async with (
            running(programs / "sayso", "run", "--config", sayso.config_file),
            running(*ii, env=os.environ | {"IIPASS": server["PASSWORD"]}),
        ):
            await eventually(lambda: registered() == 2, seconds=120)
            (home / "in").write_text("/j sayso /run rm draft.txt\n")
            await eventually(lambda: "1 = Approve, 2 = Deny" in shown())
            assert "<sayso> Details: rm draft.txt\n" in shown()
            assert file.exists()
            (home / "sayso/in").write_text("1\n")
            await eventually(lambda: "Approved" in shown() and not file.exists())
