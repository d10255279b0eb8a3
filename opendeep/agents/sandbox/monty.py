"""Runs a model's Python in Monty: a worker process with no files, network or environment, and limits of its own."""

import importlib.util
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Any, Literal

import pydantic_monty as monty

from opendeep.agents.sandbox import library
from opendeep.runtime import bridge
from opendeep.tools.session import ToolError

NOTE = "_sandbox_note"  # NOTE(tag, value) gives the value back, and reports its text in `Execution.notes`
SHOW = "_sandbox_show"  # prints a value unless it is None
RESERVED_PREFIX = "_sandbox_"

_MAX_OUTPUT = 100_000  # characters
_MAX_ERROR = 400

_TAKE_NOTES = "_sandbox_taken, _sandbox_notes = _sandbox_notes, []\n_sandbox_taken"
_LIST_VARIABLES = "[(name, repr(value)[:400]) for name, value in locals().items() if name[0] != '_'][-200:]"
_STOP: monty.ExternalExceptionData = {"exc_type": "SystemExit"}

_loading = bridge.Lock()
_used_by: list[int] = []  # the process in which Monty's threads were started


class EndOfProgram(Exception):
    """Raised by the host to end the program at this call."""


@dataclass(frozen=True, slots=True)
class HostCall:
    """A call of a function that the program does not define."""

    name: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    after_failure: bool  # the host or the sandbox has already refused this program something
    variables: Callable[[], dict[str, str]]  # the global variables at this moment, each as its repr


@dataclass(frozen=True, kw_only=True, slots=True)
class Execution:
    printed: str = ""
    notes: tuple[tuple[int, str], ...] = ()
    error: str | None = None
    line: int | None = None  # of the statement that failed
    limit: Literal["time", "memory"] | None = None  # which was passed; all that the program did is then undone


class Sandbox:
    """Keeps variables from one program to the next. Its clock and random numbers are fixed, so that runs replay."""

    def __init__(self, today: date, *, seconds: float = 10, megabytes: int = 128) -> None:
        self._seconds = seconds
        self._limits: monty.ResourceLimits = {"max_feed_duration_secs": seconds, "max_memory": megabytes * 2**20}
        self._policy: monty.OSPolicy = {
            "datetime": datetime.combine(today, time()),
            "sleep": "zero",
            "random_start": {"seed": 0},
        }
        self._state: bytes | None = None  # a dump, so that no process lives between programs

    def run(self, code: str, host: Callable[[HostCall], object], functions: Collection[str] = ()) -> Execution:
        """`host` answers calls of undefined functions. Those in `functions` can also be passed as values."""
        _renew_after_fork()
        try:
            with self._session() as session:
                if self._state:
                    session.load_session(self._state)
                else:
                    session.feed_run(library.prelude())
                execution = _Driver(session, host, functions, self._variables_at).run(code)
                if not execution.limit:
                    self._state = session.dump()
                return execution
        except monty.MontyError as problem:
            limit = _limit_passed(problem)
            return Execution(limit=limit, error=None if limit else str(problem)[:_MAX_ERROR])

    @contextmanager
    def _session(self) -> Iterator[monty.MontySession]:
        with (
            monty.Monty(min_processes=0, max_processes=1, request_timeout=self._seconds + 30) as pool,
            pool.checkout(limits=self._limits, os_policy=self._policy) as session,
        ):
            yield session

    def _variables_at(self, pause: monty.FunctionSnapshot) -> dict[str, str]:
        """A paused program cannot be asked anything, so a copy of it is stopped and asked."""
        with suppress(monty.MontyError), self._session() as copy:
            with suppress(monty.MontyRuntimeError):
                state = copy.load_snapshot(pause.dump(), print_callback=_discard)
                while isinstance(state, monty.FunctionSnapshot):
                    state = state.resume(_STOP)
            listed = copy.feed_run(_LIST_VARIABLES, print_callback=_discard)
            return {name: text for name, text in listed if not text.startswith("<")}  # not modules or functions
        return {}


@dataclass
class _Driver:
    """Takes one program from pause to pause."""

    session: monty.MontySession
    host: Callable[[HostCall], object]
    functions: Collection[str]
    variables_at: Callable[[monty.FunctionSnapshot], dict[str, str]]
    printed: str = ""
    failed: bool = False
    ended: bool = False

    def run(self, code: str) -> Execution:
        error, line = None, None
        try:
            state = self.session.feed_start(code, print_callback=self._collect)
            while not isinstance(state, monty.MontyComplete):
                state = self._resume(state)
        except (monty.MontyRuntimeError, monty.MontySyntaxError) as problem:
            if limit := _limit_passed(problem):
                return Execution(limit=limit)
            if not self.ended:
                error = problem.display("type-msg")[:_MAX_ERROR]
                line = next((frame.line for frame in problem.traceback()), None)
        notes = tuple(self.session.feed_run(_TAKE_NOTES))
        return Execution(printed=self.printed, notes=notes, error=error, line=line)

    def _collect(self, stream: str, text: str) -> None:
        if len(self.printed) < _MAX_OUTPUT:
            self.printed += text[: _MAX_OUTPUT - len(self.printed)]

    def _resume(self, pause: monty.SyncSnapshot) -> monty.SyncSnapshot:
        if isinstance(pause, monty.NameLookupSnapshot):
            name = pause.variable_name
            return pause.resume(value=_host_function(name)) if name in self.functions else pause.resume()
        assert isinstance(pause, monty.FunctionSnapshot), "the host hands out no futures"
        if self.ended:
            return pause.resume(_STOP)
        if pause.is_os_function:
            self.failed = True
            return pause.resume_not_handled()
        call = HostCall(pause.function_name, pause.args, pause.kwargs, self.failed, lambda: self.variables_at(pause))
        try:
            is_library = call.name.startswith(library.HOST_PREFIX)
            value = library.call_on_the_host(call.name, call.args, call.kwargs) if is_library else self.host(call)
        except EndOfProgram:
            self.ended = True
            return pause.resume(_STOP)
        except ToolError as problem:
            self.failed = True
            return pause.resume({"exc_type": "RuntimeError", "message": str(problem)})
        return pause.resume({"return_value": value})


def _renew_after_fork() -> None:
    """Monty's library waits for threads that it starts only once, so a forked child needs a second copy of it."""
    with _loading:
        if _used_by and _used_by != [os.getpid()]:
            path = sys.modules["pydantic_monty"]._monty.__file__
            with tempfile.TemporaryDirectory() as folder:
                spec = importlib.util.spec_from_file_location("_monty", shutil.copy(path, folder))
                assert spec
                assert spec.loader
                spec.loader.exec_module(copy := importlib.util.module_from_spec(spec))
            globals()["monty"] = copy
        _used_by[:] = [os.getpid()]


def _limit_passed(problem: monty.MontyError) -> Literal["time", "memory"] | None:
    if isinstance(problem, monty.MontyCrashedError):
        return "time" if problem.timed_out else "memory"
    cause = problem.exception()
    return "time" if isinstance(cause, TimeoutError) else "memory" if isinstance(cause, MemoryError) else None


def _host_function(name: str) -> Callable[[], None]:
    """Monty takes only a function's name, and pauses at each call of it."""

    def function() -> None: ...

    function.__name__ = name
    return function


def _discard(stream: str, text: str) -> None: ...
