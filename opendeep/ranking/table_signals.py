"""Ranking signals for table rows. The right row ("the largest", "the next") may share no word with the query."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from opendeep.core.documents import Block
from opendeep.ranking.pages import Page
from opendeep.ranking.question_types import ASKS_FOR_NEIGHBOUR, COMPARES
from opendeep.ranking.terms import Floats, Terms

_NAMES = ("is_row", "table_terms", "table_compared", "row_beside_match", "row_at_edge", "row_extreme")
_NUMBER = re.compile(r"[-−]?\d[\d,]{0,20}(?:\.\d{1,9})?")
_MIN_ROWS_TO_COMPARE = 3


def table_signals(
    query: str, terms: Terms, pages: Sequence[Page], has: np.ndarray, weights: Floats
) -> dict[str, Floats]:
    """`has` says by chunk and term whether the term stands in the chunk."""
    found = {name: np.zeros(len(has)) for name in _NAMES}
    tables = list(_tables(pages))
    in_columns = terms.count([name for table, *_ in tables for name in table.columns]) > 0
    weights_by_page = [terms.within_page(weights, page.document.title) for page in pages] if tables else []
    is_comparison, wants_neighbour = bool(COMPARES.search(query)), bool(ASKS_FOR_NEIGHBOUR.search(query))
    for table, page, positions, rows in tables:
        named, in_columns = in_columns[: len(table.columns)], in_columns[len(table.columns) :]
        page_weights = weights_by_page[page]
        in_rows = has[positions]
        match = in_rows @ (page_weights / np.maximum(1, in_rows.sum(axis=0)))
        match_share = match / (match.max() or 1)
        beside = np.maximum(np.append(match_share[1:], 0), np.append(0, match_share[:-1]))
        named_columns = np.flatnonzero(named.any(axis=1)).tolist()
        values = {
            "is_row": 1.0,
            "table_terms": (in_rows.any(axis=0) | named.any(axis=0)) @ page_weights,
            "table_compared": (is_comparison or wants_neighbour) and len(rows) >= _MIN_ROWS_TO_COMPARE,
            "row_beside_match": beside * wants_neighbour,
            "row_at_edge": _at_edge(len(rows)) * (1.0 if is_comparison else 0.3),
            "row_extreme": _extremes(table, rows, named_columns) if is_comparison else 0,
        }
        for name, value in values.items():
            found[name][positions] = value
    return found


def _tables(pages: Sequence[Page]) -> Iterator[tuple[Block, int, list[int], list[int]]]:
    """Each table with its page's number, its rows' positions among all chunks, and their numbers in the table."""
    offset = 0
    for number, page in enumerate(pages):
        rows = [(chunk.block, offset + n, chunk.row) for n, chunk in enumerate(page.chunks) if chunk.row is not None]
        for block, group in groupby(rows, lambda row: row[0]):
            members = list(group)
            yield page.document.blocks[block], number, [row[1] for row in members], [row[2] for row in members]
        offset += len(page.chunks)


def _at_edge(count: int) -> Floats:
    """Tables are mostly sorted by rank or time, and often end in a total."""
    numbers = np.arange(count)
    closeness: Floats = np.maximum(0.6**numbers, 0.8 * 0.6 ** numbers[::-1])
    return closeness


def _extremes(table: Block, rows: list[int], named_columns: list[int]) -> Floats:
    """Marks the rows with the largest and smallest numbers in the columns that the query names."""
    marks = np.zeros(len(rows))
    for column in named_columns:
        numbers = {n: value for n, row in enumerate(rows) if (value := _number(table.rows[row], column)) is not None}
        if len(numbers) >= max(_MIN_ROWS_TO_COMPARE, len(rows) / 2):
            order = sorted(numbers, key=numbers.__getitem__)
            for n, mark in ((order[-1], 1), (order[-2], 0.6), (order[0], 0.8)):  # the largest may be a total
                marks[n] = max(marks[n], mark)
    return marks


def _number(cells: tuple[str, ...], column: int) -> float | None:
    match = _NUMBER.search(cells[column]) if column < len(cells) else None
    return float(match[0].replace(",", "").replace("−", "-")) if match else None
