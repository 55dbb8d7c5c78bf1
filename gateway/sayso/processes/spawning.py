"""Starts processes that get none of Sayso's secrets and cannot outlive it."""

import asyncio
import errno
import os
import shutil
import signal
from asyncio.subprocess import DEVNULL, PIPE, Process, SubprocessStreamProtocol
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path

from sayso.screening import Redactor

LONGEST_LINE = 16 * 1024 * 1024
NICENESS = 10  # above Sayso's own, so that chats stay quick while a worker is busy

# A watcher in the new process group reads from a pipe that only Sayso can write to. However Sayso ends, even by
# kill -9, the pipe closes and the watcher kills the group. First it kills the other groups of the session that the
# program leads, such as the one that `timeout` makes. In /proc, a process's group and session follow its name.
_LIFELINE = """( {{
    read -r -u {pipe}
    for file in /proc/[0-9]*/stat; do
        stat=; read -r -d '' stat <"$file"
        set -- ${{stat##*) }}
        [ "$4" = $$ ] && [ "$3" != $$ ] && kill -KILL -- "-$3"
    done
    kill -KILL 0
}} <&- >&- 2>&- & ); exec "$@" {pipe}<&-"""
_QUIET = {
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_EDITOR": "true",
    "NO_COLOR": "1",
}


def clean_environment(redactor: Redactor) -> dict[str, str]:
    """The owner's environment without Sayso's settings, or any variable that repeats one of its secrets."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.upper().startswith("SAYSO_") and redactor.own(value) == value
    } | _QUIET


@asynccontextmanager
async def spawn(
    argv: Sequence[str],
    *,
    folder: Path,
    env: Mapping[str, str],
    stdin: bool = False,
    low_priority: bool = False,
) -> AsyncIterator[Process]:
    """Run a program for the length of the block, and then kill its process group and the rest of its session.

    Linux weighs priorities only within a session, so a process with `low_priority` stays in Sayso's. It could
    open Sayso's terminal from there, so that is for workers, and not for the agent's commands.
    """
    if not shutil.which(folder / argv[0] if "/" in argv[0] else argv[0], path=env.get("PATH")):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), argv[0])
    watched, held = os.pipe()
    watcher = shutil.which("bash") or "/bin/bash", "--norc", "-c", _LIFELINE.format(pipe=watched), "sayso"
    loop = asyncio.get_running_loop()
    try:
        # This is what `create_subprocess_exec` does, which would keep the transport to itself.
        transport, streams = await loop.subprocess_exec(
            lambda: SubprocessStreamProtocol(LONGEST_LINE, loop),
            *watcher,
            *argv,
            cwd=folder,
            env=env,
            stdin=PIPE if stdin else DEVNULL,
            stdout=PIPE,
            stderr=PIPE,
            pass_fds=[watched],
            start_new_session=not low_priority,
            process_group=0 if low_priority else None,
        )
        with closing(transport):
            process = Process(transport, streams, loop)
            try:
                if low_priority:
                    _give_way(process)
                yield process
            finally:
                await _end(process)
    finally:
        os.close(watched)
        os.close(held)


def _give_way(process: Process) -> None:
    with suppress(OSError):  # It may have ended already.
        os.setpriority(os.PRIO_PGRP, process.pid, os.getpriority(os.PRIO_PROCESS, 0) + NICENESS)


async def _end(process: Process) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    _kill_session(process.pid)
    # `wait` also waits for the pipes, which a daemon that has left the group may hold for ever.
    with suppress(TimeoutError):
        async with asyncio.timeout(0.5):
            await process.wait()


def _kill_session(leader: int) -> None:
    import psutil

    for pid in psutil.pids():
        with suppress(OSError):
            if os.getsid(pid) == leader:
                os.killpg(os.getpgid(pid), signal.SIGKILL)
