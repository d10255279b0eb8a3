"""`opendeep serve`, `mcp` and `ui`. Each checks what it can before it loads its slow, optional libraries."""

import asyncio
import signal
import socket
import time
from argparse import Namespace
from contextlib import suppress
from importlib.util import find_spec

from opendeep.apps.cli.parser import API_PORT, HOST, MCP_PORT, given_settings, has_server_extra
from opendeep.apps.common import terminal
from opendeep.apps.common.address import listening_socket, url_of
from opendeep.core.errors import UsageError, missing_extra
from opendeep.core.settings import Settings, variable_of
from opendeep.core.urls import is_loopback


def serve_command(arguments: Namespace) -> int:
    settings = _server_settings(arguments, "The API")
    with _listening(arguments, API_PORT, settings) as listener:
        from opendeep.apps.api.app import api
        from opendeep.apps.common.server import listen
        from opendeep.apps.common.service import JobService

        service, url = JobService(settings, arguments.preset), url_of(listener)
        app = api(service, arguments.host or HOST)
        asyncio.run(listen(app, service, listener, f"The API is at {url}/v1, and its page at {url}/docs,"))
    return 0


def mcp_command(arguments: Namespace) -> int:
    settings = _server_settings(arguments, "The MCP server")
    if arguments.host is None and arguments.port is None:
        reading, writing = terminal.take_standard_streams()  # before any library is loaded

        from opendeep.apps.common.service import JobService
        from opendeep.apps.mcp.transports import serve_stdio

        asyncio.run(serve_stdio(JobService(settings, arguments.preset), reading, writing))
        return 0
    with _listening(arguments, MCP_PORT, settings) as listener:
        from opendeep.apps.common.server import listen
        from opendeep.apps.common.service import JobService
        from opendeep.apps.mcp.transports import PATH, http_app

        service = JobService(settings, arguments.preset)
        app = http_app(service, arguments.host or HOST)
        asyncio.run(listen(app, service, listener, f"The tools are at {url_of(listener)}{PATH}"))
    return 0


def _server_settings(arguments: Namespace, purpose: str) -> Settings:
    if not has_server_extra():
        raise missing_extra("server", purpose)
    return Settings.load(**given_settings(arguments))


def _listening(arguments: Namespace, default_port: int, settings: Settings) -> socket.socket:
    port = default_port if arguments.port is None else arguments.port
    return listening_socket(arguments.host or HOST, port, settings.server_token)


def ui_command(arguments: Namespace) -> int:
    settings = Settings.load(**given_settings(arguments))
    if not settings.ui_logins and (arguments.share or not is_loopback(arguments.host)):
        asked, hint = ("--share", "leave it out") if arguments.share else (f"--host {arguments.host}", "use 127.0.0.1")
        raise UsageError(
            f"{asked} lets others in, so it needs a login: set {variable_of('ui_logins')}=name:password, or {hint}."
        )
    if not 0 < arguments.port < 65536:
        raise UsageError(f"The port must be from 1 to 65535, not {arguments.port}.")
    if not find_spec("gradio"):
        raise missing_extra("ui", "The app")

    from opendeep.apps.ui.app import serving

    with serving(settings, arguments.host, arguments.port, share=arguments.share) as url, suppress(KeyboardInterrupt):
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        terminal.say(f"The app is at {url} until you press Ctrl-C.")
        while True:
            time.sleep(3600)
    return 0
