"""Extracts and compares the numbers, dates and names of a claim and its quote."""

import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from difflib import SequenceMatcher
from functools import cached_property
from itertools import takewhile

from opendeep.citations.dates import Day
from opendeep.citations.numbers import Number
from opendeep.citations.tokens import Token
from opendeep.core.languages import FUNCTION_WORDS

Name = tuple[Token, ...]  # capitalised words in a row

# Writers add and drop these freely.
_TITLES = (
    "mr mrs ms dr prof professor sir dame lord lady king queen prince princess president senator governor general "
    "captain saint st mount mt lake river city university prize award jr sr inc ltd ad bc ce bce"
)
_SENTENCE_OPENERS = (
    "after although because before both despite during each however later neither no not now once only since though "
    "through thus today under unlike until yes"
)
_NOT_NAMES = frozenset(f"{_TITLES} {_SENTENCE_OPENERS}".split())
_VERB_OR_ADVERB = re.compile(r".{3}(?:ed|ing|ly)$")
_COUNTRY_ALIASES = [
    frozenset(names.split())
    for names in (
        "us usa america american states",
        "uk britain british kingdom",
        "england english",
        "scotland scottish",
        "ireland irish",
        "wales welsh",
        "france french",
        "netherlands holland dutch",
        "spain spanish",
        "switzerland swiss",
        "poland polish",
        "denmark danish",
        "finland finnish",
        "norway norwegian",
    )
]


class Facts:
    """A text's tokens, indexed to look up whether it contains a number, date, name or word."""

    def __init__(self, tokens: Iterable[Token]) -> None:
        self.tokens = list(tokens)
        self.keys = {token.key for token in self.tokens}
        self.stems = {token.stem for token in self.tokens}

    @cached_property
    def _days(self) -> list[Day]:
        return [day for token in self.tokens for day in token.date]

    @cached_property
    def _numbers(self) -> list[Number]:
        parts = [Number((Decimal(part),)) for day in self._days for part in (day.year, day.day) if part]
        return [token.number for token in self.tokens if token.number] + parts

    @cached_property
    def names(self) -> list[Name]:
        return list(names_in(self.tokens))

    def has(self, token: Token) -> bool:
        if token.number:
            return any(token.number.agrees_with(number) for number in self._numbers)
        if token.date:
            is_range = token.date[0].month == token.date[-1].month  # else these are readings of 5/8/2009
            return (all if is_range else any)(map(self._has_day, token.date))
        return token.key in self.keys if token.kind == "name" else token.stem in self.stems

    def _has_day(self, wanted: Day) -> bool:
        """Prose often gives the year once, and then only days and months."""
        year_apart = str(wanted.year) in self.keys or any(day.year == wanted.year for day in self._days)
        return any(
            day.month == wanted.month
            and wanted.day in (None, day.day)
            and (wanted.year in (None, day.year) or (day.year is None and year_apart))
            for day in self._days
        )

    def has_name(self, name: Name) -> bool:
        """The name may appear in another form: inflected, as initials, or without a first name."""
        absent = [word for word in name if not self._has_form_of(word)]
        if not absent or (len(name) > 1 and _initials(name) in self.keys):
            return True
        keys = {word.key for word in name}
        related = [{word.key for word in other} for other in self.names if any(word.key in keys for word in other)]
        return name[-1] not in absent and bool(related) and all(other <= keys for other in related)

    def _has_form_of(self, word: Token) -> bool:
        if word.key in self.keys or any(word.key in names and names & self.keys for names in _COUNTRY_ALIASES):
            return True
        if word.text.isupper():
            return word.key in "".join(token.key[0] for token in self.tokens if token.kind == "name")
        return any(_same_root(word.key, other.key) for name in self.names for other in name)


def _initials(name: Name) -> str:
    return "".join(word.key[0] for word in name)


def _same_root(one: str, other: str) -> bool:
    root = max(4, len(one) - 3, len(other) - 3)
    return one[:root] == other[:root]


def could_be_a_name(token: Token) -> bool:
    """Kim is a function word in Turkish, so other languages' count only at the start of a sentence."""
    if token.kind != "name" or len(token.key) == 1 or token.key in _NOT_NAMES:
        return False
    return token.carries_meaning or (token.gap == " " and token.key not in FUNCTION_WORDS["en"])


def names_in(tokens: Sequence[Token]) -> Iterator[Name]:
    name: list[Token] = []
    for token in tokens:
        if name and not (could_be_a_name(token) and token.gap in (" ", "-", "'", "’")):
            yield tuple(name)
            name = []
        if could_be_a_name(token):
            name.append(token)
    if name:
        yield tuple(name)


def definite_names(claim: Sequence[Token]) -> Iterator[Name]:
    """A capital at the start of a sentence, or in a label such as "Total Height:", does not prove a name."""
    label = list(takewhile(lambda token: ":" not in token.gap, claim))
    for name in names_in(claim[len(label) :] if len(label) < min(len(claim), 5) else claim):
        first = name[0]
        opens = first is claim[0] or any(mark in first.gap for mark in ':"“.')
        if len(name) == len(claim) or not opens or first.text.isupper():
            yield name
        elif len(name) > 1:
            yield name[1:] if _VERB_OR_ADVERB.search(first.key) else name


def values_in(claim: Sequence[Token]) -> list[Token]:
    return [token for token in claim if token.date or (token.number and token.number.is_definite)]


def swapped_fact(claim: Sequence[Token], sentence: Facts, page: Facts) -> tuple[Token, Token] | None:
    """Finds a fact of the claim, and the different fact at its position in an otherwise matching sentence."""
    claimed = Facts(claim)
    ours, theirs = ([token.key for token in tokens] for tokens in (claim, sentence.tokens))
    edits = SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
    if sum(end - start for edit, start, end, *_ in edits if edit == "equal") < max(3, 0.6 * len(claim)):
        return None
    for _, start, end, their_start, their_end in edits:
        for token in (token for token in claim[start:end] if not sentence.has(token)):
            for other in sentence.tokens[their_start:their_end]:
                if other.kind == token.kind and not claimed.has(other) and _conflict(token, other, page):
                    return token, other
    return None


def _conflict(token: Token, other: Token, page: Facts) -> bool:
    if token.number or token.date:
        return True
    if not (could_be_a_name(token) and could_be_a_name(other)) or _same_root(token.key, other.key):
        return False
    return not any({token.key, other.key} <= {word.key for word in name} for name in page.names)
