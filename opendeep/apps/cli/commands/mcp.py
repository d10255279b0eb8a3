"""`opendeep mcp`."""

import asyncio
from argparse import Namespace

from opendeep.apps.cli.flags import HOST, MCP_PORT, has_server_extra
from opendeep.apps.cli.parser import given_settings
from opendeep.apps.common.address import listening_socket, url_of
from opendeep.apps.mcp.wire import take_standard_streams
from opendeep.core.errors import missing_extra
from opendeep.core.settings import Settings


def run(arguments: Namespace) -> int:
    if not has_server_extra():
        raise missing_extra("server", "The MCP server")
    settings = Settings.load(**given_settings(arguments))
    if arguments.host is None and arguments.port is None:
        _over_stdio(settings, arguments)
    else:
        _over_http(settings, arguments)
    return 0


def _over_stdio(settings: Settings, arguments: Namespace) -> None:
    reading, writing = take_standard_streams()  # before any library is loaded

    from opendeep.apps.common.service import JobService
    from opendeep.apps.mcp.transports import serve_stdio

    asyncio.run(serve_stdio(JobService(settings, arguments.preset), reading, writing))


def _over_http(settings: Settings, arguments: Namespace) -> None:
    host, port = arguments.host or HOST, MCP_PORT if arguments.port is None else arguments.port
    with listening_socket(host, port, settings.server_token) as listener:
        from opendeep.apps.common.server import listen
        from opendeep.apps.common.service import JobService
        from opendeep.apps.mcp.transports import PATH, http_app

        service = JobService(settings, arguments.preset)
        asyncio.run(listen(http_app(service, host), service, listener, f"The tools are at {url_of(listener)}{PATH}"))
