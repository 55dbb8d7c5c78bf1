from sayso.testing import call
from tests.gate.test_sandbox import git


def tree(folder):
    return {
        str(it.relative_to(folder)): it.is_file() and (it.read_bytes(), it.stat().st_mode)
        for it in folder.rglob("*")
    }


async def run(owner, command):
    await owner.say(f"/run {command}")
    return await owner.say("1")


async def test_undo_restores_what_the_last_turn_did_across_a_restart(owner, gateway):
    workspace = gateway.workspace
    (workspace / "run.sh").write_text("old")
    (workspace / "run.sh").chmod(0o755)
    await owner.have_called(call("write_file", path="kept.txt", content="earlier"))
    before = tree(workspace)
    gateway.model.will(
        *(
            call("write_file", path=path, content=text)
            for path, text in [("run.sh", "1"), ("run.sh", "2"), ("new/deep/a", "3")]
        )
    )
    await owner.say("change things")
    await gateway.restart()
    assert await owner.say("/undo") == "Restored: run.sh\nRemoved: new, new/deep, new/deep/a"
    assert tree(workspace) == before
    assert await owner.say("/undo") == "Removed: kept.txt"
    assert await owner.say("/undo") == "There is nothing to undo."


async def test_undo_takes_back_a_command_and_leaves_the_projects_git_alone(owner, gateway):
    workspace = gateway.workspace
    (workspace / "docs").mkdir()
    for name in "docs/a.md", "b.txt", "c.txt":
        (workspace / name).write_text(name)
    git(workspace, "init", "-q")
    before = tree(workspace)
    await run(owner, "rm -r docs; mv b.txt d.txt; echo more >> c.txt; ln -s c.txt link")
    await owner.say("/undo")
    assert tree(workspace) == before


async def test_undo_asks_before_it_overwrites_a_later_edit(owner, gateway):
    await owner.have_called(call("write_file", path="a.txt", content="agent"))
    (file := gateway.workspace / "a.txt").write_text("mine")
    assert "those edits would be lost: a.txt" in await owner.say("/undo")
    await owner.say("no")
    assert file.read_text() == "mine"
    await owner.say("/undo")
    await owner.say("yes")
    assert not file.exists()


async def test_undo_names_what_it_cannot_take_back(owner, gateway, tmp_path):
    with (gateway.workspace / "video.bin").open("wb") as large:
        large.truncate(21 * 1024 * 1024)
    await run(owner, f"rm video.bin; touch {tmp_path}/outside; git init -q")
    said = await owner.say("/undo")
    assert said.startswith("Cannot be taken back:")
    assert all(name in said for name in ("video.bin", "outside", "git init"))


async def test_checkpoints_skip_ignored_files_and_undo_never_deletes_them(owner, gateway):
    (gateway.workspace / ".gitignore").write_text("*.log\n")
    (gateway.workspace / "old.log").write_text("ignored words")
    await run(owner, "touch a")
    assert not [
        it for it in (gateway.data_dir / "checkpoints").iterdir() if it.read_bytes() == b"ignored words"
    ]
    await run(owner, "rm .gitignore")
    assert await owner.say("/undo") == "Restored: .gitignore"
    assert (gateway.workspace / "old.log").exists()


async def test_an_edit_between_two_calls_of_a_turn_is_not_overwritten_unasked(owner, gateway):
    first, second = (call("append_file", path="a.txt", content=text) for text in "12")
    gateway.model.will(first, call("shell_exec", command="mkdir b"), second)
    await owner.say("go")
    (gateway.workspace / "a.txt").write_text("mine\n")
    await owner.say("1")
    assert "those edits would be lost: a.txt" in await owner.say("/undo")


async def test_undo_names_the_ignored_files_and_repositories_that_went_with_a_folder(owner, gateway):
    (gateway.workspace / "sub/.git").mkdir(parents=True)
    await run(owner, "rm -r sub")
    assert await owner.say("/undo") == "Restored: sub\nCannot be taken back: sub/.git"
