"""The parts that phrases of all kinds are made of: times of day, dates, weekdays and spans. Pure."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, time

from sayso.api.times import vocabulary as words
from sayso.api.times.vocabulary import MONTH, NUMBER, UNIT, WEEKDAY

USUAL_TIME = time(9)
QUANTITY = rf"\d+(?:[.,]\d+)?|{NUMBER}(?= )"

_AMOUNT = rf"({QUANTITY}) ?({UNIT})(?![^\W\d])"


@dataclass(frozen=True)
class Date:
    """As much of a date as was said."""

    day: int
    month: int | None = None
    year: int | None = None

    def matches(self, day: date) -> bool:
        return self.day == day.day and self.month in (None, day.month) and self.year in (None, day.year)


class Phrase:
    """Text from which the parts that are understood are taken out."""

    def __init__(self, text: str, synonyms: Mapping[str, str]) -> None:
        self._rest = reworded(re.sub(words.JOINTS, " ", text), synonyms)

    def has(self, pattern: str) -> bool:
        return bool(re.search(pattern, self._rest))

    def take(self, pattern: str) -> re.Match[str] | None:
        if found := re.search(rf"(?<!\w)(?:{pattern})(?!\w)", self._rest):
            self._rest = f"{self._rest[: found.start()]} {self._rest[found.end() :]}"
        return found

    def take_all(self, pattern: str) -> list[re.Match[str]]:
        return list(iter(lambda: self.take(pattern), None))

    def finish(self) -> None:
        if unknown := [it for it in re.findall(r"[\w':+-]+", self._rest) if it not in words.FILLERS]:
            raise ValueError(f"{' '.join(unknown)!r} is not understood")

    def take_span(self, *, needs_sign: bool) -> int:
        joint = "(?:,? and |,? und |,? ?)"
        found = self.take(rf"(in |after |nach |\+)?((?:{_AMOUNT}{joint})*{_AMOUNT})( from now)?")
        if not found:
            return 0
        if needs_sign and re.fullmatch(r"\d+ ?h", found[0]):
            raise ValueError(f"{found[0]!r} can be a time of day or a delay")
        amounts = re.findall(_AMOUNT, found[2])
        seconds = round(sum(number(count) * UNIT[unit] for count, unit in amounts))
        if not seconds:
            raise ValueError("the time span is zero")
        return seconds

    def take_date(self) -> Date | None:
        ordinal, year = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)", r"(?:,? (?P<year>\d{4}))?"
        forms = [
            r"(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)",
            r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})?",
            rf"(?<!:){ordinal}? ?(?:of )?(?P<month>{MONTH}){year}",
            rf"(?P<month>{MONTH})\.? {ordinal}?(?!:){year}",
            ordinal,
        ]
        if not (found := next(filter(None, map(self.take, forms)), None)):
            return None
        fields = found.groupdict()
        return Date(**{name: int(it) if it.isdigit() else MONTH[it] for name, it in fields.items() if it})

    def take_weekdays(self) -> tuple[frozenset[int], bool]:
        """The days, Monday being 1, and whether they are named as a habit: "Mondays", "montags"."""
        found = self.take_all(rf"({WEEKDAY})(s)?(?:(?: ?- ?| to | through | bis )({WEEKDAY})s?)?")
        spans = [(WEEKDAY[it[1]], WEEKDAY[it[3] or it[1]]) for it in found]
        days = {(first + step - 1) % 7 + 1 for first, last in spans for step in range((last - first) % 7 + 1)}
        return frozenset(days), any(it[2] for it in found)

    def take_times(self) -> tuple[time, ...]:
        early, midday, late, night = map(self.take, (words.EARLY, words.MIDDAY, words.LATE, words.NIGHT))
        # "9 am" is English, but in "um 9 am Montag" the word is German.
        clock = r"(?<![/-])(um )?(\d\d?)(?:[:.](\d\d)(?::(\d\d))?)?(?(1)|(?: ?([ap])\.?m)?)(?: ?uhr)?"
        times = set()
        for found in self.take_all(clock):
            hour, minute, second = (int(it or 0) for it in found.group(2, 3, 4))
            if found[5] and hour <= 12:
                hour = hour % 12 + (12 if found[5] == "p" else 0)
            elif (midday and hour < 6) or (late and hour < 12) or (night and 6 <= hour <= 12):
                hour += 12
            times.add(time(0 if hour == 24 else hour, minute, second))
        if not times and (midday or late or night):
            raise ValueError("the time of day is missing")
        return tuple(sorted(times)) or ((USUAL_TIME,) if early else ())


def reworded(text: str, synonyms: Mapping[str, str]) -> str:
    for pattern, plain in synonyms.items():
        text = re.sub(rf"\b(?:{pattern})\b", plain, text)
    return text


def number(written: str) -> float:
    return float(written.replace(",", ".")) if written[0].isdigit() else NUMBER[written]
