"""A strict, scripted OpenAI-compatible server on loopback. It takes the same replies as the Ollama one."""

import json
import re
from dataclasses import dataclass

from aiohttp import web

from sayso import ToolCall
from tests.servers.ollama import MODEL, Raw, ScriptedServer, Thinking

STANDARD_FIELDS = {"model", "messages", "tools", "stream", "response_format", "max_tokens"}


@dataclass(frozen=True)
class Fragment:
    """An entry of a delta's `tool_calls`, exactly as given."""

    fields: dict


class OpenAIServer(ScriptedServer):
    """`flavour` is `vllm`, `llamacpp`, or `plain`, which tells no context size and takes only standard fields."""

    def __init__(self, *replies, models=(MODEL,), flavour="vllm", context=32768, lists=True, **more):
        super().__init__(*replies, **more)
        self.models = models
        self.flavour = flavour
        self.context = context
        self.lists = lists

    def routes(self):
        return [
            web.post("/v1/chat/completions", self._chat),
            web.get("/v1/models", self._models),
            web.get("/props", self._properties),
        ]

    def refusal(self, status, message):
        return web.json_response({"error": {"message": message, "code": status}}, status=status)

    async def _models(self, request):
        if not self.lists:
            raise web.HTTPNotFound
        extra = {"vllm": {"max_model_len": self.context}, "llamacpp": {"meta": {"n_ctx_train": 131072}}}
        entries = [{"id": it, "owned_by": self.flavour, **extra.get(self.flavour, {})} for it in self.models]
        return web.json_response({"object": "list", "data": entries})

    async def _properties(self, request):
        if self.flavour != "llamacpp":
            raise web.HTTPNotFound
        return web.json_response({"default_generation_settings": {"n_ctx": self.context}})

    async def _chat(self, request):
        body = await request.json()
        self.requests.append(body)
        if body["model"] not in self.models and self.flavour != "llamacpp":
            return self.refusal(404, f"The model `{body['model']}` does not exist.")
        if problem := self._problem(body):
            return self.refusal(400, problem)
        return await self.play(request, body, _Answer(body, only_declared=self.flavour == "llamacpp"))

    def _problem(self, body):
        known = STANDARD_FIELDS | (set() if self.flavour == "plain" else {"chat_template_kwargs"})
        if unknown := body.keys() - known:
            return f"Unrecognized request argument supplied: {', '.join(unknown)}"
        if body.get("tools") == []:
            return "[] is too short - 'tools'"
        if sum(len(it["content"]) for it in body["messages"]) / 5 > self.context:
            return f"This model's maximum context length is {self.context} tokens."
        awaited, seen = [], []
        for message in [*body["messages"], {"role": "assistant"}]:
            if message["role"] == "tool":
                if not awaited or awaited.pop(0) != message.get("tool_call_id"):
                    return "a tool result without its call"
                continue
            if awaited:
                return "a tool call without its result"
            for call in message.get("tool_calls", ()):
                if call["id"] in seen or not re.fullmatch("[a-zA-Z0-9]{9}", call["id"]):
                    return "a tool call's id must be unique, and nine letters or digits"
                if not isinstance(call["function"]["arguments"], str):
                    return "a tool call's arguments must be a string"
                awaited.append(call["id"])
                seen.append(call["id"])
        return None


class _Answer:
    content_type = "text/event-stream"

    def __init__(self, body, *, only_declared):
        self.declared = [it["function"]["name"] for it in body.get("tools", ())] if only_declared else None
        self.calls = 0

    def piece(self, piece):
        if isinstance(piece, Thinking):
            return _chunk({"content": None, "reasoning_content": piece.text})
        if isinstance(piece, Raw):
            return piece.text
        if isinstance(piece, Fragment):
            return _chunk({"tool_calls": [piece.fields]})
        return self._call(piece) if isinstance(piece, ToolCall) else _chunk({"content": piece})

    def failure(self, message):
        return _event({"error": {"message": message}}) + "data: [DONE]\n\n"

    def end(self, reason):
        reason = "tool_calls" if self.calls and reason == "stop" else reason
        return _chunk({}, reason) + _event({"choices": [], "usage": {}}) + "data: [DONE]\n\n"

    def _call(self, call):
        if self.declared is not None and call.name not in self.declared:
            return self.failure(f"the grammar has no tool {call.name}")
        index, arguments = self.calls, json.dumps(dict(call.arguments))
        self.calls += 1
        fragments = [
            {"id": f"chatcmpl-tool-{index}", "type": "function", "function": {"name": call.name}},
            *({"function": {"arguments": arguments[at : at + 5]}} for at in range(0, len(arguments), 5)),
        ]
        return "".join(_chunk({"tool_calls": [{"index": index, **it}]}) for it in fragments)


def _chunk(delta, ending=None):
    return _event({"choices": [{"index": 0, "delta": delta, "finish_reason": ending}]})


def _event(data):
    return f"data: {json.dumps(data, ensure_ascii=False)}\n\n"
