"""Reads a search's best passages with the extractor, and gives each span that may be the answer with its signals."""

import asyncio
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby, islice

from opendeep.agents.answer_signals import WordSignals
from opendeep.citations.extractor import Extraction, Extractor
from opendeep.citations.gate import copy_of
from opendeep.citations.passages import NumberedPassage, Sentence
from opendeep.citations.readers import log_odds
from opendeep.citations.windows import Window
from opendeep.core.evidence import Passage
from opendeep.core.text import one_line
from opendeep.runtime import bridge
from opendeep.search.render import with_context
from opendeep.text.facts import Facts, could_be_a_name, definite_names, overlap
from opendeep.text.tokens import Token, identifiers_in, normalised, tokenize
from opendeep.text.words import find_whole, fold

_MAX_WINDOWS = 8
_WINDOW_LENGTH, _JOINT_LENGTH = 600, 1300  # characters; the second is about what the extractor can take
_MIN_SPAN, _MIN_CANDIDATE = 0.003, 0.02  # probabilities
_MAX_WORDS = 16
_MAX_NAME = 3  # words
_EMPTY_WORDS = frozenset("a an the of in at by to from for and or is was".split())
_MAX_VERDICT = 4  # words, as in "This is not true."
_TITLE_BREAK = re.compile(r" [-–—|] ")

Spans = dict[str, float]


@dataclass(frozen=True, slots=True)
class Candidate:
    text: str
    window: Window  # that the extractor read
    sentence: Sentence  # that has it, or else the best one under the title or heading that has it
    signals: dict[str, float]


async def candidates_for(question: str, passages: Sequence[Passage], extractor: Extractor) -> list[Candidate]:
    """Each window is read alone, and the best are also read together, which lets the extractor compare them."""
    reading = await bridge.compute(_Reading, question, passages)
    if not reading.texts:
        return []
    joint = reading.texts[0]
    for text in reading.texts[1:]:
        if len(joint) + len(text) < _JOINT_LENGTH:
            joint += f" {text}"
    *alone, together = await asyncio.gather(*(extractor.extract(question, text) for text in (*reading.texts, joint)))
    return await bridge.compute(reading.candidates, alone, together)


def is_same_answer(one: str, other: str) -> bool:
    """Whether one wording is a good part of the other, as a surname or a date's year is."""
    shorter, longer = sorted((_words(one), _words(other)), key=len)
    return bool(shorter) and shorter <= longer and 3 * len(shorter) >= len(longer)


def own_entries(passages: Sequence[Passage], identifiers: set[str]) -> Sequence[Passage]:
    """If a setting has an entry of its own, only its passages, and not those that mention it in passing."""
    return [one for one in passages if identifiers & identifiers_in(" ".join(one.headings[-1:]))] or passages


def may_answer(sentence: Sentence, identifiers: set[str]) -> bool:
    """Whether the page stands by the sentence, and says it of the setting or part that the question names."""
    if copy_of(sentence).verdict != "supported":
        return False
    source = sentence.source
    is_brief = sentence.place > 0 and len(sentence.text.split()) <= _MAX_VERDICT
    if is_brief and not copy_of(source.sentences[sentence.place - 1]).is_confirmed:  # the page's verdict on that one
        return False
    above = identifiers_in(" ".join([*source.labels, source.header]))
    own = identifiers_in(sentence.text)
    if not identifiers or identifiers & above:
        return True
    if identifiers_in(" ".join(source.passage.headings[-1:])):  # another's entry, which may well mention this one
        return False
    named = (own, *(identifiers_in(one.text) for one in reversed(source.sentences[: sentence.place])))
    return bool(identifiers & (own if source.is_table else next(filter(None, named), own)))


