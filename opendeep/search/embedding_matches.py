"""Lets what was found by its meaning compete with what has the query's words."""

from collections.abc import Sequence

import numpy as np

from opendeep.index.embeddings import Lead
from opendeep.ranking.chunking import Piece, split
from opendeep.ranking.pages import Page

_SHARE = 0.3  # of all the chance, before reranking


def with_leads(page: Page, leads: Sequence[Lead]) -> Page:
    """Puts back what they point to: a long document is thinned out to the parts that have words of the query."""
    skipped, start = set(), 0
    for number, block in enumerate(page.document.blocks):
        end = start + len(block.full_text)
        if block.kind != "heading" and not any(lead.start < end and start < lead.end for lead in leads):
            skipped.add(number)
        start = end + 2
    led = [piece for piece in split(page.document, skipped) if any(_overlap(piece, lead) for lead in leads)]
    added = [piece for piece in led if not any(_overlap(piece, other) for other in page.pieces)]
    pieces = sorted([*page.pieces, *added], key=lambda piece: piece.start)
    shares = np.zeros(len(pieces))
    for lead in leads:
        if places := [n for n, piece in enumerate(pieces) if _overlap(piece, lead)]:
            shares[places] += _SHARE * lead.chance / len(places)
    return page._replace(pieces=pieces, prior=shares)


def _overlap(piece: Piece, other: Piece | Lead) -> bool:
    return piece.start < other.end and other.start < piece.end
