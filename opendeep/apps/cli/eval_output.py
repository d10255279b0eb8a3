"""An evaluation's progress and scores, and the comparison of two, in the terminal."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

import rich.progress
from rich.console import Console

from opendeep.apps.common import terminal
from opendeep.apps.common.terminal import shortened
from opendeep.core.text import counted, one_line
from opendeep.evaluation.comparison import Comparison, Flip
from opendeep.evaluation.report import formatting
from opendeep.evaluation.scheduler import EvalProgress
from opendeep.evaluation.statistics import Estimate, EvalSummary

_SECONDS_BETWEEN_LINES = 30
_MAX_LINE = 110
_MAX_NAME = 40
_MAX_SLICES = 12


def summary_text(summary: EvalSummary) -> str:
    scores = [(formatting.SCORE_NAMES[name], *_cells(score)) for name, score in summary.scores.items()]
    rows: list[Sequence[str]] = [("", "Score", "95% interval"), *scores]
    for group, slices in summary.breakdowns.items():
        rows += [("", "", ""), (f"By {group.replace('_', ' ')}", "", "")]
        rows += [
            (f"  {shortened(piece.name, _MAX_NAME)} ({piece.results:,})", *_cells(piece.score))
            for piece in slices[:_MAX_SLICES]
        ]
    facts = "\n".join(f"{name + ':':<14}{value}" for name, value in formatting.facts(summary).items())
    return "\n\n".join(filter(None, (formatting.heading(summary), _table(rows) if scores else "", facts)))


def comparison_text(comparison: Comparison, names: Sequence[str]) -> str:
    difference = comparison.difference
    rows = [
        (counted(comparison.questions, "paired question"), "Correct", "95% interval"),
        (f"A  {names[0]}", *_cells(comparison.a)),
        (f"B  {names[1]}", *_cells(comparison.b)),
        ("B - A, in points", f"{100 * difference.value:+.1f}", formatting.interval(difference)),
    ]
    flips = f"B gained {len(comparison.gained):,} and lost {len(comparison.lost):,}"
    sections = [
        _table(rows),
        "\n".join([f"{flips} (sign test: p = {comparison.p_value:.2g}).", *comparison.warnings]),
        "\n".join(one_line(f"{name}: {a} in A, {b} in B") for name, (a, b) in comparison.changed.items()),
        *(_flip_text("Gained", flip) for flip in comparison.gained),
        *(_flip_text("Lost", flip) for flip in comparison.lost),
    ]
    return "\n\n".join(filter(None, sections))


def _flip_text(change: str, flip: Flip) -> str:
    lines = {change: flip.question, "  gold": " | ".join(flip.gold), "  A": flip.answer_a, "  B": flip.answer_b}
    return "\n".join(f"{label:<8}{shortened(one_line(text), _MAX_LINE)}" for label, text in lines.items())


def _cells(score: Estimate) -> tuple[str, str]:
    return formatting.percent(score.value), formatting.interval(score)


def _table(rows: Sequence[Sequence[str]]) -> str:
    width = max(len(row[0]) for row in rows)
    return "\n".join(f"{name:<{width}}  {value:>7}  {interval:>14}".rstrip() for name, value, interval in rows)


@contextmanager
def showing_progress() -> Iterator[Callable[[EvalProgress], None]]:
    status = _Status()
    if not sys.stderr.isatty():
        yield status.log
        return
    columns = rich.progress.BarColumn(bar_width=None), rich.progress.TextColumn("{task.description}", markup=False)
    with rich.progress.Progress(*columns, console=Console(stderr=True), transient=True, expand=True) as bar:
        task = bar.add_task("getting ready", total=None)
        yield lambda now: bar.update(task, total=now.planned, completed=now.done, description=status.line(now))


class _Status:
    def __init__(self) -> None:
        self._start: tuple[float, int] | None = None  # the time, and the results that were there already
        self._logged = -float("inf")

    def line(self, progress: EvalProgress) -> str:
        self._start = self._start or (time.monotonic(), progress.done)
        started, done_before = self._start
        parts = [f"{progress.done:,}/{progress.planned:,}"]
        if progress.done:
            parts += [
                f"{formatting.percent(progress.correct / progress.done)} correct",
                formatting.money(progress.dollars),
            ]
        if progress.failed:
            parts.append(f"{progress.failed:,} failed")
        if done_before < progress.done < progress.planned:
            each = (time.monotonic() - started) / (progress.done - done_before)
            parts.append(f"{timedelta(seconds=round(each * (progress.planned - progress.done)))} left")
        return ", ".join(parts)

    def log(self, progress: EvalProgress) -> None:
        line = self.line(progress)
        if time.monotonic() - self._logged >= _SECONDS_BETWEEN_LINES or progress.done == progress.planned:
            self._logged = time.monotonic()
            terminal.say(line)
