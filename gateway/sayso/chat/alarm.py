"""Tells people that the store is damaged. The outbox is in that store, so this goes straight to the adapters."""

import logging
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from sayso.api.messages import Address, Chat, Incoming
from sayso.api.wording import render
from sayso.chat.people import People
from sayso.delivery.sending import Delivery
from sayso.store import Store
from sayso.store.failures import StoreDamaged
from sayso.wording import choose_language, say

log = logging.getLogger(__name__)

MOST_CHATS = 1000
STILL_WAITING = 1800  # seconds after their message for which a person may be waiting for its answer


class _Writer(NamedTuple):
    """Someone who has written lately."""

    address: Address
    message: str
    at: float


@dataclass
class Alarm:
    """Reports a damaged store to the owners once, and to whoever has just written or writes afterwards."""

    store: Store
    people: People
    delivery: Delivery
    _writers: dict[tuple[str, Chat], _Writer] = field(default_factory=dict)
    _answered: set[tuple[str, str]] = field(default_factory=set)
    _has_told_owners: bool = False

    def note(self, platform: str, message: Incoming) -> None:
        """Remember who wrote. A platform repeats what was not acknowledged, and a repeat does not count."""
        if (message.chat.is_group and not message.mentioned) or (platform, message.id) in self._answered:
            return
        if self.store.damage:
            self._answered.add((platform, message.id))
        self._writers.pop((platform, message.chat), None)
        address = Address(platform, message.chat, message.sender)
        self._writers[platform, message.chat] = _Writer(address, message.id, time.monotonic())
        if len(self._writers) > MOST_CHATS:
            del self._writers[next(iter(self._writers))]

    async def sound(self) -> None:
        """Send the reports that are due, if the store is damaged."""
        if not (damage := self.store.damage):
            return
        writers, self._writers = self._writers.values(), {}
        self._answered |= {(it.address.platform, it.message) for it in writers}
        addresses = [it.address for it in writers if time.monotonic() - it.at < STILL_WAITING]
        if not self._has_told_owners:
            self._has_told_owners = True
            log.error("%s", damage)
            with suppress(StoreDamaged):
                addresses += [it.address for it in self.people.owners(self.store.db, self.delivery.platforms)]
        for address in {(it.platform, it.chat): it for it in addresses}.values():
            if language := self._language_at(address):
                text = render(say("cannot_answer", problem=damage.reason), language)
                await self.delivery.say_directly(address.platform, address.chat, text)

    def _language_at(self, address: Address) -> str | None:
        """None for a stranger. If the tables of people cannot be read, only the config's accounts are known."""
        try:
            person = self.people.at(self.store.db, address)
        except StoreDamaged:
            is_listed = f"{address.platform}:{address.sender.id}" in self.people.listed
            return choose_language("auto", address.sender.language) if is_listed else None
        return person.language if person else None
