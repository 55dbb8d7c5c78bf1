"""How a run went, for the model and for the person. Pure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sayso import Markdown, Result, Words, code_block, render
from sayso_claude_code import say
from sayso_claude_code.changes import Change
from sayso_claude_code.launch import Launch
from sayso_claude_code.run import Outcome

MOST_LISTED = 30
LONGEST_SHOWN_DIFF = 2500
LONGEST_DETAIL = 600

_LOGIN = re.compile(r"/login|not logged in|invalid api key|authentication_(?:error|failed)", re.IGNORECASE)


@dataclass(frozen=True)
class Report:
    launch: Launch
    outcome: Outcome
    changes: Sequence[Change]
    began_anew: bool

    @property
    def diff(self) -> str:
        return "\n".join(it.diff for it in self.changes if it.diff)

    @property
    def diff_is_long(self) -> bool:
        return len(self.diff) > LONGEST_SHOWN_DIFF

    def result(self, language: str) -> Result:
        problem, detail = self._problem()
        lead = [say("began_anew") if self.began_anew else "", problem]
        heading = say("changed", count=len(self.changes)) if self.changes else say("unchanged")
        names, diff = self._names(), "" if self.diff_is_long else self.diff
        for_model = [*lead, detail, self._last_words(failed=bool(problem)), heading, names, self._cost()]
        for_person = [
            *lead,
            detail and code_block(detail),
            heading,
            names and code_block(names),
            diff and code_block(diff, "diff"),
            self._cost(),
        ]
        return Result(
            "\n".join(render(it, "en") for it in for_model if it),
            success=not problem,
            show=Markdown("\n\n".join(render(it, language) for it in for_person if it)),
        )

    def _last_words(self, *, failed: bool) -> str:
        """Its summary, or what it last said before it failed."""
        said, finished = self.outcome.said, self.outcome.finished
        if finished and not failed:
            return finished.text
        return "" if said.error else said.text

    def _problem(self) -> tuple[Words, str]:
        """What went wrong, and the CLI's own words for it. Both are empty if nothing did."""
        outcome, settings = self.outcome, self.launch.settings
        finished, detail = outcome.finished, outcome.complaint[-LONGEST_DETAIL:]
        if outcome.bypassed:
            return say("bypassed"), ""
        if finished and finished.kind == "error_max_turns":
            return say("out_of_turns", turns=settings.max_turns), ""
        if finished and finished.kind == "error_max_budget_usd":
            return say("out_of_money", dollars=f"{settings.max_budget_usd:g}"), ""
        if finished and not finished.failed:
            return "", ""
        if _LOGIN.search(f"{outcome.said.error} {outcome.complaint}"):
            return say("no_login"), detail
        if finished:
            return say("failed"), detail
        return say("crashed", code="?" if outcome.exit_code is None else outcome.exit_code), detail

    def _names(self) -> str:
        lines = [f"{it.mark} {it.name}" for it in self.changes[:MOST_LISTED]]
        if len(self.changes) > MOST_LISTED:
            lines.append("…")
        return "\n".join(lines)

    def _cost(self) -> Words:
        """The CLI counts from the start of its conversation."""
        if not (finished := self.outcome.finished) or finished.cost is None:
            return ""
        dollars = f"{finished.cost:.4f}" if 0 < finished.cost < 0.01 else f"{finished.cost:.2f}"
        return say("cost_so_far" if self.launch.resume else "cost", dollars=dollars)
