import pytest

import sayso_openai
from tests.interview import Interview
from tests.plugins.providers.fakes import findings
from tests.process import free_port

setup = sayso_openai.sayso_manifest().setup


async def test_a_working_server_passes(server):
    assert await findings(sayso_openai, provider="openai", url=server.url) == [
        f"ok: The model server answers at {server.url}.",
        "ok: The model qwen3:8b is ready.",
        "ok: The context holds 16384 tokens.",
    ]


@pytest.mark.parametrize(
    ("served", "state", "words"),
    [
        ({"models": ["a", "b"]}, "error", "-> Set model.name to one of: a, b"),
        ({"models": []}, "error", "-> The server has no model yet"),
        ({"api_key": "k"}, "error", "refuses access"),
        ({"models": ["x.gguf"], "flavour": "llamacpp"}, "ok", "x.gguf is ready"),
        ({"context": 2048}, "warning", "--max-model-len"),
        ({"flavour": "plain"}, "warning", "does not say how large"),
    ],
)
async def test_doctor_says_what_is_amiss(server, served, state, words):
    vars(server).update(served)
    lines = await findings(sayso_openai, provider="openai", url=server.url)
    assert [it.partition(":")[0] for it in lines if words in it] == [state]


async def test_doctor_and_setup_keep_quiet_about_another_provider(server):
    await setup(interview := Interview(url=server.url))
    assert await findings(sayso_openai, url=server.url) == []
    assert (interview.heard, server.paths) == ("", [])


async def test_setup_checks_address_key_and_model(server):
    server.api_key, server.models = "right", ["a", "b"]
    away = f"http://127.0.0.1:{free_port()}"
    await setup(
        interview := Interview("host", away, server.url, "wrong", "right", "c", "b", provider="openai")
    )
    assert interview.saved == {"model.url": server.url, "model.api_key": "right", "model.name": "b"}


async def test_setup_asks_for_no_key_that_is_not_needed_and_suggests_a_model(server):
    server.models = ["a"]
    await setup(interview := Interview("", "", provider="openai", url=server.url))
    assert interview.saved == {"model.url": server.url, "model.name": "a"}
