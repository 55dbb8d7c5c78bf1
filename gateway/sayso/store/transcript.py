"""Turns, what was said in them, and their calls.

A call's result is in the call's own row, so trimming the history can never part the two.
"""

import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any, Literal

from pydantic import Json

from sayso.api.models import ToolCall
from sayso.api.tools import Level
from sayso.store.conversations import Conversation
from sayso.store.db import Db, Row
from sayso.store.events import Topic

Ending = Literal["done", "failed", "stopped"]
Source = Literal["rule", "model", "default"]
Action = Literal["ran", "approved", "granted", "yolo", "asked", "denied", "refused"]
Offer = Literal[
    "hour",
    "job",
    "task",  # small changes, for the rest of a turn that has outside text in it
    "files",  # whatever can be undone in the workspace, for the rest of a turn that has none
    "folder",
]
Outcome = Literal[
    "ok",
    "unsuccessful",  # it ran, and its answer was no
    "failed",
    "invalid",  # no such tool, or wrong arguments
    "refused",
    "denied",
    "expired",
    "withdrawn",
    "interrupted",
    "stopped",
    "skipped",
]


class Taint(IntEnum):
    """How far outside text has reached. Whatever is derived from several texts takes the highest of theirs."""

    NONE = 0
    OUTSIDE = 1
    FLAGGED = 2
    """It seemed to give orders."""
    PRIVATE = 3
    """It comes from the person's mail or calendar, so there is something to carry away."""
    FLAGGED_AND_PRIVATE = 4

    @property
    def is_flagged(self) -> bool:
        return self in (Taint.FLAGGED, Taint.FLAGGED_AND_PRIVATE)

    @property
    def is_private(self) -> bool:
        return self >= Taint.PRIVATE

    def beside(self, other: "Taint") -> "Taint":
        """The highest of the two would lose the flag of a text that meets a private one."""
        both = (self.is_flagged and other.is_private) or (self.is_private and other.is_flagged)
        return Taint.FLAGGED_AND_PRIVATE if both else self


@dataclass(frozen=True)
class Decision:
    """What the gate does with a call, and why."""

    level: Level
    reason: str
    source: Source
    action: Action
    fingerprint: str = ""
    """Of everything that an approval was shown, and of the files behind it."""
    grant: tuple[str, ...] = ()
    """What the third choice would grant."""
    offer: Offer | None = None
    """The third choice of its request."""
    tried: bool = False
    """The command runs as a trial, so a request is about its changes, and approving applies those."""
    hindered: bool = False
    """Its trial could not show what it does, so the request is to run it for real."""
    confined: bool = False
    """It stays in the sandbox, although the person has allowed it."""
    only_files: bool = False
    """It acts on nothing but files in the workspace, so the list of its changes tells all."""
    by_link: bool = False
    """It fetches an address that stood on a page."""
    frame: str = ""
    """The part of the fingerprint that earlier calls of the same request cannot excuse."""
    shown: tuple[str, ...] = ()
    """The paths that its request named."""

    @property
    def unconfined(self) -> bool:
        """Whether the call runs with the person's own rights, outside the sandbox.

        That takes their say-so for a call at L2. One that was shown to them as L0 or L1 stays confined, and
        so does code that a grant covers, which the policy lowers to L1 for that reason.
        """
        allowed = self.action in ("approved", "yolo", "granted") and self.level >= Level.L2
        return allowed and not (self.confined or self.tried)


class Turn(Row):
    """The work on one message or errand, up to its answer."""

    id: int
    conversation: int
    state: Literal["open"] | Ending
    reply_to: str
    direct: bool
    """It makes one given call without the model, as /run does."""
    quiet: bool
    """Its answer is kept in `answer` for the mission that began it, and is not sent to the chat."""
    stopping: bool
    cleared: bool
    """The person has accepted the offer `task`."""
    allowed: bool
    """The person has accepted the offer `files`."""
    folders: Json[tuple[Path, ...]]
    """Outside the workspace, and lent for this turn."""
    links_followed: int
    crashes: float
    """Its share of the blame for crashes since the model last answered."""
    tokens: int
    budget: int | None
    answer: str
    fell_back: bool
    steered_by: int
    errand: str | None
    received_at: float
    """The id of the entry that the person last wrote into the running turn, or 0."""


