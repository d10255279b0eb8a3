"""What a format declares: how it is recognised, and how it is parsed."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase

from opendeep.core.documents import Document


@dataclass(frozen=True, kw_only=True)
class Format:
    endings: tuple[str, ...] = ()  # in lower case, with no dot; a folder scan takes the files that have one
    media_types: tuple[str, ...] = ()  # * is a wildcard
    signature: Callable[[bytes], object] = lambda start: False  # whether the first kilobyte proves the format
    on_web: bool = True  # False if it is read from the user's files only

    def is_named(self, media_type: str, ending: str) -> bool:
        return ending in self.endings or any(fnmatchcase(media_type, pattern) for pattern in self.media_types)


@dataclass(frozen=True, kw_only=True)
class TextFormat(Format):
    """Its parser gets text that is decoded, and cut to the limits on size."""

    parse: Callable[[str, str], Document]  # of the text and its address
    element: re.Pattern[str] = re.compile(r"[\n|]|\r(?!\n)")  # what the parser's memory grows with, more than bytes
    is_table: bool = False  # then it is cut only between rows, and a file may have more cells


@dataclass(frozen=True, kw_only=True)
class BinaryFormat(Format):
    """It needs a signature, and is read whole or not at all.

    A plain parser runs in a thread, and its result is cut to the limits on size. An async one keeps to them itself.
    """

    name: str  # as in "the PDF is over the limit"
    # Of the bytes, their address, and a deadline by `time.monotonic`.
    parse: Callable[[bytes, str, float], Document | Awaitable[Document]]
    max_parallel: int = 1
