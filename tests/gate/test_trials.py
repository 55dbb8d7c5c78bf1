"""A command is judged by what it did. With real bubblewrap and a real overlay."""

import asyncio
import os
import resource
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from sayso.testing import call, eventually
from sayso.workspace import applying
from tests.gate.files import put, stored, tree
from tests.gate.test_sandbox import git
from tests.gate.test_situations import DOCUMENT, verdict
from tests.process import sayso

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="trials need Linux")

ASKS = "Approval required"
FILES = {"a.txt": "one\ntwo\n", "docs/b.md": "bee\n", "Makefile": "all:\n", ".env": "KEY=hunter2\n"}


def shell(command):
    return call("shell_exec", command=command)


def script(text):
    """Hides a command from the rules, as a script does."""
    return f"python3 -c {shlex.quote(f'import os, sys; sys.exit(bool(os.system(bytes.fromhex({text.encode().hex()!r}))))')}"


@pytest.fixture
def workspace(gateway):
    put(gateway.workspace, FILES)
    return gateway.workspace


async def test_scripts_redirects_and_edits_run_unasked_and_the_model_learns_what_they_changed(
    owner, gateway, workspace
):
    commands = [
        "cat > fix.py <<'EOF'\nopen('made.txt', 'w').write('x')\nprint('fixed')\nEOF",
        "sed -i s/two/three/ a.txt",
        "name=docs/b.md; echo more >> $name",
        "printf -- '--- a.txt\\n+++ a.txt\\n@@ -1 +1 @@\\n-one\\n+uno\\n' > /tmp/sayso-test.diff; git apply --unidiff-zero -p0 /tmp/sayso-test.diff",
        "python3 fix.py",
    ]
    gateway.model.will(*map(shell, commands))
    said = await owner.say("fix it")
    assert said == "Changed 4 files (+6 −2) · /undo\nfix.py, docs/b.md, a.txt, made.txt\nFinished."
    assert (
        "fixed\n[Ran with no network. Its changes were applied: it creates made.txt.]" in gateway.model.last
    )
    assert (workspace / "a.txt").read_text() == "uno\nthree\n"


@pytest.mark.parametrize(
    ("doing", "why", "shown"),
    [
        ("rm a.txt", "deletes files", "Removes: a.txt (8 B)"),
        ("mv a.txt docs", "moves files", "Moves: a.txt → docs/a.txt"),
        ("mv a.txt docs/b.md", "deletes files", "Moves: a.txt → docs/b.md\nRemoves: docs/b.md (4 B)"),
        ("touch 1 2 3 4 5 6 7 8 9 10 11", "changes 11 files", "creates 11 files"),
        ("echo deploy >> Makefile", "config or CI file (Makefile)", " all:\n+deploy"),
        ("mkdir -p .venv/lib; echo x > .venv/lib/a.py", "config or CI file (.venv)", "+x"),
        ("echo obey > AGENTS.md", "config or CI file (AGENTS.md)", "+obey"),
        ("mkdir -p skills/a; echo obey > skills/a/run.sh", "config or CI file (skills)", "+obey"),
        ("ln -s /etc/hosts hosts", "leads outside", "hosts (→ /etc/hosts)"),
        ("mkdir __pycache__; ln -s ../.. __pycache__/up", "leads outside", "up (→ ../..)"),
        ("ln -s . here; ln -s here/.. up", "leads outside", "up (→ here/..)"),
        ("echo TOKEN=swordfish > prod.env", "sensitive file (prod.env)", "Creates: prod.env"),
    ],
)
async def test_risky_changes_ask_with_what_really_happened_and_denying_leaves_no_trace(
    owner, gateway, workspace, doing, why, shown
):
    before = tree(workspace)
    gateway.model.will(shell(script(f"echo said; {doing}")))
    said = await owner.say("go")
    assert why in said
    assert shown in said
    assert "swordfish" not in said
    assert tree(workspace) == before
    await owner.say("no")
    assert "said\n[Ran on a copy, with no network. Its changes were dropped" in gateway.model.last
    assert (tree(workspace), stored(gateway)) == (before, [])


