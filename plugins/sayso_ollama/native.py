"""Messages and tools as the library takes them, and the calls that come back. Pure."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ollama import ChatResponse

from sayso import Message, ToolCall, ToolSchema

_CALLED = re.compile(r'\{\s*"name"\s*:\s*"([^"]+)"\s*(?:,\s*"(?:arguments|parameters)"|\}\s*(?:<|\Z))')


def message(it: Message) -> dict[str, Any]:
    calls = [{"function": {"name": call.name, "arguments": call.arguments}} for call in it.calls]
    return {"role": it.role, "content": it.content, "tool_calls": calls, "tool_name": it.tool}


def tool(it: ToolSchema) -> dict[str, Any]:
    parameters = {
        "properties": {
            name: _flat(described) for name, described in it.parameters.get("properties", {}).items()
        },
        "required": it.parameters.get("required") or None,
        "$defs": it.parameters.get("$defs"),
    }
    return {"function": {"name": it.name, "description": it.description, "parameters": parameters}}


def _flat(described: object) -> dict[str, Any]:
    """The library drops a parameter's inner structure, so that goes into its description."""
    if not isinstance(described, Mapping):
        return {}
    inner = {key: described[key] for key in ("properties", "anyOf", "oneOf", "$ref") if key in described}
    if not inner:
        return dict(described)
    shape = json.dumps(inner, ensure_ascii=False, separators=(",", ":"))
    return {**described, "description": f"{described.get('description', '')} {shape}".strip()}


@dataclass
class Calls:
    """The calls of one answer, as Ollama parsed them and as the model wrote them.

    Ollama looks only for the names of declared tools. It drops a call of an indexed one without a word, or
    takes `search_replace` for `search`. The tokens that it holds back still come with their log probabilities.
    """

    parsed: list[ToolCall] = field(default_factory=list)
    written: str = ""

    def add(self, chunk: ChatResponse) -> None:
        said = chunk.message
        self.parsed += [ToolCall(it.function.name, it.function.arguments) for it in said.tool_calls or ()]
        if not (said.content or said.thinking):
            self.written += "".join(it.token for it in chunk.logprobs or ())

    @property
    def written_names(self) -> list[str]:
        return _CALLED.findall(self.written)

    @property
    def were_misread(self) -> bool:
        return self.written_names not in ([], [call.name for call in self.parsed])

    @property
    def are_legible(self) -> bool:
        """A character that spans several tokens does not survive this route."""
        return "\N{REPLACEMENT CHARACTER}" not in self.written
