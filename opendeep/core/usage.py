"""What a job may spend, and what it spent."""

import math
from dataclasses import dataclass, fields, replace
from typing import Any, Self

from opendeep.core.errors import UsageError


@dataclass(frozen=True, kw_only=True, slots=True)
class Budget:
    """Limits on one job. A limit left out takes its default from the settings."""

    tokens: int | None = None
    dollars: float | None = None
    seconds: float | None = None
    steps: int | None = None
    searches: int | None = None
    model_calls: int | None = None

    def __post_init__(self) -> None:
        for field in fields(self):
            limit = getattr(self, field.name)
            if limit is None:
                continue
            if isinstance(limit, bool) or not isinstance(limit, int | float) or not 0 < limit < math.inf:
                raise UsageError(f"The budget's {field.name} must be a number above zero, not {limit!r}.")

    def __or__(self, defaults: "Budget") -> Self:
        """This budget, with the limits that it leaves out taken from the other."""
        missing = (field.name for field in fields(self) if getattr(self, field.name) is None)
        return replace(self, **{name: getattr(defaults, name) for name in missing})


@dataclass(frozen=True, kw_only=True, slots=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    dollars: float | None = 0.0  # of model calls; None if a model's price is unknown
    seconds: float = 0.0
    model_calls: int = 0
    steps: int = 0
    searches: int = 0
    pages: int = 0
    cached_tokens: int = 0  # of the input, read from the provider's cache
    reasoning_tokens: int = 0  # of the output

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        pairs = {field.name: (getattr(self, field.name), getattr(other, field.name)) for field in fields(self)}
        sums: dict[str, Any] = {name: None if None in pair else sum(pair) for name, pair in pairs.items()}
        return Usage(**sums)
