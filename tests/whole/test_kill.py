"""A real `sayso run`, killed and restarted, on every platform from one body of code."""

import asyncio
import signal

import psutil
import pytest

from sayso.testing import call, eventually
from tests.process import Installed
from tests.servers.ollama import OllamaServer, echo
from tests.servers.signal import SignalDriver
from tests.servers.telegram import TelegramDriver, TelegramServer
from tests.servers.whatsapp import WhatsAppDriver

DRIVERS = TelegramDriver, WhatsAppDriver, SignalDriver


def for_ever(_):
    return asyncio.Event().wait()


async def sees(phone, words, times=1):
    await eventually(lambda: "\n".join(phone.shown()).count(words) >= times, seconds=60)


async def restart(sayso):
    await sayso.kill()
    await sayso.start()


@pytest.mark.parametrize(  # The short soak kills Sayso on the other two as well.
    "driver", [TelegramDriver, *(pytest.param(it, marks=pytest.mark.full) for it in DRIVERS[1:])]
)
async def test_kill_9_loses_no_message_or_request_and_repeats_no_call(serve, driver):
    sayso, model, phone = await serve(driver)
    model.will(for_ever)
    await phone.write("one")
    await eventually(lambda: model.requests, seconds=60)
    await restart(sayso)
    await sees(phone, "Echo: one")

    model.will(call("shell_exec", command="echo ran >> log; echo $$ > pid; sleep 300", unconfined=True))
    await phone.write("two")
    await sees(phone, "Approval required")
    await asyncio.sleep(0.5)  # A kill before the send is recorded would show the request twice, as designed.
    await restart(sayso)
    await phone.choose(1)
    pid = int(
        await eventually(lambda: (file := sayso.workspace / "pid").exists() and file.read_text(), seconds=60)
    )

    await restart(sayso)
    await sees(phone, "outcome is unknown")
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == "zombie"
    assert (sayso.workspace / "log").read_text() == "ran\n"
    assert "\n".join(phone.shown()).count("Echo: one") == 1


async def test_an_interrupted_read_is_repeated_but_anything_else_asks_first(serve):
    sayso, _, phone = await serve(TelegramDriver)
    await phone.write("/run until [ -e go ]; do sleep 0.05; done; echo read to the end")
    await eventually(
        lambda: any(
            it.name() == "sleep" for it in psutil.Process(sayso.process.pid).children(recursive=True)
        ),
        seconds=60,
    )
    await sayso.kill()
    (sayso.workspace / "go").touch()
    await sayso.start()
    await sees(phone, "read to the end")
    await phone.write("/run --unconfined touch started; sleep 300")
    await sees(phone, "Approval required")
    await phone.choose(1)
    await eventually((sayso.workspace / "started").exists)
    await restart(sayso)
    await sees(phone, "outcome is unknown")
    (sayso.workspace / "chapter.txt").write_text("written meanwhile")
    await phone.write("/run --unconfined touch started; sleep 300")
    await sees(phone, "was interrupted before")
    await phone.write("/stop")
    await phone.write("/undo")
    await sees(phone, "someone else's work: started")
    assert "chapter" not in "".join(phone.shown())


async def test_kill_9_drops_a_running_trial_and_keeps_one_that_waits_for_approval(serve):
    sayso, _, phone = await serve(TelegramDriver)
    await phone.write("/run echo x > half.txt; touch /tmp/sayso-test-began; sleep 300")
    await eventually(lambda: list(sayso.data_dir.glob("scratch/turns/*/sayso-test-began")), seconds=60)
    await restart(sayso)
    await sees(phone, "no file has changed")
    await phone.write("/run for n in 1 2 3; do echo $RANDOM; done > Makefile")
    await sees(phone, "Approval required")
    await asyncio.sleep(0.5)
    await restart(sayso)
    await phone.choose(1)
    await sees(phone, "changes were applied")
    assert [it.name for it in sayso.workspace.iterdir()] == ["Makefile"]
    assert all(
        f"+{line}" in "".join(phone.shown()) for line in (sayso.workspace / "Makefile").read_text().split()
    )


async def test_a_message_that_was_in_hand_at_three_crashes_is_set_aside(serve):
    sayso, model, phone = await serve(TelegramDriver)
    model.will(*[for_ever] * 3)
    await phone.write("poison")
    await phone.write("after")
    for crash in 1, 2, 3:
        await eventually(lambda crash=crash: len(model.requests) == crash, seconds=60)
        await restart(sayso)
    await sees(phone, "Echo: after")
    assert "set it aside" in phone.shown()[0]


