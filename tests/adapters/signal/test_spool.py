"""What the service has handed over reaches Sayso, however that ends."""

import asyncio
import signal

from sayso.testing import eventually
from sayso_signal.spool import Spool
from tests.process import Installed
from tests.servers.ollama import OllamaServer
from tests.servers.signal import NUMBER


async def test_hanging_up_keeps_the_frames_that_are_on_their_way_and_so_does_the_next_spool(server, tmp_path):
    frames = [f"frame {number} ü" for number in range(100)]
    for arriving in frames, []:
        spool = Spool(server.url, NUMBER, tmp_path)
        listening = asyncio.create_task(spool.listen())
        await spool.connected.wait()
        server.at_signal += arriving
        listening.cancel()
        await server.fetch()
        await asyncio.wait([listening])
        assert list(spool.oldest(200).values()) == frames
        await eventually(lambda: not server.is_heard)


async def test_messages_that_were_handed_to_a_dying_sayso_are_answered_after_its_restart(
    driver, server, tmp_path
):
    words = [f"word{number}" for number in range(20)]
    async with OllamaServer() as model:
        config = {"model": {"url": model.url}, **driver.config()}
        async with Installed(tmp_path, config) as sayso:
            await server.heard()
            sayso.process.send_signal(signal.SIGSTOP)
            for word in words:
                await server.write(driver.person, word)
            assert len(server.fetched) == len(words)
            await sayso.kill()
            await eventually(lambda: not server.is_heard)
            await sayso.start()
            await eventually(lambda: len(driver.shown()) == len(words), seconds=60)
            assert [it.split()[-1] for it in driver.shown()] == words
            assert list(sayso.data_dir.rglob("spool/*")) == []
