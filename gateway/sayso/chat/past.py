"""The `Past` that plugins read. It takes apart again what `composing` has put together."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from sayso.api.messages import Address
from sayso.api.past import PastChat, Said
from sayso.api.tools import Scope
from sayso.config import Config
from sayso.store import Store, past

_STAMP = re.compile(r"\[\w+ (\d{4}-\d\d-\d\d \d\d:\d\d) ([^\]\s]+)\]")
_ENCLOSED = re.compile(r"<(quoted|forwarded)>\n(.*?)\n</\1>", re.DOTALL)
_ATTACHMENT = re.compile(r'^\[[A-Z][^\]\n]*\](?= \w+: "| \[| Caption: |$).*?(?: Caption: |$)', re.MULTILINE)


@dataclass(frozen=True)
class StoredPast:
    """Gives plugins read access to what was said in earlier chats."""

    _config: Config
    _store: Store

    def since(self, after: int, limit: int) -> Sequence[Said]:
        return [said for text in past.since(self._store.db, after, limit) for said in _said_in(text)]

    def chats(self, scope: Scope) -> Sequence[PastChat]:
        if scope.address.chat.is_group:
            return ()
        named = self._config.people.get(scope.person.id)
        account = f"{scope.address.platform}:{scope.address.sender.id}"
        ids = [scope.person.id, account, *(named.accounts if named else ())]
        return [_view(it) for it in past.chats_of(self._store.db, ids)]

    def chat(self, number: int) -> PastChat | None:
        row = past.chat(self._store.db, number)
        return _view(row) if row else None


def _view(row: past.PastChatRow) -> PastChat:
    address = Address(row.platform, row.place, row.sender)
    return PastChat(row.id, address, row.person, row.active_at, row.latest, row.before_context)


def _said_in(text: past.Text) -> Iterator[Said]:
    """Split a stored text by who said it. It yields at least one item, even if empty, so that paging advances."""
    whole = Said(text.id, text.chat, "sayso", text.content, _sent_at(text), text.taint, text.name, text.tools)
    if not text.role:  # The only attachment without taint is a person's own voice note.
        yield replace(whole, by="outside" if text.taint else "person")
    elif text.role == "assistant" or not _STAMP.match(
        text.content
    ):  # Without a stamp, it is a note of Sayso's.
        yield whole
    else:
        own, outside = _take_apart(text.content.partition("\n")[2], tainted=bool(text.taint))
        if outside:
            yield replace(whole, by="outside", text=outside)
        yield replace(whole, by="person", text=own, taint=0)


def _take_apart(message: str, *, tainted: bool) -> tuple[str, str]:
    """A person's own words, and those of others. Attachments are left out, since they come on their own."""
    enclosed = [text for _, text in _ENCLOSED.findall(message)]
    own = _ENCLOSED.sub("", message)
    if tainted or 'Transcript: "' in own:
        own = _ATTACHMENT.sub("", own)
    if tainted and own == message:
        return "", message  # Nothing shows where the outside text ends.
    return own.strip(), "\n".join(enclosed) if tainted else ""


def _sent_at(text: past.Text) -> float:
    """The stamp tells when a message was written, which after an outage is long before it arrived."""
    if stamp := _STAMP.match(text.content if text.role == "user" else text.opening):
        with suppress(ZoneInfoNotFoundError):
            minute = datetime.fromisoformat(stamp[1]).replace(tzinfo=ZoneInfo(stamp[2])).timestamp()
            return min(text.received_at, minute + 59.999)
    return text.received_at
