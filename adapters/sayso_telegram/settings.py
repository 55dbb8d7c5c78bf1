"""The section `adapters.telegram`."""

import re

from pydantic import Field, SecretStr, field_validator

from sayso import AdapterSettings, Url, Wording

say = Wording("sayso_telegram")

API_URL = "https://api.telegram.org"


def is_token(text: str) -> bool:
    return bool(re.fullmatch(r"\d+:[\w-]+", text, re.ASCII))


class TelegramSettings(AdapterSettings):
    token: SecretStr
    api_url: Url = API_URL
    poll_timeout: int = Field(20, ge=1, le=50)
    """Seconds for which Telegram may hold a poll open."""
    previews: bool = True

    @classmethod
    def account(cls, written: str) -> str:
        """Only the number will do: a username can pass to someone else."""
        if not written.strip().isdecimal():
            raise ValueError(f"{written!r} is not a numeric Telegram user id; `sayso pair` needs none")
        return str(int(written))

    @field_validator("token")
    @classmethod
    def _looks_like_a_token(cls, written: SecretStr) -> SecretStr:
        if not is_token(token := written.get_secret_value().strip()):
            raise ValueError("must be the token that @BotFather gave you, such as 123456:ABC-def")
        return SecretStr(token)
