"""Whether a message answers a request. It runs in the transaction that stores the message."""

import re
from dataclasses import dataclass

from sayso.api.messages import Chat, Incoming
from sayso.store import Db, conversations, outbox, requests, threads
from sayso.store.conversations import Conversation
from sayso.store.outbox import StoredPart
from sayso.store.requests import StoredRequest
from sayso.wording import say

_MEANINGS = {
    **dict.fromkeys(["1", "yes", "y", "ok", "okay", "approve", "ja", "j", "genehmigen", "👍"], "approve"),
    **dict.fromkeys(["2", "no", "n", "deny", "nein", "ablehnen", "👎"], "deny"),
    "3": "third",
}
_DECORATION = re.compile("[\\s.!)\ufe0f\u20e3\U0001f3fb-\U0001f3ff]")  # also keycaps and skin tones
_COMMAND = re.compile(r"/(\w+)(?:(?:[ \t]*\r?\n|\s+)(.*))?", re.DOTALL | re.ASCII)


def command_in(message: Incoming) -> tuple[str, str] | None:
    """The name and the rest of a command that the sender typed just now."""
    typed = not (message.forwarded or message.edits or message.attachments)
    found = _COMMAND.fullmatch(message.text.strip()) if typed else None
    return (found[1].lower(), found[2] or "") if found else None


def meaning(message: Incoming) -> str | None:
    """`approve`, `deny` or `third` for a bare answer such as " 1. ", "1️⃣" or "Ja!"."""
    if message.forwarded or message.edits or message.attachments:
        return None
    if message.reaction:
        emoji = _DECORATION.sub("", message.reaction.emoji)
        return _MEANINGS[emoji] if emoji in ("👍", "👎", "1", "2", "3") else None
    return _MEANINGS.get(_DECORATION.sub("", message.text).lower()) if len(message.text) < 30 else None


@dataclass(frozen=True)
class Answering:
    """Looks at one incoming message, and closes the request that it answers, if there is one."""

    db: Db
    conversation: Conversation
    """The sender's foreground conversation."""
    message: Incoming
    received_at: float

    def handle(self) -> bool:
        """True if the message was an answer, or an attempt at one, and needs nothing more."""
        message = self.message
        name, rest = command_in(message) or ("", "")
        if message.press:
            self._answer(message.press.code, message.press.choice)
        elif name in ("approve", "deny") and rest:
            self._answer(rest.strip("#[] \t\r\n").lower(), name)
        elif word := name if name in ("approve", "deny") else meaning(message):
            return self._bare(word) or self._nothing_open(name)
        else:
            return False
        return True

    def withdraw_if_corrected(self) -> None:
        """Anything else that the requester writes after seeing a foreground request withdraws it."""
        request = requests.open_in(self.db, self.conversation.id)
        if request and self._written_after(request.shown_at):
            requests.close(self.db, request, "withdrawn")

    def _bare(self, word: str) -> bool:
        """Take a yes or no that comes without a request's code. False means that it is an ordinary message.

        It counts if it quotes a request or reacts to one, or if the person's only open request is the last
        thing that Sayso said. Otherwise their open requests are shown again.
        """
        db, message, chat = self.db, self.message, self.conversation.chat
        target = message.reaction.target if message.reaction else message.quote and message.quote.id
        said_in = chat
        if target == message.chat.thread:  # The message that started a thread is in the parent chat.
            said_in = conversations.find_chat(db, self.conversation.platform, Chat(message.chat.id)) or chat
        quoted = outbox.by_sent_id(db, self.conversation.platform, target, said_in) if target else None
        if quoted and quoted.kind == "request" and quoted.subject:
            self._answer(quoted.subject, word)
            return True
        waiting = requests.open_for(db, chat, self.conversation.person)
        if message.reaction or not waiting:
            return False
        if (
            len(waiting) == 1
            and not message.quote
            and self._is_last_said(waiting[0], outbox.last_said(db, chat))
        ):
            self._answer(waiting[0].code, word)
        else:
            outbox.tell(db, self.conversation, say("answer_ambiguous"))
            for request in waiting:
                self._show_again(request)
        return True

    def _nothing_open(self, command: str) -> bool:
        if command:
            outbox.tell(self.db, self.conversation, say("no_open_request"))
        return bool(command)

    def _answer(self, code: str, choice: str) -> None:
        db, here = self.db, self.conversation
        requests.expire_due(db)
        request = requests.get(db, code)
        asked = request and conversations.get(db, request.conversation)
        if not request or not asked or not threads.are_linked(here, asked):
            outbox.tell(db, here, say("request_unknown", code=code[:20]))
        elif asked.person != here.person:
            outbox.tell(db, here, say("request_not_yours", code=code))
        elif request.state != "open":
            outbox.tell(db, here, say("request_closed", code=code, outcome=request.card.outcome))
        elif (
            _choice(request, choice) != _choice(request, "deny")
            and not request.shown_at
            and outbox.lacks_details(db, code)
        ):
            outbox.tell(db, here, say("request_not_whole", code=code))
        elif key := _choice(request, choice):
            requests.close(db, request, "answered", key)
        else:
            self._show_again(request)

    def _show_again(self, request: StoredRequest) -> None:
        outbox.add(self.db, conversations.get(self.db, request.conversation), "request", subject=request.code)

    def _is_last_said(self, request: StoredRequest, last: StoredPart | None) -> bool:
        if not last or (last.kind, last.subject) != ("request", request.code):
            return False
        return outbox.is_whole(self.db, last.message) and self._written_after(last.sent_at)

    def _written_after(self, shown_at: float | None) -> bool:
        """Whether the message was written after `shown_at`, by Sayso's clock and by the platform's.

        A platform that counts in whole seconds gets the benefit of the doubt within that second.
        """
        if shown_at is None or self.received_at < shown_at:
            return False
        sent_at = self.message.sent_at
        return sent_at is None or sent_at + (sent_at % 1 == 0) > shown_at


def _choice(request: StoredRequest, given: str) -> str | None:
    """Yes is the first choice and no the second, whatever a request calls them."""
    keys = [choice.key for choice in request.card.choices]
    by_position = dict(zip(("approve", "deny", "third"), keys, strict=False))
    return given if given in keys else by_position.get(given)