@dataclass(frozen=True)
class KeptState:
    """A provider's state, and the identity of the one model that may get it back."""

    model: str
    data: Mapping[str, Any]


class Entry(Row):
    """One message of a conversation, as the model is shown it."""

    id: int
    turn: int
    role: Literal["user", "assistant"]
    content: str
    taint: Taint
    state: Json[KeptState | None]


class Call(Row):
    """One use of a tool in a turn: what was wanted, what the gate decided, and how it went."""

    id: int
    turn: int
    entry: int | None
    """The model's answer that made the call. It is None if another program, such as Claude Code, made it."""
    tool: str
    arguments: Json[dict[str, Any]]
    state: Literal["new", "asking", "started", "done"]
    decision: Json[Decision | None]
    request: str | None
    watch: str | None
    """While it runs: the name of the folder in which the old contents of its files are set aside."""
    outcome: Outcome | None
    result: str
    changed: bool


def begin_turn(db: Db, conversation: int, received_at: float, **details: object) -> int:
    db.emit(Topic.TURN, conversation)
    return db.insert("turns", conversation=conversation, received_at=received_at, **details)


def end_turn(db: Db, turn: Turn, ending: Ending, answer: str) -> None:
    db.update("turns", turn.id, state=ending, answer=answer if turn.quiet else "", ended_at=time.time())
    db.emit(Topic.TURN, turn.conversation)


def get_turn(db: Db, turn: int) -> Turn:
    return db.one(Turn, "SELECT * FROM turns WHERE id = ?", turn)


def open_turn(db: Db, conversation: int) -> Turn | None:
    return db.first(Turn, "SELECT * FROM turns WHERE conversation = ? AND state = 'open'", conversation)


def turn_of_errand(db: Db, key: str) -> Turn | None:
    return db.first(Turn, "SELECT * FROM turns WHERE errand = ?", key)


def is_open(db: Db, turn: int) -> bool:
    return bool(db.value("SELECT state = 'open' FROM turns WHERE id = ?", turn))


def is_kept(db: Db, turn: int) -> bool:
    return bool(db.value("SELECT 1 FROM turns WHERE id = ?", turn))


def is_running(db: Db, turn: int) -> bool:
    return not db.value("SELECT stopping OR state != 'open' FROM turns WHERE id = ?", turn)


def stop_turn(db: Db, conversation: int) -> None:
    """Tell a conversation's open turn to stop, if it has one."""
    if db.run("UPDATE turns SET stopping = 1 WHERE conversation = ? AND state = 'open'", conversation):
        db.emit(Topic.STOP, conversation)


def allow_small_changes(db: Db, turn: int) -> None:
    db.update("turns", turn, cleared=True)


def allow_files(db: Db, turn: int) -> None:
    db.update("turns", turn, allowed=True)


def lend_folder(db: Db, turn: int, folder: str) -> None:
    db.update("turns", turn, folders=sorted({folder, *map(str, get_turn(db, turn).folders)}))


def count_link(db: Db, turn: int) -> None:
    db.run("UPDATE turns SET links_followed = links_followed + 1 WHERE id = ?", turn)


def steer(db: Db, turn: Turn, text: str, taint: int, reply_to: str) -> None:
    """Add what the person wrote while their turn was running."""
    entry = add_entry(db, turn.conversation, turn.id, "user", text, taint)
    db.update("turns", turn.id, steered_by=entry, reply_to=reply_to)


def note_answer(db: Db, turn: Turn, tokens: int) -> None:
    """The model has answered, so whatever crashed Sayso before, it was not this turn's last step."""
    db.update("turns", turn.id, crashes=0, tokens=turn.tokens + tokens)


def count_crash(db: Db, turn: Turn, share: float) -> None:
    db.update("turns", turn.id, crashes=turn.crashes + share)


def fall_back(db: Db, turn: int) -> None:
    db.update("turns", turn, fell_back=True)


