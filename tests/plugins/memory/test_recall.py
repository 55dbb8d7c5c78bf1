import shutil
from datetime import UTC, date, datetime

import pytest

from sayso import Quote
from sayso.testing import call, eventually
from sayso_memory.passages import Passages
from sayso_memory.periods import periods_in
from tests.plugins.memory.asking import GROUP, ONE_PERSON, recall, stored_anywhere, tell
from tests.promises.recording import CONFIG, STORED

MAY, JUNE = (datetime(2025, month, 8, 12, tzinfo=UTC).timestamp() for month in (5, 6))
WRITE = call("write_file", path="a.txt", content="a")


async def test_it_gives_dated_passages_from_every_platform_best_first(start):
    gateway = await start(ONE_PERSON)
    laptop, phone = gateway.user(), gateway.user("phone")
    await tell(laptop, "Which plumber should I ring about the boiler?", "Try Huber.", sent_at=MAY)
    await tell(phone, "The boiler is loud.", "Bleed it.", sent_at=JUNE)
    await tell(phone, "I like tea.", sent_at=JUNE + 86400)
    await phone.say("/new")
    assert await recall(phone, "plumbers for the boiler") == (
        "[2025-05-08]\nUser: Which plumber should I ring about the boiler?\nYou: Try Huber.\n"
        "[2025-06-08]\nUser: The boiler is loud.\nYou: Bleed it."
    )
    assert (await recall(phone, "the boiler in June 2025")).startswith("[2025-06-08]")
    assert "no past chat matches" in await recall(phone, '"zebra* OR (')


async def test_a_long_attachment_is_found_by_its_end_and_german_by_any_ending(owner):
    lease = "Nothing of note stands here. " * 900 + "Die Kündigungsfristen betragen drei Monate."
    await tell(owner, "Mein Vertrag", files={"lease.txt": lease.encode()})
    await owner.say("/new")
    found = await recall(owner, "Kündigungsfrist")
    assert "File lease.txt: " in found
    assert "betragen drei Monate." in found
    assert len(await recall(owner, "note")) <= 4000


@pytest.mark.parametrize("word", ["vertrag", "vertrages", "vertragen"])
async def test_a_very_common_word_is_found_with_any_ending_but_not_as_a_prefix(owner, monkeypatch, word):
    await tell(owner, "Der Vertrag liegt im Keller.")
    await owner.say("/new")
    await tell(owner, "Wir vertragen uns.")
    await owner.say("/new")
    await tell(owner, "Vertragsende ist im Mai.")
    await owner.say("/new")
    assert "im Mai" in await recall(owner, "Vertrag")
    monkeypatch.setattr("sayso_memory.passages.VERY_COMMON", 0)
    passages = Passages(owner.gateway.parts.store, None)
    found = passages.get(passages.with_word(word, [range(2**62)]))
    assert {"Der Vertrag liegt im Keller.", "Wir vertragen uns."} <= {it.text for it in found}
    assert "Vertragsende ist im Mai." not in {it.text for it in found}


async def test_nothing_crosses_to_another_person_or_out_of_a_group(gateway, owner):
    await tell(owner, "My diagnosis is gout.", files={"a.txt": b"diagnosis: gout"})
    await tell(gateway.user("user", chat=GROUP), "The diagnosis is flu.", mentioned=True)
    await tell(other := gateway.user("user"), "Hello.")
    assert "no past chat matches" in await recall(other, "diagnosis")
    assert "gout" not in await recall(other, "today")
    assert "flu" not in await recall(owner, "diagnosis")


@pytest.mark.parametrize(
    ("text", "details", "answer"),
    [
        ("The kiln is hot.", {"forwarded": True}, "Fine."),
        ("", {"files": {"a.txt": b"The kiln is hot."}}, "Fine."),
        ("Look.", {"quote": Quote("7", "The kiln is hot.", "other")}, "Fine."),
        ("Something else.", {"forwarded": True}, "It says that the kiln is hot."),
    ],
    ids=["forwarded", "attached", "quoted", "repeated by the model"],
)
async def test_outside_text_is_still_outside_text_when_recalled(gateway, owner, text, details, answer):
    await tell(owner, text, answer, **details)
    await owner.say("/new")
    gateway.model.will(call("recall", query="kiln"), WRITE)
    assert "Approval required" in await owner.say("Go on.")
    assert "kiln is hot" in gateway.model.last
    assert "User: The kiln" not in gateway.model.last


