"""Evaluations compared question by question."""

from collections.abc import Container, Sequence
from statistics import fmean

import msgspec

from opendeep.core.errors import UsageError
from opendeep.core.text import counted, one_line
from opendeep.evaluation.folder import Folder
from opendeep.evaluation.manifest import VERSION, Manifest, differences
from opendeep.evaluation.statistics import Estimate, Graded, accuracy, graded_results, paired_difference, sign_test


class Flip(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    question: str
    gold: tuple[str, ...]
    a: float  # the share of its trials that were correct
    b: float
    answer_a: str
    answer_b: str


class Comparison(msgspec.Struct, frozen=True, kw_only=True):
    version: int = VERSION
    questions: int  # that both have
    a: Estimate
    b: Estimate
    difference: Estimate  # b less a
    p_value: float
    gained: list[Flip]
    lost: list[Flip]
    changed: dict[str, tuple[object, object]]  # settings
    warnings: list[str]


class _Side:
    """An evaluation's results by the text of their question, so that two need not come from one copy of the data."""

    def __init__(self, folder: Folder) -> None:
        self.path, self.manifest = folder.path, folder.manifest()
        self.rows: dict[str, list[Graded]] = {}
        for row in graded_results(folder, self.manifest):
            self.rows.setdefault(one_line(row.result.question.text), []).append(row)


def compare(first: Folder, second: Folder) -> Comparison:
    a, b = _Side(first), _Side(second)
    return _compared(a, b, b.rows)


def compare_all(folders: Sequence[Folder]) -> list[Comparison]:
    """Each with the first, on the questions that all have. Holm's method allows for the number of tests."""
    first, *others = map(_Side, folders)
    common = set(first.rows).intersection(*(other.rows for other in others))
    if not common:
        raise UsageError("These evaluations have no question in common: run all with one --seed.")
    comparisons, highest = [_compared(first, other, common) for other in others], 0.0
    for rank, place in enumerate(sorted(range(len(comparisons)), key=lambda n: comparisons[n].p_value)):
        highest = max(highest, min(1.0, (len(comparisons) - rank) * comparisons[place].p_value))
        comparisons[place] = msgspec.structs.replace(comparisons[place], p_value=highest)
    return comparisons


def _compared(first: _Side, second: _Side, questions: Container[str]) -> Comparison:
    manifests, a, b = (first.manifest, second.manifest), first.rows, second.rows
    shared = [text for text in a if text in questions]
    scores = [accuracy(row for text in shared for row in side[text]) for side in (a, b)]
    if not (scores[0] and scores[1]):
        raise UsageError(f"{first.path} and {second.path} have no question in common: run both with one --seed.")
    pairs = [_pair(a[text], b[text]) for text in shared]
    gained, lost = [pair for pair in pairs if pair.b > pair.a], [pair for pair in pairs if pair.b < pair.a]
    ungraded = sum(row.grade.verdict == "ungraded" for side in (a, b) for text in shared for row in side[text])
    return Comparison(
        questions=len(shared),
        a=scores[0],
        b=scores[1],
        difference=paired_difference([pair.b - pair.a for pair in pairs]),
        p_value=sign_test(len(gained), len(lost)),
        gained=gained,
        lost=lost,
        changed={name: (one, other) for name, one, other in differences(manifests[0].setup, manifests[1].setup)},
        warnings=_warnings(manifests, unpaired=len(a) + len(b) - 2 * len(shared), ungraded=ungraded),
    )


def _pair(a: list[Graded], b: list[Graded]) -> Flip:
    """The answers shown are a right one of the better side, and a wrong one of the worse."""
    share_a, share_b = (fmean(row.is_correct for row in side) for side in (a, b))
    question = a[0].result.question
    return Flip(
        id=question.id,
        question=question.text,
        gold=question.answers,
        a=share_a,
        b=share_b,
        answer_a=_example_answer(a, correct=share_a > share_b),
        answer_b=_example_answer(b, correct=share_b > share_a),
    )


def _example_answer(rows: list[Graded], *, correct: bool) -> str:
    row = next((row for row in rows if row.is_correct == correct), rows[0])
    return row.result.answer or f"({row.grade.verdict})"


def _warnings(manifests: tuple[Manifest, Manifest], *, unpaired: int, ungraded: int) -> list[str]:
    first, second = (manifest.grader for manifest in manifests)
    possible = {
        f"The graders differ, which may itself move the score: {first} and {second}.": first != second,
        f"Left out: {counted(unpaired, 'question')} that not every run has.": unpaired,
        f"Counted as not correct: {counted(ungraded, 'result')} with no grade.": ungraded,
    }
    return [warning for warning, applies in possible.items() if applies]
