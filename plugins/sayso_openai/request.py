"""A prompt as the body of a chat completion. Pure."""

import json
from collections import deque
from collections.abc import Iterator
from dataclasses import asdict
from itertools import count
from typing import Any

from sayso import Prompt, ToolCall, ToolSchema

RELAY = ToolSchema(
    "other_tool",
    "Call one of the more tools.",
    {
        "type": "object",
        "properties": {"name": {"type": "string"}, "arguments": {"type": "object"}},
        "required": ["name", "arguments"],
    },
)
"""Some servers let a model call only declared tools. This one stands for all the indexed ones."""


def body(name: str, prompt: Prompt) -> dict[str, Any]:
    fields: dict[str, Any] = {"model": name, "messages": list(_messages(prompt)), "stream": True}
    if tools := prompt.tools + ((RELAY,) if prompt.indexed else ()):
        fields["tools"] = [{"type": "function", "function": asdict(tool)} for tool in tools]
    if prompt.schema:
        described = {"name": "answer", "schema": dict(prompt.schema)}
        fields["response_format"] = {"type": "json_schema", "json_schema": described}
    if prompt.max_tokens:
        fields["max_tokens"] = prompt.max_tokens
    return fields


def _messages(prompt: Prompt) -> Iterator[dict[str, Any]]:
    """Ids follow from a call's position, so the prefix stays cached. Mistral's templates want nine characters."""
    ids = (f"call{number:05}" for number in count())
    indexed = {tool.name for tool in prompt.indexed}
    unanswered: deque[str] = deque()
    for message in prompt.messages:
        fields: dict[str, Any] = {"role": message.role, "content": message.content}
        if message.calls:
            fields["tool_calls"] = [_call(next(ids), it, relayed=it.name in indexed) for it in message.calls]
            unanswered = deque(it["id"] for it in fields["tool_calls"])
        elif message.role == "tool":
            fields["tool_call_id"] = unanswered.popleft()
        yield fields


def _call(key: str, call: ToolCall, *, relayed: bool) -> dict[str, Any]:
    if relayed:
        call = ToolCall(RELAY.name, {"name": call.name, "arguments": dict(call.arguments)})
    arguments = json.dumps(dict(call.arguments), ensure_ascii=False)
    return {"id": key, "type": "function", "function": {"name": call.name, "arguments": arguments}}
