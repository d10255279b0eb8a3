"""Restates a claim so that it stands alone: with its question, its pronoun's subject or its table's header."""

import re
from collections.abc import Sequence
from itertools import pairwise

from opendeep.text.facts import Facts, content_of, could_be_a_name, names_in, overlap, spoken
from opendeep.text.tokens import Token, normalised, opens_with_a_pronoun, tokenize
from opendeep.text.words import words_of

_BE = "is|are|was|were"
_AUXILIARY = rf"{_BE}|do|does|did|has|have|had|can|could|will|would|should|may|might|must"
_QUESTION_WORDS = frozenset("who whom whose what which when where why how".split())
_PAST = (
    "won|wrote|made|took|gave|led|began|became|built|sang|held|got|sat|went|came|ran|lost|fell|rose|grew|sold|bought"
    "|beat|met|said|drew|sent|told|taught|fought|brought|flew|threw|spoke|stood|struck|broke|chose|drove|saw|sank"
)
_VERB = re.compile(rf"\b(?:{_AUXILIARY}|[a-z]{{2,}}ed|{_PAST}|holds?|sings|plays|owns|lies)\b")
_FINITE = re.compile(rf"\b(?:{_AUXILIARY})\b|n['’]t\b")
_PREPOSITIONS = frozenset("in on at by from to since during near between after before under because".split())
_SOURCE_COLUMNS = frozenset("source sources ref refs reference references citation citations 来源".split())
_JOINERS = frozenset({"and", "of", "the", "de", "van", "von", "und", "y", "et", "和", "in", "on", "at", "a", "an"})
_CLAUSE_BREAK = re.compile(
    r"; (?:however, )?|, (?:but|while|whereas|although|though|yet) |,? (?:and|but) (?=(?:then |later |also )?"
    rf"(?:{_AUXILIARY}|\w\w+ed|{_PAST}|he|she|it|they) )"
    rf"|, and (?=(?:its|his|her|their)(?: \S+){{4}}|[^,]+? {_VERB.pattern} )"
)
_MAX_FRAGMENT = 10  # tokens
_MIN_PART = 3  # words
_MAX_PARTS = 3
_EMPTY_IT = re.compile(r"\bit (?:is|was|has been|seems|appears)(?: \w+){1,3} (?:that|to|whether)\b", re.IGNORECASE)


def is_fragment(text: str, tokens: Sequence[Token], question: Facts, *, is_alone: bool) -> bool:
    """Whether the claim is a value, a name or a phrase, with no meaning apart from its question."""
    words = [token for token in content_of(tokens) if token.kind == "word" and token.key not in _JOINERS]
    if is_alone and (_is_an_alternative(tokens, question) or _is_a_count(tokens, question)):
        return True
    if _FINITE.search(text) or (len(tokens) > 2 and opens_with_a_pronoun(list(tokens))):
        return False
    if len(words) <= 1 and words in ([], list(tokens[-1:]), list(tokens[:1])):
        return True
    if overlap(tokens, question) > 1 / 3 or any(map(_may_be_a_verb, pairwise(tokens[:-1]))):
        return False
    if not (is_alone and question.tokens):
        return len(tokens) <= 3 and not _VERB.fullmatch(tokens[-1].text)
    opens_as_a_phrase = tokens[0].kind != "name" or not tokens[0].carries_meaning
    is_phrase = len(words) <= 2 or (opens_as_a_phrase and not text.endswith(".")) or tokens[0].key in _PREPOSITIONS
    return len(tokens) <= _MAX_FRAGMENT and is_phrase


def _is_an_alternative(tokens: Sequence[Token], question: Facts) -> bool:
    """Whether it is one of the things that the question offers, which may be a title with a verb in it."""
    said, asked = (" ".join(token.key for token in side) for side in (tokens, question.tokens))
    return f" or {said} " in f"{asked} " or f" {said} or " in asked


