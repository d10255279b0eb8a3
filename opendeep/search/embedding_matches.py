"""Lets the chunks that embeddings found compete with those that have the query's words."""

from collections.abc import Sequence

import numpy as np

from opendeep.index.embeddings import EmbeddingMatch
from opendeep.ranking.chunking import Chunk, split
from opendeep.ranking.pages import Page

_SHARE = 0.3  # of the total probability, before reranking


def with_embedding_matches(page: Page, matches: Sequence[EmbeddingMatch]) -> Page:
    """Restores the matched chunks, since `prepare` keeps only those parts of a long document that have query words."""
    skipped, start = set(), 0
    for number, block in enumerate(page.document.blocks):
        end = start + len(block.full_text)
        if block.kind != "heading" and not any(match.start < end and start < match.end for match in matches):
            skipped.add(number)
        start = end + 2
    matched = [chunk for chunk in split(page.document, skipped) if any(_overlap(chunk, match) for match in matches)]
    added = [chunk for chunk in matched if not any(_overlap(chunk, other) for other in page.chunks)]
    chunks = sorted([*page.chunks, *added], key=lambda chunk: chunk.start)
    shares = np.zeros(len(chunks))
    for match in matches:
        if places := [n for n, chunk in enumerate(chunks) if _overlap(chunk, match)]:
            shares[places] += _SHARE * match.score / len(places)
    return page._replace(chunks=chunks, prior=shares)


def _overlap(chunk: Chunk, other: Chunk | EmbeddingMatch) -> bool:
    return chunk.start < other.end and other.start < chunk.end