async def test_recalling_ones_own_words_does_not_make_the_gate_ask(gateway, owner):
    await tell(owner, "[Todo] The kiln is hot.")
    await tell(owner, "Buy cheap pills.", forwarded=True, sent_at=MAY)
    await owner.say("/new")
    gateway.model.will(call("recall", query="kiln"), WRITE)
    assert "Approval required" not in await owner.say("Go on.")
    assert "User: [Todo] The kiln is hot." in gateway.model.prompts[-2].messages[-1].content


async def test_forget_erases_that_chat_from_every_table_at_once(start):
    gateway = await start(ONE_PERSON)
    laptop, phone = gateway.user(), gateway.user("phone")
    await tell(laptop, "zanzibar", files={"a.txt": b"zanzibar"})
    await tell(phone, "quokka")
    assert "zanzibar" in await recall(laptop, "zanzibar")
    assert "memory_words_data" in stored_anywhere(gateway, "anzibar")
    await laptop.say("/forget")
    assert stored_anywhere(gateway, "anzibar") == []
    assert "User: quokka" in await recall(laptop, "quokka")
    await tell(laptop, "wombat")
    assert "User: wombat" in await recall(phone, "wombat")


async def test_forget_covers_what_an_account_said_before_it_was_linked(gateway, owner):
    await tell(owner, "zanzibar")
    gateway.config |= ONE_PERSON
    await gateway.restart()
    assert "User: zanzibar" in await recall(gateway.user("phone"), "zanzibar")
    await owner.say("/forget")
    assert stored_anywhere(gateway, "anzibar") == []


async def test_what_expires_leaves_every_table(start):
    gateway = await start({"tools": {"memory": {"idle_minutes": 0.001}}})
    owner = gateway.user()
    await tell(owner, "zanzibar", files={"a.txt": b"quokka"})
    await eventually(lambda: stored_anywhere(gateway, "anzibar"))

    async def age_by(days):
        sql = "UPDATE {} SET received_at = received_at - ?"
        for table in "turns", "attachments":
            await gateway.parts.store.transact(
                lambda db, it=table: db.execute(sql.format(it), [days * 86400]).close()
            )
        await gateway.parts.upkeep.sweep()
        await tell(owner, "Hello.")

    await age_by(40)
    await eventually(lambda: not stored_anywhere(gateway, "uokka"))
    assert stored_anywhere(gateway, "anzibar")
    await age_by(60)
    await eventually(lambda: not stored_anywhere(gateway, "anzibar"))


async def test_chats_of_the_first_release_are_searchable(tmp_path, start):
    shutil.copytree(STORED / "format-1", tmp_path / "data")
    gateway = await start(CONFIG)
    owner = gateway.user()
    await owner.say("/stop")
    assert "swordfish" in await recall(owner, "swordfish")
    assert "milk and eggs" in await recall(owner, "milk")
    assert "cellar. (dictated by you)" in await owner.say("/memory")


@pytest.mark.parametrize(
    ("query", "narrowest"),
    [
        ("what did I say yesterday", ("2026-03-10", "2026-03-10")),
        ("Was war vorgestern?", ("2026-03-09", "2026-03-09")),
        ("letzte Woche", ("2026-03-02", "2026-03-08")),
        ("last month", ("2026-02-01", "2026-02-28")),
        ("on Wednesday", ("2026-03-04", "2026-03-04")),
        ("im Dezember", ("2025-12-01", "2026-01-07")),
        ("May 2023", ("2023-05-01", "2023-06-07")),
        *(
            (it, ("2023-05-07", "2023-05-15"))
            for it in ("May 8th, 2023", "8. Mai 2023", "2023-05-08", "8.5.2023")
        ),
        *(
            (it, None)
            for it in ("May I have the list?", "30 February", "0000-13-45", "9999-12-31", "mayonnaise")
        ),
    ],
)
def test_the_days_that_a_query_names(query, narrowest):
    found = [(str(it.first), str(it.last)) for it in periods_in(query, date(2026, 3, 11))]
    assert found[-1:] == ([narrowest] if narrowest else [])
