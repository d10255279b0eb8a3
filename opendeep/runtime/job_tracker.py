"""The jobs that a client or tool has under way, so that closing it can stop them."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from opendeep.core.errors import StoppedError, UsageError
from opendeep.core.messages import Message


class JobTracker:
    def __init__(self) -> None:
        self._closed = False
        self._tasks: set[asyncio.Task[Any]] = set()
        self._ended_by_closing: set[asyncio.Task[Any]] = set()  # one that its caller cancelled has nobody to tell

    @contextmanager
    def job(self) -> Iterator[None]:
        """Marks the present task as a job, which closing ends with StoppedError."""
        self.require_open()
        task = asyncio.current_task()
        assert task is not None
        self._tasks.add(task)
        try:
            yield
        except asyncio.CancelledError:
            if task in self._ended_by_closing:
                raise StoppedError(Message("run.client_closed")) from None
            raise
        finally:
            self._tasks.discard(task)

    async def aclose(self) -> None:
        self._closed = True
        for task in self._tasks:
            if not task.cancelling() and task.get_loop() is asyncio.get_running_loop():  # and not a forked parent's
                self._ended_by_closing.add(task)
                task.cancel()
        await self.wait_for_cancelled()

    async def wait_for_cancelled(self) -> None:
        """Ctrl-C returns to the caller at once, while the job may still hold its journal."""
        if ending := [task for task in self._tasks if task.cancelling()]:
            await asyncio.wait(ending)

    def require_open(self) -> None:
        if self._closed:
            raise UsageError("This client or tool has been closed: make a new one.")
