"""From "19:30", "in 20 minutes" or "every Monday at 9" to a schedule. Pure.

Every word has to be understood. A reminder at a guessed time is worse than a question.
"""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from cronsim import CronSimError

from sayso import ToolError
from sayso_cron import vocabulary as words
from sayso_cron.schedule import DAY, Schedule, later, next_match
from sayso_cron.vocabulary import DAYS_AHEAD, EVERY, MONTH, NUMBER, UNIT, WEEKDAY

EXAMPLES = (
    'Write `when` like "19:30", "in 20 minutes", "tomorrow 08:00", "2030-05-17 14:00", '
    '"every day 07:00", "every Monday 09:00", "every 2 hours" or "30 7 * * 1-5".'
)
USUAL_TIME = time(9)
SHORTEST_INTERVAL = 60
HORIZON = 8 * 366  # days, which hold a 29 February

_CRON = re.compile(r"(?:0 )?((?:[\d*][\d*,/-]* ){2}[\d*?l]\S* \S+ \S+)")
_ISO = re.compile(r"\d{4}-\d\d-\d\d[t ]\d\d:\d\d(?::\d\d(?:\.\d+)?)? ?(?:z|[+-]\d\d:?\d\d)")
_AMOUNT = rf"(\d+(?:[.,]\d+)?|{NUMBER}(?= )) ?({UNIT})(?![^\W\d])"


class _Phrase:
    """Text from which the parts that are understood are taken out."""

    def __init__(self, text: str) -> None:
        self._rest = re.sub(words.JOINTS, " ", text)
        for pattern, plain in words.SYNONYMS.items():
            self._rest = re.sub(rf"\b(?:{pattern})\b", plain, self._rest)

    def take(self, pattern: str) -> re.Match[str] | None:
        if found := re.search(rf"(?<!\w)(?:{pattern})(?!\w)", self._rest):
            self._rest = f"{self._rest[: found.start()]} {self._rest[found.end() :]}"
        return found

    def take_all(self, pattern: str) -> list[re.Match[str]]:
        return list(iter(lambda: self.take(pattern), None))

    def finish(self) -> None:
        if unknown := [it for it in re.findall(r"[\w':+-]+", self._rest) if it not in words.FILLERS]:
            raise ValueError(f"{' '.join(unknown)!r} is not understood")


@dataclass(frozen=True)
class _Date:
    day: int
    month: int | None = None
    year: int | None = None

    def matches(self, day: date) -> bool:
        return self.day == day.day and self.month in (None, day.month) and self.year in (None, day.year)


@dataclass(frozen=True)
class _Parts:
    repeats: bool
    span: int
    """Seconds: the interval, or else the distance from now."""
    days_ahead: int | None
    date: _Date | None
    weekdays: frozenset[int]
    times: tuple[time, ...]
    not_today: bool


def understand(written: str, now: float, zone: ZoneInfo) -> Schedule:
    """Raises `ToolError` with a correction for the model."""
    text = " ".join(written.lower().split())
    try:
        schedule = _schedule(words.CRON_NAMES.get(text, text), now, zone)
        datetime.fromtimestamp(schedule.start, zone)
    except (ValueError, OverflowError, OSError, CronSimError) as error:
        raise ToolError(f"Nothing was scheduled: {error}. {EXAMPLES}") from None
    if schedule.start <= now:
        clock = datetime.fromtimestamp(now, zone)
        raise ToolError(f"Nothing was scheduled: that time has passed. It is now {clock:%A %Y-%m-%d %H:%M}.")
    return schedule


def _schedule(text: str, now: float, zone: ZoneInfo) -> Schedule:
    if expression := _CRON.fullmatch(text):
        return _cron(expression[1].replace("?", "*"), now, zone)
    if _ISO.fullmatch(text):
        return Schedule(datetime.fromisoformat(re.sub(r" (?=[Z+-])", "", text.upper())).timestamp())
    if text.isdecimal():
        raise ValueError(f"{text} can be a time of day or a delay")
    zone_names = zone.key, datetime.fromtimestamp(now, zone).tzname() or ""
    own_zone = "|".join(re.escape(name.lower()) for name in zone_names)
    parts = _parts(_Phrase(re.sub(rf"\b(?:{own_zone})$", "", text)))
    return _repeating(parts, now, zone) if parts.repeats else Schedule(_once(parts, now, zone))


