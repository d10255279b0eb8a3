"""Reciprocal rank fusion of the hits of several sources and queries, which decides what pages are read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from opendeep.core.evidence import Hit
from opendeep.core.urls import host_of, is_file_url, page_key
from opendeep.ranking.terms import Terms, rarity

_RANK_DAMPING = 2  # small, because the lists are short and their order is good
_WORDS_WEIGHT = 0.2
_SAME_HOST = 0.8  # for each better page from the same host


def fuse(rankings: Sequence[Sequence[Hit]], terms: Terms) -> list[Hit]:
    """Each page once, best first. Direct answers are not pages, and are left out."""
    hits: dict[str, Hit] = {}
    scores: dict[str, float] = {}
    for ranking in rankings:
        ranks: dict[str, int] = {}
        for hit in ranking:
            if not hit.direct:
                key = page_key(hit.url)
                hits[key] = _merged(hits[key], hit) if key in hits else hit
                ranks.setdefault(key, len(ranks))
        for key, rank in ranks.items():
            scores[key] = scores.get(key, 0) + 1 / (_RANK_DAMPING + rank)
    counts = terms.count([f"{hit.title} {hit.snippet}" for hit in hits.values()])
    for key, coverage in zip(hits, (counts > 0) @ rarity(counts), strict=True):
        scores[key] += _WORDS_WEIGHT * coverage
    seen: Counter[str] = Counter()
    for key in sorted(scores, key=lambda key: -scores[key]):
        host = key if is_file_url(hits[key].url) else host_of(hits[key].url)
        scores[key] *= _SAME_HOST ** seen[host]
        seen[host] += 1
    return [hits[key] for key in sorted(scores, key=lambda key: -scores[key])]


def _merged(first: Hit, other: Hit) -> Hit:
    return replace(
        first,
        title=first.title or other.title,
        snippet=first.snippet or other.snippet,
        date=first.date or other.date,
        text=first.text or other.text,
    )
