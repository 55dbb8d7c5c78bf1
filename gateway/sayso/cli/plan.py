"""`sayso plan check`"""

from pathlib import Path
from typing import Annotated

import typer

from sayso.api.plugins import Cli
from sayso.api.wording import render
from sayso.cli.options import AsJson
from sayso.cli.session import CliSession
from sayso.wording import say


def add_commands(cli: Cli) -> None:
    cli.command("plan check")(check)


def check(
    session: CliSession, file: Annotated[Path, typer.Argument(metavar="FILE")], as_json: AsJson = False
) -> None:
    """Check a plan, and show its steps or its errors."""
    from sayso.missions import plans, reports
    from sayso.screening import visible

    language = session.installation.language
    with file.open("rb") as opened:
        plan = plans.check_bytes(opened.read(plans.LARGEST + 1))
    errors, warnings = (
        [render(it, language) for it in problems] for problems in (plan.errors, plan.warnings)
    )
    if as_json:
        keys = "id", "task", "run", "agent", "params", "retries", "depends_on"
        steps = [{key: getattr(step, key) for key in keys} for step in plan.steps]
        facts = {"format": plan.format, "title": plan.title, "content": plan.content, "is_valid": not errors}
        session.print_json(facts | {"errors": errors, "warnings": warnings, "steps": steps})
    else:
        key = "plan_invalid" if errors else "plan_valid"
        session.say(
            say(key, title=visible(plan.title) or file.name, format=plan.format, count=len(plan.steps))
        )
        if plan.can_run:
            session.say(visible(reports.outline(plan.steps)))
    for problem in errors + warnings:
        session.complain(f"{file}: {visible(problem)}")
    raise typer.Exit(bool(errors))
