"""The cells of an xlsx workbook, each as text like that which a spreadsheet shows."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time
from decimal import Decimal
from typing import Any

import openpyxl

from opendeep.core.errors import ReadError
from opendeep.core.messages import Message
from opendeep.reading.formats.office.package import Package, open_package

Sheet = tuple[str, list[list[str]]]

MAX_CELLS = 5_000_000

_LITERALS = re.compile(r'"[^"]*"|\[[^]]*]|\\.')  # the parts of a number format that are shown as they stand
_CURRENCY = re.compile(r"\[\$([^]-]+)|(?<!\[)([$€£¥￥₹₩₽])")  # [$€-407] names one, and [$-409] only a language
_UNCALCULATED = re.compile(rb'<c (?![^>]*t="str")[^>]*><f>[^<]*</f>(?:<v ?/>|<v></v>|</c>)')
_CALCULATED = re.compile(rb"</f><v>[^<]")
_ESCAPED = re.compile("_x(00[01][0-9A-F])_")


def visible_sheets(data: bytes) -> list[Sheet]:
    """Each sheet's name and rows, which are equally wide. A formula gives the value that was saved with it."""
    with _open_sheets(data) as sheets:
        return [(sheet.title, _equally_wide(sheet)) for sheet in sheets]


def start_of_sheets(data: bytes, max_cells: int) -> tuple[list[Sheet], bool]:
    """The sheets up to so many filled cells, and whether that was all. Formulas that were never calculated show."""
    found: list[Sheet] = []
    filled = seen = 0
    with _open_sheets(data, or_formulas=True) as sheets:
        for sheet in sheets:
            found.append((sheet.title, []))
            for row in _rows(sheet):
                filled, seen = filled + len(row) - row.count(""), seen + len(row) + 1
                if filled > max_cells or seen > MAX_CELLS:
                    return found, False
                found[-1][1].append(row if any(row) else [])
    return found, True


@contextmanager
def _open_sheets(data: bytes, *, or_formulas: bool = False) -> Iterator[list[Any]]:
    # openpyxl warns of every feature that it would lose if it saved the file.
    with open_package(data, is_workbook=True) as package, warnings.catch_warnings(action="ignore"):
        if not package.has("xl/workbook.xml"):
            raise ReadError(Message("reading.not_a_workbook"))
        has_values = not (or_formulas and _was_never_calculated(package))
        with closing(openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=has_values)) as book:
            yield [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]


def _was_never_calculated(package: Package) -> bool:
    """openpyxl gives all formulas or all values, and a saved value is worth more."""
    return package.mentions(_UNCALCULATED, "xl/worksheets/") and not package.mentions(_CALCULATED, "xl/worksheets/")


def _rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs state a wrong size, which would cut the sheet short
    return ([_display_text(cell.value, cell.number_format or "") for cell in cells] for cells in sheet.iter_rows())


def _equally_wide(sheet: Any) -> list[list[str]]:
    rows: list[list[str]] = []
    width = 0
    for row in _rows(sheet):
        rows.append(row)
        width = max(width, len(row))
        if len(rows) * max(width, 1) > MAX_CELLS:
            raise ReadError(Message("reading.sheet_too_large", sheet=sheet.title, maximum=MAX_CELLS))
    return [row + [""] * (width - len(row)) for row in rows]


def _display_text(value: object, number_format: str) -> str:
    pattern = _LITERALS.sub("", number_format).partition(";")[0].lower()
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case int() | float():
            number = _number(Decimal(f"{value:.15g}"), pattern)  # as many digits as a spreadsheet keeps
            return _with_currency(number, number_format.partition(";")[0])
        case datetime() if value.time() == time():
            return value.date().isoformat() if "d" in pattern else f"{value:%B %Y}"
        case time() if not value.second and "s" not in pattern:
            return value.isoformat("minutes")
    return _ESCAPED.sub(lambda escape: chr(int(escape[1], 16)), str(value)).replace("\r\n", "\n")


def _with_currency(number: str, number_format: str) -> str:
    if not (sign := _CURRENCY.search(number_format)):
        return number
    name = sign[1] or sign[2]
    if re.search("[0#]", number_format[: sign.start()]):
        return f"{number} {name}"
    return f"{name} {number}" if name.isalpha() else name + number


def _number(value: Decimal, pattern: str) -> str:
    if "%" in pattern:
        return f"{(value * 100).normalize():f}%"
    return f"{value:f}".zfill(len(pattern) if set(pattern) == {"0"} else 0)
