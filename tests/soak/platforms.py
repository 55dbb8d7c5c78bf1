"""The platforms behind one face: what a person does there, and what can go wrong."""

import asyncio
import json
from collections import Counter
from functools import partial

from sayso.testing import eventually
from tests.servers import discord, slack
from tests.servers.matrix import MatrixServer
from tests.servers.signal import SignalServer
from tests.servers.telegram import TelegramServer
from tests.servers.whatsapp import WhatsAppServer

SEND_FAULTS = {
    "429": 429,
    "500": 500,
    "dropped send": "drop",
    "lost confirmation": "lose",
    "stalled send": "stall",
}
FIRST_START = 300  # seconds to wait for it. What is written before it is not Sayso's to answer.


class Platform:
    """People are numbered from 0. `faults` are functions by name, each of which makes one thing go wrong soon."""

    drops_repeats = False
    """It recognises a repeated send, so not even a kill may double a reply."""

    def __init__(self, people, *server_arguments):
        self.server = self.server_type(*server_arguments)
        self.people = range(people)
        self.presses = Counter()
        """By request, where people have to press again because Sayso was down."""

    async def gather(self):
        """Brings the people onto the platform, once its server runs."""

    async def choose(self, person, card, code, approve):
        await self.write(person, f"/{'approve' if approve else 'deny'} {code}")


class Telegram(Platform):
    name, server_type = "telegram", TelegramServer
    FIRST = 1001

    def __init__(self, people):
        super().__init__(people)
        self._updates = []

    def settings(self):
        return self.server.config(allow=[self.FIRST + it for it in self.people])["adapters"]["telegram"]

    def reader_of(self, sent):
        return sent.chat - self.FIRST

    async def write(self, person, text):
        self._updates.append(self.server.write(text, user=self.FIRST + person))

    async def choose(self, person, card, code, approve):
        if card.buttons:
            self._updates.append(self.server.press(card, 1 if approve else 2, user=self.FIRST + person))
        else:
            await super().choose(person, card, code, approve)

    def faults(self):
        def failing(method, how):
            return lambda: self.server.fail(method, how)

        return {
            "429": failing("sendMessage", 429),
            "500": failing("sendMessage", 500),
            "dropped send": failing("sendMessage", "drop"),
            "lost confirmation": failing("sendMessage", "lose"),
            "stalled send": failing("sendMessage", "stall"),
            "500 on a poll": failing("getUpdates", 500),
            "dropped poll": failing("getUpdates", "lose"),
            "repeated update": self._repeat,
        }

    def _repeat(self):
        """Only one that has arrived before: Telegram never lets an update overtake another."""
        confirmed = self._updates[: len(self._updates) - len(self.server.pending)]
        for update in confirmed[-1:]:
            self.server.repeat(update)


class WhatsApp(Platform):
    name, server_type = "whatsapp", WhatsAppServer

    def __init__(self, people):
        super().__init__(people)
        self.accounts = [self.server.account(101 + it) for it in self.people]

    def settings(self):
        return self.server.settings(allow=[f"+{it.number}" for it in self.accounts])

    def reader_of(self, sent):
        return self.accounts.index(self.server.accounts[sent.to])

    async def write(self, person, text):
        self.server.write(self.accounts[person], text)

    async def choose(self, person, card, code, approve):
        self.server.press(self.accounts[person], card, 1 if approve else 2)

    def faults(self):
        return _send_faults(self.server) | {"repeated webhook": self._repeat}

    def _repeat(self):
        [message] = json.loads(self.server.last_webhook)["entry"][0]["changes"][0]["value"]["messages"]
        self.server.deliver(self.server.last_webhook, line=message["from_user_id"])


class Signal(Platform):
    """Signal keeps what is written while Sayso is down. What the service has handed over, it never repeats."""

    name, server_type = "signal", SignalServer

    def __init__(self, people):
        super().__init__(people)
        self.accounts = [self.server.account(101 + it) for it in self.people]

    def settings(self):
        return self.server.settings(allow=[it.number for it in self.accounts])

    def reader_of(self, sent):
        return self.accounts.index(self.server.accounts[sent.to])

    async def write(self, person, text):
        await self.server.write(self.accounts[person], text, wait=False)

    def faults(self):
        return _send_faults(self.server) | {"dropped websocket": self.server.disconnect}


