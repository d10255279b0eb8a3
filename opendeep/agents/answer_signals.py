"""How well the words around a candidate answer fit the question. `short_answers.py` weighs these signals."""

import math
import re
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from opendeep.citations.passages import Sentence
from opendeep.citations.windows import Window
from opendeep.ranking.terms import Floats, Terms
from opendeep.text.facts import Facts
from opendeep.text.tokens import Token

_FADING, _FADING_FROM_THE_END = 4, 2  # words over which a term's effect fades
_AN_ENTRY = 160  # characters of a list that may belong to one year or number
# A word that leads from one thing to another: "the father of", "Brenn's father".
_LINK = re.compile(r"\bthe (?!\w*name|title)([a-z]+) of\b|['’]s (?!\w*name)([a-z]+)")


class WordSignals:
    """For one question and the windows that were read for it."""

    def __init__(self, question: str, windows: Sequence[Window], tokenized: Callable[[str], list[Token]]) -> None:
        self._tokenized = tokenized
        self._asked, self._terms = Facts(tokenized(question)), Terms(question, "en")
        sentences = [sentence for window in windows for sentence in window.sentences]
        has = self._has([" ".join([*one.source.labels, *one.source.columns, one.text]) for one in sentences])
        # A term that no sentence has weighs most: the evidence then lacks a part of the question.
        rarity = np.log(1 + (len(sentences) + 5.5 - has.sum(axis=0)) / (has.sum(axis=0) + 0.5))
        self._weights: Floats = rarity / (rarity.sum() or 1)
        self.fit = dict(zip(sentences, (has @ self._weights).tolist(), strict=True))
        self._kinds_of_entry = set(filter(None, map(_kind_of_entry, self._asked.tokens)))

        links = " ".join(first or second for first, second in _LINK.findall(question))
        plain = " ".join(token.text for token in self._asked.tokens if token.kind == "word")
        self._is_link, self._is_plain = self._has([links, plain])
        # Names say what is asked about, and plain words what is asked. In a long question that comes last.
        self._at_the_end = self._nearness(question.split(), _FADING_FROM_THE_END) * self._is_plain

    def of(self, text: str, sentence: Sentence, window: str) -> dict[str, float]:
        """`window` is what the extractor read."""
        in_window, in_sentence = self._has([window, " ".join([*sentence.source.labels, sentence.text])])
        before, _, after = sentence.text.partition(text) if text in sentence.text else ("", "", "")
        return {
            "fit": float(in_window @ self._weights),
            "lacks_words": math.log1p((self._is_plain & ~in_sentence).sum()),
            "lacks_the_end": float(self._at_the_end @ ~in_window),
            "follows_terms": float(self._nearness(before.split(), _FADING) @ self._weights),
            "skips_a_step": float(self._is_plain.sum() > 1 and (self._is_link & ~in_window).any()),
            "is_of_another_entry": float(self._is_of_another_entry(before, after)),
            "is_of_another_kind": float(self._is_of_another_kind(sentence, window)),
        }

    def entry_borders(self, tokens: Sequence[Token]) -> set[int]:
        """The places of the years, dates or ordinals that part the names of a list which a page has as running text."""
        places = {
            n
            for n in range(1, len(tokens) - 1)
            if tokens[n - 1].kind == tokens[n + 1].kind == "name" and _kind_of_entry(tokens[n]) in self._kinds_of_entry
        }
        return places if len(places) > 1 else set()

    def _has(self, texts: Sequence[str]) -> NDArray[np.bool_]:
        return self._terms.count(texts) > 0

    def _nearness(self, words: Sequence[str], fading: float) -> Floats:
        """For each term, 1 if it stands right at the end of these words, and less the further back it does."""
        nearness: Floats = (np.exp(-np.arange(len(words))[::-1] / fading)[:, None] * self._has(words)).max(0, initial=0)
        return nearness

    def _is_of_another_entry(self, before: str, after: str) -> bool:
        """Whether the question has a year, a date or an ordinal, and the nearest one here is another, as in a list."""
        if not (kinds := self._kinds_of_entry):
            return False
        near = [*reversed(self._tokenized(before[-_AN_ENTRY:])), *self._tokenized(after[:_AN_ENTRY])]
        nearest = (next((token for token in near if _kind_of_entry(token) == kind), None) for kind in kinds)
        found = [self._asked.has(token) for token in nearest if token]
        return bool(found) and not any(found)

    def _is_of_another_kind(self, sentence: Sentence, window: str) -> bool:
        """Whether the sentence has "paid leave" where the question has "sick leave", and the window nothing sick."""
        said = list(pairwise(self._tokenized(sentence.text)))
        for kind, thing in (pair for pair in pairwise(self._asked.tokens) if _qualifies(*pair)):
            uses = [(before, word) for before, word in said if word.stem == thing.stem]
            are_others = all(_qualifies(before, word) and not self._asked.has(before) for before, word in uses)
            if uses and are_others and not Facts(self._tokenized(window)).has(kind):
                return True
        return False


def _kind_of_entry(token: Token) -> str:
    if token.is_time:
        return "year" if token.is_year else "date"
    return "ordinal" if token.is_ordinal else ""


def _qualifies(before: Token, word: Token) -> bool:
    return word.gap == " " and all(token.kind == "word" and token.carries_meaning for token in (before, word))
