"""Accuracy against what a question took: results are sorted by each measure and cut into a few equal bands."""

from collections.abc import Callable, Sequence
from itertools import groupby

from opendeep.core.usage import Usage
from opendeep.evaluation.statistics import Graded, Slice, accuracy

_MAX_BANDS = 5
_MIN_IN_A_BAND = 8
_MEASURES: dict[str, Callable[[Usage], float | None]] = {
    "Cost (cents)": lambda usage: usage.dollars and 100 * usage.dollars,
    "Searches": lambda usage: usage.searches,
    "Tokens": lambda usage: usage.tokens,
    "Latency (seconds)": lambda usage: usage.seconds,
}


def plots(rows: Sequence[Graded]) -> dict[str, list[Slice]]:
    """A measure that is unknown, as the cost may be, has no bands."""
    return {title: _bands(rows, measure) for title, measure in _MEASURES.items()}


def _bands(rows: Sequence[Graded], measure: Callable[[Usage], float | None]) -> list[Slice]:
    measured = [(value, row) for row in rows if (value := measure(row.result.usage)) is not None]
    measured.sort(key=lambda pair: pair[0])
    size = len(measured) / max(1, min(_MAX_BANDS, len(measured) // _MIN_IN_A_BAND))
    bands: list[list[tuple[float, Graded]]] = []
    for _, equal in groupby(measured, key=lambda pair: _brief(pair[0])):  # what reads as one value stays in one band
        if not bands or len(bands[-1]) >= size:
            bands.append([])
        bands[-1] += equal
    return [
        Slice("–".join(dict.fromkeys((_brief(band[0][0]), _brief(band[-1][0])))), len(band), score)
        for band in bands
        if (score := accuracy(row for _, row in band))
    ]


def _brief(value: float) -> str:
    """Two significant digits."""
    rounded = float(f"{value:.2g}")
    return f"{rounded / 1000:g}k" if rounded >= 1000 else f"{rounded:g}"
