"""Limits how often one client may guess at a token or a password."""

import ipaddress
import math
import time
from contextlib import suppress

from starlette.datastructures import Headers
from starlette.types import Scope

from opendeep.core.urls import is_loopback

MAX_GUESSES = 10
_SECONDS = 60.0
_MAX_CLIENTS = 10_000


class GuessLimiter:
    """While a client must wait, a right guess is refused too, or the limit would tell it which was right."""

    def __init__(self) -> None:
        self._wrong: dict[str, list[float]] = {}  # the least recent client first

    def seconds_to_wait(self, scope: Scope) -> int:
        recent = self._wrong.get(_client_of(scope), [])
        return max(0, math.ceil(recent[0] + _SECONDS - time.monotonic())) if len(recent) == MAX_GUESSES else 0

    def count(self, scope: Scope) -> None:
        client = _client_of(scope)
        self._wrong[client] = [*self._wrong.pop(client, []), time.monotonic()][-MAX_GUESSES:]
        if len(self._wrong) > _MAX_CLIENTS:
            del self._wrong[next(iter(self._wrong))]

    def take_back(self, scope: Scope) -> None:
        """For a guess that was counted before it turned out right."""
        del self._wrong.get(_client_of(scope), [])[-1:]


def _client_of(scope: Scope) -> str:
    """Only a proxy on this machine is believed about its client. One subscriber has a whole IPv6 /64."""
    address = str((scope.get("client") or [""])[0])
    if is_loopback(address):
        address = Headers(scope=scope).get("x-forwarded-for", address).rpartition(",")[2].strip()[:50]
    with suppress(ValueError):
        six = ipaddress.IPv6Address(address)
        return str(six.ipv4_mapped or ipaddress.IPv6Network((six, 64), strict=False))
    return address
