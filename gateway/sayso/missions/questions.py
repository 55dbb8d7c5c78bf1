"""What a mission asks its person. Pure."""

from sayso.api.requests import Field, Request
from sayso.api.wording import render
from sayso.gate.approval import question
from sayso.missions import reports
from sayso.missions.decider import Advice
from sayso.missions.decisions import Action, Retry, Skip, describe
from sayso.store.missions import Mission, Step
from sayso.wording import say


def whether_to_run(mission: Mission, steps: list[Step], language: str) -> Request:
    fields = [Field("label_plan", mission.title), Field("label_steps", reports.outline(steps), code=True)]
    return question(language, say("plan_proposed"), fields, ["run", "drop", "change"])


def how_to_go_on(mission: Mission, failed: Step | None, advice: Advice, language: str) -> Request:
    fields, note = [Field("label_mission", f"{mission.id}: {mission.title}")], advice.problem
    if failed:
        fields.append(Field("label_failed_step", f"{failed.id}: {failed.task}"))
        fields.append(Field("label_error", failed.error[-600:], code=True))
    if action := advice.action:
        fields.append(Field("label_suggestion", describe(action), code=True))
        note = say("mission_unsure", confidence=f"{action.confidence:.2f}", reasoning=action.reasoning[:400])
    fields.append(Field("label_note", render(note, language)))
    return question(language, say("mission_question"), fields, _choices(failed, action))


def _choices(failed: Step | None, suggested: Action | None) -> list[str]:
    """The second is always to stop, since a bare "no" picks it."""
    remedies = [name for name, kind in (("retry", Retry), ("skip", Skip)) if not isinstance(suggested, kind)]
    own = remedies if failed else ["continue"]
    first, *others = ["accept", *own] if suggested else own
    return [first, "stop", *others[:1]]
