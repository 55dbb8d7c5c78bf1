"""The table of slash commands, the core's and the plugins' alike."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Self

from sayso.api.commands import Command
from sayso.api.items import Item
from sayso.api.models import ToolCall
from sayso.api.tools import Scope
from sayso.api.wording import Words, render
from sayso.store import Db, conversations
from sayso.store.conversations import Conversation
from sayso.wording import say

LONGEST_COMMAND = 600  # seconds that a plugin's command may take, since later messages wait behind it


@dataclass(frozen=True)
class Onward:
    """Text that goes on to the model, as if it had been written on its own."""

    text: str


Reply = Words | ToolCall | Onward
Effect = Callable[[Db], Reply]
"""Runs in the transaction that marks the command as handled."""


@dataclass(frozen=True)
class Slash:
    """A slash command, of the core or of a plugin. `prepare` does any slow work, and returns what is left to do."""

    name: str
    summary: Words
    prepare: Callable[[Scope, str], Awaitable[Effect]]
    guests: bool = False
    at_once: bool = False
    items: Callable[[Db, Scope], Iterable[Item]] | None = None

    @classmethod
    def of_plugin(cls, command: Command) -> Self:
        async def prepare(scope: Scope, rest: str) -> Effect:
            try:
                async with asyncio.timeout(LONGEST_COMMAND) as limit:
                    reply = await command.run(scope, rest)
            except TimeoutError:
                if not limit.expired():
                    raise
                reply = say("command_too_slow", name=command.name, minutes=LONGEST_COMMAND // 60)
            return lambda _: reply

        listed = command.items
        items = (lambda _, scope: listed(scope)) if listed else None
        return cls(command.name, command.summary, prepare, command.guests, command.at_once, items=items)

    @classmethod
    def of_core(
        cls,
        name: str,
        run: Callable[[Db, Scope, str], Reply],
        *,
        guests: bool = False,
        at_once: bool = False,
        items: Callable[[Db, Scope], Iterable[Item]] | None = None,
    ) -> Self:
        async def prepare(scope: Scope, rest: str) -> Effect:
            return lambda db: run(db, scope, rest)

        return cls(name, say(f"command_{name}"), prepare, guests, at_once, items)


class Commands:
    """Looks up slash commands by name, and keeps guests to those that they may use."""

    def __init__(self) -> None:
        self._table: dict[str, Slash] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._table

    def add(self, commands: Iterable[Slash]) -> None:
        self._table |= {command.name: command for command in commands}

    def is_at_once(self, name: str) -> bool:
        return name not in self._table or self._table[name].at_once

    def summaries(self, language: str, *, guest: bool = False) -> Mapping[str, str]:
        return {
            it.name: render(it.summary, language) for it in self._table.values() if it.guests or not guest
        }

    def with_items(self) -> list[str]:
        return [it.name for it in self._table.values() if it.items]

    def items(self, db: Db, scope: Scope, name: str) -> Iterable[Item]:
        command = self._table.get(name)
        if command and command.items and (command.guests or scope.person.role != "guest"):
            return command.items(db, scope)
        return ()

    async def prepare(self, scope: Scope, name: str, rest: str) -> Effect:
        command = self._table.get("help" if name == "start" else name)
        if command and (command.guests or scope.person.role != "guest"):
            return await command.prepare(scope, rest)
        words = say("command_not_for_guests" if command else "command_unknown", name=name)
        nearest = [] if command else get_close_matches(name, self._table, n=1)
        return lambda _: say("did_you_mean", problem=words, nearest=f"/{nearest[0]}") if nearest else words


def as_lines(scope: Scope, *lines: Words) -> str:
    """A reply of several lines, in the person's language. Empty ones are left out."""
    return "\n".join(render(line, scope.person.language) for line in lines if line)


def within_sight(db: Db, scope: Scope) -> list[Conversation]:
    """The person's conversations that a command may report on: all in a private chat, in a group only that group's."""
    theirs, here = conversations.of_person(db, scope.person.id), scope.address
    return [it for it in theirs if is_here(it, scope)] if here.chat.is_group else theirs


def is_here(conversation: Conversation, scope: Scope) -> bool:
    return (conversation.platform, conversation.place) == (scope.address.platform, scope.address.chat)
