"""Weighs a sentence: whether a window entails it, or one for each of its parts, or whether one contradicts it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from opendeep.citations.claims.meaning import Meaning
from opendeep.citations.claims.restating import parts_of, with_subject
from opendeep.citations.passages import NumberedPassage, sources_of
from opendeep.citations.probes import of_a_condition, retort_to
from opendeep.citations.readers import NotReadError, Readers, log_odds, probability_of
from opendeep.citations.results import CONTRADICTED, WORD_FOR_WORD, ClaimResult
from opendeep.citations.rules.figures import in_the_windows_figures, mismatches
from opendeep.citations.rules.verbatim import is_word_for_word
from opendeep.citations.rules.vetoes import DISOWNED, Veto, lacking, veto_of
from opendeep.citations.verifier import Reading
from opendeep.citations.windows import Window, best_windows
from opendeep.core.messages import Message
from opendeep.runtime import bridge
from opendeep.text.facts import Facts, content_of, definite_names, overlap, spoken, values_in
from opendeep.text.languages import guess_language
from opendeep.text.tokens import opens_with_a_pronoun, tokenize
from opendeep.text.words import fold

ENTAILED, REFUTED = 0.8, 0.5  # the verifier's probabilities from which a window entails, or contradicts
_NOT_ENTAILED = 0.1
_CONFIRMED = 0.75  # the confidence that an entailed claim needs
_IF_BARRED = 0.4  # the most confidence, although all the words are there
_MAX_OTHER_NEW_WORDS = 1
_SHORT = 3  # words that carry meaning
_A_COPY = 0.8  # the share of a claim's words that its window has
# The log odds of the confidence. `benchmarks/verdicts.py --fit` prints them.
WEIGHTS = {"bias": -1.07, "entailment": 0.21, "contradiction": -0.3, "shared_words": 2.93, "lacks_a_fact": -0.4}


@dataclass(frozen=True, slots=True)
class Look:
    """What the verifier and the rules make of one window."""

    window: Window
    reading: Reading
    veto: Veto | None

    @property
    def entailment(self) -> float:
        return self.reading.entailment

    @property
    def confirms(self) -> bool:
        return self.entailment >= ENTAILED and not self.veto

    @property
    def contradiction(self) -> float:
        """A window that says the same with another figure contradicts, although the verifier may miss the figure."""
        if self.veto and self.veto.excuses:
            return 0
        return self.reading.contradiction + (self.entailment if self.veto and self.veto.is_decisive else 0)


@dataclass(frozen=True, slots=True)
class Support:
    readers: Readers
    sources: Sequence[NumberedPassage]
    given: Facts  # what the question states, and so no window has to

    async def weigh(self, claim: Meaning, windows: Sequence[Window]) -> ClaimResult:
        """`windows` are the best for the claim."""
        try:
            looks = await self.looks(claim, claim.text, windows)
            if copy := next((look for look in looks if _is_a_copy(claim, look)), None):
                return ClaimResult("supported", (copy.window,), confidence=WORD_FOR_WORD)
            parts = [] if looks[-1].confirms or _refuting(looks) else await self._parts(claim)
        except NotReadError as failure:
            result = await bridge.compute(self._by_rules_alone, claim, windows)
            return replace(result, why_open=failure.note)
        result = await bridge.compute(self._decided, claim, looks, parts)
        return replace(result, for_judge=claim.for_judge, read=tuple(dict.fromkeys([*result.windows, *windows])))

    async def looks(self, claim: Meaning, text: str, windows: Sequence[Window]) -> list[Look]:
        """Reads the windows in turn, until one confirms the text, or two are read and one of them contradicts it."""
        looks: list[Look] = []
        for window in dict.fromkeys([*windows[:1], *(one.widened() for one in windows[:1]), *windows[1:]]):
            if window not in windows and _refuting(looks):
                continue
            said, evidence, veto = await bridge.compute(self._prepared, claim, text, window)
            look = Look(window, await self.readers.read(said, evidence), veto)
            would_confirm = look.confirms or _is_a_copy(claim, look)
            if would_confirm and (barred := await self._barred(text, said, look)):
                return [barred]
            looks.append(look)
            if look.confirms or (window in windows[1:] and _refuting(looks)):
                break
        return looks

    async def _barred(self, text: str, said: str, look: Look) -> Look | None:
        """A retort is quoted too, so that the reader sees why."""
        if retort := await retort_to(text, look.window, self.readers):
            sentences = sorted({*look.window.sentences, retort}, key=lambda sentence: sentence.place)
            return Look(replace(look.window, sentences=(*sentences,)), look.reading, DISOWNED)
        veto = await of_a_condition(said, look.window, self.readers)
        return replace(look, veto=veto) if veto else None

    def _prepared(self, claim: Meaning, text: str, window: Window) -> tuple[str, str, Veto | None]:
        meant = with_subject(text, claim.statement.before, window.stated)
        evidence = window.as_evidence(Facts(tokenize(meant)))
        return in_the_windows_figures(meant, window.stated), evidence, veto_of(text, window, self.given)

    async def _parts(self, claim: Meaning) -> list[Look]:
        """For each part of a long sentence, the window that confirms it. Empty unless each has one."""
        found: list[Look] = []
        parts = parts_of(claim.text)
        for part in parts if len(parts) > 1 else ():
            windows = await bridge.compute(best_windows, part, self.sources, 2, f"{claim.text} {claim.subject}")
            before = replace(claim.statement, before=f"{parts[0]} {claim.statement.before}")
            found.append((await self.looks(replace(claim, statement=before) if found else claim, part, windows))[-1])
            if not found[-1].confirms:
                return []
        return found

    def _decided(self, claim: Meaning, looks: list[Look], parts: list[Look]) -> ClaimResult:
        windows = [look.window for look in (*looks, *parts)]
        missing, is_its_point = self._missing(claim, windows)
        confidence = probability_of(sum(WEIGHTS[name] * x for name, x in signals(claim, looks, parts).items()))
        confirming = parts or [look for look in looks if look.confirms]
        if confirming and confidence >= _CONFIRMED:
            return ClaimResult("supported", tuple(look.window for look in confirming), confidence=round(confidence, 3))
        doubt = round(min(confidence, 0.15), 3)
        if not confirming and (against := _refuting(looks)):
            veto = against.veto or veto_of(claim.text, against.window.narrowed(claim.tokens), self.given)
            reason = (veto and veto.conflict) or missing or (veto and veto.reason) or Message("citations.contradicts")
            return ClaimResult("unsupported", (against.window,), reason, doubt)
        best = max(looks, key=lambda look: look.entailment if look.entailment >= _NOT_ENTAILED else 0)
        if missing and is_its_point and best.entailment < _NOT_ENTAILED:
            return ClaimResult("unsupported", (best.window,), missing, doubt)
        veto = best.veto if best.veto and (best.entailment >= _NOT_ENTAILED or best.veto.names_a_gap) else None
        lacks = missing or (veto.reason if veto else "")
        if veto and veto.bars:
            confidence = min(confidence, _IF_BARRED)
        return ClaimResult("unchecked", (best.window,), lacks, round(confidence, 3))

    def _by_rules_alone(self, claim: Meaning, windows: Sequence[Window]) -> ClaimResult:
        """Without a verifier, only a copy is confirmed, and only another or a missing fact is rejected."""
        vetoes = [veto_of(claim.text, window, self.given) for window in windows]
        for window, veto in zip(windows, vetoes, strict=True):
            if not veto and is_word_for_word(claim, window):
                return ClaimResult("supported", (window,), confidence=WORD_FOR_WORD)
        veto, found = vetoes[0], ClaimResult("unchecked", (windows[0],), for_judge=claim.for_judge, read=(*windows,))
        words = [token for token in claim.tokens if not token.is_value]
        core = windows[0].narrowed(claim.tokens)
        swap = veto_of(claim.text, core, self.given) if overlap(words, core.stated) >= _A_COPY else None
        missing, is_its_point = self._missing(claim, windows)
        if reason := (swap and swap.conflict) or (is_its_point and missing):
            return replace(found, verdict="unsupported", reason=reason, confidence=CONTRADICTED)
        return replace(found, reason=missing or (veto.reason if veto else ""))

    def _missing(self, claim: Meaning, windows: Sequence[Window]) -> tuple[Message | None, bool]:
        """Names the amounts that the windows' passages lack, and the names that all sources lack.

        Also says whether they are the claim's point. Among many other new words, a name may only be another wording.
        """
        passages = sources_of(window.sentences[0] for window in windows)
        near = [sentence for source in passages for sentence in source.sentences]
        known = Facts([*self.given.tokens, *(token for source in passages for token in source.stated.tokens)])
        values = [value for value in values_in(claim.tokens) if not self.given.has(value)]
        is_short = len(content_of(claim.tokens)) <= _SHORT  # then a year is all that it says
        found = mismatches(claim.text, values, near)
        amounts = [one.claimed for one in found if not one.may_be_true or (is_short and one.value.is_time)]
        languages = {guess_language(text) for text in (claim.text, windows[0].quote)} - {None}
        can_tell = len(languages) < 2 and "de" not in languages  # German gives every noun a capital
        absent = (name for name in definite_names(claim.named) if can_tell and not known.has_name(name))
        names = [name for name in absent if not self._is_mentioned([token.key for token in name])]
        new_words = [token for token in content_of(claim.tokens) if token.kind == "word" and not known.has(token)]
        facts = [*amounts, *map(spoken, names)]
        return lacking(facts) if facts else None, bool(amounts) or len(new_words) <= _MAX_OTHER_NEW_WORDS

    def _is_mentioned(self, words: list[str]) -> bool:
        texts = (fold(" ".join([*source.labels, source.standing])) for source in self.sources)
        return any(" ".join(words) in text for text in texts)


def signals(claim: Meaning, looks: Sequence[Look], parts: Sequence[Look]) -> dict[str, float]:
    """What the confidence is made of."""
    stated = Facts(token for look in (*looks, *parts) for token in look.window.stated.tokens)
    whole = max(min(look.entailment, 0.5) if look.veto else look.entailment for look in looks)
    has_names = all(map(stated.has_name, definite_names(claim.named)))
    return {
        "bias": 1,
        "entailment": log_odds(min((look.entailment for look in parts), default=whole)),
        "contradiction": max(0, log_odds(min(1, max(look.contradiction for look in looks)))),
        "shared_words": overlap(claim.tokens, stated),
        "lacks_a_fact": not (has_names and all(map(stated.has, values_in(claim.tokens)))),
    }


def _is_a_copy(claim: Meaning, look: Look) -> bool:
    """A part of a sentence may mean something else in it, as may a pronoun, so then the verifier has to agree."""
    if look.veto or not is_word_for_word(claim, look.window):
        return False
    keys, sentences = [token.key for token in claim.own], look.window.sentences
    is_whole = any([token.key for token in one.stated.tokens] == keys for one in sentences)
    stands_alone = not (claim.statement.term or (claim.statement.before and opens_with_a_pronoun(claim.own)))
    return look.confirms or (is_whole and stands_alone and (len(sentences) == 1 or look.contradiction < REFUTED))


def _refuting(looks: Sequence[Look]) -> Look | None:
    """The best window that contradicts the claim, if none gives reason to doubt that."""
    if any(look.entailment >= _NOT_ENTAILED and look.contradiction < REFUTED and not look.veto for look in looks):
        return None
    against = [look for look in looks if look.contradiction >= REFUTED]
    return next((look for look in against if look.veto and look.veto.conflict), against[0] if against else None)
