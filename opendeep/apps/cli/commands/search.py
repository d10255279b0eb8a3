"""`opendeep search`."""

from argparse import Namespace

from opendeep.apps.cli.parser import given_settings
from opendeep.apps.common import json_output, terminal
from opendeep.client import OpenDeep
from opendeep.core.settings import Settings
from opendeep.search.render import CitationRegistry, render


def run(arguments: Namespace) -> int:
    with OpenDeep(settings=Settings.load(**given_settings(arguments))) as deep:
        evidence = deep.search(" ".join(arguments.words), on_event=None if arguments.quiet else terminal.show_step)
        if arguments.json:
            terminal.print_json(json_output.of_evidence(evidence))
        else:
            terminal.print_text(render(evidence, CitationRegistry()))
    return 1 if evidence.outage else 0
