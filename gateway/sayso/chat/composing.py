"""Makes the model's user message out of what a person sent."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from zoneinfo import ZoneInfo

from sayso.api.messages import Incoming, Quote
from sayso.api.tools import Scope
from sayso.gate.output import shorten
from sayso.gate.records import Records
from sayso.media.description import Description, with_caption
from sayso.media.pipeline import Media
from sayso.screening import enclose, scan
from sayso.screening.injection import WARNING
from sayso.store import Db, attachments, conversations, inbox, links, outbox, transcript
from sayso.store.attachments import Kept
from sayso.store.outbox import StoredPart
from sayso.store.transcript import Taint
from sayso.wording import say

LONGEST_QUOTE = 2000
LEAST_PER_ATTACHMENT = 800
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
REPLY_TO = "The user replies to this earlier attachment"
REPLY_TO_UNKNOWN = "[The user replies to an attachment whose content is not at hand.]"

_ADDRESS = re.compile(r"(?:https?://[^\s<>\"]+|\b(?:[\w-]+\.)+[a-z]{2,}(?:/[^\s<>\"]*)?)", re.IGNORECASE)


async def read_attachments(
    media: Media, adapter: object, scope: Scope, messages: Sequence[Incoming], model: str
) -> list[Description]:
    language = scope.person.language
    return await asyncio.gather(
        *(
            media.take_in(adapter, file, language, forwarded=it.forwarded, model=model)
            for it in messages
            for file in it.attachments
        )
    )


def stamp(moment: float, timezone: str) -> str:
    local = datetime.fromtimestamp(moment, ZoneInfo(timezone))
    return f"[{WEEKDAYS[local.weekday()]} {local:%Y-%m-%d %H:%M} {timezone}]"


def links_in(text: str) -> list[str]:
    return [found.rstrip(".,;:!?)'") for word in text.split() for found in _ADDRESS.findall(word[:2000])]


@dataclass
class Composer:
    """Builds the text of a user message, and collects the taint of all that goes into it.

    It runs in the transaction that begins the turn.
    """

    db: Db
    records: Records
    room: int
    """Characters for the text of all attachments together."""
    taint: Taint = Taint.NONE

    def compose(self, messages: Sequence[Incoming], files: Sequence[Description]) -> str:
        quotes = [
            line for it in messages if it.quote for line in (*self._quoted_files(it.quote), self._quote(it))
        ]
        words = "\n".join(self._words(message) for message in messages if message.text.strip())
        limit = max(self.room // max(len(files), 1), LEAST_PER_ATTACHMENT)
        brought_by = [message.message_id for message in messages for _ in message.attachments]
        lines = [self._attachment(file, limit, its) for file, its in zip(files, brought_by, strict=True)]
        body = with_caption(lines, words) if files else words
        return self.records.redactor.own("\n".join(filter(None, [*quotes, body])))

    def _words(self, message: Incoming) -> str:
        if message.forwarded:
            return self._outside("forwarded", message.text)
        links.add_written(self.db, self.records.conversation.id, links_in(message.text))
        return f"(edited) {message.text}" if message.edits else message.text

    def _quoted_files(self, quote: Quote) -> list[str]:
        """A reply to a picture or a file says which one is meant, and repeats its text."""
        conversation = self.records.conversation
        kept = attachments.of_message(self.db, conversation.id, quote.id)
        if not kept:
            theirs = inbox.quoted(self.db, conversation.chat, quote.id)
            return [REPLY_TO_UNKNOWN] if theirs and theirs.attachments else []
        for it in kept:
            self._meet(it.taint)
        limit = max(LONGEST_QUOTE // len(kept), LEAST_PER_ATTACHMENT)
        described = (Description(REPLY_TO, (it.name, f"id={it.id}"), "Text", it.text) for it in kept)
        return [file.line(limit, it.id) for file, it in zip(described, kept, strict=True)]

    def _quote(self, message: Incoming) -> str:
        assert message.quote
        quote, conversation = message.quote, self.records.conversation
        ours = self._ours(quote)
        theirs = inbox.quoted(self.db, conversation.chat, quote.id)
        text = shorten(
            quote.text or (ours and ours.part.text) or (theirs and theirs.text) or "", LONGEST_QUOTE
        )
        own = (
            theirs.sender.id == message.sender.id and not theirs.forwarded
            if theirs
            else quote.author == "sender"
        )
        added = self._taint_of(ours) if ours else Taint.NONE
        # In a group, others steer what Sayso says too.
        from_sayso = ours and not added and not message.chat.is_group
        if not text:
            return ""
        self._meet(added)
        return enclose("quoted", text) if own or from_sayso else self._outside("quoted", text)

    def _meet(self, taint: Taint) -> None:
        self.taint = max(self.taint, taint.beside(self.taint))

    def _ours(self, quote: Quote) -> StoredPart | None:
        """The quoted message, if Sayso sent it. The message that started a thread is in the parent chat."""
        here = self.records.conversation
        around = conversations.find_chat(self.db, here.platform, replace(here.place, thread=""))
        chat = around if quote.id == here.thread else here.chat
        return outbox.by_sent_id(self.db, here.platform, quote.id, chat) if quote.id and chat else None

    def _taint_of(self, ours: StoredPart) -> Taint:
        """The taint that quoting one of Sayso's messages adds.

        That message may repeat outside text which has since left the context, as it does after /new.
        """
        own, inherited = Taint(ours.taint), Taint(ours.inherited)
        present = transcript.taint_of_context(self.db, self.records.conversation)
        return own if inherited.beside(present) <= present else max(own, inherited.beside(own))

    def _outside(self, tag: str, text: str) -> str:
        findings = scan(text)
        self._meet(Taint.FLAGGED if findings else Taint.OUTSIDE)
        if findings:
            self.records.flag(self.db, say(f"source_{tag}"), findings)
        return enclose(tag, f"{WARNING}\n{text}" if findings else text)

    def report(self, file: Description) -> None:
        """Tell the person what there is to say about an attachment."""
        for notice in file.notices:
            outbox.tell(self.db, self.records.conversation, notice)
        if file.findings:
            self.records.flag(self.db, file.name, file.findings)

    def _attachment(self, file: Description, limit: int, message_id: str) -> str:
        self._meet(file.taint)
        self.report(file)
        kept = Kept(
            name=file.name, file=file.file, text=file.whole_text, taint=file.taint, message_id=message_id
        )
        return file.line(
            limit, attachments.add(self.db, self.records.conversation.id, kept) if file.file else None
        )
