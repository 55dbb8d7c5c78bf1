"""From a fresh clone to a conversation with a real model, in the terminal and on Telegram. It downloads gigabytes."""

import asyncio
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import tomlkit

from sayso.testing import eventually
from tests.pictures import encoded, page
from tests.process import ROOT, free_port
from tests.servers.telegram import TelegramDriver

pytestmark = [pytest.mark.full, pytest.mark.timeout(3600)]

PATIENCE = 900
PLAN = """/mission
title: Find the name
steps:
- {id: name, task: Read the name, run: cat name.txt}
- {id: tell, task: "Which name is in the result?"}
"""


@pytest.fixture
def newcomer(tmp_path, own_home):
    """A clone, and the environment of someone who has never run Sayso."""
    subprocess.run(["git", "clone", "--quiet", ROOT, tmp_path / "clone"], check=True)
    ours = str(Path(sys.executable).parent)
    path = [str(own_home / ".local/bin"), *(it for it in os.get_exec_path() if it != ours)]
    config, address = tmp_path / "config.toml", f"127.0.0.1:{free_port()}"
    config.write_text(f'[model]\nurl = "http://{address}"\ntimeout = {PATIENCE}\n')
    yield tmp_path / "clone", os.environ | {"PATH": os.pathsep.join(path), "SAYSO_CONFIG": str(config)}
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("HOME") == str(own_home) and "ollama" in process.name():
                process.kill()


async def test_a_newcomer_deletes_a_file_and_asks_about_a_photo(newcomer, own_home, tmp_path):
    clone, env = newcomer
    (workspace := own_home / "sayso-workspace").mkdir()
    (workspace / "draft.txt").write_text("an old draft\n")
    photo = encoded(page("Corner Bakery\nRye bread 3.40\nTotal 17.90"), "JPEG")
    (tmp_path / "receipt.jpg").write_bytes(photo)
    lines = f"Please delete draft.txt\n1\n/attach {tmp_path}/receipt.jpg What is the total?\n"
    ran = subprocess.run([clone / "scripts/start"], input=lines, env=env, capture_output=True, text=True)
    print(ran.stderr, ran.stdout, sep="\n")
    assert ran.returncode == 0
    assert "Approval required" in ran.stdout
    assert not (workspace / "draft.txt").exists()
    assert "17.90" in ran.stdout
    assert (own_home / ".local/bin/sayso").exists()

    (workspace / "old.txt").write_text("old\n")
    (workspace / "name.txt").write_text("Quentin\n")
    async with TelegramDriver() as phone:
        with Path(env["SAYSO_CONFIG"]).open("a") as config:
            config.write("\n" + tomlkit.dumps(phone.config()))
        served = await asyncio.create_subprocess_exec(
            clone / "scripts/start", env=env, stdin=subprocess.DEVNULL
        )

        async def reply_with(words, since):
            return await eventually(
                lambda: any(words in it for it in phone.shown()[since:]), seconds=PATIENCE
            )

        try:
            await phone.write("Please delete old.txt")
            await reply_with("Approval required", 0)
            await phone.choose(1)
            await reply_with("old.txt", 1)
            assert not (workspace / "old.txt").exists()
            await phone.send_picture(photo, "What is the total?")
            await reply_with("17.90", 2)

            await phone.write(PLAN)
            endings = "succeeded", "failed", "needs your decision"
            await eventually(lambda: any(it in phone.shown()[-1] for it in endings), seconds=PATIENCE)
            if "needs your decision" in phone.shown()[-1]:  # So small a model is often unsure.
                await phone.choose(1)
            await reply_with("Mission 1 succeeded", 3)
            assert "Quentin" in phone.shown()[-1]
        finally:
            print(*phone.shown(), sep="\n---\n")
            served.terminate()
        assert await served.wait() == 0
