"""Starts the browser's process on first use, talks to it, and ends it when nobody needs it."""

import asyncio
import sys
import time
from asyncio import StreamReader
from asyncio.subprocess import Process
from contextlib import suppress
from dataclasses import dataclass
from tempfile import TemporaryDirectory

from sayso import Address, Complaints, Host, Plugin, Scope, ToolError
from sayso_internet.browser.messages import Order, Report, View
from sayso_internet.settings import InternetSettings

MOST_TABS = 8
LAST_SECONDS = 1.0  # for Chromium to close by itself


@dataclass
class _Tab:
    """What Sayso knows of a conversation's page."""

    address: Address
    epoch: int
    used: float
    view: View | None = None
    waiting: asyncio.Future[Report] | None = None


class Browser:
    def __init__(self, plugin: Plugin[InternetSettings]) -> None:
        self._settings = plugin.settings
        self._tabs: dict[int, _Tab] = {}
        self._orders: asyncio.Queue[Order] = asyncio.Queue()

    def view(self, scope: Scope) -> View | None:
        tab = self._tabs.get(scope.conversation)
        return tab.view if tab and tab.epoch == scope.epoch else None

    async def carry_out(self, scope: Scope, order: Order) -> Report:
        if (earlier := self._tabs.get(scope.conversation)) and earlier.epoch != scope.epoch:
            self._close(scope.conversation)
        if scope.conversation not in self._tabs and len(self._tabs) >= MOST_TABS:
            self._close(self._least_needed())
        tab = self._tabs.setdefault(scope.conversation, _Tab(scope.address, scope.epoch, time.monotonic()))
        tab.waiting = asyncio.get_running_loop().create_future()
        self._orders.put_nowait(order)
        try:
            report = await tab.waiting
        except asyncio.CancelledError:
            self._close(scope.conversation)  # /stop also stops a click that is waiting for its element.
            raise
        finally:
            tab.waiting, tab.used = None, time.monotonic()
        tab.view = report.view
        return report

    async def serve(self, host: Host) -> None:
        while True:
            first = await self._orders.get()
            if first.action == "close":
                continue
            with TemporaryDirectory(prefix="sayso-", ignore_cleanup_errors=True) as folder:
                argv = [sys.executable, "-P", "-m", "sayso_internet.browser.worker"]
                try:
                    async with host.spawn(argv, env={"TMPDIR": folder}) as process:
                        await self._attend(host, process, first)
                except OSError as error:
                    self._abandon(str(error))
                    raise

    async def _attend(self, host: Host, process: Process, first: Order) -> None:
        assert process.stdin
        assert process.stdout
        complaints = Complaints()
        process.stdin.write(f"{self._settings.model_dump_json(exclude={'searxng_url'})}\n".encode())
        tasks = [
            asyncio.create_task(self._pass_on(process.stdin, first)),
            asyncio.create_task(self._listen(process.stdout)),
            asyncio.create_task(self._until_idle(host)),
        ]
        draining = asyncio.create_task(complaints.follow(process))
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in (*tasks, draining):
                task.cancel()
            self._abandon(complaints.last_line)
            process.stdin.close()
            with suppress(TimeoutError):
                async with asyncio.timeout(LAST_SECONDS):
                    await process.wait()

    async def _pass_on(self, stream: asyncio.StreamWriter, order: Order) -> None:
        while True:
            stream.write(f"{order.model_dump_json()}\n".encode())
            order = await self._orders.get()

    async def _listen(self, stream: StreamReader) -> None:
        async for line in stream:
            report = Report.model_validate_json(line)
            if (tab := self._tabs.get(report.conversation)) and tab.waiting and not tab.waiting.done():
                tab.waiting.set_result(report)

    async def _until_idle(self, host: Host) -> None:
        """A page stays while its person is being asked, or their approval would find it gone."""
        idle = self._settings.browser_idle
        while self._tabs:
            await asyncio.sleep(min(idle / 4, 30))
            asked = [request.address for request in host.requests()]
            for conversation, tab in list(self._tabs.items()):
                if tab.waiting or tab.address in asked or host.conversation(tab.address).busy:
                    tab.used = time.monotonic()
                elif time.monotonic() - tab.used >= idle:
                    self._close(conversation)

    def _least_needed(self) -> int:
        """The conversation whose tab has been unused for longest. One that is at work goes last."""
        return min(self._tabs, key=lambda it: (bool(self._tabs[it].waiting), self._tabs[it].used))

    def _close(self, conversation: int, why: str = "It was needed for other chats.") -> None:
        if tab := self._tabs.pop(conversation, None):
            self._orders.put_nowait(Order(conversation=conversation, action="close"))
            if tab.waiting and not tab.waiting.done():
                problem = f"The browser closed before it had finished. {why}"
                tab.waiting.set_exception(ToolError(problem.strip()))

    def _abandon(self, why: str) -> None:
        """An order that has been reported as failed must not reach the next process."""
        for conversation in list(self._tabs):
            self._close(conversation, why)
        self._orders = asyncio.Queue()
