"""Rows of cells as blocks, wherever they come from: a CSV file, a sheet, or a table in Word or PowerPoint."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from opendeep.core.documents import Block
from opendeep.core.text import one_line

Cells = tuple[str, ...]

MAX_CAPTION = 120
_MAX_COLUMN_NAME = 48  # a passage shows no more of it
_ROWS_ABOVE_HEADER = 50
_MAX_LABELLED_LINES = 8
_ROWS_SAMPLED = 200


def grid_blocks(grid: Iterable[Sequence[str]]) -> Iterator[Block]:
    """One table, without empty rows and columns. A title above the header is its caption; more than that is text."""
    rows: list[Cells] = []
    after_gaps = set()
    for row in map(_trimmed, grid):
        if row:
            rows.append(row)
        else:
            after_gaps.add(len(rows))
    start = _header_index(rows, after_gaps)
    lines = [" ".join(filter(None, row)) for row in rows[:start]]
    if start is None:
        yield from (Block(text=line) for line in lines)
        return
    caption = " ".join(lines)
    if len(caption) > MAX_CAPTION:
        yield from (Block(text=line) for line in lines)
        caption = lines[0] if len(lines[0]) <= MAX_CAPTION else ""
    header, *body = _without_empty_columns(rows[start:])
    yield from (Block(text=name) for name in header if len(name) > _MAX_COLUMN_NAME)
    if records := tuple(row for row in body if row != header):  # an export may repeat it on each page
        yield Block(kind="table", text=caption, columns=header, rows=records)
    else:
        yield Block(text=" ".join(filter(None, (caption, *header))))


def _trimmed(row: Sequence[str]) -> Cells:
    cells = [one_line(cell) for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return tuple(cells)


def _filled(row: Cells) -> int:
    return len(row) - row.count("")


def _header_index(rows: list[Cells], after_gaps: set[int]) -> int | None:
    """The first row that reaches as far as most rows do and names most columns. None if this is no table."""
    sample = [row for row in rows[:_ROWS_SAMPLED] if _filled(row) > 1]
    if len(rows) < 2 or not sample:
        return None
    width, filled = (_mode(map(measure, sample)) for measure in (len, _filled))
    above = rows[: min(_ROWS_ABOVE_HEADER, len(rows) - 1)]
    fitting = [n for n, row in enumerate(above) if len(row) >= width and _filled(row) > max(1, filled / 2)]
    # Lines such as "Exported, 3 May" can be as wide as the table. They end at an empty row, which names follow.
    for before, n in pairwise(fitting[:_MAX_LABELLED_LINES]):
        if not _is_labelled(rows[before]):
            break
        if n in after_gaps and not _has_values(rows[n]):
            return n
    return next(iter(fitting), None)


def _has_values(row: Cells) -> bool:
    return any(character.isdigit() for cell in row for character in cell)


def _is_labelled(row: Cells) -> bool:
    return _filled(row) == 2 and (row[0].endswith(":") or _has_values(row))


def _mode(numbers: Iterable[int]) -> int:
    counts = Counter(numbers)
    return max(counts, key=lambda number: (counts[number], number))


def _without_empty_columns(rows: list[Cells]) -> list[Cells]:
    used = sorted({column for row in rows for column, cell in enumerate(row) if cell})
    if len(used) == used[-1] + 1:
        return rows
    return [tuple(row[column] for column in used if column < len(row)) for row in rows]
