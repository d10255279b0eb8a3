"""A build's progress: as events, and those as a bar in a terminal or as a line now and then in a log."""

import math
import os
import sys
import time
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from opendeep.core.events import Event
from opendeep.core.text import one_line

if TYPE_CHECKING:
    from opendeep.runtime.run import Run

_SECONDS_BETWEEN_EVENTS = 0.5
_SECONDS_BETWEEN_LINES = 10
_BAR_WIDTH = 20


class IndexProgress:
    def __init__(self, run: "Run", stage: str, root: Path, unit: str = "files") -> None:
        self._run, self._stage, self._root, self._unit = run, stage, root, unit
        self._started = time.monotonic()
        self._last_event = -math.inf

    def __call__(self, done: int, total: int) -> None:
        now = time.monotonic()
        if not total or (done < total and now - self._last_event < _SECONDS_BETWEEN_EVENTS):
            return
        self._last_event = now
        message = f"{self._stage} {self._root.name}: {done:,}/{total:,} {self._unit}"
        if 0 < done < total:
            message += f", {timedelta(seconds=round((now - self._started) / done * (total - done)))} left"
        self._run.emit("index", message, stage=self._stage.lower(), path=str(self._root), done=done, total=total)


class ProgressDisplay:
    """Takes the events of kind `index`."""

    def __init__(self) -> None:
        self._logged = -math.inf

    def text(self, event: Event) -> str:
        """What to write to stderr, with its line end. The bar is drawn over itself until the last event."""
        done, total = int(event.data["done"]), int(event.data["total"])
        if not sys.stderr.isatty():
            if 0 < done < total and event.time - self._logged < _SECONDS_BETWEEN_LINES:
                return ""
            self._logged = event.time
            return f"{one_line(str(event))}\n"
        filled = _BAR_WIDTH * done // total
        line = f"[{'#' * filled:-<{_BAR_WIDTH}}] {one_line(event.message)}"
        width = (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1
        return f"\x1b[K{line[:width]}" + ("\n" if done == total else "\r")


def show_in_terminal(event: Event) -> None:
    """For callers with no listener of their own. A log gets nothing."""
    if event.kind == "index" and sys.stderr.isatty():
        print(ProgressDisplay().text(event), end="", file=sys.stderr, flush=True)
