"""Puts a streamed chat completion back together. Pure."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any

from pydantic import AliasPath, BaseModel, Field

from sayso import ProviderState, ToolCall, Usage, without_relay
from sayso_openai.failures import Refusal
from sayso_openai.state import CallState, State

LONGEST_STRAY = 65536  # bytes


class _Fragment(BaseModel):
    index: int | None = None
    id: str | None = None
    name: str | None = Field(None, validation_alias=AliasPath("function", "name"))
    arguments: str | dict[str, Any] | None = Field(None, validation_alias=AliasPath("function", "arguments"))
    extra_content: dict[str, Any] | None = None


class _Delta(BaseModel):
    content: str | None = None
    refusal: str | None = None
    tool_calls: list[_Fragment] | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None
    reasoning_details: list[dict[str, Any]] | None = None


class _Choice(BaseModel):
    delta: _Delta | None = None
    finish_reason: str | None = None


class _Counts(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    reasoning_tokens: int | None = Field(
        None, validation_alias=AliasPath("completion_tokens_details", "reasoning_tokens")
    )


class _Chunk(BaseModel):
    choices: list[_Choice] | None = None
    usage: _Counts | None = None
    error: object = None
    code: object = Field(None, validation_alias=AliasPath("error", "code"))


@dataclass
class _Draft:
    """A tool call that is being put together from its fragments."""

    index: int | None
    id: str | None
    name: str = ""
    arguments: str = ""
    extra_content: dict[str, Any] | None = None

    def is_continued_by(self, fragment: _Fragment) -> bool:
        """Some servers leave out the index, some the id, and some give every call the same."""
        if fragment.index not in (None, self.index):
            return False
        if not (fragment.name and self.name):
            return True
        if fragment.id and self.id:
            return fragment.id == self.id
        return fragment.name == self.name and not (self.arguments.strip() and self.finished())

    def finished(self) -> ToolCall | None:
        try:
            arguments = json.loads(self.arguments.strip() or "{}", strict=False)
        except (ValueError, RecursionError):
            return None
        return without_relay(ToolCall(self.name, arguments)) if isinstance(arguments, dict) else None


@dataclass
class Answer:
    ending: str | None = None
    """Why the model stopped; None while it has not."""
    usage: Usage | None = None
    has_thought: bool = False
    """Whether there was any sign of thinking. Some servers give none."""
    size: int = 0
    """The characters so far, with those of the thinking and the calls."""
    _drafts: list[_Draft] = field(default_factory=list)
    _reasoning: str = ""
    _blocks: list[dict[str, Any]] = field(default_factory=list)
    _unfinished: bytes = b""
    _stray: bytes = b""
    """What came outside of events."""
    _has_events: bool = False

    def add(self, data: bytes) -> str:
        """Read on in the event stream, and return the new text. Raises `Refusal` or `ValueError`."""
        # Only at `\n`: Unicode's other line breaks may stand inside a JSON string.
        *lines, self._unfinished = (self._unfinished + data).split(b"\n")
        return "".join(map(self._line, lines))

    def end(self) -> str:
        """The stream is over. Raises like `add`, also if it turns out to have been no event stream."""
        rest, self._unfinished = self._unfinished, b""
        if rest.startswith(b"data:") and not rest.rstrip().endswith((b"}", b"[DONE]")):
            return ""  # It broke off in the middle of an event.
        text = self._line(rest)
        if self._stray.strip() and not self._has_events:
            _chunk(self._stray)
            raise ValueError("not an event stream")
        return text

    def calls(self) -> Iterator[ToolCall | str]:
        """If one cannot be read, all come as text, which the core repairs or sends back to the model."""
        calls = [draft.finished() for draft in self._drafts]
        if all(calls):
            yield from filter(None, calls)
            return
        for draft in self._drafts:
            yield f'<tool_call>{{"name": {json.dumps(draft.name)}, "arguments": {draft.arguments}}}</tool_call>'

    def state(self) -> ProviderState | None:
        signed = [block.get("id") for block in self._blocks]
        calls = tuple(
            CallState(id=it.id, extra_content=it.extra_content)
            if it.extra_content or (it.id and it.id in signed)
            else CallState()
            for it in self._drafts
        )
        state = State(
            reasoning_content=self._reasoning,
            reasoning_details=tuple(self._blocks),
            calls=calls if any(it != CallState() for it in calls) else (),
        )
        data = state.model_dump(mode="json", exclude_defaults=True)
        return ProviderState(data) if data else None

    def _line(self, line: bytes) -> str:
        kind, _, data = (part.strip() for part in line.partition(b":"))
        if kind not in (b"data", b"error"):
            self._stray = (self._stray + line)[:LONGEST_STRAY] if kind else self._stray
            return ""
        self._has_events = True
        if data == b"[DONE]":
            self.ending = self.ending or "stop"
        if data in (b"", b"[DONE]"):
            return ""
        chunk = _chunk(data, failed=kind == b"error")
        if chunk.usage:
            self._count(chunk.usage)
        choice = chunk.choices[0] if chunk.choices else _Choice()
        self.ending = choice.finish_reason or self.ending
        return self._delta(choice.delta) if choice.delta else ""

    def _count(self, counts: _Counts) -> None:
        """Gemini counts the thinking only in the total, and sends the running sums with every chunk."""
        read, written = counts.prompt_tokens or 0, counts.completion_tokens or 0
        output = max(written, (counts.total_tokens or 0) - read)
        self.has_thought |= bool(counts.reasoning_tokens) or output > written
        self.usage = Usage(read, output) if read or output else self.usage

    def _delta(self, delta: _Delta) -> str:
        text, thinking = (
            delta.content or delta.refusal or "",
            delta.reasoning_content or delta.reasoning or "",
        )
        self.size += len(text) + len(thinking)
        self.has_thought |= bool(thinking or delta.reasoning_details)
        self._reasoning += delta.reasoning_content or ""
        for part in delta.reasoning_details or ():
            self._extend_block(part)
        for fragment in delta.tool_calls or ():
            self._extend_call(fragment)
        return text

    def _extend_block(self, part: dict[str, Any]) -> None:
        """A block's text comes in parts, and then a signature that holds only for the whole of it."""
        key = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(str(part.get("type")))
        last = self._blocks[-1] if self._blocks else {}
        if not key or last.get("signature") or any(last.get(it) != part.get(it) for it in ("type", "index")):
            self._blocks.append(part)
            return
        whole = f"{last.get(key) or ''}{part.get(key) or ''}"
        last |= {name: it for name, it in part.items() if it} | {key: whole}

    def _extend_call(self, fragment: _Fragment) -> None:
        draft = next((it for it in reversed(self._drafts) if it.is_continued_by(fragment)), None)
        if not draft:
            self._drafts.append(draft := _Draft(fragment.index, fragment.id))
        draft.name = draft.name or fragment.name or ""
        draft.extra_content = fragment.extra_content or draft.extra_content
        arguments = fragment.arguments or ""
        more = arguments if isinstance(arguments, str) else json.dumps(arguments)
        draft.arguments += more
        self.size += len(more)


def _chunk(data: bytes, *, failed: bool = False) -> _Chunk:
    """An error inside a stream counts as a 500, unless its code is a status."""
    chunk = _Chunk() if failed else _Chunk.model_validate_json(data)
    if failed or chunk.error:
        code = chunk.code
        status = code if isinstance(code, int) and 400 <= code < 600 else HTTPStatus.INTERNAL_SERVER_ERROR
        raise Refusal(status, data.decode(errors="replace"))
    return chunk
