"""A model that says what the test tells it to."""

import inspect
from collections import deque
from collections.abc import AsyncGenerator
from typing import Any

from sayso.api.models import Piece, Prompt, ToolCall


def call(name: str, /, **arguments: Any) -> ToolCall:
    """A tool call, to give to a `ScriptedModel` as one of its replies."""
    return ToolCall(name, arguments)


class ScriptedModel:
    """Gives its replies in order. Once they are used up, `default` answers, which echoes.

    A reply is a `Piece` such as text or a `ToolCall`, an exception to raise, a list of those to stream one by one,
    or a function, plain or async, that gets the `Prompt` and returns a reply.
    """

    def __init__(self, *replies: object, context: int = 16384) -> None:
        self.prompts: list[Prompt] = []
        """Every prompt that it was given, oldest first."""
        self.default: object = echo
        self._replies = deque(replies)
        self._context = context

    def will(self, *replies: object) -> None:
        self._replies += replies

    @property
    def last(self) -> str:
        """The last message of the last request: what the person wrote, or a call's result."""
        return self.prompts[-1].messages[-1].content

    async def context(self) -> int:
        return self._context

    async def stream(self, prompt: Prompt) -> AsyncGenerator[Piece, None]:
        self.prompts.append(prompt)
        pending = deque([self._replies.popleft() if self._replies else self.default])
        while pending:
            reply = pending.popleft()
            if isinstance(reply, BaseException):
                raise reply
            if isinstance(reply, Piece):
                yield reply
            elif isinstance(reply, list):
                pending.extendleft(reversed(reply))
            elif callable(reply):
                made = reply(prompt)
                pending.appendleft(await made if inspect.isawaitable(made) else made)

    async def close(self) -> None:
        pass


def echo(prompt: Prompt) -> str:
    """`Echo: ` and what the person wrote, or `Finished.` after a call."""
    last = prompt.messages[-1]
    return "Echo: " + last.content.partition("\n")[2] if last.role == "user" else "Finished."
