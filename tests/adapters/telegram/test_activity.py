import asyncio
from contextlib import suppress

import pytest

from sayso import Chat, Part, RetryLater
from sayso.testing import eventually
from sayso_telegram import activity
from tests.servers.telegram import GROUP, OWNER, SUPERGROUP
from tests.servers.telegram_api import chat_json


@pytest.fixture
def adapter(gateway):
    adapter = gateway.parts.adapters["telegram"]
    adapter.typing_delay = adapter.preview_interval = 0.01
    return adapter


def until(condition):
    """A pause in the model's stream."""

    async def pause(_):
        await eventually(condition)
        return []

    return pause


async def test_typing_shows_in_the_topic_while_the_model_works(server, gateway, adapter, see):
    gateway.model.will([until(lambda: server.typing), "Done."])
    server.write("@sayso_test_bot work", chat=SUPERGROUP, thread=5)
    await see("Done.")
    assert server.typing[0] == (SUPERGROUP, 5)


async def test_a_private_answer_grows_as_one_draft_without_the_thinking(server, gateway, adapter, see):
    first, second = until(lambda: server.drafts), until(lambda: len(server.drafts) > 1)
    gateway.model.will(["<think>add them</think>**It** is", first, " 12.", second])
    server.write("sum")
    await see("It is 12.")
    draft = server.drafts[0][1]
    assert server.drafts == [(OWNER, draft, "It is"), (OWNER, draft, "It is 12.")]
    assert server.texts() == ["It is 12."]


async def test_a_drafts_stop_button_stops_the_turn(server, gateway, adapter, see):
    server.languages[OWNER] = "de"
    gateway.model.will(["Es war einmal", lambda _: asyncio.Event().wait()])
    server.write("erzähl")
    await eventually(lambda: server.drafts)
    server.push(stopped_message_generation={"chat": chat_json(OWNER), "draft_id": server.drafts[0][1]})
    await see("Gestoppt")


async def test_in_a_group_a_silent_preview_gives_way_to_the_answer(server, gateway, adapter, monkeypatch):
    monkeypatch.setattr(activity, "GROUP_INTERVAL", 0)
    gateway.model.will(
        ["One", until(lambda: server.sent), " two", until(lambda: server.sent[0].edits), " three"]
    )
    server.write("@sayso_test_bot count", chat=GROUP)
    await eventually(lambda: len(server.sent) == 2 and server.sent[0].deleted)
    preview, answer = server.sent
    assert (preview.silent, preview.link_preview) == (True, False)
    assert (answer.text, answer.silent, answer.deleted) == ("One two three", False, False)


async def test_previews_can_be_switched_off(server, start):
    gateway = await start(server.config(previews=False))
    await gateway.parts.adapters["telegram"].preview(Chat(str(OWNER)), "so far")
    assert server.calls["sendMessageDraft"] == 0


@pytest.mark.parametrize("fault", [400, 404, 429, 500, "drop"])
async def test_failing_extras_cost_no_answer_and_no_health(server, gateway, adapter, see, fault):
    extras = "sendChatAction", "sendMessageDraft", "setMyCommands"
    for method in extras:
        server.fail(method, fault, times=99)
    gateway.model.will(["Still", until(lambda: any(server.calls[it] for it in extras[:2])), " here."])
    server.write("hello")
    await see("Still here.")
    assert [it.problem for it in gateway.host.status().health if it.problem] == []


async def test_extras_keep_quiet_during_a_rate_limit(server, adapter):
    chat = Chat(str(OWNER))
    server.fail("sendMessage", 429, retry_after=600)
    with pytest.raises(RetryLater):
        await adapter.send(chat, Part("hello"))
    await adapter.typing(chat, "")
    await adapter.preview(chat, "so far")
    assert server.typing == server.drafts == []


async def test_many_busy_chats_do_not_spend_the_rate_limit_on_typing(server, adapter):
    await asyncio.gather(*(adapter.typing(Chat(str(user)), "") for user in range(1, 500)))
    assert 0 < len(server.typing) < 100


async def test_the_menu_is_in_both_languages(server, gateway):
    await eventually(lambda: len(server.menus) == 2)
    assert {"help", "new", "stop", "status", "run"} <= server.menus[""].keys() == server.menus["de"].keys()
    assert server.menus[""]["help"] != server.menus["de"]["help"]


async def test_a_stalled_menu_does_not_stop_polling(server, start, see):
    server.fail("setMyCommands", "stall")
    await start(server.config())
    await eventually(lambda: server.calls["setMyCommands"])
    server.write("hello")
    await see("Echo: hello")


async def test_typing_ends_with_the_turn_even_if_an_adapter_swallows_the_cancellation(server, gateway, see):
    indicators = []

    class Stubborn:
        typing_delay = typing_interval = 0

        async def typing(self, chat, message_id):
            indicators.append(asyncio.current_task())
            with suppress(asyncio.CancelledError):
                await asyncio.Event().wait()

    gateway.parts.delivery.typing["telegram"] = Stubborn()
    gateway.model.will([until(lambda: indicators), "Done."])
    server.write("work")
    await see("Done.")
    await eventually(indicators[0].done)
    assert len(indicators) == 1


async def test_typing_ends_with_the_turn_even_if_a_call_for_it_ends_at_the_same_moment(server, gateway, see):
    indicators = set()

    class Instant:
        typing_delay = typing_interval = 0

        async def typing(self, chat, message_id):
            indicators.update(it for it in asyncio.all_tasks() if it.get_coro().__name__ == "_indicate")

    gateway.parts.delivery.typing["telegram"] = Instant()
    for number in range(20):
        server.write(f"number {number}")
        await see(f"Echo: number {number}")
    assert indicators
    await eventually(lambda: all(it.done() for it in indicators))
