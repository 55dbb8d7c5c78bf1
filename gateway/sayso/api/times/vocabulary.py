"""The English and German words for times, as patterns for text in lower case."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from sayso.api.times.schedule import DAY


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
    "wednesday|mittwoch|weds?|mi",
    "thursday|donnerstag|thurs?|thu|do",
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
PERIOD = Terms(
    {"months?|monat(?:en|e?s|e)?": 1, "quarters?|quartal(?:en|s|e)?": 3, "years?|yrs?|jahr(?:en|e?s|e)?": 12}
)
"""In months."""
FROM_THE_END = Terms({"last": -1, "penultimate": -2, "antepenultimate": -3})
DAYS_AHEAD = Terms({"today|heute|tonight": 0, "day after tomorrow|übermorgen": 2, "tomorrow|morgen": 1})

EVERY = "(?:every|each|jede[nrs]?|alle)"
NEXT = "(?:next|coming|nächste[nrsm]?|kommende[nrsm]?)"
LAST = "(?:last|past|letzte[nrsm]?|vergangene[nrsm]?)"
THIS = "(?:this|diese[nrsm]?)"
STARTING = "(?:(?:starting|beginning)(?: from| with)?|from|ab|beginnend(?: mit)?)"
EARLY = "(?:mornings?|morgens|früh|vormittags?)"
MIDDAY = "mittags"
LATE = "(?:afternoons?|evenings?|nachmittags?|abends?)"
NIGHT = "(?:nights?|nachts?)"
FILLERS = {
    *("at", "on", "the", "of", "in", "and", "this", "o'clock"),
    *("um", "am", "und", "den", "dem", "der", "im", "des", "uhr"),
}

JOINTS = r"(?<=\d)t(?=\d)|(?:(?<=tag)|(?<=woch))(?=abend|mittag|nachmittag|vormittag|früh)"
"""Where two words are written as one: `2030-05-17T14:00`, `Freitagabend`."""

_HOURS = {hour: rf"(?:{hour}|{'one|eins' if hour == 1 else word})" for word, hour in NUMBER.meanings.items()}
_PARTS_OF_AN_HOUR = {
    "half(?: past)?": 30,
    "halb": -30,
    "(?:a )?quarter past|viertel nach": 15,
    "(?:a )?quarter to|viertel vor|dreiviertel": -15,
}
"""In minutes from the hour that follows. "Half 7" is 7:30, but "halb 7" is 6:30."""
_SMALL_HOUR = "|".join(_HOURS[it] for it in range(1, 7))
SMALL_HOUR_IN_WORDS = (
    rf"\b(?:(?:{'|'.join(_PARTS_OF_AN_HOUR)}) |(?:at|um) (?!\d))(?:{_SMALL_HOUR})\b(?![:.]\d| {UNIT}\b)"
)
"""Whoever says "half 3" seldom means the night, unless they add a `PART_OF_THE_DAY`."""
PART_OF_THE_DAY = rf"[ap]\.?m\b|{EARLY}|{MIDDAY}|{LATE}|{NIGHT}|nite"

HURRIED = {
    "tmrw?|tmw|2moro|2morrow|tomoz|tomm?orr?ow": "tomorrow",
    "tonite|2nite|2night": "tonight",
    "evry": "every",
    "heut": "heute",
    "ner": "einer",
    "first thing": "morning",
    "(?:around|about|roughly|approx|gegen|etwa|ungefähr|circa)(?= )": "",
    r"(\d|[ap]m)[ -]?ish": r"\1",
    r"(1[0-2]|0?[1-9])([0-5]\d) ?([ap]m)": r"\1:\2\3",
    "(?:a )?couple(?: of)?": "2",
    "(?:an|one) hour and a half|(?:anderthalb|eineinhalb) stunden": "90 minutes",
    "(?:the|am) (day|week|tag)(?= before| vor)": r"1 \1",
    **{
        f"(?:{part}) {word}(?![:.]\\d| (?:{UNIT})\\b)": f"{(hour - (minutes < 0)) or 12}:{minutes % 60}"
        for part, minutes in _PARTS_OF_AN_HOUR.items()
        for hour, word in _HOURS.items()
    },
    **{f"(at|um) {word}(?![:.]\\d)": rf"\1 {hour}" for hour, word in _HOURS.items()},
}
"""How people type on a phone. These are spelled out first."""

SYNONYMS = {
    "once (?=at|on|in)|einmal (?=um|am|in)": "",
    "later|später": "from now",
    "half an hour|(?:einer )?halben? stunde": "30 minutes",
    "(?:a )?quarter (?:of an )?hour|(?:einer )?viertelstunde": "15 minutes",
    "noon|midday|mittag": "12:00",
    "midnight|mitternacht": "00:00",
    "tonight": "today night",
    "hourly|stündlich": "every hour",
    "daily|everyday|täglich": "every day",
    "nightly": "every night",
    "jeden morgen": "every morning",
    "heute morgen": "today morning",
    f"every other|every second(?= (?:{UNIT}|{WEEKDAY})\\b)|jede[n]? zweiten?": "every 2",
    "weekdays?|workdays?|werktags?|wochentags?": "every mon-fri",
    "weekends|wochenends": "every sat-sun",
    "weekend|wochenende": "sat-sun",
}

_ENGLISH = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth twenty.first twenty.second twenty.third "
    "twenty.fourth twenty.fifth twenty.sixth twenty.seventh twenty.eighth twenty.ninth thirtieth thirty.first"
)
_GERMAN = (
    "erste zweite dritte vierte fünfte sechste siebte achte neunte zehnte elfte zwölfte dreizehnte vierzehnte "
    "fünfzehnte sechzehnte siebzehnte achtzehnte neunzehnte zwanzigste einundzwanzigste zweiundzwanzigste "
    "dreiundzwanzigste vierundzwanzigste fünfundzwanzigste sechsundzwanzigste siebenundzwanzigste "
    "achtundzwanzigste neunundzwanzigste dreißigste einunddreißigste"
)
_ORDINALS = list(enumerate(zip(_ENGLISH.split(), _GERMAN.split(), strict=True), 1))

MONTH_SYNONYMS = {
    "(monat|quartal|jahre)s(ende|anfang|beginn|mitte|letzte[nr]?|erste[nr]?)": r"\2 des \1s",
    "(month|quarter|year)[ -]end": r"end of the \1",
    "(?:second|2nd|next)[ -](?:to[ -])?last|last but one|(?:vor|zweit)letzte[nrm]?": "penultimate",
    "(?:third|3rd)[ -](?:to[ -])?last|drittletzte[nrm]?": "antepenultimate",
    "final|letzte[nrm]?": "last",
    "(?:zum )?(?:end(?= of)|ende|ultimo)": "last day",
    "(?:start|beginning)(?= of)|(?:zu[m]? )?(?:anfang|beginn)": "1st day",
    "middle(?= of)|(?:zur )?mitte": "15th day",
    "zum|eines(?= jeden)": "",
    "jeweils|immer|always": "every",
    "(?:working|business|work|week) ?day|(?:werk|arbeits|wochen)tag": "businessday",
    # "Twenty-second" has to go ahead of "second", and "every second" alone stays an interval.
    **{f"(?:{en}|{de}[nrms]?)(?<!^every second$)": f"{nth}th" for nth, (en, de) in reversed(_ORDINALS)},
    r"(in|every) (\d+) ?mos?": r"\1 \2 months",
    "from today|heute(?= in)": "",
    "(months?|years?)'s? time": r"\1",
    "every other": "every 2",
    "(?:once|einmal) (?:a|per|every|im|pro) (month|quarter|year|monat|quartal|jahr)": r"every \1",
    "(?:a|one) year and a half|(?:anderthalb|eineinhalb) jahren?": "18 months",
    "half(?: a|-| )? ?year|(?:einem )?halbe[ns]? jahre?|halbjahr": "6 months",
    "(?:einem )?vierteljahr": "3 months",
    "half-yearly|semi-?annually|twice a year|halbjährlich": "every 6 months",
    "quarterly|vierteljährlich|quartalsweise": "every 3 months",
    "zweimonatlich": "every 2 months",
    "monthly|monatlich": "every month",
    "yearly|annually|jährlich": "every year",
}
"""For phrases that count in months. They are applied in this order, ahead of the others."""
CRON_NAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}
