"""One run of the CLI, from its start to its end."""

import asyncio
from asyncio.subprocess import Process
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass, field

from sayso import Complaints, ToolContext
from sayso_claude_code import protocol
from sayso_claude_code.calls import Translator
from sayso_claude_code.changes import Journal
from sayso_claude_code.continuity import Continuity
from sayso_claude_code.launch import Launch
from sayso_claude_code.permissions import Permissions
from sayso_claude_code.protocol import Asked, Event, Finished, Returned, Said, Started, Unsupported, Withdrawn

LAST_WRITES = 5  # seconds for the CLI to save its conversation and exit


@dataclass
class Outcome:
    """What is known of a run. Without `finished`, it broke off."""

    session: str = ""
    said: Said = field(default_factory=lambda: Said(""))
    finished: Finished | None = None
    bypassed: bool = False
    """The CLI ran a call that had not been allowed."""
    exit_code: int | None = None
    stderr: Complaints = field(default_factory=Complaints)

    @property
    def complaint(self) -> str:
        return (self.finished and self.finished.text) or self.stderr.text

    @property
    def found_no_conversation(self) -> bool:
        failed = not self.finished or self.finished.failed
        return failed and not self.said.text and "no conversation found" in self.complaint.lower()


class Run:
    def __init__(
        self, context: ToolContext, launch: Launch, journal: Journal, continuity: Continuity
    ) -> None:
        self._context = context
        self._launch = launch
        self._journal = journal
        self._continuity = continuity
        self._outcome = Outcome()

    async def perform(self, brief: str) -> Outcome:
        """The processes end before the calls that are still open do, so that those record every change."""
        try:
            async with asyncio.TaskGroup() as tasks:
                await self._start(brief, tasks)
        finally:
            if self._outcome.session:
                await self._continuity.remember(self._outcome.session)
        return self._outcome

    async def _start(self, brief: str, tasks: asyncio.TaskGroup) -> None:
        context, launch = self._context, self._launch
        translator = Translator(context.scope, launch.access)
        with launch.environment() as environment:
            async with context.spawn(launch.argv, env=environment, stdin=True) as process:
                assert process.stdin
                permissions = Permissions(context, translator, self._journal, tasks, process.stdin.write)
                draining = tasks.create_task(self._outcome.stderr.follow(process))
                process.stdin.write(protocol.opening(brief))
                await self._follow(process, permissions)
                if not self._outcome.bypassed:
                    process.stdin.close()
                    with suppress(TimeoutError):
                        async with asyncio.timeout(LAST_WRITES):
                            await asyncio.gather(process.wait(), draining)
                self._outcome.exit_code = process.returncode
        draining.cancel()
        permissions.abandon()

    async def _follow(self, process: Process, permissions: Permissions) -> None:
        outcome = self._outcome
        async for event in _events(process):
            match event:
                case Started(session):
                    outcome.session = session
                    await self._continuity.remember(session)
                case Said():
                    outcome.said = event
                case Asked():
                    permissions.ask(event)
                case Withdrawn(request):
                    permissions.withdraw(request)
                case Unsupported(request):
                    permissions.send(protocol.unsupported(request))
                case Returned():
                    if not await permissions.settle(event):
                        outcome.bypassed = True
                        return
                case Finished():
                    outcome.finished = event
                    if outcome.session and event.session:  # One that never started cannot be continued.
                        outcome.session = event.session
                    return


async def _events(process: Process) -> AsyncIterator[Event]:
    assert process.stdout
    while not process.stdout.at_eof():
        try:
            line = await process.stdout.readline()
        except ValueError:  # A line beyond the stream's limit, such as a huge picture, is dropped.
            continue
        for event in protocol.parse(line):
            yield event
