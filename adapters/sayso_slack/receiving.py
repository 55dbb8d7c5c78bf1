"""Takes what comes over the socket, and acknowledges each thing once it is stored."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from cachetools import TTLCache

from sayso import (
    Backlog,
    Inbox,
    Incoming,
    NeedsOperator,
    RetryLater,
    Sender,
    SendError,
    Undeliverable,
    first_of,
    render,
)
from sayso_slack import history, updates
from sayso_slack.client import Client
from sayso_slack.settings import say
from sayso_slack.socket import Socket
from sayso_slack.updates import Json, Translator

T = TypeVar("T")

PATIENCE = 1  # seconds for a look-up about a press or a command, which Slack gives up on after three
MOST_THREADS = 20  # of a chat's own with Sayso, the latest that are read when catching up
PROFILE_LASTS = 3600


class Receiver:
    """Slack repeats an event only for a few minutes, so each new connection also reads the histories."""

    def __init__(self, client: Client, inbox: Inbox, me: str) -> None:
        self._client = client
        self._inbox = inbox
        self._translator = Translator(me, inbox.commands("en"))
        self._senders: TTLCache[str, Sender] = TTLCache(1000, PROFILE_LASTS)

    async def serve(self, socket: Socket) -> None:
        """Until Slack asks for a new connection, as it does every few hours."""
        backlog, events = Backlog(self._inbox, self._history), asyncio.Queue[Json]()

        async def catch_up() -> None:
            await backlog.catch_up(await history.channels(self._client))
            await asyncio.Event().wait()

        async def take_events() -> None:
            while True:
                envelope = await events.get()
                event = envelope["payload"].get("event", {})
                if event.get("type") == "message" and (
                    message := self._translator.from_message(event["channel"], event)
                ):
                    await backlog.accept(await self._completed(message))
                await _acknowledge(socket, envelope)

        self._inbox.alive()
        await first_of(self._sort(socket, events), take_events(), catch_up(), socket.watch(self._inbox.alive))

    async def _sort(self, socket: Socket, events: asyncio.Queue[Json]) -> None:
        """Presses and commands have three seconds, so they do not wait behind a chat that is being caught up on."""
        while True:
            match envelope := await socket.frames.get():
                case {"type": "disconnect", "reason": "link_disabled"}:
                    raise NeedsOperator(say("socket_mode_off"))
                case {"type": "disconnect", "reason": "warning" | "refresh_requested"}:
                    return
                case {"type": "disconnect"}:
                    raise RetryLater(say("unreachable", reason=envelope.get("reason")))
                case {"type": "interactive", "payload": payload}:
                    if press := updates.from_press(payload):
                        await self._inbox.accept([await _in_time(self._completed(press), otherwise=press)])
                    await _acknowledge(socket, envelope)
                case {"type": "slash_commands", "payload": payload}:
                    notice = await self._take_command(self._translator.from_command(payload))
                    await _acknowledge(socket, envelope, notice)
                case {"envelope_id": _}:
                    events.put_nowait(envelope)

    async def _take_command(self, command: Incoming) -> str:
        """Slack offers it even where Sayso cannot answer. Returns what to tell the person, if anything."""
        command = await _in_time(self._completed(command), otherwise=command)
        is_allowed = self._inbox.allows(command.sender)
        if is_allowed and not await _in_time(self._is_in(command.chat.id), otherwise=True):
            return render(say("not_in_chat"), command.sender.language[:2])
        await self._inbox.accept([command])
        return ""

    async def _is_in(self, channel: str) -> bool:
        try:
            about = (await self._client.read("conversations.info", channel=channel))["channel"]
        except Undeliverable:
            return False
        return bool(about.get("is_member") or about.get("is_im"))

    async def _history(self, channel: str, since: float) -> list[Incoming]:
        threads = [it.thread for it in self._inbox.chats() if it.id == channel and it.thread][:MOST_THREADS]
        written = await history.written(self._client, channel, since, threads)
        messages = filter(None, (self._translator.from_message(channel, it) for it in written))
        return [await self._completed(it) for it in messages if (it.sent_at or 0) > since]

    async def _completed(self, message: Incoming) -> Incoming:
        """With what takes a call of its own: the sender's name and language, and what a new thread is about."""
        chat = message.chat
        if chat.is_group and not self._inbox.allows(message.sender):
            return message
        message = replace(message, sender=await self._profile(message.sender))
        is_under_another = chat.is_group and chat.thread not in ("", message.message_id)
        if message.mentioned and is_under_another and chat not in self._inbox.chats():
            for root in await history.replies(self._client, chat.id, chat.thread, message.sent_at or 0):
                if root["ts"] == chat.thread:
                    return self._translator.with_root(message, root)
        return message

    async def _profile(self, sender: Sender) -> Sender:
        """A message is heard even if its sender's name and language cannot be had."""
        if known := self._senders.get(sender.id):
            return known
        with suppress(SendError):
            user = (await self._client.read("users.info", user=sender.id, include_locale="true"))["user"]
            sender = replace(sender, name=user.get("real_name") or "", language=user.get("locale") or "")
            self._senders[sender.id] = sender
        return sender


async def _in_time(look_up: Awaitable[T], *, otherwise: T) -> T:
    try:
        async with asyncio.timeout(PATIENCE):
            return await look_up
    except (SendError, TimeoutError):
        return otherwise


async def _acknowledge(socket: Socket, envelope: Json, notice: str = "") -> None:
    """If the connection is gone by now, Slack repeats the event, and the core drops it."""
    with suppress(ConnectionError):
        answer = {"payload": {"text": notice}} if notice else {}
        await socket.send_socket_mode_response({"envelope_id": envelope["envelope_id"], **answer})