def _parts(phrase: _Phrase) -> _Parts:
    calendar = phrase.take(rf"(?:{EVERY} )(?:(month|monat)|year|jahr)|(?:of the|im|des) (month|monats?)")
    day = _date(phrase, bare=bool(calendar))
    yearly = bool(calendar and not calendar.lastindex)  # Only the words for a month are in groups.
    if calendar and (not day or bool(day.month) != yearly):
        raise ValueError('name the day, as in "every month on the 1st" or "every year on 17 May"')
    days_ahead = phrase.take(str(DAYS_AHEAD))
    weekly = phrase.take("weekly|wöchentlich")
    single = phrase.take(rf"{EVERY} ({UNIT})")
    every = phrase.take_all(EVERY)
    span = UNIT[single[1]] if single else _span(phrase, needs_sign=not every)
    if every and re.search(rf"{EVERY} \d+ {WEEKDAY}s?\b", every[0].string):
        raise ValueError('say how many weeks, as in "every 2 weeks on Monday"')
    weekdays, plural = _weekdays(phrase)
    not_today = phrase.take("next|coming|nächste[nr]?|kommende[nr]?") if weekdays else None
    times = _times(phrase)
    phrase.finish()
    if days_ahead and times and times[0].hour < 6 and re.search(rf"\b{words.NIGHT}", days_ahead.string):
        raise ValueError("a night has two dates, so name the date")
    return _Parts(
        repeats=bool(single or every or weekly or plural or (calendar and re.match(EVERY, calendar[0]))),
        span=span or (7 * DAY if weekly else 0),
        days_ahead=DAYS_AHEAD[days_ahead[0]] if days_ahead else None,
        date=day,
        weekdays=weekdays,
        times=times,
        not_today=bool(not_today),
    )


def _span(phrase: _Phrase, *, needs_sign: bool) -> int:
    joint = "(?:,? and |,? und |,? ?)"
    found = phrase.take(rf"(in |after |nach |\+)?((?:{_AMOUNT}{joint})*{_AMOUNT})( from now)?")
    if not found:
        return 0
    if needs_sign and re.fullmatch(r"\d+ ?h", found[0]):
        raise ValueError(f"{found[0]!r} can be a time of day or a delay")
    amounts = re.findall(_AMOUNT, found[2])
    seconds = round(sum(_number(count) * UNIT[unit] for count, unit in amounts))
    if not seconds:
        raise ValueError("the time span is zero")
    return seconds


def _number(written: str) -> float:
    return float(written.replace(",", ".")) if written[0].isdigit() else NUMBER[written]


def _date(phrase: _Phrase, *, bare: bool) -> _Date | None:
    ordinal, year = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)", r"(?:,? (?P<year>\d{4}))?"
    forms = [
        r"(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)",
        r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})?",
        rf"(?<!:){ordinal}? ?(?:of )?(?P<month>{MONTH}){year}",
        rf"(?P<month>{MONTH})\.? {ordinal}?(?!:){year}",
        ordinal,
    ]
    if bare:
        forms.append(r"day (?P<day>\d\d?)")
    if not (found := next(filter(None, map(phrase.take, forms)), None)):
        return None
    fields = found.groupdict()
    return _Date(**{name: int(it) if it.isdigit() else MONTH[it] for name, it in fields.items() if it})


def _weekdays(phrase: _Phrase) -> tuple[frozenset[int], bool]:
    """The days, Monday being 1, and whether they are named as a habit: "Mondays", "montags"."""
    found = phrase.take_all(rf"({WEEKDAY})(s)?(?:(?: ?- ?| to | through | bis )({WEEKDAY})s?)?")
    spans = [(WEEKDAY[it[1]], WEEKDAY[it[3] or it[1]]) for it in found]
    days = {(first + step - 1) % 7 + 1 for first, last in spans for step in range((last - first) % 7 + 1)}
    return frozenset(days), any(it[2] for it in found)


