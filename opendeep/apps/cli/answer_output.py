"""What `ask`, `research` and `resume` print: live steps, then the result, or else the command that goes on."""

import shlex
from argparse import Namespace
from collections.abc import Callable

from opendeep.apps.cli.parser import given_settings
from opendeep.apps.common import json_output, terminal
from opendeep.core.answer_text import answer_text, outcome_line
from opendeep.core.answers import Answer, Report
from opendeep.core.errors import OpenDeepError
from opendeep.core.events import Event, Listener
from opendeep.core.secrets import redact
from opendeep.core.settings import Settings
from opendeep.research.export import checked_destination, save_report
from opendeep.runtime.run_settings import ADDRESSES
from opendeep.runtime.run_store import RunStore

_NEEDED_AGAIN = (*ADDRESSES, "home", "allow_networks", "browser_path")  # a journal is not trusted with these


def report_answer(job: Callable[[Listener], Answer], settings: Settings, arguments: Namespace) -> int:
    """Run the job, and return the exit code."""
    run_id = ""
    files = [checked_destination(name) for name in getattr(arguments, "out", ())]

    def follow(event: Event) -> None:
        nonlocal run_id
        run_id = event.run_id
        if not arguments.quiet:
            terminal.show_step(event)

    try:
        answer = job(follow)
        for file in files:
            assert isinstance(answer, Report)
            if file.exists() and not answer.claims:
                terminal.say(f"There is no report, so {file} stays as it was.")
                continue
            save_report(answer, file)
            if not arguments.quiet:
                terminal.say(f"Saved {file}")
    except BaseException as error:
        resumable = RunStore(settings.home).has(run_id)
        error.__notes__ = [f"Go on with `{_resume_command(run_id, arguments)}`."] if resumable else []
        if resumable and isinstance(error, OpenDeepError):
            error.run_id = run_id
        raise
    if arguments.json:
        terminal.print_json(json_output.of_answer(answer))
    else:
        terminal.print_text(f"{answer_text(answer)}\n\n{outcome_line(answer)}")
    return 1 if answer.stop_reason == "outage" else 0


def _resume_command(run_id: str, arguments: Namespace) -> str:
    words = ["opendeep", "resume", run_id]
    for name, value in given_settings(arguments).items():
        if name in _NEEDED_AGAIN or (name == "mcp_servers" and "{" not in value):  # a file's name holds no key
            words += ["--base-url", value] if name == "base_url" else ["--set", f"{name}={value}"]
    words += [word for name in getattr(arguments, "out", ()) for word in ("--out", name)]
    return redact(shlex.join(words))
