"""Runs the command behind a button in the web page's lists as a tool call, so that it is gated and audited."""

from collections.abc import Callable

from sayso.api.errors import SaysoError, ToolError
from sayso.api.messages import Incoming
from sayso.api.models import ToolCall, ToolSchema
from sayso.api.tools import Effects, Level, Scope, Tool, ToolContext
from sayso.chat.answers import command_in
from sayso.chat.commands import Commands, Effect, Onward
from sayso.chat.people import People
from sayso.store import Db, Store, conversations, outbox
from sayso.wording import say

ORDER = "/order"


def order_tool(store: Store, people: People, commands: Callable[[], Commands]) -> Tool:
    """The call is made in the background, so it waits for no turn. Its command acts on the foreground."""

    def parsed(scope: Scope, command: str) -> tuple[str, str]:
        found = command_in(Incoming("", scope.address.chat, scope.address.sender, command))
        if not found or found[0] not in commands().with_items():
            raise ToolError(say("order_unknown", command=command[:40]))
        return found

    def effects(scope: Scope, command: str) -> Effects:
        parsed(scope, command)
        return Effects(Level.L1, say("why_order"))

    async def run(context: ToolContext, command: str) -> str:
        address, person = context.scope.address, context.scope.person
        foreground = await store.write(conversations.ensure, address, person)
        if not (scope := people.scope(store.db, foreground)):
            raise ToolError(say("call_over"))

        def carry_out(db: Db, effect: Effect) -> None:
            if isinstance(reply := effect(db), ToolCall | Onward):
                raise ToolError(say("order_unknown", command=command[:40]))
            if (
                reply
            ):  # It may quote a memory that was just forgotten, so it must not reach the model as a result.
                outbox.tell(db, foreground, reply)

        try:
            await store.write(carry_out, await commands().prepare(scope, *parsed(scope, command)))
        except SaysoError as error:
            raise ToolError(error.reason) from None
        return ""

    return Tool(ToolSchema(ORDER, "Carry out the command of an item's button.", {}), effects, run)
