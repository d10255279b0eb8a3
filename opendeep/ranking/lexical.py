"""Each chunk's probability of holding the answer, from words alone: all chunks cheaply, and the best more closely."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from opendeep.ranking.candidates import closer_signals
from opendeep.ranking.pages import Page
from opendeep.ranking.signals import signals
from opendeep.ranking.terms import Floats, Terms

FITTED_WEIGHTS = Path(__file__).with_name("weights.json")  # of the closer signals, from benchmarks/fit_ranker.py
_CANDIDATES = 96
FEW_TOKENS = 600  # up to this budget, the order of the very best chunks decides what is shown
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
    "is_back_matter": -2.0,
    "is_row": 1.5,
    "table_terms": 2.0,
    "table_compared": 1.5,
    "row_beside_match": 3.0,
    "row_at_edge": 2.0,
    "row_extreme": 2.0,
}


def lexical_scores(
    query: str, terms: Terms, pages: Sequence[Page], tokens: float, weights: Mapping[str, float] | None = None
) -> Floats:
    """Over the chunks of all pages, in order. `tokens` is how much of them will be shown."""
    scores, chosen, found = first_pass(query, terms, pages)
    fitted = scores.copy()
    fitted[chosen] = scores[chosen].sum() * _probabilities(found, weights or _fitted_weights())
    # The fit is for the very best chunks. Further down, two opinions miss less than one.
    return fitted if tokens <= FEW_TOKENS else (fitted + scores) / 2


def cheap_scores(found: Mapping[str, Floats]) -> Floats:
    return _probabilities(found, WEIGHTS)


def first_pass(query: str, terms: Terms, pages: Sequence[Page]) -> tuple[Floats, list[int], dict[str, Floats]]:
    """The cheap scores, the chunks that they put first, and those chunks' closer signals."""
    found = signals(query, terms, pages)
    scores = cheap_scores(found)
    chosen = np.argsort(-scores, kind="stable")[:_CANDIDATES].tolist()
    return scores, chosen, closer_signals(query, terms, pages, found, scores, chosen)


def softmax(values: Floats) -> Floats:
    powers: Floats = np.exp(values - values.max())
    return powers / float(powers.sum())


def _probabilities(found: Mapping[str, Floats], weights: Mapping[str, float]) -> Floats:
    return softmax(np.sum([weight * found[name] for name, weight in weights.items()], axis=0))


@cache
def _fitted_weights() -> dict[str, float]:
    return dict(json.loads(FITTED_WEIGHTS.read_bytes()))
