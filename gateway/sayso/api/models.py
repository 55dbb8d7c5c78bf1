"""What a model provider must do."""

from collections.abc import AsyncGenerator, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol


@dataclass(frozen=True)
class ToolCall:
    """A call as it was asked for. Nothing in it has been checked."""

    name: str
    arguments: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class ToolSchema:
    """A tool as a model sees it. `parameters` is a JSON Schema of an object."""

    name: str
    description: str
    parameters: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Message:
    """One message of a prompt. An assistant's `calls` are followed by one `tool` message each, in order."""

    role: Literal["system", "user", "assistant", "tool"]
    content: str
    calls: tuple[ToolCall, ...] = ()
    tool: str = ""


@dataclass(frozen=True)
class Prompt:
    """One request. It already fits the context, and never has both `tools` and a `schema`."""

    messages: tuple[Message, ...]
    tools: tuple[ToolSchema, ...] = ()
    indexed: tuple[ToolSchema, ...] = ()
    """Tools that the system message only names. Don't show them, but don't rule them out either."""
    schema: Mapping[str, Any] | None = None
    """The answer must be JSON of this shape."""
    think: bool = False
    """Think first if the model can."""
    max_tokens: int | None = None


class Model(Protocol):
    async def context(self) -> int:
        """The tokens that a request may have: the setting, or the model's own limit if that is lower."""

    def stream(self, prompt: Prompt) -> AsyncGenerator[str | ToolCall, None]:
        """Yield the answer in pieces, without its thinking. Closing the generator ends the request.

        Raise `ModelError` unless the answer is complete. Set no timeout for it: the core has the only one.
        """

    async def close(self) -> None: ...


@dataclass(frozen=True)
class Provider:
    """`name` is what `[model] provider` says. `connect` is called only for the chosen one."""

    name: str
    connect: Callable[[], Model]
