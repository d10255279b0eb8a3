"""When each service or site may next be asked."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from opendeep.core.errors import ReadError
from opendeep.core.messages import Message

_MAX_PAUSE = 3600.0
_ONE_AT_A_TIME_SECONDS = 60.0  # after a pause


class RateLimiter:
    """Its methods are coroutines, so that the workers of a cluster can share one that lives elsewhere."""

    def __init__(self) -> None:
        self._not_before: dict[str, float] = {}

    async def take_turn(self, service: str, interval: float) -> float:
        """Zero if a request may start now, which keeps the next back for `interval`; else the seconds to wait."""
        now = time.monotonic()
        if (wait := self._not_before.get(service, 0.0) - now) > 0:
            return wait
        self._not_before[service] = now + interval
        return 0.0

    async def hold(self, service: str, seconds: float) -> None:
        self._not_before[service] = max(time.monotonic() + seconds, self._not_before.get(service, 0.0))


@dataclass(slots=True)
class _Pause:
    until: float = 0.0
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)


class SitePauses:
    """A site that has asked for a pause gets no request until its end, and then one at a time for a while."""

    def __init__(self) -> None:
        self._pauses: dict[bytes, _Pause] = {}

    def begin(self, site: bytes, seconds: float) -> None:
        pause = self._pauses.setdefault(site, _Pause())
        pause.until = max(pause.until, time.monotonic() + min(seconds, _MAX_PAUSE))

    @asynccontextmanager
    async def turn(self, site: bytes, deadline: float) -> AsyncIterator[None]:
        forgotten = time.monotonic() - _ONE_AT_A_TIME_SECONDS
        self._pauses = {name: pause for name, pause in self._pauses.items() if pause.until > forgotten}
        if not (pause := self._pauses.get(site)):
            yield
            return
        async with pause.turn:
            while (wait := pause.until - time.monotonic()) > 0:
                if pause.until >= deadline:
                    raise ReadError(Message("reading.asked_to_wait", seconds=math.ceil(wait)))
                await asyncio.sleep(wait)
            yield
