"""/memory, /memory WORDS, /memory replaced, /memory correct NUMBER TEXT, and /memory forget NUMBER or all."""

import asyncio
from collections.abc import Iterator, Sequence
from functools import partial

from sayso.sdk.tools import Command, Item, ItemAction, Scope
from sayso.sdk.wording import Words, render
from sayso_memory import say
from sayso_memory.memories import LONGEST_MEMORY, Memories, Memory

FORGET = ("forget", "delete", "vergiss", "vergessen", "löschen")
CORRECT = ("correct", "edit", "korrigiere", "korrigieren", "ändern")
REPLACED = ("replaced", "ersetzt")
EVERYTHING = ("all", "alle", "alles")


def memory_command(memories: Memories) -> Command:
    async def run(scope: Scope, rest: str) -> Words:
        if scope.address.chat.is_group:
            return say("not_in_groups")
        verb, _, which = (rest := " ".join(rest.split())).partition(" ")
        if verb.lower() in FORGET:
            return await forget(scope, which.lower())
        if verb.lower() in CORRECT:
            return await correct(scope, which)
        if rest.lower() in REPLACED:
            return _listing(scope, memories.replaced(scope), "listing_replaced", "none_replaced")
        if rest:
            return _listing(
                scope, await asyncio.to_thread(memories.search, scope, rest), "listing", "no_match"
            )
        return _listing(scope, memories.all(scope), "listing", "empty")

    async def forget(scope: Scope, which: str) -> Words:
        if which in EVERYTHING:
            await memories.remove(scope)
            return say("forgot_all")
        if not (found := memories.numbered(scope, which)):
            return say("no_such_number")
        await memories.remove(scope, found)
        return say("forgot", text=found[0].text)

    async def correct(scope: Scope, which: str) -> Words:
        number, _, text = which.partition(" ")
        if not 0 < len(text) <= LONGEST_MEMORY:
            return say("how_to_correct", limit=LONGEST_MEMORY)
        if not (found := memories.numbered(scope, number.rstrip(":"))):
            return say("no_such_number")
        return say("corrected", id=await memories.add(scope, text, 0, replacing=found), text=text)

    return Command("memory", say("command"), run, items=partial(_items, memories))


def _items(memories: Memories, scope: Scope) -> Iterator[Item]:
    if not scope.address.chat.is_group:
        yield from (_item(scope, it, "") for it in reversed(memories.all(scope)))
        yield from (_item(scope, it, say("is_replaced")) for it in reversed(memories.replaced(scope)))


def _item(scope: Scope, fact: Memory, mark: Words) -> Item:
    actions = (
        ItemAction(say("action_correct"), f"/memory correct {fact.id}", text=fact.text),
        ItemAction(say("action_forget"), f"/memory forget {fact.id}", final=True),
    )
    return Item(str(fact.id), fact.text, (f"#{fact.id} · {_source(scope, fact)}",), mark, actions=actions)


def _source(scope: Scope, fact: Memory) -> str:
    how = say("noted" if fact.noted else "from_outside" if fact.taint else "dictated")
    return ", ".join(
        filter(None, [render(how, scope.person.language), fact.platform, fact.day(scope.person)])
    )


def _listing(scope: Scope, found: Sequence[Memory], key: str, if_empty: str) -> Words:
    lines = (f"#{it.id} {it.text} ({_source(scope, it)})" for it in found)
    return say(key, entries="\n".join(lines)) if found else say(if_empty)
