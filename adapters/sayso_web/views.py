"""The gateway's state as the page's person may see it: an owner everything, anyone else their own."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from pydantic import BaseModel, Field

from sayso import (
    Address,
    AuditEntry,
    AuditIndex,
    Host,
    Level,
    MissionView,
    OpenRequest,
    Person,
    Status,
    Traffic,
    render,
)
from sayso_web import assets, graph
from sayso_web.approval import Card, card_of
from sayso_web.metrics import mean_delay
from sayso_web.settings import say

HOUR = 3600


class AuditFilter(BaseModel, frozen=True, str_strip_whitespace=True):
    level: Level | None = None
    tool: str = ""
    person: str = ""
    text: str = ""
    limit: int = Field(100, ge=1, le=2000)


@dataclass(frozen=True)
class Place:
    """A chat other than the page's."""

    platform: str
    who: str
    is_group: bool


@dataclass(frozen=True)
class Waiting:
    """An open request, as the page shows it."""

    card: Card
    expires_at: float | None
    elsewhere: Place | None
    """Where it has to be answered. Its card then has no choices."""


@dataclass(frozen=True)
class Mission:
    view: MissionView
    graph: graph.Graph
    elsewhere: Place | None
    is_theirs: bool
    """It belongs to the page's person, so it is they whom it may wait for."""


@dataclass(frozen=True)
class Missions:
    shown: list[Mission]
    has_more: bool


class MissionFilter(BaseModel, frozen=True):
    finished: int = Field(10, ge=1, le=100_000)


@dataclass(frozen=True)
class Hour:
    start: float
    messages: dict[str, int]
    """By platform."""
    delay: float | None


@dataclass(frozen=True)
class Views:
    host: Host
    address: Address
    person: Person

    def live(self) -> dict[str, object]:
        """The sections that are pushed to the page whenever they change."""
        missions = self.missions()
        return {
            "now": time.time(),  # It is new each time, so a page that hears nothing knows that Sayso is gone.
            "conversation": self.host.conversation(self.address),
            "status": self.status(),
            "requests": self.requests(),
            "missions": missions.shown,
            "has_more_missions": missions.has_more,
            "audited": audited(self.host),
        }

    def status(self) -> Status:
        """A model's server may quote the request that failed, so only an owner is shown its words."""
        status = self.host.status()
        if not self._only:
            return status
        withheld = render(say("reason_for_owners"), self.person.language)
        health = (
            replace(it, problem=withheld) if it.kind == "model" and it.problem else it for it in status.health
        )
        return replace(status, health=tuple(health))

    def requests(self) -> list[Waiting]:
        return [self._waiting(it) for it in self.host.requests() if self._may_see(it.address)]

    def missions(self, finished: int = MissionFilter().finished) -> Missions:
        found = list(self.host.missions(person=self._only, finished=finished + 1))
        ended = [it for it in found if it.state in ("succeeded", "failed", "cancelled")]
        if has_more := len(ended) > finished:
            found.remove(ended[-1])
        shown = [
            Mission(it, graph.lay_out(it.steps), self._elsewhere(it.address), self._is_theirs(it.address))
            for it in found
        ]
        return Missions(shown, has_more)

    def audit(self, wanted: AuditFilter) -> Sequence[AuditEntry]:
        """Words are found as the page shows them: in its language, and a person by their name."""
        tools: str | list[str] = ""
        people: str | list[str] = self._only
        labels: dict[str, str] = {}
        if wanted.tool or wanted.person or wanted.text:
            index = self.audit_index()
            tools = _meant(wanted.tool, dict.fromkeys(index.tools, ""))
            people = _meant(wanted.person, index.people) if wanted.person else people
            labels = assets.audit_terms(self.person.language) | dict(index.people)
        return self.host.audit(
            level=wanted.level, tool=tools, person=people, text=wanted.text, labels=labels, limit=wanted.limit
        )

    def audit_index(self) -> AuditIndex:
        return self.host.audit_index(person=self._only)

    def _waiting(self, opened: OpenRequest) -> Waiting:
        elsewhere = self._elsewhere(opened.address)
        request = replace(opened.request, choices=()) if elsewhere else opened.request
        return Waiting(card_of(request), opened.expires_at, elsewhere)

    @property
    def _only(self) -> str:
        """The one person whose things are shown; empty for everyone's."""
        return "" if self.person.role == "owner" else self.person.id

    def _may_see(self, address: Address) -> bool:
        return not self._only or self._is_theirs(address)

    def _is_theirs(self, address: Address) -> bool:
        theirs = self.host.person(address)
        return theirs is not None and theirs.id == self.person.id

    def _elsewhere(self, address: Address) -> Place | None:
        if (address.platform, address.chat) == (self.address.platform, self.address.chat):
            return None
        return Place(address.platform, address.sender.name or address.sender.id, address.chat.is_group)


def _meant(typed: str, known: Mapping[str, str]) -> str | list[str]:
    """The id that was typed, or else all whose id or name has it in it. Empty text where nothing was typed."""
    wanted = typed.casefold()
    exact = [it for it in known if it.casefold() == wanted]
    return typed and (exact or [it for it, name in known.items() if wanted in f"{it}\n{name}".casefold()])


def audited(host: Host) -> int:
    return next((it.number for it in host.audit(limit=1)), 0)


def start_of_last_day() -> int:
    return (int(time.time()) // HOUR - 23) * HOUR


def last_day(host: Host) -> list[Hour]:
    """24 hours, of which the last is the present one."""
    first = start_of_last_day()
    traffic = host.traffic(first)

    def hour(start: int, its: list[Traffic]) -> Hour:
        return Hour(start, {it.platform: it.messages for it in its}, mean_delay(its))

    starts = range(first, first + 24 * HOUR, HOUR)
    return [hour(start, [it for it in traffic if it.hour == start]) for start in starts]
