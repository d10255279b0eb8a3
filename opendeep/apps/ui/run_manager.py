"""The runs under way. They belong to the server, so no tab is needed to keep one going.

All but `RunManager.live` runs on the bridge's loop, which is why nothing here takes a lock.
"""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, ExitStack
from dataclasses import dataclass, field

from opendeep.apps.ui.threads import Thread, ThreadTurn
from opendeep.apps.ui.translation import UiError
from opendeep.apps.ui.visitors import Visitor
from opendeep.core.answers import Plan
from opendeep.core.errors import OpenDeepError, StoppedError, describe
from opendeep.core.events import Event
from opendeep.core.evidence import Evidence
from opendeep.core.settings import Settings
from opendeep.runner import Runner
from opendeep.runtime.callbacks import UserCallbacks

RUNS_AT_ONCE = 12
RUNS_OF_ONE_VISITOR = 3
PATIENCE_MINUTES = 30  # for a reply; then the run stops, and can be resumed

_log = logging.getLogger("opendeep")


@dataclass(kw_only=True)
class LiveRun:
    visitor: Visitor
    thread: Thread
    turn: ThreadTurn
    events: list[Event]
    task: asyncio.Task[None] = field(init=False)
    asking: tuple[str, ...] | Plan | None = None
    _reply: asyncio.Future[object] = field(init=False)
    _started: float = field(default_factory=time.monotonic)
    _paused: float | None = None

    @property
    def seconds(self) -> float:
        """As the budget counts them: without the visitor's time."""
        return (self._paused or time.monotonic()) - self._started

    @property
    def user(self) -> UserCallbacks:
        return UserCallbacks(self._ask, self._ask)

    async def _ask(self, asked: tuple[str, ...] | Plan) -> object:
        self._reply, self._paused = asyncio.get_running_loop().create_future(), time.monotonic()
        self.asking = asked
        try:
            return await asyncio.wait_for(self._reply, 60 * PATIENCE_MINUTES)
        except TimeoutError:
            raise StoppedError from None
        finally:
            self._started += time.monotonic() - self._paused
            self.asking = self._paused = None

    def reply(self, reply: object) -> None:
        self.asking = None
        if not self._reply.done():
            self._reply.set_result(reply)


Job = Callable[[Runner, LiveRun], Awaitable[object]]


class RunManager:
    def __init__(self, settings: Settings) -> None:
        self._usual = Runner(settings)
        self.runs = self._usual.runs
        self._live: dict[tuple[str, str], LiveRun] = {}

    async def check(self) -> None:
        """So that a wrong name or a missing key shows at the start, and not to the first visitor."""
        await self._usual.components().models.check()

    def live(self, visitor: Visitor) -> dict[str, LiveRun]:
        """By thread."""
        return {thread_id: live for (owner, thread_id), live in self._live.copy().items() if owner == visitor.id}

    def start(self, live: LiveRun, settings: Settings, job: Job, lent: ExitStack) -> None:
        """What is `lent` is taken over, and closed when the run ends."""
        theirs, key = self.live(live.visitor), (live.visitor.id, live.thread.id)
        if live.thread.id in theirs:
            raise UiError("thread_is_busy")
        if len(theirs) >= RUNS_OF_ONE_VISITOR:
            raise UiError("too_many_runs", most=RUNS_OF_ONE_VISITOR)
        if len(self._live) >= RUNS_AT_ONCE:
            raise UiError("server_is_busy", most=RUNS_AT_ONCE)
        live.turn.state, live.turn.error = "running", ""
        live.visitor.threads.save(live.thread)
        self._live[key], held = live, lent.pop_all()
        live.task = asyncio.create_task(self._carry_out(live, settings, job))
        live.task.add_done_callback(lambda _: self._end(live, held))

    async def _carry_out(self, live: LiveRun, settings: Settings, job: Job) -> None:
        turn = live.turn
        try:
            async with AsyncExitStack() as closing:
                runner = self._usual if settings == self._usual.settings else Runner(settings)
                if runner is not self._usual:
                    closing.push_async_callback(runner.aclose)
                result = await job(runner, live)
                turn.state = "finished"
                if isinstance(result, Evidence):
                    turn.evidence, turn.events = result, list(live.events)
        except StoppedError:
            pass
        except Exception as error:
            if not isinstance(error, OpenDeepError):
                _log.error("The run %s failed: %s", turn.id, describe(error))  # a traceback could hold the key
            turn.state, turn.error = "failed", describe(error)

    def _end(self, live: LiveRun, held: ExitStack) -> None:
        """Also reached by a task that was cancelled before its first step."""
        live.turn.seconds = round(live.seconds, 1)
        if live.turn.state == "running":
            live.turn.state = "stopped"
        try:
            with held:
                live.visitor.threads.save(live.thread)
        finally:
            del self._live[live.visitor.id, live.thread.id]

    async def stop(self, *runs: LiveRun) -> None:
        """Returns once they have let go of their journals."""
        for live in runs:
            if not live.task.cancelling():
                live.task.cancel()
        if runs:
            await asyncio.wait([live.task for live in runs])

    async def aclose(self) -> None:
        await self.stop(*self._live.values())
        await self._usual.aclose()
