"""The section `tools.mcp`."""

import os.path
import re
import shlex
from typing import Any, Literal, Self

from pydantic import Field, SecretStr, field_validator, model_validator

from sayso import Level, Settings

LevelName = Literal["L0", "L1", "L2", "L3"]


class ServerSettings(Settings):
    command: str = ""
    args: tuple[str, ...] = ()
    env: dict[str, str] = Field(default_factory=dict)
    secrets: dict[str, SecretStr] = Field(default_factory=dict)
    url: str = Field("", pattern="^https?://")  # not `Url`, since a final slash matters here
    token: SecretStr | None = None
    headers: dict[str, SecretStr] = Field(default_factory=dict)
    level: LevelName = "L2"
    levels: dict[str, LevelName] = Field(default_factory=dict)
    only: tuple[str, ...] = ()
    timeout: float = Field(60, gt=0)
    start_timeout: float = Field(60, gt=0)

    @property
    def argv(self) -> list[str]:
        return [os.path.expanduser(word) for word in (*shlex.split(self.command), *self.args)]  # noqa: PTH111

    @property
    def environment(self) -> dict[str, str]:
        """Keys that come from `sayso.env` arrive in lower case."""
        return self.env | {name.upper(): it.get_secret_value() for name, it in self.secrets.items()}

    @property
    def http_headers(self) -> dict[str, str]:
        bearer = {"Authorization": f"Bearer {self.token.get_secret_value()}"} if self.token else {}
        return bearer | {name: it.get_secret_value() for name, it in self.headers.items()}

    def level_of(self, tool: str) -> Level:
        return Level[self.levels.get(tool, self.level)]

    @field_validator("command", mode="before")
    @classmethod
    def _as_one_line(cls, command: Any) -> Any:
        return shlex.join(map(str, command)) if isinstance(command, list) else command

    @model_validator(mode="after")
    def _one_transport(self) -> Self:
        if bool(shlex.split(self.command)) == bool(self.url):
            raise ValueError("give either command or url")
        foreign = ("args", "env", "secrets") if self.url else ("token", "headers")
        if stray := self.model_fields_set.intersection(foreign):
            raise ValueError(f"{min(stray)} does not go with {'url' if self.url else 'command'}")
        return self


class McpSettings(Settings):
    servers: dict[str, ServerSettings] = Field(default_factory=dict)

    @field_validator("servers")
    @classmethod
    def _names_fit_a_tools(cls, servers: dict[str, ServerSettings]) -> dict[str, ServerSettings]:
        for name in servers:
            if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,23}", name):
                raise ValueError(f"{name!r} must be a letter and up to 23 more letters, digits, _ or -")
        return servers
