"""/jobs, /jobs cancel NUMBER and /jobs cancel all."""

from sayso import Command, Scope, Words, render
from sayso_cron import say, telling
from sayso_cron.scheduler import Scheduler

CANCEL = ("cancel", "delete", "remove", "stop", "löschen", "abbrechen")
EVERYTHING = ("all", "alle")


def jobs_command(scheduler: Scheduler) -> Command:
    async def run(scope: Scope, rest: str) -> Words:
        jobs, language = scheduler.jobs.visible(scope), scope.person.language
        verb, _, which = " ".join(rest.lower().split()).partition(" ")
        if not jobs:
            return say("no_jobs")
        if verb not in CANCEL:
            return say("listing", jobs=telling.listing(jobs, language))
        chosen = [job for job in jobs if which in EVERYTHING or which.removeprefix("#") == str(job.id)]
        for job in chosen:
            await scheduler.cancel(job)
        lines = (render(say("cancelled", id=job.id, text=job.text), language) for job in chosen)
        return "\n".join(lines) or say("no_such_job")

    return Command("jobs", say("jobs_summary"), run, at_once=True)
