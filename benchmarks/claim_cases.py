"""True and altered claims, made from real sentences by rules that share no code with the checker's."""

import calendar
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

_MONTHS = list(calendar.month_name)[1:]
_MONTH = "|".join(_MONTHS)
_SMALL = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_SENTENCE_END = re.compile(r"(?<=[^\W\dA-Z]{3}[.!?]) (?=[^\Wa-z\d])|(?<=\d{4}\.) (?=[A-Z])|(?<=[。！？])")
_DATE = re.compile(rf"\b(?:(\d\d?) ({_MONTH})|({_MONTH}) (\d\d?),) (\d{{4}})\b|(\d{{4}})年(\d\d?)月(\d\d?)日")
_NUMBER = re.compile(r"(?<![\dA-Za-z.,])\d+(?:[,.]\d+)*(?![\dA-Za-z])|\b(?:" + "|".join(_SMALL) + r")\b(?!-)")
_CAPITALISED = re.compile(r"(?<![\w'’-])[A-ZА-ЯΑ-Ω][^\W\dA-Z_]{2,}(?: [A-ZА-ЯΑ-Ω][^\W\dA-Z_]{2,})*\b")
_TIME_FIRST = re.compile(r"(In|On|By|Since|After|During) ([^,]{3,25}), (.+)\.")
_TIME_LAST = re.compile(r"(.+) (in|on|by) (\d{4})\.")
_PRONOUN = re.compile(r"(?:He|She|It) ")
_LEAD_INS = ("According to the source, ", "Records show that ", "Notably, ", "Reportedly ", "Sources agree: ")


@dataclass(frozen=True)
class Page:
    url: str
    title: str
    text: str


@dataclass(frozen=True)
class Case:
    kind: str
    claim: str
    passage: str
    page: Page


def passages_of(page: Page) -> Iterator[list[str]]:
    """Runs of three prose sentences of usual length."""
    sentences = [part.strip() for line in page.text[:20_000].splitlines() for part in _SENTENCE_END.split(line)]
    sentences = list(filter(None, sentences))
    for start in range(0, len(sentences) - 2, 3):
        if all(map(_is_prose, sentences[start : start + 3])):
            yield sentences[start : start + 3]


def _is_prose(sentence: str) -> bool:
    words = sentence.split()
    if "[" in sentence or "http" in sentence:
        return False
    if sentence.endswith("。"):
        return 10 <= len(sentence) <= 120
    return sentence.endswith(".") and 6 <= len(words) <= 50 and sum(word.istitle() for word in words) < len(words) / 2


def names_of(page: Page) -> set[str]:
    """What the page capitalises inside a sentence and never writes in lower case."""
    inside = {name[0] for name in _CAPITALISED.finditer(page.text) if page.text[name.start() - 2].islower()}
    words = set(re.findall(r"\w+", page.text))
    return {name for name in inside if name.split()[0].lower() not in words and not re.search(_MONTH, name)}


