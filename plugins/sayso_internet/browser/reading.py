"""Reads a page, frames included, into an outline with numbered elements."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
from typing import Literal

from playwright.async_api import ElementHandle, Error, Frame, JSHandle, Page
from pydantic import BaseModel, ValidationError
from yarl import URL

from sayso_internet.browser.messages import Element, View

MOST_ELEMENTS = 300
MOST_TEXT = 50_000
MOST_FRAMES = 10
FRAME_SECONDS = 3

_SCRIPT = f"({(files(__package__) / 'outline.js').read_text('utf-8')})"


class _Control(BaseModel):
    """The script runs inside the page, so what it returns is checked like any outside data."""

    kind: Literal["link", "button", "checkbox", "radio", "field", "password", "list"]
    label: str
    takes_text: bool
    target: str
    state: str = ""

    def within(self, frame: Frame) -> Element:
        label, target = " ".join(self.label.split())[:100], "".join(self.target.split())[:2000]
        return Element(
            kind=self.kind, label=label, takes_text=self.takes_text, target=target, site=_site(frame)
        )


class _Content(BaseModel):
    parts: list[str | _Control]
    cut: bool


@dataclass(frozen=True)
class Target:
    """The very node that had a number. No selector is looked up again, so no other node can take its place."""

    frame: Frame
    reading: JSHandle
    index: int

    async def now(self) -> tuple[ElementHandle, Element] | None:
        """The node and what it has become; None if it has left the page."""
        with suppress(Error, ValidationError):
            found = await self.reading.evaluate_handle("(it, index) => it.nodes[index]", self.index)
            if (node := found.as_element()) and await node.evaluate("(node) => node.isConnected"):
                described = await node.evaluate(f"(node) => {_SCRIPT}.describe(node)")
                return node, _Control.model_validate(described).within(self.frame)
        return None


async def read(page: Page) -> tuple[View, list[Target]]:
    elements: list[Element] = []
    targets: list[Target] = []
    pieces = [f"{(await page.title())[:200]}\n{page.url[:2000]}\n"]
    for frame in page.frames[:MOST_FRAMES]:
        if not (found := await _read_frame(frame, MOST_ELEMENTS - len(elements))):
            continue
        reading, content = found
        first, text = len(elements), ""
        for part in content.parts:
            if isinstance(part, _Control):
                targets.append(Target(frame, reading, len(elements) - first))
                elements.append(element := part.within(frame))
                part = f' [{len(elements)}] {element.kind} "{element.label}" {part.state} '
            text += part
        heading = f"\n(A frame from {_site(frame)})\n" if frame.parent_frame and text.strip() else ""
        pieces += [heading, text[: 2 * MOST_TEXT], "\n(The rest is left out.)\n" if content.cut else "\n"]
    lines = (" ".join(line.split()).strip("| ") for line in "".join(pieces).splitlines())
    outline = "\n".join(line for line in lines if line not in ("", "#"))
    return View(url=page.url[:2000], outline=outline, elements=tuple(elements)), targets


async def _read_frame(frame: Frame, room: int) -> tuple[JSHandle, _Content] | None:
    """A frame that is hidden, refused or still loading is left out. The page itself has to answer."""
    if not frame.parent_frame:
        return await _run_script(frame, room)
    if room <= 0 or frame.url.startswith("chrome-error:"):
        return None
    with suppress(Error, ValidationError, TimeoutError):
        async with asyncio.timeout(FRAME_SECONDS):
            holder = await frame.frame_element()
            if await holder.is_visible():
                return await _run_script(frame, room)
    return None


async def _run_script(frame: Frame, room: int) -> tuple[JSHandle, _Content]:
    reading = await frame.evaluate_handle(f"() => {_SCRIPT}.read({room}, {MOST_TEXT})")
    return reading, _Content.model_validate(await reading.evaluate("({ parts, cut }) => ({ parts, cut })"))


def _site(frame: Frame) -> str:
    """In punycode, so that no look-alike letter can pass for another site. An inline frame is its parent's."""
    url = URL(frame.url.removeprefix("blob:"))
    if url.scheme in ("http", "https"):
        return str(url.origin())
    return _site(frame.parent_frame) if frame.parent_frame else f"{url.scheme}:"
