"""The real gateway, in the test's process, on a folder of the test's."""

import asyncio
import secrets
from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from sayso.api.adapters import Adapter
from sayso.api.hooks import hookimpl
from sayso.api.messages import Address, Attachment, Chat, Incoming, Part, Sender
from sayso.api.models import Provider, ToolCall
from sayso.api.plugins import Manifest
from sayso.api.services import Host
from sayso.api.settings import AdapterSettings
from sayso.app.installation import Installation
from sayso.app.serving import serve
from sayso.config import Sources
from sayso.registry import Registry
from sayso.testing.driver import eventually
from sayso.testing.memory import MemoryAdapter
from sayso.testing.model import ScriptedModel

PATIENCE = 60


class Gateway:
    """The real gateway in a test's own process, on a folder of its own.

    Use it with `async with`. It loads the installed plugins and `plugins`, and reads no config but `config`.

    The memory platform knows `owner`, `user` and `guest`. The model is scripted unless `config` names a provider.
    Summaries of long chats, which would use up its replies, are off unless `config` sets `agent.summaries` or
    `roles.summaries`.
    """

    folder: Path
    workspace: Path
    data_dir: Path
    model: ScriptedModel
    adapter: MemoryAdapter

    def __init__(
        self,
        folder: Path,
        config: Mapping[str, Any] | None = None,
        *,
        plugins: Mapping[str, object] | None = None,
        model: ScriptedModel | None = None,
        adapter: MemoryAdapter | None = None,
    ) -> None:
        self.folder = folder.resolve()
        self.workspace = self.folder / "workspace"
        self.data_dir = self.folder / "data"
        self.model = model or ScriptedModel()
        self.adapter = adapter or MemoryAdapter()
        defaults = {
            "language": "en",
            "timezone": "UTC",
            "workspace": str(self.workspace),
            "data_dir": str(self.data_dir),
            "model": {"provider": "scripted", "warm": False, "parallel": 4},
            "agent": {"summaries": bool((config or {}).get("roles", {}).get("summaries"))},
            "media": {"wait": 0.05},
            "tools": {} if "memory" in (plugins or {}) else {"memory": {"noting": False, "embeddings": ""}},
            "adapters": {"memory": {"allow": ["owner", "user"], "guests": ["guest"]}},
        }
        self.config = _merged(defaults, config or {})
        self._plugins = {"memory-platform": _Fixtures(self), **(plugins or {})}
        self._stack = AsyncExitStack()

    async def __aenter__(self) -> Self:
        sources = Sources(self.folder / "config.toml", self.config, {})
        self.parts = await self._stack.enter_async_context(
            serve(Installation.load(sources, Registry(self._plugins)))
        )
        """The gateway's insides, which are no part of the public API."""
        await eventually(lambda: self.adapter.inbox)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    async def restart(self) -> None:
        await self.__aexit__()
        await self.__aenter__()

    @property
    def host(self) -> Host:
        """Status, open requests, the audit log and the rest."""
        return self.parts.host("test")

    def user(self, name: str = "owner", *, chat: Chat | None = None, language: str = "") -> "User":
        return User(self, Address("memory", chat or Chat(name), Sender(name, name, language=language)))


@dataclass(frozen=True)
class User:
    """Someone who writes on the memory platform."""

    gateway: Gateway
    address: Address

    @property
    def parts(self) -> list[Part]:
        """All that has arrived in this chat."""
        return [part for _, part in self.gateway.adapter.sent[self.address.chat]]

    @property
    def texts(self) -> list[str]:
        return [part.text for part in self.parts]

    @property
    def request(self) -> Part:
        """The newest message that had choices."""
        return [part for part in self.parts if part.choices][-1]

    async def post(self, text: str = "", *, files: Mapping[str, bytes] | None = None, **details: Any) -> None:
        """Send a message and return once it is stored. `details` are further fields of `Incoming`."""
        adapter, unique = self.gateway.adapter, secrets.token_hex(6)
        adapter.files |= {f"{unique}/{name}": data for name, data in (files or {}).items()}
        voice = details.pop("voice", False)
        attachments = tuple(Attachment(f"{unique}/{name}", name, voice=voice) for name in files or {})
        fields: dict[str, Any] = {"id": unique, "message_id": unique, "attachments": attachments, **details}
        assert adapter.inbox
        await adapter.inbox.accept(
            [Incoming(chat=self.address.chat, sender=self.address.sender, text=text, **fields)]
        )

    async def say(self, text: str = "", *, files: Mapping[str, bytes] | None = None, **details: Any) -> str:
        """Send a message, wait until Sayso has no more to say, and return what it said."""
        before = len(self.parts)
        await self.post(text, files=files, **details)
        await self.settled()
        return "\n".join(self.texts[before:])

    async def have_called(self, call: ToolCall, *, approve: bool = False) -> str:
        """Have the model make a call. Returns the call's result as the model gets it, or else what was said."""
        asked = len(self.gateway.model.prompts)
        self.gateway.model.will(call)
        said = await self.say("Please do it.")
        if approve:
            said = await self.say(f"/approve {self.request.code}")
        results = [
            it.messages[-1] for it in self.gateway.model.prompts[asked:] if it.messages[-1].role == "tool"
        ]
        return results[-1].content.partition("\n")[2].rpartition("\n")[0] if results else said

    async def settled(self) -> None:
        async with asyncio.timeout(PATIENCE):
            await self.gateway.host.settled(self.address)


@dataclass(eq=False)
class _Fixtures:
    gateway: Gateway

    @hookimpl
    def sayso_manifest(self) -> Manifest:
        return Manifest(section="adapters.memory", settings=AdapterSettings)

    @hookimpl
    def sayso_adapters(self) -> list[Adapter]:
        return [self.gateway.adapter]

    @hookimpl
    def sayso_models(self) -> list[Provider]:
        return [Provider("scripted", lambda: self.gateway.model)]


def _merged(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    tables = {key: _merged(base[key], it) for key, it in over.items() if isinstance(base.get(key), Mapping)}
    return {**base, **over, **tables}
