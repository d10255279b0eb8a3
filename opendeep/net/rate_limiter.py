"""When each service may next be asked."""

import time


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
