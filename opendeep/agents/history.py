"""The conversation that an agent's model sees. Old results shrink, so that it stays the same size however long."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from opendeep.agents.state import AgentState
from opendeep.citations.marks import cited_numbers, without_marks
from opendeep.core.evidence import Passage
from opendeep.core.text import count_tokens, cut_to_tokens
from opendeep.search.render import passage_lines, source_line

FENCE_OPENS = "<result>"
# The fence is fixed, since a resumed run must send the same bytes. So text inside it loses the power to close it.
_MARKUP = re.compile(r"<(?=\s*/?\s*result\b|[|｜]|/?(?:start|end)_of_turn)", re.IGNORECASE)
_FACT_TOKENS = 120
_MIN_ROOM = 100


def fenced(text: str) -> str:
    return f"{FENCE_OPENS}\n{_MARKUP.sub('‹', text)}\n</result>"


def facts(passages: Iterable[tuple[int, Passage]], room: float, each: int = _FACT_TOKENS) -> str:
    """Numbered passages under their sources, each cut to `each` tokens, for as long as there is room."""
    lines, last_url = [], None
    for number, passage in passages:
        fact = passage_lines(replace(passage, text=cut_to_tokens(passage.text, each)), number)
        fact = fact if passage.url == last_url else f"{source_line(passage)}\n{fact}"
        if (room := room - count_tokens(fact)) < 0:
            break
        lines.append(fact)
        last_url = passage.url
    return "\n".join(lines)


def question_text(state: AgentState) -> str:
    """The question, after what was asked and answered before it. Those answers' numbers mean nothing in this run."""
    earlier = [
        (answer.question, cut_to_tokens(without_marks(answer.text), state.deps.result_tokens // 4))
        for answer in state.history
    ]
    return state.deps.prompts.render("agent", "question", question=state.question, earlier=earlier)


@dataclass(frozen=True, kw_only=True, slots=True)
class StepResult:
    """What one step came to. smolagents' memory keeps it as the step's `action_output`."""

    said: str = ""  # the model's thought and action
    action: str = ""  # for a person who watches
    result: str = ""  # may hold page text
    passages: tuple[int, ...] = ()  # the numbers of those that the result shows
    remark: str = ""  # our own words to the model
    answer: str = ""

    @property
    def tokens(self) -> int:
        return count_tokens(self.said + self.result + self.remark) + 10


def cited_in(steps: Iterable[StepResult]) -> list[int]:
    return cited_numbers("\n".join(step.said for step in steps), ())


class History:
    """Fits the steps into five search results' worth of tokens, and half of the model's context window."""

    def __init__(self, state: AgentState) -> None:
        self._state = state
        self._room = min(5 * max(state.result_tokens, 300), state.deps.profile.context_tokens // 2)

    def without_repeat(self, step: StepResult, earlier: Sequence[StepResult]) -> StepResult:
        """A result that repeats the last one is left out, so that a model in a loop does not pay for it again."""
        last = next((other.result for other in reversed(earlier) if other.result), "")
        return replace(step, result="", passages=()) if step.remark and step.passages and step.result == last else step

    def shorten(self, steps: Sequence[StepResult]) -> bool:
        """Halve what the steps take up, after the model has refused them. False if there is nothing left to take."""
        self._room = min(self._room, _size(steps)) // 2
        return self._room >= _MIN_ROOM

    def messages(
        self, system: str, steps: Sequence[StepResult], write_result: Callable[[str], str]
    ) -> list[tuple[str, str]]:
        """Each with its role."""
        state, kept = self._state, self._fitted(steps)
        dropped = steps[: len(steps) - len(kept)]
        spoken = [
            ("system", [system]),
            ("user", [question_text(state), self._digest(dropped, steps) if dropped else ""]),
        ]
        for step in kept:
            spoken += [("assistant", [step.said]), ("user", [step.result and write_result(step.result), step.remark])]
        if kept:
            status = {"question": state.question, "open_questions": state.open_questions}
            spoken[-1][1].append(state.prompts.render("agent", "status", **status))
        return [(role, "\n".join(filter(None, parts))) for role, parts in spoken]

    def _fitted(self, steps: Sequence[StepResult]) -> list[StepResult]:
        """The latest steps that fit. Oldest first, each is shrunk, and only then dropped."""
        kept = list(steps)
        cited = set(cited_in(kept))
        for place in range(len(kept) - 1):
            if _size(kept) > self._room:
                kept[place] = self._shrunk(kept[place], cited)
        if _size(kept) <= self._room:
            return kept
        room = self._room * 3 // 4  # the rest is for the digest
        while len(kept) > 1 and _size(kept) > room:
            kept.pop(0)
        if _size(kept) > room:
            said = cut_to_tokens(kept[0].said, room / 4)
            kept[0] = replace(kept[0], said=said, result=cut_to_tokens(kept[0].result, room - count_tokens(said)))
        return kept

    def _shrunk(self, step: StepResult, cited: set[int]) -> StepResult:
        """With only the passages that the model has cited, or else the best two."""
        passages = self._state.registry.passages()
        shown = [number for number in step.passages if number in passages]
        chosen = [number for number in shown if number in cited] or shown[:2]
        result = facts(((number, passages[number]) for number in chosen), 4 * _FACT_TOKENS)
        said = cut_to_tokens(step.said, 3 * _FACT_TOKENS)
        return replace(step, said=said, result=result or cut_to_tokens(step.result, _FACT_TOKENS))

    def _digest(self, dropped: Sequence[StepResult], steps: Sequence[StepResult]) -> str:
        """What stays of the dropped steps: passages cited, latest first, then the best one of each."""
        passages = self._state.registry.passages()
        shown = {number for step in dropped for number in step.passages}
        cited = [number for number in cited_in(reversed(steps)) if number in shown]
        best = [number for step in reversed(dropped) for number in step.passages[:1]]
        chosen = ((number, passages[number]) for number in dict.fromkeys(cited + best) if number in passages)
        kept = facts(chosen, self._room / 4)
        return self._state.deps.prompts.render("agent", "digest", steps=len(dropped), facts=kept and fenced(kept))


def _size(steps: Iterable[StepResult]) -> int:
    return sum(step.tokens for step in steps)
