"""Checks an answer against the passages retrieved for it, and gives each citation its quote and link."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from opendeep.citations import marks
from opendeep.citations.judge import ask_judge
from opendeep.citations.links import cite
from opendeep.citations.quotes import NumberedPassage
from opendeep.citations.rules import ClaimResult, RuleChecker
from opendeep.citations.statements import Statement, statements
from opendeep.core.answers import Citation, Claim
from opendeep.core.evidence import Passage
from opendeep.core.messages import Message
from opendeep.core.prompts import Prompts
from opendeep.core.urls import page_key
from opendeep.models.language_model import LanguageModel
from opendeep.runtime import bridge
from opendeep.runtime.run import Run

_SENTENCE_END = re.compile(r"(?:[.。]| ?\|)?\Z")  # a new mark goes before these


@dataclass(frozen=True, slots=True)
class CheckedText:
    text: str
    citations: tuple[Citation, ...]
    claims: tuple[Claim, ...]
    notes: tuple[Message, ...]


@dataclass(frozen=True, slots=True)
class Checker:
    judge: LanguageModel | None
    prompts: Prompts

    async def check_answer(
        self,
        run: Run,
        question: str,
        text: str,
        passages: Mapping[int, Passage],
        *,
        computed: Sequence[str] = (),
        renumber: bool = True,
    ) -> CheckedText:
        """`computed` is what the interpreter worked out. Without `renumber`, citations keep the passages' numbers."""
        text, notes = await bridge.compute(_remove_invented_sources, question, text, passages)
        results = await bridge.compute(_check_by_rules, question, text, passages, computed)
        notes += [
            Message("citations.corrected", claim=statement.text)
            for statement, result in results
            if statement.cited and set(statement.cited) != set(_numbers(result))
        ]
        results, judge_notes = await self._judged(run, question, results)
        results = [_drop_added_citation(*pair) for pair in results]
        return _assemble(text, results, passages, notes + judge_notes, renumber=renumber)

    async def check_claims(
        self, run: Run, question: str, claims: Sequence[tuple[Statement, Sequence[NumberedPassage]]]
    ) -> tuple[list[ClaimResult], list[Message]]:
        """Each claim against its own passages alone, of which only those that it rests on are quoted; and notes."""
        results = [
            (said, RuleChecker(question, {s.number: s.passage for s in sources}, ()).check_among(said.text))
            for said, sources in claims
        ]
        results, notes = await self._judged(run, question, results)
        return [result for _, result in results], notes

    async def _judged(
        self, run: Run, question: str, results: list[tuple[Statement, ClaimResult]]
    ) -> tuple[list[tuple[Statement, ClaimResult]], list[Message]]:
        cases = {index: (said.text, result) for index, (said, result) in enumerate(results) if result.needs_judge}
        if not (self.judge and cases):
            return results, []
        ruled, notes = await ask_judge(run, question, cases, judge=self.judge, prompts=self.prompts)
        return [(said, ruled.get(index, result)) for index, (said, result) in enumerate(results)], notes


def _remove_invented_sources(question: str, text: str, passages: Mapping[int, Passage]) -> tuple[str, list[Message]]:
    """Removes citation marks and URLs that were never retrieved, and normalises the other marks to `[1][2]`."""
    seen = "\n".join([question, *(passage.text for passage in passages.values())])
    known = set(map(page_key, (*marks.addresses_in(seen), *(passage.url for passage in passages.values()))))
    addresses = dict.fromkeys(address for address in marks.addresses_in(text) if page_key(address) not in known)
    invented = [number for number in marks.cited_numbers(text, passages) if number not in passages]
    notes: list[Message] = [Message("citations.removed_url", url=address) for address in addresses]
    if invented:
        notes.append(Message("citations.removed_marks", marks=_marks(invented)))
    text = marks.without_addresses(marks.without_source_list(text), known)
    text = marks.replace_marks(text, lambda numbers: _marks(n for n in numbers if n in passages), passages)
    return text.strip(), notes


def _check_by_rules(
    question: str, text: str, passages: Mapping[int, Passage], computed: Sequence[str]
) -> list[tuple[Statement, ClaimResult]]:
    checker = RuleChecker(question, passages, computed)
    cited = marks.cited_numbers(text, passages)
    return [
        (statement, checker.check(statement.text, statement.cited, cited))
        for statement in statements(text, passages, checker.question)
    ]


def _drop_added_citation(statement: Statement, result: ClaimResult) -> tuple[Statement, ClaimResult]:
    """Drops a citation that the rules added if the claim then turned out to be unsupported."""
    if result.verdict == "unsupported" and not statement.cited:
        return statement, ClaimResult("unsupported", reason=result.reason)
    return statement, result


def _assemble(
    text: str,
    results: list[tuple[Statement, ClaimResult]],
    passages: Mapping[int, Passage],
    notes: list[Message],
    *,
    renumber: bool,
) -> CheckedText:
    for statement, result in reversed(results):
        if set(statement.cited) != set(_numbers(result)):
            start, end = statement.span
            bare = marks.without_marks(text[start:end], passages).rstrip()
            gap = "\n" if bare.endswith("```") else " "  # a closing fence needs its line to itself
            text = (
                text[:start] + _SENTENCE_END.sub(rf"{gap}{_marks(_numbers(result))}\g<0>", bare, count=1) + text[end:]
            )
    sources = {source.number: source for _, result in results for source in result.sources}
    order = [number for number in marks.cited_numbers(text, passages) if number in sources]
    shown = {number: index if renumber else number for index, number in enumerate(dict.fromkeys([*order, *sources]), 1)}
    sentences = [sentence for _, result in results for sentence in result.sentences]
    return CheckedText(
        marks.replace_marks(text, lambda numbers: _marks(shown[n] for n in numbers if n in shown), passages).strip(),
        tuple(cite(shown[number], passages[number], sources[number].quote(sentences)) for number in shown),
        tuple(
            Claim(
                text=statement.text,
                verdict=result.verdict,
                citations=tuple(sorted(shown[number] for number in _numbers(result))),
                reason=result.reason,
                confidence=result.confidence,
            )
            for statement, result in results
        ),
        tuple(notes),
    )


def _numbers(result: ClaimResult) -> list[int]:
    return [source.number for source in result.sources]


def _marks(numbers: Iterable[int]) -> str:
    return "".join(f"[{number}]" for number in dict.fromkeys(numbers))
