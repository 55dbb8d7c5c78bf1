"""From "19:30", "in 20 minutes" or "every Monday at 9" to a schedule. Pure.

Every word has to be understood. A reminder at a guessed time is worse than a question.
"""

import re
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from cronsim import CronSimError

from sayso.api.errors import ToolError
from sayso.api.times import vocabulary as words
from sayso.api.times.month_phrases import by_months
from sayso.api.times.reading import USUAL_TIME, Date, Phrase, reworded
from sayso.api.times.schedule import DAY, Schedule, later, next_match
from sayso.api.times.vocabulary import DAYS_AHEAD, EVERY, UNIT, WEEKDAY

EXAMPLES = (
    'Write `when` like "19:30", "in 20 minutes", "tomorrow 08:00", "2030-05-17 14:00", '
    '"every day 07:00", "every Monday 09:00", "every 2 hours", '
    '"last Friday of every month 17:00" or "30 7 * * 1-5".'
)
SHORTEST_INTERVAL = 60
HORIZON = 8 * 366  # days, which hold a 29 February

_CRON = re.compile(r"(?:0 )?((?:[\d*][\d*,/-]* ){2}[\d*?l]\S* \S+ \S+)")
_AHEAD = re.compile(
    r"(.*(?:min\w*|h|hours?|days?|weeks?|stunden?|tage?|wochen?)) (?:before|vor) (?:dem )?(.*[^\d\s].*)"
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d[t ]\d\d:\d\d(?::\d\d(?:\.\d+)?)? ?(?:z|[+-]\d\d:?\d\d)")


@dataclass(frozen=True)
class _Parts:
    repeats: bool
    span: int
    """Seconds: the interval, or else the distance from now."""
    days_ahead: int | None
    date: Date | None
    weekdays: frozenset[int]
    times: tuple[time, ...]
    not_today: bool


def understand(written: str, now: float, zone: ZoneInfo, like: datetime | None = None) -> Schedule:
    """Raises `ToolError` with a correction for the model."""
    try:
        text = _spelled_out(" ".join(written.lower().split()))
        schedule = _schedule(words.CRON_NAMES.get(text, text), now, zone, like)
        datetime.fromtimestamp(schedule.start, zone)
    except (ValueError, OverflowError, OSError, CronSimError) as error:
        raise ToolError(f"Nothing was scheduled: {error}. {EXAMPLES}") from None
    if schedule.start <= now:
        clock = datetime.fromtimestamp(now, zone)
        raise ToolError(f"Nothing was scheduled: that time has passed. It is now {clock:%A %Y-%m-%d %H:%M}.")
    return schedule


def _spelled_out(text: str) -> str:
    if re.search(words.SMALL_HOUR_IN_WORDS, text) and not re.search(words.PART_OF_THE_DAY, text):
        raise ValueError("that can be in the night or in the afternoon")
    return " ".join(reworded(text, words.HURRIED).split())


def _schedule(text: str, now: float, zone: ZoneInfo, like: datetime | None) -> Schedule:
    if expression := _CRON.fullmatch(text):
        return _cron(expression[1].replace("?", "*"), now, zone)
    if _ISO.fullmatch(text):
        return Schedule(datetime.fromisoformat(re.sub(r" (?=[Z+-])", "", text.upper())).timestamp())
    if text.isdecimal():
        raise ValueError(f"{text} can be a time of day or a delay")
    zone_names = zone.key, datetime.fromtimestamp(now, zone).tzname() or ""
    own_zone = "|".join(re.escape(name.lower()) for name in zone_names)
    text = re.sub(rf"\b(?:{own_zone})$", "", text)
    if ahead := _AHEAD.fullmatch(text):
        return _ahead_of(_schedule(ahead[2], now, zone, like), Phrase(ahead[1], words.SYNONYMS), zone)
    if schedule := by_months(text, now, zone):
        return schedule
    parts = _parts(Phrase(text, words.SYNONYMS))
    if like:
        parts = _completed(parts, like.astimezone(zone))
    return _repeating(parts, now, zone) if parts.repeats else Schedule(_once(parts, now, zone))


def _ahead_of(event: Schedule, lead: Phrase, zone: ZoneInfo) -> Schedule:
    """As in "an hour before 14 May at 15:00"."""
    span = lead.take_span(needs_sign=False)
    lead.finish()
    if not span or event != Schedule(event.start):
        raise ValueError('"before" takes a span and a single time')
    return Schedule(later(event.start, -span, zone))


def _parts(phrase: Phrase) -> _Parts:
    day = phrase.take_date()
    days_ahead = phrase.take(str(DAYS_AHEAD))
    weekly = phrase.take("weekly|wöchentlich")
    single = phrase.take(rf"{EVERY} ({UNIT})")
    every = phrase.take_all(EVERY)
    span = UNIT[single[1]] if single else phrase.take_span(needs_sign=not every)
    if every and re.search(rf"{EVERY} \d+ {WEEKDAY}s?\b", every[0].string):
        raise ValueError('say how many weeks, as in "every 2 weeks on Monday"')
    weekdays, plural = phrase.take_weekdays()
    not_today = phrase.take(words.NEXT) if weekdays else None
    times = phrase.take_times()
    phrase.finish()
    if days_ahead and times and times[0].hour < 6 and re.search(rf"\b{words.NIGHT}", days_ahead.string):
        raise ValueError("a night has two dates, so name the date")
    return _Parts(
        repeats=bool(single or every or weekly or plural),
        span=span or (7 * DAY if weekly else 0),
        days_ahead=DAYS_AHEAD[days_ahead[0]] if days_ahead else None,
        date=day,
        weekdays=weekdays,
        times=times,
        not_today=bool(not_today),
    )


def _completed(parts: _Parts, like: datetime) -> _Parts:
    """Moving something "to Friday" keeps its time, and moving it "to 15:00" keeps its day."""
    has_day = parts.date or parts.weekdays or parts.days_ahead is not None or parts.span
    if not has_day and parts.times and not parts.repeats:
        return replace(parts, date=Date(like.day, like.month, like.year))
    if has_day and not parts.times and not parts.span % DAY:
        return replace(parts, times=(like.time(),))
    return parts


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
    placed = parts.times or parts.weekdays
    if parts.date:
        raise ValueError(
            'a repeating job takes weekdays, or a day of the month as in "2nd Monday of every month"'
        )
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
        if len(parts.times) > 1 or len(parts.weekdays) > 1:
            raise ValueError("such an interval takes one time of day")
        first = _first_fit(parts, None, now, zone) if placed else later(now, parts.span, zone)
        return Schedule(first, every=parts.span)
    return _cron(_expression(parts), now, zone)


def _expression(parts: _Parts) -> str:
    times = parts.times or (USUAL_TIME,)
    minutes, hours = {it.minute for it in times}, {it.hour for it in times}
    if len(minutes) * len(hours) > len(times):
        raise ValueError("these times of day need a job each")
    fields = minutes, hours, (), (), parts.weekdays
    return " ".join(",".join(map(str, sorted(it))) or "*" for it in fields)


def _cron(expression: str, now: float, zone: ZoneInfo) -> Schedule:
    if not (first := next_match(expression, now, zone)):
        raise ValueError("that day never comes")
    return Schedule(first, cron=expression)
