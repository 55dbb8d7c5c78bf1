"""Finds out at each start who cannot be served, and who can be again. `store.presence` says what that means."""

import logging
from collections.abc import Collection

from sayso.api.wording import Words
from sayso.chat.people import People
from sayso.store import Db, outbox, presence
from sayso.store.conversations import Conversation
from sayso.wording import say

log = logging.getLogger(__name__)


def call_the_roll(db: Db, people: People, platforms: Collection[str]) -> None:
    """Mark each person as here or away, and tell the owners once of each who is newly away."""
    known = set(presence.away(db))
    for theirs in presence.roll(db):
        if theirs.platform in platforms and people.at(db, theirs.address):
            if theirs.presence != "here":
                welcome_back(db, theirs)
        elif theirs.presence == "here":
            presence.mark_away(db, theirs)
    for person, platform in presence.away(db):
        if (person, platform) not in known:
            log.warning("%s", news := why_away(person, platform, platforms))
            for conversation in people.owners(db, platforms):
                outbox.tell(db, conversation, news)


def welcome_back(db: Db, theirs: Conversation) -> None:
    """A person whose work goes on after a break is told why it comes late."""
    if presence.come_back(db, theirs) and theirs.presence == "away":
        outbox.tell(db, theirs, say("back_after_absence"))


def why_away(person: str, platform: str, platforms: Collection[str]) -> Words:
    key = "away_not_allowed" if platform in platforms else "away_no_platform"
    return say(key, person=person, platform=platform)
