"""A table as a workbook: the values with their quotes as comments, then a sheet of evidence and one of notes."""

import io
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from openpyxl import Workbook, load_workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.comments import Comment
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter

from opendeep.core.answers import Answer, Claim
from opendeep.core.errors import UsageError, describe
from opendeep.core.messages import Message
from opendeep.export.spreadsheets.csv_cells import PLAIN_NUMBER
from opendeep.export.spreadsheets.own_workbook import FilledWorkbook
from opendeep.export.spreadsheets.sheet_editor import NO_FILL, Value, WorkbookEditor
from opendeep.export.spreadsheets.shown_cells import ShownCell, shown_rows, verdict_of
from opendeep.text.answer_text import outcome_line, remarks
from opendeep.text.quantities import measures_in

_COLOURS = {"unsupported": "FFC7CE", "unchecked": "FFEB9C"}
_EVIDENCE = {"Cell": 8, "Column": 18, "Value": 18, "Verdict": 18, "Quote": 60, "Source": 30, "Address": 60}  # widths
_MAX_CELL = 32_767  # characters, which is all that Excel opens
_MAX_COMMENT = 1_000
_MAX_WIDTH = 60
_NEW_WIDTH = 20
_OVER_ROWS = re.compile(r"=.*\b(?:SUM|SUBTOTAL|AVERAGE)\(", re.IGNORECASE)


def workbook(table: Answer) -> bytes:
    if not isinstance(table, FilledWorkbook):
        return _new_workbook(table)
    try:
        return _filled_workbook(table)
    except (OSError, LookupError, SyntaxError, ValueError) as problem:  # the copy is gone, or is not as Excel writes
        raise UsageError(Message("tables.workbook_not_filled", reason=describe(problem))) from None


def bold_and_summing_rows(data: bytes, title: str, last: int) -> tuple[set[int], set[int]]:
    """The numbers of the rows whose cells are all bold, and of those with a formula that sums or averages."""
    bold, summing = set(), set()
    with warnings.catch_warnings(action="ignore"), closing(load_workbook(io.BytesIO(data), read_only=True)) as book:
        sheet: Any = book[title]
        sheet.reset_dimensions()
        for number, row in enumerate(sheet.iter_rows(max_row=last), 1):
            cells = [cell for cell in row if cell.value is not None]
            if cells and all(cell.font and cell.font.b for cell in cells):
                bold.add(number)
            if any(cell.data_type == "f" and _OVER_ROWS.match(str(cell.value)) for cell in cells):
                summing.add(number)
    return bold, summing


def _filled_workbook(table: FilledWorkbook) -> bytes:
    """Writes the table into a copy of the user's workbook, where only blank cells change."""
    layout, rows = table.workbook.sheet, list(shown_rows(table))
    book = WorkbookEditor(Path(table.workbook.path).read_bytes(), layout.title)
    last, added = book.last_column(layout.header), list(rows[0])[len(layout.columns) :]
    if added:
        book.add_columns(layout.header, last, list(map(_storable, added)), _NEW_WIDTH)
    places, evidence = [*layout.columns, *range(last + 1, last + 1 + len(added))], [list(_EVIDENCE)]
    for number, place, column, cell, claim in _found(rows, layout.rows, places):
        if not book.has_formula(number, place):
            otherwise = NO_FILL if book.has_our_comment(number, place) else ""  # that fill was an earlier verdict's
            book.write(number, place, _found_value(cell.text, column), colour=_COLOURS.get(claim.verdict, otherwise))
            book.comment(number, place, _comment(cell, claim))
        evidence += _evidence(number, place, column, cell, claim)
    book.add_sheet("Evidence", ([*map(_storable, line)] for line in evidence), list(_EVIDENCE.values()))
    book.add_sheet("Notes", ([_storable(line)] for line in _notes(table)), [2 * _MAX_WIDTH])
    return book.saved()


