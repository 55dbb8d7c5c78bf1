"""/memory, /memory WORDS, /memory forget NUMBER and /memory forget all."""

import asyncio

from sayso import Command, Scope, Words, render
from sayso_memory import say
from sayso_memory.memories import Memories

FORGET = ("forget", "delete", "vergiss", "vergessen", "löschen")
EVERYTHING = ("all", "alle", "alles")


def memory_command(memories: Memories) -> Command:
    async def run(scope: Scope, rest: str) -> Words:
        if scope.address.chat.is_group:
            return say("not_in_groups")
        verb, _, which = " ".join(rest.lower().split()).partition(" ")
        return await (forget(scope, which) if verb in FORGET else show(scope, rest.strip()))

    async def show(scope: Scope, query: str) -> Words:
        found = await asyncio.to_thread(memories.search, scope, query) if query else memories.all(scope)
        if not found:
            return say("no_match" if query else "empty")
        lines = (say("entry_outside" if it.taint else "entry", id=it.id, text=it.text) for it in found)
        return say("listing", entries="\n".join(render(line, scope.person.language) for line in lines))

    async def forget(scope: Scope, which: str) -> Words:
        if which in EVERYTHING:
            await memories.remove(memories.all(scope))
            return say("forgot_all")
        if not (found := memories.numbered(scope, which)):
            return say("no_such_number")
        await memories.remove(found)
        return say("forgot", text=found[0].text)

    return Command("memory", say("command"), run)
