"""Weighs a short answer together with the windows that lead from its question to it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from opendeep.citations.claims.meaning import Meaning
from opendeep.citations.claims.restating import is_yes_or_no
from opendeep.citations.comparisons import alternatives_in, compared
from opendeep.citations.extractor import Extraction
from opendeep.citations.passages import NumberedPassage
from opendeep.citations.probes import of_a_condition
from opendeep.citations.readers import NotReadError, Readers, log_odds, probability_of
from opendeep.citations.results import CONTRADICTED, NO_SOURCE, ClaimResult
from opendeep.citations.rules.figures import in_the_windows_figures, may_be_a_count
from opendeep.citations.rules.vetoes import Veto, lacking, veto_of
from opendeep.citations.windows import Window, best_windows
from opendeep.core.messages import Message
from opendeep.runtime import bridge
from opendeep.text.facts import Facts, Name, content_of, definite_names, names_in, overlap, spoken, values_in
from opendeep.text.languages import guess_language
from opendeep.text.tokens import identifiers_in, tokenize
from opendeep.text.words import subject_of, words_of

_ROLE = re.compile(r"\bthe [a-z-]+ of (?:the )?(?:[a-z]+ )?(?=[A-Z])")
_ASKS_FOR_THE_ROLE = re.compile(r"(?:who|what|which) (?:is|was|are|were) ", re.IGNORECASE)
_LINKED = 0.5
_OF_A_NAME = 0.5  # the share of its words
_CANDIDATES = 12
_MAX_WINDOWS, _MAX_WORDS = 4, 200
_SURE = 0.95  # the verifier is readier to accept an answer than a sentence
_REFUTED = 0.9
_EXTRACTED = 0.3  # the extractor's probability from which it agrees
_EVEN_ODDS = 2  # the two models' log odds at which an answer is as often right as wrong


async def weigh_answer(
    claim: Meaning, sources: Sequence[NumberedPassage], steps: Sequence[ClaimResult], readers: Readers
) -> ClaimResult:
    """`steps` are the results of the sentences in which the writer says how the answer follows."""
    chain = await bridge.compute(_chain, claim, sources, steps)
    if not chain:
        return NO_SOURCE
    shown, veto = await bridge.compute(_path, claim, chain)
    found = ClaimResult("unchecked", shown, veto.reason if veto else "", for_judge=claim.for_judge, read=(*chain,))
    if _is_of_another_kind(claim.question, claim.answer):
        return replace(
            found, verdict="unsupported", reason=Message("citations.does_not_answer"), confidence=CONTRADICTED
        )
    if absent := await bridge.compute(_absent, claim, chain):
        return replace(found, verdict="unsupported", reason=absent, confidence=CONTRADICTED)
    try:
        result = await _weighed(
            claim, found, sources, readers, is_led=bool(steps) and all(s.is_confirmed for s in steps)
        )
        if result.verdict == "supported" and not veto:
            veto = await _of_the_link(claim, found, readers)
            veto = veto or await of_a_condition(claim.answer, chain[0], readers, claim.question)
    except NotReadError as failure:
        return replace(found, why_open=failure.note)
    if not veto and any(step.verdict == "unsupported" for step in steps):
        veto = Veto(Message("citations.step_fails"))
    if veto and result.verdict != "unsupported":
        return replace(found, reason=veto.reason, confidence=min(result.confidence or 0, 0.4))
    return result


def _is_of_another_kind(question: str, answer: str) -> bool:
    """Whether a date is given for a place or a person, or a name for a count. Both models accept what a page has."""
    tokens, asked = content_of(tokenize(answer)), words_of(question)
    if ("how", "many") in pairwise(asked):  # one word with a capital may be "None"
        return any(len(name) > 1 for name in names_in(tokens)) and not any(one.number for one in tokens)
    asks_for_a_name = asked[:1] in (["where"], ["who"])
    return asks_for_a_name and any(one.is_time for one in tokens) and not any(one.kind == "name" for one in tokens)


async def _weighed(
    claim: Meaning, found: ClaimResult, sources: Sequence[NumberedPassage], readers: Readers, *, is_led: bool
) -> ClaimResult:
    """The verifier must accept the answer, and the extractor must find it by itself.

    The extractor follows only one step, so where confirmed steps lead to a window, it reads that alone.
    """
    asked = Facts(claim.tokens)
    evidence = " ".join(window.as_evidence(asked) for window in found.read)
    answer = in_the_windows_figures(claim.answer, found.windows[0].stated).rstrip(".")
    reading = await readers.read_answer(claim.question, answer, evidence, is_one_of_several=claim.statement.is_item)
    if choices := alternatives_in(claim.question, claim.answer):
        return await compared(choices, found, sources, readers)
    is_span = not (claim.statement.is_item or is_yes_or_no(answer))
    last_step = found.read[0].as_evidence(asked)
    extraction = await readers.extract(claim.question, last_step if is_led else evidence) if is_span else None
    extracted = _share(extraction, answer) if extraction else None
    odds = log_odds(reading.entailment) + (0 if extracted is None else log_odds(extracted) / 2)
    found = replace(found, confidence=round(probability_of((odds - _EVEN_ODDS) / 2), 3))
    if reading.entailment >= _SURE and (extracted is None or extracted >= _EXTRACTED):
        return replace(found, verdict="supported")
    if reading.contradiction >= _REFUTED and (extracted or 0) < _EXTRACTED:
        return replace(found, verdict="unsupported", reason=Message("citations.does_not_answer"))
    return found


async def _of_the_link(claim: Meaning, found: ClaimResult, readers: Readers) -> Veto | None:
    """Where the question goes by way of "the director of X", the answer's page must be about that director."""
    last, roles = found.windows[0], list(_ROLE.finditer(claim.question))
    if not roles or _ASKS_FOR_THE_ROLE.fullmatch(claim.question, 0, roles[-1].start()):
        return None
    role, link = roles[-1], subject_of(last.source.passage.title)
    owner = next(names_in(tokenize(claim.question[role.end() :])), ())
    if not (owner and link) or last.stated.has_name(owner):
        return None
    step = f"{link} is {role[0]}{spoken(owner)}."
    evidence = " ".join(window.as_evidence(Facts(claim.tokens)) for window in found.windows[1:])
    if evidence and (await readers.read(step, evidence)).entailment >= _LINKED:
        return None
    return Veto(Message("citations.no_link", step=step.rstrip(".")))


