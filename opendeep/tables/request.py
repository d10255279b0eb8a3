"""What was asked for: the columns, and the user's own rows if there are any."""

import re
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from opendeep.core.answers import UNSUPPORTED_MARK
from opendeep.core.errors import ReadError, UsageError
from opendeep.core.secrets import without_keys
from opendeep.core.settings import Settings, chosen_budget
from opendeep.core.text import one_line, printable
from opendeep.core.usage import Budget
from opendeep.runtime.run_store import RunRequest

MAX_ROWS = 500
MAX_COLUMNS = 20  # to be filled
NAME = "Name"

Rows = Iterable[str | Mapping[str, object]] | PathLike[str]

_MAX_OWN_COLUMNS = 100
_MAX_COLUMN = 100  # characters
_MAX_NAME = 300
_MAX_FILE = 20_000_000  # bytes
_MAX_TITLE_ROWS = 8
_BUDGET = Budget(tokens=5_000_000, searches=3 * MAX_ROWS, seconds=2 * 3600)
_NAMING = re.compile(r"name|title|item|名称|名字|姓名", re.IGNORECASE)


class TableRequest(RunRequest, kw_only=True):
    """The `request` in the header of a `table` journal. Its `question` says which rows are wanted."""

    columns: list[str]  # all of them, in order
    key: str  # the column that names a row
    wanted: list[str]  # the columns to fill
    rows: list[dict[str, str]] | None = None  # the user's own, without their blank cells


def table_request(
    base: RunRequest, columns: str | Sequence[str], rows: Rows | None, settings: Settings
) -> TableRequest:
    budget = base.budget | chosen_budget(settings) | _BUDGET
    return TableRequest(
        **msgspec.structs.asdict(msgspec.structs.replace(base, budget=budget)), **without_keys(layout_of(columns, rows))
    )


def layout_of(columns: str | Sequence[str], rows: Rows | None) -> dict[str, Any]:
    """The fields that a `TableRequest` adds. Raises UsageError."""
    wanted = checked_columns(columns)
    own_columns, key, own_rows = list[str](), wanted[0], None
    if rows is not None:
        given = _rows_in(Path(rows).expanduser(), wanted) if isinstance(rows, PathLike) else rows
        own_columns, own_rows = _checked_rows(given, wanted[0])
        spelt = {column.casefold(): column for column in own_columns}
        wanted = [spelt.get(column.casefold(), column) for column in wanted]
        key = _naming_column(own_columns, own_rows, wanted[0])
        if wanted == [key]:
            raise UsageError(f"There is nothing to fill in: name a column beside {key!r}.")
    every = list(dict.fromkeys([*own_columns, *wanted]))
    return {"columns": every, "key": key, "wanted": [column for column in wanted if column != key], "rows": own_rows}


def checked_columns(columns: str | Sequence[str]) -> list[str]:
    """In a text, commas separate them, except within brackets."""
    given = re.split(r"[,，、](?![^()（）]*[)）])", columns[:10_000]) if isinstance(columns, str) else columns
    if not isinstance(given, list | tuple) or not all(isinstance(column, str) for column in given):
        raise UsageError('The columns must be a list of names, such as ["Dam", "Length"].')
    names = list(filter(None, map(one_line, given)))
    if not 1 <= len(names) <= MAX_COLUMNS:
        raise UsageError(f"Name 1 to {MAX_COLUMNS} columns, of which the first names the row, such as Dam, Length.")
    if long := next((name for name in names if len(name) > _MAX_COLUMN), None):
        raise UsageError(f"The column {long[:40]!r}… has over {_MAX_COLUMN} characters: shorten it.")
    return _distinct(names)


def _distinct(columns: list[str]) -> list[str]:
    folded = [column.casefold() for column in columns]
    if twice := next((column for column in columns if folded.count(column.casefold()) > 1), None):
        raise UsageError(f"There are two columns named {twice!r}: rename one.")
    return columns


