"""Cheap ranking signals: each gives one number per chunk."""

import re
from collections.abc import Sequence

import numpy as np

from opendeep.core.documents import row_text
from opendeep.ranking.chunking import Chunk
from opendeep.ranking.pages import Page
from opendeep.ranking.question_types import WANTED
from opendeep.ranking.table_signals import table_signals
from opendeep.ranking.terms import Floats, Terms, bm25, rarity

_NEAR, _AROUND = 200, 1500  # characters over which a term's effect fades
_SHINGLE = 16


def signals(query: str, terms: Terms, pages: Sequence[Page]) -> dict[str, Floats]:
    """Over the chunks of all pages, in order. Pages come best first, and each has a chunk."""
    chunks = [chunk for page in pages for chunk in page.chunks]
    sizes = [len(page.chunks) for page in pages]
    page_of = np.repeat(np.arange(len(pages)), sizes)
    lengths = np.array([len(chunk.text) for chunk in chunks], float)
    counts = terms.count([chunk.text for chunk in chunks])
    in_title = terms.count([page.document.title for page in pages]) > 0
    in_context = _count_distinct(terms, [_context(page, chunk) for page in pages for chunk in page.chunks]) > 0
    weights = rarity(np.vstack([counts + in_context, in_title]))
    has = counts > 0
    positions = np.concatenate([np.arange(size) for size in sizes])
    is_direct = np.array([page.is_direct for page in pages])[page_of]
    # An answer box may hold no word of the query, only its answer.
    has_or_inherits = has | in_context | in_title[page_of] | (is_direct & (positions == 0))[:, None]

    # Far apart from page to page, so that no term reaches across.
    middles = np.array([chunk.start for chunk in chunks]) + lengths / 2 + page_of * 1e9
    distances = _distances(has, middles)
    found = {
        "bm25": bm25(counts, lengths, weights),
        # The share of the query that stands in the chunk or its headings, then also near it, then further off.
        "covered": has_or_inherits @ weights,
        "near": np.maximum(np.exp(-distances / _NEAR), has_or_inherits) @ weights,
        "around": np.maximum(np.exp(-distances / _AROUND), has_or_inherits) @ weights,
        "wanted_kind": _has_wanted_kind(query, chunks),
        "length": np.log(lengths / 200),
        "opening": np.exp(-positions / 3),
        "page_rank": np.log1p(page_of),
        "page_size": np.log(sizes)[page_of],
        "title": (in_title @ weights)[page_of],
        "in_snippet": np.concatenate([_snippet_overlap(page) for page in pages]),
        "is_direct": is_direct.astype(float),
    }
    return found | table_signals(query, terms, pages, has, weights)


def _context(page: Page, chunk: Chunk) -> str:
    block = page.document.blocks[chunk.block]
    table = (block.text, row_text(block.columns)) if block.kind == "table" else ()
    return " ".join((*chunk.headings, *table, chunk.label))


def _count_distinct(terms: Terms, texts: list[str]) -> Floats:
    numbers: dict[str, int] = {}
    which = [numbers.setdefault(text, len(numbers)) for text in texts]
    return terms.count(list(numbers))[which]


def _distances(has: np.ndarray, middles: Floats) -> Floats:
    """By chunk and term: how far it is to the nearest chunk that has the term."""
    here = middles[:, None]
    before = np.maximum.accumulate(np.where(has, here, -np.inf), axis=0)
    after = np.minimum.accumulate(np.where(has, here, np.inf)[::-1], axis=0)[::-1]
    distances: Floats = np.minimum(here - before, after - here)
    return distances


def _snippet_overlap(page: Page) -> Floats:
    """The share of the search service's snippet that stands in each chunk."""
    snippet = "" if page.is_snippet else " ".join(page.snippet[:500].split())
    shingles = [snippet[n : n + _SHINGLE] for n in range(0, len(snippet) - _SHINGLE + 1, _SHINGLE)]
    shared = [sum([shingle in chunk.text for shingle in shingles]) for chunk in page.chunks]
    return np.array([count / (len(shingles) or 1) for count in shared], float)


def _has_wanted_kind(query: str, chunks: list[Chunk]) -> Floats:
    """Whether the chunk has a date, number or name that the query lacks, if the query asks for one."""
    if not (pattern := next((pattern for asks, pattern in WANTED if asks.search(query)), None)):
        return np.zeros(len(chunks))
    given = set(re.findall(pattern, query))
    return np.array([not given.issuperset(pattern.findall(chunk.text)) for chunk in chunks], float)
