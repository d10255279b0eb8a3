"""Chooses the sentences or table rows of the passages that a claim rests on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from opendeep.citations.facts import Facts
from opendeep.citations.sentences import Span, sentence_spans
from opendeep.citations.tokens import Token, tokenize
from opendeep.core.documents import CELL_SEPARATOR
from opendeep.core.evidence import Passage

_FACT_WEIGHT = 2.0  # against 1 for any other word
_QUESTION_WEIGHT = 0.2
_ORDER_WEIGHT = 0.3
_MAX_CANDIDATES = 200  # sentences


@dataclass(frozen=True, eq=False)
class Sentence:
    """A sentence of a passage, or a row of a table."""

    source: "NumberedPassage"
    span: Span
    stated: Facts

    @property
    def text(self) -> str:
        return self.source.passage.text[slice(*self.span)]


class NumberedPassage:
    """A passage with its citation number. It is split into sentences on first use."""

    def __init__(self, number: int, passage: Passage) -> None:
        self.number = number
        self.passage = passage

    @cached_property
    def header(self) -> str:
        """A table's caption and column names."""
        lines = self.passage.text.split("\n") if self.passage.kind == "table" else []
        first = next((place for place, line in enumerate(lines[:-1]) if CELL_SEPARATOR in line), -1)
        return "\n".join(lines[: first + 1])

    @cached_property
    def context(self) -> Facts:
        """The context that applies to every sentence: the title, the headings and a table's header."""
        parts = (self.passage.title, *self.passage.headings, *self.header.split("\n"))
        return Facts(tokenize(" | ".join(parts)))

    @cached_property
    def sentences(self) -> list[Sentence]:
        text = self.passage.text
        if self.passage.kind == "code":  # a line means little without those around it
            return [Sentence(self, (0, len(text)), Facts(tokenize(text)))]
        spans = list(self._rows() if self.passage.kind == "table" else sentence_spans(text)) or [(0, len(text))]
        return [Sentence(self, span, Facts(tokenize(text[slice(*span)]))) for span in spans]

    def _rows(self) -> Iterable[Span]:
        start = len(self.header)
        for line in self.passage.text[start:].split("\n"):
            if line.strip():
                yield start, start + len(line)
            start += len(line) + 1

    def quote(self, sentences: Iterable[Sentence]) -> str:
        """The verbatim text from the first to the last of these sentences, or these rows under their header."""
        spans = sorted({sentence.span for sentence in sentences if sentence.source is self})
        if self.passage.kind == "table":
            return "\n".join([self.header, *(self.passage.text[slice(*span)] for span in spans)]).strip()
        return self.passage.text[spans[0][0] : spans[-1][1]]


def choose(claim: Sequence[Token], question: Facts, sources: Iterable[NumberedPassage]) -> list[Sentence]:
    """Greedily picks the best-matching sentence, then further ones that cover the rest of the claim."""
    wanted = list({token.key: token for token in claim if token.carries_meaning}.values())
    stems = {token.stem for token in wanted}
    asked = {token.stem for token in question.tokens if token.carries_meaning}
    bigrams = _bigrams(claim)

    def tie_break_score(sentence: Sentence) -> float:
        """Breaks ties, and finds the right sentence for a bare value."""
        known = sentence.stated.stems
        in_question = len(asked & (known | sentence.source.context.stems)) + len(asked & known) / 4
        return _QUESTION_WEIGHT * in_question + _ORDER_WEIGHT * len(bigrams & _bigrams(sentence.stated.tokens))

    def shortlist_score(sentence: Sentence) -> float:
        return len(stems & sentence.stated.stems) + _QUESTION_WEIGHT * len(asked & sentence.stated.stems)

    everything = (sentence for source in sources for sentence in source.sentences)
    candidates = {
        sentence: tie_break_score(sentence)
        for sentence in sorted(everything, key=shortlist_score, reverse=True)[:_MAX_CANDIDATES]
    }
    chosen: list[Sentence] = []
    while candidates:
        gains = {sentence: _gain(sentence, wanted) for sentence in candidates}
        most = max(gains.values())
        if chosen and most < _FACT_WEIGHT:
            break
        best = max((sentence for sentence in gains if gains[sentence] == most), key=candidates.__getitem__)
        chosen.append(best)
        del candidates[best]
        wanted = [token for token in wanted if not (best.stated.has(token) or best.source.context.has(token))]
    return chosen


def _gain(sentence: Sentence, wanted: list[Token]) -> float:
    return sum(1 if token.kind == "word" else _FACT_WEIGHT for token in wanted if sentence.stated.has(token))


def _bigrams(tokens: Sequence[Token]) -> set[tuple[str, str]]:
    return {(first.key, second.key) for first, second in pairwise(tokens)}
