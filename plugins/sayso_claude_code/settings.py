"""The section `tools.claude_code`."""

import os
import shutil
from pathlib import Path
from typing import Any

from pydantic import Field, SecretStr, ValidationInfo, field_validator, model_validator

from sayso import Settings

TTL_VARIABLE = "CLAUDE_CODE_SESSION_TTL_MS"


class ClaudeCodeSettings(Settings):
    enabled: bool = True
    command: str = Field("claude", min_length=1)
    model: str = ""
    api_key: SecretStr | None = None
    timeout: float = Field(1800, gt=0)
    max_turns: int = Field(50, ge=1)
    max_budget_usd: float = Field(5, gt=0)
    session_ttl: float = Field(3600, ge=0)

    def program(self) -> str | None:
        """Where the CLI is, found without starting it."""
        found = shutil.which(self.command) if self.enabled else None
        return found and str(Path(found).absolute())

    @field_validator("command")
    @classmethod
    def _from_the_config_folder(cls, command: str, info: ValidationInfo) -> str:
        return str(Path(info.context or "") / Path(command).expanduser()) if "/" in command else command

    @model_validator(mode="before")
    @classmethod
    def _ttl_from_the_environment(cls, values: Any) -> Any:
        milliseconds = os.environ.get(TTL_VARIABLE, "").strip()
        if not milliseconds or not isinstance(values, dict):
            return values
        if not milliseconds.isdecimal():
            raise ValueError(f"{TTL_VARIABLE} must be a whole number of milliseconds")
        return values | {"session_ttl": int(milliseconds) / 1000}
