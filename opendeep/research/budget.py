"""Divides a budget. Work done in parallel gets shares of its own, so that a resumed run ends at the same places."""

from dataclasses import replace

from opendeep.core.usage import Budget
from opendeep.runtime.run import Run

_LEAST = 1e-6  # a budget must be above zero


def share(run: Run, name: str, fraction: float, *, among: int = 1, keep_calls: int = 0) -> Budget:
    """This fraction of what is left, for each of those who work at once. Time is not divided among them.

    With `keep_calls`, that many model calls are kept back in place of a fraction of them.
    """

    def divide() -> Budget:
        left = run.meter.left

        def whole(limit: str, part: float = fraction) -> int | None:
            return None if (amount := left(limit)) is None else max(1, int(amount * part / among))

        dollars, seconds, calls = left("dollars"), left("seconds"), left("model_calls")
        budget = Budget(
            tokens=whole("tokens"),
            dollars=None if dollars is None else max(_LEAST, dollars * fraction / among),
            seconds=None if seconds is None else max(_LEAST, seconds * fraction),
            model_calls=whole("model_calls"),
        )
        if not keep_calls:
            return replace(budget, steps=whole("steps"), searches=whole("searches"))
        return replace(budget, model_calls=(calls and max(1, int(calls) - keep_calls)) or None)

    return run.decide(f"share of {name}", divide, Budget)
