"""Which addresses may be reached: the public ones, and those that the owner lists. Pure."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import Self
from urllib.parse import urlsplit

IP = IPv4Address | IPv6Address
Network = IPv4Network | IPv6Network

_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
_NOT_PUBLIC = [
    ip_network("192.0.0.0/24"),  # Some versions of Python call most of it global.
    ip_network("168.63.129.16/32"),  # A virtual machine's own host, on Azure.
    ip_network("2002::/16"),  # 6to4 and Teredo tunnel to any IPv4 address.
    ip_network("2001::/32"),
]


@dataclass(frozen=True)
class Allowance:
    """An entry of `allow_private`. Without a port, it is for all of them."""

    target: str | Network
    port: int | None = None

    @classmethod
    def parse(cls, written: str) -> Self:
        with suppress(ValueError):
            return cls(ip_network(written, strict=False))
        with suppress(ValueError):
            parts = urlsplit(written if "://" in written else f"//{written}")
            host, port = parts.hostname or "", parts.port
            if parts.path in ("", "/") and re.fullmatch(r"[\w.:-]+", host):
                is_address = re.fullmatch(r"[\d.]+|.*:.*", host)
                return cls(ip_network(host) if is_address else _plain(host), port)
        raise ValueError(f"{written!r} is not like nas.local, 127.0.0.1:8080 or 192.168.1.0/24")

    def covers(self, host: str, port: int, address: IP) -> bool:
        named = _plain(host) == self.target if isinstance(self.target, str) else address in self.target
        return named and self.port in (None, port)


def permitted(
    host: str, port: int, addresses: Iterable[str], allowed: Sequence[Allowance], own: Sequence[Network] = ()
) -> list[str]:
    """Those of a host's addresses that may be connected to. `own` is this machine's, public or not."""

    def may_reach(address: IP) -> bool:
        if is_public(address) and not any(address in network for network in own):
            return True
        return any(allowance.covers(host, port, address) for allowance in allowed)

    return [it for it in addresses if may_reach(_unwrapped(ip_address(it)))]


def is_public(address: IP) -> bool:
    if address.is_multicast or any(address in network for network in _NOT_PUBLIC):
        return False
    return address.is_global and (address.version == 4 or address in _UNICAST)


def _unwrapped(address: IP) -> IP:
    """The IPv4 address that an IPv6 one stands for."""
    if isinstance(address, IPv4Address):
        return address
    return IPv4Address(address.packed[-4:]) if address in _NAT64 else address.ipv4_mapped or address


def _plain(host: str) -> str:
    return host.removesuffix(".").encode("idna").decode().lower()
