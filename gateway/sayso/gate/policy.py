"""From a call's risk and its situation to a decision: run, ask or refuse. These functions have no side effects."""

from dataclasses import dataclass, replace

from sayso.api.tools import Level
from sayso.api.wording import Words, render
from sayso.gate.risk import Risk
from sayso.store.transcript import Decision, Offer, Taint
from sayso.wording import say


@dataclass(frozen=True)
class Situation:
    """Everything but the risk that bears on a call."""

    language: str = "en"
    sandbox: bool = True
    """A command would run confined."""
    read_only: bool = False
    yolo: bool = False
    granted: frozenset[str] = frozenset()
    exact: str = ""
    """In a job: the subject of a grant for exactly this call."""
    turn_taint: Taint = Taint.NONE
    """The mark of outside text that came in during this turn."""
    context_taint: Taint = Taint.NONE
    """The mark of outside text anywhere in what the model is shown, earlier turns included."""
    allows_small_changes: bool = False
    """The person chose "Allow for this task" while there was outside text, so L1 calls run unasked."""
    allows_undoable: bool = False
    """The person chose "Allow for this task" while there was no outside text, so what can be undone runs unasked."""
    one_call: bool = False
    """The turn is a command such as /run, so an allowance for its rest would be of no use."""
    may_lend: bool = False
    """The call only works on files, and some of them are outside the workspace."""
    plants_or_sends: bool = False
    """The call stores something lasting, or fetches an address that neither the person nor a search gave."""
    vouched_for: bool = False
    """The call stores the person's own words, or is one of a turn's first few to follow a link on a page they gave."""
    discloses: bool = False
    """The call searches the web, or fetches an address that the person did not write themselves."""
    on_a_server: bool = False
    """The call changes the person's data on a server, which no allowance for a task or a job covers."""
    unwritten: tuple[str, ...] = ()
    """Recipients whom the person has not named, and who may therefore come from outside text."""
    must_ask: Words = ""
    """Why the call has to ask whatever is granted, if it has to."""
    reloader: str = ""
    """The label of an unconfined background command that could load a file which this call changes."""


def effective(risk: Risk, *, sandbox: bool) -> Risk:
    """The risk as it stands on this machine: a call that is only safe in a sandbox is L2 where there is none."""
    if risk.needs_sandbox and not sandbox and risk.level < Level.L2:
        return replace(risk, level=Level.L2, reason=say("why_no_sandbox", reason=risk.reason), grants=())
    return risk


def decide(risk: Risk, situation: Situation) -> Decision:
    decision = _by_level(risk, situation)
    is_unasked = decision.level > Level.L0 and decision.action in ("ran", "granted")
    is_allowed = situation.allows_undoable or situation.allows_small_changes
    if is_allowed or not (situation.reloader and is_unasked):
        return decision
    offer: Offer | None = None if situation.one_call else "task" if situation.context_taint else "files"
    why = say("why_may_be_reloaded", reason=decision.reason, call=situation.reloader)
    return _because(replace(decision, action="asked", offer=offer), why, situation)


def _by_level(risk: Risk, situation: Situation) -> Decision:
    risk = effective(risk, sandbox=situation.sandbox)
    plain = Decision(
        risk.level, render(risk.reason, situation.language), risk.source, "asked", grant=risk.grants
    )
    if risk.level is Level.L3:
        return replace(plain, action="refused")
    if situation.read_only and risk.level > Level.L0:
        return _because(replace(plain, action="refused"), say("why_read_only", reason=risk.reason), situation)
    if situation.must_ask:
        return _because(plain, situation.must_ask, situation)
    if situation.context_taint:
        return _with_outside_text(plain, situation)
    if risk.level < Level.L2:
        return replace(plain, action="ran")
    return _risky(plain, risk, situation)


def _with_outside_text(asked: Decision, situation: Situation) -> Decision:
    """Decide while the conversation holds outside text, which may be steering the model.

    Grants and yolo do not count then, and some calls ask that would otherwise run.
    """
    flagged = situation.context_taint.is_flagged
    wary = flagged or bool(situation.turn_taint and not situation.allows_small_changes)
    if situation.discloses and situation.context_taint.is_private:
        return _because(asked, say("why_private"), situation)
    asked = replace(asked, offer="task" if wary and not (flagged or situation.on_a_server) else None)
    if asked.level is Level.L2:
        return asked
    steerable = situation.plants_or_sends or (wary and asked.level is Level.L1)
    if steerable and (flagged or not situation.vouched_for):
        return _because(
            asked, say("why_flagged" if flagged else "why_tainted", reason=asked.reason), situation
        )
    return replace(asked, action="ran", offer=None)


def _risky(asked: Decision, risk: Risk, situation: Situation) -> Decision:
    """Decide on an L2 call. It runs under yolo or a grant. Otherwise it asks, perhaps with a third choice."""
    if situation.yolo:
        return replace(asked, action="yolo")
    if situation.exact and not situation.on_a_server:
        granted = situation.exact in situation.granted
        return (
            replace(asked, action="granted")
            if granted
            else replace(asked, offer="job", grant=(situation.exact,))
        )
    grantable = bool(risk.grants) and (situation.sandbox or not risk.needs_sandbox)
    if situation.allows_undoable and risk.for_task:
        return replace(asked, action="granted", confined=True)
    if grantable and situation.granted.issuperset(risk.grants):
        return replace(asked, action="granted", level=Level.L1 if risk.needs_sandbox else risk.level)
    if (situation.may_lend or risk.for_task) and not situation.one_call:
        return replace(asked, offer="folder" if situation.may_lend else "files")
    return replace(asked, offer="hour" if grantable else None)


def _because(decision: Decision, reason: Words, situation: Situation) -> Decision:
    return replace(decision, reason=render(reason, situation.language))
