"""When a job runs. Pure."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from cronsim import CronSim

DAY = 86400


@dataclass(frozen=True)
class Schedule:
    """With neither `cron` nor `every`, it is the one time `start`."""

    start: float
    """The first run, as Unix time."""
    cron: str = ""
    every: int = 0
    """Seconds. Whole days keep the time on the clock when the clocks change."""

    @property
    def repeats(self) -> bool:
        return bool(self.cron or self.every)

    def after(self, moment: float, zone: ZoneInfo) -> float | None:
        """The first run that is later than `moment`; None if there is none."""
        if self.cron:
            return next_match(self.cron, moment, zone)
        if moment < self.start:
            return self.start
        if not self.every:
            return None
        passed = int((moment - self.start) // self.every)
        runs = (later(self.start, count * self.every, zone) for count in range(passed, passed + 3))
        return next(run for run in runs if run > moment)


def later(moment: float, seconds: int, zone: ZoneInfo) -> float:
    """Whole days are counted on the calendar, anything else on a stopwatch."""
    if seconds % DAY or not seconds:
        return moment + seconds
    return (datetime.fromtimestamp(moment, zone) + timedelta(seconds=seconds)).timestamp()


def next_match(expression: str, moment: float, zone: ZoneInfo) -> float | None:
    """In the hour that comes twice, cronsim also gives the times of its first pass, which are over."""
    matches = (it.timestamp() for it in CronSim(expression, datetime.fromtimestamp(moment, zone)))
    return next((match for match in matches if match > moment), None)
