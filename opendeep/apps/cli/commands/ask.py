"""`opendeep ask`."""

from argparse import Namespace

from opendeep.apps.cli.answer_output import report_answer
from opendeep.apps.cli.parser import given_settings
from opendeep.client import OpenDeep
from opendeep.core.settings import Settings


def run(arguments: Namespace) -> int:
    settings = Settings.load(**given_settings(arguments))
    with OpenDeep(settings=settings) as deep:
        question = " ".join(arguments.words)
        return report_answer(lambda on_event: deep.ask(question, on_event=on_event), settings, arguments)
