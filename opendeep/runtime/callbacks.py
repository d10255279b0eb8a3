"""Runs a caller's callbacks on the caller's own thread or loop, where they may take as long as a person does."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

from opendeep.core.errors import UsageError
from opendeep.core.events import Event, Listener
from opendeep.runtime import bridge

T = TypeVar("T")
Callback = Callable[[Any], object]
AsyncCallback = Callable[[Any], Awaitable[object]]


@dataclass(frozen=True, slots=True)
class UserCallbacks:
    """How a run asks its user. Where a callback is missing, the run goes on without asking."""

    on_questions: AsyncCallback | None = None
    on_plan: AsyncCallback | None = None


class CallingThread:
    """Runs callbacks on the thread that waits for the job: only there do `input()` and Ctrl-C work."""

    def __init__(self, on_questions: Callback | None = None, on_plan: Callback | None = None) -> None:
        self.user = _user(self._ask, on_questions, on_plan)
        self._asked: SimpleQueue[tuple[Callback, object, Future[object]] | None] = SimpleQueue()

    async def _ask(self, callback: Callback, value: object) -> object:
        reply: Future[object] = Future()
        self._asked.put((callback, value, reply))
        return await asyncio.wrap_future(reply)

    def wait(self, work: Coroutine[Any, Any, T]) -> T:
        try:
            bridge.wait(asyncio.sleep(0))  # refuses a call from the loop that would have to do the work
        except UsageError:
            work.close()
            raise
        job = bridge.submit(work)
        job.add_done_callback(lambda _: self._asked.put(None))
        try:
            while asked := self._asked.get():
                callback, value, reply = asked
                if reply.set_running_or_notify_cancel():
                    reply.set_result(callback(value))
            return job.result()
        finally:
            job.cancel()


def user_on_this_loop(on_questions: Callback | None, on_plan: Callback | None) -> UserCallbacks:
    """The callbacks may be coroutine functions."""
    loop = asyncio.get_running_loop()

    async def call(callback: Callback, value: object) -> object:
        reply = callback(value)
        return await reply if inspect.isawaitable(reply) else reply

    def ask(callback: Callback, value: object) -> Awaitable[object]:
        return asyncio.wrap_future(asyncio.run_coroutine_threadsafe(call(callback, value), loop))

    return _user(ask, on_questions, on_plan)


def listener_on_this_loop(listener: Listener | None) -> Listener | None:
    if listener is None:
        return None
    loop = asyncio.get_running_loop()

    def hand_over(event: Event) -> None:
        with suppress(RuntimeError):  # the loop has closed since the call was cancelled
            loop.call_soon_threadsafe(listener, event)

    return hand_over


def _user(ask: Callable[[Callback, object], Awaitable[object]], *callbacks: Callback | None) -> UserCallbacks:
    if not all(callback is None or callable(callback) for callback in callbacks):
        raise UsageError("on_questions and on_plan must be functions.")
    return UserCallbacks(*(callback and partial(ask, callback) for callback in callbacks))
