"""Runs a coroutine once for all callers that ask for the same key."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class SingleFlight(Generic[T]):
    """Also remembers the `max_results` latest results that `keep` accepts. A failure is shared, never remembered."""

    def __init__(self, max_results: int = 0, keep: Callable[[T], bool] = lambda _: True) -> None:
        self._max_results = max_results
        self._keep = keep
        self._results: dict[Hashable, T] = {}  # least recently used first
        self._tasks: dict[Hashable, asyncio.Task[T]] = {}
        self._waiters: Counter[asyncio.Task[T]] = Counter()

    async def get(self, key: Hashable, make: Callable[[], Awaitable[T]]) -> T:
        if key in self._results:
            self._results[key] = self._results.pop(key)
            return self._results[key]
        task = self._tasks.get(key)
        if task is None or task.done():
            task = self._tasks[key] = asyncio.create_task(self._make(key, make))
        self._waiters[task] += 1
        try:
            return await asyncio.shield(task)
        finally:
            self._waiters[task] -= 1
            if not self._waiters[task]:
                del self._waiters[task]
                task.cancel()  # work that nobody waits for must stop spending
                if self._tasks.get(key) is task:
                    del self._tasks[key]

    async def _make(self, key: Hashable, make: Callable[[], Awaitable[T]]) -> T:
        result = await make()
        if self._keep(result):
            self._results[key] = result
            if len(self._results) > self._max_results:
                del self._results[next(iter(self._results))]
        return result
