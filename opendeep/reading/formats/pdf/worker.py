"""A script that reads a PDF from stdin and writes a JSON line about the file, then one for each page.

It runs as a process of its own because pdfium is not thread-safe and cannot be interrupted. It imports nothing of
opendeep, so that it starts quickly.
"""

import contextlib
import json
import math
import sys
from collections.abc import Iterator
from typing import NamedTuple

import pypdfium2
from pypdfium2 import raw

_MAX_MEMORY = 2 * 1024**3
_MAX_CHARACTERS_ON_A_PAGE = 200_000
_LOCKED = (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)


class _Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float


def main(max_pages: int, seconds: float) -> None:
    _limit_resources(seconds)
    try:
        pdf = pypdfium2.PdfDocument(sys.stdin.buffer.read())
    except pypdfium2.PdfiumError as error:
        _send({"locked": error.err_code in _LOCKED})
        return
    _send({"pages": len(pdf), "title": _metadata(pdf, "Title"), "created": _metadata(pdf, "CreationDate")})
    for index in range(min(len(pdf), max_pages)):
        try:
            with contextlib.closing(pdf[index]) as page:
                _send(list(_lines(page.get_textpage())))
        except pypdfium2.PdfiumError:
            _send(None)


def _limit_resources(seconds: float) -> None:
    """The limit on time ends this process even if its parent was killed."""
    if sys.platform != "win32":
        import resource

        for limit, value in ((resource.RLIMIT_CPU, math.ceil(seconds) + 1), (resource.RLIMIT_AS, _MAX_MEMORY)):
            with contextlib.suppress(ValueError, OSError):  # a lower limit is in force, or the system has none
                resource.setrlimit(limit, (value, value))


def _metadata(pdf: pypdfium2.PdfDocument, key: str) -> str:
    try:
        return str(pdf.get_metadata_value(key))[:300]
    except UnicodeError:
        return ""


def _lines(page: pypdfium2.PdfTextPage) -> Iterator[list[str | float]]:
    """Each line as its text, its right edge, the bottoms of its first and last letter, and its letters' height."""
    position = 0
    for line in page.get_text_range(count=min(page.count_chars(), _MAX_CHARACTERS_ON_A_PAGE)).split("\r\n"):
        if text := line.strip():
            start, length = position + len(line) - len(line.lstrip()), _utf16_length(text)
            first, middle, last = (_box(page, start + offset) for offset in (0, length // 2, length - 1))
            height = sorted(box.top - box.bottom for box in (first, middle, last))[1]  # one may be an initial or a mark
            yield [text, last.right, first.bottom, last.bottom, height]
        position += _utf16_length(line) + 2


def _utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2  # as pdfium counts


def _box(page: pypdfium2.PdfTextPage, position: int) -> _Box:
    try:
        return _Box(*page.get_charbox(raw.FPDFText_GetCharIndexFromTextIndex(page, position), loose=True))
    except pypdfium2.PdfiumError:
        return _Box(0, 0, 0, 0)


def _send(value: object) -> None:
    print(json.dumps(value), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]), float(sys.argv[2]))
