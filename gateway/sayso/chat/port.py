"""The `Inbox` that one adapter is given."""

import time
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass

from sayso.api.errors import SendError
from sayso.api.messages import Address, Chat, Incoming, Sender
from sayso.chat.alarm import Alarm
from sayso.chat.answers import meaning
from sayso.chat.intake import Intake
from sayso.delivery.sending import Delivery
from sayso.store import Store, clock, conversations, facts, inbox, members, outbox
from sayso.store.failures import StoreDamaged
from sayso.wording import choose_language


@dataclass(frozen=True)
class Port:
    """One adapter's way into the core. It implements `Inbox`, where each method is described."""

    _platform: str
    _store: Store
    _intake: Intake
    _delivery: Delivery
    _alarm: Alarm
    _note_success: Callable[[str], None]
    _remembered_days: float

    async def accept(self, batch: Sequence[Incoming], cursor: str | None = None) -> None:
        received_at = time.time()
        for message in batch:
            self._alarm.note(self._platform, message)
        if damage := self._store.damage:  # A restore would lose the batch, so it stays with the platform.
            raise StoreDamaged(damage.reason)
        for chat in {message.chat for message in batch if self._may_answer(message)}:
            await self._delivery.catch_up(self._platform, chat)
        await self._intake.accept(self._platform, batch, cursor, received_at)

    def cursor(self) -> str | None:
        return facts.cursor(self._store.db, self._platform)

    async def failed(self, sent_id: str, error: SendError) -> None:
        await self._delivery.failed_later(self._platform, sent_id, error)

    async def moved(self, chat_id: str, new_id: str) -> None:
        await self._store.write_or_fail(conversations.move_chat, self._platform, chat_id, new_id)

    async def reachable(self, chat: Chat) -> None:
        await self._store.write(
            lambda db: outbox.release(db, conversations.ensure_chat(db, self._platform, chat))
        )

    def alive(self) -> None:
        self._note_success(self._platform)

    def commands(self, language: str) -> Mapping[str, str]:
        return self._intake.commands.summaries(choose_language(language))

    def allows(self, sender: Sender) -> bool:
        return bool(self._intake.people.at(self._store.db, Address(self._platform, Chat(""), sender)))

    def aliases(self, sender_id: str) -> Sequence[str]:
        return members.last_aliases(self._store.db, f"{self._platform}:{sender_id}")

    def chats(self) -> Sequence[Chat]:
        return conversations.chats_on(self._store.db, self._platform)

    def remembered(self, chat: Chat) -> Set[str]:
        db = self._store.db
        return inbox.unerased(db, conversations.find_chat(db, self._platform, chat))

    def horizon(self, sender: Sender | None = None) -> float:
        """The latest of three times: the store's last restore, the expiry of old message ids, and the pairing.

        A restore counts because the restored store does not know what was answered after its backup.
        """
        db, swept = self._store.db, self._store.days_ago(self._remembered_days)
        paired = members.paired_at(db, f"{self._platform}:{sender.id}") if sender else 0
        # A time that is still to come was read from a wrong clock, and would bar catching up until then.
        return max(it for it in (facts.restored_at(db), swept, paired) if it <= time.time() + clock.SLACK)

    def _may_answer(self, message: Incoming) -> bool:
        """Whether a message may refer to something that Sayso is sending just now.

        That holds for a quote, for a bare yes or no, and for whatever is written while a request is next to go
        out.
        """
        if message.quote or meaning(message):
            return True
        chat = conversations.find_chat(self._store.db, self._platform, message.chat)
        sending = self._delivery.next_part(self._store.db, chat) if chat and not message.press else None
        return bool(sending and sending.kind == "request")
