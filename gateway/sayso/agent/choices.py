"""What the arguments of a guided model's next call may be. Pure."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import PurePath
from typing import Any

from sayso.agent import agenda, clauses, matching, moments, spelling
from sayso.agent.guidebook import guidebook, rule
from sayso.agent.referents import Referents
from sayso.agent.second_thoughts import NONE_OF_THESE
from sayso.agent.unfolding import Wish
from sayso.agent.wishes import Wording
from sayso.api.models import Message, ToolSchema

MOST_LINES = 60  # offered as the passage to edit; with more, the model writes that passage itself
LONGEST_ENTRY = 10  # words; a longer line is prose, of which only a part may have to go
ONLY_NUMBERS = {"type": "string", "pattern": "^[0-9.+*/()% -]+$"}

_ELSEWHERE = re.compile(r"[/~]|\.\.")
_A_PLACE = re.compile(r"\b(?:in|into|im|under|folder|ordner)\b|\bto \w+ (?:as|called)\b")
_LISTS = (".txt", ".md", ".csv", ".ini", ".conf")
_NO_WISH = Wish("", ())


@dataclass(frozen=True)
class Choices:
    """Narrows a tool's schema to the paths that exist, and to the arguments that the request may need."""

    wording: Wording
    referents: Referents | None
    """None if the model may write any path."""

    @classmethod
    def among(cls, names: Sequence[str] | None, messages: Sequence[Message], wording: Wording) -> "Choices":
        """Limit paths to `names`, unless the request or a recent call has a path outside the working folder."""
        written = spelling.paths_in(wording.progress.words)
        used = [
            str(it) for message in messages[-6:] for call in message.calls for it in call.arguments.values()
        ]
        is_free = names is None or any(map(_ELSEWHERE.match, [*written, *used]))
        return cls(wording, None if is_free else Referents(names or (), wording.progress))

    @cached_property
    def wish(self) -> Wish:
        return agenda.due(self.wording) or _NO_WISH

    def applied_to(self, tool: ToolSchema) -> ToolSchema:
        properties = tool.parameters.get("properties", {})
        narrowed = {name: it for name, it in self._narrowed(tool.name).items() if name in properties}
        return replace(tool, parameters={**tool.parameters, "properties": {**properties, **narrowed}})

    @property
    def is_certain(self) -> bool:
        """Whether the due wish has to be tried. One that deletes or writes must be about something that is there."""
        wish, referents, progress = self.wish, self.referents, self.wording.progress
        if wish.kind in ("strike", "tick"):
            return bool(wish.lines or (progress.unread and not progress.made))
        if wish.kind == "delete":
            return bool(wish.lines or (referents and referents.objects(wish)))
        if wish.kind == "write":
            return bool(progress.texts or progress.has_attachment or (referents and referents.target(wish)))
        return bool(wish.tools)

    @property
    def fitting_tools(self) -> set[str]:
        """The tools of the due wish, without those that do not fit the file that it is about."""
        tools, referents = set(self.wish.tools), self.referents
        if referents and self.wish.kind == "write" and referents.is_for_a_folder(self.wish):
            return {
                "save_attachment" if self.wording.progress.has_attachment else "move_file"
            } & tools or tools
        if referents and self.wish.kind == "write" and (target := referents.target(self.wish)):
            return {"append_file"} if set(target) <= set(referents.files) else {"append_file", "write_file"}
        if referents and self.wish.kind in ("rename", "move") and referents.objects(self.wish):
            is_about_lines = matching.named(clauses.destination(self.wish.words), self.wording.progress.files)
            return tools if is_about_lines and self.wish.kind == "move" else {"move_file"}
        if referents and self.wish.kind == "delete":
            is_named = referents.written(self.wish.words) or referents.families(self.wish.words)
            has_no_line = self.wording.progress.files and not self.wish.lines
            return {"delete_file"} if is_named or has_no_line else tools
        return tools if self.wording.progress.has_attachment else tools - {"save_attachment"} or tools

    def _narrowed(self, tool: str) -> dict[str, Any]:
        narrowed: dict[str, Any] = dict.fromkeys(self._unwanted_arguments(tool), False)
        if self.referents:
            narrowed |= self._paths(tool, self.referents)
        if tool == "calculate" and self.wish.kind == "sum":
            narrowed["expression"] = ONLY_NUMBERS
        if tool == "edit_file" and (lines := self._lines):
            narrowed["old"] = _one_of(lines)
            if (
                self.wish.kind in ("strike", "delete")
                and self.wish.lines
                and all(map(self._is_an_entry, lines))
            ):
                narrowed["new"] = _one_of([""])
            narrowed["path"] = _one_of(self._edited)
        if tool in ("calendar_events", "calendar_free") and (days := self._days):
            narrowed["days"] = _one_of(days)
        if tool == "remind" and self.wish.kind == "remind":
            narrowed["when"] = _one_of(moments.offered(self.wording.progress, self.wish.words))
        if tool == "remember" and self.wish.kind == "fact" and (fact := self._fact):
            narrowed["text"] = _one_of([fact])
        return narrowed

    def _unwanted_arguments(self, tool: str) -> set[str]:
        arguments, told = rule("seldom_arguments").get(tool, {}), self.wording.progress.told
        unwanted = {name for name, words in arguments.items() if not re.search(words, told)}
        is_about_reminders = tool == "cron" and self.wording.has(rule("about_reminders"))
        return unwanted | set(rule("of_a_new_job") if is_about_reminders else ())

    def _paths(self, tool: str, referents: Referents) -> dict[str, Any]:
        """The choices for a tool's path arguments. They include a path that the person wrote, even if it is missing.

        Otherwise the grammar would turn a file that is missing into the nearest one that exists.
        """
        progress, wish = self.wording.progress, self.wish
        if wish.kind == "write" and tool in ("append_file", "write_file"):
            return {"path": _one_of(target)} if (target := referents.target(wish)) else {}
        if tool == "save_attachment":
            return {"path": _one_of(places)} if (places := referents.place_for_attachment()) else {}
        if tool == "append_file" and not (wish.tools or progress.made or progress.is_follow_up):
            named = matching.named(progress.request, progress.files)
            return {"path": _one_of([*named, *referents.written(progress.words)])} if named else {}
        families = referents.families(progress.words)
        points_to_one = matching.named(progress.request, progress.unread) or self.wording.has(
            rule("a_document")
        )
        kinds = {
            "files": referents.files,
            "folders": referents.folders,
            "patterns": referents.patterns,
            "here": ["."],
            "readable": (points_to_one and progress.unread) or referents.files,
            # Asked to delete the logs, the model would delete one and take that for the end.
            "loners": [it for it in referents.files if not any(fnmatchcase(it, its) for its in families)],
        }
        meant = referents.objects(wish) if tool in wish.tools and tool != "edit_file" else []
        narrowed = {}
        for name, its in guidebook("guidance")["choices"].get(tool, {}).items():
            paths = [*(it for kind in its for it in kinds[kind]), *referents.written(progress.words)]
            paths = [it for it in meant if it in paths] or paths
            narrowed[name] = _one_of([*paths, NONE_OF_THESE])
            new = [it for it in referents.written(wish.words) if it not in referents.files and "/" not in it]
            is_a_copy = tool == "copy_file" and not _A_PLACE.search(wish.words.lower())
            if (is_a_copy or (wish.kind, tool) == ("rename", "move_file")) and len(new) == 1 and meant:
                narrowed["target"] = _one_of(str(PurePath(it).parent / new[0]) for it in paths)
        return narrowed

    @property
    def _edited(self) -> dict[str, str]:
        """Of the files that came along, those that the request names. The others only hold what it needs to know."""
        progress = self.wording.progress
        if self.wish.lines:
            return {
                it: text
                for it, text in progress.files.items()
                if set(self.wish.lines) & set(text.split("\n"))
            }
        if self.wish.kind != "edit":
            return progress.files
        place = re.search(r"(?i)\b(?:in|im|on)\b(.*?)(?:\b(?:to|auf|with|durch)\b|$)", self.wish.words)
        named = matching.named(place[1], progress.files) if place else []
        holding = next(filter(None, map(self._holding, (self.wish.words, progress.request))), [])
        named = named or matching.named(progress.request, holding or progress.files)
        return {it: progress.files[it] for it in named or progress.files}

    def _holding(self, words: str) -> list[str]:
        return [it for it, text in self.wording.progress.files.items() if matching.best_lines(words, text)]

    @property
    def _lines(self) -> list[str]:
        """The lines of a list that an edit may replace. Otherwise the model copies the whole file, with mistakes."""
        progress, files = self.wording.progress, self._edited
        if progress.has_met_trouble or progress.is_follow_up or not all(it.endswith(_LISTS) for it in files):
            return []
        if self.wording.is_hedged or any(it.name in ("copy_file", "move_file") for it in progress.made):
            return []
        if progress.results and not (self.wish.tools and progress.files == progress.texts):
            return []
        likeliest = (
            it
            for text in files.values()
            for it in matching.best_lines(self.wish.words, text)
            or matching.best_lines(progress.request, text)
            or text.split("\n")
        )
        edited = {str(it.arguments.get("old")).strip() for it in progress.made}
        lines = [it for it in self.wish.lines or likeliest if it.strip() and it.strip() not in edited]
        return lines if len(lines) <= MOST_LINES and all(it.isprintable() for it in lines) else []

    @property
    def _days(self) -> list[str]:
        """The days that a calendar query may cover. Only a turn's first call is limited, if no other day is named."""
        if self.wording.progress.results or self.wording.has(rule("another_day")):
            return []
        return [day for day, words in rule("days").items() if self.wording.has(words)]

    @property
    def _fact(self) -> str:
        """The text to remember, if the person's words state it in full. The model might store a file's line instead."""
        progress = self.wording.progress
        if (
            len(self.wording.wishes) > 1
            or self.wording.questions
            or progress.has_attachment
            or progress.is_follow_up
        ):
            return ""
        fact = re.sub(rule("around_a_fact"), "", progress.words)
        return fact if len(fact.split()) > 2 and fact.isprintable() else ""

    def _is_an_entry(self, line: str) -> bool:
        """Whether a line is a single entry, which is removed as a whole, unlike a line that lists several things."""
        is_a_row = any(line in text for name, text in self.wording.progress.files.items() if ".csv" in name)
        is_single = len(line.split()) <= LONGEST_ENTRY and not re.search(r"[,;&]|\b(?:and|und)\b", line)
        return (is_a_row or is_single) and not self.wording.has(rule("part_of_a_line"))


def _one_of(texts: Iterable[str]) -> dict[str, Any]:
    """A schema for one of these texts. A server's grammar cannot take unprintable ones, nor an empty `enum`."""
    choices = [*dict.fromkeys(it for it in texts if it.isprintable())]
    return {"type": "string", "enum": choices} if choices else {"type": "string"}
