"""Finds the sentences of an answer that claim something, each with the context that gives it its meaning."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import pairwise

from opendeep.core.markdown.parts import bullet_of
from opendeep.core.markdown.pipe_tables import cells_of, fitted, pipe_row
from opendeep.core.text import one_line
from opendeep.text.facts import Facts, definite_names, values_in
from opendeep.text.headings import SOURCES
from opendeep.text.likeness import meaning
from opendeep.text.markdown.inline import is_all_bold, without_emphasis
from opendeep.text.markdown.layout import Piece, pieces_of, without_opening
from opendeep.text.marks import cited_numbers, without_addresses, without_marks
from opendeep.text.sentences import Span
from opendeep.text.tokens import Token, opens_with_a_pronoun, tokenize

_ANSWER_LABEL = re.compile(r"^\W{0,4}(?:final )?answer\W{0,2}:", re.IGNORECASE)
_TERM = re.compile(r"`[A-Za-z_][\w.]+`|\b[^\W_]+(?:_[^\W_]+)+\b")
_NOT = r"(?:not|n['’]t|unable to)"
_NOTHING_FOUND = re.compile(
    rf"^not found\b|\b(?:answer|information) .{{0,40}}not found\b|{_NOT} be (?:found|determined|confirmed|verified)"
    rf"|(?:\b(?:I|we)\b.{{0,16}}{_NOT}|^\w{{0,6}} ?{_NOT}) (?:able to )?(?:find|determine|confirm|verify|know|answer)"
    rf"|\b(?:sources?|passages?|results?|pages?|evidence)\b.{{0,30}}{_NOT} (?:say|state|mention|contain|give|specify)"
    rf"|{_NOT} provide (?:\w+ ){{0,2}}(?:answer|information) (?:to|for) th(?:e|is) question"
    rf"|{_NOT} (?:mentioned|stated|given|provided|specified) in the (?:\w+ )?"
    r"(?:sources|passages?|results|information|context)\W*$"
    r"|\b(?:no|not enough|insufficient) (?:\w+ )?(?:information|answer|results?|sources?|evidence)\b|\bfound no"
    r"|nicht (?:ge|heraus)?f[iu]nden|keine (?:information|angabe|antwort)"
    r"|\bno (?:se )?(?:he |ha )?(?:pud[eo] |podido )?encontr|\bpas (?:pu )?trouv|introuvable|не (?:удалось )?на[йш]"
    r"|(?:未|没有?|未能|没能|无法)(?:找到|查到|确定)|找不到|見つかりません",
    re.IGNORECASE,
)
# Sentences about the answer, its sources or its reader, and not about the world.
_OF_THE_ANSWER = (
    r"(?:list|table|answer|figures?|numbers?|data|information|details|estimates?|results?|values?|counts?|totals?|prices?"
    r"|rankings?|summary|overview|sources?|dates?|coverage|this|these)"
)
_CAVEAT = re.compile(
    rf"\b{_OF_THE_ANSWER}\b.{{0,50}}\b(?:(?:may|might|could|can) (?:well |since |also )?(?:not )?(?:be |have |since )*"
    r"(?:(?:in)?complete|exhaustive|out ?(?:of |-of-)?date|up.to.date|current|changed?|vary|differ|(?:in)?accurate"
    r"|approximate|missing|omit|reflect|include (?:all|every)|revised|wrong)"
    r"|(?:is|are)(?: not|n['’]t)(?: necessarily)? (?:complete|exhaustive|definitive)|subject to change"
    r"|(?:is|are) (?:only |all )?(?:approximate|rough|provisional|based (?:only |solely )?on (?:the |a |one )"
    r"(?:\w+ )?(?:sources?|search|results|passages?|pages?))|should be (?:treated|taken|read|verified|checked))"
    r"|\b(?:there|others?) (?:may|might|could) (?:also )?(?:be|exist)(?: (?:other|more|additional|further)\b|\W*$)"
    r"|^\W*(?:please |(?:I|we)(?: would|['’]d)? (?:recommend|suggest) |you (?:should|may want to) "
    r"|for .{3,60}, (?:please )?)(?:check|verify|confirm|consult|contact|refer|see|search again)"
    r"|\blet me know\b|\bhope (?:this|that) helps|\bnot (?:medical|legal|financial) advice|\bwould you like\b"
    r"|^\W*(?:I|we) (?:only |also |have )?(?:searched|looked|checked|used|assumed|interpreted|took|am not sure)\b"
    r"|^\W*(?:(?:sure|certainly)\W+)?(?:here(?: is|['’]s| are) (?:what|how|a|an|the|some|my)"
    r"|below (?:is|are)|let me|let['’]s)\b"
    r"|可能(?:不完整|不全|已过时|有变)|仅供参考|möglicherweise (?:nicht |un)vollständig|puede (?:estar|ser) incomplet"
    r"|(?:peut|pourrait) être incompl",
    re.IGNORECASE,
)
_SOURCE_LINE = re.compile(
    rf"\W*(?:{SOURCES}|see(?: also)?)[\W_]*(?:and\W*)?",
    re.IGNORECASE,
)
_POINTS_AT_CODE = meaning("use run try type write see following follows below example like code command query")
_COLONS = (":", "：")
_MAX_BEFORE = 600  # characters


@dataclass(frozen=True, slots=True)
class Statement:
    span: Span  # in the answer
    text: str  # without marks, addresses and Markdown
    cited: list[int]
    before: str = ""  # the sentences that its pronoun may refer to
    about: str = ""  # its heading and the start of its paragraph
    term: str = ""  # the setting or function that its paragraph is about, if it names none itself
    is_item: bool = False  # of a list
    lead_in: str = ""  # of that list
    columns: tuple[str, ...] = ()  # of the table that it is a row of
    is_code: bool = False
    is_alone: bool = False  # it is the answer's only statement


def statements(answer: str, numbers: Collection[int], question: Facts) -> list[Statement]:
    """Finds the claims. Headings, lead-ins, caveats, reports of finding nothing and uncited code are none."""
    reader = _Reader(answer, numbers, question)
    for piece, following in pairwise([*pieces_of(answer), None]):
        if piece:
            reader.read(piece, is_before_code=bool(following and following.kind == "code"))
    found = reader.found or reader.uncited_code  # an answer that is only code is still an answer
    return [replace(found[0], is_alone=True)] if len(found) == 1 else found


class _Reader:
    """Reads an answer's pieces in order, and remembers what gives the next one its meaning."""

    def __init__(self, answer: str, numbers: Collection[int], question: Facts) -> None:
        self.found: list[Statement] = []
        self.uncited_code: list[Statement] = []
        self._answer, self._numbers, self._question = answer, numbers, question
        self._heading = self._heading_term = self._lead_in = ""
        self._opening = self._term = ""  # of the paragraph
        self._before = ""
        self._columns: tuple[str, ...] = ()
        self._cited_lead_in: Statement | None = None  # if that was the last piece, as in "Use this query [5]:"

    def read(self, piece: Piece, *, is_before_code: bool) -> None:
        written = self._answer[slice(*piece.span)]
        # A mark between backticks of two sentences has passed for code, and may name no passage.
        cited = [number for number in cited_numbers(written, self._numbers) if number in self._numbers]
        said = Statement(piece.span, one_line(piece.code) if piece.kind == "code" else self._bare(written), cited)
        tokens, lead_in, self._cited_lead_in = tokenize(said.text), self._cited_lead_in, None
        # Code is checked only as a copy, so what its lead-in says of it is a claim of its own.
        describes_code = is_before_code and bool(cited) and len(meaning(said.text) - _POINTS_AT_CODE) > 1
        stands_alone = describes_code or not self._answer[said.span[1] :].strip()
        if piece.kind == "header":
            self._columns = cells_of(said.text) if tokens else ()
        elif not tokens:
            return
        elif piece.kind == "code":
            self._read_code(said, lead_in)
        elif _is_no_claim(said, written, tokens, self._question, stands_alone=stands_alone):
            self._read_context(said, written)
        else:
            self._read_claim(self._as_row(said) if piece.kind == "row" else said, written, tokens)
        if cited and piece.kind != "code" and said.text.endswith(_COLONS):
            self._cited_lead_in = said

    def _bare(self, written: str) -> str:
        text = without_emphasis(without_opening(without_addresses(without_marks(written, self._numbers))))
        return one_line(_ANSWER_LABEL.sub("", text))

    def _read_code(self, code: Statement, lead_in: Statement | None) -> None:
        if lead_in:  # its marks are the code's
            cited = list(dict.fromkeys([*lead_in.cited, *code.cited]))
            is_a_claim = bool(self.found) and self.found[-1].span == lead_in.span
            code = replace(code, span=((code if is_a_claim else lead_in).span[0], code.span[1]), cited=cited)
        (self.found if code.cited else self.uncited_code).append(replace(code, is_code=True))

    def _read_context(self, said: Statement, written: str) -> None:
        self._lead_in = said.text
        if written.startswith(("#", "**")):
            self._before, self._heading, self._heading_term = said.text, said.text, _term_in(written)
        elif said.text.endswith(":"):
            self._before = said.text

    def _as_row(self, row: Statement) -> Statement:
        cells, width = cells_of(row.text), len(self._columns)
        text = pipe_row(fitted(cells, width)) if 0 < width < len(cells) else row.text
        return replace(row, text=text, columns=self._columns)

    def _read_claim(self, said: Statement, written: str, tokens: list[Token]) -> None:
        is_item, own_term = bool(bullet_of(written)), _term_in(written)
        lead_in = self._lead_in if is_item and self._lead_in.endswith(":") else ""
        if self.found and "\n" not in self._answer[self.found[-1].span[1] : said.span[0]]:  # its paragraph goes on
            about, self._term = [self._heading, self._opening, self._before], own_term or self._term
        else:
            about, self._term, self._opening = [self._heading, lead_in], own_term or self._heading_term, said.text
        self.found.append(
            replace(
                said,
                before=self._before,
                about=" ".join(dict.fromkeys(about)).strip(),
                term="" if own_term or any(definite_names(tokens)) else self._term,
                is_item=is_item,
                lead_in=lead_in,
            )
        )
        self._before = f"{said.text} {self._before}"[:_MAX_BEFORE] if opens_with_a_pronoun(tokens) else said.text


