"""remember, recall and forget."""

import asyncio
from collections.abc import Sequence

from sayso.sdk.tools import Effects, Level, Result, Scope, Tool, ToolContext, ToolError, tool
from sayso_memory import ranking, say
from sayso_memory.briefing import by_meaning
from sayso_memory.memories import LONGEST_MEMORY, Memories, Memory
from sayso_memory.searching import Search

MOST_RECALLED = 10
ROOM = 4000  # characters of an answer, as far as past chats fill it
PATIENCE = 1  # second for the embedding worker, which the search of the chats has started


def memory_tools(memories: Memories, search: Search, limit: int) -> list[Tool]:
    def remembering(scope: Scope, text: str) -> Effects:
        _keep_private(scope)
        if not 0 < len(text.strip()) <= LONGEST_MEMORY:
            raise ToolError(f"Give one fact as text, in at most {LONGEST_MEMORY} characters.")
        if len(memories.all(scope)) >= limit:
            raise ToolError(f"The memory is full ({limit} entries). The user can make room with /memory.")
        return Effects(Level.L1, say("why_remember"), lasting=True)

    def recalling(scope: Scope, query: str) -> Effects:
        _keep_private(scope)
        return Effects()

    def forgetting(scope: Scope, what: str) -> Effects:
        _keep_private(scope)
        if len(found := memories.meant(scope, what)) != 1:
            return Effects()
        return Effects(Level.L1, say("why_forget"), preview=f"#{found[0].id} {found[0].text}", lasting=True)

    @tool(remembering, common=True)
    async def remember(context: ToolContext, text: str) -> str:
        """Keep a fact that the user wants remembered, as a whole sentence."""
        number = await memories.add(context.scope, " ".join(text.split()), context.taint)
        return f"Remembered as #{number}."

    @tool(recalling, read_only=True)
    async def recall(context: ToolContext, query: str = "") -> Result:
        """Search what you know about the user, and their past chats and attachments."""
        scope, kept = context.scope, memories.all(context.scope)
        hits = await search(scope, query)
        found = await asyncio.to_thread(memories.search, scope, query)
        found += await by_meaning(search.meanings, query, [it for it in kept if it not in found], PATIENCE)
        facts = _listing("", found)
        runs = ranking.fit(hits, max(ROOM - len(facts.text), ROOM // 4))
        if found or runs:
            taint = max([facts.taint, *(it.passage.taint for run in runs for it in run)])
            return Result(f"{facts.text}\n{ranking.show(runs)}".strip(), taint=taint)
        if not kept:
            return Result("Nothing is remembered about this user, and no past chat matches.")
        return _listing("No memory has these words. The latest are:" if query.strip() else "", kept[::-1])

    @tool(forgetting)
    async def forget(context: ToolContext, what: str) -> Result:
        """Delete one memory, given by its number or by words from it."""
        found = await asyncio.to_thread(memories.meant, context.scope, what)
        if len(found) == 1:
            await memories.remove(context.scope, found)
            return Result(f"Forgot #{found[0].id}.", show=say("forgot", text=found[0].text))
        if near := found or await asyncio.to_thread(memories.search, context.scope, what):
            return _listing("Nothing was deleted. Call it again with one number:", near, success=False)
        return Result("Nothing was deleted: there is no such memory. recall shows them.", success=False)

    return [remember, recall, forget]


def _keep_private(scope: Scope) -> None:
    if scope.address.chat.is_group:
        raise ToolError(say("not_in_groups"))


def _listing(heading: str, found: Sequence[Memory], *, success: bool = True) -> Result:
    shown, more = found[:MOST_RECALLED], len(found) - MOST_RECALLED
    lines = [heading, *(f"#{it.id} {it.text}" for it in shown)]
    if more > 0:
        lines.append(f"[{more} more. Use other keywords to find them.]")
    return Result("\n".join(filter(None, lines)), success, taint=max((it.taint for it in shown), default=0))
