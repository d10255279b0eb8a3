"""Where a query's words stand in a passage, so that a long one can be skimmed."""

import re
from itertools import groupby

from opendeep.core.text import UNSPACED
from opendeep.search.finder import terms_of

_PIECE = re.compile(f"[^\\W{UNSPACED}]+|.", re.DOTALL)


def highlighted(text: str, query: str) -> list[tuple[str, bool]]:
    """All of the text, in pieces that are or are not words of the query."""
    pieces = _PIECE.findall(text)
    matches = terms_of(query, [text]).count(pieces).sum(axis=1) > 0
    runs = groupby(zip(pieces, matches, strict=True), key=lambda pair: pair[1])
    return [("".join(piece for piece, _ in run), bool(is_match)) for is_match, run in runs]
