import asyncio
import re
from dataclasses import replace

import pytest

from sayso import Chat, File, Part
from sayso.testing import call, eventually
from tests.pictures import snapshot
from tests.servers.signal import GROUP_RECIPIENT, NUMBER, Account


async def see(driver, words):
    return await eventually(lambda: next((it for it in driver.server.sent if words in it.text), None))


async def ask_to_delete(gateway, driver, asking):
    (file := gateway.workspace / "draft.txt").write_text("draft")
    gateway.model.will(call("delete_file", path="draft.txt"))
    await asking
    await eventually(lambda: any(it.expires_at for it in gateway.host.requests()))
    return file, driver.server.sent[-1]


async def test_someone_who_hides_their_number_is_known_and_answered_by_uuid(start, driver, server, caplog):
    person = server.register(Account("+12025550177", "aaaaaaaa-1111-4222-8333-bbbbbbbbbbbb"))
    gateway = await start(driver.config(allow=[person.uuid.upper()]))
    await server.write(replace(driver.stranger, hidden=True), "let me in")
    await server.write(person, "first")
    await server.write(replace(person, hidden=True), "second")
    assert (await see(driver, "Echo: second")).body["recipients"] == [person.uuid]
    assert "Echo: first" in [it.content for it in gateway.model.prompts[-1].messages]
    assert driver.stranger.uuid in caplog.text


async def test_a_quote_reaches_the_model_as_data(gateway, driver, server):
    await server.write(driver.person, "Translate this", quote=server.quote(driver.person, 1, "Bis morgen"))
    await eventually(driver.shown)
    assert re.search(r"<quoted.*>\s*Bis morgen\s*</quoted.*>\nTranslate this", gateway.model.last)


async def test_in_a_group_only_mentions_and_quotes_are_answered(gateway, driver, server):
    person, by_uuid = driver.person, replace(server.own, hidden=True)
    await driver.write("hello")
    await see(driver, "Echo: hello")
    await server.write(person, "just chatting", group=True)
    await server.write(person, "\ufffc hi", group=True, mentions=[server.mention(driver.stranger)])
    asked = await server.write(person, "\ufffc status", group=True, mentions=[server.mention(by_uuid)])
    answer = await see(driver, "Echo: status")
    assert answer.to == GROUP_RECIPIENT
    assert (answer.body["quote_author"], answer.body["quote_timestamp"]) == (person.uuid, asked)
    quote = server.quote(server.own, answer.timestamp, answer.text)
    await server.write(
        person, "🚀 ask \ufffc too", group=True, quote=quote, mentions=[server.mention(driver.stranger, 7)]
    )
    await see(driver, "🚀 ask @+12025550199 too")
    assert len(server.sent) == 3


async def test_an_edit_is_marked_and_a_sticker_is_answered(gateway, driver, server):
    first = await server.write(driver.person, "helo")
    edit = {"targetSentTimestamp": first, "dataMessage": server.content("hello")}
    await server.push(server.frame(driver.person, editMessage=edit))
    await see(driver, "(edited) hello")
    await server.write(driver.person, None, sticker={"packId": "00", "stickerId": 1})
    await eventually(lambda: len(server.sent) == 3)
    assert len(gateway.model.prompts) == 2


async def test_a_request_is_plain_text_that_ends_in_the_numbers(start, driver):
    gateway = await start(driver.config() | {"language": "de"})
    _, request = await ask_to_delete(gateway, driver, driver.write("weg damit"))
    assert request.text.endswith("1 = Genehmigen, 2 = Ablehnen")
    assert request.body["text_mode"] == "normal"


@pytest.mark.parametrize(("answer", "approves"), [("quote", True), ("👍🏽", True), ("👎", False)])
async def test_a_quote_or_a_thumb_answers_even_after_other_talk(gateway, driver, server, answer, approves):
    file, request = await ask_to_delete(gateway, driver, driver.write("delete it"))
    await driver.write("/help")
    await see(driver, "/stop")
    undone = server.reaction(server.own, request.timestamp, "👎" if approves else "👍", removed=True)
    await server.write(driver.person, None, reaction=undone)
    if answer == "quote":
        quote = server.quote(server.own, request.timestamp, request.text)
        await server.write(driver.person, "1", quote=quote)
    else:
        thumb = server.reaction(server.own, request.timestamp, answer)
        await server.write(driver.person, None, reaction=thumb)
    await see(driver, "Finished.")
    assert file.exists() != approves


