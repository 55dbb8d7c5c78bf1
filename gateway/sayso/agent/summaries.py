"""Has a model sum up what was dropped from a long chat, in time that nobody else needs.

No turn waits for a summary. Until it is there, and if it fails, the digest's lines stand for what was dropped.
"""

import asyncio
import logging
from collections import defaultdict

from sayso.agent.history import Exchange, Transcript
from sayso.agent.prompt import prompt_text
from sayso.api.errors import ModelError
from sayso.api.models import Message, Prompt
from sayso.config.schema import AgentSettings
from sayso.gate.output import shorten
from sayso.gate.records import summary
from sayso.models import ModelClient, Models, estimate_tokens
from sayso.models.slots import Recalled
from sayso.screening import Redactor, enclose
from sayso.store import Store, compaction, conversations, transcript
from sayso.store.conversations import Conversation
from sayso.store.lanes import Lanes

log = logging.getLogger(__name__)

MOST_TOKENS = 600  # of a summary
OF_THE_CONTEXT = 16  # A summary takes at most this part of the context of its writer, and of its reader.
CHARACTERS_A_TOKEN = 6  # at the most; this catches a server that ignores the limit
FOR_THE_SOURCES = 0.6  # of the writer's context
MOST_ENTRIES = 400  # for one request
LONGEST_MESSAGE = 2000
LONGEST_RESULT = 500


class Summaries:
    """What is left to sum up follows from the store, so the work goes on after a restart."""

    def __init__(self, settings: AgentSettings, store: Store, models: Models, redactor: Redactor) -> None:
        self.lanes = Lanes(self._step)
        self._settings = settings
        self._store = store
        self._models = models
        self._redactor = redactor
        self._writing: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        """A model writes one summary at a time. Entries are read under the lock, so waiting chats hold none."""

    def resume(self) -> None:
        for conversation in compaction.awaiting_summary(self._store.db):
            self.lanes.wake(conversation)

    async def _step(self, key: int) -> bool:
        """After a failure, the next compaction or the next start tries again."""
        conversation = conversations.get(self._store.db, key)
        if conversation.first_unsummarised >= conversation.first_entry:
            return False
        if conversation.background or not self._settings.summaries:
            await self._store.write(compaction.skip_summary, key)
            return False
        try:
            writer = self._models.summaries(conversation.model)
            reader = self._models.named(conversation.model)
            tokens = min(MOST_TOKENS, min(await writer.context(), await reader.context()) // OF_THE_CONTEXT)
            async with self._writing[writer.name]:
                await self._wait_for_quiet(writer)
                latest = conversations.get(self._store.db, key)
                if latest.model == conversation.model:  # After a `/model`, the next step chooses anew.
                    await self._sum_up(latest, writer, tokens)
        except Recalled:
            return True
        except ModelError as error:
            log.warning("A long chat could not be summed up: %s", error)
            return False
        return True

    async def _wait_for_quiet(self, model: ModelClient) -> None:
        """A server with one slot caches one prompt, which a summary between two steps of a turn would push out."""
        if model.settings.parallel == 1:
            await self._store.until(lambda: not compaction.is_any_turn_at_work(self._store.db))

    async def _sum_up(self, conversation: Conversation, writer: ModelClient, tokens: int) -> None:
        """Take as many of the oldest entries that the summary lacks as fit into one request."""
        first, end = conversation.first_unsummarised, conversation.first_entry
        if first >= end:
            return
        context = await writer.context()
        entries = transcript.between(self._store.db, conversation.id, first, end, MOST_ENTRIES + 1)
        notes = "\n".join(filter(None, [conversation.summary, conversation.digest]))
        told = _retold(entries[:MOST_ENTRIES], int(context * FOR_THE_SOURCES) - estimate_tokens(notes))
        text = notes
        if told:  # Otherwise they have been deleted for their age.
            answer = await writer.answer(_prompt(notes, told, tokens), spare=True)
            if not (text := self._redactor.own(answer.text)[: tokens * CHARACTERS_A_TOKEN]):
                raise ModelError("The summary was empty.")
        rest = entries[len(told) :]
        await self._store.write(compaction.save_summary, conversation, text, rest[0][0].id if rest else end)


def _retold(entries: Transcript, room: int) -> list[str]:
    """The first entries, as many as fit. One that is too long on its own is cut, so that the work gets on."""
    told: list[str] = []
    for text in map(_retell, entries):
        if estimate_tokens(text) > room:
            return told or [shorten(text, max(room // 2, LONGEST_RESULT))]
        room -= estimate_tokens(text)
        told.append(text)
    return told


def _retell(exchange: Exchange) -> str:
    entry, calls = exchange
    said = [f"{entry.role.title()}: {shorten(entry.content, LONGEST_MESSAGE)}"] if entry.content else []
    made = (
        f"Tool {summary(it.tool, it.arguments)} ({it.outcome}): {shorten(it.result, LONGEST_RESULT)}"
        for it in calls
    )
    return "\n".join([*said, *made])


def _prompt(notes: str, told: list[str], tokens: int) -> Prompt:
    old = f"The old notes:\n{enclose('model_response', notes)}\n" if notes else ""
    new = "The new messages:\n" + enclose("quoted", "\n".join(told))
    instructions = prompt_text("summary").format(words=tokens // 2)
    messages = Message("system", instructions), Message("user", f"{old}{new}\nWrite the new notes.")
    return Prompt(messages, max_tokens=tokens)
