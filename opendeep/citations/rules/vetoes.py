"""The reasons for which a window cannot confirm a claim, whatever the verifier makes of it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from opendeep.citations.passages import Sentence
from opendeep.citations.rules import table_claims
from opendeep.citations.rules.figures import mismatches
from opendeep.citations.windows import Window, refers_back
from opendeep.core.messages import Message
from opendeep.text.facts import Facts, names_in, overlap, spoken, values_in
from opendeep.text.tokens import Token, identifiers_in, tokenize

_MYTHS = "myths|misconceptions|hoaxes|fallacies|rumou?rs|urban legends|false (?:claims|statements|beliefs)|mythen|mitos"
_LISTS_UNTRUTHS = re.compile(  # but "Myth 3: …" disowns only its own words
    rf"\b(?:{_MYTHS}|debunked|misinformation|not true|g[eo]ts? (?:\w+ )?wrong)\b|谣言|误区"
    r"|^\W*(?:the )?(?:myth|misconception|rumou?r|fiction|false|claim)[\W\d]*$",
    re.IGNORECASE,
)
_CALLS_IT_UNTRUE = re.compile(
    r"\W*(?:(?:verdict|rating|ruling|answer|fact(?: check)?|reality)\W+)?"
    r"(?:(?:but )?(?:this|that|it)(?: \w+)?(?: is|['’]s) )?(?:\w+ly |a )?"
    r"(?:false|untrue|not true|wrong|incorrect|myth|hoax|fiction|fake|misleading|falsch|faux|falso)\s*(?:[.!,:;—–]|$)",
    re.IGNORECASE,
)
_MAX_LEAD_IN, _MAX_LABEL = 12, 2  # words
_MAX_ITEMS = 12  # that a lead-in reaches over


@dataclass(frozen=True, slots=True)
class Veto:
    reason: Message
    conflict: Message | None = None  # names the window's other fact, should the claim turn out to be wrong
    is_decisive: bool = False  # a claim that matches the window otherwise is wrong
    excuses: bool = False  # the verifier would take a loose figure for a wrong one
    names_a_gap: bool = False  # its reason is worth giving even for a window that is about something else
    bars: bool = False  # the page has the claim's words, and does not stand by them as they are


DISOWNED = Veto(Message("citations.denied"), bars=True)


def veto_of(text: str, window: Window, given: Facts) -> Veto | None:
    """The first that applies. A figure that is `given` by the question need not be in the window."""
    tokens = tokenize(text)
    values = [value for value in values_in(tokens) if not given.has(value)]
    [core] = window.narrowed(tokens).sentences
    if is_disowned(core):
        return DISOWNED
    if window.source.columns and (reason := next(table_claims.misplaced(tokens, window.source), None)):
        return Veto(reason, reason, is_decisive=True)
    return _of_figures(text, values, window) or _of_identifiers(text, window, given) or _of_names(tokens, core, window)


def is_disowned(sentence: Sentence) -> bool:
    """Whether the page lists the sentence among myths, or goes on to call it untrue."""
    source = sentence.source
    before = source.sentences[max(0, sentence.place - _MAX_ITEMS) : sentence.place]
    lead_ins = (one.text for one in before if _is_a_lead_in(one.text))
    if any(map(_LISTS_UNTRUTHS.search, [*(source.passage.headings or source.labels), *list(lead_ins)[-1:]])):
        return True
    if source.is_table:
        return any(map(_LISTS_UNTRUTHS.search, source.columns[:1])) and len(source.columns) > 1
    return any(_CALLS_IT_UNTRUE.match(one.text) for one in source.sentences[sentence.place + 1 : sentence.place + 2])


def _is_a_lead_in(text: str) -> bool:
    words = len(text.split())
    return words <= _MAX_LEAD_IN if text.endswith((":", "：")) else words <= _MAX_LABEL and text[-1:].isalnum()


def _of_figures(text: str, values: Sequence[Token], window: Window) -> Veto | None:
    if not (found := list(mismatches(text, values, window.sentences))):
        return None
    reason, swapped = lacking(one.claimed for one in found), next((one for one in found if one.quoted), None)
    if not swapped or swapped.is_loose:
        return Veto(reason, excuses=bool(swapped), names_a_gap=True)
    conflict = Message("citations.swapped_fact", quoted=swapped.quoted, claimed=swapped.claimed)
    return Veto(reason, conflict, is_decisive=not swapped.may_be_true, names_a_gap=True)


def _of_identifiers(text: str, window: Window, given: Facts) -> Veto | None:
    said = " ".join([*window.source.labels, window.source.header, *(one.text for one in window.sentences)])
    known = identifiers_in(said)
    absent = sorted(one for one in identifiers_in(text) - known if overlap(tokenize(one), given) < 1)
    return Veto(lacking(absent), names_a_gap=True) if absent and known else None


def _of_names(claim: Sequence[Token], core: Sentence, window: Window) -> Veto | None:
    """The sentence speaks of VACUUM FULL, and the claim of VACUUM. Only in prose may the short name mean the same."""
    own, name = Facts(claim), next(names_in(claim), ())
    subject = [one for one in window.sentences if one is core or (refers_back(core) and one.place == core.place - 1)]
    keys, known = [token.key for token in name], Facts([*own.tokens, *core.source.context.tokens])
    theirs = [other for one in subject for other in one.stated.names if [t.key for t in other[: len(keys)]] == keys]
    if not (name and theirs) or any(known.has(other[-1]) for other in theirs):
        return None
    reason = Message("citations.other_name", quoted=spoken(theirs[0]), claimed=spoken(name))
    return Veto(reason, reason, is_decisive=spoken(theirs[0]).isupper())


def lacking(facts: Iterable[str]) -> Message:
    return Message("citations.missing_facts", facts=", ".join(dict.fromkeys(facts)))
