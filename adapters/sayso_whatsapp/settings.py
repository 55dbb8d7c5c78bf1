"""The section `adapters.whatsapp`."""

import re
from typing import Annotated

from pydantic import AfterValidator, SecretStr

from sayso import AdapterSettings, Listen, Url, Wording, phone_number

say = Wording("sayso_whatsapp")

PATH = "/whatsapp"
GRAPH_URL = "https://graph.facebook.com"
LISTEN = "127.0.0.1:8787"
USER_ID = re.compile(r"[A-Za-z]{2}\.(?:ENT\.)?[A-Za-z0-9]+")


def _filled(secret: SecretStr) -> SecretStr:
    if not (value := secret.get_secret_value().strip()):
        raise ValueError("must not be empty")
    return SecretStr(value)


def _one_word(secret: SecretStr) -> SecretStr:
    if not re.fullmatch("[!-~]+", secret.get_secret_value()):
        raise ValueError("must be one word, as Meta shows it")
    return secret


def _graph_id(written: str) -> str:
    if not re.fullmatch("[0-9]+", written.strip()):
        raise ValueError("must be the phone number ID from Meta's API Setup page, not the number itself")
    return written.strip()


def _public_address(url: str) -> str:
    if url and not url.startswith(("https://", "http://")):
        raise ValueError(f"must be an address such as https://sayso.example.org{PATH}")
    return url and url.rstrip("/").removesuffix(PATH) + PATH


Secret = Annotated[SecretStr, AfterValidator(_filled)]


class WhatsAppSettings(AdapterSettings):
    phone_id: Annotated[str, AfterValidator(_graph_id)]
    token: Annotated[Secret, AfterValidator(_one_word)]
    app_secret: Secret
    verify_token: Secret
    listen: Listen = LISTEN
    public_url: Annotated[str, AfterValidator(_public_address)] = ""
    """Where Meta reaches the webhook. Only the checks use it."""
    template: str = ""
    """An approved template without variables, which tells someone that a message waits."""
    template_language: str = "en"
    api_url: Url = GRAPH_URL

    @classmethod
    def account(cls, written: str) -> str:
        written = written.strip()
        return written[:2].upper() + written[2:] if USER_ID.fullmatch(written) else phone_number(written)
