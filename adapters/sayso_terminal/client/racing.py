"""For the rivals of `first_of`."""

import asyncio
from typing import NoReturn


async def forever() -> NoReturn:
    """For a rival that has done its part and must not win."""
    while True:
        await asyncio.Event().wait()
