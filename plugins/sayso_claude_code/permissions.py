"""Takes each of the CLI's calls through the gate, from its request to its result."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from sayso import SaysoError, ToolContext
from sayso_claude_code import protocol
from sayso_claude_code.calls import Translation, Translator
from sayso_claude_code.changes import Journal
from sayso_claude_code.protocol import Asked, Returned


class _CallFailed(Exception):
    """Leaves the gate's block in the way that records a failure."""


@dataclass
class _Call:
    asked: Asked
    task: asyncio.Task[None] = field(init=False)
    result: asyncio.Future[Returned] = field(default_factory=asyncio.Future)
    answered: bool = False
    allowed: bool = False


@dataclass
class Permissions:
    """Each call has a task of its own, since the CLI makes several at once."""

    context: ToolContext
    translator: Translator
    journal: Journal
    tasks: asyncio.TaskGroup
    send: Callable[[bytes], None]
    _calls: dict[str, _Call] = field(default_factory=dict)

    def ask(self, asked: Asked) -> None:
        if earlier := self._calls.get(asked.use):
            earlier.task.cancel()
        call = self._calls[asked.use] = _Call(asked)
        call.task = self.tasks.create_task(self._decide(call))

    def withdraw(self, request: str) -> None:
        for call in self._calls.values():
            if call.asked.request == request and not call.answered:
                call.task.cancel()

    async def settle(self, result: Returned) -> bool:
        """Record a call's end before the next one begins. False if it ran without having been allowed."""
        if call := self._calls.pop(result.use, None):
            if not call.answered:
                call.task.cancel()
            elif not call.result.done():
                call.result.set_result(result)
            await asyncio.wait([call.task])
        return result.failed or bool(call and call.allowed)

    def abandon(self) -> None:
        """The CLI is gone, so no further result will come."""
        for call in self._calls.values():
            call.task.cancel()

    async def _decide(self, call: _Call) -> None:
        asked = call.asked
        translation = await asyncio.to_thread(self.translator.translate, asked.tool, asked.arguments)
        name = f"claude_code.{asked.tool}"
        try:
            with suppress(_CallFailed):
                async with self.context.authorise(name, translation.shown, translation.effects):
                    await self._let_run(call, translation)
        except SaysoError as refusal:
            self._deny(call, str(refusal))

    async def _let_run(self, call: _Call, translation: Translation) -> None:
        await self.context.progress(translation.note)
        if isinstance(translation.granted, str):
            self._deny(call, translation.granted)
            return
        await asyncio.to_thread(self.journal.before, translation.effects)
        call.answered = call.allowed = True
        self.send(protocol.allow(call.asked.request, translation.granted))
        if (await call.result).failed:
            raise _CallFailed

    def _deny(self, call: _Call, message: str) -> None:
        if not call.answered:
            call.answered = True
            self.send(protocol.deny(call.asked.request, message))
