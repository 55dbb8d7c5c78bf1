"""Requests for the terminal. Only the client knows its width and colours, so it gets the request whole."""

from dataclasses import replace
from functools import cache

from pydantic import TypeAdapter

from sayso import Part, Request, numbered


def card(request: Request) -> Part:
    """Numbered text for a pipe, and the request itself as the native form."""
    return replace(numbered(request), native=_codec().dump_json(request).decode())


def request_in(part: Part) -> Request | None:
    return _codec().validate_json(part.native) if part.native else None


@cache
def _codec() -> TypeAdapter[Request]:
    return TypeAdapter(Request)
