"""The section `tools.internet`."""

from pydantic import Field, field_validator

from sayso import Settings, Url
from sayso_internet.rule import Allowance


class InternetSettings(Settings):
    allow_private: tuple[str, ...] = ()
    """Names, addresses or networks that may be reached although they are private, each with an optional port."""
    timeout: float = Field(30, gt=0)
    max_bytes: int = Field(5 * 1024 * 1024, ge=1024)
    searxng_url: Url | None = None
    browser: bool = True
    chromium: str = ""
    browser_sandbox: bool = True
    browser_idle: float = Field(600, gt=0)

    @field_validator("allow_private")
    @classmethod
    def _readable(cls, entries: tuple[str, ...]) -> tuple[str, ...]:
        for entry in entries:
            Allowance.parse(entry)
        return entries