def _checked_rows(given: Iterable[object], first_wanted: str) -> tuple[list[str], list[dict[str, str]]]:
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        raise UsageError("The rows must be a list of names or of dicts, or the pathlib.Path of a file.")
    listed: list[str | Mapping[str, object]] = []
    for row in given:
        if len(listed) == MAX_ROWS:
            raise UsageError(f"There are over {MAX_ROWS} rows: split the list.")
        if not isinstance(row, str | Mapping):
            raise UsageError(f"A row must be a name or a dict, not {type(row).__name__}.")
        listed.append(row)
    column = _column_for([row for row in listed if isinstance(row, str)], first_wanted)
    rows = [
        {
            one_line(str(name)): _cell(value)
            for name, value in (row if isinstance(row, Mapping) else {column: row}).items()
        }
        for row in listed
    ]
    columns = list(dict.fromkeys(name for row in rows for name in row))
    if len(columns) > _MAX_OWN_COLUMNS:
        raise UsageError(f"The rows have over {_MAX_OWN_COLUMNS} columns: leave some out.")
    if not (rows := list(filter(None, ({name: text for name, text in row.items() if text} for row in rows)))):
        raise UsageError("The list of rows is empty: give some, or leave it out to have them found.")
    return _distinct(columns), rows


def _cell(value: object) -> str:
    text = "" if value is None or value != value else printable(str(value)).strip()  # pandas has NaN for a blank
    return "" if text == UNSUPPORTED_MARK else text


def _column_for(names: Sequence[str], first_wanted: str) -> str:
    """Bare names stand in the first column only if it is surely theirs, and not one to fill in."""
    having = sum(first_wanted.casefold() in name.casefold().split() for name in names)
    return first_wanted if _NAMING.search(first_wanted) or 2 * having >= len(names) else NAME


def _naming_column(columns: list[str], rows: list[dict[str, str]], first_wanted: str) -> str:
    """The first that was asked for, if it has a name for each row. Otherwise the first that looks like names."""
    filled = [column for column in columns if 2 * sum(column in row for row in rows) > len(rows)] or columns
    worded = [column for column in filled if not all(row.get(column, "0").isdecimal() for row in rows)]
    likely = (c for c in worded if _column_for([row.get(c, "") for row in rows], c) == c)
    names = {text for row in rows if (text := row.get(first_wanted, ""))[:1].isalpha()}
    key = first_wanted if len(names) == len(rows) else next(likely, (worded or filled)[0])
    for number, row in enumerate(rows, 1):
        if not 0 < len(row.get(key, "")) <= _MAX_NAME:
            raise UsageError(f"Row {number} needs a name of at most {_MAX_NAME} characters in the column {key!r}.")
    return key


def _rows_in(path: Path, wanted: list[str]) -> Sequence[str | Mapping[str, object]]:
    """A .txt file has a name on each line. Any other is a table with a header, of which the first sheet is read."""
    from opendeep.reading.formats.spreadsheets import NoHeader, read_tables, text_of

    asked = {column.casefold() for column in wanted}
    try:
        with path.open("rb") as file:
            if len(data := file.read(_MAX_FILE + 1)) > _MAX_FILE:
                raise UsageError(f"The file {path} has over {_MAX_FILE // 10**6} MB: keep only its rows.")
        if path.suffix.lower() == ".txt" and "\t" not in (text := text_of(data)).strip():
            names = list(filter(None, map(one_line, text.split("\n"))))
            has_header = names and names[0].casefold() in (wanted[0].casefold(), NAME.casefold())
            return [{names[0]: name} for name in names[1:]] if has_header else names
        for is_header in (lambda row: any(c.casefold() in asked for c in row), lambda row: sum(map(bool, row)) > 1):
            try:
                table = read_tables(data, is_header)[0]
            except NoHeader:
                continue
            if table.rows and table.rows[0].number <= _MAX_TITLE_ROWS:
                break
        else:
            table = read_tables(data, any)[0]
    except OSError as problem:
        raise UsageError(f"Cannot read the rows in {path}: {problem.strerror}.") from None
    except ReadError as problem:
        raise UsageError(f"Cannot read the rows in {path}: {problem}.") from None
    used = [n for n, name in enumerate(table.columns) if name or any(row.cells[n] for row in table.rows)]
    columns = _distinct([table.columns[n] or f"Column {n + 1}" for n in used[: _MAX_OWN_COLUMNS + 1]])
    return [dict(zip(columns, (row.cells[n] for n in used), strict=False)) for row in table.rows[: MAX_ROWS + 1]]
