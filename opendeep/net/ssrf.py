"""The SSRF guard: which addresses pages may be read from, and connections to those only."""

import asyncio
import ipaddress
import re
import socket
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

import httpx

from opendeep.core import limits
from opendeep.core.errors import ReadError
from opendeep.core.messages import Message
from opendeep.runtime import bridge

T = TypeVar("T")

_SECONDS_PER_ADDRESS = 3.0
_LOCAL_SUFFIXES = (".localhost", ".local", ".internal", ".home.arpa")
Address = ipaddress.IPv4Address | ipaddress.IPv6Address

_HOST = re.compile(rb"[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63})*\.?|[0-9a-fA-F.]*:[0-9a-fA-F:.]+")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_FAKE_IP = ipaddress.ip_network("198.18.0.0/15")  # some proxies resolve every name into it
_GLOBAL_UNICAST = ipaddress.ip_network("2000::/3")
# Not public, though `is_global` says so in some releases of Python. The last is Azure's host endpoint.
_NOT_PUBLIC = tuple(map(ipaddress.ip_network, ("192.0.0.0/24", "192.88.99.0/24", "3fff::/20", "168.63.129.16/32")))


class UnknownHost(ReadError):
    def __init__(self) -> None:
        super().__init__(Message("reading.unknown_host"))


class SsrfGuard:
    def __init__(self, allow_networks: tuple[str, ...]) -> None:
        self._allow_networks = allow_networks

    async def connect(self, host: str, open_connection: Callable[[str], Awaitable[T]]) -> T:
        """`open_connection` is given a checked IP address, so DNS rebinding cannot lead it elsewhere."""
        found = await _resolve(host)
        permitted = [address for address in found if is_permitted(address, self._allow_networks)]
        if not permitted:
            raise _refusal(found[0])
        for address in permitted[:-1]:
            try:
                async with asyncio.timeout(_SECONDS_PER_ADDRESS):
                    return await open_connection(str(address))
            except Exception:  # if all fail, the last one's error is reported
                continue
        return await open_connection(str(permitted[-1]))

    async def check_host(self, host: str) -> None:
        """Check a host that a proxy or a reading service will connect to in our place."""
        try:
            found = await _resolve(host)
        except UnknownHost:
            name = host.removesuffix(".")
            if "." not in name or name.endswith(_LOCAL_SUFFIXES):
                raise
            return  # behind a proxy, public names often resolve only there
        for address in found:
            if not is_permitted(address, self._allow_networks):
                raise _refusal(address)


def _refusal(address: Address) -> ReadError:
    if address in _FAKE_IP:
        return ReadError(Message("reading.address_of_proxy", address=str(address)))
    return ReadError(Message("reading.address_not_public", address=str(address)))


async def _resolve(host: str) -> list[Address]:
    if literal := literal_address(host):
        return [literal]
    try:
        records = await bridge.in_thread(socket.getaddrinfo, host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise UnknownHost from None
    addresses = dict.fromkeys(ipaddress.ip_address(record[4][0]) for record in records)
    return sorted(addresses, key=lambda address: address.version)  # a broken IPv6 route is the commoner fault


def web_url(text: str, base: httpx.URL | None = None) -> httpx.URL:
    """An http(s) address as it will be requested, or ReadError. A name and password in it are dropped."""
    if len(text) > limits.URL_CHARACTERS:
        raise ReadError(Message("reading.address_too_long", maximum=limits.URL_CHARACTERS))
    try:
        url = base.join(text.strip()) if base else httpx.URL(text.strip())
        if url.scheme not in ("http", "https"):
            raise ReadError(Message("reading.address_not_http"))
        if not _HOST.fullmatch(url.raw_host) or not url.host or not (url.port is None or 0 < url.port < 2**16):
            raise ReadError(Message("reading.address_without_host"))
        return url.copy_with(userinfo=b"", raw_path=url.raw_path)
    except (httpx.InvalidURL, ValueError):
        raise ReadError(Message("reading.address_malformed")) from None


def literal_address(host: str) -> Address | None:
    """The address that a host spells out, also in old forms such as `2130706433` or `0x7f.1`. None for a name."""
    try:
        return ipaddress.ip_address(host if ":" in host else socket.inet_aton(host.removesuffix(".")))
    except (OSError, ValueError):
        return None


def is_permitted(address: Address, allow_networks: Iterable[str]) -> bool:
    """Whether the address is public or lies in one of the allowed networks."""
    if isinstance(address, ipaddress.IPv6Address):
        address = address.ipv4_mapped or address
    return _is_public(address) or any(address in ipaddress.ip_network(network) for network in allow_networks)


def _is_public(address: Address) -> bool:
    if isinstance(address, ipaddress.IPv6Address):
        # A gateway would carry these on to the IPv4 address inside them.
        inner = ipaddress.IPv4Address(address.packed[-4:]) if address in _NAT64 else address.sixtofour
        if inner:
            return _is_public(inner)
        if address not in _GLOBAL_UNICAST:
            return False
    return address.is_global and not address.is_multicast and not any(address in network for network in _NOT_PUBLIC)