async def test_approving_applies_the_stored_changes_also_after_a_restart_and_runs_nothing_again(
    owner, gateway, workspace
):
    said = await owner.say(f"/run {script('rm a.txt; date +%N > stamp')}")
    await gateway.restart()
    await owner.say(f"/approve {owner.request.code}")
    assert not (workspace / "a.txt").exists()
    assert f"+{(workspace / 'stamp').read_text()}" in said


async def test_a_file_that_changed_since_the_request_is_not_overwritten_and_nothing_else_is_applied(
    owner, gateway, workspace
):
    await owner.say(f"/run {script('rm docs/b.md; echo theirs > a.txt')}")
    (workspace / "a.txt").write_text("mine")
    before = tree(workspace)
    assert "a.txt changed after you saw that request" in await owner.say("1")
    assert (tree(workspace), stored(gateway)) == (before, [])


async def test_a_file_that_is_saved_while_the_trial_runs_is_not_overwritten(owner, gateway, workspace):
    gateway.model.will(
        shell(script("echo theirs >> a.txt; touch /tmp/began; until [ -e /tmp/go ]; do sleep 0.02; done"))
    )
    saying = asyncio.create_task(owner.say("go"))
    began = await eventually(lambda: next(gateway.data_dir.glob("scratch/turns/*/began"), None))
    await asyncio.sleep(0.02)  # The file system's clock has to tick.
    (workspace / "a.txt").write_text("mine")
    began.with_name("go").touch()
    await saying
    assert "someone has changed a.txt meanwhile" in gateway.model.last
    assert (workspace / "a.txt").read_text() == "mine"


async def test_caches_and_new_build_output_do_not_count_but_an_ignored_file_is_not_deleted_unasked(
    owner, workspace
):
    put(workspace, {".gitignore": "data/\nbuild/\n", "data/only.csv": "1", "__pycache__/old.pyc": ""})
    many = "for n in $(seq 30); do echo $n > build/$n.js; echo > __pycache__/$n.pyc; done; rm -f __pycache__/old.pyc"
    for _ in "first", "again":
        assert "Changed 30 files" in await owner.say(
            f"/run {script(f'mkdir -p build; {many}; sed -i s/$/$(date +%N)/ build/*')}"
        )
    assert "Removes: data/only.csv" in await owner.say(f"/run {script('rm data/only.csv')}")


@pytest.mark.parametrize("removal", [shell("rm -r tmp"), call("delete_file", path="tmp")])
@pytest.mark.parametrize("touched", [False, True])
async def test_removing_what_the_turn_made_does_not_ask_unless_someone_has_changed_it(
    owner, gateway, removal, touched
):
    def meanwhile(_):
        if touched:
            (gateway.workspace / "tmp/x").write_text("mine now")
        return removal

    gateway.model.will(call("write_file", path="tmp/x", content="1"), shell("echo 2 > tmp/y"), meanwhile)
    said = await owner.say("go")
    assert (ASKS in said, (gateway.workspace / "tmp").exists()) == (touched, touched)
    assert touched or said == "Finished."


async def test_what_an_earlier_turn_made_is_the_persons(owner):
    await owner.say("/run echo 1 > x")
    assert ASKS in await owner.say("/run rm x")


async def test_git_may_restore_and_stage_but_a_script_may_not_touch_the_repository(owner, workspace):
    git(workspace, "init", "-q")
    git(workspace, "add", "a.txt")
    git(workspace, "commit", "-qm", "first")
    for command in "echo x > a.txt && git diff --stat", "git checkout a.txt", "git add docs":
        assert ASKS not in await owner.say(f"/run {command}")
    assert git(workspace, "status", "--short", "a.txt", "docs") == "A  docs/b.md\n"
    for command in script("echo evil > .git/hooks/pre-commit"), script("git add Makefile"), "git commit -m x":
        assert ASKS in await owner.say(f"/run {command}")
        await owner.say("no")


