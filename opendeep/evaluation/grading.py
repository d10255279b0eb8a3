"""Grades a stored result, by a judge model or by rule, and says where a wrong answer went wrong."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from opendeep.citations.marks import without_addresses, without_marks
from opendeep.citations.tokens import ARTICLES, Token, tokenize
from opendeep.core.urls import page_key
from opendeep.evaluation.datasets import Benchmark
from opendeep.evaluation.records import ANSWERED, DECLINED, Grade, Miss, Result, Verdict
from opendeep.runtime import bridge

_RANGE = re.compile(r"\(acceptable range: anything between (.+) and (.+)\)", re.IGNORECASE)  # SimpleQA Verified's
_REMARK = re.compile(r"\s\([^()]*\)\W*$")
_DECLINES = re.compile(
    r"\b(?:(?:do|does|did|could|can|would)(?: not|n['’]?t|not|['’]t)|unable to|not able to)"
    r" (?:know|find|have|say|tell|determine|answer|provide|confirm|recall)"
    r"|\bnot (?:sure|found|known)\b|\bno (?:answer|information|idea)\b|^\W*(?:unknown)?\W*$",
    re.IGNORECASE,
)


def holds_answer(text: str, answers: Sequence[str]) -> bool:
    """As whole words, in order. A remark in brackets that ends an answer is not needed."""
    tokens = tokenize(without_addresses(text))
    return any(_holds(tokens, answer) or _is_only(text, answer) for answer in answers)


def _is_only(text: str, answer: str) -> bool:
    """For answers with no word in them, such as an emoji."""
    return text.strip(" .") == answer.strip(" .")


def _holds(tokens: list[Token], answer: str) -> bool:
    if (bounds := _RANGE.search(answer)) and _has_number_between(tokens, bounds[1], bounds[2]):
        return True
    wanted = tokenize(_REMARK.sub("", answer))
    if wanted[1:] and wanted[0].key in ARTICLES:
        wanted = wanted[1:]
    starts = range(len(tokens) - len(wanted) + 1) if wanted else ()
    return any(all(_matches(gold, tokens[start + place]) for place, gold in enumerate(wanted)) for start in starts)


def _matches(gold: Token, token: Token) -> bool:
    """A date also holds its year and its month."""
    if gold.key == token.key:
        return True
    if gold.date:
        wanted = gold.date[0]
        return any(all(part in (None, other) for part, other in zip(wanted, day, strict=True)) for day in token.date)
    return any(gold.key == str(day.year) for day in token.date)


def _has_number_between(tokens: list[Token], lowest: str, highest: str) -> bool:
    bounds = [next((token.number for token in tokenize(bound) if token.number), None) for bound in (lowest, highest)]
    low, high = (number.readings if number else () for number in bounds)
    values = [token.number.readings[0] for token in tokens if token.number and token.number.is_definite]
    return any(start <= value <= end for start, end in zip(low, high, strict=False) for value in values)


class GraderResult(NamedTuple):
    verdict: Verdict
    reason: str = ""
    dollars: float | None = 0.0


class Grader(Protocol):
    @property
    def name(self) -> str:
        """Differs wherever its grades might."""

    async def rule_on(self, result: Result) -> GraderResult: ...


class RuleGrader:
    """Too strict where an answer is paraphrased, and too kind where it names the gold among other things."""

    name = "rules"

    async def rule_on(self, result: Result) -> GraderResult:
        said = without_marks(result.answer).replace(result.question.text, "")
        if await bridge.compute(holds_answer, said, result.question.answers):
            return GraderResult("correct")
        return GraderResult("not_attempted" if _DECLINES.search(said) else "incorrect")


class EvidenceGrader:
    """For the search alone, which gives no answer."""

    name = "evidence"

    async def rule_on(self, result: Result) -> GraderResult:
        return GraderResult("correct" if await bridge.compute(_is_in_evidence, result) else "incorrect")


def is_three_way(benchmark: Benchmark) -> bool:
    """Whether declining to answer counts apart from being wrong."""
    return benchmark.rubric in ("simpleqa", "simpleqa_verified")


async def grade(result: Result, grader: Grader, benchmark: Benchmark, *, searched: bool) -> Grade:
    if result.status == ANSWERED:
        verdict, reason, dollars = await grader.rule_on(result)
    else:
        verdict, reason, dollars = GraderResult(
            "not_attempted" if result.status == DECLINED else "failed", result.status
        )
    if verdict == "not_attempted" and not is_three_way(benchmark):
        verdict = "incorrect"
    in_evidence, page_recall = await bridge.compute(_is_in_evidence, result), _page_recall(result)
    miss: Miss | None = None
    if searched and verdict in ("incorrect", "not_attempted"):
        had_enough = in_evidence or (benchmark.derived_answers and page_recall == 1 and bool(result.answer))
        miss = "reasoning" if had_enough else "retrieval"
    return Grade(
        id=result.question.id,
        trial=result.trial,
        grader=grader.name,
        verdict=verdict,
        reason=reason,
        in_evidence=in_evidence,
        page_recall=page_recall,
        miss=miss,
        dollars=dollars,
    )


def _is_in_evidence(result: Result) -> bool:
    texts = dict.fromkeys(text for excerpt in result.evidence for text in (excerpt.text, excerpt.title))
    return any(holds_answer(text, result.question.answers) for text in texts)


def _page_recall(result: Result) -> float | None:
    gold = set(map(_page, result.question.gold_urls))
    return len(gold & {_page(excerpt.url) for excerpt in result.evidence}) / len(gold) if gold else None


def _page(url: str) -> str:
    return page_key(url).casefold().replace(" ", "_")
