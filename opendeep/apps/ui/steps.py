"""Turns a run's events into the rows of the step list and the usage so far."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import msgspec

from opendeep.core.events import Event
from opendeep.core.usage import Budget, Usage

_OPENINGS = ("start", "resume")
_NOT_SHOWN = ("start", "model", "source", "evidence")  # the meters and the other rows say as much


@dataclass(slots=True)
class StepRow:
    """One event, the pages that were read in a row, or a branch with rows of its own."""

    kind: str
    events: list[Event]
    rows: list["StepRow"] = field(default_factory=list)


def rows_of(events: Sequence[Event]) -> list[StepRow]:
    """Parallel branches report in turns, so each one's rows are gathered under it."""
    top: list[StepRow] = []
    branches: dict[str, StepRow] = {}
    for event in _without_replayed(events):
        if event.kind in _NOT_SHOWN:
            continue
        rows, name = top, event.branch.partition("/")[0]
        if name:
            if name not in branches:
                branches[name] = StepRow("branch", [event])
                top.append(branches[name])
            if event.kind == "branch":
                continue
            rows = branches[name].rows
        if rows and rows[-1].kind == event.kind == "page":
            rows[-1].events.append(event)
        elif rows and rows[-1].kind == event.kind in ("index", "plan"):  # the later one supersedes it
            rows[-1].events = [event]
        else:
            rows.append(StepRow(event.kind, [event]))
    return top


def _without_replayed(events: Sequence[Event]) -> Iterator[Event]:
    """A resumed run reports the steps from its journal again."""
    earlier: set[object] = set()
    seen: set[object] = set()
    for event in events:
        if event.kind == "resume":
            earlier = set(seen)
        said = (event.data.get("number"), event.data.get("said")) if event.kind == "step" else event.message
        if (key := (event.kind, event.branch, repr(said))) not in earlier:
            seen.add(key)
            yield event


def budget_of(events: Sequence[Event]) -> Budget:
    opening = next((event for event in events if event.kind in _OPENINGS), None)
    return msgspec.convert(opening.data.get("budget", {}), Budget) if opening else Budget()


def spent_in(events: Sequence[Event], seconds: float) -> Usage:
    calls = (msgspec.convert(event.data["usage"], Usage) for event in events if event.kind == "model")
    total = sum(calls, Usage())
    kinds = [event.kind for event in _without_replayed(events)]
    return replace(total, searches=kinds.count("search"), pages=kinds.count("page"), seconds=seconds)
