"""/mission and /missions, and a plan that is sent as a file."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from sayso.api.errors import SaysoError
from sayso.api.text import decode_text
from sayso.api.tools import Scope
from sayso.api.wording import render
from sayso.chat.commands import Effect, Reply, Slash
from sayso.media.description import Description
from sayso.missions import reports
from sayso.missions.engine import Missions, refusal
from sayso.missions.views import stored_view
from sayso.store import Db, Store, attachments, conversations, missions, outbox
from sayso.store.missions import Mission
from sayso.wording import say

PLAN_SUFFIXES = (".md", ".markdown", ".yaml", ".yml")
ASKING_FOR_A_MISSION = ("/mission", "/plan")
LARGEST_READ = 2 * 1024 * 1024
MOST_LISTED = 10
NEWS = {"pause": "mission_paused", "resume": "mission_resumed", "cancel": "mission_called_off"}


@dataclass(frozen=True)
class MissionCommands:
    store: Store
    engine: Missions

    def all(self) -> list[Slash]:
        return [
            Slash("mission", say("command_mission"), self._mission),
            Slash("missions", say("command_missions"), self._missions, at_once=True),
        ]

    async def plan_in(self, scope: Scope, file: Description, caption: str) -> Effect | None:
        """Offers to run a file that is a plan and came without words, or with /mission."""
        wanted = caption.strip().lower() in ASKING_FOR_A_MISSION
        likely = not caption.strip() and file.name.lower().endswith(PLAN_SUFFIXES)
        if scope.person.role == "guest" or not (wanted or likely):
            return None
        plan = await asyncio.to_thread(self.engine.check, file.text)
        if not plan.can_run:
            meant = wanted or (plan.format == "yaml" and bool(plan.errors))
            return (lambda _: refusal(plan, scope.person.language).reason) if meant else None

        def offer(db: Db) -> Reply:
            self.engine.offer(db, conversations.get(db, scope.conversation), plan, file.taint)
            return ""

        return offer

    async def _mission(self, scope: Scope, rest: str) -> Effect:
        if not rest:
            raise SaysoError(say("mission_usage"))
        text = rest if "\n" in rest or rest.startswith("{") else await asyncio.to_thread(_read, scope, rest)
        plan = await asyncio.to_thread(self.engine.check, text)
        if not plan.can_run:
            raise refusal(plan, scope.person.language)

        def start(db: Db) -> Reply:
            self.engine.start(db, conversations.get(db, scope.conversation), plan)
            return ""

        return start

    async def _missions(self, scope: Scope, rest: str) -> Effect:
        verb, _, number = rest.lower().partition(" ")
        db = self.store.db
        theirs = missions.started_in(db, scope.conversation)
        if not scope.address.chat.is_group:  # The others in a group are not shown what was started elsewhere.
            theirs = missions.latest(db, scope.person.id, MOST_LISTED)
        if verb not in ("pause", "resume", "cancel", "graph"):
            return lambda db: _listing(db, scope, theirs)
        active = [it for it in theirs if it.state in missions.UNFINISHED] or theirs[:1]
        here = [it for it in active if conversations.get(db, it.conversation).parent == scope.conversation]
        chosen = _numbered(db, scope, number.strip("# ")) if number else here or active
        if len(chosen) != 1:
            raise SaysoError(say("mission_which"))
        if verb == "graph":
            return await self._picture(scope, chosen[0])
        return lambda db: self._steer(db, scope, chosen[0].id, verb)

    def _steer(self, db: Db, scope: Scope, number: int, verb: str) -> Reply:
        mission = missions.get(db, number)
        allowed = {"pause": ("running",), "resume": ("paused",), "cancel": missions.UNFINISHED}[verb]
        if not mission or mission.state not in allowed:
            return say(
                "mission_cannot",
                id=number,
                state=say(f"mission_is_{mission.state if mission else 'cancelled'}"),
            )
        with self.engine.open(db, mission) as run:
            if verb == "cancel":
                run.cancel()
            else:
                run.state = "paused" if verb == "pause" else "running"
        news = say(NEWS[verb] if mission.progress.started_at else "mission_dropped", id=number)
        has_summary = verb == "cancel" and mission.progress.started_at
        home = conversations.get(db, mission.conversation)
        if home.parent == scope.conversation:
            return "" if has_summary else news
        if not has_summary:
            outbox.tell(db, home, news)
        return news

    async def _picture(self, scope: Scope, mission: Mission) -> Effect:
        from sayso.missions.picture import draw

        steps = stored_view(self.store.db, mission).steps
        png = await asyncio.to_thread(draw, mission.title, steps, scope.person.language)
        file = await asyncio.to_thread(
            attachments.to_send, self.store.folder, f"mission-{mission.id}.png", png
        )

        def send(db: Db) -> Reply:
            outbox.add(db, conversations.get(db, scope.conversation), "text", file)
            return ""

        return send


def _numbered(db: Db, scope: Scope, number: str) -> list[Mission]:
    """The mission with this number, if the person may control it from here.

    They may where they started it. In a private chat they may control all their own, and an owner anyone's.
    """
    if not (mission := missions.get(db, int(number)) if number.isdecimal() and len(number) < 10 else None):
        return []
    home, person = conversations.get(db, mission.conversation), scope.person
    from_afar = not scope.address.chat.is_group and (home.person == person.id or person.role == "owner")
    return [mission] if from_afar or home.parent == scope.conversation else []


def _listing(db: Db, scope: Scope, theirs: list[Mission]) -> Reply:
    shown = [it for index, it in enumerate(theirs) if index < MOST_LISTED or it.state in missions.UNFINISHED]
    lines = [reports.heading(stored_view(db, it)) for it in shown]
    return "\n".join(
        render(it, scope.person.language) for it in [*(lines or [say("no_missions")]), say("missions_usage")]
    )


def _read(scope: Scope, name: str) -> str:
    try:
        with scope.files.open(scope.resolve(name)) as file:
            decoded = decode_text(file.read(LARGEST_READ))
    except (OSError, ValueError, RuntimeError) as error:
        raise SaysoError(
            say("cannot_read", file=name[:100], error=getattr(error, "strerror", error))
        ) from None
    if not decoded:
        raise SaysoError(say("not_text", file=Path(name).name))
    return decoded[0]
