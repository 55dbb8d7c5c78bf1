"""Mends a call whose names or types are slightly wrong, where its meaning is clear. Pure."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from typing import Any

from pydantic_core import from_json

from sayso.api.models import ToolCall, ToolSchema

ARGUMENT_KEYS = ("arguments", "parameters", "args", "input", "params", "action_input")
_SAME_THING = [
    {"path", "file", "filename", "file_path", "filepath", "file_name"},
    {"path", "dir", "directory", "folder", "dir_path"},
    {"content", "text", "contents", "data", "body"},
    {"command", "cmd"},
    {"pattern", "query", "regex", "search", "term"},
    {"source", "src", "from", "source_path", "old_path", "path"},
    {"target", "destination", "dest", "dst", "to", "target_path", "destination_path", "new_path"},
]
_TYPES: dict[str, Any] = {
    "integer": int,
    "number": int | float,
    "boolean": bool,
    "array": list,
    "object": dict,
}


def repair(call: ToolCall, tools: Sequence[ToolSchema]) -> ToolCall:
    by_name = {_fold(tool.name): tool for tool in tools}
    wanted = _fold(call.name.removeprefix("functions.").removeprefix("tools."))
    close = [wanted] if wanted in by_name else get_close_matches(wanted, list(by_name), n=2, cutoff=0.87)
    if len(close) != 1:
        return call
    tool = by_name[close[0]]
    return ToolCall(tool.name, _repair_arguments(call.arguments, tool.parameters))


def as_strict_json(call: ToolCall) -> ToolCall:
    """NaN, half a character or deep nesting would make every later request of its conversation fail."""
    with suppress(ValueError, RecursionError):
        finite = json.loads(json.dumps(dict(call.arguments)), parse_constant=str)
        return ToolCall(call.name, from_json(json.dumps(finite, ensure_ascii=False).encode(errors="replace")))
    return ToolCall(call.name)


def _repair_arguments(given: Mapping[str, Any], schema: Mapping[str, Any]) -> dict[str, Any]:
    properties: Mapping[str, Any] = schema.get("properties", {})
    if len(given) == 1 and (key := next(iter(given))) in ARGUMENT_KEYS and key not in properties:
        given = given[key] if isinstance(given[key], dict) else given
    repaired: dict[str, Any] = {}
    for name, value in given.items():
        free = [it for it in properties if it not in given and it not in repaired]
        meant = [
            it for it in free if _fold(it) == _fold(name) or any({it, name} <= same for same in _SAME_THING)
        ]
        proper = meant[0] if name not in properties and len(meant) == 1 else name
        described = properties.get(proper)
        kind = described.get("type") if isinstance(described, dict) else None
        left_blank = value is None or (value == "" and str(kind) in _TYPES)
        if not left_blank or proper in schema.get("required", ()):
            repaired[proper] = _as_type(value, kind)
    in_order = [*properties, *repaired]
    return {name: repaired[name] for name in in_order if name in repaired}


def _as_type(value: Any, kind: object) -> Any:
    if (wanted := _TYPES.get(str(kind))) and isinstance(value, str):
        with suppress(ValueError, RecursionError):
            if isinstance(parsed := json.loads(value.lower() if kind == "boolean" else value), wanted):
                return parsed
        return [value] if kind == "array" else value
    if kind == "string" and isinstance(value, int | float | dict):
        return json.dumps(value, ensure_ascii=False, indent=2)
    return value


def _fold(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
