"""Starts worker.py, passes it pages to render and actions to make, and clears up after it."""

import asyncio
import itertools
import os
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from opendeep.core import limits
from opendeep.core.errors import ReadError
from opendeep.core.messages import Message
from opendeep.runtime import bridge

_WORKER = Path(__file__).with_name("worker.py")
_MAX_REPLY = 7 * limits.PAGE_BYTES  # JSON may take six bytes for a character


class BrowserStopped(ReadError):
    """The browser crashed, was killed, or ended just as it was needed."""


@dataclass(frozen=True, slots=True)
class Control:
    kind: str  # "link", "button", "tab", "menu", "checkbox", "radio" or "search box"
    label: str
    options: tuple[str, ...] = ()
    value: str = ""


@dataclass(frozen=True, slots=True)
class RenderedPage:
    url: str
    html: str
    status: int = 200
    cut: bool = False
    # In a browsing session:
    controls: tuple[Control, ...] = ()
    is_gone: bool = False  # the control that was to be used
    refused: str = ""  # the address of a page that was not opened
    download: str = ""
    tried_to_send: bool = False


@dataclass(frozen=True, slots=True)
class _Reply:
    id: int | None = None  # None if the error concerns the browser as a whole
    page: RenderedPage | None = None
    error: str = ""
    timed_out: bool = False
    session: int = 0
    may_open: str = ""  # no reply, but that session's question


class BrowserProcess:
    def __init__(self, program: str, user_agent: str, idle_seconds: float) -> None:
        self._ids = itertools.count()
        self._outbox: asyncio.Queue[bytes] = asyncio.Queue()
        self._waiting: dict[int, asyncio.Future[_Reply]] = {}
        self._guards: dict[int, Callable[[str], Awaitable[bool]]] = {}
        self._deciding: set[asyncio.Task[None]] = set()
        self._closing = asyncio.Event()
        self._exit_error: ReadError = BrowserStopped(Message("reading.browser_crashed"))
        self._task = asyncio.create_task(self._run_worker(program, user_agent, idle_seconds))

    @property
    def has_ended(self) -> bool:
        return self._closing.is_set()

    async def render(self, url: str, proxy_url: str, seconds: float) -> RenderedPage:
        return await self._request({"url": url, "proxy": proxy_url}, seconds)

    async def act(self, session: int, action: object, proxy_url: str, seconds: float) -> RenderedPage:
        return await self._request({"session": session, "action": action, "proxy": proxy_url}, seconds)

    @contextmanager
    def session(self, number: int, may_open: Callable[[str], Awaitable[bool]]) -> Iterator[None]:
        self._guards[number] = may_open
        try:
            yield
        finally:
            del self._guards[number]
            self._post({"close": number})

    def _post(self, message: dict[str, object]) -> None:
        self._outbox.put_nowait(msgspec.json.encode(message) + b"\n")

    async def _decide(self, question: _Reply) -> None:
        guard = self._guards.get(question.session)
        self._post({"question": question.id, "allowed": bool(guard and await guard(question.may_open))})

    async def _request(self, request: dict[str, object], seconds: float) -> RenderedPage:
        number = next(self._ids)
        self._waiting[number] = asyncio.get_running_loop().create_future()
        reply = self._waiting[number]
        self._post({"id": number, "deadline": time.time() + seconds, **request})
        try:
            await asyncio.wait((reply, self._task), return_when=asyncio.FIRST_COMPLETED)
        finally:
            del self._waiting[number]
        if not reply.done():
            self._task.result()
            raise self._exit_error
        if page := reply.result().page:
            return page
        if reply.result().timed_out:
            raise ReadError(Message("reading.browser_timed_out"))
        raise ReadError(Message("reading.browser_failed", detail=reply.result().error))

    async def _run_worker(self, program: str, user_agent: str, idle_seconds: float) -> None:
        folder = tempfile.mkdtemp(prefix="opendeep-")
        arguments = (program, folder, user_agent, str(idle_seconds), str(limits.PAGE_BYTES))
        pipe = asyncio.subprocess.PIPE
        try:
            # -P keeps this folder off the module path. The new session makes all its descendants one group.
            worker = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", str(_WORKER), *arguments),
                stdin=pipe,
                stdout=pipe,
                stderr=asyncio.subprocess.DEVNULL,
                limit=_MAX_REPLY,
                start_new_session=True,
            )
            await self._exchange_messages(worker)
        finally:
            self._closing.set()
            await bridge.in_thread(shutil.rmtree, folder, ignore_errors=True)

    async def _exchange_messages(self, worker: asyncio.subprocess.Process) -> None:
        assert worker.stdin
        assert worker.stdout
        jobs = (self._send(worker.stdin), self._receive(worker.stdout), self._closing.wait())
        tasks = [asyncio.create_task(job) for job in jobs]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._closing.set()
            for task in tasks:
                task.cancel()
            worker.stdin.close()  # its signal to end
            if sys.platform != "win32":
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(worker.pid, signal.SIGKILL)
            await asyncio.wait(tasks)
            await worker.stdout.read()
            await worker.wait()

    async def _send(self, stream: asyncio.StreamWriter) -> None:
        while True:
            stream.write(await self._outbox.get())

    async def _receive(self, stream: asyncio.StreamReader) -> None:
        while (line := await stream.readline()).endswith(b"\n"):
            reply = msgspec.json.decode(line, type=_Reply)
            if reply.may_open:
                self._deciding.add(task := asyncio.create_task(self._decide(reply)))
                task.add_done_callback(self._deciding.discard)
            elif reply.id is None:
                self._exit_error = ReadError(Message("reading.browser_not_started", detail=reply.error))
            elif reply.id in self._waiting:
                self._waiting[reply.id].set_result(reply)

    async def aclose(self) -> None:
        self._closing.set()
        await asyncio.wait([self._task])
