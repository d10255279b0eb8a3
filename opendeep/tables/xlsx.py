"""A table as a workbook: the values with their quotes as comments, then a sheet of evidence and one of notes."""

import io
from collections.abc import Iterable, Sequence
from typing import Any

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.comments import Comment
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter

from opendeep.core.answer_text import outcome_line, remarks
from opendeep.core.answers import Answer
from opendeep.tables.export import PLAIN_NUMBER, cells_of, verdict_of

_COLOURS = {"unsupported": "FFC7CE", "unchecked": "FFEB9C"}
_MAX_CELL = 32_767  # characters, which is all that Excel opens
_MAX_COMMENT = 1_000
_MAX_WIDTH = 60


def workbook(table: Answer) -> bytes:
    book, rows = Workbook(), list(cells_of(table))
    book.remove(book.worksheets[0])
    sheet = _sheet(book, "Table", list(rows[0]), ([cell.text for cell in row.values()] for row in rows))
    evidence = []
    for number, row in enumerate(rows, 2):
        for place, (column, cell) in enumerate(row.items(), 1):
            if not cell.claim:
                continue
            written, verdict = sheet.cell(number, place), verdict_of(cell.claim)
            quotes = [(citation.quote, citation.title, citation.link) for citation in cell.citations]
            evidence += [[written.coordinate, column, cell.text, verdict, *quote] for quote in quotes or [("", "", "")]]
            comment = "\n\n".join([verdict, *(f"“{c.quote}”\n{c.url}" for c in cell.citations)])
            written.comment = Comment(_storable(comment)[:_MAX_COMMENT], "opendeep", height=200, width=420)
            if colour := _COLOURS.get(cell.claim.verdict):
                written.fill = PatternFill("solid", start_color=colour)
    _sheet(book, "Evidence", ["Cell", "Column", "Value", "Verdict", "Quote", "Source", "Address"], evidence)
    _sheet(book, "Notes", ["Notes"], ([line] for line in (table.question, *remarks(table, ""), outcome_line(table))))
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def _sheet(book: Workbook, title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> Any:
    sheet, widths = book.create_sheet(title), [0] * len(header)
    wrapped = Alignment(wrap_text=True, vertical="top")
    for number, row in enumerate([header, *rows], 1):
        for place, text in enumerate(row):
            cell = sheet.cell(number, place + 1)
            cell.alignment, widths[place] = wrapped, max(widths[place], len(text.encode("gbk", "replace")))
            if number > 1 and PLAIN_NUMBER.fullmatch(text):
                cell.value = float(text) if "." in text else int(text)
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
