"""Which requests are looked at at all, and the headers of every response. Pure."""

from contextlib import suppress
from urllib.parse import urlsplit

from sayso_web.port import SERVER
from sayso_web.settings import WebSettings, as_ip, is_loopback

_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self' blob:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)

HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # With "no-referrer", some browsers send the origin as "null".
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Server": SERVER,
}


def is_own_host(settings: WebSettings, header: str) -> bool:
    """A name that someone else controls could be pointed at this machine. Any port will do, for tunnels."""
    with suppress(ValueError):
        parts, listening = urlsplit(f"//{header}"), settings.endpoint.host
        if parts.hostname and parts.netloc == header and "@" not in header:
            named = parts.hostname in (listening, urlsplit(settings.base_url).hostname)
            by_number = bool(as_ip(parts.hostname)) and not is_loopback(listening)
            return named or by_number or is_loopback(parts.hostname)
    return False


def is_own_origin(settings: WebSettings, origin: str, host: str) -> bool:
    """Once `url` is https, the same name without encryption is somebody else."""
    return origin == settings.url or (origin == f"http://{host}" and settings.url != f"https://{host}")
