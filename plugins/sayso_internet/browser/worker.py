"""The browser's process. It reads its settings and then orders, and ends with its input or with Chromium."""

import asyncio
import os
import re
import sys
from tempfile import gettempdir

from playwright.async_api import Browser, Error, Playwright, async_playwright

from sayso_internet.browser import find_chromium
from sayso_internet.browser.messages import Order, Report
from sayso_internet.browser.tab import Tab, brief
from sayso_internet.settings import InternetSettings

LONGEST_ORDER = 16 * 1024 * 1024
KEPT_VARIABLES = re.compile(r"PATH|LANG|LC_\w+|TZ|TMPDIR|FONTCONFIG_\w+")
FLAGS = [
    # Each tab has a proxy that applies the address rule. These close the ways round it.
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-quic",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    # Chromium's own traffic.
    "--autofill-server-url=about:blank",  # It would tell Google about every form.
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-gpu",
]


class Worker:
    def __init__(self, chromium: Browser, settings: InternetSettings) -> None:
        self._chromium = chromium
        self._settings = settings
        self._tabs: dict[int, asyncio.Queue[Order]] = {}
        self._tasks: dict[int, asyncio.Task[None]] = {}

    async def serve(self, lines: asyncio.StreamReader) -> None:
        async with asyncio.TaskGroup() as group:
            async for line in lines:
                order = Order.model_validate_json(line)
                if order.action == "close":
                    self._close(order.conversation)
                    continue
                if order.conversation not in self._tabs:
                    orders = self._tabs[order.conversation] = asyncio.Queue()
                    self._tasks[order.conversation] = group.create_task(self._keep_tab(orders))
                self._tabs[order.conversation].put_nowait(order)
            for conversation in list(self._tabs):
                self._close(conversation)

    def _close(self, conversation: int) -> None:
        if self._tabs.pop(conversation, None):
            self._tasks.pop(conversation).cancel()

    async def _keep_tab(self, orders: asyncio.Queue[Order]) -> None:
        async with Tab.open(self._chromium, self._settings) as tab:
            while True:
                _send(await tab.carry_out(await orders.get()))


def _send(report: Report) -> None:
    sys.stdout.buffer.write(f"{report.model_dump_json()}\n".encode())
    sys.stdout.buffer.flush()


async def _launch(playwright: Playwright, settings: InternetSettings) -> Browser:
    """Playwright gives it a new profile. Chromium's own sandbox does not start as root."""
    environment = {name: value for name, value in os.environ.items() if KEPT_VARIABLES.fullmatch(name)}
    try:
        return await playwright.chromium.launch(
            executable_path=find_chromium(settings),
            args=FLAGS,
            env={**environment, "HOME": gettempdir()},
            chromium_sandbox=settings.browser_sandbox and os.geteuid() != 0,
        )
    except Error as error:
        if re.search("sandboxing failed|No usable sandbox", error.message):
            sys.exit("Chromium's sandbox does not work here. See browser_sandbox in [tools.internet].")
        sys.exit(f"Chromium did not start: {brief(error)}")


async def main() -> None:
    lines = asyncio.StreamReader(LONGEST_ORDER)
    await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(lines), sys.stdin)
    settings = InternetSettings.model_validate_json(await lines.readline())
    async with async_playwright() as playwright, await _launch(playwright, settings) as chromium:
        chromium.on("disconnected", lambda _: lines.feed_eof())
        await Worker(chromium, settings).serve(lines)


if __name__ == "__main__":
    asyncio.run(main())
