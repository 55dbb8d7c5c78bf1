"""Makes the model's user message out of what a person sent."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from sayso.api.messages import Incoming
from sayso.api.tools import Scope
from sayso.gate.output import shorten
from sayso.gate.records import Records
from sayso.media.description import Description, with_caption
from sayso.media.pipeline import Media
from sayso.screening import enclose, scan
from sayso.screening.injection import WARNING
from sayso.store import Db, attachments, inbox, outbox, transcript
from sayso.store.attachments import Kept
from sayso.store.transcript import Taint
from sayso.wording import say

LONGEST_QUOTE = 2000
LEAST_PER_ATTACHMENT = 800
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")

_ADDRESS = re.compile(r"(?:https?://[^\s<>\"]+|\b(?:[\w-]+\.)+[a-z]{2,}(?:/[^\s<>\"]*)?)", re.IGNORECASE)


async def read_attachments(
    media: Media, adapter: object, scope: Scope, messages: Sequence[Incoming]
) -> list[Description]:
    language = scope.person.language
    return await asyncio.gather(
        *(
            media.take_in(adapter, file, language, forwarded=it.forwarded)
            for it in messages
            for file in it.attachments
        )
    )


def stamp(moment: float, timezone: str) -> str:
    local = datetime.fromtimestamp(moment, ZoneInfo(timezone))
    return f"[{WEEKDAYS[local.weekday()]} {local:%Y-%m-%d %H:%M} {timezone}]"


@dataclass
class Composer:
    """Runs in the transaction that begins the turn, and collects the taint of all that it passes on."""

    db: Db
    records: Records
    room: int
    """Characters for the text of all attachments together."""
    taint: Taint = Taint.NONE

    def compose(self, messages: Sequence[Incoming], files: Sequence[Description]) -> str:
        quotes = [self._quote(message) for message in messages if message.quote]
        words = "\n".join(self._words(message) for message in messages if message.text.strip())
        limit = max(self.room // max(len(files), 1), LEAST_PER_ATTACHMENT)
        body = with_caption([self._attachment(file, limit) for file in files], words) if files else words
        return self.records.redactor.own("\n".join(filter(None, [*quotes, body])))

    def _words(self, message: Incoming) -> str:
        if message.forwarded:
            return self._outside("forwarded", message.text)
        links = (
            found.rstrip(".,;:!?)'")
            for word in message.text.split()
            for found in _ADDRESS.findall(word[:2000])
        )
        transcript.add_links(self.db, self.records.conversation.id, links)
        return f"(edited) {message.text}" if message.edits else message.text

    def _quote(self, message: Incoming) -> str:
        assert message.quote
        quote, conversation = message.quote, self.records.conversation
        ours = (
            outbox.by_sent_id(self.db, conversation.platform, quote.id, conversation.chat)
            if quote.id
            else None
        )
        theirs = inbox.quoted(self.db, conversation.chat, quote.id)
        text = shorten(
            quote.text or (ours and ours.part.text) or (theirs and theirs.text) or "", LONGEST_QUOTE
        )
        own = (
            theirs.sender.id == message.sender.id and not theirs.forwarded
            if theirs
            else quote.author == "sender"
        )
        # In a group, others steer what Sayso says too.
        from_sayso = (ours or quote.author == "sayso") and not message.chat.is_group
        if not text:
            return ""
        return enclose("quoted", text) if own or from_sayso else self._outside("quoted", text)

    def _outside(self, tag: str, text: str) -> str:
        findings = scan(text)
        self.taint = max(self.taint, Taint.FLAGGED if findings else Taint.OUTSIDE)
        if findings:
            self.records.flag(self.db, say(f"source_{tag}"), findings)
        return enclose(tag, f"{WARNING}\n{text}" if findings else text)

    def _attachment(self, file: Description, limit: int) -> str:
        conversation, number = self.records.conversation, None
        self.taint = max(self.taint, file.taint)
        for notice in file.notices:
            outbox.tell(self.db, conversation, notice)
        if file.findings:
            self.records.flag(self.db, file.name, file.findings)
        if file.file:
            number = attachments.add(
                self.db,
                conversation.id,
                Kept(name=file.name, file=file.file, text=file.text, taint=file.taint),
            )
        return file.line(limit, number)
