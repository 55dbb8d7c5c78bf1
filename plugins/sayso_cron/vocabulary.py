"""The English and German words for times, as patterns for text in lower case."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from sayso_cron.schedule import DAY


@dataclass(frozen=True)
class Terms:
    """Patterns and what they stand for. In an f-string, it matches any of them."""

    meanings: Mapping[str, int]

    def __str__(self) -> str:
        return f"(?:{'|'.join(self.meanings)})"

    def __getitem__(self, word: str) -> int:
        return next(it for pattern, it in self.meanings.items() if re.fullmatch(pattern, word))


def _counted(*patterns: str, start: int) -> Terms:
    return Terms({pattern: number for number, pattern in enumerate(patterns, start)})


UNIT = Terms(
    {
        "seconds?|sekunden?|secs?|sek|s": 1,
        "minute[sn]?|mins?|m": 60,
        "hours?|stunden?|hrs?|std|h": 3600,
        "days?|tagen?|tag|d": DAY,
        "weeks?|wochen?|w": 7 * DAY,
    }
)
NUMBER = _counted(
    *("one|an?|eine[mnr]?", "two|zwei", "three|drei", "four|vier", "five|fünf", "six|sechs", "seven|sieben"),
    *("eight|acht", "nine|neun", "ten|zehn", "eleven|elf", "twelve|zwölf"),
    start=1,
)
WEEKDAY = _counted(
    "monday|montag|mon|mo",
    "tuesday|dienstag|tues?|di",
    "wednesday|mittwoch|wed|mi",
    "thursday|donnerstag|thurs|thu|do",
    "friday|freitag|fri|fr",
    "saturday|samstag|sonnabend|sat|sa",
    "sunday|sonntag|sun|so",
    start=1,
)
MONTH = _counted(
    *("january|januar|jan", "february|februar|feb", "march|märz|mar"),
    *("april|apr", "may|mai", "june|juni|jun"),
    *("july|juli|jul", "august|aug", "september|sept?"),
    *("october|oktober|oct|okt", "november|nov", "december|dezember|dec|dez"),
    start=1,
)
DAYS_AHEAD = Terms({"today|heute|tonight": 0, "day after tomorrow|übermorgen": 2, "tomorrow|morgen": 1})

EVERY = "(?:every|each|jede[nrs]?|alle)"
EARLY = "(?:mornings?|morgens|früh|vormittags?)"
MIDDAY = "mittags"
LATE = "(?:afternoons?|evenings?|nachmittags?|abends?)"
NIGHT = "(?:nights?|nachts?)"
FILLERS = {
    *("at", "on", "the", "of", "in", "and", "this", "o'clock"),
    *("um", "am", "und", "den", "im", "des", "uhr"),
}

JOINTS = r"(?<=\d)t(?=\d)|(?:(?<=tag)|(?<=woch))(?=abend|mittag|nachmittag|vormittag|früh)"
"""Where two words are written as one: `2030-05-17T14:00`, `Freitagabend`."""

SYNONYMS = {
    "once (?=at|on|in)|einmal (?=um|am|in)": "",
    "later|später": "from now",
    "half an hour|(?:einer )?halben? stunde": "30 minutes",
    "(?:einer )?viertelstunde": "15 minutes",
    "noon|midday|mittag": "12:00",
    "midnight|mitternacht": "00:00",
    "tonight": "today night",
    "hourly|stündlich": "every hour",
    "daily|everyday|täglich": "every day",
    "nightly": "every night",
    "jeden morgen": "every morning",
    "heute morgen": "today morning",
    "every other|jede[n]? zweiten?": "every 2",
    "weekdays?|workdays?|werktags?|wochentags?": "every mon-fri",
    "weekends|wochenends": "every sat-sun",
    "weekend|wochenende": "sat-sun",
    "monthly|monatlich": "every month",
    "yearly|annually|jährlich": "every year",
}
CRON_NAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}
