"""`opendeep eval`."""

import re
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

import msgspec

from opendeep.apps.cli.eval_output import comparison_text, showing_progress, summary_text
from opendeep.apps.cli.parser import flag_of, given_settings
from opendeep.apps.common import terminal
from opendeep.core.errors import UsageError
from opendeep.core.settings import Settings
from opendeep.evaluation.comparison import compare
from opendeep.evaluation.datasets import load_dataset, preset_settings
from opendeep.evaluation.folder import REPORT, Folder
from opendeep.evaluation.jobs import EvalOptions, evaluate, regrade
from opendeep.evaluation.plan import EvalPlan
from opendeep.evaluation.statistics import EvalSummary
from opendeep.evaluation.systems import BASELINES

_PLAN_FLAGS = ("limit", "seed", "trials", "gold_pages", "today")
_RUN_FLAGS = (*_PLAN_FLAGS, "out", "agent", "preset", "scheduler")
_GRADING_FLAGS = ("grader", "max_dollars", "workers")


def eval_command(arguments: Namespace) -> int:
    match arguments.words:
        case ["compare", first, second]:
            _refuse_flags(arguments, (*_RUN_FLAGS, *_GRADING_FLAGS))
            return _compare(first, second, arguments)
        case ["grade", path]:
            _refuse_flags(arguments, _RUN_FLAGS)
            return _regrade(Folder(Path(path)), arguments)
        case [data] if data not in ("compare", "grade"):
            return _evaluate(data, arguments)
    raise UsageError("Use `opendeep eval DATA`, `opendeep eval grade DIR` or `opendeep eval compare DIR DIR`.")


def _evaluate(data: str, arguments: Namespace) -> int:
    given = (preset_settings(arguments.preset) if arguments.preset else {}) | given_settings(arguments)
    baseline = given.pop("agent") if given.get("agent") in BASELINES else None
    settings = Settings.load(**given)
    options = {name: value for name in _PLAN_FLAGS if (value := getattr(arguments, name))}
    plan = EvalPlan(dataset=load_dataset(data, settings, terminal.say), agent=baseline or settings.agent, **options)
    folder = Folder(arguments.out or Path(re.sub(r"[^\w-]+", "-", f"eval-{Path(data).stem}-{plan.agent}")))
    with _eval_options(arguments) as eval_options:
        summary, stopped = evaluate(plan, settings, folder, eval_options)
    return _report(summary, folder, arguments, stopped)


def _regrade(folder: Folder, arguments: Namespace) -> int:
    with _eval_options(arguments) as eval_options:
        summary = regrade(Settings.load(**given_settings(arguments)), folder, eval_options)
    return _report(summary, folder, arguments)


def _compare(first: str, second: str, arguments: Namespace) -> int:
    comparison = compare(Folder(Path(first)), Folder(Path(second)))
    if arguments.json:
        terminal.print_json(msgspec.to_builtins(comparison))
    else:
        terminal.print_text(comparison_text(comparison, (first, second)))
    return 0


@contextmanager
def _eval_options(arguments: Namespace) -> Iterator[EvalOptions]:
    try:
        with nullcontext(lambda _: None) if arguments.quiet else showing_progress() as on_progress:
            options = {name: getattr(arguments, name) for name in (*_GRADING_FLAGS, "scheduler")}
            yield EvalOptions(on_progress=on_progress, announce=terminal.say, **options)
    except KeyboardInterrupt as interruption:
        interruption.add_note("The same command goes on from here.")
        raise


def _report(summary: EvalSummary, folder: Folder, arguments: Namespace, stopped: str = "") -> int:
    """A run that is unfinished, or in which nothing got a grade, has failed."""
    problem = stopped
    if not problem and summary.verdicts["failed"] + summary.verdicts["ungraded"] == summary.results:
        problem = "Every result failed or is ungraded: the report gives the causes."
    if arguments.json:
        failure = {"error": problem} if problem else {}
        terminal.print_json({**failure, **msgspec.to_builtins(summary), "report": str(folder.path / REPORT)})
    else:
        terminal.print_text(f"{summary_text(summary)}\n{'Report:':<14}{folder.path / REPORT}")
    if problem:
        terminal.say(f"opendeep: {problem}")
    return 1 if problem else 0


def _refuse_flags(arguments: Namespace, names: Sequence[str]) -> None:
    if given := [name for name in names if getattr(arguments, name)]:
        raise UsageError(f"`opendeep eval {arguments.words[0]}` takes no {flag_of(given[0])}.")
