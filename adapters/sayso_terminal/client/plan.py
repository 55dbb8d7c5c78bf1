"""`sayso plan run`"""

from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import NoReturn, Self

from sayso import SaysoError, decode_text, first_of
from sayso_terminal.client.chat import next_line, pass_on
from sayso_terminal.client.link import Link
from sayso_terminal.client.racing import forever
from sayso_terminal.client.terminal import Terminal
from sayso_terminal.protocol import Mission
from sayso_terminal.settings import say

LARGEST = 1024 * 1024


@dataclass(frozen=True)
class Plan:
    text: str
    chat: str
    """The same for the same plan, so that a second run finds a mission that the first has left unfinished."""

    @classmethod
    def read(cls, file: Path) -> Self:
        with file.open("rb") as source:
            data = source.read(LARGEST + 1)
        if len(data) > LARGEST:
            raise SaysoError(say("plan_too_large", path=file))
        if not (decoded := decode_text(data)):
            raise SaysoError(say("plan_not_text", path=file))
        return cls(decoded[0], f"plan-{sha256(bytes(file.resolve()) + data).hexdigest()[:12]}")

    async def carry_out(self, terminal: Terminal) -> int:
        link = terminal.link
        if mission := next((it for it in link.state.missions if not it.is_over), None):
            terminal.note(say("plan_under_way", id=mission.id))
            await terminal.print_waiting()
        elif not (mission := await self._start(link)):
            raise SaysoError(say("plan_not_started"))
        terminal.on_interrupt = lambda: link.post(f"/missions cancel {mission.id}")
        ended = await first_of(_end_of(link, mission), _answer(terminal))
        await link.settled()
        return 0 if ended.state == "succeeded" else 1

    async def _start(self, link: Link) -> Mission | None:
        earlier = {it.id for it in link.state.missions}

        def started() -> Mission | None:
            return next((it for it in link.state.missions if it.id not in earlier), None)

        link.post(f"/mission \n{self.text}")
        return await first_of(link.until(started), link.settled()) or started()


async def _end_of(link: Link, mission: Mission) -> Mission:
    def ended() -> Mission | None:
        return next((it for it in link.state.missions if it.id == mission.id and it.is_over), None)

    return await link.until(ended)


async def _answer(terminal: Terminal) -> NoReturn:
    """Typed lines go at once. A piped line waits for a request, and replies to the oldest that is open."""
    link = terminal.link
    while True:
        code = "" if terminal.is_typed else (await link.until(lambda: link.state.requests))[0]
        if (line := await next_line(terminal)) is None:
            break
        pass_on(terminal, line, quotes=code)
        await link.stored()
    if not link.state.requests:
        terminal.note(say("input_ended"))
    await link.until(lambda: link.state.requests)
    terminal.note(say("nobody_to_answer"))
    terminal.on_interrupt()
    await forever()