def add_entry(
    db: Db,
    conversation: int,
    turn: int,
    role: str,
    content: str,
    taint: int = 0,
    state: KeptState | None = None,
) -> int:
    """`taint` is that of outside text which comes in with the entry.

    What the model writes may repeat anything in its context, so such an entry also inherits the context's taint.
    """
    taint = taint and Taint(taint).beside(_taint_in(db, conversation))
    said = {"role": role, "content": content, "taint": taint, "state": state or "null"}
    inherited = _taint_in(db, conversation) if role == "assistant" else Taint.NONE
    return db.insert("entries", conversation=conversation, turn=turn, inherited=inherited, **said)


def add_note(db: Db, conversation: int, text: str, taint: int) -> None:
    """Something for the model to know, which asks for no answer."""
    now, going_on = time.time(), open_turn(db, conversation)
    turn = (
        going_on.id
        if going_on
        else db.insert("turns", conversation=conversation, state="done", quiet=True, received_at=now)
    )
    add_entry(db, conversation, turn, "user", text, taint)


def add_call(db: Db, turn: int, entry: int | None, call: ToolCall) -> Call:
    return get_call(
        db, db.insert("calls", turn=turn, entry=entry, tool=call.name, arguments=dict(call.arguments))
    )


def mark_asking(db: Db, call: Call, decision: Decision, request: str) -> None:
    db.update("calls", call.id, state="asking", decision=decision, request=request)


def unlist_later_calls(db: Db, call: Call) -> None:
    """A request that is put anew takes back what the old one allowed the calls after this one."""
    sql = """UPDATE calls SET state = 'new', decision = 'null', request = NULL
        WHERE entry = ? AND id > ? AND state = 'asking'"""
    db.run(sql, call.entry, call.id)


def mark_started(db: Db, call: Call, decision: Decision, watch: Path | None) -> None:
    db.update("calls", call.id, state="started", decision=decision, watch=watch and watch.name)


def mark_watched(db: Db, call: Call, *, changed: bool) -> None:
    """Its changes are in the history now."""
    db.update("calls", call.id, watch=None, changed=changed)


def mark_refused(db: Db, call: Call, decision: Decision) -> None:
    db.update("calls", call.id, decision=decision)


def mark_done(
    db: Db, call: Call, outcome: Outcome, result: str, taint: Taint, *, changed: bool = False
) -> None:
    """The result's taint goes to the entry that made the call, since the two are kept and dropped together."""
    sql = "UPDATE calls SET state = 'done', outcome = ?, result = ?, changed = changed OR ? WHERE id = ?"
    db.run(sql, outcome, result, changed, call.id)
    if call.entry:
        raise_taint(db, call.entry, taint)
    db.emit(Topic.TURN, get_turn(db, call.turn).conversation)


def raise_taint(db: Db, entry: int, taint: int) -> None:
    """Outside text has joined an entry: a call's result, or something from the past."""
    if taint:
        context = _taint_in(db, db.value("SELECT conversation FROM entries WHERE id = ?", entry))
        db.run("UPDATE entries SET taint = max(taint, ?) WHERE id = ?", Taint(taint).beside(context), entry)


def get_call(db: Db, call: int) -> Call:
    return db.one(Call, "SELECT * FROM calls WHERE id = ?", call)


def calls_of(db: Db, turn: int) -> list[Call]:
    return db.all(Call, "SELECT * FROM calls WHERE turn = ? ORDER BY id", turn)


def later_calls(db: Db, call: Call) -> list[Call]:
    """Those that the model made in the same answer after this one, and that have not begun."""
    sql = "SELECT * FROM calls WHERE entry = ? AND id > ? AND state IN ('new', 'asking') ORDER BY id"
    return db.all(Call, sql, call.entry, call.id)


def calls_asked_with(db: Db, call: Call) -> list[Call]:
    """The other calls that its request listed."""
    sql = "SELECT * FROM calls WHERE entry = ? AND request = ? AND id != ? ORDER BY id"
    return db.all(Call, sql, call.entry, call.request, call.id)


def watches(db: Db) -> set[str]:
    sql = "SELECT watch FROM turns JOIN calls ON turn = turns.id WHERE turns.state = 'open' AND watch IS NOT NULL"
    return set(db.column(sql))


