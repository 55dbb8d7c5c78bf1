import asyncio
import json
import socket

import aiohttp
import pytest

from sayso import ConfigError, SaysoError
from sayso.store import Store
from sayso.testing import eventually
from tests.servers.whatsapp import VERIFY_TOKEN


@pytest.fixture
async def listening(gateway, server):
    await server.deliver(server.webhook())
    return gateway


def text(server, account, words):
    return server.message(account, "text", {"body": words})


def hello(driver):
    server = driver.server
    return server.webhook(server.change(driver.person, text(server, driver.person, "hello")))


@pytest.mark.parametrize(("token", "status"), [(VERIFY_TOKEN, 200), ("guess", 403), (None, 403)])
async def test_the_challenge_is_answered_only_for_the_verify_token(listening, server, token, status):
    query = {"hub.mode": "subscribe", "hub.challenge": "1158"}
    if token:
        query["hub.verify_token"] = token
    async with (
        aiohttp.ClientSession() as http,
        http.get(f"http://{server.listen}/whatsapp", params=query) as got,
    ):
        assert (got.status, await got.text() == "1158") == (status, status == 200)


async def test_only_what_meta_signed_is_heard(listening, driver, server):
    assert await server.post(hello(driver), headers={}) == 401
    assert await server.post(hello(driver), secret="another app's") == 403
    assert await server.post(hello(driver), headers={"X-Hub-Signature-256": "sha256=ü"}) == 403
    assert await server.post(b"not JSON") == 400
    await driver.write("real")
    assert await eventually(driver.shown) == ["Echo: real"]


@pytest.mark.parametrize("key", ["app_secret", "verify_token"])
@pytest.mark.parametrize("value", [None, " "])
async def test_it_does_not_start_without_its_secrets(start, driver, key, value):
    config = driver.config(**{key: value})
    if value is None:
        del config["adapters"]["whatsapp"][key]
    with pytest.raises(ConfigError, match=key):
        await start(config)


async def test_an_oversized_body_is_refused_before_it_is_sent(listening, server):
    reader, writer = await asyncio.open_connection(*server.listen.split(":"))
    writer.write(b"POST /whatsapp HTTP/1.1\r\nHost: x\r\nContent-Length: 50000000\r\n\r\n")
    assert b" 413 " in await reader.readline()
    writer.close()


async def test_a_body_of_metas_largest_size_is_taken(listening, driver, server):
    assert await server.post(hello(driver) + b" " * 3_000_000) == 200
    assert await eventually(driver.shown) == ["Echo: hello"]


async def test_every_message_of_a_batch_is_answered_to_its_own_sender(start, driver, server):
    one, two = server.account(1), server.account(2)
    await start(driver.config(allow=[one.number, two.user_id]))
    shared = server.change(one, text(server, two, "b"), text(server, one, "a"), {"nonsense": 1})
    shared["contacts"] += server.change(two)["contacts"]
    await server.deliver(server.webhook(shared, server.change(one, text(server, one, "c"))))
    await eventually(lambda: len(server.sent) == 3)
    assert (server.shown(one), server.shown(two)) == (["Echo: a", "Echo: c"], ["Echo: b"])


async def test_what_is_not_for_sayso_starts_no_turn(gateway, driver, server):
    person = driver.person
    for body in [
        server.webhook(server.change(person, text(server, person, "other number")), phone_id="9"),
        server.webhook(server.change(person, text(server, person, "group") | {"group_id": "g"})),
        server.webhook(server.change(person, server.message(person, "system", {"body": "changed"}))),
        server.webhook(server.status("wamid.UNKNOWN", person), {"messages": None}),
        json.dumps({"entry": [7, {"changes": [{"field": "messages", "value": []}]}]}).encode(),
        b"[]",
    ]:
        await server.deliver(body)
    await driver.write("real")
    assert await eventually(driver.shown) == ["Echo: real"]


async def test_a_webhook_posted_three_times_during_a_slow_turn_runs_one(gateway, driver, server):
    done = asyncio.Event()

    async def slowly(_):
        await done.wait()
        return "At last."

    gateway.model.will(slowly)
    server.repeats = 3
    await driver.write("think")
    assert (server.answers, driver.shown()) == ([200] * 3, [])
    done.set()
    await driver.write("next")
    await eventually(lambda: "Echo: next" in driver.shown())
    assert driver.shown() == ["At last.", "Echo: next"]


async def test_a_full_disk_is_not_acknowledged_and_loses_nothing(listening, driver, server, monkeypatch):
    async def full(*_):
        raise SaysoError("The disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr(Store, "write_or_fail", full)
        server.answers.clear()
        delivery = server.write(driver.person, "keep me")
        await eventually(lambda: len(server.answers) > 1)
        assert set(server.answers) == {503}
    await delivery
    assert await eventually(driver.shown) == ["Echo: keep me"]


async def test_what_was_sent_during_downtime_is_answered_in_order(start, driver, server):
    for word in "one", "two", "three":
        server.write(driver.person, word)
    await start(driver.config())
    await eventually(lambda: len(server.sent) == 3)
    assert driver.shown() == ["Echo: one", "Echo: two", "Echo: three"]


async def test_a_port_that_is_taken_shows_in_status_until_it_is_free(start, driver, server):
    def problems():
        return [it.problem for it in gateway.host.status().health if it.problem]

    with socket.create_server(("127.0.0.1", int(server.listen.split(":")[1]))):
        gateway = await start(driver.config())
        assert "Address already in use" in (await eventually(problems))[0]
    await driver.write("now")
    assert await eventually(driver.shown) == ["Echo: now"]
    assert problems() == []
