"""What is found on a page, by pdfium or by OCR. Measures are in points, from the upper left corner of upright text.

A page that is written from right to left is mirrored, so that its lines and tables start on the left too.
"""

from typing import NamedTuple

HYPHEN = "\ufffe"  # pdfium's mark for one at the end of a line


class Span(NamedTuple):
    """Words on one line, with no wide gap and no rule between them. The text may hold the marks of `inline`."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    is_bold: bool = False
    is_mono: bool = False

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2

    @property
    def middle(self) -> float:
        return self.baseline - 0.3 * self.size


class Rule(NamedTuple):
    """A straight line, or the edge of a shaded area."""

    place: float  # its height if it runs across the page, else its distance from the left
    start: float
    end: float
    is_shade: bool = False


class PageContent(NamedTuple):
    height: float
    spans: list[Span]  # in the order in which they are drawn, which is mostly that of reading
    across: list[Rule]  # sorted
    down: list[Rule]
    comments: list[str]
    needs_ocr: bool = False
    is_cut: bool = False


def turned_upright(turns: int, left: float, bottom: float, right: float, top: float) -> tuple[float, ...]:
    """The matrix from a PDF page's own coordinates to ours, if its text is turned so many quarters to the left."""
    return (
        (1, 0, 0, -1, -left, top),
        (0, 1, 1, 0, -bottom, -left),
        (-1, 0, 0, 1, right, -bottom),
        (0, -1, -1, 0, top, right),
    )[turns]


def moved(matrix: tuple[float, ...], x: float, y: float) -> tuple[float, float]:
    a, b, c, d, e, f = matrix
    return a * x + c * y + e, b * x + d * y + f


def moved_box(matrix: tuple[float, ...], left: float, bottom: float, right: float, top: float) -> tuple[float, ...]:
    """Its left, top, right and bottom."""
    (x0, y0), (x1, y1) = moved(matrix, left, bottom), moved(matrix, right, top)
    return min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)