class Matrix(Platform):
    """A real Synapse, where each person has an encrypted room with Sayso."""

    name, server_type, drops_repeats = "matrix", MatrixServer, True

    def __init__(self, people, synapse):
        super().__init__(people, synapse)
        self._answered = set()

    async def gather(self):
        self.accounts = [await self.server.person() for _ in self.people]
        for account in self.accounts:
            await account.invite()

    def settings(self):
        return self.server.settings(*self.accounts) | {"previews": False}

    def reader_of(self, sent):
        return self.accounts.index(sent.reader)

    async def write(self, person, text):
        await self.accounts[person].write(text)

    async def choose(self, person, card, code, approve):
        if card.id in self._answered:  # The server refuses the same reaction twice.
            return await super().choose(person, card, code, approve)
        self._answered.add(card.id)
        return await self.accounts[person].react(card, "👍" if approve else "👎")

    def faults(self):
        fail = self.server.relay.fail
        return {name: partial(fail, "/send/", how) for name, how in SEND_FAULTS.items()} | {
            "500 on a sync": partial(fail, "/sync", 500),
            "dropped sync": partial(fail, "/sync", "lose"),
            "500 on a room key": partial(fail, "/sendToDevice/", 500),
            "server killed": self.server.synapse.crash,
        }


class Discord(Platform):
    """A press needs a running Sayso, so people repeat it until the buttons go."""

    name, server_type, drops_repeats = "discord", discord.DiscordServer, True

    def settings(self):
        return self.server.settings([discord.OWNER + it for it in self.people]) | {"previews": False}

    def reader_of(self, sent):
        return sent.channel - self.server.private(discord.OWNER)

    async def write(self, person, text):
        await eventually(lambda: self.server.commands, seconds=FIRST_START)
        self.server.write(text, user=discord.OWNER + person)

    async def choose(self, person, card, code, approve):
        if not card.buttons:
            await super().choose(person, card, code, approve)
        while card.buttons:
            self.server.press(card, 1 if approve else 2, user=discord.OWNER + person)
            self.presses[code] += 1
            await asyncio.sleep(1)

    def faults(self):
        return {name: partial(self.server.faults.append, how) for name, how in SEND_FAULTS.items()} | {
            "dropped gateway": self.server.disconnect,
            "lost session": partial(self.server.disconnect, resumable=False),
        }


class Slack(Platform):
    """A press needs a running Sayso, so people repeat it until it is acknowledged."""

    name, server_type = "slack", slack.SlackServer

    def settings(self):
        self.server.forgives_haste = True
        return self.server.settings([f"U{it}" for it in self.people]) | {"previews": False}

    def reader_of(self, sent):
        return int(sent.channel[1:])

    async def write(self, person, text):
        await eventually(lambda: "conversations.history" in self.server.calls, seconds=FIRST_START)
        self.server.write(text, user=f"U{person}")

    async def choose(self, person, card, code, approve):
        if not card.buttons:
            await self.write(person, f"!{'approve' if approve else 'deny'} {code}")
        pressed = None
        while card.buttons and pressed not in self.server.acknowledged:
            pressed = self.server.press(card, 1 if approve else 2, user=f"U{person}")
            self.presses[code] += 1
            await asyncio.sleep(1)

    def faults(self):
        posts, history = (self.server.faults[it] for it in ("chat.postMessage", "conversations.history"))
        return {name: partial(posts.append, how) for name, how in SEND_FAULTS.items()} | {
            "dropped socket": self.server.disconnect,
            "refreshed socket": partial(self.server.disconnect, "refresh_requested"),
            "500 on a history": partial(history.append, 500),
        }


def _send_faults(server):
    kinds = {
        "429": "rate",
        "500": "500",
        "dropped send": "drop",
        "lost confirmation": "drop_after",
        "stalled send": "stall",
    }
    return {name: partial(server.faults.append, kind) for name, kind in kinds.items()}
