"""Which wish of a request is due, after the calls that have been made. Pure.

A small model does one thing well, and forgets the second. So Sayso keeps the list, and hands it one wish at a time.
"""

from sayso.agent import matching
from sayso.agent.guidebook import rule
from sayso.agent.unfolding import Wish
from sayso.agent.wishes import Wording

MOST_FORCED = 7  # calls, after which the model may always answer


def due(wording: Wording) -> Wish | None:
    """There is none where the model has to weigh the request, or to be free to say what went wrong."""
    progress = wording.progress
    if progress.has_met_trouble or len(progress.results) >= MOST_FORCED or not wording.is_legible:
        return None
    if any(it.tool in rule("first_look") and "id=" not in it.content for it in progress.results[-1:]):
        return None  # A search has found nothing, and the model would make up an id.
    wish = next(iter(_open(wording)), None)
    return None if wish and wording.is_hedged and wish.kind not in ("sum", "remind", "fact") else wish


def _open(wording: Wording) -> list[Wish]:
    """The shell or another plugin's tool may have fulfilled any wish, so it counts for the first.

    Listing the reminders only prepares a wish, unless the list shows that there is nothing to do.
    """
    left = list(wording.wishes)
    for call, result in wording.progress.steps:
        is_a_listing = call.name == "cron" and not call.arguments
        if is_a_listing and matching.share_a_word(wording.progress.request, result.content):
            continue
        is_foreign = call.name not in (*rule("changing"), *rule("looking"))
        fitting = (it for it in left if call.name in it.tools)
        if done := next(fitting, left[0] if left and is_foreign else None):
            left.remove(done)
    return left
