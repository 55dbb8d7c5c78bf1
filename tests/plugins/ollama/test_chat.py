import json

import pytest

from sayso import ModelSettings, Prompt, ToolSchema
from sayso.testing import call, eventually
from sayso_ollama.model import OllamaModel
from tests.plugins.providers.contract import HELLO, PARALLEL, ProviderContract, answer
from tests.process import free_port
from tests.servers.ollama import MODEL, Card, Death, Failure, OutOfRoom, Thinking

pytestmark = pytest.mark.usefixtures("no_pauses")


class TestContract(ProviderContract):
    pass


@pytest.fixture
async def model(server):
    model = OllamaModel(ModelSettings(url=server.url, parallel=PARALLEL), keep_alive=60)
    yield model
    await model.close()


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


@pytest.mark.parametrize("name", ["shout", "search_loudly"])
async def test_a_tool_that_is_only_named_works_at_once(owner, server, name):
    server.will(["One moment.", call(name, text="grüße")])
    assert await owner.say("Shout it") == "Finished."
    assert "GRÜSSE" in server.last
    assert len(server.requests) == 2
    assert name not in json.dumps(server.requests[0]["tools"])


async def test_declared_and_named_tools_are_called_in_order(owner, server):
    server.will([call("shout", text="a"), call("list_dir", path="."), call("shout", text="b")])
    await owner.say("Go")
    results = [it["tool_name"] for it in server.requests[-1]["messages"] if it["role"] == "tool"]
    assert results == ["shout", "list_dir", "shout"]


async def test_an_emoji_reaches_a_named_tool_unharmed(owner, server):
    server.will(call("shout", text="go 🚀"), call("shout", text="go 🚀"))
    await owner.say("Shout it")
    assert "GO 🚀" in server.last


async def test_a_call_written_as_text_is_run_and_never_shown(owner, server):
    (owner.gateway.workspace / "todo.txt").write_text("buy milk")
    server.will(['{"name":"read_file",', '"arguments":{"path":"todo.txt"}}'])
    assert await owner.say("What is to do?") == "Finished."
    assert "buy milk" in server.last


@pytest.mark.parametrize(
    "reply", [[Thinking("add them"), "It is 12."], ["<thi", "nk>add them</th", "ink>It is", " 12."]]
)
async def test_thinking_is_neither_shown_nor_kept(connect, server, reply):
    owner = await connect(think=True)
    server.will(reply)
    assert await owner.say("5 + 7?") == "It is 12."
    await owner.say("Thanks")
    assert server.requests[0]["think"] is True
    assert "add them" not in json.dumps(server.requests)


async def test_thinking_is_switched_off_by_default(owner, server):
    await owner.say("Hi")
    assert server.requests[0]["think"] is False


@pytest.mark.parametrize(("shows", "asked"), [(True, [False, False]), (False, [True, False, False])])
async def test_a_model_that_cannot_think_still_answers(connect, server, shows, asked):
    server.models[MODEL], server.shows = Card(("completion", "tools")), shows
    owner = await connect(think=True)
    assert [await owner.say("a"), await owner.say("b")] == ["Echo: a", "Echo: b"]
    assert [it["think"] for it in server.requests] == asked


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
        (Failure(500, "model requires more system memory (9 GiB)"), "sayso model NAME", 1),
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


async def test_prompts_do_not_go_through_a_proxy(connect, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{free_port()}")
    assert await (await connect()).say("Hi") == "Echo: Hi"
