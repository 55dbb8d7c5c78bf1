import asyncio
import re
import sqlite3

import pytest

from sayso import Chat, NeedsOperator, Part, RetryLater, Undeliverable
from sayso.testing import eventually
from sayso_telegram.adapter import TelegramAdapter
from sayso_telegram.settings import TelegramSettings
from tests.servers.telegram import GROUP, OWNER, SUPERGROUP

WORDS = [f"w{number:04}" for number in range(1800)]


def problem(gateway):
    return next(it.problem for it in gateway.host.status().health if it.name == "telegram")


def adapter_for(server):
    return TelegramAdapter(TelegramSettings(**server.config()["adapters"]["telegram"]))


async def test_messages_sent_during_downtime_are_answered_once_and_in_order(server, start, see):
    for text in "one", "two", "three":
        server.write(text)
    gateway = await start(server.config())
    await see("three")
    await gateway.restart()
    server.write("four")
    await see("four")
    assert server.texts() == ["Echo: one", "Echo: two", "Echo: three", "Echo: four"]


async def test_an_update_is_confirmed_only_once_it_is_stored(server):
    class FullDisk:
        cursor = alive = staticmethod(lambda: None)
        commands = staticmethod(lambda language: {})

        async def accept(self, batch, cursor=None):
            raise sqlite3.OperationalError("database or disk is full")

    update, adapter = server.write("keep me"), adapter_for(server)
    for _ in range(2):
        with pytest.raises(sqlite3.OperationalError):
            await adapter.run(FullDisk())
    assert list(server.pending) == [update]


async def test_updates_are_heard_when_telegram_starts_to_count_from_a_lower_number(server, start, see):
    await start(server.config(poll_timeout=1))
    server.write("before")
    await eventually(lambda: server.calls["getUpdates"] >= 3 and not server.pending)
    server.update_ids = iter(range(5, 10))
    server.write("after a quiet week")
    await see("after a quiet week")
    server.write("and again")
    await see("and again")


@pytest.mark.parametrize("times", [4, pytest.param(20, marks=[pytest.mark.full, pytest.mark.timeout(400)])])
async def test_a_polling_conflict_is_shown_until_a_poll_succeeds(server, start, times):
    server.fail("getUpdates", 409, times=times)
    server.write("hello")
    gateway = await start(server.config())
    await eventually(lambda: problem(gateway))
    while server.calls["getUpdates"] <= times:
        assert "Another program is polling with the same token" in problem(gateway)
        await asyncio.sleep(0.01)
    await eventually(lambda: server.texts() == ["Echo: hello"] and not problem(gateway))


async def test_a_webhook_is_named_and_left_in_place(server, start):
    server.webhook = "https://example.org/hook"
    gateway = await start(server.config())
    assert "deleteWebhook" in await eventually(lambda: problem(gateway))
    assert server.webhook


async def test_a_wrong_token_is_explained_and_not_repeated(server, start, caplog):
    gateway = await start(server.config(token="123:revoked_secret"))
    assert "@BotFather" in await eventually(lambda: problem(gateway))
    assert "revoked_secret" not in caplog.text


async def test_a_stalled_poll_is_replaced(server, start, see):
    server.fail("getUpdates", "stall", after=1)
    await start(server.config(poll_timeout=1))
    await eventually(lambda: server.calls["getUpdates"] == 2)
    server.write("hello")
    await see("Echo: hello")


@pytest.mark.parametrize("fault", [500, "drop", "lose", "html"])
async def test_an_outage_of_every_method_loses_nothing(server, start, see, fault):
    for method in "getMe", "getUpdates":
        server.fail(method, fault)
    server.fail("sendMessage", fault)
    server.write("hello")
    await start(server.config())
    await eventually(lambda: server.calls["sendMessage"] == 2)
    server.write("the end")
    await see("the end")
    assert server.texts().count("Echo: hello") == (2 if fault == "lose" else 1)


async def test_a_rate_limit_in_mid_reply_continues_from_the_same_part(server, gateway, see):
    server.fail("sendMessage", 429, after=1)
    gateway.model.will(" ".join(WORDS))
    server.write("talk")
    await see(WORDS[-1])
    assert len(server.texts()) == 3
    assert re.findall(r"w\d{4}", " ".join(server.texts())) == WORDS


@pytest.mark.parametrize(
    ("fault", "kind", "delay"),
    [
        (429, RetryLater, 20),
        (500, RetryLater, None),
        ("drop", RetryLater, None),
        (400, Undeliverable, None),
        (403, Undeliverable, None),
        (401, NeedsOperator, None),
        (404, NeedsOperator, None),
    ],
)
async def test_each_failure_is_reported_as_its_kind(server, fault, kind, delay):
    server.fail("sendMessage", fault, retry_after=20)
    with pytest.raises(kind) as caught:
        await adapter_for(server).send(Chat(str(OWNER)), Part("hello"))
    assert getattr(caught.value, "delay", None) == delay
    assert server.token not in str(caught.value)


async def test_a_stuck_chat_holds_up_no_other(server, gateway, see):
    server.fail("sendMessage", "stall")
    server.write("stuck")
    await eventually(lambda: server.calls["sendMessage"])
    server.write("free", user=1002)
    await see("Echo: free")
    assert server.texts(OWNER) == []


async def test_an_unreadable_update_costs_no_other_and_is_not_logged(server, gateway, see, caplog):
    server.write("first")
    server.write("private words", user=1002, forward_origin={"type": "from the future"})
    server.push(message={"text": "private words"})
    server.push(callback_query="nonsense")
    server.write("last")
    await see("Echo: last")
    await see("not that kind of message", 1002)
    assert server.texts(OWNER) == ["Echo: first", "Echo: last"]
    assert "private words" not in caplog.text + repr(gateway.model.prompts)
    await eventually(lambda: not server.pending)


async def test_a_quick_answer_costs_one_call(server, gateway, see):
    adapter = gateway.parts.adapters["telegram"]
    adapter.typing_delay = adapter.preview_interval = 5  # so that it is quick on a busy machine too
    server.write("hello")
    await see("Echo: hello")
    assert server.calls.keys() - {"getUpdates", "setMyCommands"} == {"getMe", "sendMessage"}
    assert server.calls["sendMessage"] == 1


async def test_many_chats_each_get_their_own_answer(server, start):
    users = range(1, 151)
    await start(server.config(allow=users))
    for user in users:
        server.write(f"I am {user}", user=user)
    await eventually(lambda: len(server.sent) == len(users))
    assert {it.chat: it.text for it in server.sent} == {user: f"Echo: I am {user}" for user in users}


async def test_a_conversation_follows_its_group_to_a_supergroup(server, gateway, see):
    server.write("@sayso_test_bot my cat is Mimi", chat=GROUP)
    await see("Mimi")
    server.migrate(GROUP, SUPERGROUP)
    server.write("@sayso_test_bot and now?", chat=SUPERGROUP)
    await see("and now?", SUPERGROUP)
    assert "Mimi" in repr(gateway.model.prompts[-1])


async def test_a_reply_finds_a_group_that_moved_while_it_was_written(server, gateway, see):
    gateway.model.will(lambda _: server.migrate(GROUP, SUPERGROUP, announce=False) or "Found you.")
    server.write("@sayso_test_bot hello", chat=GROUP)
    assert (await see("Found you.", SUPERGROUP)).reply_to is None
