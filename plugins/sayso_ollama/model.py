"""Ollama's native chat API as a `Model`."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import cast

from ollama import ChatResponse, ResponseError, Tool

from sayso import (
    ModelError,
    ModelSettings,
    Piece,
    Prompt,
    Step,
    ToolSchema,
    Usage,
    as_step,
    with_relay,
    without_relay,
)
from sayso_ollama import misreading, native, restating
from sayso_ollama.abilities import Abilities, Think
from sayso_ollama.misreading import Heard
from sayso_ollama.server import abilities_of, chat_client, explained, is_missing
from sayso_ollama.settings import say

Pieces = AsyncGenerator[Piece, None]
END_OF_THINKING = "</think>"


class OllamaModel:
    """One model on one server. It keeps what the server's refusals and answers have shown of that model."""

    def __init__(self, settings: ModelSettings, keep_alive: int) -> None:
        self._settings = settings
        self._keep_alive = keep_alive
        with explained(settings):
            self._client = chat_client(settings)
        self._able = Abilities()
        self._last_declared: tuple[Sequence[ToolSchema], list[Tool]] = (), []
        self._knows_abilities = False
        self._enquiring = asyncio.Lock()

    async def context(self) -> int:
        with explained(self._settings):
            return (await self._abilities()).context_within(self._settings.context)

    async def sees(self) -> bool | None:
        """A local Ollama passes the requests for a cloud model on, so such a model must be named for pictures."""
        with explained(self._settings):
            vision = (await self._abilities()).vision
        return None if vision and self._settings.name.endswith((":cloud", "-cloud")) else vision

    async def size(self) -> float | None:
        with explained(self._settings):
            return (await self._abilities()).size

    async def stream(self, prompt: Prompt) -> Pieces:
        """A refusal that tells something new about the model is learnt from, and the request is made again."""
        with explained(self._settings):
            while True:
                able = await self._abilities()
                lacks_tools = prompt.tools + prompt.indexed and not able.tools
                try:
                    async with aclosing(
                        (self._constrained if lacks_tools else self._native)(prompt)
                    ) as pieces:
                        async for piece in pieces:
                            yield piece
                    return
                except ResponseError as error:
                    self._knows_abilities = not is_missing(error)
                    self._able = self._able.after_refusal(str(error))
                    if able.after_refusal(str(error)) == able:
                        raise

    async def close(self) -> None:
        await self._client.close()  # type: ignore[no-untyped-call]

    async def _abilities(self) -> Abilities:
        """Fetched once, and again if the model goes missing: it may come back as another."""
        async with self._enquiring:
            if not self._knows_abilities:
                self._able, self._knows_abilities = (
                    await abilities_of(self._client, self._settings.name),
                    True,
                )
            return self._able

    async def _native(self, prompt: Prompt) -> Pieces:
        prompt, heard = misreading.declaring_lookalikes(prompt), Heard()
        async with aclosing(self._generate(with_relay(prompt), heard)) as pieces:
            async for piece in pieces:
                yield piece
        if misreading.is_in_doubt(heard, prompt):
            async with aclosing(self._restate(prompt, heard)) as pieces:
                async for piece in pieces:
                    yield piece
        for call in heard.calls:
            yield without_relay(call)
        if heard.calls and heard.thinking:
            yield native.state(heard.thinking)

    async def _restate(self, prompt: Prompt, doubted: Heard) -> Pieces:
        """Replace an answer's calls with what the model gives as plain JSON, past Ollama's parser. Yields usage.

        The first way keeps the cached prompt. The second serves where tools and a schema don't go together.
        """
        for again in restating.reminder(prompt), as_step(prompt):
            heard = Heard()
            try:
                async for piece in self._generate(again, heard):
                    if isinstance(piece, Usage):
                        yield piece
            except ResponseError:
                if not again.tools:
                    raise
            calls = restating.calls_in(heard.text)
            doubted.calls = calls or []
            if calls is not None:
                return

    async def _constrained(self, prompt: Prompt) -> Pieces:
        """For a model without tools. A reply is passed on in pieces, and a call once it is whole."""
        heard, passed_on = Heard(), 0
        async with aclosing(self._generate(as_step(prompt), heard)) as pieces:
            async for piece in pieces:
                if not isinstance(piece, str):
                    yield piece
                elif fresh := (Step(heard.text).reply or "")[passed_on:]:
                    passed_on += len(fresh)
                    yield fresh
        step = Step(heard.text)
        if step.is_malformed:
            raise ModelError(say("wrong_shape"), transient=True)
        if not passed_on and step.reply is None:
            yield step.call or step.raw  # Plain words and calls in another form are left to the core to read.

    async def _generate(self, prompt: Prompt, heard: Heard) -> Pieces:
        """The text and the usage, whether or not the model can stop thinking. The calls are left in `heard`."""
        able = self._able
        think = able.think(prompt)
        unasked = able.thinking and not think
        on_trial = unasked and able.thinks_aloud is None and not prompt.schema
        async with aclosing(self._chat(prompt, think, heard)) as pieces:
            async for piece in pieces:
                if not (on_trial and isinstance(piece, str)):
                    yield piece
        if on_trial:  # Only the whole answer tells whether it began with thinking, so none of it was shown.
            if heard.ended and not any(END_OF_THINKING in it.content for it in prompt.messages):
                self._able = replace(self._able, thinks_aloud=END_OF_THINKING in heard.text)
            if heard.text:
                yield heard.text
        elif unasked and prompt.schema and not (heard.text.strip() or heard.calls):
            self._able = replace(self._able, thinks_before_json=True)
            async with aclosing(self._chat(prompt, self._able.think(prompt), heard)) as pieces:
                async for piece in pieces:
                    yield piece

    def _declared(self, tools: Sequence[ToolSchema]) -> list[Tool]:
        """The tools as the library's own values. Most requests have the same ones, so the last are kept."""
        if tools != self._last_declared[0]:
            self._last_declared = tools, [Tool.model_validate(native.tool(it)) for it in tools]
        return self._last_declared[1]

    async def _chat(self, prompt: Prompt, think: Think, heard: Heard) -> Pieces:
        """One request."""
        settings = self._settings
        # The limit for a short piece of JSON leaves no room for thinking that the caller did not ask for.
        own_limit = None if prompt.schema and think and not prompt.think else prompt.max_tokens
        limit = own_limit or settings.token_limit
        chunks = await self._client.chat(
            settings.name,
            list(native.messages(prompt.messages)),
            tools=self._declared(prompt.tools),
            stream=True,
            think=think,
            format=native.answer_format(prompt.schema) if prompt.schema else None,
            options={"num_ctx": self._able.context_within(settings.context), "num_predict": limit}
            | native.sampling(prompt),
            keep_alive=self._keep_alive,
        )
        last = None
        async with aclosing(cast("AsyncGenerator[ChatResponse, None]", chunks)):
            async for last in chunks:
                heard.add(last)
                if last.message.content:
                    yield last.message.content
        if not (last and last.done):
            raise ModelError(say("broke_off"), transient=True)
        yield Usage(last.prompt_eval_count or 0, last.eval_count or 0)
        if last.done_reason == "length" and not own_limit:
            key = "too_long" if 0 < heard.tokens < limit else "did_not_stop"
            raise ModelError(say(key, tokens=limit, section=settings.section))
