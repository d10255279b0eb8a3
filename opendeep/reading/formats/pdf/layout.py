"""Rebuilds a PDF's headings and paragraphs from its lines."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from opendeep.core.documents import Block
from opendeep.core.text import UNSPACED, one_line

_HEADING_SCALE = 1.18
_TITLE_SCALE = 1.6
_MAX_HEADING = 150
_PARAGRAPH_GAP = 1.35  # of the usual distance between lines
_SHORT_LINE = 4  # letter heights that it ends before its neighbour
_BROKEN_WORD = re.compile("[\x02\ufffe]")  # pdfium's marks for a hyphen at the end of a line
_BULLET = re.compile(r"[•▪●◦‣*–-] |\(?\d{1,2}[.)] ")
_SENTENCE_END = re.compile(r"""[.!?:。！？]["')”]?$""")
_BREAK_WITHOUT_SPACE = re.compile(f"(?<=[{UNSPACED}，。、；])\n(?=[{UNSPACED}])")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})


class Line(NamedTuple):
    """Measures are in points, from the page's lower left corner. Lines joined by a hyphen arrive as one."""

    text: str
    right: float
    first_bottom: float
    last_bottom: float
    height: float


def blocks_of(pages: Sequence[Sequence[Line]]) -> tuple[Block, ...]:
    heights: Counter[float] = Counter()
    for lines in pages:
        for line in lines:
            heights[round(line.height, 1)] += len(line.text)
    body_height = max(heights, key=heights.__getitem__, default=0) or 1
    blocks = (
        _block(paragraph, number, body_height) for number, lines in enumerate(pages, 1) for paragraph in _group(lines)
    )
    return tuple(block for block in blocks if block.text)


def _group(lines: Sequence[Line]) -> Iterator[Sequence[Line]]:
    spacings = [spacing for above, below in pairwise(lines) if (spacing := _line_spacing(above, below)) > 0]
    usual_spacing = min(median(spacings), 2.2) if spacings else 1
    start = 0
    for end in range(1, len(lines) + 1):
        if end == len(lines) or _is_paragraph_break(lines[end - 1], lines[end], usual_spacing):
            yield lines[start:end]
            start = end


def _line_spacing(above: Line, below: Line) -> float:
    return (above.last_bottom - below.first_bottom) / max(below.height, 1)


def _is_paragraph_break(above: Line, below: Line, usual_spacing: float) -> bool:
    """Whether a paragraph ends between the two lines."""
    if max(above.height, below.height) > _HEADING_SCALE * min(above.height, below.height) or _BULLET.match(below.text):
        return True
    if below.text[0].islower():
        return False
    spacing = _line_spacing(above, below)
    if spacing > _PARAGRAPH_GAP * usual_spacing:
        return True
    is_short = below.right - above.right > _SHORT_LINE * above.height
    return bool(_SENTENCE_END.search(above.text)) and (is_short or spacing < 0)


def _block(lines: Sequence[Line], page: int, body_height: float) -> Block:
    joined = _BREAK_WITHOUT_SPACE.sub("", "\n".join(line.text for line in lines))
    text = one_line(_BROKEN_WORD.sub(_rejoin_word, joined).translate(_LIGATURES))
    scale = lines[0].height / body_height
    if scale >= _HEADING_SCALE and len(text) <= _MAX_HEADING and not text.endswith((".", "。")):
        return Block(text=text, kind="heading", level=1 if scale >= _TITLE_SCALE else 2, page=page)
    return Block(text=text, page=page)


def _rejoin_word(mark: re.Match[str]) -> str:
    """The hyphen belongs to the word if a capital or a digit follows it."""
    return "" if mark.string[mark.end() : mark.end() + 1].islower() else "-"
