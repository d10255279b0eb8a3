"""The bounded queue of jobs behind the servers and the app. All calls come from one event loop."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

T = TypeVar("T")


class JobQueue:
    """Each job is a task of its own, so it ends and frees its place whatever becomes of the request that began it."""

    def __init__(self, max_running: int, max_waiting: int = 0) -> None:
        self.is_closed = False
        self._max_running, self._max_waiting = max_running, max_waiting
        self._places = asyncio.Semaphore(max_running)
        self._tasks: set[asyncio.Task[Any]] = set()

    @property
    def running(self) -> int:
        return min(len(self._tasks), self._max_running)

    @property
    def waiting(self) -> int:
        return len(self._tasks) - self.running

    @property
    def is_full(self) -> bool:
        return len(self._tasks) >= self._max_running + self._max_waiting

    def start(self, work: Callable[[], Awaitable[T]], on_wait: Callable[[], object] = lambda: None) -> asyncio.Task[T]:
        """The caller has checked `is_full`, since each words the refusal in its own way."""

        async def in_turn() -> T:
            if self._places.locked():
                on_wait()
            async with self._places:
                return await work()

        task = asyncio.create_task(in_turn())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def aclose(self) -> None:
        self.is_closed = True
        await stop(*self._tasks)


async def stop(*tasks: asyncio.Task[Any]) -> None:
    """Returns once they have ended. None is cancelled twice, which would interrupt its cleaning up."""
    for task in tasks:
        if not task.cancelling():
            task.cancel()
    if tasks:
        await asyncio.wait(tasks)