def _new_workbook(table: Answer) -> bytes:
    book, rows, evidence = Workbook(), list(shown_rows(table)), []
    book.remove(book.worksheets[0])
    sheet = _sheet(book, "Table", list(rows[0]), ([cell.text for cell in row.values()] for row in rows))
    for number, place, column, cell, claim in _found(rows, range(2, len(rows) + 2), range(1, len(rows[0]) + 1)):
        written = sheet.cell(number, place)
        if not isinstance(value := _found_value(cell.text, column), str):
            written.value = value
        written.comment = Comment(_comment(cell, claim), "opendeep", height=200, width=420)
        if colour := _COLOURS.get(claim.verdict):
            written.fill = PatternFill("solid", start_color=colour)
        evidence += _evidence(number, place, column, cell, claim)
    _sheet(book, "Evidence", list(_EVIDENCE), evidence)
    _sheet(book, "Notes", ["Notes"], ([line] for line in _notes(table)))
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def _found(
    rows: Sequence[dict[str, ShownCell]], numbers: Sequence[int], places: Sequence[int]
) -> Iterator[tuple[int, int, str, ShownCell, Claim]]:
    """Each cell that was looked up, after its row and column in the sheet and its column's name."""
    for number, row in zip(numbers, rows, strict=True):
        for place, (column, cell) in zip(places, row.items(), strict=True):
            if cell.claim:
                yield number, place, column, cell, cell.claim


def _comment(cell: ShownCell, claim: Claim) -> str:
    quotes = (f"“{citation.quote}”\n{citation.url}" for citation in cell.citations)
    return _storable("\n\n".join([verdict_of(claim), *quotes]))[:_MAX_COMMENT]


def _evidence(number: int, place: int, column: str, cell: ShownCell, claim: Claim) -> list[list[str]]:
    quotes = [(citation.quote, citation.title, citation.link) for citation in cell.citations] or [("", "", "")]
    return [[f"{get_column_letter(place)}{number}", column, cell.text, verdict_of(claim), *quote] for quote in quotes]


def _notes(table: Answer) -> list[str]:
    return [table.question, *remarks(table, ""), outcome_line(table)]


def _found_value(text: str, column: str) -> Value:
    """Under a unit, 275.0 is an amount that a sum must count. Elsewhere its zero may matter, as in version 1.10."""
    bare = text.rstrip("0").removesuffix(".") if "." in text and measures_in(column) else text
    return _value(bare if PLAIN_NUMBER.fullmatch(bare) else text)


def _value(text: str) -> Value:
    if PLAIN_NUMBER.fullmatch(text):
        return float(text) if "." in text else int(text)
    return _storable(text)


def _sheet(book: Workbook, title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> Any:
    sheet, widths = book.create_sheet(title), [0] * len(header)
    wrapped = Alignment(wrap_text=True, vertical="top")
    for number, row in enumerate([header, *rows], 1):
        for place, text in enumerate(row):
            cell = sheet.cell(number, place + 1)
            cell.alignment, widths[place] = wrapped, max(widths[place], len(text.encode("gbk", "replace")))
            if number > 1 and PLAIN_NUMBER.fullmatch(text):
                cell.value = _value(text)
            elif text:
                cell.value = _storable(text)
                cell.data_type, cell.quotePrefix = "s", text[0] in "=+-@"  # or openpyxl stores a formula
    for place, width in enumerate(widths, 1):
        sheet.cell(1, place).font = Font(bold=True)
        sheet.column_dimensions[get_column_letter(place)].width = min(_MAX_WIDTH, width + 4)
    sheet.freeze_panes, sheet.auto_filter.ref = "A2", sheet.dimensions if header[1:] else None
    return sheet


def _storable(text: str) -> str:
    return str(ILLEGAL_CHARACTERS_RE.sub("", text)).replace("\ufffe", "").replace("\uffff", "")[:_MAX_CELL]
