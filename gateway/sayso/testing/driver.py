"""What the conformance suite needs from an adapter's author."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, Literal, TypeVar

T = TypeVar("T")

Failure = Literal["later", "undeliverable", "operator"]


async def eventually(condition: Callable[[], T | None], *, seconds: float = 30) -> T:
    """Wait until `condition` gives something true, and return that."""
    deadline = asyncio.get_running_loop().time() + seconds
    while not (found := condition()):
        assert asyncio.get_running_loop().time() < deadline, f"still not true after {seconds:g} seconds"
        await asyncio.sleep(0.01)
    return found


class Driver(ABC):
    """Plays the platform, and one allowed person in a private chat on it."""

    redelivers = True
    """The platform can deliver a message twice. A check that needs what a platform lacks is skipped."""
    has_strangers = True
    failures: tuple[Failure, ...] = ("later", "undeliverable", "operator")
    plugins: Mapping[str, object] = {}
    """Plugins to load beside the installed ones."""

    @abstractmethod
    def config(self) -> Mapping[str, Any]:
        """The config that switches the adapter on and allows the person: `{"adapters": {NAME: {...}}}`."""

    @abstractmethod
    async def write(self, text: str, *, stranger: bool = False) -> None:
        """The person, or a stranger in a chat of their own, sends a message. Wait for a connection if need be."""

    @abstractmethod
    def shown(self) -> list[str]:
        """Every message that Sayso has sent to anyone, in order, as its reader sees it. No previews."""

    async def redeliver(self) -> None:
        """Deliver the last message again, with the same id."""
        raise TypeError("Implement `redeliver`, or set `redelivers = False`.")

    async def choose(self, number: int) -> None:
        """Pick a choice of the newest request, counting from 1. Override it to press a button."""
        await self.write(str(number))

    def fail_next(self, failure: Failure) -> None:
        """Reject the next message that Sayso sends, in a way that the adapter should report as this kind."""
        raise TypeError("Implement `fail_next`, or set `failures = ()`.")