def _chain(claim: Meaning, sources: Sequence[NumberedPassage], steps: Sequence[ClaimResult]) -> list[Window]:
    """The window that has the answer first, then those of the steps, or else the best for the question."""
    answer = tokenize(claim.answer)
    ranked = best_windows(f"{claim.question} {claim.answer}", sources, _CANDIDATES)
    cited = [window for step in steps for window in step.windows]
    candidates = [*ranked, *cited, *best_windows(claim.answer, sources, 3)]
    if not candidates:
        return []
    holder = max(candidates, key=lambda window: (overlap(answer, window.stated), not _veto(claim, window)))
    firsts = list({window.source: window for window in reversed(ranked)}.values())
    others = [*best_windows(claim.question, sources, 1), *sorted(firsts, key=ranked.index)]
    chain = [holder]
    for window in [*cited, *others]:
        words = sum(len(one.quote.split()) for one in (*chain, window))
        is_new = not set(window.sentences) <= {sentence for one in chain for sentence in one.sentences}
        if is_new and (window in cited or (len(chain) < _MAX_WINDOWS and words <= _MAX_WORDS)):
            chain.append(window)
    return chain


def _veto(claim: Meaning, window: Window) -> Veto | None:
    about = f"{claim.answer} | {claim.question}" if window.source.columns else claim.answer
    return veto_of(about, window, Facts(tokenize(claim.question)))


def _path(claim: Meaning, chain: Sequence[Window]) -> tuple[tuple[Window, ...], Veto | None]:
    """The windows that join the answer to what the question names, each by a name that the one before has too."""
    path, asked = [chain[0]], tokenize(claim.question)
    wanted = list(definite_names(asked))
    for _ in chain:
        reached = Facts(token for window in path for token in window.stated.tokens)
        left = [token for token in content_of(asked) if not reached.has(token)]
        linked = [one for one in chain if one not in path and _are_linked(one, path, reached)]
        best = max(linked, key=lambda window: overlap(left, window.stated), default=None)
        if not (best and left and any(token.kind != "word" and best.stated.has(token) for token in left)):
            break
        path.append(best)
    reached = Facts(token for window in path for token in window.stated.tokens)
    if wanted and not any(map(reached.has_name, wanted)):
        return (*path,), Veto(Message("citations.other_subject", name=spoken(wanted[0])))
    if is_yes_or_no(claim.answer) and not any(_has_them_all(window, wanted) for window in chain):
        return (*path,), Veto(Message("citations.not_compared"))  # across pages, the verifier's yes or no is a guess
    return (*path,), _veto(claim, chain[0])


def _has_them_all(window: Window, names: Sequence[Name]) -> bool:
    """In "Are Ivo Brenn and Lena Osk Dutch?" the last name seems to end in "Dutch", so that word is not enough."""
    return all(window.stated.has_name(name) and overlap(name, window.stated) >= _OF_A_NAME for name in names)


def _are_linked(window: Window, path: Sequence[Window], reached: Facts) -> bool:
    is_same_page = any(window.source.passage.url == one.source.passage.url for one in path)
    return is_same_page or any(map(reached.has_name, window.stated.names))


def _absent(claim: Meaning, chain: Sequence[Window]) -> Message | None:
    """Names the answer's figures and names that neither the windows nor the question have."""
    if is_yes_or_no(claim.answer):
        return None
    answer = tokenize(claim.answer)
    known = Facts([*tokenize(claim.question), *(token for window in chain for token in window.stated.tokens)])
    facts = [value.text for value in values_in(answer) if not (known.has(value) or may_be_a_count(value))]
    if guess_language(chain[0].quote) in (None, guess_language(claim.question) or "en"):
        facts += [spoken(name) for name in names_in(answer) if not any(known.has_name((word,)) for word in name)]
    return lacking(facts) if facts else None


def _share(extraction: Extraction, answer: str) -> float:
    return min(1, sum(probability for span, probability in extraction.spans.items() if _is_same(span, answer)))


def _is_same(span: str, answer: str) -> bool:
    """A span of a window may be a part of the answer, or have a few words more."""
    if identifiers := identifiers_in(answer):
        return not identifiers.isdisjoint(identifiers_in(span))
    ours, theirs = tokenize(answer), tokenize(span)
    in_ours, in_theirs = overlap(theirs, Facts(ours)), overlap(ours, Facts(theirs))
    is_within = in_theirs == 1 and len(content_of(theirs)) <= 4 * len(content_of(ours))  # as a year is in its date
    return bool(content_of(theirs)) and (in_ours == 1 or is_within or (in_theirs > 0.5 and in_ours >= 0.25))
