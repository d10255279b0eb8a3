"""`opendeep ui`."""

import signal
import time
from argparse import Namespace
from contextlib import suppress
from importlib.util import find_spec

from opendeep.apps.cli.parser import given_settings
from opendeep.apps.common import terminal
from opendeep.core.errors import UsageError, missing_extra
from opendeep.core.settings import Settings, variable_of
from opendeep.core.urls import is_loopback


def run(arguments: Namespace) -> int:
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
