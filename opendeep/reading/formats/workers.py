"""A parser's own process, which can be killed at a deadline."""

import asyncio
import math
import os
import signal
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from opendeep.core import limits

# The limit on CPU time ends the process even if its parent was killed.
_START = """
import contextlib, importlib, sys
root, module, seconds, memory = sys.argv[1:5]
if sys.platform != "win32":
    import resource
    for limit, value in ((resource.RLIMIT_CPU, int(seconds)), (resource.RLIMIT_AS, int(memory))):
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(limit, (value, value))
sys.path[:0] = [] if root in sys.path else [root]
importlib.import_module(module).main(sys.stdin.buffer.read(int(sys.stdin.buffer.readline())))
"""


class Worker:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin
        assert process.stdout
        self._input, self._output = process.stdin, process.stdout

    def send(self, data: bytes) -> None:
        self._input.write(data)

    async def receive(self) -> bytes | None:
        """The next line, or None once the process has ended."""
        line = await self._output.readline()
        return line if line.endswith(b"\n") else None


@asynccontextmanager
async def start_worker(module: str, data: bytes, *, cpu_seconds: float, memory: int = -1) -> AsyncIterator[Worker]:
    """Runs the module's `main(data)`."""
    pipe, root = asyncio.subprocess.PIPE, str(Path(__file__).parents[3])
    # -P keeps the current folder off the module path.
    command = (sys.executable, "-P", "-c", _START, root, module, str(math.ceil(max(cpu_seconds, 0)) + 1), str(memory))
    process = await asyncio.create_subprocess_exec(
        *command,
        stdin=pipe,
        stdout=pipe,
        stderr=asyncio.subprocess.DEVNULL,
        limit=4 * limits.PAGE_BYTES,
        start_new_session=True,  # or Ctrl-C would end it first, and the file would pass for damaged
    )
    try:
        worker = Worker(process)
        worker.send(b"%d\n" % len(data))
        worker.send(data)
        yield worker
    finally:
        if process.returncode is None:
            with suppress(OSError):  # `process.kill` could reap it behind the back of asyncio
                os.kill(process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        await process.communicate()
