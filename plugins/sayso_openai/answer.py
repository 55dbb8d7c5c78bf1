"""Puts a streamed chat completion back together. Pure."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any

from pydantic import AliasPath, BaseModel, Field

from sayso import ToolCall
from sayso_openai.request import RELAY
from sayso_openai.server import Refusal


class _Fragment(BaseModel):
    index: int | None = None
    id: str | None = None
    name: str | None = Field(None, validation_alias=AliasPath("function", "name"))
    arguments: str | dict[str, Any] | None = Field(None, validation_alias=AliasPath("function", "arguments"))


class _Chunk(BaseModel):
    """Thinking comes in fields of its own, which are not read."""

    text: str | None = Field(None, validation_alias=AliasPath("choices", 0, "delta", "content"))
    calls: list[_Fragment] | None = Field(
        None, validation_alias=AliasPath("choices", 0, "delta", "tool_calls")
    )
    ending: str | None = Field(None, validation_alias=AliasPath("choices", 0, "finish_reason"))
    error: object = None


@dataclass
class _Draft:
    index: int | None
    id: str | None
    name: str = ""
    arguments: str = ""

    def is_continued_by(self, fragment: _Fragment) -> bool:
        """Some servers leave out the index, and some give every call the same."""
        another = self.id and fragment.id and fragment.name and fragment.id != self.id
        return fragment.index in (None, self.index) and not another


@dataclass
class Answer:
    ending: str | None = None
    """Why the model stopped; None while it has not."""
    _drafts: list[_Draft] = field(default_factory=list)

    def add(self, line: bytes) -> str:
        """Read a line of the event stream, and return the text in it."""
        kind, _, data = (part.strip() for part in line.partition(b":"))
        if kind not in (b"data", b"error") or not data:
            return ""
        if data == b"[DONE]":
            self.ending = self.ending or "stop"
            return ""
        if kind == b"error" or (chunk := _Chunk.model_validate_json(data)).error:
            raise Refusal.of(HTTPStatus.INTERNAL_SERVER_ERROR, data.decode(errors="replace"))
        for fragment in chunk.calls or ():
            self._extend(fragment)
        self.ending = chunk.ending or self.ending
        return chunk.text or ""

    def calls(self) -> Iterator[ToolCall | str]:
        """If one cannot be read, all come as text, which the core repairs or sends back to the model."""
        calls = [_finished(draft) for draft in self._drafts]
        if all(calls):
            yield from filter(None, calls)
            return
        for draft in self._drafts:
            yield f'<tool_call>{{"name": {json.dumps(draft.name)}, "arguments": {draft.arguments}}}</tool_call>'

    def _extend(self, fragment: _Fragment) -> None:
        draft = next((it for it in reversed(self._drafts) if it.is_continued_by(fragment)), None)
        if not draft:
            self._drafts.append(draft := _Draft(fragment.index, fragment.id))
        draft.name = draft.name or fragment.name or ""
        arguments = fragment.arguments or ""
        draft.arguments += arguments if isinstance(arguments, str) else json.dumps(arguments)


def _finished(draft: _Draft) -> ToolCall | None:
    try:
        arguments = json.loads(draft.arguments.strip() or "{}", strict=False)
    except ValueError:
        return None
    if not isinstance(arguments, dict):
        return None
    if draft.name != RELAY.name or "name" not in arguments:
        return ToolCall(draft.name, arguments)
    name, inner = str(arguments.pop("name")), arguments.get("arguments")
    return ToolCall(name, inner if isinstance(inner, dict) else arguments)
