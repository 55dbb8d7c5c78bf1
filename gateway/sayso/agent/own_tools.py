"""The tools that work on the conversation itself, which no plugin could offer."""

import asyncio
import os
from itertools import chain, count
from pathlib import Path

from sayso.agent import places
from sayso.agent.abridging import Place, next_page
from sayso.agent.helper import helper_tool
from sayso.agent.prompt import make_offer
from sayso.api.errors import ToolError
from sayso.api.tools import Effects, Result, Scope, Tool, ToolContext, tool
from sayso.gate.toolbox import Toolbox, signature
from sayso.store import Store, attachments, conversations
from sayso.store.attachments import MEDIA_FOLDER, Kept

PAGE_NOTE = 100  # characters left free for the line that says how to go on


def own_tools(store: Store, toolbox: Toolbox, page_size: int) -> list[Tool]:
    def harmless(scope: Scope, **_: object) -> Effects:
        return Effects()

    def received(scope: Scope, number: int | None) -> tuple[Kept, Path]:
        db = store.db
        kept = (
            attachments.get(db, scope.conversation, number)
            if number
            else attachments.latest_file(db, scope.conversation)
        )
        if not kept or not kept.file:
            raise ToolError("There is no such attachment in this chat. Leave out `id` to get the latest.")
        return kept, store.folder / MEDIA_FOLDER / kept.file

    def saving(scope: Scope, path: str, id: int | None) -> Effects:  # noqa: A002
        kept, _ = received(scope, id)
        return Effects(writes=(_place_for(scope, path, kept),), preview=kept.name)

    @tool(harmless, common=True, read_only=True)
    async def load_tools(context: ToolContext, names: list[str]) -> str:
        """Describe tools from the list of more tools."""
        conversation = conversations.get(store.db, context.scope.conversation)
        offer = make_offer(toolbox, read_only=conversation.read_only, agent=conversation.agent, loaded=())
        found = [it for it in offer.all if it.name in names]
        if not found:
            raise ToolError("No tool has such a name. Use the names in the list of more tools.")
        await store.write(conversations.load_tools, conversation.id, [it.name for it in found])
        return "\n".join(f"{signature(it)}: {it.schema.description}" for it in found)

    @tool(harmless, read_only=True, timeout=places.READING_TIME)
    async def read_more(
        context: ToolContext,
        id: int,  # noqa: A002
        start: int = 0,
        page: int = 0,
        find: str = "",
    ) -> Result:
        """Read on in a long output or attachment from the character `start`, go to a page, or find a text in it."""
        if not (kept := attachments.get(store.db, context.scope.conversation, id)):
            raise ToolError(f"There is no output or attachment {id} in this chat.")
        if find:
            return Result(await asyncio.to_thread(places.found, kept.text, find), taint=kept.taint)
        if page:
            return Result(await places.page(kept, page, store.folder, context.readers), taint=kept.taint)
        end = max(start, 0) + page_size - PAGE_NOTE
        more = next_page(Place(id, end)) if end < len(kept.text) else ""
        return Result(kept.text[max(start, 0) : end] + more, taint=kept.taint)

    @tool(saving)
    async def save_attachment(context: ToolContext, path: str, id: int | None = None) -> str:  # noqa: A002
        """Save a picture or file that the user sent, by default the latest, in a folder or under a new name."""
        kept, file = received(context.scope, id)
        place = _place_for(context.scope, path, kept)
        await asyncio.to_thread(context.files.write, place, await asyncio.to_thread(file.read_bytes))
        return f"Saved {context.scope.show(place)}."

    @tool(harmless)
    async def send_attachment(context: ToolContext, id: int | None = None, original: bool = False) -> str:  # noqa: A002
        """Send back a picture (without its metadata) or file that the user sent, by default the latest."""
        kept, file = received(context.scope, id)
        await context.send_file(kept.name, await asyncio.to_thread(file.read_bytes), original=original)
        return "Sent."

    return [load_tools, read_more, helper_tool(store), save_attachment, send_attachment]


def _place_for(scope: Scope, path: str, kept: Kept) -> Path:
    """In a folder, it keeps its name, with a number if that is taken."""
    place, name = scope.resolve(path), Path(Path(kept.name).name.lstrip(".") or "file")
    if not (path.endswith("/") or place.is_dir()):
        return place
    numbered = (name.with_stem(f"{name.stem} ({it})") for it in count(2))
    return next(place / it for it in chain([name], numbered) if not os.path.lexists(place / it))