async def test_only_the_requester_can_answer_in_a_group(start, driver, server):
    other = server.account(144)
    gateway = await start(driver.config(allow=[driver.person.number, other.number]))
    asking = server.write(
        driver.person, "\ufffc delete it", group=True, mentions=[server.mention(server.own)]
    )
    file, request = await ask_to_delete(gateway, driver, asking)
    thumb = server.reaction(server.own, request.timestamp, "👍")
    await server.write(other, None, group=True, reaction=thumb)
    await eventually(lambda: len(server.sent) == 2)
    assert file.exists()
    await server.write(driver.person, None, group=True, reaction=thumb)
    await see(driver, "Finished.")
    assert not file.exists()


async def test_the_owners_message_to_a_contact_is_not_that_contacts_answer(start, driver, server):
    gateway = await start(driver.config(allow=[driver.person.number, NUMBER]))
    file, _ = await ask_to_delete(gateway, driver, driver.write("delete it"))
    await server.sync(driver.person, "1")
    await server.sync(server.own, "marker")
    await see(driver, "Echo: marker")
    assert file.exists()
    assert (len(gateway.host.requests()), len(server.sent)) == (1, 2)


@pytest.mark.parametrize(
    "settings", [{"allow": [NUMBER]}, {"allow": [NUMBER, "+12025550143"], "personal": True}]
)
async def test_on_a_personal_number_only_note_to_self_is_heard(start, driver, server, settings):
    await start(driver.config(**settings))
    server.echoes = True
    mention = {"group": True, "mentions": [server.mention(server.own)]}
    await driver.write("from a contact")
    await server.write(driver.person, "\ufffc in a group", **mention)
    await server.sync(driver.person, "to a contact")
    await server.sync(replace(driver.person, hidden=True), "to a contact without a number")
    await server.sync(None, "\ufffc to a group", **mention)
    await server.write(server.own, "its own words")
    for note in "one", "two":
        await server.sync(server.own, note)
        await see(driver, f"Echo: {note}")
    assert server.shown(server.own) == server.shown() == ["Echo: one", "Echo: two"]


async def test_a_thumb_approves_in_note_to_self(start, driver, server):
    gateway = await start(driver.config(allow=[NUMBER]))
    file, request = await ask_to_delete(gateway, driver, server.sync(server.own, "delete it"))
    await server.sync(server.own, None, reaction=server.reaction(server.own, request.timestamp, "👍"))
    await see(driver, "Finished.")
    assert not file.exists()


async def test_slow_work_shows_as_typing(gateway, driver, server):
    gateway.model.will(lambda _: asyncio.Event().wait())
    await driver.write("think")
    assert await eventually(lambda: server.typing) == [driver.person.uuid]


async def test_an_album_is_one_turn_with_its_pictures_in_order(gateway, driver, server):
    pictures = [server.attachment(snapshot(it), "image/jpeg") for it in ("BREAD", "APPLES")]
    await server.write(driver.person, "add up these receipts", attachments=pictures)
    await eventually(driver.shown, seconds=90)
    [seen] = [it.messages[-1].content for it in gateway.model.prompts]
    assert seen.index("BREAD") < seen.index("APPLES")
    assert "add up these receipts" in seen


async def test_only_allowed_peoples_files_are_fetched_and_then_deleted(gateway, driver, server, monkeypatch):
    monkeypatch.setattr("sayso_signal.adapter.KEEP_DOWNLOADED", 0.01)
    theirs, ours = (server.attachment(b"milk and eggs", "text/plain", "list.txt") for _ in range(2))
    await server.write(driver.stranger, None, attachments=[theirs])
    await server.write(driver.person, None, attachments=[ours])
    await see(driver, "list.txt")
    assert [it.read_bytes() for it in (gateway.data_dir / "media").iterdir()] == [b"milk and eggs"]
    assert server.downloaded == [ours["id"]]
    await eventually(lambda: ours["id"] not in server.attachments)
    await server.write(driver.person, None, attachments=[ours])
    await see(driver, "Please send it again")


async def test_a_file_goes_out_under_a_harmless_name(gateway, driver, server):
    file = File("a;b/Grüße.txt", text="Grüße")
    await gateway.parts.adapters["signal"].send(Chat(driver.person.uuid), Part(file=file))
    assert server.sent[0].file == ("a_b_Grüße.txt", "Grüße".encode())
