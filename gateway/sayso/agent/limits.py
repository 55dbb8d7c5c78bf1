"""When a turn has to stop, whatever the model thinks. Pure."""

from collections.abc import Sequence
from itertools import groupby

from sayso.api.wording import Words
from sayso.config.schema import AgentSettings
from sayso.gate.records import summary
from sayso.store.transcript import Call
from sayso.wording import say

LONGEST_ERROR = 300


def before_call(done: Sequence[Call], call: Call, limits: AgentSettings) -> Words | None:
    """Why `call` must not be made after those that are `done`."""
    if len(done) >= limits.max_calls:
        return say("limit_calls", count=limits.max_calls)
    same = 1
    for earlier in reversed(done):
        same += (earlier.tool, earlier.arguments) == (call.tool, call.arguments)
        if earlier.changed:
            break
    return (
        say("limit_repeats", call=summary(call.tool, call.arguments)) if same >= limits.max_repeats else None
    )


def before_model(done: Sequence[Call], limits: AgentSettings) -> Words | None:
    """Why the model must not be asked again. Calls that it made together count as one attempt."""
    together = [list(calls) for _, calls in groupby(done, key=lambda call: call.entry)]
    attempts = together[-limits.max_failures :]
    failed = [call.outcome in ("failed", "invalid") for calls in attempts for call in calls]
    if len(attempts) < limits.max_failures or not all(failed):
        return None
    last = done[-1]
    return say("limit_failures", call=summary(last.tool, last.arguments), error=last.result[:LONGEST_ERROR])