class Maker:
    def __init__(self, rng: random.Random, other_names: list[str]) -> None:
        self._rng = rng
        self._other_names = other_names

    def cases(self, page: Page, sentences: list[str], names: set[str]) -> Iterator[Case]:
        passage, sentence = " ".join(sentences), self._rng.choice(sentences)
        others = " ".join(other for other in sentences if other != sentence)
        respelt = self._respelt(sentence)
        true = {
            "copied": sentence,
            "respelt": respelt if respelt != sentence else None,
            "reworded": self._reworded(respelt, page, names),
            "joined": f"{sentences[0].rstrip('.。')}; {self._respelt(sentences[2])}",
        }
        yield from (Case(f"true: {kind}", claim, passage, page) for kind, claim in true.items() if claim)
        for kind in ("number", "date", "name"):
            if not (places := _places(kind, sentence, names)):
                continue
            place = self._rng.choice(places)
            fresh = (self._fresh(kind, place[0]) for _ in range(20))
            nearby = [other[0] for other in _places(kind, others, names) if _is_year(other[0]) == _is_year(place[0])]
            swaps = {
                "swapped": next((new for new in fresh if _absent(new, f"{page.title} {passage}")), None),
                "swapped within the passage": next((new for new in nearby if _absent(new, sentence)), None),
            }
            for how, new in swaps.items():
                if new:
                    claim = sentence[: place.start()] + new + sentence[place.end() :]
                    # Altered claims are respelt and reworded too, or any change at all would give them away.
                    if self._rng.random() < 0.5:
                        claim = self._reworded(self._respelt(claim), page, names)
                    yield Case(f"{how}: {kind}", claim, passage, page)

    def _fresh(self, kind: str, old: str) -> str:
        choose = self._rng.choice
        if kind == "name":
            *first, _ = old.split()
            new = choose(self._other_names)
            return choose([new, " ".join([*first, new.split()[-1]])])
        if old in _SMALL:
            return choose(_SMALL)
        if kind == "date":
            year, month, day = _parts(old)
            changed = [(year + choose([-3, -1, 1, 10]), month, day), (year, choose(range(1, 13)), day)]
            return _spellings(choose([*changed, (year, month, choose(range(1, 29)))]), old)[0]
        digits = [place for place, character in enumerate(old) if character.isdigit()]
        place = choose(digits[2:] if _is_year(old) else digits)
        return old[:place] + choose("123456789") + old[place + 1 :]

    def _respelt(self, sentence: str) -> str:
        sentence = _DATE.sub(lambda date: self._rng.choice(_spellings(_parts(date[0]), date[0])[1:]), sentence)
        pattern = r"(?<![\w.,/–-])(\d+(?:\.\d+)?) (m|b)illion|(?<![\w.,])[1-9]\d{0,2}(?:,\d{3})+(?![,.]?\d)|(?<=\d)%"
        sentence = re.sub(pattern, _other_spelling, sentence)
        small = rf"(?<=[a-z] )(?:{'|'.join(_SMALL)}|[2-9])(?= (?!hundred|thousand|[mb]illion|{_MONTH})[a-z])"
        return re.sub(
            small, lambda n: _SMALL[int(n[0]) - 2] if n[0].isdigit() else str(_SMALL.index(n[0]) + 2), sentence
        )

    def _reworded(self, sentence: str, page: Page, names: set[str]) -> str:
        if sentence.endswith("。"):
            return f"据资料记载，{sentence}"
        if moved := _TIME_FIRST.fullmatch(sentence):
            return f"{moved[3][0].upper()}{moved[3][1:]} {moved[1].lower()} {moved[2]}."
        if _PRONOUN.match(sentence) and page.title in names:
            return _PRONOUN.sub(lambda _: f"{page.title} ", sentence, count=1)
        first = sentence.split()[0]
        inner = first.lower() + sentence[len(first) :] if f" {first.lower()} " in page.text else sentence
        if moved := _TIME_LAST.fullmatch(inner):
            return f"{moved[2].title()} {moved[3]}, {moved[1]}."
        return self._rng.choice(_LEAD_INS) + inner if " the " in page.text else sentence


def _places(kind: str, text: str, names: set[str]) -> list[re.Match[str]]:
    if kind == "name":
        return [name for name in _CAPITALISED.finditer(text) if name[0] in names]
    if kind == "date":
        return list(_DATE.finditer(text))
    return list(_NUMBER.finditer(_DATE.sub(lambda date: "#" * len(date[0]), text)))


def _is_year(value: str) -> bool:
    return bool(re.fullmatch(r"(?:1\d|20)\d\d", value))


def _absent(value: str, text: str) -> bool:
    """For a name, its last word: the others may be the first names that it kept."""
    spellings = [value.split()[-1] if not _DATE.fullmatch(value) else value]
    if value in _SMALL:
        spellings.append(str(_SMALL.index(value) + 2))
    if value.isdecimal() and 2 <= int(value) <= 12:
        spellings.append(_SMALL[int(value) - 2])
    return not any(re.search(rf"(?<![a-z\d]){re.escape(one)}(?![a-z\d])", text, re.IGNORECASE) for one in spellings)


def _parts(date: str) -> tuple[int, int, int]:
    day, month, month_first, day_second, year, *chinese = next(_DATE.finditer(date)).groups()
    if chinese[0]:
        return int(chinese[0]), int(chinese[1]), int(chinese[2])
    return int(year), _MONTHS.index(month or month_first) + 1, int(day or day_second)


def _spellings(date: tuple[int, int, int], like: str) -> list[str]:
    """The first is in the style of `like`."""
    year, month, day = date
    iso, name = f"{year}-{month:02}-{day:02}", _MONTHS[(month - 1) % 12]
    if "年" in like:
        return [f"{year}年{month}月{day}日", iso]
    usual = [f"{day} {name} {year}", f"{name} {day}, {year}"]
    return [*(usual if like[0].isdigit() else reversed(usual)), iso, f"{name[:3]}. {day}, {year}"]


def _other_spelling(found: re.Match[str]) -> str:
    if found[0] == "%":
        return " percent"
    if found[1]:
        return f"{int(Decimal(found[1]) * (10**6 if found[2] == 'm' else 10**9)):,}"
    value = int(found[0].replace(",", ""))
    return f"{round(value / 10**6, 1):g} million" if 2 * 10**6 <= value < 10**9 else str(value)
