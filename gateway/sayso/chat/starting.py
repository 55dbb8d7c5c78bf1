"""Takes what waits at the head of a conversation's queue, and begins a turn with it, steers one or answers it."""

import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace

from sayso.agent import quiet
from sayso.agent.language import note_on_language
from sayso.api.adapters import Adapter
from sayso.api.errors import SaysoError
from sayso.api.messages import Incoming
from sayso.api.models import ToolCall
from sayso.api.tools import Scope
from sayso.chat import gathering, steering
from sayso.chat.answers import command_in
from sayso.chat.commands import Commands, Effect, Onward
from sayso.chat.composing import Composer, links_in, read_attachments, stamp
from sayso.config import Config
from sayso.gate.records import Records
from sayso.media.description import Description
from sayso.media.pipeline import Media
from sayso.screening import Redactor
from sayso.store import Db, Store, conversations, inbox, links, outbox, runs, spoken, transcript
from sayso.store.conversations import Conversation
from sayso.store.inbox import Errand, Waiting

SHORT_TEXT = 1500  # Screening anything longer would hold up its acknowledgement.

Diversion = Callable[[Scope, Description, str], Awaitable[Effect | None]]
"""A hook that is given a lone attachment, such as a plan, and its caption. An effect from it replaces the turn."""


class TurnInTheWay(Exception):
    """A command wants to make a call, but the conversation's turn is still open."""


@dataclass
class Starter:
    """Turns what waits in a conversation's queue into a new turn, an addition to its open turn, or a reply."""

    config: Config
    store: Store
    adapters: Mapping[str, Adapter]
    commands: Commands
    media: Media
    redactor: Redactor
    diversion: Diversion

    async def start(self, scope: Scope, conversation: Conversation, head: Waiting) -> None:
        if isinstance(head.body, Errand):
            return await self.store.write(self._begin_errand, scope, conversation, head, head.body)
        group = await gathering.gather(self.store, conversation.id, head, self.config.media.wait)
        messages = gathering.joined(group)
        if command := command_in(messages[0]):
            try:
                effect = await self.commands.prepare(scope, *command)
            except SaysoError as error:
                effect = _replying(error)
            return await self.store.write(self._run_command, scope, conversation, group, effect)
        adapter = self.adapters.get(conversation.platform)
        files = (
            await read_attachments(self.media, adapter, scope, messages, conversation.model)
            if head.body.attachments
            else []
        )
        caption = "\n".join(message.text for message in messages)
        diverted = await self.diversion(scope, files[0], caption) if len(files) == 1 else None

        def take(db: Db) -> None:
            if not inbox.take(db, conversation.id, group):
                return
            if not diverted:
                self._begin(db, scope, conversation, messages, files, head.received_at)
                return
            Composer(db, Records(conversation, self.redactor), 0).report(files[0])
            if (reply := diverted(db)) and not isinstance(reply, ToolCall | Onward):
                outbox.tell(db, conversation, reply)

        return await self.store.write(take)

    def begin_if_plain(self, db: Db, scope: Scope, conversation: Conversation, head: Waiting) -> None:
        """Begin a turn at once if the message is a short text, for which nothing has to be fetched or waited for."""
        message = head.body
        if (
            not isinstance(message, Incoming)
            or message.attachments
            or message.continued
            or command_in(message)
        ):
            return
        if len(message.text) < SHORT_TEXT and inbox.take(db, conversation.id, [head]):
            self._begin(db, scope, conversation, [message], [], head.received_at)

    def _begin(
        self,
        db: Db,
        scope: Scope,
        conversation: Conversation,
        messages: list[Incoming],
        files: list[Description],
        received_at: float,
    ) -> None:
        wordless = not any(message.text.strip() for message in messages)
        composer = Composer(db, Records(conversation, self.redactor), self.config.agent.max_output)
        text = composer.compose(messages, files)
        if files and wordless and not any(file.file for file in files):
            return  # Nothing could be read, the person has been told why, and they asked nothing.
        heading = stamp(messages[-1].sent_at or received_at, scope.person.timezone)
        own = [it.text for it in messages if not it.forwarded] + [it.text for it in files if it.own_words]
        heading += note_on_language("\n".join(own))
        reply_to = messages[-1].message_id
        if running := transcript.open_turn(db, conversation.id):
            transcript.steer(db, running, f"{heading} {steering.NOTE}\n{text}", composer.taint, reply_to)
        else:
            turn = transcript.begin_turn(db, conversation.id, received_at, reply_to=reply_to)
            transcript.add_entry(db, conversation.id, turn, "user", f"{heading}\n{text}", composer.taint)
        if any(it.own_words for it in files):
            spoken.note_voice(db, conversation.id)

    def _begin_errand(
        self, db: Db, scope: Scope, conversation: Conversation, head: Waiting, errand: Errand
    ) -> None:
        if not inbox.take(db, conversation.id, [head]):
            return
        conversations.start_afresh(db, conversation.id)
        conversations.use_model(db, conversation.id, errand.model)
        direct = isinstance(errand.task, ToolCall)
        turn = transcript.begin_turn(
            db,
            conversation.id,
            head.received_at,
            errand=head.uid,
            direct=direct,
            quiet=errand.quiet,
            budget=errand.budget,
        )
        if errand.heading:
            runs.begin_run(db, conversation.id, errand.heading)
        if isinstance(errand.task, ToolCall):
            _add_direct_call(db, conversation, turn, errand.task, errand.taint)
        else:
            if errand.heading:
                quiet.begin(db, conversation.id, turn)
                links.add_written(db, conversation.id, () if errand.taint else links_in(errand.task))
            text = f"{stamp(time.time(), scope.person.timezone)}\n{errand.task}"
            transcript.add_entry(db, conversation.id, turn, "user", text, errand.taint)

    def _run_command(
        self, db: Db, scope: Scope, conversation: Conversation, group: list[Waiting], effect: Effect
    ) -> None:
        head, (message,) = group[0], gathering.joined(group)
        if not inbox.take(db, conversation.id, group):
            return
        reply = effect(db)
        if isinstance(reply, ToolCall | Onward) and transcript.open_turn(db, conversation.id):
            raise TurnInTheWay
        if isinstance(reply, Onward):
            self._begin(db, scope, conversation, [replace(message, text=reply.text)], [], head.received_at)
        elif isinstance(reply, ToolCall):
            turn = transcript.begin_turn(
                db, conversation.id, head.received_at, reply_to=message.message_id, direct=True
            )
            transcript.add_entry(db, conversation.id, turn, "user", self.redactor.own(message.text))
            _add_direct_call(db, conversation, turn, reply, 0)
        elif reply:
            outbox.tell(db, conversation, reply, reply_to=message.message_id, asked_at=head.received_at)


def _add_direct_call(db: Db, conversation: Conversation, turn: int, call: ToolCall, taint: int) -> None:
    transcript.add_call(
        db, turn, transcript.add_entry(db, conversation.id, turn, "assistant", "", taint), call
    )


def _replying(error: SaysoError) -> Effect:
    return lambda _: error.reason
