"""Fits a guided model's call to the lines of the file that it is about. Pure.

A small model thinks of entries, not of characters. It leaves the bullet of a removed entry behind, joins two lines,
or appends the whole list once more in order to add to it. The person is asked about the mended call.
"""

import re
from dataclasses import replace

from sayso.api.models import ToolCall

TOOLS = ("edit_file", "append_file")

_BULLET = re.compile(r"[ \t]*[-*•] (?:\[[ xX]\] )?")


def mended(call: ToolCall, text: str) -> ToolCall:
    """`text` is what the call's file holds."""
    match call.name, call.arguments:
        case "edit_file", {"old": str(old), "new": str(new)} if old.strip():
            old, new = _whole_lines(text, _as_written(text, old), new)
            return replace(call, arguments={**call.arguments, "old": old, "new": new})
        case "append_file", {"content": str(content)} if text.strip():
            return replace(call, arguments={**call.arguments, "content": _new_entries(text, content)})
    return call


def _as_written(text: str, old: str) -> str:
    """The one passage that differs from `old` only in case."""
    found = re.findall(re.escape(old), text, re.IGNORECASE)
    return found[0] if len(found) == 1 else old


def _whole_lines(text: str, old: str, new: str) -> tuple[str, str]:
    if new:
        return old, new + "\n" * (old.endswith("\n") and not new.endswith("\n"))
    entry = rf"^(?:{_BULLET.pattern})?{re.escape(old.strip())}[ \t]*$\n?"
    found = re.findall(entry, text, re.MULTILINE)
    return found[0] if len(found) == 1 else old, new


def _new_entries(text: str, content: str) -> str:
    lines = text.strip("\n").split("\n")
    if len(lines) > 1:
        content = content.removeprefix(text.strip("\n") + "\n") or content
    # An entry of a list is wanted once. One with a number, or in another section, may well come twice.
    listed = {_BULLET.sub("", it).strip().lower() for it in lines if not re.search(r"\d|\[[xX]\]|^\W*$", it)}
    fresh = "\n".join(it for it in content.split("\n") if _BULLET.sub("", it).strip().lower() not in listed)
    has_sections = re.search(r"(?m):\s*$|\n#|\n\n.", f"{text.strip()}\n{content}")
    content = fresh if fresh.strip() and not has_sections else content
    if not (bullet := _BULLET.match(lines[-1])):
        return content
    opening = re.sub(r"\[[xX]\]", "[ ]", bullet[0])
    has_own_form = re.compile(r"\W|\d+\. |$").match
    return "\n".join(it if has_own_form(it) else opening + it for it in content.split("\n"))
