"""`opendeep resume`."""

from argparse import Namespace

from opendeep.apps.cli import plan_dialog
from opendeep.apps.cli.answer_output import report_answer
from opendeep.apps.cli.parser import given_settings
from opendeep.client import ClientCore
from opendeep.core.answers import Answer
from opendeep.core.errors import UsageError
from opendeep.core.events import Listener
from opendeep.core.settings import Settings
from opendeep.runtime import bridge
from opendeep.runtime.callbacks import CallingThread


def run(arguments: Namespace) -> int:
    settings = Settings.load(**given_settings(arguments))
    client = ClientCore(settings)  # OpenDeep would check the present sources, and the run has its own
    if arguments.out and client.runs.read(arguments.run_id).header.job != "research":
        raise UsageError("--out saves a report, and this run is not one of `opendeep research`.")

    def job(on_event: Listener) -> Answer:
        caller = CallingThread(**plan_dialog.callbacks(arguments))
        return caller.wait(client.resume(arguments.run_id, on_event, caller.user))

    try:
        return report_answer(job, settings, arguments)
    finally:
        bridge.wait(client.aclose())
