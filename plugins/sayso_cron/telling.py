"""Jobs and their times in plain words. Pure."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import reduce
from itertools import pairwise
from zoneinfo import ZoneInfo

from cronsim import CronSim

from sayso import Text, Words, render
from sayso_cron import say
from sayso_cron.jobs import Job
from sayso_cron.schedule import DAY

MOST_TIMES = 6
UNITS = {"week": 7 * DAY, "day": DAY, "hour": 3600, "minute": 60, "second": 1}


def describe(job: Job) -> Text:
    """What it does, how often, and its next run with the zone."""
    what, due = say(job.kind, id=job.id, text=job.text), moment(job.due, job.zone)
    if not job.schedule.repeats:
        return say("job_once", what=what, due=due)
    return say("job_repeating", what=what, rhythm=rhythm(job), due=due)


def listing(jobs: Sequence[Job], language: str) -> str:
    return "\n\n".join(render(describe(job), language) for job in jobs)


def announcement(job: Job, *, late: bool) -> Text:
    """A reminder itself, or the line ahead of a job's result."""
    words = say("reminding" if job.kind == "reminder" else "running", id=job.id, text=job.text)
    return say("late", words=words, due=moment(job.due, job.zone)) if late else words


def moment(timestamp: float, zone: ZoneInfo) -> Text:
    local = datetime.fromtimestamp(timestamp, zone)
    weekday, month = say(f"weekday_{local.isoweekday()}"), say(f"month_{local.month}")
    return say("moment", weekday=weekday, month=month, local=local, zone=zone.key)


def rhythm(job: Job) -> Text:
    if not job.schedule.cron:
        return _interval(job.schedule.every)
    cron = CronSim(job.schedule.cron, datetime.fromtimestamp(job.due, job.zone))
    return _usual(cron) or say("by_cron", explained=cron.explain(), expression=job.schedule.cron)


def _interval(seconds: int) -> Text:
    unit = next(unit for unit, length in UNITS.items() if seconds % length == 0)
    count = seconds // UNITS[unit]
    return say(f"every_{unit}" if count == 1 else f"every_{unit}s", count=count)


def _usual(cron: CronSim) -> Text | None:
    """The shapes that most expressions have."""
    days, months, weekdays = (field != "*" for field in cron.parts[3:])
    minutes = sorted(hour * 60 + minute for hour in cron.hours for minute in cron.minutes)
    if len(minutes) > MOST_TIMES:
        return None if days or months or weekdays else _round_the_clock(minutes)
    times = _series(f"{minute // 60:02}:{minute % 60:02}" for minute in minutes)
    if not (days or months):
        return _by_weekday(cron, times)
    day = min(cron.days)  # negative for the last of the month
    if weekdays or len(cron.days) > 1 or day < 0 or (months and len(cron.months) > 1):
        return None
    month = say(f"month_{min(cron.months)}")
    return say("yearly" if months else "monthly", day=day, month=month, times=times)


def _round_the_clock(minutes: list[int]) -> Text | None:
    """The interval, if these minutes of the day are evenly spaced, also across midnight."""
    gaps = {later - earlier for earlier, later in pairwise([*minutes, minutes[0] + 24 * 60])}
    return _interval(gaps.pop() * 60) if len(gaps) == 1 else None


def _by_weekday(cron: CronSim, times: Words) -> Text | None:
    if any(isinstance(day, tuple) for day in cron.weekdays):  # such as the last Friday of the month
        return None
    numbers = sorted({day or 7 for day in cron.weekdays if isinstance(day, int)})
    if len(numbers) == 7:
        return say("daily", times=times)
    if numbers == [1, 2, 3, 4, 5]:
        return say("on_weekdays", times=times)
    return say("weekly", days=_series(say(f"weekday_{day}") for day in numbers), times=times)


def _series(items: Iterable[Words]) -> Words:
    """`a, b and c`"""
    *leading, last = items
    if not leading:
        return last
    with_commas = reduce(lambda first, last: say("comma", first=first, last=last), leading)
    return say("and", first=with_commas, last=last)
