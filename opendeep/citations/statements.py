"""Finds the sentences of an answer that claim something."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from opendeep.citations.facts import Facts, definite_names, values_in
from opendeep.citations.marks import CODE_BLOCK, cited_numbers, without_addresses, without_marks
from opendeep.citations.sentences import Span, sentence_spans
from opendeep.citations.tokens import tokenize
from opendeep.core.text import one_line

_MARKUP = re.compile(
    r"^(?:#{1,6} |> |[-*+•] |\d{1,3}[.)] (?=\S))|\*\*|__|^```[\w+#-]*|`|^\W{0,4}(?:final )?answer\W{0,2}:",
    re.IGNORECASE,
)
_CITED_CODE_BLOCK = re.compile(rf"{CODE_BLOCK}(?:\s*\[\d+\])*")
_NOT = r"(?:not|n['’]t|unable to)"
_NOTHING_FOUND = re.compile(
    rf"^not found\b|\b(?:answer|information) .{{0,40}}not found\b|{_NOT} be (?:found|determined|confirmed|verified)"
    rf"|(?:\b(?:I|we)\b.{{0,16}}{_NOT}|^\w{{0,6}} ?{_NOT}) (?:able to )?(?:find|determine|confirm|verify|know|answer)"
    rf"|\b(?:sources?|passages?|results?|pages?|evidence)\b.{{0,30}}{_NOT} (?:say|state|mention|contain|give|specify)"
    r"|\b(?:no|not enough|insufficient) (?:\w+ )?(?:information|answer|results?|sources?|evidence)\b|\bfound no"
    r"|nicht (?:ge|heraus)?f[iu]nden|keine (?:information|angabe|antwort)"
    r"|\bno (?:se )?(?:he |ha )?(?:pud[eo] |podido )?encontr|\bpas (?:pu )?trouv|introuvable|не (?:удалось )?на[йш]"
    r"|(?:未|没有?|未能|没能|无法)(?:找到|查到|确定)|找不到|見つかりません",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Statement:
    span: Span  # in the answer
    text: str  # without marks, addresses and Markdown
    cited: list[int]


def statements(answer: str, numbers: Collection[int], question: Facts) -> Iterator[Statement]:
    """Skips headings, lead-ins and statements that nothing was found, unless they cite or add a fact."""
    for start, end in _spans(answer):
        written = answer[start:end]
        text = one_line(_MARKUP.sub("", without_addresses(without_marks(written, numbers))))
        # A mark between backticks of two sentences has passed for code, and may name no passage.
        cited, tokens = [n for n in cited_numbers(written, numbers) if n in numbers], tokenize(text)
        adds_value = any(not question.has(value) for value in values_in(tokens))
        if not tokens:
            continue
        if not (cited or adds_value):
            if written.startswith("#") or text.endswith((":", "：")) or _is_table_header(answer, end):
                continue
            if _NOTHING_FOUND.search(text) and all(question.has_name(name) for name in definite_names(tokens[1:])):
                continue
        yield Statement((start, end), text, cited)


def _spans(answer: str) -> Iterator[Span]:
    """A block of code is one statement, so that no mark is looked for in it or written into it."""
    offset = 0
    for block in [*_CITED_CODE_BLOCK.finditer(answer), None]:
        prose = answer[offset : block.start() if block else None]
        yield from ((offset + start, offset + end) for start, end in sentence_spans(prose))
        if block:
            yield block.span()
            offset = block.end()


def _is_table_header(answer: str, end: int) -> bool:
    return bool(re.compile(r"\s*\|[ :]*--").match(answer, end))
