"""Splits a sentence into numbers, dates, names and other words, each with a key that ignores its spelling."""

import re
import unicodedata
from dataclasses import dataclass, replace
from typing import Literal

from opendeep.core.text import UNSPACED
from opendeep.text.dates import Date, find_dates
from opendeep.text.numbers import Number, find_numbers
from opendeep.text.stems import rough_stem
from opendeep.text.units import unit_at
from opendeep.text.words import FUNCTION_WORDS, fold

ARTICLES = frozenset({"a", "an", "the"})
_FUNCTION_WORDS = frozenset().union(*FUNCTION_WORDS.values(), "的了是在和于为也")
# Grammar in another language, and words that matter in English.
_HOMOGRAPHS = frozenset("ai come den die door dove era hat met pour son war".split())
_UNITS = {
    spelling: spellings.split()[0]
    for spellings in (
        "percent %",
        "m metre metres meter meters",
        "km kilometre kilometres kilometer kilometers",
        "cm centimetres centimeters",
        "kg kilogram kilograms",
        "ft foot feet",
        "mi mile miles",
        "$ dollar dollars usd",
        "€ euro euros eur",
        "and &",
    )
    for spelling in spellings.split()
}
_LETTER = rf"(?:(?![{UNSPACED}])[^\W\d_]|[\u0900-\u0963\u0970-\u0dff])"  # \w lacks the vowel signs of Indian scripts
_WORD = re.compile(rf"(?:[A-Z]\.){{2,}}|per cent\b|{_LETTER}+(?:\+\+|#)?|[{UNSPACED}%$€£&]")
_FRACTION = re.compile("(?=[¼-¾⅐-⅞²³¹])")  # or 5½ would be normalised to 51⁄2
_ORDINAL_ENDINGS = ("1st", "2nd", "3rd", "th", "first", "second", "third")
_IDENTIFIER = re.compile(
    r"\b[^\W_]+(?:_[^\W_]+)+\b|\b10\.\d{4,9}/\S+\w"
    r"|(?<![\w./-])(?=[\w./-]*[A-Za-z][\w./-]*\d)(?=[\w./-]*\d[A-Za-z])[A-Za-z\d][A-Za-z\d./-]{4,40}[A-Za-z\d]"
)
_ARABIC_MARKS = str.maketrans("٫٬", ".,")


@dataclass(frozen=True, slots=True)
class Token:
    key: str
    kind: Literal["number", "date", "name", "word"]  # any capitalised word is a "name" here
    text: str
    gap: str  # what stands between it and the token before
    number: Number | None = None
    date: Date = ()
    unit: str = ""  # a number's
    span: tuple[int, int] = (0, 0)  # in the `normalised` text; a number's includes its unit
    is_english_homograph: bool = False

    @property
    def stem(self) -> str:
        return self.key if self.number or self.date else rough_stem(self.key)

    @property
    def is_value(self) -> bool:
        """A date, or a number that is surely meant as one."""
        return bool(self.date or (self.number and self.number.is_definite))

    @property
    def is_year(self) -> bool:
        return not self.unit and len(self.text) == 4 and self.text.isdecimal() and 1000 <= int(self.text) <= 2200

    @property
    def is_time(self) -> bool:
        return self.is_year or bool(self.date)

    @property
    def is_ordinal(self) -> bool:
        return bool(self.number) and self.text.lower().endswith(_ORDINAL_ENDINGS)

    @property
    def carries_meaning(self) -> bool:
        return self.is_english_homograph or self.key not in _FUNCTION_WORDS


def normalised(text: str) -> str:
    return unicodedata.normalize("NFKC", _FRACTION.sub(" ", text)).translate(_ARABIC_MARKS)


def tokenize(text: str) -> list[Token]:
    text = normalised(text)
    dates = {(start, end): date for start, end, date in find_dates(text)}
    rest = _blanked(text, list(dates))
    numbers = {(start, end): number for start, end, number in find_numbers(rest)}
    words = [word.span() for word in _WORD.finditer(_blanked(rest, list(numbers)))]
    tokens, position = [], 0
    for span in sorted([*dates, *numbers, *words]):
        written, gap, position = text[slice(*span)], text[position : span[0]], span[1]
        if date := dates.get(span):
            tokens.append(Token("/".join(map(str, date)), "date", written, gap, date=date, span=span))
        elif number := numbers.get(span):
            key, (unit, end) = f"{number.readings[0].normalize():f}", unit_at(text, *span)
            tokens.append(Token(key, "number", written, gap, number, unit=unit, span=(span[0], end)))
        else:
            key = fold(written).replace(".", "").replace(" ", "")
            is_name = written != written.lower() and key not in _UNITS
            tokens.append(Token(_UNITS.get(key, key), "name" if is_name else "word", written, gap, span=span))
    return _with_money_signs_last(_with_english_homographs(tokens))


def identifiers_in(text: str) -> set[str]:
    """Settings' names, DOIs and parts' numbers, in lower case. Two of them can share all their words."""
    return set(_IDENTIFIER.findall(normalised(text).casefold()))


def opens_with_a_pronoun(tokens: list[Token]) -> Token | None:
    """The pronoun that is the subject, also after an opening such as "In 1961,"."""
    starts = (n for n, token in enumerate(tokens[:7]) if n == 0 or "," in token.gap)
    pronouns = ("he", "she", "it", "they", "his", "her", "its", "their")
    return next((tokens[n] for n in starts if tokens[n].key in pronouns and not tokens[n].text.isupper()), None)


def _blanked(text: str, spans: list[tuple[int, int]]) -> str:
    letters = list(text)
    for start, end in spans:
        letters[start:end] = "\0" * (end - start)
    return "".join(letters)


def _with_english_homographs(tokens: list[Token]) -> list[Token]:
    """They are read as English, unless the text's other words of grammar say that it is not."""
    if not any(token.key in _HOMOGRAPHS for token in tokens):
        return tokens
    english = [token.key in FUNCTION_WORDS["en"] for token in tokens if token.key in _FUNCTION_WORDS]
    if english.count(False) > max(1, english.count(True)):
        return tokens
    return [replace(token, is_english_homograph=True) if token.key in _HOMOGRAPHS else token for token in tokens]


def _with_money_signs_last(tokens: list[Token]) -> list[Token]:
    """Moves each sign after its number, so that $5 and 5 dollars have the same keys."""
    for place in reversed(range(len(tokens) - 1)):
        if tokens[place].text in "$€£" and tokens[place + 1].number:
            tokens[place : place + 2] = tokens[place + 1], tokens[place]
    return tokens
