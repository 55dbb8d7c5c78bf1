import json

import pytest

from sayso import ModelSettings, Prompt
from sayso.testing import call
from sayso_openai.model import OpenAIModel
from tests.plugins.providers.contract import HELLO, PARALLEL, ProviderContract, answer
from tests.process import free_port
from tests.servers.ollama import Failure, OutOfRoom, Raw, Thinking
from tests.servers.openai import Fragment

pytestmark = pytest.mark.usefixtures("no_pauses")


class TestContract(ProviderContract):
    pass


@pytest.fixture
async def model(server):
    model = OpenAIModel(ModelSettings(url=server.url, parallel=PARALLEL))
    yield model
    await model.close()


@pytest.mark.parametrize("path", ["", "/", "/v1", "/v1/", "/v1/chat/completions"])
async def test_the_address_works_however_it_was_copied(connect, server, path):
    owner = await connect(url=server.url + path)
    assert [await owner.say("one"), await owner.say("two")] == ["Echo: one", "Echo: two"]
    assert server.paths == ["/v1/models", "/v1/chat/completions", "/v1/chat/completions"]


async def test_several_calls_run_and_their_results_go_back(owner, server):
    (file := owner.gateway.workspace / "draft.txt").write_text("old words")
    server.will([call("read_file", path="draft.txt"), call("delete_file", path="draft.txt")], "It is gone.")
    await owner.say("Read draft.txt, then delete it")
    assert "It is gone." in await owner.say(f"/approve {owner.request.code}")
    assert not file.exists()
    await owner.say("Thanks")
    earlier, later = (it["messages"] for it in server.requests[-2:])
    assert "old words" in earlier[-2]["content"]
    assert later[: len(earlier)] == earlier


@pytest.mark.parametrize(
    ("flavour", "asked"),
    [
        ("vllm", call("shout", text="hi")),
        ("llamacpp", call("other_tool", name="shout", arguments={"text": "hi"})),
        ("llamacpp", call("other_tool", name="shout", text="hi")),
    ],
)
async def test_a_tool_that_is_only_named_works_at_once(owner, server, flavour, asked):
    server.flavour = flavour
    server.will(asked)
    assert await owner.say("Shout it") == "Finished."
    assert "HI" in server.last
    assert "shout" not in json.dumps(server.requests[0]["tools"])


@pytest.mark.parametrize(
    "fragments",
    [
        [
            {"index": 0, "id": "x", "function": {"name": "a", "arguments": '{"n"'}},
            {"index": 1, "id": "y", "function": {"name": "b", "arguments": ""}},
            {"index": 0, "id": None, "function": {"name": None, "arguments": ": 1}"}},
        ],
        [
            {"index": 0, "id": "x", "function": {"name": "a", "arguments": '{"n": 1}'}},
            {"index": 0, "id": "y", "function": {"name": "b", "arguments": "{}"}},
        ],
        [
            {"id": "x", "function": {"name": "a", "arguments": {"n": 1}}},
            {"id": "y", "function": {"name": "b"}},
        ],
    ],
)
async def test_calls_are_put_together_however_a_server_splits_them(model, server, fragments):
    server.will([Fragment(it) for it in fragments])
    assert await answer(model) == [call("a", n=1), call("b")]


async def test_a_call_with_broken_arguments_goes_back_to_the_model(owner, server):
    server.will(
        Fragment({"index": 0, "function": {"name": "read_file", "arguments": '{"path": oh no'}}), "Sorry."
    )
    assert await owner.say("Read it") == "Sorry."
    assert "cannot be read" in server.last


async def test_comments_and_unusual_line_ends_do_not_disturb_the_text(model, server):
    event = 'data:{"choices": [{"delta": {"content": "!"}}]}\r\n\r\n'
    server.will([Raw(": ping\n\n"), "a\u2028b\x85c", Raw(event[:20]), Raw(event[20:])])
    assert "".join(await answer(model)) == "a\u2028b\x85c!"


@pytest.mark.parametrize("think", [False, True])
async def test_thinking_follows_the_setting_and_is_never_shown(connect, server, think):
    server.will([Thinking("add them"), "It is ", "12."])
    assert await (await connect(think=think)).say("5 + 7?") == "It is 12."
    assert server.requests[0]["chat_template_kwargs"] == {"enable_thinking": think}


async def test_a_server_with_only_the_standard_chat_route_works(owner, server):
    server.flavour, server.lists = "plain", False
    assert [await owner.say("a"), await owner.say("b")] == ["Echo: a", "Echo: b"]
    assert server.paths == ["/v1/models"] + ["/v1/chat/completions"] * 3


@pytest.mark.parametrize(
    ("flavour", "limit", "context"),
    [("vllm", 8192, 8192), ("vllm", 32768, 16384), ("llamacpp", 4096, 4096), ("plain", 8192, 16384)],
)
async def test_the_context_is_the_smaller_of_setting_and_server(model, server, flavour, limit, context):
    server.flavour, server.context = flavour, limit
    assert await model.context() == context


async def test_a_schema_and_a_length_are_passed_on(model, server):
    server.will(["{", OutOfRoom()])
    assert await answer(model, Prompt(HELLO.messages, schema={"type": "object"}, max_tokens=1)) == ["{"]
    assert server.requests[0]["response_format"]["json_schema"]["schema"] == {"type": "object"}
    assert server.requests[0]["max_tokens"] == 1


@pytest.mark.parametrize(
    ("fault", "explanation"),
    [
        (["Half", OutOfRoom()], "length limit"),
        (Failure(400, "the request exceeds the available context size"), "Lower model.context"),
        (Failure(500, "tools param requires --jinja flag"), "cannot call tools"),
        (Failure(404, "The model `qwen3:8b` does not exist."), "Correct model.name"),
        (Failure(404, "Not Found"), "Check model.url"),
        (Failure(422, "odd"), "reports: odd"),
    ],
)
async def test_a_lasting_failure_is_explained_at_once(owner, server, fault, explanation):
    server.default = fault
    assert explanation in await owner.say("Hi")
    assert len(server.requests) == 1


async def test_a_missing_server_is_explained(connect):
    url = f"http://127.0.0.1:{free_port()}"
    assert f"No model server answers at {url}" in await (await connect(url=url)).say("Hi")
