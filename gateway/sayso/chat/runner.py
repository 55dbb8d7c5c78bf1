"""Runs conversations side by side, and each one's turns in order."""

import logging
from collections.abc import Mapping
from contextlib import suppress

from sayso.agent import waking
from sayso.agent.turns import Turns
from sayso.api.adapters import Adapter
from sayso.api.messages import Incoming
from sayso.api.tools import Scope
from sayso.api.wording import Words
from sayso.chat import steering
from sayso.chat.answers import command_in
from sayso.chat.crashes import MOST_CRASHES, Suspects
from sayso.chat.people import People
from sayso.chat.starting import Starter, TurnInTheWay
from sayso.delivery.activity import Activity
from sayso.delivery.sending import Delivery
from sayso.gate.records import Stopping
from sayso.registry import contained
from sayso.store import (
    Db,
    Event,
    Store,
    Topic,
    conversations,
    facts,
    inbox,
    outbox,
    processes,
    requests,
    transcript,
)
from sayso.store.conversations import Conversation
from sayso.store.inbox import Waiting
from sayso.store.lanes import Lanes
from sayso.store.transcript import Turn
from sayso.wording import say

log = logging.getLogger(__name__)

END_A_WAITING_TURN = ("new", "forget")


class Runner:
    """Works through each conversation's queue: it has `Starter` begin a turn, and `Turns` take it to its end.

    A conversation has two lanes. Its messages and turns go through the ordered one. The other is for commands
    that need not wait for a running turn, such as /status.
    """

    def __init__(
        self,
        store: Store,
        people: People,
        adapters: Mapping[str, Adapter],
        starter: Starter,
        turns: Turns,
        delivery: Delivery,
    ) -> None:
        self._store = store
        self._people = people
        self._adapters = adapters
        self._starter = starter
        self._turns = turns
        self._delivery = delivery
        self._suspects = Suspects(store)
        self._ordered = Lanes(self._next_in_order)
        self._at_once = Lanes(self._next_at_once)

    def resume(self, db: Db) -> None:
        """Pick up where the last run left off."""
        crashed = facts.begin_run(db)
        for request in requests.all_open(db):
            if request.kind == "live":
                requests.close(db, request, "void")
        waking.report_lost(db)
        present = [it for it in conversations.with_work(db) if conversations.get(db, it).presence != "away"]
        conversations.wake_all(db, first=self._suspects.blame(db, present) if crashed else [])
        outbox.wake_all(db)

    def on_event(self, event: Event) -> None:
        if event.topic == Topic.STOP:
            self._ordered.interrupt(event.id)
        elif event.topic == Topic.WORK:
            self._ordered.wake(event.id)
            if inbox.waiting(self._store.db, event.id, "at_once", limit=1):
                self._at_once.wake(event.id)

    def begin_early(self, db: Db, key: int) -> None:
        """Begin the turn for a short text inside the transaction that stores it, which saves a flush to disk.

        If the conversation is busy, this does nothing, and the ordered lane takes the message up as usual.
        """
        if transcript.open_turn(db, key):
            return
        for head in inbox.waiting(db, key, limit=1):
            conversation = conversations.get(db, key)
            if conversation.presence == "away":
                return
            if not head.crashes and (scope := self._people.scope(db, conversation)):
                self._starter.begin_if_plain(db, scope, conversation, head)

    async def close(self) -> None:
        await self._ordered.close()
        await self._at_once.close()

    async def _next_at_once(self, key: int) -> bool:
        for head in inbox.waiting(self._store.db, key, "at_once", limit=1):
            if (conversation := conversations.get(self._store.db, key)).presence != "away":
                async with self._suspects.one_at_a_time(key, "at_once"):
                    await self._take_up(conversation, head)
                return True
        return False

    async def _next_in_order(self, key: int) -> bool:
        """Do the conversation's next piece of work. False means that there is none until the next event."""
        db = self._store.db
        # In this order, a message whose turn begins between the two reads is not overtaken by the next.
        heads = inbox.waiting(db, key, limit=1)
        turn = transcript.open_turn(db, key)
        if not (turn or heads or processes.ended(db, key)):
            return False
        conversation = conversations.get(db, key)
        if conversation.presence == "away" and not (turn and turn.stopping):
            return False
        if turn and not turn.stopping and requests.open_in(db, key):
            return await self._while_waiting(conversation, turn)
        async with self._suspects.one_at_a_time(key, "ordered"):
            if turn:
                await self._work_on(conversation, turn)
            elif heads:
                await self._take_up(conversation, heads[0])
            else:
                await self._store.write(waking.wake, key)
        return True

    async def _while_waiting(self, conversation: Conversation, turn: Turn) -> bool:
        """While a turn waits for its person's answer, run the commands that need no turn of their own."""
        commands = waiting_commands(self._store.db, conversation.id)
        if any(_name_of(it) in END_A_WAITING_TURN for it in commands):
            await self._turns.end(turn, "stopped", "")
            return True
        if is_overtaken(self._store.db, turn):
            await self._store.write(requests.close_in, conversation.id, "withdrawn")
            return True
        for head in commands[:1]:
            with suppress(TurnInTheWay):
                await self._take_up(conversation, head)
                return True
        if request := requests.open_in(self._store.db, conversation.id):
            for it in commands:
                await self._store.write(
                    outbox.tell, conversation, say("waits_behind", code=request.code), key=waits_key(it)
                )
        return False

    async def _take_up(self, conversation: Conversation, head: Waiting) -> None:
        scope = self._people.scope(self._store.db, conversation)
        if not scope or head.crashes >= MOST_CRASHES:
            return await self._store.write(_set_aside, conversation, head, say("set_aside") if scope else "")
        try:
            with contained():
                if isinstance(head.body, Incoming) and head.body.attachments:
                    with self._activity(conversation).shown(head.body.message_id):
                        return await self._starter.start(scope, conversation, head)
                return await self._starter.start(scope, conversation, head)
        except TurnInTheWay:
            raise
        except Exception as error:
            log.exception("A message could not be taken up")
            return await self._store.write(
                _set_aside, conversation, head, say("internal_error", error=type(error).__name__)
            )

    async def _work_on(self, conversation: Conversation, turn: Turn) -> None:
        """Take step after step, until the turn ends or has to wait for its person's answer."""
        activity, db = self._activity(conversation), self._store.db
        async with activity.of_turn(turn):
            while turn.state == "open" and (turn.stopping or not requests.open_in(db, conversation.id)):
                await self._step(self._people.scope(db, conversation), turn, activity)
                turn = transcript.get_turn(db, turn.id)

    async def _step(self, scope: Scope | None, turn: Turn, activity: Activity) -> None:
        if turn.stopping or not scope:
            return await self._turns.end(turn, "stopped", "")
        if turn.crashes >= MOST_CRASHES:
            return await self._turns.end(turn, "failed", say("set_aside"))
        if message := self._steering(turn):
            return await self._take_up(conversations.get(self._store.db, turn.conversation), message)
        try:
            return await self._turns.step(scope, turn, activity.on_text, lambda: bool(self._steering(turn)))
        except Stopping:
            return None
        except Exception as error:
            log.exception("A turn failed")
            return await self._turns.end(turn, "failed", say("internal_error", error=type(error).__name__))

    def _steering(self, turn: Turn) -> Waiting | None:
        """The message that is to join the turn before its next step."""
        message = steering.next_message(self._store.db, turn.conversation)
        return message if message and self._turns.listens(turn) else None

    def _activity(self, conversation: Conversation) -> Activity:
        adapter = self._adapters.get(conversation.platform)
        return Activity(self._store, self._delivery, self._turns.previews, adapter, conversation)


def waiting_commands(db: Db, conversation: int) -> list[Waiting]:
    return list(filter(_name_of, inbox.waiting(db, conversation)))


def is_overtaken(db: Db, turn: Turn) -> bool:
    """Whether a message came in while the turn's request was being made. It may well forbid what is asked."""
    request = requests.open_in(db, turn.conversation)
    is_the_models = request and request.kind == "call" and not turn.direct
    return bool(is_the_models and steering.next_message(db, turn.conversation))


def waits_key(command: Waiting) -> str:
    return f"waits:{command.id}"


def _name_of(waiting: Waiting) -> str:
    command = isinstance(waiting.body, Incoming) and command_in(waiting.body)
    return command[0] if command else ""


def _set_aside(db: Db, conversation: Conversation, head: Waiting, why: Words) -> None:
    if inbox.take(db, conversation.id, [head]) and why:
        outbox.tell(db, conversation, why)
