"""One conversation's part of the browser: its own cookies, its own proxy and its pages."""

import asyncio
from base64 import b64encode
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Self

from playwright.async_api import Browser, BrowserContext, Dialog, ElementHandle, Error, Page, Request
from pydantic import ValidationError

from sayso import ToolError
from sayso_internet.addresses import web_address
from sayso_internet.browser import reading
from sayso_internet.browser.messages import Order, Report, View
from sayso_internet.browser.proxy import filtering_proxy
from sayso_internet.settings import InternetSettings

ACTION_SECONDS = 5
SETTLE_SECONDS = 3
QUIET_SECONDS = 0.3
MOST_NOTES = 5
MOST_PAGES = 5


def brief(error: Error) -> str:
    return error.message.partition("\n")[0].split(": ", 1)[-1][:300]


class Tab:
    def __init__(self, context: BrowserContext, notes: list[str], servers: list[int], timeout: float) -> None:
        self._context = context
        self._notes = notes
        self._servers = servers
        self._timeout = timeout
        self._targets: list[reading.Target] = []
        self._loading: set[Request] = set()
        self._clicking = False
        context.set_default_timeout(timeout * 1000)
        context.on("dialog", self._answer)
        context.on("page", self._adopt)
        context.on("request", lambda it: self._loading.add(it))
        context.on("requestfinished", lambda it: self._loading.discard(it))
        context.on("requestfailed", lambda it: self._loading.discard(it))

    @classmethod
    @asynccontextmanager
    async def open(cls, chromium: Browser, settings: InternetSettings) -> AsyncIterator[Self]:
        notes: list[str] = []
        servers: list[int] = []
        async with (
            filtering_proxy(settings.allow_private, servers, lambda it: _note(notes, it)) as proxy,
            # Without this bypass rule, Chromium reaches loopback and link-local addresses directly.
            await chromium.new_context(
                proxy={"server": proxy, "bypass": "<-loopback>"}, accept_downloads=False
            ) as context,
        ):
            yield cls(context, notes, servers, settings.timeout)

    async def carry_out(self, order: Order) -> Report:
        problem, picture, view = "", b"", None
        if order.url:
            self._servers[:] = order.servers
        try:
            async with asyncio.timeout(self._timeout + SETTLE_SECONDS + ACTION_SECONDS):
                picture = await self._act(order)
        except ToolError as error:
            problem = str(error.reason)
        except Error as error:
            problem = f"It did not work: {brief(error)}"
        except TimeoutError:
            problem = "It did not work: the page hangs"
        try:
            async with asyncio.timeout(self._timeout):
                view = await self._look()
        except (Error, TimeoutError, ValidationError):
            problem = f"{problem} The page could not be read, and was closed.".strip()
            for page in self._context.pages:
                await page.close()
        notes = tuple(self._notes)
        self._notes.clear()
        return Report(
            conversation=order.conversation,
            view=view,
            problem=problem,
            notes=notes,
            picture=b64encode(picture).decode(),
        )

    async def _page(self) -> Page:
        """The newest, so that a link that opens a window is followed."""
        return self._context.pages[-1] if self._context.pages else await self._context.new_page()

    async def _act(self, order: Order) -> bytes:
        page = await self._page()
        self._loading.clear()
        if order.url:
            response = await page.goto(str(web_address(order.url)), wait_until="domcontentloaded")
            if response and not response.ok:
                _note(self._notes, f"The site answered {response.status} {response.status_text}.")
        elif order.action == "back":
            await self._go_back(page)
        elif order.shown:
            await self._use(order)
        await self._settle()
        if order.action != "screenshot":
            return b""
        newest = await self._page()
        return await newest.screenshot()

    async def _go_back(self, page: Page) -> None:
        before = page.url
        response = await page.go_back(wait_until="domcontentloaded")
        if page.url != "about:blank" and (response or page.url != before):
            return
        if len(self._context.pages) <= 1:
            await page.go_forward(wait_until="domcontentloaded")
            raise ToolError("There is no page before this one.")
        await page.close()  # It is a window that a link opened.

    async def _use(self, order: Order) -> None:
        target = self._targets[order.number - 1]
        if found := await target.now():
            # A page can change a control as the pointer reaches it, so it is compared once that has happened.
            await self._reach(found[0], order)
            found = await target.now()
        if not found or found[1] != order.shown:
            raise ToolError("Nothing was done: that element has changed since it was shown. The page now:")
        node, element = found
        limit = ACTION_SECONDS * 1000
        self._clicking = True
        if order.action == "click":
            await node.click(timeout=self._timeout * 1000)
        elif element.kind == "list":
            await node.select_option(label=await _option(node, order.text), timeout=limit)
        else:
            await node.fill(order.text, timeout=limit)
            if order.enter:
                await node.press("Enter")

    async def _reach(self, node: ElementHandle, order: Order) -> None:
        try:
            await node.wait_for_element_state("enabled", timeout=ACTION_SECONDS * 1000)
            if order.action == "click":
                await node.hover(timeout=ACTION_SECONDS * 1000)
        except Error:
            problem = "Nothing was done: that element is disabled, hidden or covered by another."
            raise ToolError(problem) from None

    async def _settle(self) -> None:
        """Wait until the page has stopped loading things, though not for one that never does."""
        with suppress(TimeoutError):
            async with asyncio.timeout(SETTLE_SECONDS):
                quiet, step = 0.0, QUIET_SECONDS / 4
                while quiet < QUIET_SECONDS:
                    await asyncio.sleep(step)
                    quiet = 0 if self._loading else quiet + step

    async def _look(self) -> View | None:
        self._clicking = False
        try:
            view, self._targets = await reading.read(await self._page())
        except Error:  # It went on to another page while it was being read.
            await self._settle()
            view, self._targets = await reading.read(await self._page())
        if view.url.startswith("chrome-error:"):
            self._targets = []
            return View(url=view.url, outline="The page did not load.", elements=())
        return None if view.url == "about:blank" and not view.elements else view

    async def _answer(self, dialog: Dialog) -> None:
        """An "Are you sure?" belongs to the click that was approved. Any other question is declined."""
        agreed = dialog.type == "beforeunload" or (self._clicking and dialog.type != "prompt")
        _note(self._notes, f'The page showed "{dialog.message[:200]}" ({"OK" if agreed else "dismissed"}).')
        with suppress(Error):
            await (dialog.accept() if agreed else dialog.dismiss())

    async def _adopt(self, page: Page) -> None:
        page.on("download", lambda _: _note(self._notes, "The page offered a download, which was declined."))
        pages = self._context.pages
        if len(pages) > 1 and not self._clicking:  # Only an approved click may open a window.
            await page.close()
        elif len(pages) > MOST_PAGES:
            await pages[0].close()


async def _option(node: ElementHandle, text: str) -> str:
    labels = [str(it) for it in await node.evaluate("(list) => [...list.options].map((it) => it.label)")]
    if label := next((it for it in labels if it.strip().casefold() == text.strip().casefold()), None):
        return label
    raise ToolError(f"Nothing was chosen. The list has: {' | '.join(labels)[:1000]}")


def _note(notes: list[str], text: str) -> None:
    if text not in notes and len(notes) < MOST_NOTES:
        notes.append(text)
