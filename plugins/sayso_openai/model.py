"""The chat completions API as a `Model`."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing

import httpx

from sayso import ModelError, ModelSettings, Prompt, ToolCall
from sayso_openai import request
from sayso_openai.answer import Answer
from sayso_openai.server import Refusal, accepted, connect, context_of, explained, find, models_of, say

TEMPLATE_OPTIONS = "chat_template_kwargs"
"""How vLLM and llama.cpp switch thinking on and off. It is no part of the standard, so a server may refuse it."""


class OpenAIModel:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        with explained(settings):
            self._client = connect(settings)
        self._context: int | None = None
        self._asking = asyncio.Lock()
        self._takes_template_options = True

    async def context(self) -> int:
        async with self._asking:
            with explained(self._settings):
                self._context = self._context or await self._ask_for_context()
            return self._context

    async def stream(self, prompt: Prompt) -> AsyncGenerator[str | ToolCall, None]:
        answer = Answer()
        with explained(self._settings):
            async with aclosing(await self._send(prompt)) as response:
                # Not `aiter_lines`, which also breaks at the separators that Unicode allows inside a JSON string.
                unfinished = b""
                async for data in response.aiter_bytes():
                    *lines, unfinished = (unfinished + data).split(b"\n")
                    if text := "".join(map(answer.add, lines)):
                        yield text
        if answer.ending in (None, "abort", "error"):
            raise ModelError(say("broke_off"), transient=True)
        if answer.ending == "length" and not prompt.max_tokens:
            raise ModelError(say("too_long"))
        for call in answer.calls():
            yield call

    async def close(self) -> None:
        await self._client.aclose()

    async def _ask_for_context(self) -> int:
        """A server that is still loading is asked again next time; one that has no list is not."""
        setting = self._settings.context
        try:
            served = find(self._settings.name, await models_of(self._client))
        except (Refusal, ValueError) as error:
            if isinstance(error, Refusal) and error.status > httpx.codes.NOT_IMPLEMENTED:
                raise
            return setting
        return min(setting, (served and await context_of(self._client, served)) or setting)

    async def _send(self, prompt: Prompt) -> httpx.Response:
        body = request.body(self._settings.name, prompt)
        if self._takes_template_options:
            try:
                return await self._post(body | {TEMPLATE_OPTIONS: {"enable_thinking": prompt.think}})
            except Refusal as refusal:
                if TEMPLATE_OPTIONS not in refusal.problem:
                    raise
                self._takes_template_options = False
        return await self._post(body)

    async def _post(self, body: dict[str, object]) -> httpx.Response:
        post = self._client.build_request("POST", "chat/completions", json=body)
        return await accepted(await self._client.send(post, stream=True))
