"""Sorting and Base64. Each shows its result, or saves it if it is given a target."""

import asyncio
import re
import unicodedata
from base64 import b64decode, b64encode
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal

from sayso import (
    Denied,
    Effects,
    Files,
    Scope,
    TextFile,
    ToolContext,
    ToolError,
    decode_text,
    file_size,
    tool,
)
from sayso_localops.common import counted, split_lines

_LEADING_NUMBER = re.compile(r"\s*([-+]?(?:\d+(?:\.\d+)?|\.\d+))")


def in_order(lines: list[str], *, numeric: bool, reverse: bool, unique: bool) -> list[str]:
    """As in a dictionary: blind to case and accents, and with `file2` before `file10`."""

    def key(line: str) -> tuple[Decimal, str, str]:
        number = _LEADING_NUMBER.match(line) if numeric else None
        plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", line.casefold()))
        return Decimal(number[1] if number else "-Infinity"), re.sub(r"\d+", _padded, plain), line

    return sorted(set(lines) if unique else lines, key=key, reverse=reverse)


def _padded(digits: re.Match[str]) -> str:
    return digits[0].zfill(20)


def _sorted(scope: Scope, files: Files, path: str, **order: bool) -> TextFile:
    file = TextFile.read(files, scope.resolve(path))
    lines = in_order(split_lines(file.text), **order)
    last_line_end = file.newline if file.text.endswith(("\n", "\r")) else ""
    return replace(file, text=file.newline.join(lines) + last_line_end)


def _sorting(scope: Scope, path: str, target: str, **order: bool) -> Effects:
    effects = _declared(scope, path, target)
    if target:
        with suppress(Denied):
            draft = _sorted(scope, scope.files, path, **order).text
            return replace(effects, drafts={effects.writes[0]: draft})
    return effects


@tool(_sorting)
async def sort_lines(
    context: ToolContext,
    path: str,
    target: str = "",
    numeric: bool = False,
    reverse: bool = False,
    unique: bool = False,
) -> str:
    """Show a file's lines sorted, or save them as target, which may be the same file."""

    def run() -> str:
        file = _sorted(context.scope, context.files, path, numeric=numeric, reverse=reverse, unique=unique)
        lines = split_lines(file.text)
        if not target:
            return "\n".join([*lines, "(The file is unchanged. Give target to save this.)"])
        context.files.write(context.scope.resolve(target), file.encode())
        return f"Saved {counted(len(lines), 'sorted line')} as {target}."

    return await asyncio.to_thread(run)


def _converted(scope: Scope, files: Files, text: str, path: str, decode: bool) -> bytes:
    data = TextFile.read_bytes(files, scope.resolve(path)) if path else text.encode()
    return _from_base64(data) if decode else b64encode(data)


def _from_base64(data: bytes) -> bytes:
    """In either alphabet, with or without padding, line ends and the start of a `data:` address."""
    if decoded := decode_text(data):
        digits = re.sub(r"^\s*data:[^,]*,|\s", "", decoded[0]).rstrip("=")
        with suppress(ValueError):
            return b64decode(digits + "=" * (-len(digits) % 4), altchars="-_", validate=True)
    raise ToolError("That is not Base64.")


def _converting(scope: Scope, text: str, path: str, decode: bool, target: str) -> Effects:
    if bool(text) == bool(path):
        raise ToolError("Give either text or path.")
    effects = _declared(scope, path, target)
    with suppress(Denied):
        if target and (draft := decode_text(_converted(scope, scope.files, text, path, decode))):
            return replace(effects, drafts={effects.writes[0]: draft[0]})
    return effects


@tool(_converting)
async def base64(
    context: ToolContext, text: str = "", path: str = "", decode: bool = False, target: str = ""
) -> str:
    """Encode or decode a text or a file as Base64. Show the result, or save it as target."""

    def run() -> str:
        data = _converted(context.scope, context.files, text, path, decode)
        if target:
            context.files.write(context.scope.resolve(target), data)
            return f"Saved {target} ({file_size(len(data))})."
        if not (decoded := decode_text(data)):
            raise ToolError(f"The result is {file_size(len(data))} of binary data. Give target to save it.")
        return decoded[0]

    return await asyncio.to_thread(run)


def _declared(scope: Scope, path: str, target: str) -> Effects:
    if target and scope.resolve(target).is_dir():
        raise ToolError(f"{target} is a folder. Name a file in it.")
    reads = (scope.resolve(path),) if path else ()
    return Effects(reads=reads, writes=(scope.resolve(target),) if target else ())
