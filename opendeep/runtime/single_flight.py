"""Does each piece of work once, for all who ask at the same time or later."""

import asyncio
from collections import Counter
from collections.abc import Callable, Coroutine, Hashable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class SingleFlight(Generic[T]):
    """Remembers the `most` latest results in memory. A failure is shared by those who wait for it, then forgotten."""

    def __init__(self, most: int, keep: Callable[[T], bool] = lambda _: True) -> None:
        self._most = most
        self._keep = keep
        self._tasks: dict[Hashable, asyncio.Task[T]] = {}
        self._waiters: Counter[asyncio.Task[T]] = Counter()

    async def get(self, key: Hashable, make: Callable[[], Coroutine[Any, Any, T]]) -> T:
        task = self._tasks.pop(key) if key in self._tasks else asyncio.create_task(make())
        self._tasks[key] = task
        if len(self._tasks) > self._most:
            del self._tasks[next(iter(self._tasks))]
        self._waiters[task] += 1
        try:
            return await asyncio.shield(task)
        finally:
            self._waiters -= Counter([task])
            if not self._waiters[task] and not self._is_worth_keeping(task):
                task.cancel()  # work that nobody waits for must not spend on
                if self._tasks.get(key) is task:
                    del self._tasks[key]

    def _is_worth_keeping(self, task: asyncio.Task[T]) -> bool:
        return task.done() and not task.cancelled() and not task.exception() and self._keep(task.result())
