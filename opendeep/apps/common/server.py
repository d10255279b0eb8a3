"""Runs an ASGI app until a signal comes."""

import asyncio
import signal
import socket
from collections.abc import Iterator
from contextlib import aclosing, contextmanager

import uvicorn
from starlette.types import ASGIApp

from opendeep.apps.common import terminal
from opendeep.apps.common.service import JobService
from opendeep.runtime import bridge

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_SECONDS_TO_FINISH = 5  # for clients that do not read the end of their response
_IDLE_SECONDS = 75  # longer than clients keep a connection, or one could send on it just as it is closed


def stop_signal() -> asyncio.Event:
    """Set by the first signal. A second one ends the process at once."""
    loop, received = asyncio.get_running_loop(), asyncio.Event()

    def handle(*_: object) -> None:
        for number in _SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        if not loop.is_closed():
            loop.call_soon_threadsafe(received.set)

    for number in _SIGNALS:
        signal.signal(number, handle)
    return received


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """uvicorn's own handler would wait for the runs to end, and the MCP SDK's would cut their streams."""
        yield


async def listen(app: ASGIApp, service: JobService, listener: socket.socket, greeting: str) -> None:
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=_IDLE_SECONDS,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    server = _Server(config)
    async with aclosing(service):
        await bridge.relay(service.client.models.check())
        stopping = asyncio.create_task(stop_signal().wait())
        serving = asyncio.create_task(server.serve([listener]))
        terminal.say(f"{greeting} until you press Ctrl-C.")
        await asyncio.wait([serving, stopping], return_when=asyncio.FIRST_COMPLETED)
        server.should_exit = True
    await serving
