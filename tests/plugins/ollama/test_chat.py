import asyncio
import json

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from sayso import ModelError, Prompt, ToolSchema, Usage
from sayso.testing import call, eventually
from tests.plugins.providers.contract import HELLO, ProviderContract, answer
from tests.process import free_port
from tests.servers.ollama import MODEL, Card, Death, Failure, OutOfRoom, Raw

pytestmark = pytest.mark.usefixtures("no_pauses")


class TestContract(ProviderContract):
    pass


async def test_each_answer_takes_one_request(owner, server):
    assert await owner.say("one") == "Echo: one"
    assert await owner.say("two") == "Echo: two"
    assert server.paths == ["/api/show", "/api/chat", "/api/chat"]


async def test_a_file_is_deleted_after_approval(owner, server):
    (file := owner.gateway.workspace / "draft.txt").write_text("x")
    server.will(call("delete_file", path="draft.txt"), "It is gone.")
    await owner.say("Delete draft.txt")
    assert file.exists()
    assert "It is gone." in await owner.say(f"/approve {owner.request.code}")
    assert not file.exists()
    asked, result = server.requests[-1]["messages"][-2:]
    assert asked["tool_calls"] == [{"function": {"name": "delete_file", "arguments": {"path": "draft.txt"}}}]
    assert (result["role"], result["tool_name"]) == ("tool", "delete_file")


async def test_a_call_written_as_text_is_run_and_never_shown(owner, server):
    (owner.gateway.workspace / "todo.txt").write_text("buy milk")
    server.will(['{"name":"read_file",', '"arguments":{"path":"todo.txt"}}'])
    assert await owner.say("What is to do?") == "Finished."
    assert "buy milk" in server.last


@pytest.mark.parametrize(("limit", "sent"), [(40960, 16384), (8192, 8192)])
async def test_every_request_states_the_context_and_keeps_the_model_loaded(connect, server, limit, sent):
    server.models[MODEL] = Card(context=limit)
    owner = await connect({"plugins": {"ollama": {"keep_alive": "-1"}}}, warm=True)
    await eventually(lambda: server.requests)
    server.will("Hi", "Read.")
    await owner.say("Hi")
    said = await owner.say("word " * 6000)
    assert said.endswith("Read.")
    assert ("too long" in said) == (limit == 8192)
    assert {(it["options"]["num_ctx"], it["keep_alive"]) for it in server.requests} == {(sent, -1)}
    assert server.requests[0]["options"]["num_predict"] == 1


async def test_a_long_chat_keeps_calls_and_results_together(connect, server):
    owner = await connect(context=4096)
    (owner.gateway.workspace / "a.txt").write_text("many words " * 120)
    for turn in range(8):
        server.will([call("read_file", path="a.txt"), call("list_dir", path=".")], f"Answer {turn}")
        assert await owner.say("Read it") == f"Answer {turn}"
    assert "Answer 0" not in json.dumps(server.requests[-1])


async def test_a_schema_is_passed_on(model, server):
    schema = {"type": "object", "properties": {"next": {"enum": ["go", "stop"]}}}
    server.will('{"next": "go"}')
    assert await answer(model, Prompt(HELLO.messages, schema=schema)) == ['{"next": "go"}']
    assert server.requests[0]["format"] == schema


async def test_a_nested_parameter_is_still_described(model, server):
    place = {"type": "object", "description": "Where.", "properties": {"city": {"type": "string"}}}
    await answer(
        model, Prompt(HELLO.messages, (ToolSchema("go", "Go.", {"properties": {"to": place, "any": True}}),))
    )
    sent = server.requests[0]["tools"][0]["function"]["parameters"]["properties"]
    assert sent["to"]["description"] == 'Where. {"properties":{"city":{"type":"string"}}}'


@pytest.mark.parametrize(
    ("fault", "explanation", "attempts"),
    [
        (["Half", Death(quietly=True)], "broke off", 3),
        (["Half", OutOfRoom()], "length limit", 1),
        (Failure(500, "model requires more system memory (9 GiB)"), "set model.name to a smaller", 1),
        (Failure(400, "invalid options"), "invalid options", 1),
        (Failure(404, "404 page not found"), "model.url", 1),
    ],
)
async def test_a_lasting_failure_is_explained(owner, server, fault, explanation, attempts):
    server.default = fault
    assert explanation in await owner.say("Hi")
    assert len(server.requests) == attempts


async def test_a_missing_model_is_explained_and_used_once_it_is_there(connect, server):
    owner = await connect(name="tiny")
    assert "ollama pull tiny" in await owner.say("Hi")
    server.models["tiny"] = Card(context=8192)
    assert await owner.say("Again") == "Echo: Again"
    assert server.requests[-1]["options"]["num_ctx"] == 8192


