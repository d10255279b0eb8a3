"""Fits the weights that choose a short answer with no language model, and those of its confidence.

python benchmarks/fit_answers.py WEB [--save]

Only the first half of each set is used. `benchmarks/short_answers.py` measures the second.
"""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from offline_web import OfflineWeb, parser_for

from opendeep import Passage, Settings
from opendeep.agents.candidates import Candidate, candidates_for
from opendeep.agents.quoting import EVIDENCE_TOKENS, has_short_answer
from opendeep.agents.short_answers import FITTED_WEIGHTS, likeliest
from opendeep.citations.extractor import Extractor
from opendeep.components import Components
from opendeep.ranking.lexical import softmax
from opendeep.ranking.terms import Floats
from opendeep.runtime import bridge
from opendeep.runtime.run import Run
from opendeep.search.render import with_context

# How many questions of each set are used, and what each counts for. twowiki's come from templates, so it has no part.
SETS = {"simpleqa": (132, 2), "prose": (150, 1), "hotpot": (250, 0.4), "tables": (70, 0.4)}
_WITHOUT_THE_ANSWER = 0.125  # what a question counts for again, once the passages with its answer are taken away
_CHOICE = (
    *("wording", "together", "has_answer", "fit", "follows_terms", "lacks_words"),
    *("in_a_label", "is_a_part", "is_of_another_entry"),
)
_CONFIDENCE = ("constant", "agreed", "has_answer", "lacks_the_end")
_PENALTY = 0.01
_STEPS, _STEP_SIZE, _MOMENTUM = 200, 0.4, 0.8
_NEWTON_STEPS = 15


class Example(NamedTuple):
    weight: float
    candidates: list[Candidate]
    is_right: Floats


def examples_of(
    web: OfflineWeb, name: str, number: int, question: dict[str, Any], passages: Sequence[Passage], extractor: Extractor
) -> Iterator[Example]:
    """The sets have no question without an answer, so one is made from each that takes a single step."""
    variants = [(SETS[name][1], list(passages))]
    if name in ("simpleqa", "prose"):
        others = [passage for passage in passages if not web.holds(with_context(passage), question)]
        variants.append((_WITHOUT_THE_ANSWER, sorted(others, key=lambda passage: -passage.score)[: 1 + number % 3]))
    for weight, given in variants if has_short_answer(question["question"]) else ():
        if candidates := bridge.wait(candidates_for(question["question"], given, extractor)):
            yield Example(weight, candidates, np.array([web.is_right(one.text, question) for one in candidates], float))


def searched(web: OfflineWeb, name: str) -> Iterator[Example]:
    with web.serving(name):
        components = Components(Settings.load())
        extractor = components.checker.extractor
        assert extractor
        for number, question in enumerate(web.half(name, 0)[: SETS[name][0]]):
            search = components.search.in_full().search(question["question"], Run(), max_tokens=EVIDENCE_TOKENS)
            yield from examples_of(web, name, number, question, bridge.wait(search).passages, extractor)


def fit_choice(examples: Sequence[Example]) -> dict[str, float]:
    """By gradient descent. The loss is the negative log of the probability that the right candidates get."""
    examples = [example for example in examples if example.is_right.any()]
    matrices = [np.array([[one.signals[name] for name in _CHOICE] for one in ex.candidates]) for ex in examples]
    spread, total = np.vstack(matrices).std(axis=0) + 0.05, sum(example.weight for example in examples)
    scaled, velocity = np.zeros(len(_CHOICE)), np.zeros(len(_CHOICE))
    for _ in range(_STEPS):
        gradient = _PENALTY * scaled
        for example, matrix in zip(examples, matrices, strict=True):
            given = softmax(matrix @ (scaled / spread))
            wanted = given * example.is_right / (given @ example.is_right)
            gradient += example.weight / total * (given - wanted) @ matrix / spread
        velocity = _MOMENTUM * velocity - _STEP_SIZE * gradient
        scaled += velocity
    return dict(zip(_CHOICE, np.round(scaled / spread, 2).tolist(), strict=True))


def fit_confidence(examples: Sequence[Example], choice: dict[str, float]) -> dict[str, float]:
    """A logistic regression on whether the chosen candidate is right."""
    chosen = [likeliest(example.candidates, choice) for example in examples]
    matrix = np.array([[best.signals[name] for name in _CONFIDENCE] for best in chosen])
    is_right = np.array([ex.is_right[ex.candidates.index(best)] for ex, best in zip(examples, chosen, strict=True)])
    counts, penalty = np.array([example.weight for example in examples]), np.diag(matrix.var(axis=0))
    weights = np.zeros(len(_CONFIDENCE))
    for _ in range(_NEWTON_STEPS):
        given = 1 / (1 + np.exp(-matrix @ weights))
        curvature = (matrix.T * (counts * given * (1 - given))) @ matrix + penalty
        weights -= np.linalg.solve(curvature, matrix.T @ (counts * (given - is_right)) + penalty @ weights)
    return dict(zip(_CONFIDENCE, np.round(weights, 2).tolist(), strict=True))


def fit(examples: Sequence[Example]) -> str:
    choice = fit_choice(examples)
    return json.dumps({"choice": choice, "confidence": fit_confidence(examples, choice)}, indent=2) + "\n"


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--save", action="store_true", help="write the weights to the package")
    options = parser.parse_args()
    weights = fit([example for name in SETS for example in searched(options.web, name)])
    print(weights)
    if options.save:
        FITTED_WEIGHTS.write_text(weights)


if __name__ == "__main__":
    main()
