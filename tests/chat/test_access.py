import asyncio

from sayso import Chat, Quote, Sender
from sayso.store import members
from sayso.testing import User, call, eventually

GROUP = Chat("household", is_group=True)


def stored_anywhere(gateway, text):
    return any(text.encode() in file.read_bytes() for file in gateway.data_dir.rglob("*") if file.is_file())


async def test_a_stranger_leaves_no_trace_but_the_id_that_would_allow_them(gateway, caplog):
    for _ in range(3):
        assert await gateway.user("mallory").say("open sesame", files={"a.txt": b"x"}) == ""
    await gateway.user().say("hello")
    assert not stored_anywhere(gateway, "open sesame")
    assert stored_anywhere(gateway, "hello")
    assert (gateway.adapter.downloaded, len(gateway.model.prompts)) == ([], 1)
    assert caplog.text.count("add 'mallory' to adapters.memory.allow") == 1


async def test_a_guest_chats_without_tools_and_with_few_commands(gateway):
    guest = gateway.user("guest")
    assert "guests cannot use tools" in await guest.have_called(call("read_file", path="a"))
    assert gateway.model.prompts[0].tools == gateway.model.prompts[0].indexed == ()
    assert "Guests cannot" in await guest.say("/run ls")
    assert [line.split()[0] for line in (await guest.say("/help")).splitlines()[2:]] == [
        "/help",
        "/new",
        "/stop",
        "/forget",
    ]


async def test_in_a_group_only_mentions_and_replies_are_heard(gateway):
    member = gateway.user(chat=GROUP)
    assert await member.say("just chatting") == ""
    assert await member.say("hello", mentioned=True) == "Echo: hello"
    assert "and you?" in await member.say("and you?", quote=Quote(gateway.adapter.sent[GROUP][0][0]))
    assert not stored_anywhere(gateway, "just chatting")


async def test_a_named_person_has_their_own_role_language_and_time_zone(start):
    me = {"role": "owner", "accounts": ["memory:someone"], "language": "de", "timezone": "Asia/Bangkok"}
    gateway = await start({"people": {"me": me}})
    user = gateway.user("someone")
    await user.say("hi", sent_at=1_790_000_000)
    assert gateway.model.last == "[Monday 2026-09-21 21:13 Asia/Bangkok]\nhi"
    assert await user.say("/new") == "Das ist eine neue Unterhaltung."
    assert gateway.host.person(gateway.user("owner").address).role == "user"


async def test_someone_allowed_by_number_stays_allowed_when_they_hide_it(gateway):
    def writing_as(*aliases):
        address = gateway.user("uuid").address
        return User(gateway, type(address)("memory", address.chat, Sender("uuid", aliases=aliases)))

    assert await writing_as().say("one") == ""
    assert await writing_as("user").say("two") == "Echo: two"
    assert await writing_as().say("three") == "Echo: three"


async def test_a_pairing_code_works_once_and_guesses_are_limited(gateway):
    code = await gateway.parts.store.write(members.invite, "user")
    guesser = gateway.user("guesser")
    for number in range(5):
        await guesser.say(f"wrong{number:03}")
    assert await guesser.say(code) == ""
    assert "You are paired" in await gateway.user("friend").say(f"{code[:4]}-{code[4:]}".upper())
    assert await gateway.user("latecomer").say(code) == ""
    assert await gateway.user("friend").say("hi") == "Echo: hi"


async def test_a_flood_from_a_stranger_costs_one_log_line_and_starves_nobody(gateway, owner, caplog):
    stranger = gateway.user("stranger")
    await asyncio.gather(*(stranger.post(f"spam{number:04}") for number in range(2000)), owner.say("hi"))
    assert (stranger.texts, owner.texts) == ([], ["Echo: hi"])
    assert caplog.text.count("Ignored a stranger") == 1
    assert not stored_anywhere(gateway, "spam")


async def test_a_flood_from_one_chat_is_limited_and_starves_nobody(start):
    gateway = await start({"agent": {"max_queued": 3}})
    owner = gateway.user()
    gateway.model.will(lambda _: asyncio.Event().wait())
    await owner.post("first")
    await eventually(lambda: gateway.model.prompts)
    for number in range(20):
        await owner.post(f"m{number}")
    assert await gateway.user("user").say("hi") == "Echo: hi"
    await owner.say("/stop")
    assert "3 messages are already waiting" in owner.texts[0]
    assert owner.texts[-1].endswith("dropped: 3.")
    assert len(owner.texts) <= 3


async def test_forget_erases_the_chats_history(owner, gateway):
    await owner.say("my secret plan", files={"a.txt": b"attached words"})
    await owner.say("/forget")
    await gateway.restart()
    assert not stored_anywhere(gateway, "secret plan")
    assert not stored_anywhere(gateway, "attached words")
    await owner.say("hi")
    assert len(gateway.model.prompts[-1].messages) == 2


async def test_commands_work_without_a_model_and_a_typo_gets_a_hint(owner, gateway):
    assert "/run" in await owner.say("/help")
    assert "Did you mean /status?" in await owner.say("/stauts")
    assert await owner.say("/run echo '```'") == "````\n```\n````"
    assert gateway.model.prompts == []
    assert await owner.say("/etc/hosts is what?") == "Echo: /etc/hosts is what?"


async def test_an_empty_message_is_explained_and_half_a_character_is_survived(owner):
    assert "not that kind of message" in await owner.say("")
    assert await owner.say("a\ud83db") == "Echo: a?b"


async def test_naming_a_guest_does_not_make_them_a_user(start):
    gateway = await start({"people": {"kid": {"accounts": ["memory:guest"]}}})
    assert "Guests cannot" in await gateway.user("guest").say("/run ls")