async def test_a_missing_server_is_explained_without_its_password(connect):
    owner = await connect({"language": "de"}, url=f"http://me:hunter2@127.0.0.1:{free_port()}")
    said = await owner.say("Hallo")
    assert "Starte es mit: ollama serve" in said
    assert "hunter2" not in said


async def test_prompts_for_a_local_server_do_not_go_through_a_proxy(connect, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    assert await (await connect()).say("Hi") == "Echo: Hi"


async def test_a_server_on_the_internet_is_reached_through_the_proxy(model_with, server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url)
    server.will("Here.")
    assert await answer(model_with(url="http://ollama.invalid")) == ["Here."]


async def test_the_first_request_stays_under_6000_characters(owner, server):
    await owner.say("hello")
    (request,) = server.requests
    body = json.dumps(request)
    assert [it.name for it in owner.gateway.parts.toolbox if it.name not in body] == []
    assert len(body) < 6000


async def test_a_schema_of_many_tools_leaves_ollama_room_for_its_grammar(model, server):
    arguments = {"properties": {name: {"type": "string"} for name in ("to", "cc", "subject", "text")}}
    branches = [{"properties": {"action": {"const": f"t{it}"}, "arguments": arguments}} for it in range(60)]
    server.will(Raw("{}"))
    assert await answer(model, Prompt(HELLO.messages, schema={"anyOf": branches})) == ["{}"]


async def test_the_tokens_of_a_request_are_reported(model, server):
    server.will("One two three")
    *_, usage = [piece async for piece in model.stream(HELLO)]
    assert usage == Usage(len(json.dumps(server.requests[0]["messages"])) // 4, 3)


async def test_a_model_that_never_stops_is_ended_and_the_key_is_named(connect, server):
    server.default = ["and again "] * 3000
    said = await (await connect()).say("Hi")
    assert "did not stop" in said
    assert "model.max_tokens" in said
    assert [it["options"]["num_predict"] for it in server.requests] == [4096]


async def test_an_answer_that_did_not_stop_is_still_counted(model_with, server):
    server.will(["and again "] * 20)
    stream = model_with("models.big", max_tokens=16).stream(HELLO)
    while not isinstance(usage := await anext(stream), Usage):
        pass
    assert usage.output == 16
    with pytest.raises(ModelError, match=r"models\.big\.max_tokens"):
        await anext(stream)


async def test_a_limit_of_the_callers_own_gives_what_there_is(model, server):
    server.will(["a", " b", " c"])
    assert await answer(model, Prompt(HELLO.messages, max_tokens=2)) == ["a", " b"]


@pytest.mark.parametrize(
    ("fault", "key"),
    [
        (Failure(401), "api_key"),
        (Failure(404, "404 page not found"), "url"),
        (Failure(500, "out of memory"), "context"),
        (["Half", OutOfRoom()], "context"),
    ],
)
async def test_advice_names_the_section_of_the_model_that_failed(model_with, server, fault, key):
    server.will(fault)
    with pytest.raises(ModelError, match=rf"models\.big\.{key}"):
        await answer(model_with("models.big"))


async def test_a_busy_server_says_how_long_to_wait(model, server):
    server.will(Failure(429, "slow down", retry_after="7"))
    with pytest.raises(ModelError, match="slow down") as raised:
        await answer(model)
    assert (raised.value.transient, raised.value.delay) == (True, 7)


@pytest.mark.parametrize("status", [200, 400])
@pytest.mark.parametrize("body", ["[1, 2]", "null", '"fine"', "7"])
async def test_json_of_the_wrong_shape_is_explained(connect, body, status):
    async def odd(request):
        return web.Response(text=body, status=status)

    async with RawTestServer(odd) as other:
        owner = await connect(url=f"http://127.0.0.1:{other.port}")
        assert "does not answer like Ollama" in await owner.say("Hi")


@pytest.mark.parametrize(
    ("scheme", "words", "explanation"),
    [
        ("http", b"", "broke off"),
        ("http", b"HTTP/1.1 200 OK\r\nContent-Length: 90\r\n\r\n{", "broke off"),
        ("http", b"220 mail.example ESMTP\r\n\r\n", "does not answer like Ollama"),
        ("https", b"HTTP/1.1 400 Bad Request\r\n\r\n", "no secure connection"),
    ],
)
async def test_a_server_that_hangs_up_or_speaks_another_protocol_is_explained(
    model_with, scheme, words, explanation
):
    async def speak(reader, writer):
        await reader.read(65536)
        writer.write(words)
        writer.close()

    async with await asyncio.start_server(speak, "127.0.0.1", 0) as other:
        model = model_with(url=f"{scheme}://127.0.0.1:{other.sockets[0].getsockname()[1]}")
        with pytest.raises(ModelError, match=explanation):
            await answer(model)


async def test_a_missing_server_is_not_taken_for_an_insecure_one(model_with):
    with pytest.raises(ModelError, match="does not answer at"):
        await answer(model_with(url=f"https://127.0.0.1:{free_port()}"))
