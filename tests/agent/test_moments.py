"""A guided model's reminder gets the time that was meant."""

import pytest

from sayso.agent.completing import completed
from sayso.agent.progress import Progress
from sayso.api.models import Message
from sayso.testing import call
from tests.agent.steps import choices, reply, step

INVITATION = b"Party on 18 March at 19:30\nReply by 2 March"


@pytest.mark.parametrize(
    ("message", "times"),
    [
        ("remind me an hour befor it starts", ["an hour before 18 march 19:30"]),
        ("remind me at 9am on the deadline", ["18 march 9am", "2 march 9am"]),
        ("erinner mich 2 tage vorher um 8", ["2 tage before 18 march 8", "2 tage before 2 march 8"]),
        ("remind me when it starts", ["18 march 19:30"]),
        ("remind me on friday at 9, the day of the shopping", None),
        ("remind me at 5 about the deadline", None),
        ("remind me in 20 min to reply", None),
    ],
)
async def test_a_day_from_elsewhere_is_a_choice_among_those_in_sight(start, message, times):
    gateway = await start({"model": {"guided": True}})
    gateway.model.will(*[step("remind", text="Party", when=it) for it in times or ()][:1], reply("Ok."))
    await gateway.user().say(message, files={"party.txt": INVITATION})
    assert choices(gateway.model.prompts[0], "remind", "when") == times
    assert not [it for it in gateway.host.audit() if it.outcome == "failed"]


@pytest.mark.parametrize(
    ("message", "when", "completed_when"),
    [
        ("remind me on 13 March at 7", "7am on 13 March 2030", "7am on 13 March"),
        ("remind me on 13 March 2030", "13 March 2030", "13 March 2030"),
        ("remind me in two years", "7 October 2032", "7 October 2032"),
    ],
)
def test_the_current_year_counts_only_if_somebody_has_named_it(message, when, completed_when):
    progress = Progress([Message("user", f"[Monday 2030-10-07 09:00 UTC]\n{message}")])
    assert completed(call("remind", text="Photos", when=when), progress).arguments["when"] == completed_when
