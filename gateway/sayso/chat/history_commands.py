"""/undo, /redo and /changes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from sayso.agent import account
from sayso.api.items import Item, ItemAction
from sayso.api.models import ToolCall
from sayso.api.text import Markdown, code_block
from sayso.api.tools import Scope
from sayso.api.wording import Words, render
from sayso.chat.commands import Reply, Slash, is_here, within_sight
from sayso.gate.output import shorten
from sayso.gate.undo import REDO, UNDO
from sayso.screening import visible
from sayso.store import Db, conversations, history, inverses
from sayso.store.history import Entry
from sayso.wording import say
from sayso.workspace.kinds import in_repository
from sayso.workspace.paths import Territory
from sayso.workspace.totals import net

MOST_LISTED = 8
SHORT_DIFF = 600  # characters for each entry of the list
THE_LATEST = {
    "that",
    "this",
    "it",
    "the",
    "last",
    "latest",
    "change",
    "please",
    "das",
    "es",
    "letzte",
    "bitte",
}
"""Words after /undo or /redo that still mean the latest change. Others may be a question, or mean only part of it."""


@dataclass(frozen=True)
class HistoryCommands:
    """The commands that list, undo and redo the agent's changes."""

    territory: Territory

    def all(self) -> list[Slash]:
        return [
            Slash.of_core("undo", lambda _db, _scope, rest: _call(UNDO, rest)),
            Slash.of_core("redo", lambda _db, _scope, rest: _call(REDO, rest)),
            Slash.of_core("changes", self._changes, at_once=True, items=self._items),
        ]

    def _changes(self, db: Db, scope: Scope, rest: str) -> Reply:
        entries = history.entries(db, conversations.get(db, scope.conversation).chat, scope.person.id)
        if rest.strip():
            chosen = [it for it in entries if it.number == _number(rest)]
            return self._shown(db, scope, chosen[0], history.LONGEST_DIFF) if chosen else _unknown(rest)
        if not entries:
            return say("no_changes")
        shown = [self._shown(db, scope, it, SHORT_DIFF) for it in entries[:MOST_LISTED]]
        return Markdown("\n\n".join([*shown, render(say("changes_usage"), scope.person.language)]))

    def _shown(self, db: Db, scope: Scope, entry: Entry, room: int) -> Markdown:
        """Names and contents stand in a code block, where nothing is read as markup."""
        language = scope.person.language
        headline, notes = self._account_of(db, entry, language)
        lines = [*notes, shorten(entry.diff, room)]
        when = datetime.fromtimestamp(entry.made_at, ZoneInfo(scope.person.timezone))
        state = headline if entry.state == "done" else say(f"change_is_{entry.state}")
        heading = " · ".join(
            filter(None, [f"**#{entry.number}**", f"{when:%Y-%m-%d %H:%M}", render(state, language)])
        )
        body = visible("\n".join(filter(None, lines)))
        return Markdown(f"{heading}\n{code_block(body, 'diff')}" if body else heading)

    def _items(self, db: Db, scope: Scope) -> Iterator[Item]:
        """Each chat has a history of its own, so a change that was made in another is undone there."""
        chats = {it.chat: it for it in within_sight(db, scope)}
        found = [(entry, chats[it]) for it in chats for entry in history.entries(db, it, scope.person.id)]
        for entry, home in sorted(found, key=lambda it: -it[0].made_at):
            headline, notes = self._account_of(db, entry, scope.person.language)
            verb = "redo" if entry.state == "undone" else "undo"
            action = ItemAction(say(f"action_{verb}"), f"/{verb} {entry.number}", makes_call=True)
            is_kept, here = entry.state != "expired", is_here(home, scope)
            there = say("change_elsewhere", platform=home.platform.capitalize(), command=action.command)
            yield Item(
                str(entry.turn),
                say("change_title", number=entry.number, what=headline or say("change_without_files")),
                (*map(visible, notes), *[there] * (is_kept and not here)),
                mark="" if entry.state == "done" else say(f"change_is_{entry.state}"),
                time=entry.made_at,
                diff=visible(entry.diff.rstrip("\n")),
                actions=(action,) * (is_kept and here),
            )

    def _account_of(self, db: Db, entry: Entry, language: str) -> tuple[Words, list[str]]:
        """How much an entry changed, and lines that name what."""
        undone = entry.state == "undone"
        changes = [it.change for it in history.steps_in_turn(db, entry.turn, undoing=undone)]
        made = net([it.inverse() for it in reversed(changes)] if undone else changes)
        made = [it for it in made if in_repository(self.territory, it.path) is None] or made
        names = (" → ".join(map(self.territory.show, it.paths)) for it in account.files_among(made))
        beyond = (
            say("undo_beyond", paths=self.territory.names(entry.beyond.splitlines())) if entry.beyond else ""
        )
        remote = (it.summary for it in inverses.of_turn(db, entry.turn, undoing=undone))
        lines = [self.territory.names(names), *remote, render(beyond, language)]
        return account.headline(made), list(filter(None, lines))


def _call(name: str, rest: str) -> Reply:
    if set(re.findall(r"[^\s,.!]+", rest.lower())) <= THE_LATEST:
        return ToolCall(name)
    if not any(map(str.isdigit, rest)):
        return say("changes_usage")
    return ToolCall(name, {"number": number}) if (number := _number(rest)) else _unknown(rest)


def _number(text: str) -> int | None:
    digits = text.strip().removeprefix("#")
    return int(digits) if digits.isdecimal() and len(digits) < 10 else None


def _unknown(text: str) -> Reply:
    return say("change_unknown", number=text.strip().removeprefix("#")[:20])
