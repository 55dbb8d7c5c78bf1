"""From a verdict and the state of a conversation to run, ask or refuse. Pure."""

from dataclasses import dataclass, replace
from typing import Literal

from sayso.api.tools import Level
from sayso.api.wording import Words
from sayso.gate.verdict import Verdict
from sayso.store.transcript import Decision, Taint
from sayso.wording import say

Offer = Literal["hour", "task", "job"]


@dataclass(frozen=True)
class Standing:
    """Everything but the verdict that bears on a call."""

    sandbox: bool = True
    """A command would run confined."""
    read_only: bool = False
    yolo: bool = False
    granted: frozenset[str] = frozenset()
    exact: str = ""
    """In a job: the subject of a grant for exactly this call."""
    turn_taint: Taint = Taint.NONE
    context_taint: Taint = Taint.NONE
    cleared: bool = False
    """The person chose "Allow for this task"."""
    plants_or_sends: bool = False
    """The call stores something lasting, or fetches an address that neither the person nor a search gave."""
    must_ask: Words = ""


@dataclass(frozen=True)
class Course:
    decision: Decision
    level: Level
    reason: Words
    offer: Offer | None = None
    """The third choice of the request."""

    @property
    def approved(self) -> bool:
        """It runs unconfined. What was shown as L0 or L1 does not, and a grant for code makes it L1."""
        return self.decision in ("approved", "yolo", "granted") and self.level >= Level.L2


def effective(verdict: Verdict, *, sandbox: bool) -> Verdict:
    """Without a sandbox, whatever relies on one asks."""
    if verdict.needs_sandbox and not sandbox and verdict.level < Level.L2:
        return replace(
            verdict, level=Level.L2, reason=say("why_no_sandbox", reason=verdict.reason), grants=()
        )
    return verdict


def decide(verdict: Verdict, standing: Standing) -> Course:
    verdict = effective(verdict, sandbox=standing.sandbox)
    level, reason = verdict.level, verdict.reason
    if level is Level.L3:
        return Course("refused", level, reason)
    if standing.read_only and level > Level.L0:
        return Course("refused", level, say("why_read_only", reason=reason))
    if standing.must_ask:
        return Course("asked", level, standing.must_ask)
    if standing.context_taint:
        return _with_outside_text(verdict, standing)
    if level < Level.L2:
        return Course("ran", level, reason)
    return _risky(verdict, standing)


def _with_outside_text(verdict: Verdict, standing: Standing) -> Course:
    """Grants and yolo are suspended."""
    level, reason = verdict.level, verdict.reason
    flagged = standing.context_taint is Taint.FLAGGED
    wary = flagged or bool(standing.turn_taint and not standing.cleared)
    offer: Offer | None = "task" if wary and not flagged else None
    if level is Level.L2:
        return Course("asked", level, reason, offer)
    if standing.plants_or_sends or (wary and level is Level.L1):
        return Course("asked", level, say("why_flagged" if flagged else "why_tainted", reason=reason), offer)
    return Course("ran", level, reason)


def _risky(verdict: Verdict, standing: Standing) -> Course:
    level, reason = verdict.level, verdict.reason
    if standing.yolo:
        return Course("yolo", level, reason)
    if standing.exact:
        granted = standing.exact in standing.granted
        return Course("granted", level, reason) if granted else Course("asked", level, reason, "job")
    if not verdict.grants or (verdict.needs_sandbox and not standing.sandbox):
        return Course("asked", level, reason)
    if standing.granted.issuperset(verdict.grants):
        return Course("granted", Level.L1 if verdict.needs_sandbox else level, reason)
    return Course("asked", level, reason, "hour")