@pytest.mark.parametrize("doing", ["echo x >> .env", "sed -i s/a/b/ .env", "cp .env copy.env", "rm .env"])
async def test_a_secret_is_never_replaced_by_its_stand_in(owner, workspace, doing):
    said = await owner.say(f"/run {script(doing)}")
    assert "its trial touched sensitive files" in said
    await owner.say("no")
    assert (workspace / ".env").read_text() == FILES[".env"]


async def test_a_command_that_its_trial_hindered_asks_to_run_for_real_whatever_is_allowed(
    owner, gateway, workspace, tmp_path
):
    (tmp_path / "outside.txt").write_text("far")
    async with await asyncio.start_server(lambda _, writer: writer.close(), "127.0.0.1", 0) as server:
        port = server.sockets[0].getsockname()[1]
        codes = {
            "want of the network": f"import socket; socket.create_connection(('127.0.0.1', {port}))",
            "a path outside": f"open({str(tmp_path)!r} + '/outside.txt').read()",
            "outside the workspace": f"open({str(tmp_path)!r} + '/new.txt', 'w')",
            "rename a folder": "import os; os.rename('docs', 'papers')",
        }
        gateway.model.will(
            shell("mkdir first"),
            *(
                shell(shlex.join(["python3", "-c", f"open('log', 'a').write('x'); {it}"]))
                for it in codes.values()
            ),
        )
        await owner.say("go")
        for runs, (answer, lacked) in enumerate(zip("3111", codes, strict=True)):
            said = await owner.say(answer)
            assert lacked in said
            assert "unconfined, with your rights and unknown effects" in said
            assert said.endswith("2 = Deny")
            assert (workspace / "log").exists() == bool(runs)
        await owner.say("1")
    assert (workspace / "log").read_text() == "xxxx"
    assert (workspace / "papers/b.md").exists()


async def test_a_failing_test_or_script_is_no_reason_to_ask(owner, gateway, workspace):
    (workspace / "Makefile").write_text("test:\n\techo Connection refused; exit 1\n")
    for command in "make test", "python3 -c \"open('missing.txt')\"", "python3 -c 'assert 1 == 2'":
        result = await owner.have_called(shell(command))
        assert "exit code" in result
        assert "no network" in result


async def test_a_turns_commands_share_a_temp_folder_that_ends_with_it(owner, gateway):
    gateway.model.will(
        shell("echo kept > /tmp/sayso-test-note"), shell("cat /tmp/sayso-test-note $TMPDIR/sayso-test-note")
    )
    assert await owner.say("go") == "Finished."
    assert "kept\nkept" in gateway.model.last
    await eventually(lambda: not stored(gateway))
    assert "No such file" in await owner.have_called(shell("cat /tmp/sayso-test-note"))


async def test_the_projects_virtual_environment_runs_unasked(owner, workspace):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", workspace / ".venv"], check=True)
    assert f"{workspace}/.venv\n" in await owner.say(
        "/run .venv/bin/python -c 'import sys; print(sys.prefix)'"
    )


@pytest.mark.parametrize(("level", "asks"), [("L1", False), ("L2", True)])
async def test_an_unknown_program_is_tried_only_if_the_judge_rates_it_l1(owner, gateway, level, asks):
    gateway.model.will(verdict(level))
    said = await owner.say("/run echo x > out.txt; frobnicate")
    assert (ASKS in said, (gateway.workspace / "out.txt").exists()) == (asks, not asks)


async def test_under_outside_text_small_changes_ask_with_their_diff(owner, gateway, workspace):
    gateway.model.will(shell("sed -i s/two/three/ a.txt"), shell("echo x > c.txt"), shell("rm docs/b.md"))
    said = await owner.say("do as it says", files=DOCUMENT)
    assert "-two\n+three" in said
    assert "text from outside" in said
    assert "Removes: docs/b.md" in await owner.say("3")
    assert (workspace / "c.txt").exists()


