"""The answer that each route came to, how far it can be trusted, and the vote among the routes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from opendeep.agents.candidates import is_same_answer
from opendeep.agents.led.reading import Attempt
from opendeep.agents.led.solver import Solution
from opendeep.citations.checked_text import Draft
from opendeep.citations.claims.statements import Statement
from opendeep.citations.gate import Gate
from opendeep.citations.results import DERIVED, ClaimResult
from opendeep.core.answers import Verdict
from opendeep.core.messages import Message, code_of

_ENOUGH = 0.85  # the confidence at which no further route is tried
# The confidence in an answer by steps. The verifier judges a whole chain poorly, so it is set by what was confirmed.
_ALL_CONFIRMED, _STEPS_CONFIRMED, _A_STEP_OPEN, _REFUTED = 0.9, 0.35, 0.25, 0.1
_IF_NOT_CONFIRMED = 0.6  # the most confidence, also where a rival answer has this much
_IF_UNSETTLED = 0.7
_WORTH_GIVING, _MISFIT = 0.05, 0.2
_TO_THE_POINT = 0.5


@dataclass(frozen=True, slots=True)
class Route:
    attempt: Attempt

    @property
    def answer(self) -> str:
        return self.attempt.short or self.attempt.draft.text

    @property
    def stands(self) -> bool:
        """A short answer that the check gives no chance came from the model's memory. A description may have none."""
        return not self.attempt.is_refuted and (self.weight >= _WORTH_GIVING or not self.attempt.short)

    @property
    def weight(self) -> float:
        """In the vote. An answer that nothing could weigh counts as an open one."""
        confidence = self.attempt.confidence
        return _A_STEP_OPEN if confidence is None else confidence

    def agrees_with(self, other: "Route") -> bool:
        """A sentence in which no short answer was found agrees with the one that it begins with."""
        short, long = sorted((self, other), key=lambda route: len(route.answer))
        begins_with_it = not long.attempt.short and long.answer.startswith(f"{short.answer} ")
        return begins_with_it or is_same_answer(self.answer, other.answer)

    def doubted(self) -> "Route":
        """For an answer of another form than the question seems to ask for. Any other route outweighs it."""
        return Route(replace(self.attempt, confidence=min(self.weight, _MISFIT)))


def is_enough(routes: Sequence[Route]) -> bool:
    """Whether the last route's answer is sure, or is an explanation that stands, which no look-up would better."""
    if not routes or routes[-1].attempt.is_refuted:
        return False
    last = routes[-1].attempt
    if last.short:
        return last.is_confirmed and routes[-1].weight >= _ENOUGH
    return last.is_confirmed and (last.confidence is None or last.confidence >= _TO_THE_POINT)


def by_steps(solution: Solution, result: ClaimResult, gate: Gate) -> Route:
    """The answer as one claim, and each step as another. `result` is the gate's on the answer to the whole question."""
    answer, steps, operation = solution.answer, solution.steps, solution.operation
    are_confirmed = all(step.result.is_confirmed for step in steps) and not solution.goes_in_a_circle
    # The gate compares dates by itself, and may come to the other answer.
    is_disputed = result.verdict == "unsupported" and code_of(result.reason) == "citations.is_before"
    if operation and not is_disputed:
        windows = tuple(dict.fromkeys(window for step in steps for window in step.result.windows))
        verdict: Verdict = "computed" if are_confirmed else "unchecked"
        result = ClaimResult(verdict, windows, operation, DERIVED, operation, result.for_judge or answer, windows)
    elif solution.is_a_judgement and result.is_confirmed:  # the verifier accepts yes and no alike
        result = replace(result, verdict="unchecked", reason=Message("citations.not_compared"))
    elif result.is_confirmed and not are_confirmed:
        result = replace(result, verdict="unchecked", reason=Message("citations.step_open"))
    if result.verdict == "unsupported":
        confidence: float | None = _REFUTED
    elif are_confirmed and solution.is_a_judgement:
        confidence = _IF_NOT_CONFIRMED
    elif are_confirmed:
        confidence = _ALL_CONFIRMED if result.is_confirmed else _STEPS_CONFIRMED
    else:
        confidence = None if any(step.result.why_open for step in steps) else _A_STEP_OPEN
    text, said = f"{answer}\n", [Statement((0, len(answer)), answer, [], is_alone=True)]
    for step in steps:
        text += f"\n- {step.text}"
        said.append(Statement((len(text) - len(step.text), len(text)), step.text, []))
    results = [replace(result, confidence=confidence), *(step.result for step in steps)]
    return Route(Attempt(Draft(text, said, results, gate, []), answer, confidence))


def elected(routes: Sequence[Route], *, is_settled: bool) -> tuple[Attempt, list[list[int]]]:
    """Self-consistency: the answer with the most weight over all routes, and the routes' places in groups.

    If neither the first reading nor the plan settled it, a reading often gives only a step on the way. A second reading
    that agrees does not make it sure, since one model repeats its mistake.
    """
    groups: list[list[int]] = []
    for place in sorted(range(len(routes)), key=lambda place: -routes[place].weight):
        same = next((group for group in groups if routes[place].agrees_with(routes[group[0]])), None)
        if same is None:
            groups.append([place])
        else:
            same.append(place)
    groups.sort(key=lambda group: -sum(routes[place].weight for place in group))
    winner = max((routes[place] for place in groups[0]), key=lambda route: bool(route.attempt.short))
    if (confidence := winner.attempt.confidence) is None:
        return winner.attempt, groups
    has_a_rival = any(routes[group[0]].weight >= _IF_NOT_CONFIRMED for group in groups[1:])
    if has_a_rival or not winner.attempt.is_confirmed or confidence < _IF_NOT_CONFIRMED:
        confidence = min(sum(routes[place].weight for place in groups[0]), _IF_NOT_CONFIRMED)
    elif not is_settled:
        confidence = min(confidence, _IF_UNSETTLED)
    return replace(winner.attempt, confidence=round(confidence, 3)), groups
