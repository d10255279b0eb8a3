"""Chooses among the candidates for a short answer, and says how likely the choice is to be right."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from opendeep.agents.candidates import Candidate, is_same_answer
from opendeep.citations.readers import probability_of

FITTED_WEIGHTS = Path(__file__).with_name("short_answers.json")  # from benchmarks/fit_answers.py
# The most confidence in cases that are too rare in the sets to leave to the fit.
_IF_DISPUTED, _IF_A_STEP_IS_SKIPPED = 0.5, 0.3
_PLAINLY = 0.8

Weights = Mapping[str, float]


@dataclass(frozen=True, slots=True)
class ShortAnswer:
    candidate: Candidate
    confidence: float


def short_answer(candidates: Sequence[Candidate]) -> ShortAnswer | None:
    if not candidates:
        return None
    weights = _fitted_weights()
    best = likeliest(candidates, weights["choice"])
    confidence = probability_of(weighed(best.signals, weights["confidence"]))
    if best.signals["skips_a_step"]:
        confidence = min(confidence, _IF_A_STEP_IS_SKIPPED)
    may_be_anothers = best.signals["is_of_another_kind"] or best.signals["is_of_another_entry"]
    if may_be_anothers or any(_is_a_rival(other, best) for other in candidates):
        confidence = min(confidence, _IF_DISPUTED)
    return ShortAnswer(best, round(confidence, 3))


def _is_a_rival(other: Candidate, best: Candidate) -> bool:
    """Whether another page gives a different answer just as plainly."""
    return (
        other.sentence.source.passage.url != best.sentence.source.passage.url
        and not is_same_answer(other.text, best.text)
        and other.signals["fit"] >= best.signals["fit"]
        and math.exp(other.signals["alone"]) * probability_of(other.signals["has_answer"]) > _PLAINLY
    )


def likeliest(candidates: Sequence[Candidate], weights: Weights) -> Candidate:
    return max(candidates, key=lambda candidate: weighed(candidate.signals, weights))


def weighed(signals: Mapping[str, float], weights: Weights) -> float:
    return sum(weight * signals[name] for name, weight in weights.items())


@cache
def _fitted_weights() -> dict[str, Weights]:
    return dict(json.loads(FITTED_WEIGHTS.read_bytes()))