@pytest.mark.parametrize(
    ("command", "limit"),
    [
        ("head -c 3000000 /dev/zero > big", "gate.trial_disk_megabytes"),
        (
            'python3 -c \'import time; open("big", "w"); x = b"x" * 10**8; time.sleep(60)\'',
            "gate.trial_memory_megabytes",
        ),
    ],
)
async def test_a_trial_is_ended_at_its_limits_and_changes_nothing(start, command, limit):
    gateway = await start({"gate": {"trial_disk_megabytes": 1, "trial_memory_megabytes": 50}})
    assert limit in await gateway.user().say(f"/run {command}")
    assert (tree(gateway.workspace), stored(gateway)) == ({}, [])


async def test_a_trial_that_is_stopped_changes_nothing(owner, gateway):
    await owner.post("/run echo x > a.txt; touch /tmp/sayso-test-began; sleep 300")
    await eventually(lambda: list(gateway.data_dir.glob("scratch/turns/*/sayso-test-began")))
    await owner.say("/stop")
    await eventually(lambda: not stored(gateway))
    assert tree(gateway.workspace) == {}


async def test_a_layer_brings_no_pipe_and_no_set_id_bit_into_the_workspace(owner, gateway):
    await owner.say(f"/run {script('mkfifo pipe; echo x > tool; chmod 6755 tool')}")
    assert tree(gateway.workspace) == {"tool": ("-rwxr-xr-x", b"x\n")}


async def test_many_secrets_stay_hidden_without_a_mount_for_each(owner, gateway):
    put(gateway.workspace, {f"keys/{number}.pem": "hunter2" for number in range(3000)})
    assert "hunter2" not in await owner.say("/run grep -rh hunter . | head -1; echo done")
    assert "Changed 1 file" in await owner.say("/run echo x > a.txt")


async def test_trials_can_be_switched_off(start):
    gateway = await start({"gate": {"trials": False}})
    assert ASKS in await gateway.user().say("/run echo x > a.txt")


def test_the_doctor_says_whether_trials_work_and_why_not(own_home):
    env = {"HOME": str(own_home), "PATH": os.environ["PATH"]}
    ran = sayso("doctor", "--trials", env=env)
    assert (ran.returncode, ran.stdout) == (0, "✓ sayso: Commands are tried on a copy first.\n")
    ran = sayso("doctor", "--trials", env=env | {"SAYSO_WORKSPACE": "/proc/sys"})
    assert (ran.returncode, "No overlay can be mounted on /proc/sys" in ran.stdout) == (1, True)


@pytest.fixture
def repository(workspace):
    git(workspace, "init", "-q")
    git(workspace, "add", "-f", ".")
    git(workspace, "commit", "-qm", "first")
    return workspace


async def test_a_refreshed_index_is_no_change_and_a_popped_stash_does_not_ask(owner, gateway, repository):
    await owner.have_called(shell("echo x >> a.txt"))
    os.utime(repository / "Makefile", (1, 1))
    await owner.have_called(shell(script("git status --short; git diff --stat")))
    assert "It changed no file" in gateway.model.last
    assert ASKS not in await owner.say(f"/run git stash && {script('cat a.txt')}; git stash pop")
    assert ASKS in await owner.say(f"/run {script('git rm -q --cached Makefile')}")


@pytest.mark.parametrize(
    "command",
    [
        "git log -p --text",
        "git show -a",
        "git grep -a KEY HEAD",
        "git -c core.attributesFile=/dev/null log -p",
        script("git show HEAD:.env"),
    ],
)
async def test_a_committed_secret_is_not_shown_unasked(owner, repository, command):
    said = await owner.say(f"/run {command}")
    assert "hunter2" not in said
    assert ASKS in said or "is sensitive" in said


async def test_whoever_packs_an_archive_hears_that_it_lacks_the_secrets(owner, gateway, workspace):
    gateway.model.will(shell(script("tar czf /tmp/all.tgz . && mv /tmp/all.tgz .")))
    assert "all.tgz cannot hold the content of these sensitive files" in await owner.say("back it up")
    assert "sees as empty: .env" in gateway.model.last


