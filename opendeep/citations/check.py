"""Checks an answer against the passages retrieved for it, and gives each citation its quote and link."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from opendeep.citations import marks
from opendeep.citations.judge import ask_judge
from opendeep.citations.links import cite
from opendeep.citations.rules import RuleChecker, RuleResult
from opendeep.citations.statements import Statement, statements
from opendeep.core.answers import Citation, Claim
from opendeep.core.evidence import Passage
from opendeep.core.prompts import Prompts
from opendeep.core.urls import page_key
from opendeep.models.language_model import LanguageModel
from opendeep.runtime import bridge
from opendeep.runtime.run import Run

_CLOSING = re.compile(r"(?:[.。]| ?\|)?\Z")  # a new mark goes before these


@dataclass(frozen=True, slots=True)
class CheckedText:
    text: str
    citations: tuple[Citation, ...]
    claims: tuple[Claim, ...]
    notes: tuple[str, ...]


async def check_answer(
    run: Run,
    question: str,
    text: str,
    passages: Mapping[int, Passage],
    *,
    judge: LanguageModel | None,
    prompts: Prompts,
    computed: Sequence[str] = (),
    renumber: bool = True,
) -> CheckedText:
    """`computed` holds what the interpreter worked out. Without `renumber`, citations keep the passages' numbers."""
    text, notes = await bridge.compute(_without_inventions, question, text, passages)
    examined = await bridge.compute(_examine, question, text, passages, computed)
    notes += [
        f'The citation of "{statement.text}" was corrected to a passage that has its facts.'
        for statement, finding in examined
        if statement.cited and set(statement.cited) != set(_numbers(finding))
    ]
    cases = {place: (said.text, finding) for place, (said, finding) in enumerate(examined) if finding.for_judge}
    if judge and cases:
        ruled, judge_notes = await ask_judge(run, question, cases, judge=judge, prompts=prompts)
        examined = [(statement, ruled.get(place, finding)) for place, (statement, finding) in enumerate(examined)]
        notes += judge_notes
    return _assemble(text, [_settled(*pair) for pair in examined], passages, notes, renumber=renumber)


def _without_inventions(question: str, text: str, passages: Mapping[int, Passage]) -> tuple[str, list[str]]:
    """Also writes every mark as `[1][2]`."""
    seen = "\n".join([question, *(passage.text for passage in passages.values())])
    known = set(map(page_key, (*marks.addresses_in(seen), *(passage.url for passage in passages.values()))))
    addresses = dict.fromkeys(address for address in marks.addresses_in(text) if page_key(address) not in known)
    invented = [number for number in marks.cited_numbers(text, passages) if number not in passages]
    notes = [f"Removed the address {address}, which was never retrieved." for address in addresses]
    if invented:
        notes.append(f"Removed the citation {_marks(invented)}: no such passage was retrieved.")
    text = marks.without_addresses(marks.without_source_list(text), known)
    text = marks.replace_marks(text, lambda numbers: _marks(n for n in numbers if n in passages), passages)
    return text.strip(), notes


def _examine(
    question: str, text: str, passages: Mapping[int, Passage], computed: Sequence[str]
) -> list[tuple[Statement, RuleResult]]:
    examiner = RuleChecker(question, passages, computed)
    cited = marks.cited_numbers(text, passages)
    return [
        (statement, examiner.examine(statement.text, statement.cited, cited))
        for statement in statements(text, passages, examiner.question)
    ]


def _settled(statement: Statement, finding: RuleResult) -> tuple[Statement, RuleResult]:
    """A passage that the model did not cite is not cited for a claim that it turned out not to support."""
    if finding.verdict == "unsupported" and not statement.cited:
        return statement, RuleResult("unsupported", reason=finding.reason)
    return statement, finding


def _assemble(
    text: str,
    examined: list[tuple[Statement, RuleResult]],
    passages: Mapping[int, Passage],
    notes: list[str],
    *,
    renumber: bool,
) -> CheckedText:
    for statement, finding in reversed(examined):
        if set(statement.cited) != set(_numbers(finding)):
            start, end = statement.span
            bare = marks.without_marks(text[start:end], passages).rstrip()
            gap = "\n" if bare.endswith("```") else " "  # a closing fence needs its line to itself
            text = text[:start] + _CLOSING.sub(rf"{gap}{_marks(_numbers(finding))}\g<0>", bare, count=1) + text[end:]
    sources = {source.number: source for _, finding in examined for source in finding.sources}
    order = [number for number in marks.cited_numbers(text, passages) if number in sources]
    shown = {number: place if renumber else number for place, number in enumerate(dict.fromkeys([*order, *sources]), 1)}
    sentences = [sentence for _, finding in examined for sentence in finding.sentences]
    return CheckedText(
        marks.replace_marks(text, lambda numbers: _marks(shown[n] for n in numbers if n in shown), passages).strip(),
        tuple(cite(shown[number], passages[number], sources[number].quote(sentences)) for number in shown),
        tuple(
            Claim(
                text=statement.text,
                verdict=finding.verdict,
                citations=tuple(sorted(shown[number] for number in _numbers(finding))),
                reason=finding.reason,
            )
            for statement, finding in examined
        ),
        tuple(notes),
    )


def _numbers(finding: RuleResult) -> list[int]:
    return [source.number for source in finding.sources]


def _marks(numbers: Iterable[int]) -> str:
    return "".join(f"[{number}]" for number in dict.fromkeys(numbers))
