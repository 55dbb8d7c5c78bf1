"""Cuts what a server says of its tools down to what is fit for a prompt. Pure."""

import json
import re
from collections.abc import Mapping
from hashlib import sha256
from typing import Any

from pydantic import BaseModel

from sayso import ToolSchema

LONGEST_NAME = 64
LONGEST_DESCRIPTION = 300
LONGEST_HINT = 120
LARGEST_SCHEMA = 2500
MOST_ARGUMENTS = 40

_ARGUMENT = re.compile(r"[\w$@.\[\]-]{1,64}", re.ASCII)
_TYPES = ("string", "number", "integer", "boolean", "array", "object")


class Listed(BaseModel, frozen=True):
    """A tool as its server describes it. Its hints about safety are not even kept."""

    name: str
    description: str
    parameters: dict[str, Any]


def schema_for(server: str, listed: Listed) -> ToolSchema:
    description = _shortened(listed.description, LONGEST_DESCRIPTION)
    return ToolSchema(_name(server, listed.name), description, _parameters(listed.parameters))


def _name(server: str, tool: str) -> str:
    """A name that had to be changed gets a digest, so that it stays apart from its neighbours."""
    whole = f"{server}_{tool}"
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", whole)
    if plain == whole and len(whole) <= LONGEST_NAME:
        return whole
    return f"{plain[: LONGEST_NAME - 5]}_{sha256(ascii(whole).encode()).hexdigest()[:4]}"


def _parameters(schema: Mapping[str, Any]) -> dict[str, Any]:
    """The names of arguments reach the system prompt, so only plain ones are kept."""
    given, required = schema.get("properties"), schema.get("required")
    given = given if isinstance(given, dict) else {}
    required = required if isinstance(required, list) else []
    names = sorted(filter(_ARGUMENT.fullmatch, given), key=lambda name: name not in required)[:MOST_ARGUMENTS]
    properties: dict[str, Any] = {
        name: _trimmed(given[name]) if isinstance(given[name], dict) else {} for name in names
    }
    frame = {"type": "object", "required": [name for name in names if name in required]}
    shared = {key: _trimmed(schema[key]) for key in ("$defs", "definitions") if key in schema}
    whole = frame | shared | {"properties": properties}
    if len(json.dumps(whole)) <= LARGEST_SCHEMA:
        return whole
    return frame | {"properties": {name: _type_only(it) for name, it in properties.items()}}


def _type_only(argument: Mapping[str, Any]) -> dict[str, Any]:
    return {"type": argument["type"]} if argument.get("type") in _TYPES else {}


def _trimmed(part: Any) -> Any:
    if isinstance(part, list):
        return list(map(_trimmed, part))
    if not isinstance(part, dict):
        return part
    return {
        key: _shortened(it, LONGEST_HINT) if key == "description" and isinstance(it, str) else _trimmed(it)
        for key, it in part.items()
        if not (key == "title" and isinstance(it, str))
    }


def _shortened(text: str, limit: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else f"{line[: limit - 1]}…"
