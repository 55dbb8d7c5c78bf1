"""Has an answer read aloud, beside the queue, so that no message or request waits for the recording."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import replace

from sayso.agent.language import CODES, language_of
from sayso.api.chores import Chores
from sayso.api.errors import SaysoError
from sayso.api.speech import Speaker, Speech, VoiceFormat
from sayso.registry import describe
from sayso.store import Store, attachments, outbox, spoken
from sayso.store.outbox import Queued
from sayso.wording import say

log = logging.getLogger(__name__)


class Speaking:
    """Records answers as voice notes. A restart drops unfinished recordings, since their text has been delivered."""

    def __init__(self, store: Store, speakers: Sequence[Speaker]) -> None:
        self._store = store
        self._speakers = speakers
        self._chores = Chores()

    def start(self, answer: Queued, form: VoiceFormat) -> None:
        self._chores.start(self._record(answer, form), "Recording an answer")

    async def close(self) -> None:
        await self._chores.cancel()

    async def _record(self, answer: Queued, form: VoiceFormat) -> None:
        text = answer.part.text
        speech = Speech(answer.person, text, CODES.get(language_of(text), answer.language), form)
        try:
            for speaker in self._speakers:
                if sound := await speaker.speak(speech):
                    part = await asyncio.to_thread(
                        attachments.to_send, self._store.folder, f"answer.{form}", sound
                    )
                    part = replace(part, voice=True, reply_to=answer.part.reply_to)
                    return await self._store.write(spoken.add_recording, answer, part)
        except Exception as error:
            if not isinstance(error, SaysoError):
                log.warning("A speaker failed", exc_info=error)
            await self._store.write(outbox.tell, answer, say("not_spoken", reason=describe(error)))
