"""The conversation that an agent's model sees. Old results shrink, so that it stays the same size however long."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from opendeep.agents.state import AgentState
from opendeep.citations.marks import cited_numbers, without_marks
from opendeep.core.evidence import Passage
from opendeep.core.text import count_tokens, cut_to_tokens
from opendeep.search.render import passage_lines, source_line

FENCE_OPENS = "<result>"
# The fence is fixed, since a resumed run must send the same bytes. So text inside it loses the power to close it.
_MARKUP = re.compile(r"<(?=\s*/?\s*result\b|[|｜]|/?(?:start|end)_of_turn)", re.IGNORECASE)
_SHOWN_NUMBER = re.compile(r"^\[(\d{1,6})\] ", re.MULTILINE)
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
    return state.deps.prompt("agent", "question", question=state.question, earlier=earlier)


@dataclass(frozen=True, kw_only=True, slots=True)
class Turn:
    said: str  # the model's thought and action
    result: str = ""  # may hold page text
    remark: str = ""  # our own words to the model

    @property
    def tokens(self) -> int:
        return count_tokens(self.said + self.result + self.remark) + 10

    @property
    def shown_numbers(self) -> list[int]:
        return [int(number) for number in _SHOWN_NUMBER.findall(self.result)]


def cited_in(turns: Iterable[Turn]) -> list[int]:
    return cited_numbers("\n".join(turn.said for turn in turns), ())


class History:
    def __init__(self, state: AgentState, system: str) -> None:
        self.turns: list[Turn] = []
        self._state = state
        self._system = system
        self._room = state.deps.transcript_tokens

    def add(self, turn: Turn) -> None:
        """A result that repeats the last one is left out, so that a model in a loop does not pay for it again."""
        last = next((earlier.result for earlier in reversed(self.turns) if earlier.result), "")
        repeats = turn.remark and turn.shown_numbers and turn.result == last
        self.turns.append(replace(turn, result="") if repeats else turn)

    def tighten(self) -> bool:
        """Halve what the steps take up, after the model has refused them. False if there is nothing left to take."""
        used = min(self._room, sum(turn.tokens for turn in self.turns))
        self._room = used // 2
        return self._room >= _MIN_ROOM

    def messages(self) -> list[dict[str, str]]:
        deps = self._state.deps
        dropped, kept = self._fitted()
        asked = [question_text(self._state), self._digest(dropped) if dropped else ""]
        spoken = [("system", [self._system]), ("user", asked)]
        for turn in kept:
            result = fenced(turn.result) if turn.result else ""
            spoken += [("assistant", [turn.said]), ("user", [result, turn.remark])]
        if kept:
            status = {"question": self._state.question, "open_questions": self._state.open_questions}
            spoken[-1][1].append(deps.prompt("agent", "status", **status))
        return [{"role": role, "content": "\n".join(filter(None, parts))} for role, parts in spoken]

    def _fitted(self) -> tuple[list[Turn], list[Turn]]:
        """The turns that must go and those that stay. Oldest first, each is shrunk, and only then dropped."""
        kept = list(self.turns)
        cited = set(cited_in(kept))
        for place in range(len(kept) - 1):
            if _size(kept) > self._room:
                kept[place] = self._shrunk(kept[place], cited)
        if _size(kept) <= self._room:
            return [], kept
        room = self._room * 3 // 4  # the rest is for the digest
        while len(kept) > 1 and _size(kept) > room:
            kept.pop(0)
        if _size(kept) > room:
            said = cut_to_tokens(kept[0].said, room / 4)
            kept[0] = replace(kept[0], said=said, result=cut_to_tokens(kept[0].result, room - count_tokens(said)))
        return self.turns[: -len(kept)], kept

    def _shrunk(self, turn: Turn, cited: set[int]) -> Turn:
        """With only the passages that the model has cited, or else the best two."""
        passages = self._state.registry.passages()
        shown = [number for number in turn.shown_numbers if number in passages]
        chosen = [number for number in shown if number in cited] or shown[:2]
        result = facts(((number, passages[number]) for number in chosen), 4 * _FACT_TOKENS)
        said = cut_to_tokens(turn.said, 3 * _FACT_TOKENS)
        return replace(turn, said=said, result=result or cut_to_tokens(turn.result, _FACT_TOKENS))

    def _digest(self, dropped: Sequence[Turn]) -> str:
        """What stays of the dropped turns: passages cited, latest first, then the best one of each."""
        passages = self._state.registry.passages()
        shown = {number for turn in dropped for number in turn.shown_numbers}
        cited = [number for number in cited_in(reversed(self.turns)) if number in shown]
        best = [number for turn in reversed(dropped) for number in turn.shown_numbers[:1]]
        chosen = ((number, passages[number]) for number in dict.fromkeys(cited + best) if number in passages)
        kept = facts(chosen, self._room / 4)
        return self._state.deps.prompt("agent", "digest", steps=len(dropped), facts=kept and fenced(kept))


def _size(turns: Iterable[Turn]) -> int:
    return sum(turn.tokens for turn in turns)
