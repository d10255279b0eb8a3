"""An HTML table as rows under column names, with merged cells repeated wherever they reach."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from opendeep.core.documents import Block
from opendeep.core.text import one_line
from opendeep.reading.formats.html.tree import LINE_BREAK, BlockTree

MAX_COLUMNS = 200
# Merged cells multiply text, so a small page could otherwise unfold into gigabytes.
MAX_REPEATED_CHARACTERS = 2_000_000
_MAX_HEADER_ROWS = 4
_MAX_DATA_CELL = 2000
_MAX_CAPTION = 200
_LAYOUT_NAMES = re.compile(r"navbox|navigation|presentation|[ac]mbox|\btoc\b|calendar_wrap|wp-calendar")
_ENDS_IN_PUNCTUATION = tuple(",;:/(-–")
_DESCRIBED_IMAGE = 'img[alt]:not([alt$=".jpg" i],[alt$=".png" i],[alt$=".svg" i],[alt$=".gif" i])'


class RepeatBudget:
    """What is left, for one page, of the text that merged cells may add."""

    def __init__(self) -> None:
        self._left = MAX_REPEATED_CHARACTERS

    def repeat(self, cell: "_Cell") -> "_Cell | None":
        self._left -= len(cell.text) + 4
        return cell if self._left > 0 else None


class _Cell(NamedTuple):
    text: str
    is_header: bool
    across: int
    down: int


_EMPTY = _Cell("", False, 1, 1)


def read_table(table: LexborNode, tree: BlockTree, budget: RepeatBudget) -> Block | None:
    """The table, or None if it only lays the page out and should be read as ordinary text."""
    attributes = table.attributes
    if _LAYOUT_NAMES.search(f"{attributes.get('class')} {attributes.get('role')} {attributes.get('id')}"):
        return None
    nodes = [[cell for cell in row.iter() if cell.tag in ("td", "th")] for row in _row_nodes(table)]
    if not nodes or not 2 <= max(map(len, nodes)) <= MAX_COLUMNS:
        return None
    has_header = any(cell.tag == "th" for row in nodes for cell in row)
    if not has_header and (len(nodes) < 2 or _holds_page_parts(nodes, tree)):
        return None
    rows = [[_cell(node, tree) for node in row] for row in nodes]
    if not has_header and any(len(cell.text) > _MAX_DATA_CELL for row in rows for cell in row):
        return None
    caption = next((one_line(tree.flat_text(node)) for node in table.iter() if node.tag == "caption"), "")
    grid = [row for row in _grid(rows, budget) if any(cell.text for cell in row)]
    return _block(caption, grid) if grid else None


def _row_nodes(table: LexborNode) -> Iterator[LexborNode]:
    for section in table.iter():
        if section.tag in ("thead", "tbody", "tfoot"):
            yield from (row for row in section.iter() if row.tag == "tr")


def _holds_page_parts(rows: list[list[LexborNode]], tree: BlockTree) -> bool:
    return any(tree.holds_blocks(cell) and cell.css_first("table,h1,h2,h3,form") for row in rows for cell in row)


def _cell(node: LexborNode, tree: BlockTree) -> _Cell:
    raw, is_header = tree.flat_text(node), node.tag == "th"
    text = one_line(raw) if is_header or LINE_BREAK not in raw else _joined_lines(raw)
    if not text and node.first_child is not None and (image := node.css_first(_DESCRIBED_IMAGE)):
        text = one_line(image.attrs.sget("alt"))[:_MAX_CAPTION]  # a tick or a flag
    attributes = node.attributes
    if not attributes:
        return _Cell(text, is_header, 1, 1)
    return _Cell(text, is_header, _span(attributes.get("colspan")) or 1, _span(attributes.get("rowspan")) or 65534)


def _joined_lines(raw: str) -> str:
    lines = [line for line in map(one_line, raw.split(LINE_BREAK)) if line]
    return " ".join([line if line.endswith(_ENDS_IN_PUNCTUATION) else f"{line};" for line in lines[:-1]] + lines[-1:])


def _span(value: str | None) -> int:
    digits = re.match(r"\s*([0-9]{1,5})", value) if value else None
    return int(digits[1]) if digits else 1


def _grid(rows: list[list[_Cell]], budget: RepeatBudget) -> Iterator[list[_Cell]]:
    """Each row with one entry a column. A merged cell is the same object in every position that it covers."""
    row_spans: dict[int, tuple[_Cell, int]] = {}  # by column: a cell from above, and the last row that it covers
    for number, cells in enumerate(rows):
        row_spans = {column: entry for column, entry in row_spans.items() if entry[1] >= number}
        placed = {column: cell for column, (cell, _) in row_spans.items() if budget.repeat(cell)}
        if len(placed) < len(row_spans):
            row_spans.clear()
        column = 0
        for cell in cells:
            while column in placed:
                column += 1
            for offset in range(max(1, min(cell.across, MAX_COLUMNS - column))):
                if offset and not budget.repeat(cell):
                    break
                placed[column] = cell
                if cell.down > 1:
                    row_spans[column] = (cell, number + cell.down - 1)
                column += 1
        yield [placed.get(column, _EMPTY) for column in range(max(placed, default=-1) + 1)]


def _is_banner(row: list[_Cell]) -> bool:
    """One cell across the table: a title, or the name of a group of rows."""
    return all(cell is row[0] for cell in row)


def _is_header(row: list[_Cell]) -> bool:
    return not _is_banner(row) and all(cell.is_header or not cell.text for cell in row) and row[-1] is not _EMPTY


def _block(caption: str, grid: list[list[_Cell]]) -> Block:
    if len(grid) > 1 and _is_banner(grid[0]) and len(grid[0][0].text) <= _MAX_CAPTION:
        caption = " ".join(filter(None, (caption, grid.pop(0)[0].text)))
    depth = 0
    while depth < min(_MAX_HEADER_ROWS, len(grid) - 1) and _is_header(grid[depth]) and _may_be_header(grid, depth):
        depth += 1
    if not depth and _first_row_names_columns(grid):
        depth = 1
    header, body = grid[:depth], grid[depth:]
    columns = tuple(
        " ".join(dict.fromkeys(row[column].text for row in header if column < len(row) and row[column].text))
        for column in range(max(map(len, header), default=0))
    )
    rows = tuple(_texts(row, aligned=bool(columns)) for row in body)
    return Block(kind="table", text=caption, columns=columns, rows=rows)


def _may_be_header(grid: list[list[_Cell]], depth: int) -> bool:
    """A further header row needs a merged cell above it, or it is data set in header cells."""
    if not depth:
        return any(cell.is_header for cell in grid[0][1:])
    return any(cell.across > 1 or cell.down > 1 for cell in grid[depth - 1])


def _first_row_names_columns(grid: list[list[_Cell]]) -> bool:
    """Many tables set their header in ordinary cells: it shows as words above a column of numbers."""
    if len(grid) < 3 or len(grid[0]) < 3 or _is_banner(grid[0]):
        return False
    first, *rest = grid[:4]
    return any(
        cell.text
        and not any(map(str.isdigit, cell.text))
        and all(column < len(row) and any(map(str.isdigit, row[column].text)) for row in rest)
        for column, cell in enumerate(first)
    )


def _texts(row: list[_Cell], *, aligned: bool) -> tuple[str, ...]:
    if _is_banner(row):
        return (row[0].text,)
    return tuple(cell.text for n, cell in enumerate(row) if aligned or not n or cell is not row[n - 1])
