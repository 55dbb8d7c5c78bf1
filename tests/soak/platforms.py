"""The three stand-ins behind one face: what a person does there, and what can go wrong."""

import json
from collections import defaultdict
from functools import partial

from tests.servers.signal import SignalServer
from tests.servers.telegram import TelegramServer
from tests.servers.whatsapp import WhatsAppServer


class Platform:
    """People are numbered from 0. `faults` are functions by name, each of which makes one thing go wrong soon."""

    def __init__(self, people):
        self.server = self.server_type()
        self.people = range(people)

    async def choose(self, person, card, code, approve):
        await self.write(person, f"/{'approve' if approve else 'deny'} {code}")

    async def keep_up(self, person):
        """Called again and again while the person waits."""

    def settle(self, person):
        """All that the person wrote has been answered."""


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
    """The service acknowledges nothing and drops what Sayso misses. So after each break in the connection, the phones
    send their unanswered frames again. One that Sayso had stored counts as a repeat, and has to be answered as it is.
    """

    name, server_type = "signal", SignalServer

    def __init__(self, people):
        super().__init__(people)
        self.accounts = [self.server.account(101 + it) for it in self.people]
        self._frames = defaultdict(list)
        self._pushed = defaultdict(int)
        """How many of a person's frames have gone over a connection."""

    def settings(self):
        return self.server.settings(allow=[it.number for it in self.accounts])

    def reader_of(self, sent):
        return self.accounts.index(self.server.accounts[sent.to])

    async def write(self, person, text):
        self._frames[person].append(
            self.server.frame(self.accounts[person], dataMessage=self.server.content(text))
        )
        await self.keep_up(person)

    async def keep_up(self, person):
        frames = self._frames[person]
        while self.server.is_heard and self._pushed[key := (person, self.server.connections)] < len(frames):
            self._pushed[key] += 1
            await self.server.push(frames[self._pushed[key] - 1], wait=False)

    def settle(self, person):
        self._frames[person].clear()
        self._pushed[person, self.server.connections] = 0

    def faults(self):
        return _send_faults(self.server) | {"dropped websocket": self.server.disconnect}


def _send_faults(server):
    kinds = {
        "429": "rate",
        "500": "500",
        "dropped send": "drop",
        "lost confirmation": "drop_after",
        "stalled send": "stall",
    }
    return {name: partial(server.faults.append, kind) for name, kind in kinds.items()}
