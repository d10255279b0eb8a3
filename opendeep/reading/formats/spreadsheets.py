"""Tables from CSV, TSV and xlsx files as people save them. Every cell is text, as it was typed."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from opendeep.core.decoding import decode_text
from opendeep.core.errors import ReadError
from opendeep.core.text import printable

IsHeader = Callable[[Sequence[str]], bool]

_DELIMITERS = "\t;,|"  # the first wins a tie, since commas also stand inside cells
_ROWS_ABOVE_HEADER = 50
_ROWS_SAMPLED = 200
_OTHER_FORMATS = {b"\xd0\xcf\x11\xe0": "an old or encrypted Office file", b"%PDF-": "a PDF", b"PAR1": "a Parquet file"}
_STATED_DELIMITER = re.compile(r'"?sep=([^"\n])"?[,;\t]*\n', re.I)  # a first line that Excel understands
_FENCE = re.compile(r"^```\w*$\n?", re.M)  # around a table that was copied from a chat
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')  # how exports stop Excel from turning 007 into 7


@dataclass(frozen=True, slots=True)
class Row:
    number: int  # the line or row that an editor shows
    cells: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Table:
    sheet: str  # empty for a text file
    columns: tuple[str, ...]
    rows: tuple[Row, ...]  # each as wide as `columns`


class NoHeader(ReadError):
    """No row near the top was taken for the header."""


def read_tables(data: bytes, is_header: IsHeader) -> list[Table]:
    """A table for each sheet that has a header. Titles above it, empty rows and its repetitions are left out."""
    if data.startswith(b"PK\x03\x04"):
        from opendeep.reading.formats.excel import visible_sheets

        sheets = [(name, _filled(enumerate(rows, 1))) for name, rows in visible_sheets(data)]
    else:
        text = text_of(data)
        sheets = [("", _split(text, _delimiter(text, is_header)))]
    tables = [table for name, rows in sheets if (table := _table(name, rows, is_header))]
    if not tables:
        first = next((rows[0].cells for _, rows in sheets if rows), None)
        raise NoHeader(f"its first row is {', '.join(first)[:120]!r}" if first else "it is empty")
    return tables


def text_of(data: bytes) -> str:
    """A text file in any usual encoding, with plain line ends."""
    for mark, kind in _OTHER_FORMATS.items():
        if data.startswith(mark):
            raise ReadError(f"it is {kind}: save it as CSV or xlsx")
    text = decode_text(data).rstrip("\0\x1a")
    if "\0" in text:
        raise ReadError("it is not a text file: save it as CSV or xlsx")
    return plain_line_ends(text)


def plain_line_ends(text: str) -> str:
    return re.sub("\r{1,2}\n|\r", "\n", text)  # Python's csv module on Windows doubles the first half


def delimited_rows(text: str) -> list[tuple[str, ...]]:
    """The rows of a file whose columns are not known. Nothing is refused: a stray quote is taken for a character."""
    text = _FENCE.sub("", plain_line_ends(text).rstrip("\0\x1a"))
    if stated := _STATED_DELIMITER.match(text):
        text = text[stated.end() :]
    delimiter = stated[1] if stated else _delimiter(text, lambda _: False)
    try:
        return [tuple(map(_tidy, cells)) for _, cells in _records(text, delimiter)]
    except ReadError:
        return [tuple(map(_tidy, _cells(line, delimiter))) for line in text.split("\n")]


def _cells(line: str, delimiter: str) -> Sequence[str]:
    try:
        return next((cells for _, cells in _records(line, delimiter)), ())
    except ReadError:
        return line.split(delimiter)


def _delimiter(text: str, is_header: IsHeader) -> str:
    """One that gives a header, then the one that gives most rows the same width, then the widest."""

    def merit(delimiter: str) -> tuple[bool, int, int]:
        rows: list[list[str]] = []
        with suppress(csv.Error):  # reported when the whole file is read
            rows.extend(islice(csv.reader(io.StringIO(text), delimiter=delimiter), _ROWS_SAMPLED))
        widths = Counter(len(row) for row in rows if len(row) > 1)
        regular, width = max(((count, width) for width, count in widths.items()), default=(0, 0))
        return any(is_header(tuple(map(_tidy, row))) for row in rows), regular, width

    return max(_DELIMITERS, key=merit)


def _split(text: str, delimiter: str) -> list[Row]:
    try:
        return _filled(_records(text, delimiter))
    except ReadError:
        if delimiter != "\t":
            raise
        # Tab-separated files are often written with no quoting, so that a quote is just a character.
        return _filled(enumerate((line.split("\t") for line in text.split("\n")), 1))


def _records(text: str, delimiter: str) -> Iterator[tuple[int, Sequence[str]]]:
    # Strict, or a quote that is never closed would swallow the rows below it.
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as problem:
        if "field limit" in str(problem):
            raise ReadError(f"a cell in line {line} has over {csv.field_size_limit():,} characters") from None
        raise ReadError(
            f'line {line} has a stray quote: put the cell in quotes, and write each " in it twice'
        ) from None


def _filled(records: Iterator[tuple[int, Sequence[str]]]) -> list[Row]:
    rows = (Row(number, tuple(map(_tidy, cells))) for number, cells in records)
    return [row for row in rows if any(row.cells)]


def _tidy(cell: str) -> str:
    cell = printable(cell).strip()
    return kept[1] if (kept := _KEPT_AS_TEXT.fullmatch(cell)) else cell


def _table(sheet: str, rows: list[Row], is_header: IsHeader) -> Table | None:
    start = next((place for place, row in enumerate(rows[:_ROWS_ABOVE_HEADER]) if is_header(row.cells)), None)
    if start is None:
        return None
    columns = rows[start].cells
    body = (_as_wide_as(columns, row) for row in rows[start + 1 :])
    return Table(sheet, columns, tuple(row for row in body if row.cells != columns))


def _as_wide_as(columns: tuple[str, ...], row: Row) -> Row:
    if any(row.cells[len(columns) :]):
        raise ReadError(f"line {row.number} has more cells than the header: put quotes around a cell with a separator")
    return Row(row.number, (*row.cells, *[""] * len(columns))[: len(columns)])
