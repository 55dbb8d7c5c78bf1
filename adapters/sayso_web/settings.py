"""The section `adapters.web`."""

from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, field_validator

from sayso import AdapterSettings, Endpoint, Listen, Url, Wording

say = Wording("sayso_web")

SECTION = "adapters.web"
DEFAULT_LISTEN = "127.0.0.1:8765"


def as_ip(host: str) -> IPv4Address | IPv6Address | None:
    with suppress(ValueError):
        return ip_address(host)
    return None


def is_loopback(host: str) -> bool:
    return ip.is_loopback if (ip := as_ip(host)) else host == "localhost"


class WebSettings(AdapterSettings):
    allow: tuple[str, ...] = ("me",)
    listen: Listen = DEFAULT_LISTEN
    url: Url | None = None
    keep_messages: int = Field(500, ge=10, le=5000)
    keep_days: float = Field(30, gt=0)
    max_megabytes: float = Field(50, gt=0)
    metrics_token: SecretStr | None = Field(None, min_length=16)

    @property
    def endpoint(self) -> Endpoint:
        return Endpoint.parse(self.listen)

    @property
    def base_url(self) -> str:
        return self.url or self.endpoint.local_url

    @field_validator("url")
    @classmethod
    def _as_browsers_write_an_origin(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if not parts.hostname or parts.path or parts.query or parts.fragment or parts.username:
            raise ValueError("must be an address with no path, such as https://sayso.example.org")
        usual = ":443" if parts.scheme == "https" else ":80"
        return f"{parts.scheme}://{parts.netloc.encode('idna').decode().lower().removesuffix(usual)}"

    @field_validator("allow")
    @classmethod
    def _one_account(cls, allow: tuple[str, ...]) -> tuple[str, ...]:
        if len(allow) != 1:
            raise ValueError("must name exactly one account, which every signed-in browser then uses")
        return allow

    @field_validator("guests")
    @classmethod
    def _no_guests(cls, guests: tuple[str, ...]) -> tuple[str, ...]:
        if guests:
            raise ValueError("the web page has no guests")
        return guests
