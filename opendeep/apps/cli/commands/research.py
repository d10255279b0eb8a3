"""`opendeep research`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from opendeep.apps.cli import plan_dialog
from opendeep.apps.cli.answer_output import report_answer
from opendeep.apps.cli.parser import given_settings
from opendeep.client import OpenDeep
from opendeep.core.answers import Report
from opendeep.core.errors import UsageError
from opendeep.core.events import Listener
from opendeep.core.settings import Settings, validators
from opendeep.core.usage import Budget

_OPTIONS = ("preset", "breadth", "depth", "length", "tone", "audience")


def run(arguments: Namespace) -> int:
    given = given_settings(arguments)
    settings, words = Settings.load(**given), " ".join(arguments.words)
    options: dict[str, Any] = {name: getattr(arguments, name) for name in _OPTIONS}
    options |= {"profile": _profile(arguments.profile), "budget": _budget(arguments.budget_calls, given, settings)}
    with OpenDeep(settings=settings) as deep:

        def job(on_event: Listener) -> Report:
            if arguments.revise is not None:
                return deep.revise(arguments.revise, words, **options, on_event=on_event)
            return deep.research(words, **options, **plan_dialog.callbacks(arguments), on_event=on_event)

        return report_answer(job, settings, arguments)


def _profile(wanted: str | None) -> str | Path | None:
    is_file = wanted and (Path(wanted).suffix or Path(wanted).name != wanted)
    return Path(wanted) if wanted and is_file else wanted


def _budget(calls: str | None, given: dict[str, Any], settings: Settings) -> Budget:
    """A flag holds even where it repeats the setting's default."""
    limits = {name.removeprefix("budget_"): getattr(settings, name) for name in given if name.startswith("budget_")}
    try:
        return Budget(**limits, model_calls=None if calls is None else validators.whole(1, 100_000)(calls))
    except ValueError as problem:
        raise UsageError(f"Bad --budget-calls: {problem}.") from None
