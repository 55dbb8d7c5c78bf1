"""The core's commands. /stop, /approve and /deny are only listed here: the intake acts on them."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sayso.agent import waking
from sayso.agent.modes import YOLO
from sayso.api.models import ToolCall
from sayso.api.tools import Scope
from sayso.api.views import Mode
from sayso.chat.commands import Commands, Onward, Reply, Slash, as_lines
from sayso.config import Config
from sayso.store import Db, conversations, erasing, grants, outbox, processes
from sayso.wording import say


@dataclass(frozen=True)
class OwnCommands:
    """The core's own slash commands, as opposed to those of plugins."""

    config: Config
    commands: Commands
    status: Slash
    """It is made in `operations`, and only takes its place in the list here."""
    history: Sequence[Slash]

    def all(self) -> list[Slash]:
        return [
            Slash.of_core("help", self._help, guests=True, at_once=True),
            Slash.of_core("new", self._new, guests=True),
            Slash.of_core("stop", self._help, guests=True),
            self.status,
            Slash.of_core("approve", self._help),
            Slash.of_core("deny", self._help),
            *self.history,
            Slash.of_core("grants", self._grants, at_once=True),
            Slash.of_core("project", self._project),
            Slash.of_core("plan", self._plan),
            Slash.of_core("write", self._write),
            Slash.of_core("safe", self._safe, at_once=True),
            Slash.of_core("yolo", lambda *_: ToolCall(YOLO)),
            Slash.of_core("forget", self._forget, guests=True),
        ]

    def _help(self, db: Db, scope: Scope, rest: str) -> Reply:
        guest, language = scope.person.role == "guest", scope.person.language
        lines = (
            f"/{name} – {summary}" for name, summary in self.commands.summaries(language, guest=guest).items()
        )
        return say("help_guest" if guest else "help", commands="\n".join(lines))

    def _new(self, db: Db, scope: Scope, rest: str) -> Reply:
        conversations.start_afresh(db, scope.conversation)
        return say("new_conversation")

    def _forget(self, db: Db, scope: Scope, rest: str) -> Reply:
        conversation = conversations.get(db, scope.conversation)
        for process in processes.live(db, conversation.id):
            waking.stop(db, process)
        erasing.forget(db, conversation, self.config.data_dir)
        outbox.add(db, conversation, "forget")
        return say("forgotten")

    def _grants(self, db: Db, scope: Scope, rest: str) -> Reply:
        here = conversations.of_person(db, scope.person.id, conversations.get(db, scope.conversation).chat)
        active = [
            (conversation, grant) for conversation in here for grant in grants.active(db, conversation.id)
        ]
        if rest:
            which = rest.lower().removeprefix("revoke").removeprefix("widerrufen").strip() or "all"
            chosen = [
                (it, grant)
                for it, grant in active
                if which in ("all", "alle", str(grant.id), grant.subject.lower())
            ]
            return say(
                "grants_revoked", count=sum(grants.revoke(db, it.id, grant.id) for it, grant in chosen)
            )
        lines = [
            say(
                "grant_timed",
                number=it.id,
                subject=it.subject,
                minutes=int((it.expires_at - time.time()) / 60) + 1,
            )
            if it.expires_at
            else say("grant_of_job", number=it.id, subject=it.subject)
            for _, it in active
        ]
        return as_lines(scope, *lines, say("grants_usage")) if lines else say("no_grants")

    def _project(self, db: Db, scope: Scope, rest: str) -> Reply:
        roots = list(enumerate(self.config.roots, 1))
        wanted = rest.strip().rstrip("/")
        named = [
            root
            for number, root in roots
            if wanted in (str(number), root.name) or wanted.replace("~", str(Path.home()), 1) == str(root)
        ]
        if len(named) == 1 and named[0].is_dir():
            conversations.use_project(db, scope.conversation, named[0])
            return say("status_folder", folder=named[0])
        listing = (f"{number}. {root}{' ←' * (root == scope.folder)}" for number, root in roots)
        return as_lines(
            scope, say("project_unknown", name=wanted) if wanted else "", *listing, say("project_usage")
        )

    def _plan(self, db: Db, scope: Scope, rest: str) -> Reply:
        return self._switch(db, scope, rest, "plan")

    def _write(self, db: Db, scope: Scope, rest: str) -> Reply:
        return self._switch(db, scope, rest, "write")

    def _switch(self, db: Db, scope: Scope, rest: str, mode: Mode) -> Reply:
        """Text after the command is the first message in the new mode."""
        conversations.set_mode(db, scope.conversation, mode)
        return Onward(rest) if rest else say(f"switched_to_{mode}")

    def _safe(self, db: Db, scope: Scope, rest: str) -> Reply:
        conversations.set_yolo(db, scope.conversation, 0)
        return say("yolo_off")
