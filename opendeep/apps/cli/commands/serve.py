"""`opendeep serve`."""

import asyncio
from argparse import Namespace

from opendeep.apps.cli.flags import API_PORT, HOST, has_server_extra
from opendeep.apps.cli.parser import given_settings
from opendeep.apps.common.address import listening_socket, url_of
from opendeep.core.errors import missing_extra
from opendeep.core.settings import Settings


def run(arguments: Namespace) -> int:
    if not has_server_extra():
        raise missing_extra("server", "The API")
    settings = Settings.load(**given_settings(arguments))
    host, port = arguments.host or HOST, API_PORT if arguments.port is None else arguments.port
    with listening_socket(host, port, settings.server_token) as listener:
        from opendeep.apps.api.app import api
        from opendeep.apps.common.server import listen
        from opendeep.apps.common.service import JobService

        service, url = JobService(settings, arguments.preset), url_of(listener)
        asyncio.run(
            listen(api(service, host), service, listener, f"The API is at {url}/v1, and its page at {url}/docs,")
        )
    return 0