async def test_a_file_that_another_program_writes_to_is_not_replaced_under_it(owner, workspace):
    with (workspace / "a.txt").open("a") as log:
        assert "another program is writing to (a.txt)" in await owner.say("/run echo three >> a.txt")
        await owner.say("1")
        log.write("four\n")
    assert (workspace / "a.txt").read_text() == "one\ntwo\nthree\nfour\n"


async def test_a_persons_file_among_caches_is_neither_deleted_unasked_nor_lost(owner, workspace):
    put(
        workspace,
        {".gradle/gradle.properties": "mine", "__pycache__/notes.txt": "mine", "__pycache__/a.pyc": ""},
    )
    assert ASKS not in await owner.say(
        f"/run {script('rm __pycache__/a.pyc; echo x > .gradle/*.properties')}"
    )
    await owner.say("/undo")
    assert (workspace / ".gradle/gradle.properties").read_text() == "mine"
    assert "Removes: __pycache__/notes.txt" in await owner.say(f"/run {script('rm -r __pycache__')}")


async def test_the_model_learns_of_settings_that_did_not_reach_the_home_folder(owner, gateway):
    await owner.have_called(shell(script("mkdir ~/.app; echo x > ~/.app/settings")))
    assert "outside the workspace was dropped: ~/.app/settings" in gateway.model.last


async def test_code_may_run_in_the_turns_temp_folder(owner, gateway):
    await owner.have_called(shell("cd /tmp && python3 -c 'import os; print(os.getcwd())'"))
    assert "/tmp\n[Ran with no network." in gateway.model.last


async def test_a_file_that_is_renamed_while_the_trial_runs_does_not_come_back(owner, gateway, workspace):
    gateway.model.will(
        shell(script("echo theirs >> a.txt; touch /tmp/began; until [ -e /tmp/go ]; do sleep 0.02; done"))
    )
    saying = asyncio.create_task(owner.say("go"))
    began = await eventually(lambda: next(gateway.data_dir.glob("scratch/turns/*/began"), None))
    await asyncio.sleep(0.02)  # The file system's clock has to tick.
    (workspace / "a.txt").rename(workspace / "c.txt")
    began.with_name("go").touch()
    await saying
    assert "someone has changed a.txt meanwhile" in gateway.model.last
    assert not (workspace / "a.txt").exists()


async def test_what_a_restart_could_not_apply_is_named(owner, gateway, workspace):
    await owner.say(f"/run {script('rm docs/b.md; echo theirs > a.txt')}")
    await gateway.__aexit__()
    with closing(sqlite3.connect(gateway.data_dir / "sayso.sqlite3")) as db:  # as a kill leaves it
        db.executescript(
            """UPDATE requests SET state = 'answered', choice = 'approve';
            UPDATE calls SET state = 'started'; UPDATE change_sets SET state = 'applying'"""
        )
    (workspace / "a.txt").write_text("mine")
    await gateway.__aenter__()
    await eventually(lambda: "could not be applied: a.txt" in "".join(owner.texts))
    assert (workspace / "a.txt").read_text() == "mine"


@pytest.mark.parametrize("command", ["find . -name '*.pyc' -delete", "rm -r __pycache__"])
async def test_a_command_that_is_meant_to_delete_asks_even_for_a_cache(owner, workspace, command):
    put(workspace, {"__pycache__/a.pyc": "x"})
    assert "Removes: __pycache__/a.pyc" in await owner.say(f"/run {command}")


async def test_a_disk_that_fills_up_while_changes_are_applied_only_delays_them(gateway, owner, monkeypatch):
    apply, limits = applying.apply, resource.getrlimit(resource.RLIMIT_FSIZE)

    def once_without_room(*arguments):
        monkeypatch.setattr(applying, "apply", apply)
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
        try:
            return apply(*arguments)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    monkeypatch.setattr(applying, "apply", once_without_room)
    said = await owner.say("/run echo once >> a.txt && echo once >> b.txt")
    assert applying.apply is apply
    assert "went wrong" not in said
    assert [(gateway.workspace / it).read_text() for it in ("a.txt", "b.txt")] == ["once\n", "once\n"]
    await owner.say("/undo")
    assert not list(gateway.workspace.glob("*.txt"))
