import asyncio
import re

import pytest

from sayso import ModelError
from sayso.agent.history import tokens_of
from sayso.store import conversations, transcript
from sayso.testing import ScriptedModel, call, eventually

HINT = re.compile(r"read_more\(id=(\d+), start=(\d+)\)")


def inside(message):
    return message.content.partition("\n")[2].rpartition("\n")[0]


def whole(prompt):
    return "\n".join(it.content for it in prompt.messages)


def follow(hint):
    return call("read_more", id=int(hint[1]), start=int(hint[2]))


@pytest.mark.parametrize("context", [8192, 4096])
async def test_paging_leaves_no_gap_however_full_the_context_is(start, context):
    gateway = await start(model=ScriptedModel(call("read_file", path="a.txt"), context=context))
    text = "".join(f"Line {number} of the report is this one.\n" for number in range(2000))
    (gateway.workspace / "a.txt").write_text(text)
    pages = []

    def read_on(prompt):
        result = prompt.messages[-1]
        if result.tool == "read_more":
            pages.append(inside(result).partition("\n[Next: ")[0])
        return follow(hint) if (hint := HINT.search(result.content)) else "Read."

    gateway.model.default = read_on
    assert await gateway.user().say("Read all of it, please.") == "Read."
    assert "".join(pages) == text
    assert all("Read all of it, please." in whole(it) for it in gateway.model.prompts)
    assert max(tokens_of(it.messages) for it in gateway.model.prompts) < context * 0.8


def notes(gateway, count):
    for number in range(count):
        (gateway.workspace / f"{number}.txt").write_text(f"note {number} " + "words " * 400 + f"end {number}")
    return [call("read_file", path=f"{number}.txt") for number in range(count)]


async def test_old_results_shrink_first_and_can_be_read_again(start):
    gateway = await start(model=ScriptedModel(context=8192))
    gateway.model.will(*notes(gateway, 10), lambda prompt: follow(HINT.search(whole(prompt))))
    await gateway.user().say("Read my notes.")
    before, after = gateway.model.prompts[-2:]
    assert "end 0" not in whole(before)
    assert inside(before.messages[-1]) == (gateway.workspace / "9.txt").read_text()
    assert inside(after.messages[-1]) == (gateway.workspace / "0.txt").read_text()


async def test_a_turn_that_outgrows_its_context_keeps_its_request_and_knows_what_it_did(start):
    gateway = await start(model=ScriptedModel(context=5000))
    gateway.model.will(*notes(gateway, 40))
    assert await gateway.user().say("Read my notes.") == "Finished."
    for number, prompt in enumerate(gateway.model.prompts[1:]):
        assert "Read my notes." in whole(prompt)
        assert inside(prompt.messages[-1]) == (gateway.workspace / f"{number}.txt").read_text()
    assert re.search(r"read_file \d+.txt \(ok\): read_more", whole(gateway.model.prompts[-1]))


def is_for_a_summary(prompt):
    return prompt.messages[-1].content.endswith("Write the new notes.")


@pytest.fixture
def long_chat(start):
    """A chat whose first message has just been dropped. `summing_up` is the model's reply to a summary's prompt."""

    async def make(summing_up, config=None, **first):
        gateway = await start(config or {"agent": {"summaries": True}}, model=ScriptedModel(context=5000))
        gateway.model.default = lambda prompt: summing_up if is_for_a_summary(prompt) else "Noted."
        await gateway.user().say("My dog is called Rex.", **first)
        while not stored(gateway).first_entry:
            await gateway.user().say("filler " * 200)
        await eventually(lambda: any(map(is_for_a_summary, gateway.model.prompts)))
        return gateway

    return make


def stored(gateway, name="owner"):
    return conversations.find(gateway.parts.store.db, gateway.user(name).address, f"memory:{name}")


async def test_what_is_dropped_becomes_a_summary_with_the_taint_of_its_sources(long_chat):
    gateway = await long_chat("The dog is Rex.", forwarded=True)
    await eventually(lambda: stored(gateway).summary)
    assert "My dog is called Rex." in whole(next(filter(is_for_a_summary, gateway.model.prompts)))
    await gateway.user().say("And?")
    system, recap, *_ = gateway.model.prompts[-1].messages
    assert "The dog is Rex." in recap.content
    assert "Rex" not in system.content
    assert transcript.taint_of_context(gateway.parts.store.db, stored(gateway))
    await gateway.user().say("/new")
    await gateway.user().say("And?")
    assert "Rex" not in whole(gateway.model.prompts[-1])


async def test_a_summary_gives_up_the_only_slot_to_a_person(long_chat):
    config = {"agent": {"summaries": True}, "model": {"parallel": 1}}
    gateway = await long_chat(lambda _: asyncio.Event().wait(), config)
    assert await gateway.user().say("And?") == "Noted."


async def test_a_model_writes_one_summary_at_a_time_and_each_chat_gets_its_own(long_chat):
    go_on, under_way, at_once = asyncio.Event(), [], []

    async def slowly(prompt):
        under_way.append(prompt)
        at_once.append(len(under_way))
        await go_on.wait()
        under_way.pop()
        return "All is well."

    gateway = await long_chat(slowly, {"agent": {"summaries": True}, "model": {"parallel": 8}})
    await gateway.user("user").say("Hello.")
    while not stored(gateway, "user").first_entry:
        await gateway.user("user").say("filler " * 200)
    assert await gateway.user("user").say("And?") == "Noted."
    go_on.set()
    await eventually(lambda: stored(gateway).summary and stored(gateway, "user").summary)
    assert max(at_once) == 1


async def test_a_line_for_each_message_stands_in_until_a_summary_succeeds(long_chat):
    gateway = await long_chat(ModelError("out of memory"))
    await gateway.user().say("And?")
    assert "My dog is called Rex." in gateway.model.prompts[-1].messages[0].content
    gateway.model.default = "The dog is Rex."
    await gateway.restart()
    await eventually(lambda: stored(gateway).summary == "The dog is Rex.")


async def test_the_role_names_the_model_that_sums_up(long_chat):
    config = {"models": {"small": {"provider": "scripted"}}, "roles": {"summaries": "small"}}
    gateway = await long_chat("The dog is Rex.", config)
    await eventually(lambda: stored(gateway).summary)
    assert gateway.parts.models.named("small").has_been_used
