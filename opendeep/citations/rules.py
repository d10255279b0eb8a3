"""The rule-based check of one claim: finds its quote, and the facts that the quote lacks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from opendeep.citations.facts import Facts, definite_names, swapped_fact, values_in
from opendeep.citations.quotes import NumberedPassage, Sentence, choose
from opendeep.citations.tokens import Token, tokenize
from opendeep.citations.verbatim import is_bare_value, is_stated_verbatim
from opendeep.core.answers import Verdict
from opendeep.core.evidence import Passage
from opendeep.core.languages import guess_language
from opendeep.core.messages import Message

_MIN_CLAIM_OVERLAP = 0.6  # the share of a claim's words that an uncited passage needs to become its source
_MIN_QUESTION_OVERLAP = 0.3  # the same for the question, if the claim is a bare value


@dataclass(frozen=True, slots=True)
class ClaimResult:
    verdict: Verdict
    sentences: tuple[Sentence, ...] = ()
    reason: str = ""
    confidence: float | None = None
    needs_judge: bool = False  # the verdict is provisional, and a judge model may change it

    @property
    def sources(self) -> list[NumberedPassage]:
        return list(dict.fromkeys(sentence.source for sentence in self.sentences))


class RuleChecker:
    def __init__(self, question: str, passages: Mapping[int, Passage], computed: Sequence[str]) -> None:
        self.sources = {number: NumberedPassage(number, passage) for number, passage in passages.items()}
        self.question = Facts(tokenize(question))
        self._language = guess_language(question)
        self._computed = Facts(tokenize(" | ".join(computed)))

    def check(self, text: str, cited: Sequence[int], cited_elsewhere: Sequence[int] = ()) -> ClaimResult:
        """Checks the claim against the passages that it cites, and then against the other retrieved passages."""
        claim = tokenize(text)
        own = self._check_cited(text, claim, cited)
        if own.verdict == "computed" or (cited and own.verdict != "unsupported"):
            return own
        anywhere = self._apply_rules(text, claim, choose(claim, self.question, self.sources.values()))
        if anywhere.verdict != "unsupported" and self._overlaps_enough(claim, anywhere.sentences):
            return anywhere
        if cited:
            return own
        nearby = self._apply_rules(
            text, claim, choose(claim, self.question, map(self.sources.__getitem__, cited_elsewhere))
        )
        if nearby.sentences and nearby.verdict != "unsupported":
            return nearby
        return ClaimResult("unsupported", reason=Message("citations.no_source"))

    def check_among(self, text: str) -> ClaimResult:
        claim = tokenize(text)
        return self._apply_rules(text, claim, choose(claim, self.question, self.sources.values()))

    def _check_cited(self, text: str, claim: list[Token], cited: Sequence[int]) -> ClaimResult:
        """Every cited passage gets a quote, whether it adds anything or not."""
        sources = [self.sources[number] for number in cited]
        sentences = choose(claim, self.question, sources)
        quoted = {sentence.source for sentence in sentences}
        sentences += [choose(claim, self.question, [source])[0] for source in sources if source not in quoted]
        return self._apply_rules(text, claim, sentences)

    def _apply_rules(self, text: str, claim: list[Token], sentences: list[Sentence]) -> ClaimResult:
        found = ClaimResult("unchecked", tuple(sentences), needs_judge=True)
        verbatim, bare = bool(sentences) and is_stated_verbatim(claim, sentences), is_bare_value(claim)
        if verbatim and not bare:
            return replace(found, verdict="supported", needs_judge=False)
        quoted = _stated_by(sentences)
        computed = [token for token in (claim if bare else values_in(claim)) if self._is_computed(token)]
        if missing := self._missing_facts(text, [token for token in claim if token not in computed], quoted, sentences):
            reason = Message("citations.missing_facts", facts=", ".join(missing))
            return ClaimResult("unsupported", found.sentences, reason)
        if computed or verbatim:
            return replace(found, verdict="computed" if computed else "supported", needs_judge=False)
        if sentences and (pair := swapped_fact(claim, sentences[0].stated, quoted)):
            reason = Message("citations.swapped_fact", quoted=pair[1].text, claimed=pair[0].text)
            return replace(found, verdict="unsupported", reason=reason)
        return found

    def _is_computed(self, token: Token) -> bool:
        if token.kind == "word" or not token.carries_meaning or self.question.has(token):
            return False
        if token.number and token.key.isdigit():  # 37 for a result of 36.8
            numbers = (other.number for other in self._computed.tokens if other.number)
            if any(round(number.readings[0]) == int(token.key) for number in numbers):
                return True
        return self._computed.has(token)

    def _missing_facts(self, text: str, claim: list[Token], quoted: Facts, sentences: list[Sentence]) -> list[str]:
        """A fact that the question itself names is left to the judge: a passage may call it "the prize"."""
        missing = [value.text for value in values_in(claim) if not (quoted.has(value) or self.question.has(value))]
        if self._names_can_be_compared(text, sentences):
            missing += [
                " ".join(word.text for word in name)
                for name in definite_names(claim)
                if not (quoted.has_name(name) or self.question.has_name(name))
            ]
        return list(dict.fromkeys(missing))

    def _names_can_be_compared(self, text: str, sentences: list[Sentence]) -> bool:
        """Names change between languages, and German capitalises every noun."""
        ours = guess_language(text) or self._language
        theirs = {guess_language(sentence.source.passage.text[:2000]) for sentence in sentences} - {None}
        return ours != "de" and theirs <= {ours or "en"}

    def _overlaps_enough(self, claim: list[Token], sentences: Sequence[Sentence]) -> bool:
        quoted = _stated_by(sentences)
        not_computed = [token for token in claim if not self._is_computed(token)]
        on_topic = _overlap(self.question.tokens, quoted) >= _MIN_QUESTION_OVERLAP
        has_most = _overlap(not_computed, quoted) >= _MIN_CLAIM_OVERLAP and (on_topic or not is_bare_value(claim))
        # An answer that repeats a long question has few words of its own, and those are what must be found.
        own = [token for token in not_computed if token.carries_meaning and not self.question.has(token)]
        pages = _stated_by_page(sentences)
        has_own = bool(own) and any(
            _overlap(own, page) == 1 and _overlap(self.question.tokens, page) >= _MIN_QUESTION_OVERLAP for page in pages
        )
        return bool(sentences) and (has_most or has_own) and not _mixes_pages(not_computed, pages)


def _stated_by_page(sentences: Sequence[Sentence]) -> list[Facts]:
    urls = {sentence.source.passage.url for sentence in sentences}
    return [_stated_by([sentence for sentence in sentences if sentence.source.passage.url == url]) for url in urls]


def _mixes_pages(claim: list[Token], pages: list[Facts]) -> bool:
    """Whether a figure comes from a page about something else, and only other pages name the claim's subject."""
    names = list(definite_names(claim))
    on_subject = [page for page in pages if any(map(page.has_name, names))]
    return bool(on_subject) and any(
        any(page.has(value) for page in pages) and not any(page.has(value) for page in on_subject)
        for value in values_in(claim)
    )


def _stated_by(sentences: Sequence[Sentence]) -> Facts:
    sources = dict.fromkeys(sentence.source for sentence in sentences)
    parts = [*(sentence.stated for sentence in sentences), *(source.context for source in sources)]
    return Facts(token for part in parts for token in part.tokens)


def _overlap(tokens: Sequence[Token], stated: Facts) -> float:
    found = [stated.has(token) for token in tokens if token.carries_meaning]
    return sum(found) / len(found) if found else 1.0
