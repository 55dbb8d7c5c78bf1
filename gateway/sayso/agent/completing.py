"""Fills in what a guided model's call has left out of the request. Pure. The person is asked about the whole call."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePath

from sayso.agent import matching
from sayso.agent.guidebook import rule
from sayso.agent.progress import Progress
from sayso.api.models import ToolCall

_A_FOLDER = re.compile(
    r"(?i)\b(?!(?:the|my|an?|new|that|den|einen|neuen|im|in)\b)(\w+)(?: folder|[ -]ordner|/)"
    r"|(?:folder called|ordner|under|unter) (?!the\b|dem\b)(\w+)\b(?![.]\w)"
)


def completed(call: ToolCall, progress: Progress) -> ToolCall:
    return replace(call, arguments={**call.arguments, **_missing(call, progress)})


def _missing(call: ToolCall, progress: Progress) -> Mapping[str, object]:
    match call.name, call.arguments:
        case "remind", {"text": str(text), "when": str(when)}:
            wants_a_detail = re.search(rule("with_a_detail"), progress.request)
            return {
                "text": _with_detail(text, progress) if wants_a_detail else text,
                "when": _without_own_year(when, progress),
            }
        case "move_file" | "copy_file", {"source": str(source), "target": str(target)}:
            # Without the slash, a file that is to go into a new folder would get that folder's name.
            is_a_folder = re.search(r"folder|ordner", progress.request) and not PurePath(target).suffix
            return {"target": target.rstrip("/") + "/"} if is_a_folder and PurePath(source).suffix else {}
        case "save_attachment", {"path": str(path)} if "/" not in path and (
            found := _A_FOLDER.search(progress.words)
        ):
            folder = found[1] or found[2]
            return {"path": f"{folder}/{'' if path.lower() == folder.lower() else path}"}
        case "mail_send", {"to": _} | {"reply_id": _}:
            return {}
        case "mail_send", _ if re.match(r"reply|answer|antwort", progress.request):
            lists = (result.content for made, result in progress.steps if made.name == "mail_search")
            ids = {it for text in lists for it in re.findall(r"(?m)^id=(\d+) ", text)}
            return {"reply_id": int(ids.pop())} if len(ids) == 1 else {}
    return {}


def _with_detail(text: str, progress: Progress) -> str:
    """Asked for a reminder "with her number", the model writes those very words and leaves the number out."""
    sources = ["\n".join(progress.memories), *progress.files.values()]
    lines = [
        it for source in sources for it in matching.best_lines(progress.request, source, may_be_all=True)
    ]
    if len(lines) != 1:
        return text
    details = re.findall(r"\d+", lines[0]) or re.findall(r"(?<= )[A-ZÄÖÜ]\w+", lines[0])
    return text if all(it in text for it in details) else f"{text} ({lines[0].strip('-*• ')})"


def _without_own_year(when: str, progress: Progress) -> str:
    """To "13 March" the model adds the current year, even in autumn. Without it, the next such day is meant."""
    year = re.search(r"\d{4}", progress.opening)
    if not year or year[0] in progress.in_sight:
        return when
    return re.sub(rf"(?<=[^\W\d]) {year[0]}\b(?!-)|, {year[0]}\b(?!-)", "", when)