def _is_a_count(tokens: Sequence[Token], question: Facts) -> bool:
    """Whether it is a number and the question's own words for what is counted, as in "12 guest rooms"."""
    said, asked = (" ".join(token.key for token in side) for side in (tokens[1:], question.tokens))
    return bool(said and tokens[0].number) and f" {said} " in f" {asked} "


def _may_be_a_verb(pair: tuple[Token, Token]) -> bool:
    before, word = pair
    is_present = word.kind == "word" and word.carries_meaning and word.key.endswith("s") and not word.gap.strip()
    follows_a_subject = before.carries_meaning and not before.number
    return follows_a_subject and bool(_VERB.fullmatch(word.text) or is_present or word.key in ("include", "use"))


def asks_something(question: str) -> bool:
    return not _QUESTION_WORDS.isdisjoint(words_of(question)) or any(mark in question for mark in "?？؟")


def is_yes_or_no(text: str) -> bool:
    return words_of(text) in (["yes"], ["no"])


def row_as_sentence(columns: Sequence[str], cells: Sequence[str]) -> str:
    """Words a row as a sentence about its first cell that is no number."""
    named = zip((*columns, *[""] * len(cells)), cells, strict=False)
    pairs = [(name, cell) for name, cell in named if words_of(cell) and name.lower().rstrip(".") not in _SOURCE_COLUMNS]
    if len(pairs) < 2:
        return ", ".join(cell for _, cell in pairs)
    key = next((pair for pair in pairs if not any(map(str.isdecimal, pair[1][:2]))), pairs[0])
    said = (f"the {name} is {cell}" if name else cell for name, cell in pairs if (name, cell) != key)
    return f"For {key[1]}, {' and '.join(said)}."


def with_subject(text: str, before: str, quoted: Facts) -> str:
    """Replaces an opening pronoun with the earlier name that the quote speaks of, or else with the first name."""
    pronoun = opens_with_a_pronoun(tokenize(text))
    if not pronoun or _EMPTY_IT.search(text):
        return text
    earlier = tokenize(before)
    names = [
        name for name in names_in(earlier) if len(name) > 1 or name[0] is not earlier[0] or _is_name(name[0], before)
    ]
    subject = next((name for name in names if quoted.has_name(name)), None)
    nouns = [noun for article, noun in pairwise(earlier) if article.key == "the" and noun.kind == "word"]
    if not names or (not subject and pronoun.key in ("it", "its", "they", "their") and any(map(quoted.has, nouns))):
        return text
    text, is_possessive = normalised(text), pronoun.key in ("his", "her", "its", "their")
    return (
        text[: pronoun.span[0]]
        + spoken(subject or names[0])
        + ("'s" if is_possessive else "")
        + text[pronoun.span[1] :]
    )


def _is_name(first: Token, sentence: str) -> bool:
    """Whether the capitalised word that opens a sentence is a name, and not an adverb or a word before a comma."""
    return could_be_a_name(first) and not re.match(r"\W*\w+(?:,|ly\b)", sentence)


def parts_of(text: str) -> list[str]:
    """A sentence's clauses, each with a subject, since they may rest on different windows."""
    parts: list[str] = []
    start = 0
    for gap in _CLAUSE_BREAK.finditer(text):
        if min(len(text[start : gap.start()].split()), len(text[gap.end() :].split())) >= _MIN_PART:
            is_nested = (
                text.count("(", 0, gap.start()) > text.count(")", 0, gap.start()) or text.count('"', 0, gap.start()) % 2
            )
            if not is_nested and len(parts) < _MAX_PARTS - 1:
                parts.append(text[start : gap.start()])
                start = gap.end()
    parts.append(text[start:])
    verb = _FINITE.search(parts[0]) or _VERB.search(parts[0])
    subject = parts[0][: verb.start()].rpartition(", ")[2].strip() if verb else ""
    lacks_subject = re.compile(rf"(?:then |later |also )?{_VERB.pattern}")
    return [f"{subject or 'It'} {part}" if n and lacks_subject.match(part) else part for n, part in enumerate(parts)]
