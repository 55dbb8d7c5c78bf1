import bz2
import gzip
import lzma
import os
import random
import tarfile
import zipfile
from io import BytesIO

import pytest

from sayso import ToolError
from sayso_localops.unpacking import members
from tests.plugins.files.desk import Desk


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(out := BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def tarred(files, **links):
    with tarfile.open(fileobj=(out := BytesIO()), mode="w:gz") as archive:
        for name, (kind, points_to) in links.items():
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = kind, points_to
            archive.addfile(entry)
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(content), 0o6777
            archive.addfile(entry, BytesIO(content))
    return out.getvalue()


@pytest.mark.parametrize("name", ["a.zip", "a.tar", "a.tar.gz", "a.tar.bz2", "a.TAR.XZ"])
async def test_a_folder_comes_back_whole_and_both_steps_can_be_undone(desk, name):
    desk.put({"app/run.sh": "echo", "app/Bücher/ä.txt": b"\0\xff"})
    (desk / "app/run.sh").chmod(0o755)
    (desk / "app/empty").mkdir()
    os.utime(desk / "app/run.sh", (0, 0))
    before = desk.state()
    assert "Packed 2 files" in await desk.use("archive_create", source="app", target=name)
    assert "Unpacked 2 files into a." in await desk.use("archive_extract", source=name)
    assert {path[2:]: it for path, it in desk.state().items() if path.startswith("a/")} == before
    for _ in range(2):
        await desk.user.say("/undo")
    assert desk.state() == before


async def test_secrets_links_and_the_archive_itself_are_never_packed(desk):
    desk.put({"a.txt": "", "sub/b.md": "", ".env": "", "sub/.ssh/config": "", "all.zip": "old"})
    (desk / "link.txt").symlink_to(".env")
    for source, names in (
        (".", ["a.txt", "sub/", "sub/b.md"]),
        ("*.txt", ["a.txt"]),
        (["a.txt", "sub/b.md"], ["a.txt", "b.md"]),
    ):
        await desk.use("archive_create", source=source, target="all.zip")
        assert zipfile.ZipFile(desk / "all.zip").namelist() == names
    assert "no file to pack" in await desk.use("archive_create", source=".en*", target="none.zip")
    await desk.ask("archive_create", source=".env", target="env.zip")


@pytest.mark.parametrize("pack", [zipped, tarred])
async def test_a_name_that_leads_outside_stops_everything(desk, tmp_path, pack):
    for name in "../escaped", "a/../../escaped", "..\\escaped", str(tmp_path / "escaped"), "C:\\escaped":
        desk.put({"bad": pack({"fine.txt": b"", name: b"x"})})
        assert "outside the target" in await desk.use("archive_extract", source="bad", target="out")
    assert list(desk.state()) == ["bad"]
    assert not (tmp_path / "escaped").exists()


async def test_links_and_devices_are_left_out_and_no_file_gets_special_rights(desk, tmp_path):
    links = {
        "up": (tarfile.SYMTYPE, str(tmp_path)),
        "hard": (tarfile.LNKTYPE, "../.env"),
        "fifo": (tarfile.FIFOTYPE, ""),
    }
    desk.put({"a.tgz": tarred({"up/file": b"x"}, **links)})
    assert "up, hard, fifo" in await desk.use("archive_extract", source="a.tgz")
    assert sorted(desk.state()) == ["a", "a.tgz", "a/up", "a/up/file"]
    assert (desk / "a/up/file").stat().st_mode & 0o7777 == 0o755
    assert not (tmp_path / "file").exists()


async def test_a_link_that_is_already_in_the_target_leads_nowhere(desk):
    desk.put({"a.zip": zipped({"link/x": "x"}), "out/kept": "", "elsewhere/kept": ""})
    (desk / "out/link").symlink_to("../elsewhere")
    assert "outside the target" in await desk.use("archive_extract", source="a.zip", target="out")
    assert not (desk / "elsewhere/x").exists()


async def test_many_files_or_a_config_file_ask_first(desk):
    desk.put(
        {"many.zip": zipped({f"{it}.txt": "" for it in range(11)}), "hook.zip": zipped({".git/hooks/x": ""})}
    )
    assert ".git/hooks/x" in await desk.ask("archive_extract", source="hook.zip", target=".")
    assert "11 files" in await desk.ask("archive_extract", source="many.zip")
    assert "Unpacked 11 files" in await desk.approve()


async def test_an_archive_outside_the_workspace_is_not_opened_before_approval(desk):
    desk.put(
        {"../bad.zip": zipped({"../private-name": ""}), "../good.zip": zipped({"a.txt": "a", ".env": "b"})}
    )
    assert "private-name" not in await desk.ask("archive_extract", source="../bad.zip", target="out")
    assert "outside the target" in await desk.approve()
    assert "protected files: .env" in await desk.use_approved(
        "archive_extract", source="../good.zip", target="out"
    )
    assert [it.name for it in (desk / "out").iterdir()] == ["a.txt"]


async def test_size_is_capped_both_ways(start):
    desk = Desk((await start({"tools": {"localops": {"archive_megabytes": 1}}})).user())
    halves = {"a": bytes(600_000), "b": bytes(600_000)}
    header = tarfile.TarInfo("long")
    header.type, header.size = tarfile.GNUTYPE_LONGNAME, 4 * 2**30
    bombs = {"a.zip": zipped(halves), "a.tgz": tarred(halves), "header.tgz": gzip.compress(header.tobuf())}
    desk.put(bombs | halves)
    before = desk.state()
    for name in bombs:
        assert "may hold 1.0 MB" in await desk.use("archive_extract", source=name, target="out")
    assert "may hold 1.0 MB" in await desk.use("archive_create", source=["a", "b"], target="out.zip")
    assert desk.state() == before


async def test_what_would_fail_half_way_writes_nothing(desk):
    good = zipped({"first": "1", "second/x": "content"}, zipfile.ZIP_STORED)
    locked = bytearray(good)
    locked[locked.index(b"PK\1\2") + 8] |= 1
    archives = {
        "damaged": good.replace(b"content", b"altered"),
        "password": bytes(locked),
        "in the way": good,
    }
    desk.put(archives | {"no zip or tar": "text", "in the way-unpacked/second": ""})
    before = desk.state()
    for cause in *archives, "no zip or tar":
        assert cause in await desk.use("archive_extract", source=cause)
    assert desk.state() == before


async def test_zips_from_windows_and_macos_unpack_with_the_right_names(desk):
    data = zipped({"docs\\a.txt": "", "Gr12n.txt": "", "K3se.txt": "", "__MACOSX/._a": ""})
    desk.put({"a.zip": data.replace(b"Gr12n", "Grün".encode()).replace(b"K3se", "Käse".encode("cp437"))})
    await desk.use("archive_extract", source="a.zip")
    assert sorted(desk.state()) == ["a", "a.zip", "a/Grün.txt", "a/Käse.txt", "a/docs", "a/docs/a.txt"]


async def test_a_name_that_a_zip_cannot_hold_is_explained_and_fits_a_tar(desk):
    desk.put({os.fsdecode(b"old/K\xe4se.txt"): ""})
    assert "cannot hold the name old/K?se.txt" in await desk.use(
        "archive_create", source="old", target="a.zip"
    )
    assert "Packed 1 file" in await desk.use("archive_create", source="old", target="a.tar.gz")


@pytest.mark.parametrize("compress", [None, bytes, gzip.compress, bz2.compress, lzma.compress])
def test_a_damaged_archive_is_read_or_explained(compress, tmp_path):
    files = {"a/b.txt": b"words " * 50, "c": b"x"}
    whole = compress(gzip.decompress(tarred(files))[:2048]) if compress else zipped(files)
    chance, explained, archive = random.Random(1), 0, tmp_path / "archive"
    for _ in range(300):
        data = bytearray(whole)
        data[chance.randrange(len(data))] = chance.randrange(256)
        archive.write_bytes(data[: chance.choice([None, chance.randrange(len(data))])])
        try:
            with archive.open("rb") as file, members(file, 2**20) as found:
                assert all(len(it.open().read()) <= it.size for it in found if it.kind == "file")
        except ToolError:
            explained += 1
    assert explained > 50
