"""What the rules make of one claim: where it is said, and what is missing there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from opendeep.citations.facts import Facts, exchanged, sure_names, values_in
from opendeep.citations.quotes import NumberedPassage, Sentence, choose
from opendeep.citations.tokens import Token, tokenize
from opendeep.citations.verbatim import is_bare, says_plainly
from opendeep.core.answers import Verdict
from opendeep.core.evidence import Passage
from opendeep.core.languages import guess_language

_ENOUGH_OF_CLAIM = 0.6  # the share of its words that a passage must have to be cited in the model's stead
_ENOUGH_OF_QUESTION = 0.3  # the same for the question, if the claim is a bare value
_NO_SOURCE = "no retrieved passage says this"


@dataclass(frozen=True, slots=True)
class RuleResult:
    verdict: Verdict
    sentences: tuple[Sentence, ...] = ()
    reason: str = ""
    for_judge: bool = False  # the verdict holds only if no judge gives another

    @property
    def sources(self) -> list[NumberedPassage]:
        return list(dict.fromkeys(sentence.source for sentence in self.sentences))


class RuleChecker:
    def __init__(self, question: str, passages: Mapping[int, Passage], computed: Sequence[str]) -> None:
        self.sources = {number: NumberedPassage(number, passage) for number, passage in passages.items()}
        self.question = Facts(tokenize(question))
        self._language = guess_language(question)
        self._computed = Facts(tokenize(" | ".join(computed)))

    def examine(self, text: str, cited: Sequence[int], cited_elsewhere: Sequence[int] = ()) -> RuleResult:
        """If the passages that it cites do not bear a claim out, another that was retrieved may."""
        claim = tokenize(text)
        own = self._against(text, claim, cited)
        if own.verdict == "computed" or (cited and own.verdict != "unsupported"):
            return own
        anywhere = self._judge_by_rule(text, claim, choose(claim, self.question, self.sources.values()))
        if anywhere.verdict != "unsupported" and self._is_close(claim, anywhere.sentences):
            return anywhere
        if cited:
            return own
        nearby = self._judge_by_rule(
            text, claim, choose(claim, self.question, map(self.sources.__getitem__, cited_elsewhere))
        )
        if nearby.sentences and nearby.verdict != "unsupported":
            return nearby
        return RuleResult("unsupported", reason=_NO_SOURCE)

    def _against(self, text: str, claim: list[Token], cited: Sequence[int]) -> RuleResult:
        """Every cited passage gets a quote, whether it adds anything or not."""
        sources = [self.sources[number] for number in cited]
        sentences = choose(claim, self.question, sources)
        quoted = {sentence.source for sentence in sentences}
        sentences += [choose(claim, self.question, [source])[0] for source in sources if source not in quoted]
        return self._judge_by_rule(text, claim, sentences)

    def _judge_by_rule(self, text: str, claim: list[Token], sentences: list[Sentence]) -> RuleResult:
        found = RuleResult("unchecked", tuple(sentences), for_judge=True)
        plain, bare = bool(sentences) and says_plainly(claim, sentences), is_bare(claim)
        if plain and not bare:
            return replace(found, verdict="supported", for_judge=False)
        quoted = _stated_by(sentences)
        computed = [token for token in (claim if bare else values_in(claim)) if self._is_computed(token)]
        if missing := self._missing(text, [token for token in claim if token not in computed], quoted, sentences):
            return RuleResult("unsupported", found.sentences, f"the quote does not have {', '.join(missing)}")
        if computed or plain:
            return replace(found, verdict="computed" if computed else "supported", for_judge=False)
        if sentences and (pair := exchanged(claim, sentences[0].stated, quoted)):
            return replace(found, verdict="unsupported", reason=f"the quote has {pair[1].text}, not {pair[0].text}")
        return found

    def _is_computed(self, token: Token) -> bool:
        if token.kind == "word" or not token.carries_meaning or self.question.has(token):
            return False
        if token.number and token.key.isdigit():  # 37 for a result of 36.8
            numbers = (other.number for other in self._computed.tokens if other.number)
            if any(round(number.readings[0]) == int(token.key) for number in numbers):
                return True
        return self._computed.has(token)

    def _missing(self, text: str, claim: list[Token], quoted: Facts, sentences: list[Sentence]) -> list[str]:
        """What the question itself names is left to the judge: a passage may call it "the prize"."""
        missing = [value.text for value in values_in(claim) if not (quoted.has(value) or self.question.has(value))]
        if self._names_can_be_compared(text, sentences):
            missing += [
                " ".join(word.text for word in name)
                for name in sure_names(claim)
                if not (quoted.has_name(name) or self.question.has_name(name))
            ]
        return list(dict.fromkeys(missing))

    def _names_can_be_compared(self, text: str, sentences: list[Sentence]) -> bool:
        """Names change between languages, and German capitalises every noun."""
        ours = guess_language(text) or self._language
        theirs = {guess_language(sentence.source.passage.text[:2000]) for sentence in sentences} - {None}
        return ours != "de" and theirs <= {ours or "en"}

    def _is_close(self, claim: list[Token], sentences: Sequence[Sentence]) -> bool:
        quoted = _stated_by(sentences)
        unworked = [token for token in claim if not self._is_computed(token)]
        on_topic = _share(self.question.tokens, quoted) >= _ENOUGH_OF_QUESTION
        has_most = _share(unworked, quoted) >= _ENOUGH_OF_CLAIM and (on_topic or not is_bare(claim))
        # An answer that repeats a long question has few words of its own, and those are what must be found.
        own = [token for token in unworked if token.carries_meaning and not self.question.has(token)]
        pages = _stated_by_page(sentences)
        has_own = bool(own) and any(
            _share(own, page) == 1 and _share(self.question.tokens, page) >= _ENOUGH_OF_QUESTION for page in pages
        )
        return bool(sentences) and (has_most or has_own) and not _is_patchwork(unworked, pages)


def _stated_by_page(sentences: Sequence[Sentence]) -> list[Facts]:
    urls = {sentence.source.passage.url for sentence in sentences}
    return [_stated_by([sentence for sentence in sentences if sentence.source.passage.url == url]) for url in urls]


def _is_patchwork(claim: list[Token], pages: list[Facts]) -> bool:
    """Whether a figure comes from a page about something else, and only other pages name the claim's subject."""
    names = list(sure_names(claim))
    on_subject = [page for page in pages if any(map(page.has_name, names))]
    return bool(on_subject) and any(
        any(page.has(value) for page in pages) and not any(page.has(value) for page in on_subject)
        for value in values_in(claim)
    )


def _stated_by(sentences: Sequence[Sentence]) -> Facts:
    sources = dict.fromkeys(sentence.source for sentence in sentences)
    parts = [*(sentence.stated for sentence in sentences), *(source.context for source in sources)]
    return Facts(token for part in parts for token in part.tokens)


def _share(tokens: Sequence[Token], stated: Facts) -> float:
    found = [stated.has(token) for token in tokens if token.carries_meaning]
    return sum(found) / len(found) if found else 1.0
