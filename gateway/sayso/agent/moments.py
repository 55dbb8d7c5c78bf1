"""The times to offer for a reminder whose day has to come from an attachment, a file or a memory. Pure.

Asked for "9am on the day this is due", a small model passes on those very words, or makes a date up.
"""

import re

from sayso.agent import matching
from sayso.agent.guidebook import rule
from sayso.agent.progress import Progress
from sayso.api.times.vocabulary import DAYS_AHEAD, MONTH, NUMBER, UNIT, WEEKDAY

MOST_DATES = 8

_CLOCK = r"\d\d?(?::\d\d(?: ?[ap]m)?|(?:\.\d\d)? ?(?:[ap]m|uhr))"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_IN_NUMBERS = r"20\d\d-\d\d-\d\d|\d\d?\.\d\d?\.(?:20\d\d)?"
_DATE = rf"(?:{_DAY} (?:of )?{MONTH}\b|{MONTH} {_DAY}(?![:\d]))(?:,? 20\d\d)?|{_IN_NUMBERS}"
_EVENT = re.compile(rf"\b({_DATE})(?:[,\s]+(?:at |um |from |ab )?({_CLOCK}))?")
_OWN_CLOCK = re.compile(rf"\b{_CLOCK}|(?<=\bat )\d\d?\b|(?<=\bum )\d\d?\b")
_OWN_DAY = re.compile(
    rf"\b(?:{_DATE}|(?:{DAYS_AHEAD}|(?=\w{{3}}){WEEKDAY}s?|every|\w+ly|jede[nr]?|in \d+)\b)"
)
_LEAD = re.compile(
    rf"\b((?:\d+|half an|{NUMBER}) ?{UNIT}|the day|the week) (?:before?|b4|earlier|ahead|vorher|davor)\b"
)


def offered(progress: Progress, words: str) -> list[str]:
    """A time for each date in the message, its files and its memories.

    There are none if the wish's `words` name a day themselves, or do not refer to one.
    """
    words = words.lower()
    lead, clock = _LEAD.search(words), _OWN_CLOCK.search(words)
    if _OWN_DAY.search(words) or not (lead or re.search(rule("another_time"), words)):
        return []
    events = list(dict.fromkeys(_EVENT.findall(_sources(progress).lower().replace("\\n", "\n"))))
    times = [f"{date} {clock[0] if clock else its}" for date, its in events if clock or its]
    return [f"{lead[1]} before {it}" if lead else it for it in times] if len(events) <= MOST_DATES else []


def _sources(progress: Progress) -> str:
    """The text to search for dates. Of a file, only the lines that the request is about count, if there are any."""
    lines = ("\n".join(matching.best_lines(progress.request, it)) or it for it in progress.texts.values())
    message = progress.opening.partition("\n")[2]
    return message if progress.has_attachment else "\n".join([message, *progress.memories, *lines])
