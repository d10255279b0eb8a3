"""Groups answers that mean the same, and finds the largest group."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from opendeep.agents.state import AgentDeps
from opendeep.citations.marks import without_marks
from opendeep.citations.tokens import ARTICLES, tokenize
from opendeep.core.errors import BudgetError
from opendeep.core.text import cut_to_tokens, one_line
from opendeep.runtime.run import Run

_NUMBER = re.compile(r"\d+(?:\.\d+)?")


@dataclass(frozen=True, slots=True)
class _Grouping:
    groups: list[list[int]]


async def clusters(question: str, answers: Sequence[str], run: Run, deps: AgentDeps) -> list[list[int]]:
    """The answers' places in groups, the largest first. Spellings are matched by rule, wordings by the judge."""
    texts = [one_line(without_marks(answer)) for answer in answers]
    by_form: dict[str, list[int]] = {}
    for place, text in enumerate(texts):
        by_form.setdefault(normal_form(text), []).append(place)
    groups = list(by_form.values())
    if len(groups) > 1:
        wordings = [texts[group[0]] for group in groups]
        merged = await _equivalent(question, wordings, run, deps)
        groups = [sorted(place for member in members for place in groups[member]) for members in merged]
    return sorted(groups, key=lambda group: (-len(group), group[0]))


def report(run: Run, answers: Sequence[str], groups: Sequence[Sequence[int]], voters: int) -> None:
    tally = [{"answer": without_marks(answers[group[0]]), "votes": len(group)} for group in groups]
    run.emit("vote", f"{len(groups[0]) if groups else 0} of {voters} agree", tally=tally, voters=voters)


async def _equivalent(question: str, wordings: list[str], run: Run, deps: AgentDeps) -> list[list[int]]:
    """Each wording's place, in exactly one group, whatever the judge replies."""
    messages = deps.messages("vote", run, question=question, answers=[cut_to_tokens(text, 200) for text in wordings])
    try:
        said = await (deps.judge or deps.model).complete_json(
            run, messages, _Grouping, default=_Grouping([]), max_tokens=50 + 5 * len(wordings)
        )
    except BudgetError:
        said = _Grouping([])
    given = _numbers(question)
    numbers = [_numbers(text) - given for text in wordings]
    free, merged = set(range(len(wordings))), []
    for proposed in said.groups:
        members: list[int] = []
        for place in (number - 1 for number in proposed):
            if place in free and not any(_contradict(numbers[place], numbers[member]) for member in members):
                free.remove(place)
                members.append(place)
        merged.append(members)
    return [*filter(None, merged), *([place] for place in sorted(free))]


def _numbers(text: str) -> set[str]:
    return set(_NUMBER.findall(normal_form(text)))


def _contradict(one: set[str], other: set[str]) -> bool:
    """Weak judges call 1987 and 1978 the same. One answer may only add detail to the other."""
    return not (one <= other or other <= one)


def normal_form(answer: str) -> str:
    """The same whatever the case, accents, punctuation, articles, citations and spelling of numbers and dates."""
    keys = [token.key for token in tokenize(without_marks(answer))]
    return " ".join([key for key in keys if key not in ARTICLES] or keys) or answer.strip()
