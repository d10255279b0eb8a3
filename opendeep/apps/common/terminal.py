"""Writing to the terminal. Results go to stdout and progress to stderr; no text can drive the screen."""

import json
import os
import re
import shutil
import sys
import textwrap
from contextlib import suppress
from typing import TextIO

from opendeep.apps.common.live_text import LiveText
from opendeep.core.errors import StorageError
from opendeep.core.events import DELTA, Event
from opendeep.core.text import one_line, printable
from opendeep.index.progress import ProgressDisplay

# JSON escapes the first control characters by itself, and leaves these.
_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_MAX_STEP = 240  # characters, where no terminal gives a width
_indexing = ProgressDisplay()
_DRAFT_LINES = 8


class _Draft:
    """On a terminal, the end of what a model is writing, in lines that the next step or the result replaces."""

    def __init__(self) -> None:
        self._text, self._branch, self._height = LiveText(), "", 0

    def follow(self, event: Event) -> None:
        """Of branches that write at once, one is shown until its reply has ended."""
        self._text.take(event)
        if event.kind != DELTA or (self._height and event.branch != self._branch):
            return
        from rich.cells import chop_cells

        columns, rows = shutil.get_terminal_size()
        width, height = max(2, columns - 2), max(1, min(_DRAFT_LINES, rows - 3))
        text = self._text.of(event.branch)[-width * height * 2 :]
        wrapped = (part for line in text.splitlines() for part in textwrap.wrap(one_line(line), width))
        if lines := [piece for line in wrapped for piece in chop_cells(line, width)][-height:]:
            block = "\n".join(["Draft, not checked yet:"[:width], *lines])
            with suppress(OSError):
                _write(sys.stderr, f"{self.erased()}\x1b[2m{block}\x1b[0m")
            self._branch, self._height = event.branch, len(lines) + 1

    def erased(self) -> str:
        """The codes that take it off the screen."""
        height, self._height = self._height, 0
        return f"\x1b[{height}F\x1b[J" if height else ""


_draft = _Draft()


def print_text(text: str) -> None:
    _print("\n".join(printable(text).splitlines()))  # a carriage return could overwrite a line


def print_json(value: object) -> None:
    unicode_works = (sys.stdout.encoding or "").lower().startswith("utf")
    text = json.dumps(value, indent=2, ensure_ascii=not unicode_works)
    _print(_UNSAFE_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", text))


def say(line: str) -> None:
    """One line on stderr. If nobody listens there, the work goes on."""
    try:
        _write(sys.stderr, _draft.erased() + one_line(line))
    except OSError:
        abandon(sys.stderr)


def show_step(event: Event) -> None:
    if sys.stderr.isatty():
        _draft.follow(event)
    if event.kind == DELTA:
        return
    if event.kind == "index":
        with suppress(OSError):
            _write(sys.stderr, _draft.erased() + _indexing.text(event), end="")
        return
    width = shutil.get_terminal_size().columns if sys.stderr.isatty() else _MAX_STEP
    line = step_line(event)
    say(line if event.kind in ("note", "failure") else shortened(line, width))


def step_line(event: Event) -> str:
    return f"[{event.branch}] {event}" if event.branch else str(event)


def shortened(line: str, width: int) -> str:
    """Cut in the middle, since a step ends with its usage."""
    tail = width // 3
    return line if len(line) <= width else f"{line[: width - tail - 1]}…{line[len(line) - tail :]}"


def abandon(stream: TextIO) -> None:
    """Point a closed pipe at nothing, or Python would complain when it flushes the stream at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def replace_closed_streams() -> None:
    """Python has None for a stream that was closed before the start, as by `2>&-`."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_WRONLY), "w"))


def take_standard_streams() -> tuple[TextIO, TextIO]:
    """For a protocol that must be alone on stdin and stdout.

    Done to the descriptors, so it holds for native libraries and child processes: their output goes to stderr.
    The MCP SDK does the same, but only while it serves. Libraries also print on import, and buffers flush at exit.
    """
    nothing = os.open(os.devnull, os.O_RDWR)  # if stderr is closed this takes its number, and so no copy below does
    reading = os.fdopen(os.dup(0), encoding="utf-8", errors="replace", closefd=False)
    writing = os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n", closefd=False)
    os.dup2(nothing, 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return reading, writing


def _print(text: str) -> None:
    try:
        _write(sys.stdout, text)
    except BrokenPipeError:
        raise
    except OSError as problem:
        abandon(sys.stdout)
        raise StorageError(f"Cannot write the output: {problem.strerror}.") from None


def _write(stream: TextIO, text: str, end: str = "\n") -> None:
    encoding = stream.encoding or "utf-8"
    stream.write(f"{text}{end}".encode(encoding, errors="replace").decode(encoding))
    stream.flush()
