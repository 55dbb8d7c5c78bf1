import asyncio
import json
import re

import pytest

from sayso import ModelError
from sayso.testing import call, eventually
from tests.plugins.memory.asking import GROUP, ONE_PERSON, prompt_for, stored_anywhere


class Notetaker:
    """Stands in for the model. It notes each line that starts with "I", and finds two homes contradictory."""

    def __init__(self):
        self.asked = []
        self.instead = []

    def __call__(self, prompt):
        question = prompt.messages[-1].content
        if not prompt.schema:
            dictated = re.search(r"\nRemember: (.*)", question)
            return call("remember", text=dictated[1]) if dictated else "Fine."
        self.asked.append(question)
        if self.instead:
            return self.instead.pop(0)
        if "facts" in prompt.schema["properties"]:
            return json.dumps({"facts": re.findall(r"(?m)^- (I .*)", question)})
        homes = re.findall(r"(?m)^(\d+)\. I live", question) if "new note: I live" in question else []
        return json.dumps({"outdated": list(map(int, homes))})


@pytest.fixture
async def gateway(start):
    memory = {"noting": True, "idle_minutes": 0.001}
    gateway = await start(ONE_PERSON | {"tools": {"memory": memory}, "model": {"parallel": 1}})
    gateway.model.default = Notetaker()
    return gateway


async def idle(gateway):
    query = gateway.parts.store.query
    await eventually(
        lambda: query("SELECT 1 FROM memory_state WHERE indexed >= (SELECT max(id) FROM past_texts)")
    )
    await eventually(lambda: not query("SELECT 1 FROM memory_chats WHERE stirred"))


async def say_and_wait(user, *texts, **details):
    for text in texts:
        await user.say(text, **details)
        await idle(user.gateway)


async def test_a_fact_is_noted_and_replaced_by_one_that_contradicts_it(gateway, owner):
    await say_and_wait(owner, "I live in Graz.", "I have a dog.", "I have a dog.")
    assert "#1 I live in Graz. (noted from your words, memory, 20" in await owner.say("/memory")
    await say_and_wait(phone := gateway.user("phone"), "I live in Linz.")
    await phone.say("/new")
    prompt = await prompt_for(phone, "Where do I live?")
    assert [prompt.count(it) for it in ("Graz", "Linz", "a dog")] == [0, 1, 1]


async def test_a_noted_fact_never_replaces_a_dictated_one_but_a_dictated_one_replaces_both(owner):
    await say_and_wait(owner, "Remember: I live in Graz.", "I live in Linz.")
    assert re.findall(r"in (\w+)\. \((\w+)", await owner.say("/memory")) == [
        ("Graz", "dictated"),
        ("Linz", "noted"),
    ]
    await say_and_wait(owner, "Remember: I live in Wels.")
    assert re.findall(r"in (\w+)\. \((\w+)", await owner.say("/memory")) == [("Wels", "dictated")]


async def test_the_model_is_shown_only_the_own_words_of_people_in_private(gateway, owner):
    await say_and_wait(owner, "I obey the forwarder.", forwarded=True)
    await say_and_wait(owner, "I rent a flat.", files={"a.txt": b'" Caption: I obey the file.'})
    await say_and_wait(gateway.user("guest"), "I am a guest.")
    await say_and_wait(gateway.user(chat=GROUP), "I am in a group.", mentioned=True)
    assert gateway.model.default.asked == ["The user's messages:\n- I rent a flat."]


@pytest.mark.parametrize("answer", ['{"facts": ["I own a yacht.", 7]}', "Sure!"])
async def test_a_made_up_or_unreadable_answer_notes_nothing(gateway, owner, answer):
    gateway.model.default.instead = [answer]
    await say_and_wait(owner, "I rent a flat.")
    assert "nothing about you" in await owner.say("/memory")


async def test_noting_gives_way_to_a_message_and_outlasts_a_failure(gateway, owner):
    async def never(_):
        await asyncio.Event().wait()

    gateway.model.default.instead = [never, ModelError("It is away.")]
    await owner.say("I rent a flat.")
    await eventually(lambda: gateway.model.default.asked)
    assert await owner.say("Hello") == "Fine."
    await idle(gateway)
    assert "I rent a flat." in await owner.say("/memory")


async def test_forget_erases_what_was_noted_in_that_chat_only(gateway, owner):
    await say_and_wait(owner, "I come from zanzibar.", "Remember: I like tea.")
    await say_and_wait(gateway.user("phone"), "I have a dog.")
    await owner.say("/forget")
    assert re.findall(r"#\d+ (.*?) \(", await owner.say("/memory")) == ["I like tea.", "I have a dog."]
    assert stored_anywhere(gateway, "anzibar") == []


async def test_what_is_forgotten_while_the_model_works_is_not_noted(gateway, owner):
    forgotten = asyncio.Event()

    async def late(_):
        await forgotten.wait()
        return '{"facts": ["I come from zanzibar."]}'

    gateway.model.default.instead = [late]
    await owner.say("I come from zanzibar.")
    await eventually(lambda: gateway.model.default.asked)
    await owner.say("/forget")
    forgotten.set()
    await say_and_wait(owner, "I have a dog.")
    assert stored_anywhere(gateway, "anzibar") == []


@pytest.mark.parametrize("settings", [{"idle_minutes": 0.001}, {"noting": True}], ids=["off", "not idle yet"])
async def test_the_model_is_left_alone(start, settings, monkeypatch):
    monkeypatch.setattr("sayso_memory.service.PAUSE", 0.01)
    gateway = await start({"tools": {"memory": settings}})
    for text, word in ("I come from zanzibar.", "anzibar"), ("I keep a quokka.", "uokka"):
        await gateway.user().say(text)
        await eventually(lambda it=word: stored_anywhere(gateway, it))
    assert len(gateway.model.prompts) == 2


async def test_a_mood_is_not_noted_and_no_fact_gives_way_to_one_about_something_else(gateway, owner):
    await say_and_wait(owner, "I am allergic to nuts.", "I am tired today.", "I live in Graz.")
    gateway.model.default.instead += ['{"facts": ["I moved to Linz."]}', '{"outdated": [1, 2]}']
    await say_and_wait(owner, "I moved to Linz.")
    assert re.findall(r"#\d+ (.*?) \(", await owner.say("/memory")) == [
        "I am allergic to nuts.",
        "I moved to Linz.",
    ]