class _Reading:
    """The windows that the extractor reads for one question, and the spans that it found in them."""

    def __init__(self, question: str, passages: Sequence[Passage]) -> None:
        self._asked = Facts(tokenize(question))
        on_subject = _on_the_subject(own_entries(passages, identifiers_in(question)), self._asked)
        self._windows = list(islice(_windows(on_subject, identifiers_in(question)), _MAX_WINDOWS))
        self.texts = [window.as_evidence(self._asked) for window in self._windows]
        self._tokenized = cache(lambda text: sorted(tokenize(text), key=lambda token: token.span))
        self._window_of = {sentence: n for n, window in enumerate(self._windows) for sentence in window.sentences}
        self._words = WordSignals(question, self._windows, self._tokenized)
        self._places: dict[tuple[str, Sentence], bool] = {}  # whether the span stands in the sentence, or above it

    def candidates(self, alone: Sequence[Extraction | None], together: Extraction | None) -> list[Candidate]:
        spans = [self._spans(one, window.sentences) for one, window in zip(alone, self._windows, strict=True)]
        joint = self._spans(together, list(self._window_of))
        exactly = {
            (text, sentence): probability
            for text, sentence in self._places
            if (probability := spans[self._window_of[sentence]].get(text, 0) + joint.get(text, 0)) >= _MIN_CANDIDATE
        }
        names = {text for text, _ in exactly if self._is_all_names(text)}
        found = []
        for (text, sentence), probability in exactly.items():
            n = self._window_of[sentence]
            share, shared, extraction = _share(text, spans[n]), _share(text, joint), alone[n]
            signals = {
                "constant": 1.0,
                "wording": math.log(probability),
                "alone": math.log(share + 0.01),
                "together": math.log(shared + 0.01),
                "agreed": share * shared,
                "has_answer": log_odds(extraction.has_answer if extraction else 0),
                "in_a_label": float(not self._places[text, sentence]),
                "is_a_part": float(any(text in name for name in names - {text})),
                **self._words.of(text, sentence, self.texts[n]),
            }
            found.append(Candidate(text, self._windows[n], sentence, signals))
        return found

    def _is_all_names(self, text: str) -> bool:
        """Whether it is one full name or date, and no phrase."""
        return len(text.split()) <= _MAX_NAME + 1 and all(token.kind != "word" for token in self._tokenized(text))

    def _spans(self, extraction: Extraction | None, sentences: Sequence[Sentence]) -> Spans:
        """Those that lie within one sentence or label and say something new, as whole words."""
        best_first = sorted(sentences, key=lambda sentence: -self._words.fit[sentence])
        homes = [(one_line(one.text), one, True) for one in best_first]
        homes += [(part, one, False) for one in best_first for part in _label_parts(one.source)]
        spans: Spans = {}
        for span, probability in extraction.spans.items() if extraction else ():
            home = next((home for home in homes if span in home[0]), None)
            if probability < _MIN_SPAN or not home:
                continue
            answers = self._answers_in(span, home[0])
            for text in map(_balanced, answers):
                if 0 < len(text.split()) <= _MAX_WORDS and overlap(self._tokenized(text), self._asked) < 1:
                    spans[text] = spans.get(text, 0) + probability / len(answers)
                    self._places.setdefault((text, home[1]), home[2])
        return spans

    def _answers_in(self, span: str, text: str) -> list[str]:
        """One, or else one for each entry of a list that the span runs across: "Ida Brenn 1970 – Rolf Sund"."""
        if len(normalised(text)) != len(text):  # the tokens' offsets would not hold
            return [span]
        whole = find_whole(span, text)
        start, tokens = whole if whole >= 0 else text.index(span), self._tokenized(text)
        inside = [n for n, one in enumerate(tokens) if one.span[0] < start + len(span) and one.span[1] > start]
        borders = self._words.entry_borders(tokens)
        entries = [list(run) for is_border, run in groupby(inside, borders.__contains__) if not is_border]
        return [self._completed(entry, text) for entry in entries or [inside]]

    def _completed(self, inside: list[int], text: str) -> str:
        """These tokens without an article or preposition at either end, and with the rest of a name or an amount."""
        tokens = self._tokenized(text)
        if not (inside := [n for n in inside if tokens[n].kind != "word" or tokens[n].key not in _EMPTY_WORDS]):
            return ""
        first, last = inside[0], inside[-1]
        if first == last and tokens[first].kind == "name":
            while last + 1 < min(len(tokens), first + _MAX_NAME) and _goes_on(tokens[last + 1]):
                last += 1
        elif tokens[last].number and last + 1 < len(tokens) and self._is_counted(tokens[last + 1]):
            last += 1
        return text[tokens[first].span[0] : max(token.span[1] for token in tokens[first : last + 1])]

    def _is_counted(self, token: Token) -> bool:
        return token.gap == " " and token.kind == "word" and token.carries_meaning and self._asked.has(token)


def _balanced(text: str) -> str:
    """Up to a bracket or quotation mark that lacks its partner."""
    for opening, closing in ("()", "[]", "“”"):
        if text.count(opening) != text.count(closing):
            text = text.partition(opening if text.count(opening) > text.count(closing) else closing)[0]
    return text.strip()


def _goes_on(token: Token) -> bool:
    return token.gap == " " and could_be_a_name(token)


def _on_the_subject(passages: Sequence[Passage], asked: Facts) -> Sequence[Passage]:
    """Those of the pages that have one of the question's names. The extractor would answer for a namesake too."""
    if not (names := list(definite_names(asked.tokens))):
        return passages
    urls = {one.url for one in passages if any(map(Facts(tokenize(with_context(one))).has_name, names))}
    return [passage for passage in passages if passage.url in urls]


def _windows(passages: Sequence[Passage], identifiers: set[str]) -> Iterator[Window]:
    """Runs of neighbouring sentences, from the best passage on. Code is quoted whole, and so is not read."""
    for number, passage in enumerate(sorted(passages, key=lambda passage: -passage.score)):
        run: list[Sentence] = []
        for sentence in NumberedPassage(number, passage).sentences if passage.kind != "code" else ():
            is_usable = may_answer(sentence, identifiers)
            if run and (not is_usable or sum(len(one.text) for one in (*run, sentence)) > _WINDOW_LENGTH):
                yield Window(tuple(run))
                run = []
            if is_usable:
                run.append(sentence)
        if run:
            yield Window(tuple(run))


def _label_parts(source: NumberedPassage) -> list[str]:
    return [part for label in source.labels for part in _TITLE_BREAK.split(label)]


def _share(text: str, spans: Mapping[str, float]) -> float:
    return sum(probability for span, probability in spans.items() if is_same_answer(text, span))


def _words(text: str) -> set[str]:
    return set(re.findall(r"-?\d+(?:[.,:]\d+)*|\w+", fold(text))) - _EMPTY_WORDS
