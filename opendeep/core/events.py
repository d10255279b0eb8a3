"""What a run reports while it works."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

DELTA = "delta"  # the kind of event that holds the next piece of a model's reply; it is not journalled


@dataclass(frozen=True, kw_only=True, slots=True)
class Event:
    """`message` is one line for a person; `data` holds the same and more as plain JSON values."""

    kind: str
    message: str
    run_id: str = ""
    branch: str = ""
    data: dict[str, Any] = field(default_factory=dict)
    time: float = field(default_factory=time.time)

    def __str__(self) -> str:
        return f"{self.kind}: {self.message}"


Listener = Callable[[Event], object]
