"""Ollama's native chat API as a `Model`."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from typing import cast

import httpx
from ollama import AsyncClient, ChatResponse, ResponseError

from sayso import ModelError, ModelSettings, Prompt, ToolCall
from sayso_ollama import constrained, native
from sayso_ollama.server import Abilities, client_options, explained, is_missing
from sayso_ollama.settings import say

Pieces = AsyncGenerator[str | ToolCall, None]


class OllamaModel:
    def __init__(self, settings: ModelSettings, keep_alive: int) -> None:
        self._settings = settings
        self._keep_alive = keep_alive
        with explained(settings):
            self._client = AsyncClient(**client_options(settings))
        self._known: Abilities | None = None
        self._asking = asyncio.Lock()

    async def context(self) -> int:
        with explained(self._settings):
            return (await self._abilities()).context_within(self._settings.context)

    async def stream(self, prompt: Prompt) -> Pieces:
        with explained(self._settings):
            while True:
                able = await self._abilities()
                answer = (
                    self._constrained if prompt.tools + prompt.indexed and not able.tools else self._native
                )
                try:
                    async with aclosing(answer(prompt, able)) as pieces:
                        async for piece in pieces:
                            yield piece
                    return
                except ResponseError as error:
                    self._known = None if is_missing(error) else _corrected(able, error)
                    if self._known in (None, able):
                        raise

    async def close(self) -> None:
        await self._client.close()  # type: ignore[no-untyped-call]

    async def _abilities(self) -> Abilities:
        """Asked once, and again if the model goes missing: it may come back as another."""
        async with self._asking:
            self._known = self._known or await abilities_of(self._client, self._settings.name)
            return self._known

    async def _native(self, prompt: Prompt, able: Abilities) -> Pieces:
        calls = native.Calls()
        async with aclosing(self._chat(prompt, able)) as chunks:
            async for chunk in chunks:
                calls.add(chunk)
                if chunk.message.content:
                    yield chunk.message.content
        if not calls.were_misread:
            for call in calls.parsed:
                yield call
        elif calls.are_legible or not prompt.indexed:
            yield f"\n{calls.written}"  # The core recovers calls that are written as text.
        else:
            wanted = tuple(tool for tool in prompt.indexed if tool.name in calls.written_names)
            again = replace(prompt, tools=prompt.tools + wanted, indexed=())
            async with aclosing(self._native(again, able)) as pieces:
                async for piece in pieces:
                    if isinstance(piece, ToolCall):
                        yield piece

    async def _constrained(self, prompt: Prompt, able: Abilities) -> Pieces:
        answer = constrained.Answer()
        async with aclosing(self._chat(constrained.rewrite(prompt), able)) as chunks:
            async for chunk in chunks:
                if text := answer.add(chunk.message.content or ""):
                    yield text
        if rest := answer.rest():
            yield rest

    async def _chat(self, prompt: Prompt, able: Abilities) -> AsyncGenerator[ChatResponse, None]:
        options = {"num_ctx": able.context_within(self._settings.context)}
        if prompt.max_tokens:
            options["num_predict"] = prompt.max_tokens
        chunks = await self._client.chat(
            self._settings.name,
            [native.message(it) for it in prompt.messages],
            tools=[native.tool(it) for it in prompt.tools],
            stream=True,
            think=prompt.think and able.thinking,
            logprobs=True if prompt.tools and prompt.indexed else None,
            format=dict(prompt.schema) if prompt.schema else None,
            options=options,
            keep_alive=self._keep_alive,
        )
        last = None
        async with aclosing(cast("AsyncGenerator[ChatResponse, None]", chunks)):
            async for last in chunks:
                yield last
        if not (last and last.done):
            raise ModelError(say("broke_off"), transient=True)
        if last.done_reason == "length" and not prompt.max_tokens:
            raise ModelError(say("too_long"))


async def abilities_of(client: AsyncClient, name: str) -> Abilities:
    """A proxy may pass on only the chat route. Then the model's refusals tell what it cannot do."""
    try:
        return Abilities.of(await client.show(name))
    except ResponseError as error:
        if is_missing(error) or error.status_code in (httpx.codes.BAD_GATEWAY, httpx.codes.UNAUTHORIZED):
            raise
    except ValueError:
        pass
    return Abilities()


def _corrected(able: Abilities, error: ResponseError) -> Abilities:
    return replace(
        able,
        tools=able.tools and "does not support tools" not in str(error),
        thinking=able.thinking and "does not support thinking" not in str(error),
    )
