"""People who are not allowed in. Nothing of theirs is stored, and they are never answered."""

import logging
import re
import time
from collections import OrderedDict
from dataclasses import dataclass

from sayso.api.messages import Incoming
from sayso.store.members import CODE_LENGTH, INVITATION_LIFETIME

log = logging.getLogger(__name__)

MOST_GUESSES = 5
MOST_REMEMBERED = 10_000

_CODE = re.compile(
    rf"(?:/(?:start|pair)\s+)?([a-z0-9]{{{CODE_LENGTH // 2}}})[- ]?([a-z0-9]{{{CODE_LENGTH // 2}}})"
)


@dataclass
class _Visit:
    since: float
    guesses: int = 0


def pairing_code(message: Incoming) -> str | None:
    found = _CODE.fullmatch(message.text.strip().lower())
    return found[1] + found[2] if found and not message.chat.is_group else None


class Strangers:
    def __init__(self) -> None:
        self._visits: OrderedDict[str, _Visit] = OrderedDict()

    def may_pair(self, platform: str, message: Incoming) -> bool:
        """Logs the stranger, once in ten minutes. True if the message is a guess at a code that they may still make."""
        account, now = f"{platform}:{message.sender.id}", time.monotonic()
        visit = self._visits.get(account)
        if not visit or now - visit.since > INVITATION_LIFETIME:
            visit = self._visits[account] = _Visit(now)
            if len(self._visits) > MOST_REMEMBERED:
                self._visits.popitem(last=False)
            ids = " or ".join(map(repr, (message.sender.id, *message.sender.aliases)))
            log.warning(
                "Ignored a stranger. To let them in, add %s to adapters.%s.allow, or run: sayso pair",
                ids,
                platform,
            )
        if not pairing_code(message):
            return False
        visit.guesses += 1
        return visit.guesses <= MOST_GUESSES