def context(db: Db, conversation: Conversation) -> list[tuple[Entry, list[Call]]]:
    """The entries that the model is shown, each with its calls.

    Where the context starts in the middle of a long turn, what the person wrote in that turn stays.
    """
    kept = between(db, conversation.id, conversation.first_entry, sys.maxsize)
    sql = "SELECT * FROM entries WHERE turn = ? AND role = 'user' AND id < ? ORDER BY id"
    request = db.all(Entry, sql, kept[0][0].turn, conversation.first_entry) if kept else []
    return [*((entry, []) for entry in request), *kept]


def start_of_context(db: Db, conversation: Conversation) -> int:
    """The id at which the oldest turn in the context began."""
    sql = """SELECT min(id) FROM entries INDEXED BY entries_of_turn WHERE conversation = ?1
        AND turn = (SELECT turn FROM entries WHERE conversation = ?1 AND id >= ?2 ORDER BY id LIMIT 1)"""
    return int(db.value(sql, conversation.id, conversation.first_entry) or conversation.first_entry)


def opening(db: Db, conversation: int) -> Entry | None:
    """The message with which the conversation's latest turn began."""
    sql = """SELECT * FROM entries INDEXED BY entries_of_turn WHERE conversation = ?1 AND role = 'user'
        AND turn = (SELECT turn FROM entries WHERE conversation = ?1 ORDER BY id DESC LIMIT 1) ORDER BY id LIMIT 1"""
    return db.first(Entry, sql, conversation)


def between(
    db: Db, conversation: int, first: int, end: int, limit: int = -1
) -> list[tuple[Entry, list[Call]]]:
    """A conversation's entries from the id `first` up to but without `end`, each with its calls."""
    sql = "SELECT * FROM entries WHERE conversation = ? AND id >= ? AND id < ? ORDER BY id LIMIT ?"
    entries = db.all(Entry, sql, conversation, first, end, limit)
    sql = """SELECT calls.* FROM entries JOIN calls ON entry = entries.id
        WHERE conversation = ? AND entries.id BETWEEN ? AND ? ORDER BY calls.id"""
    calls: dict[int | None, list[Call]] = {}
    for call in db.all(Call, sql, conversation, first, entries[-1].id if entries else 0):
        calls.setdefault(call.entry, []).append(call)
    return [(entry, calls.get(entry.id, [])) for entry in entries]


def taint_of_context(db: Db, conversation: Conversation) -> Taint:
    """Of all that the model is shown: outside text, what was written in its presence, and the digest of either."""
    return _taint_in(db, conversation.id)


def taint_of_turn(db: Db, turn: int) -> Taint:
    """Of the outside text that came in during this turn. What its entries inherited does not count."""
    return Taint(db.value("SELECT max(taint) FROM entries WHERE turn = ?", turn) or 0)


def _taint_in(db: Db, conversation: int) -> Taint:
    """The open turn counts as a whole, since what its helpers read is in entries of other conversations."""
    sql = """SELECT max(digest_taint,
        coalesce((SELECT max(max(taint, inherited)) FROM entries
            WHERE conversation = conversations.id AND entries.id >= first_entry), 0),
        coalesce((SELECT max(taint) FROM turns CROSS JOIN entries ON turn = turns.id
            WHERE turns.conversation = conversations.id AND turns.state = 'open'), 0))
        FROM conversations WHERE id = ?"""
    return Taint(db.value(sql, conversation))


def was_interrupted(db: Db, conversation: Conversation, call: Call) -> bool:
    """Whether this same call was cut off for this person, and has not been approved and run again since."""
    same = """SELECT max(calls.id) FROM calls {} CROSS JOIN turns ON turns.id = turn
        CROSS JOIN conversations ON conversations.id = conversation WHERE person = ? AND tool = ? AND arguments = ?"""
    which = conversation.person, call.tool, call.arguments
    cut_off = db.value(same.format("INDEXED BY calls_interrupted") + " AND outcome = 'interrupted'", *which)
    ran = same.format("") + " AND calls.id > ? AND outcome IN ('ok', 'unsuccessful', 'failed')"
    return bool(cut_off) and not db.value(ran, *which, cut_off)
