from tests.plugins.files.desk import AS_SAVED


async def test_writing_and_appending_keep_encoding_line_ends_and_permissions(desk):
    for number, (codec, newline) in enumerate(AS_SAVED):
        desk.put({(name := f"{number}.csv"): f"Größe{newline}alt".encode(codec)})
        (desk / name).chmod(0o750)
        await desk.use("append_file", path=name, content="Käse;3 €\nBrot")
        assert (desk / name).read_bytes() == "Größe\nalt\nKäse;3 €\nBrot\n".replace("\n", newline).encode(
            codec
        )
        await desk.use("write_file", path=name, content="für\nneu\n")
        assert (desk / name).read_bytes() == f"für{newline}neu{newline}".encode(codec)
        assert (desk / name).stat().st_mode & 0o777 == 0o750


async def test_new_files_get_their_folders_and_undo_takes_all_back(desk):
    desk.put({"old.txt": "old\n"})
    before = desk.state()
    for tool, path in ("write_file", "a/b/new.txt"), ("append_file", "a/log.txt"), ("append_file", "old.txt"):
        await desk.use(tool, path=path, content="line\n")
        assert (desk / path).read_text().endswith("line\n")
        await desk.user.say("/undo")
        assert desk.state() == before


async def test_a_change_that_the_file_cannot_hold_loses_nothing(desk):
    desk.put({"old.txt": "Grüße aus Köln\n".encode("cp1252"), "photo.jpg": b"\xff\xd8\0\x10"})
    before = desk.state()
    assert "cannot hold '🚀'" in await desk.use("write_file", path="old.txt", content="🚀")
    assert "not a text file" in await desk.use("append_file", path="photo.jpg", content="x")
    assert "is a folder" in await desk.use("write_file", path="new/", content="x")
    assert desk.state() == before


async def test_appending_to_a_sensitive_file_asks_without_showing_it(desk):
    desk.put({".env": "TOKEN=hunter2\n"})
    request = await desk.ask("append_file", path=".env", content="DEBUG=1")
    assert "added at the end" in request
    assert "hunter2" not in request
    await desk.approve()
    assert (desk / ".env").read_text() == "TOKEN=hunter2\nDEBUG=1\n"


async def test_appending_to_a_config_file_shows_the_diff(desk):
    desk.put({"requirements.txt": "rich\r\n"})
    assert "\n rich\n+httpx" in await desk.ask("append_file", path="requirements.txt", content="httpx")


async def test_a_deleted_folder_comes_back_with_undo(desk):
    desk.put({"old/a.txt": "a", "old/deep/b.txt": "b"})
    before = desk.state()
    await desk.use_approved("delete_file", path="old")
    assert desk.state() == {}
    await desk.user.say("/undo")
    assert desk.state() == before


async def test_nobody_is_asked_about_deleting_what_is_not_there(desk):
    desk.put({"draft.txt": ""})
    assert "Did you mean draft.txt?" in await desk.use("delete_file", path="drafts.txt")


async def test_deleting_a_link_leaves_what_it_points_to(desk):
    desk.put({"kept.txt": "kept"})
    for name, points_to in ("link", "kept.txt"), ("dangling", "nowhere"):
        (desk / name).symlink_to(points_to)
        await desk.use_approved("delete_file", path=name)
    assert list(desk.state()) == ["kept.txt"]


async def test_a_file_is_sent_to_the_chat_as_it_is(desk):
    desk.put({"out/report.pdf": b"%PDF\0\xff", "empty": ""})
    assert await desk.use("send_file", path="out/report.pdf") == "Sent out/report.pdf."
    assert "archive_create" in await desk.use("send_file", path="out")
    assert "is empty" in await desk.use("send_file", path="empty")
    assert [(it.file.name, it.file.read()) for it in desk.user.parts if it.file] == [
        ("report.pdf", b"%PDF\0\xff")
    ]


async def test_sending_a_sensitive_file_asks(desk):
    desk.put({"id_rsa": "key"})
    assert "L2" in await desk.ask("send_file", path="id_rsa")
    assert not any(part.file for part in desk.user.parts)
