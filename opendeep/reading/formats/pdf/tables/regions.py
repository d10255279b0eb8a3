"""The stretches of a page that may be tables without drawn cells: lines that each have several pieces."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from opendeep.reading.formats.pdf.tables.lines import CAPTION, Line, Piece, is_ruled_between, lines_of, usual_pitch
from opendeep.reading.formats.pdf.values import PageContent

# As shares of the type's size:
_MAX_GAP = 4.2
_MAX_LEADING = 1.55
_MAX_GAP_IN_HEADER = 2.4
_MAX_GROUP_NAME = 24
_MAX_CELL_LINES = 12
_MIN_PROSE_LINES = 10
_MARGIN = 0.12  # of the page's height


def regions(page: PageContent, pieces: list[Piece]) -> Iterator[list[Line]]:
    for flow in _flows(pieces):
        lines = _without_margins(lines_of(flow), page.height)
        done = 0
        for first, last in _runs(lines):
            for start, end in _split_at_headers(lines, first, last):
                start, done = _with_upper_lines(lines, start, done, page), _with_lower_lines(lines, start, end, page)
                yield lines[start:done]


def _is_prose(piece: Piece) -> bool:
    return piece.span.right - piece.span.left > 11 * piece.span.size


def _flows(pieces: list[Piece]) -> Iterator[list[Piece]]:
    """The page's columns. One starts where the drawing jumps up and right, past many lines of prose or rows."""
    jumps = [
        n
        for n, (a, b) in enumerate(pairwise(pieces), 1)
        if a.span.baseline - b.span.baseline > _MIN_PROSE_LINES * b.span.size
    ]
    start = 0
    for jump, end in pairwise([*jumps, len(pieces)]):
        top, left = pieces[jump].span.baseline, min(piece.span.left for piece in pieces[jump : min(end, jump + 6)])
        passed = [piece for piece in pieces[start:jump] if piece.span.baseline >= top and piece.span.right < left]
        has_prose = max(sum(map(_is_prose, side)) for side in (passed, pieces[jump:end])) >= _MIN_PROSE_LINES
        has_rows = (
            sum(a.span.baseline == b.span.baseline and a.order + 1 == b.order for a, b in pairwise(passed))
            >= _MIN_PROSE_LINES
        )
        if passed and (has_prose or has_rows):
            yield pieces[start:jump]
            start = jump
    yield pieces[start:]


def is_in_margin(baseline: float, height: float) -> bool:
    return not _MARGIN * height < baseline < (1 - _MARGIN) * height


def _without_margins(lines: list[Line], height: float) -> list[Line]:
    """A running head or foot stands apart from the lines beside it."""

    def is_apart(outer: Line, inner: Line, next_inner: Line) -> bool:
        gap, usual = abs(outer.baseline - inner.baseline), abs(inner.baseline - next_inner.baseline)
        return is_in_margin(outer.baseline, height) and gap > max(1.7 * usual, 2.5 * outer.size)

    if len(lines) < 3:
        return lines
    return lines[is_apart(*lines[:3]) : len(lines) - is_apart(*lines[:-4:-1])]


def _crosses(line: Line, row: Line) -> bool:
    return sum(line[0].overlaps(piece.span.left, piece.span.right) for piece in row) > 1


def _runs(lines: Sequence[Line]) -> Iterator[tuple[int, int]]:
    """From one line of several pieces to the last that follows closely, with only cells' further lines between them."""
    first = last = -1
    for number, line in enumerate(lines):
        if first >= 0:
            before = lines[number - 1]
            is_near = line.baseline - before.baseline <= _MAX_GAP * min(line.size, before.size)
            is_alike = len(line) == 1 or 0.72 < line.size / lines[last].size < 1.35
            is_cell = len(line) > 1 or not (
                CAPTION.match(line.text)
                or (_crosses(line, lines[last]) and (last > first or _is_prose(line[0])))
                or line.size > 1.15 * lines[last].size
            )
            if not (is_near and is_alike and is_cell and number - last <= _MAX_CELL_LINES):
                yield first, last + 1
                first = -1
        if len(line) > 1:
            first, last = number if first < 0 else first, number
    if first >= 0:
        yield first, last + 1


def _split_at_headers(lines: Sequence[Line], first: int, end: int) -> Iterator[tuple[int, int]]:
    rows = [n for n in range(first, end) if len(lines[n]) > 1]
    pitch, start, has_body = usual_pitch([lines[n] for n in rows]), first, False
    for before, number in pairwise(rows[:-1]):
        line, above = lines[number], lines[before]
        has_body |= above.has_values or (lines[start].is_bold and not above.is_bold)
        if has_body and not line.has_values:
            is_apart = line.baseline - above.baseline > 1.45 * pitch
            numbers = [piece for other in lines[number + 1 : number + 4] for piece in other[1:] if piece.is_value]
            names = [piece for piece in line[1:] if any(piece.overlaps(n.span.left, n.span.right) for n in numbers)]
            is_named_alike = line[0].text == lines[start][0].text and lines[before][0].text != line[0].text
            if (line.is_bold and not above.is_bold) or (is_apart and names) or (is_named_alike and names):
                yield start, before + 1
                start, has_body = number, False
    yield start, end


def _with_upper_lines(lines: Sequence[Line], start: int, limit: int, page: PageContent) -> int:
    """A header's first line may have one piece only."""
    row = max(lines[start : start + 3], key=len)
    for number in range(start - 1, max(limit, start - 3) - 1, -1):
        line, below = lines[number], lines[number + 1]
        if (
            below.baseline - line.baseline > _MAX_GAP_IN_HEADER * line.size
            or line.size > 1.1 * row.size
            or line.right > row.right + 4 * row.size
            or CAPTION.match(line.text)
            or (_is_prose(line[0]) and line.text.endswith((".", ":")))
            or line[0].span.right - line.left > _MAX_GROUP_NAME * line.size
            or (
                line.left < row[0].span.right
                and not (below.baseline - line.baseline < 0.85 * line.size and len(line) == 1)
            )
            or (
                is_ruled_between(line, below, page.across, row.left, row.right)
                and below.left <= row[0].span.right
                and not line.is_bold
            )
        ):
            break
        start = number
    return start


def _with_lower_lines(lines: Sequence[Line], start: int, end: int, page: PageContent) -> int:
    """The further lines of the last row's cells."""
    rows = [line for line in lines[start:end] if len(line) > 1]
    row, pitch, first = rows[-1], usual_pitch(rows), min(rows, key=lambda line: line.left)[0].span
    widest = max((below.baseline - above.baseline for above, below in pairwise(lines[start:end])), default=0)

    def is_in_cell(pair: tuple[Line, Line]) -> bool:
        above, line = pair
        gap = line.baseline - above.baseline
        if len(line) > 1 or abs(line.size - row.size) > 0.5:
            return False
        if line.has_values and gap < 1.1 * widest:  # a row of its own
            return first.right < line.left < max(other.right for other in rows) + line.size
        if gap > _MAX_LEADING * line.size or _crosses(line, row):
            return False
        is_further = line.left > first.right or line.text[:1].islower() or gap < 0.87 * pitch
        return is_further and not is_ruled_between(above, line, page.across, row.left, row.right)

    return end + len(list(takewhile(is_in_cell, pairwise(lines[end - 1 : end + _MAX_CELL_LINES]))))