def _term_in(written: str) -> str:
    """The first word that is set as code, or spelt like it."""
    found = _TERM.search(without_addresses(written))
    return found[0].strip("`") if found else ""


def is_source_label(text: str) -> bool:
    return bool(_SOURCE_LINE.fullmatch(text))


def _is_no_claim(said: Statement, written: str, tokens: list[Token], question: Facts, *, stands_alone: bool) -> bool:
    """Whether a sentence only leads in or qualifies. One that adds a figure is a claim, so that none can hide."""
    text = said.text
    added = [value for value in values_in(tokens) if not question.has(value)]
    if is_source_label(text):
        return True
    if text.endswith(_COLONS) and not stands_alone:  # it may count the items that follow
        return all(value.key.isdigit() and int(value.key) <= 20 and not value.unit for value in added)
    if added:
        return False
    adds_name = not all(question.has_name(name) for name in definite_names(tokens[1:]))
    if _CAVEAT.search(text) and not adds_name:
        return True
    is_heading = written.startswith("#") or (is_all_bold(written) and not stands_alone and len(tokens) < 8)
    is_nothing_found = _NOTHING_FOUND.search(text) and not adds_name
    return not said.cited and bool(is_heading or is_nothing_found or text.endswith(("?", "？", *_COLONS)))
