"""Counts spending against a budget, which parallel branches share, and time against a search's deadline."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from opendeep.core.errors import out_of_budget
from opendeep.core.usage import Budget, Usage

_COUNTED = ("tokens", "dollars", "steps", "searches", "model_calls")


class Meter:
    def __init__(self, budget: Budget | None = None, parent: "Meter | None" = None) -> None:
        self.budget = budget or Budget()
        self._ancestors: tuple[Meter, ...] = (parent, *parent._ancestors) if parent else ()
        self._lock: threading.RLock = parent._lock if parent else threading.RLock()
        self._started = time.monotonic()
        self._spent = Usage()
        self._held: list[Usage] = []

    @property
    def spent(self) -> Usage:
        return replace(self._spent, seconds=round(time.monotonic() - self._started, 3))

    def limit(self, name: str) -> float | None:
        """The tightest limit of this name, whatever has been spent."""
        limits = (getattr(meter.budget, name) for meter in (self, *self._ancestors))
        return min((limit for limit in limits if limit is not None), default=None)

    def left(self, limit: str) -> float | None:
        """What remains of a limit, named as in `Budget`; None if there is no such limit."""
        with self._lock:
            return min(
                (
                    getattr(meter.budget, limit) - sum(getattr(use, limit) or 0 for use in (meter.spent, *meter._held))
                    for meter in (self, *self._ancestors)
                    if getattr(meter.budget, limit) is not None
                ),
                default=None,
            )

    def check(self, wanted: Usage) -> None:
        """Raise BudgetError unless this much more can be spent."""
        if (seconds := self.left("seconds")) is not None and seconds <= 0:
            raise out_of_budget("seconds")
        for limit in _COUNTED:
            amount = getattr(wanted, limit)
            if amount and (left := self.left(limit)) is not None and amount > left:
                raise out_of_budget(limit)

    def add(self, usage: Usage) -> None:
        """Record what has been spent, within the budget or not."""
        with self._lock:
            for meter in (self, *self._ancestors):
                meter._spent += usage

    def charge(self, usage: Usage) -> None:
        """Check and record in one step."""
        with self._lock:
            self.check(usage)
            self.add(usage)

    @contextmanager
    def clock_stopped(self) -> Iterator[None]:
        """The time spent inside does not count. Nothing else may be at work meanwhile."""
        stopped = time.monotonic()
        try:
            yield
        finally:
            for meter in (self, *self._ancestors):
                meter._started += time.monotonic() - stopped

    @contextmanager
    def holding(self, estimate: Usage) -> Iterator[None]:
        """Set an estimate aside while work is under way, so that parallel work cannot promise it again."""
        with self._lock:
            self.check(estimate)
            for meter in (self, *self._ancestors):
                meter._held.append(estimate)
        try:
            yield
        finally:
            with self._lock:
                for meter in (self, *self._ancestors):
                    meter._held.remove(estimate)


class Deadline:
    """The time that one search may take, shared out among its stages."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._started = time.monotonic()

    def until(self, share: float) -> float:
        """The seconds from now until this share of the time has passed."""
        return max(0.0, self._started + share * self._seconds - time.monotonic())

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Stop the clock for what has its own limit or happens once, such as fetching a model."""
        began = time.monotonic()
        try:
            yield
        finally:
            self._started += time.monotonic() - began