@pytest.mark.full
async def test_only_the_message_that_crashes_sayso_is_set_aside_not_those_that_were_in_hand_with_it(tmp_path):
    people = {1: "poison", 2: "second", 3: "third"}
    async with TelegramServer() as telegram, OllamaServer() as model:
        asked = asyncio.Queue()

        async def reply(body):
            await asked.put(text := echo(body))
            return await for_ever(body) if kills < 2 or "poison" in text else text

        model.default, kills = reply, 0
        config = {
            "model": {"url": model.url, "warm": False, "parallel": 3},
            **telegram.config(allow=list(people)),
        }
        async with Installed(tmp_path, config) as sayso:
            for user, text in people.items():
                telegram.write(text, user=user)
            for kills in range(5):  # Two meet all three, and the rest come whenever the poison is taken up.
                awaited = {f"Echo: {it}" for it in (people.values() if kills < 2 else ["poison"])}
                while awaited:
                    awaited.discard(await asked.get())
                await sayso.kill()
                await sayso.start()
            await eventually(lambda: all(map(telegram.texts, people)), seconds=60)
        assert "set it aside" in telegram.texts(1)[0]
        assert [telegram.texts(user)[0] for user in (2, 3)] == ["Echo: second", "Echo: third"]


async def test_a_message_that_has_met_the_most_crashes_is_tried_first(tmp_path):
    async with TelegramServer() as telegram, OllamaServer("Hello.") as model:
        model.default = for_ever
        config = {"model": {"url": model.url, "warm": False, "parallel": 2}, **telegram.config(allow=[1, 2])}
        async with Installed(tmp_path, config) as sayso:

            async def kill_at_request(number):
                await eventually(lambda: len(model.requests) == number, seconds=60)
                await restart(sayso)

            telegram.write("I have the older chat", user=1)
            await eventually(lambda: telegram.texts(1), seconds=60)
            telegram.write("early", user=2)
            await kill_at_request(2)
            telegram.write("late", user=1)
            await kill_at_request(4)
            await kill_at_request(6)
            await eventually(lambda: len(model.requests) > 6, seconds=60)
            assert echo(model.requests[6]) == "Echo: early"


async def test_kill_9_in_mid_mission_repeats_no_finished_step(serve):
    sayso, _, phone = await serve(TelegramDriver)
    await phone.write(
        "/mission\ntitle: T\nsteps:\n- run: echo ran >> log\n- run: until [ -e go ]; do sleep 0.05; done\n- run: cat log"
    )
    await sees(phone, "1/3")
    await restart(sayso)
    (sayso.workspace / "go").touch()
    await sees(phone, "Mission 1 succeeded")
    assert (sayso.workspace / "log").read_text() == "ran\n"


async def test_one_process_serves_all_three_through_an_outage_and_stops_cleanly(serve):
    sayso, _, telegram, whatsapp, signal_phone = await serve(*DRIVERS)
    telegram.server.fail("*", 500, times=10_000)
    for phone in telegram, whatsapp, signal_phone:
        await phone.write("hello")
    for phone in whatsapp, signal_phone:
        await sees(phone, "Echo: hello")
    second = await sayso.command("run")
    assert (second.returncode, f"process {sayso.process.pid} (sayso run)" in second.stderr) == (1, True)
    assert "telegram: unhealthy" in (await sayso.command("status")).stdout
    telegram.server.recover()
    await sees(telegram, "Echo: hello")
    assert await sayso.kill(signal.SIGTERM) == 0
    assert "hello" not in sayso.log
    assert telegram.config()["adapters"]["telegram"]["token"] not in sayso.log
    assert sayso.data_dir.stat().st_mode & 0o777 == 0o700


@pytest.mark.full
async def test_kill_9_ends_a_background_command_and_its_changes_can_be_undone(serve):
    sayso, model, phone = await serve(TelegramDriver)
    model.will(call("shell_exec", command="echo $$ > pid; sleep 300", unconfined=True, background=True))
    await phone.write("go")
    await sees(phone, "Approval required")
    await phone.choose(1)
    await sees(phone, "Finished.")
    file = sayso.workspace / "pid"
    pid = int(await eventually(lambda: file.exists() and file.read_text(), seconds=60))
    await restart(sayso)
    await sees(phone, "Process 1 ended when Sayso stopped")
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == "zombie"
    await phone.write("/undo")
    await sees(phone, "Approval required", times=1 + "\n".join(phone.shown()).count("Approval required"))
    await phone.choose(1)
    await eventually(lambda: not file.exists(), seconds=60)
