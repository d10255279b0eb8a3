"""Extracts and compares the numbers, dates and names of a claim and its quote."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import cached_property
from itertools import takewhile

from opendeep.text.dates import Day
from opendeep.text.numbers import Number
from opendeep.text.tokens import Token
from opendeep.text.units import converted
from opendeep.text.words import FUNCTION_WORDS

Name = tuple[Token, ...]  # capitalised words in a row

# Writers add and drop these freely.
_TITLES = (
    "mr mrs ms dr prof professor sir dame lord lady king queen prince princess president senator governor general "
    "captain saint st mount mt lake river city university prize award jr sr inc ltd ad bc ce bce"
)
_SENTENCE_OPENERS = (
    "after although because before both despite during each however later neither never no nobody none not nothing "
    "now once only since though through thus today under unlike until yes"
)
_NOT_NAMES = frozenset(f"{_TITLES} {_SENTENCE_OPENERS}".split())
_ROMAN = {
    numeral: str(n) for n, numeral in enumerate("i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi".split(), 1)
}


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
    def numbers(self) -> list[Token]:
        return [token for token in self.tokens if token.number]

    @cached_property
    def _other_numbers(self) -> list[Number]:
        """The parts of dates, and the II of World War II."""
        parts = [part for day in self._days for part in (day.year, day.day) if part]
        numerals = [int(_ROMAN[token.key]) for token in self.tokens if token.key in _ROMAN and token.text.isupper()]
        return [Number((Decimal(value),)) for value in (*parts, *(numeral for numeral in numerals if numeral > 1))]

    @cached_property
    def names(self) -> list[Name]:
        return list(names_in(self.tokens))

    def has(self, token: Token) -> bool:
        if token.number:
            return bool(self.same_amount(token)) or any(map(token.number.agrees_with, self._other_numbers))
        if token.date:
            is_range = token.date[0].month == token.date[-1].month  # else these are readings of 5/8/2009
            return (all if is_range else any)(map(self._has_day, token.date))
        return token.key in self.keys if token.kind == "name" else token.stem in self.stems

    def same_amount(self, token: Token) -> Token | None:
        """The number here that says what this one says, in any unit."""
        number = token.number
        if not number:
            return None
        agreeing = {
            other: abs(abs(other.number.readings[0]) - abs(number.readings[0]))
            for other in self.numbers
            if other.number and number.agrees_with(other.number) and has_same_unit(token, other)
        }
        if agreeing:
            return min(agreeing, key=agreeing.__getitem__)
        for other in (other for other in self.numbers if token.unit and other.unit and other.unit != token.unit):
            assert other.number
            exact = converted(other.number.readings[0], other.unit, token.unit)
            if exact is not None and exact != other.number.readings[0] and number.rounds(exact):
                return other
        return None

    def _has_day(self, wanted: Day) -> bool:
        """Whether the text has the date. Its year may stand apart, since prose often gives that only once."""
        year_apart = str(wanted.year) in self.keys or any(day.year == wanted.year for day in self._days)
        return any(
            day.month == wanted.month
            and wanted.day in (None, day.day)
            and (wanted.year in (None, day.year) or (day.year is None and year_apart))
            for day in self._days
        )

    def has_name(self, name: Name) -> bool:
        """Whether the text has the name, also inflected, as initials, or without a first name."""
        absent = [word for word in name if not self._has_form_of(word)]
        if not absent or (len(name) > 1 and _initials(name) in self.keys):
            return True
        keys = {word.key for word in name}
        related = [{word.key for word in other} for other in self.names if any(word.key in keys for word in other)]
        return name[-1] not in absent and bool(related) and all(other <= keys for other in related)

    def spelt_out(self, abbreviation: Token) -> Name:
        """The words that it stands for. Those without a capital, as in "Food and Drug", may have no letter in it."""
        for skips in (True, False):
            words = [token for token in self.tokens if not skips or (token.kind == "name" and token.carries_meaning)]
            start = _initials(tuple(words)).find(abbreviation.key)
            if start >= 0 and len(abbreviation.key) > (1 if skips else 2):
                first, last = (self.tokens.index(words[n]) for n in (start, start + len(abbreviation.key) - 1))
                if 0 < last - first < 2 * len(abbreviation.key):
                    return tuple(self.tokens[first : last + 1])
        return ()

    def _has_form_of(self, word: Token) -> bool:
        if word.key in self.keys:
            return True
        if word.text.isupper():
            return _ROMAN.get(word.key) in self.keys or bool(self.spelt_out(word))
        return any(same_root(word.key, other.key) for name in self.names for other in name)


def has_same_unit(one: Token, other: Token) -> bool:
    """Whether their units agree. A missing one agrees with any: in a table it stands in the column's name."""
    return not (one.unit and other.unit) or converted(Decimal(1), other.unit, one.unit) == 1


def _initials(name: Name) -> str:
    return "".join(word.key[:1] or " " for word in name)


def same_root(one: str, other: str) -> bool:
    root = max(4, len(one) - 3, len(other) - 3)
    return one[:root] == other[:root]


def could_be_a_name(token: Token) -> bool:
    """Whether it may be part of a name. Kim may, though it is a function word in Turkish, unless it comes first."""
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
    """Yields the names whose capitals are not just those of a sentence's start or of a label ("Total Height:")."""
    label = list(takewhile(lambda token: ":" not in token.gap, claim))
    for name in names_in(claim[len(label) :] if len(label) < min(len(claim), 5) else claim):
        first = name[0]
        opens = first is claim[0] or any(mark in first.gap for mark in ':"“.')
        if len(name) == len(claim) or not opens or first.text.isupper():
            yield name
        elif len(name) > 1:
            is_verb_or_adverb = first.key[3:].endswith(("ed", "ing", "ly"))
            yield name[1:] if is_verb_or_adverb else name


def values_in(claim: Sequence[Token]) -> list[Token]:
    return [token for token in claim if token.is_value]


def content_of(claim: Sequence[Token]) -> list[Token]:
    """Each token that carries meaning, once. The words of a unit count with their number."""
    within_units = {n for token in claim if token.unit for n in range(token.span[0] + 1, token.span[1])}
    kept = (token for token in claim if token.carries_meaning and token.span[0] not in within_units)
    return list({token.key: token for token in kept}.values())


def overlap(tokens: Sequence[Token], stated: Facts) -> float:
    found = [stated.has(token) for token in content_of(tokens)]
    return sum(found) / len(found) if found else 1.0


def spoken(tokens: Sequence[Token]) -> str:
    return "".join(token.gap + token.text for token in tokens)[len(tokens[0].gap) :] if tokens else ""
