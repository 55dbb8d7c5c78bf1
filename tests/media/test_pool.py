import os
from contextlib import suppress

import psutil

from sayso.config.schema import MediaSettings
from sayso.media.pool import PicturePool
from tests.pictures import encoded, page


def workers():
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):
            if "sayso.media.worker" in child.cmdline():
                yield child


async def test_a_worker_gives_way_to_the_gateway():
    """Linux weighs priorities only within a session."""
    pool = PicturePool(MediaSettings())
    try:
        assert "invoice" in await pool.read(encoded(page("This is the invoice for May")))
        (worker,) = workers()
        assert worker.nice() >= 10
        assert os.getsid(worker.pid) == os.getsid(0)
    finally:
        await pool.close()
    assert not list(workers())
