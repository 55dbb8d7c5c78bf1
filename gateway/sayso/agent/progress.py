"""A guided model's turn so far, as its messages show it. Pure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from sayso.agent import headings, matching
from sayso.api.models import Message, ToolCall

FOLLOWS_WITHIN = timedelta(minutes=15)

_HELD_BACK = re.compile(r"\[Sayso\]|.*\n(?:The user (?:denied|did not|stopped)|It did not run|Refused)")
_DATED = re.compile(r"\[\w+ (\d{4}-\d\d-\d\d \d\d:\d\d)")


def opens_a_turn(message: Message) -> bool:
    """Examples and corrections have no date."""
    return bool(_dated(message))


def is_error(result: Message) -> bool:
    return result.content.partition("\n")[2].startswith("Error: ")


@dataclass(frozen=True)
class Progress:
    """The person's latest message, and all that has come after it."""

    messages: Sequence[Message]
    before: Sequence[Message] = ()
    """The exchange to which this message may refer, if it is a recent one."""

    @classmethod
    def of(cls, messages: Sequence[Message]) -> "Progress":
        times = {at: datetime.fromisoformat(day[1]) for at, it in enumerate(messages) if (day := _dated(it))}
        *earlier, start = times or [len(messages)]
        if not earlier or times[start] - times[earlier[-1]] > FOLLOWS_WITHIN:
            return cls(messages[start:])
        return cls(messages[start:], messages[earlier[-1] : start])

    @property
    def is_follow_up(self) -> bool:
        return bool(self.before)

    @property
    def just_before(self) -> str:
        """The request and the answer of the exchange before, in lower case."""
        return f"{Progress(self.before).request} {self.before[-1].content.lower()}" if self.before else ""

    @property
    def tools_before(self) -> set[str]:
        return {call.name for it in self.before for call in it.calls}

    @property
    def invites_a_change(self) -> bool:
        """The exchange before was about a file or ended in a question, so that "oat milk" may be an order."""
        return any("file" in it for it in self.tools_before) or "?" in self.just_before[-80:]

    @property
    def opening(self) -> str:
        return self.messages[0].content if self.messages else ""

    @cached_property
    def words(self) -> str:
        """The person's own, on one line."""
        return " ".join(matching.own_words(self.opening, has_outside_text=True).replace("’", "'").split())

    @cached_property
    def request(self) -> str:
        return self.words.lower()

    @property
    def has_attachment(self) -> bool:
        return bool(matching.AN_ATTACHMENT.match(self.opening.partition("\n")[2]))

    @cached_property
    def files(self) -> dict[str, str]:
        """Those that came along with the message."""
        return headings.contents_in(self.opening)

    @cached_property
    def texts(self) -> dict[str, str]:
        """Those, and the files that have been read since."""
        read = ((call, result) for call, result in self.steps if call.name == "read_file")
        return self.files | {str(call.arguments.get("path")): result.content for call, result in read}

    @property
    def unread(self) -> list[str]:
        """The files that the message seems to be about, and that the model has not seen."""
        return [it for it in headings.unread_in(self.opening) if it not in self.texts]

    @property
    def fitting_reads(self) -> list[str]:
        """Of the files that have been read, those that hold a word of the request."""
        read = (it for it in self.texts if it not in self.files)
        return [it for it in read if matching.shares_more_than_a_name(self.request, it, self.texts[it])]

    @cached_property
    def memories(self) -> list[str]:
        """The facts and earlier words that came along with the message."""
        return headings.memories_in(self.opening)

    @property
    def points_to_the_past(self) -> bool:
        return "recall finds it" in self.opening.partition("\n")[0]

    @property
    def results(self) -> list[Message]:
        return [it for it in self.messages if it.role == "tool" and it.tool]

    @property
    def made(self) -> list[ToolCall]:
        return [call for call, _ in self.steps]

    @property
    def has_met_trouble(self) -> bool:
        """The last call has failed, a call did not run, or a step has gone back."""
        said = [it for it in self.messages[1:] if it.role != "assistant"]
        # A call that went back for its path or its content is to be made again, so that is no trouble.
        said = [it for it in said if not it.content.startswith("[Sayso] Not run")]
        return any(_HELD_BACK.match(it.content) for it in said) or any(map(is_error, said[-1:]))

    @cached_property
    def told(self) -> str:
        """The request, and all results and corrections."""
        return "\n".join([self.request, *(it.content for it in self.messages[1:] if it.role != "assistant")])

    @property
    def in_sight(self) -> str:
        """All that the model can go by, without dates and names of files."""
        return "\n".join([self.opening.partition("\n")[2], *self.files.values(), *self.memories, self.told])

    @cached_property
    def steps(self) -> list[tuple[ToolCall, Message]]:
        """The calls that have worked, each with its result."""
        calls = (call for it in self.messages for call in it.calls)
        answered = zip(calls, (it for it in self.messages if it.role == "tool"), strict=False)
        return [(call, it) for call, it in answered if not (is_error(it) or _HELD_BACK.match(it.content))]


def _dated(message: Message) -> re.Match[str] | None:
    return _DATED.match(message.content) if message.role == "user" else None
