"""Each chunk's probability of holding the answer: from cheap signals first, then from a reranker on a shortlist."""

from collections.abc import Mapping, Sequence

import numpy as np

from opendeep.ranking.terms import Floats

# Each is the signal's effect on the log-probability. docs/benchmarks.md says how they were chosen.
WEIGHTS = {
    "bm25": 1.5,
    "covered": 2.0,
    "near": 6.0,
    "around": 5.0,
    "wanted_kind": 2.5,
    "length": 0.6,
    "opening": 0.5,
    "page_rank": -1.4,
    "page_size": -0.5,
    "title": 2.0,
    "in_snippet": 0.5,
    "is_direct": 1.0,
    "is_row": 1.5,
    "table_terms": 2.0,
    "table_compared": 1.5,
    "row_beside_match": 3.0,
    "row_at_edge": 2.0,
    "row_extreme": 2.0,
}
_LEXICAL_WEIGHT, _RERANKER_WEIGHT = 0.6, 0.4
_USUAL_SPREAD_OF_LOGITS = 4


def lexical_scores(signals: Mapping[str, Floats]) -> Floats:
    return _softmax(np.sum([weight * signals[name] for name, weight in WEIGHTS.items()], axis=0))


def shortlist(scores: Floats, max_chunks: int, share: float) -> list[int]:
    """The likeliest chunks, and no more of them than it takes to cover this share of the probability."""
    order = np.argsort(-scores, kind="stable")[:max_chunks]
    return [int(n) for n in order[: int(np.searchsorted(np.cumsum(scores[order]), share)) + 1]]


def reranked(scores: Floats, shortlisted: list[int], logits: Sequence[float]) -> Floats:
    """Redistributes the shortlist's probability by the lexical and the reranker's scores."""
    before = scores[shortlisted]
    combined = _LEXICAL_WEIGHT * np.log(before + 1e-300) + _RERANKER_WEIGHT * np.array(logits)
    after = scores.copy()
    after[shortlisted] = before.sum() * _softmax(combined)
    return after


def as_logits(scores: Sequence[float]) -> list[float]:
    """Scores on an unknown scale, spread like a cross-encoder's."""
    given = np.array(scores)
    return list((given - given.mean()) / (given.std() or 1) * _USUAL_SPREAD_OF_LOGITS)


def _softmax(values: Floats) -> Floats:
    powers: Floats = np.exp(values - values.max())
    return powers / float(powers.sum())
