"""The columns of a table that has no rules between them, and which columns each name in its header is for."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from opendeep.reading.formats.pdf.tables.lines import Line, Piece, rules_between
from opendeep.reading.formats.pdf.values import Rule

Places = dict[Piece, range]  # the columns that each piece stands in

_LINES_COMPARED = 4
_PERIOD = re.compile(r"\b(?:19|20)\d\d\b")


@dataclass(eq=False)
class Column:
    left: float
    right: float
    lines: set[int] = field(default_factory=set)  # those of the body that have something in it
    names: list[tuple[int, Piece]] = field(default_factory=list)  # with their lines in the header, lowest first

    def widen(self, left: float, right: float) -> None:
        self.left, self.right = min(self.left, left), max(self.right, right)

    def absorb(self, other: "Column") -> None:
        self.widen(other.left, other.right)
        self.lines |= other.lines
        self.names += other.names


def find_columns(header: Sequence[Line], body: Sequence[Line]) -> list[Column]:
    """Text that lines up with other text comes first, and narrow before wide. So merged cells meet their columns."""
    columns: list[Column] = []
    names = [piece for line in header for piece in line]
    fullest = sorted(body, key=len)[-_LINES_COMPARED:]
    entries = [
        (number, piece)
        for number, line in enumerate(body)
        if len(line) > 1 or line.has_values or any(name.overlaps(line.left, line.right) for name in names)
        for piece in line
        if not any(_covers_two(other, piece.span.left, piece.span.right) for other in fullest)
    ]
    counts = Counter(side for _, piece in entries for side in _sides(piece))

    def turn(entry: tuple[int, Piece]) -> tuple[bool, float]:
        return max(counts[side] for side in _sides(entry[1])) < 2, entry[1].span.right - entry[1].span.left

    for number, piece in sorted(entries, key=turn):
        met = [column for column in columns if piece.overlaps(column.left, column.right)]
        reach = (min([piece.span.left, *(c.left for c in met)]), max([piece.span.right, *(c.right for c in met)]))
        if not met:
            columns.append(Column(piece.span.left, piece.span.right, {number}))
        elif not _covers_two(names, *reach) and (len(met) == 1 or _never_meet(met)):
            met[0].absorb(Column(*reach, {number}))
            for other in met[1:]:
                met[0].absorb(other)
                columns.remove(other)
    columns.sort(key=lambda column: column.left)
    for number, line in reversed(list(enumerate(header))):
        is_last = number == len(header) - 1
        _name_columns(columns, line, number, header[:number], is_last=is_last)
        if is_last:
            _join_unnamed(
                columns,
                [
                    b
                    for a, b, c in zip(columns, columns[1:], columns[2:], strict=False)
                    if a.names and c.names and len(b.lines) < 3
                ],
            )
    if header:
        _join_unnamed(columns, columns)
    return columns


def _covers_two(pieces: Iterable[Piece], left: float, right: float) -> bool:
    """Whether the stretch overlaps two pieces that stand side by side."""
    met = [piece.span for piece in pieces if piece.overlaps(left, right)]
    return len(met) > 1 and min(span.right for span in met) < max(span.left for span in met)


def _sides(piece: Piece) -> Iterable[tuple[int, int]]:
    return enumerate(map(round, (piece.span.left, piece.span.centre, piece.span.right)))


def _never_meet(columns: Sequence[Column]) -> bool:
    """Whether no line has something in two of them, so that they may be one."""
    return sum(len(column.lines) for column in columns) == len(set().union(*(column.lines for column in columns)))


def _join_unnamed(columns: list[Column], among: list[Column]) -> None:
    """A total that is set further right, or a value over two columns, makes no column of its own."""
    for column in [column for column in among if not column.names]:
        n = columns.index(column)
        beside = [
            other for other in columns[max(n - 1, 0) : n + 2] if other is not column and _never_meet([column, other])
        ]
        if beside:
            min(beside, key=lambda other: max(other.left - column.right, column.left - other.right)).absorb(column)
            columns.remove(column)


def _name_columns(columns: list[Column], line: Line, number: int, above: Sequence[Line], *, is_last: bool) -> None:
    """Gives each piece to the columns that have no name yet. What is left over stands above other names."""
    named, loose = {column for column in columns if column.names}, []
    for piece in line:
        met = [column for column in columns if piece.overlaps(column.left, column.right)]
        if not met:
            loose.append(Column(piece.span.left, piece.span.right, names=[(number, piece)]))
        elif not named.intersection(met):
            for column in met:
                column.names.append((number, piece))
            if len(met) == 1:
                met[0].widen(piece.span.left, piece.span.right)
    # A name on the left of its cells need not overlap numbers on the right.
    merged = sorted([*columns, *loose], key=lambda column: column.left)
    for one, other in pairwise(merged):
        name, values = (one, other) if one in loose else (other, one)
        is_corner = values is merged[0] and any(other[0].overlaps(values.left, values.right) for other in above)
        if name in loose and not values.names and not is_corner:
            values.absorb(name)
            loose.remove(name)
    if is_last:
        columns += loose
        columns.sort(key=lambda column: column.left)


def place_of(piece: Piece, columns: Sequence[Column]) -> range:
    met = [n for n, column in enumerate(columns) if piece.overlaps(column.left, column.right)]
    if not met:
        met = [
            min(
                range(len(columns)),
                key=lambda n: max(columns[n].left - piece.span.right, piece.span.left - columns[n].right),
            )
        ]
    return range(met[0], met[-1] + 1)


def header_places(header: Sequence[Line], columns: Sequence[Column], across: Sequence[Rule], pitch: float) -> Places:
    """`pitch` is the distance between the rows of the body."""
    places: Places = {}
    for n, column in enumerate(columns):
        for _, piece in column.names:
            places[piece] = range(places.get(piece, range(n, n)).start, n + 1)
    corner_line = min((number for number, _ in columns[0].names), default=len(header) - 1)
    # If the first column's name stands higher than the lowest names, each of those has something above it.
    is_complete = corner_line < len(header) - 1
    for number, line in enumerate(header[:-1]):
        if not (upper := [piece for piece in line if piece not in places]):
            continue
        lowest = [column.names[0][0] if column.names else -1 for column in columns]
        free = [n for n, at in enumerate(lowest) if at > number and not (is_complete and at == corner_line)]
        # A name that is centred beside two rows of the header stands on a line between them.
        below = next((other for at, other in enumerate(header) if at > number and at != corner_line), header[-1])
        rules = rules_between(line, below, across)
        is_wrapped = not rules and below.baseline - line.baseline < min(0.87 * pitch, 1.5 * line.size)
        underlined = {piece: place for piece in upper if (place := _ruled_off(piece, line, rules, columns))}
        places |= {piece: place_of(piece, columns) for piece in upper} | underlined
        groups = [piece for piece in upper if piece not in underlined]
        for _, run in groupby(enumerate(free), lambda pair: pair[1] - pair[0]):
            numbers = [n for _, n in run]
            above = [piece for piece in groups if set(places[piece]) & set(numbers)]
            if above and (even := _even_groups(above, numbers, columns)):
                places |= even
            elif above and not is_wrapped:
                places |= _groups(above, numbers, columns, places, is_complete=is_complete)
    return places


def _ruled_off(piece: Piece, line: Line, rules: Sequence[Rule], columns: Sequence[Column]) -> range | None:
    """The columns over a short rule that underlines only this piece."""
    for rule in rules:
        if [other for other in line if other.overlaps(rule.start, rule.end)] == [piece] and rule.start > columns[
            0
        ].right:
            under = [n for n, column in enumerate(columns) if rule.start < (column.left + column.right) / 2 < rule.end]
            if under:
                return range(under[0], under[-1] + 1)
    return None


def _even_groups(pieces: list[Piece], free: list[int], columns: Sequence[Column]) -> Places:
    """If the names below repeat once for each piece, as Inflow and Outflow do under each year."""
    names = [columns[n].names[-1][1].text for n in free]
    for period in range(2, len(free) // 2 + 1) if len(pieces) > 1 else ():
        for start in range(len(free) - period * len(pieces) + 1):
            if (
                names[start : start + period * len(pieces)] == names[start : start + period] * len(pieces)
                and len(set(names[start : start + period])) > 1
            ):
                firsts = range(free[start], free[-1] + 1, period)
                even = {piece: range(first, first + period) for piece, first in zip(pieces, firsts, strict=False)}
                if all(_distance(piece, place, columns) < piece.span.size * 6 for piece, place in even.items()):
                    return even
    return {}


def _distance(piece: Piece, place: range, columns: Sequence[Column]) -> float:
    return max(columns[place[0]].left - piece.span.right, piece.span.left - columns[place[-1]].right, 0)


def _groups(
    pieces: list[Piece], free: list[int], columns: Sequence[Column], met: Places, *, is_complete: bool
) -> Iterator[tuple[Piece, range]]:
    """Each piece gets the columns that it is centred over, or those from the one that it starts or ends with."""
    may_spread = is_complete or all(_PERIOD.search(piece.text) for piece in pieces)
    if (
        may_spread
        and all(abs(piece.span.left - columns[met[piece][0]].left) < 1 for piece in pieces)
        and (not is_complete or met[pieces[0]][0] == free[0])
    ):
        starts = [met[piece][0] for piece in pieces]
        yield from (
            (piece, range(start, end))
            for piece, start, end in zip(pieces, starts, [*starts[1:], free[-1] + 1], strict=True)
            if end > start
        )
        return
    if (
        is_complete
        and met[pieces[-1]][-1] == free[-1]
        and all(abs(piece.span.right - columns[met[piece][-1]].right) < 1 for piece in pieces)
    ):
        ends = [met[piece][-1] + 1 for piece in pieces]
        yield from (
            (piece, range(start, end))
            for piece, start, end in zip(pieces, [free[0], *ends], ends, strict=False)
            if end > start
        )
        return
    first = free[0]
    for piece, following in zip(pieces, [*pieces[1:], None], strict=True):
        own = met[piece]
        last = free[-1] if following is None else max(own[-1], met[following][0] - 1)
        starts = [min(first, own[0])] if is_complete else list(range(min(first, own[0]), own[0] + 1))
        ends = (
            [max(last, own[-1])] if is_complete and following is None else list(range(own[-1], max(last, own[-1]) + 1))
        )
        options = [range(start, end + 1) for start in starts for end in ends]
        best = min(
            options, key=lambda place: (max(_off_centre(piece, place, columns), 0.4 * piece.span.size), -len(place))
        )
        first = best.stop
        yield piece, best


def _off_centre(piece: Piece, place: range, columns: Sequence[Column]) -> float:
    """The cells' edges are not known. Text may stand at their left, at their right or in their middle."""
    first, last = columns[place[0]], columns[place[-1]]
    padding = piece.span.size
    lefts = [first.left, columns[place[0] - 1].right + padding] if place[0] else [first.left]
    rights = [last.right, columns[place.stop].left - padding] if place.stop < len(columns) else [last.right]
    edges = ((lefts[0], rights[0], 0), (lefts[-1], rights[0], 0.3), (lefts[0], rights[-1], 0.3))
    return min(abs((left + right) / 2 - piece.span.centre) + doubt * padding for left, right, doubt in edges)