def _times(phrase: _Phrase) -> tuple[time, ...]:
    early, midday, late, night = map(phrase.take, (words.EARLY, words.MIDDAY, words.LATE, words.NIGHT))
    # "9 am" is English, but in "um 9 am Montag" the word is German.
    clock = r"(?<![/-])(um )?(\d\d?)(?:[:.](\d\d)(?::(\d\d))?)?(?(1)|(?: ?([ap])\.?m)?)(?: ?uhr)?"
    times = set()
    for found in phrase.take_all(clock):
        hour, minute, second = (int(it or 0) for it in found.group(2, 3, 4))
        if found[5] and hour <= 12:
            hour = hour % 12 + (12 if found[5] == "p" else 0)
        elif (midday and hour < 6) or (late and hour < 12) or (night and 6 <= hour <= 12):
            hour += 12
        times.add(time(0 if hour == 24 else hour, minute, second))
    if not times and (midday or late or night):
        raise ValueError("the time of day is missing")
    return tuple(sorted(times)) or ((USUAL_TIME,) if early else ())


def _once(parts: _Parts, now: float, zone: ZoneInfo) -> float:
    named = parts.date or parts.weekdays or parts.days_ahead is not None
    if len(parts.times) > 1 or len(parts.weekdays) > 1:
        raise ValueError('name one time, or begin with "every"')
    if parts.span and (named or (parts.times and parts.span % DAY)):
        raise ValueError("give a delay or a time, not both")
    if parts.span and not parts.times:
        return later(now, parts.span, zone)
    if not (named or parts.times):
        raise ValueError("no time is given")
    return _first_fit(parts, parts.span // DAY or parts.days_ahead, now, zone)


def _first_fit(parts: _Parts, days_ahead: int | None, now: float, zone: ZoneInfo) -> float:
    """The next moment that fits all that was said. It is past only where the very day was named."""
    today, wanted = datetime.fromtimestamp(now, zone).date(), parts.date
    if wanted and wanted.year and wanted.month:
        days = [date(wanted.year, wanted.month, wanted.day)]
    elif days_ahead is not None:
        days = [today + timedelta(days_ahead)]
    else:
        first = 1 if parts.not_today else 0
        days = [today + timedelta(count) for count in range(first, HORIZON if wanted else 8)]
        days = [day for day in days if wanted or not parts.weekdays or day.isoweekday() in parts.weekdays]
    clock = parts.times[0] if parts.times else USUAL_TIME
    moments = [datetime.combine(day, clock, zone) for day in days if not wanted or wanted.matches(day)]
    if not moments:
        raise ValueError("there is no such day")
    moment = next((it for it in moments if it.timestamp() > now), moments[0])
    if parts.weekdays and moment.isoweekday() not in parts.weekdays:
        raise ValueError(f"{moment:%Y-%m-%d} is a {moment:%A}")
    return moment.timestamp()


def _repeating(parts: _Parts, now: float, zone: ZoneInfo) -> Schedule:
    placed = parts.times or parts.weekdays or parts.date
    if parts.days_ahead is not None or not (placed or parts.span):
        raise ValueError("say how often, without a first day")
    if parts.span % DAY:
        if placed:
            raise ValueError("an interval within certain hours or days needs a cron expression")
        if parts.span < SHORTEST_INTERVAL:
            raise ValueError("a job repeats at most once a minute")
        return Schedule(now + parts.span, every=parts.span)
    fits_cron = parts.span <= DAY or (parts.span == 7 * DAY and parts.weekdays)
    if not (placed and fits_cron):
        if len(parts.times) > 1 or len(parts.weekdays) > 1 or parts.date:
            raise ValueError("such an interval takes one time of day")
        first = _first_fit(parts, None, now, zone) if placed else later(now, parts.span, zone)
        return Schedule(first, every=parts.span)
    return _cron(_expression(parts), now, zone)


def _expression(parts: _Parts) -> str:
    times, day = parts.times or (USUAL_TIME,), parts.date
    minutes, hours = {it.minute for it in times}, {it.hour for it in times}
    if len(minutes) * len(hours) > len(times):
        raise ValueError("these times of day need a job each")
    if day and (parts.weekdays or day.year):
        raise ValueError("a repeating job takes weekdays, or a date without a year")
    days = {day.day} if day else set()
    months = {day.month} if day and day.month else set()
    fields = minutes, hours, days, months, parts.weekdays
    return " ".join(",".join(map(str, sorted(it))) or "*" for it in fields)


def _cron(expression: str, now: float, zone: ZoneInfo) -> Schedule:
    if not (first := next_match(expression, now, zone)):
        raise ValueError("that day never comes")
    return Schedule(first, cron=expression)
