"""Asks the verifier about two things that it overlooks when it accepts a claim: a retort, and a dropped condition."""

import re

from opendeep.citations.passages import Sentence
from opendeep.citations.readers import Readers
from opendeep.citations.rules.vetoes import Veto
from opendeep.citations.windows import Window
from opendeep.core.messages import Message
from opendeep.runtime import bridge
from opendeep.text.facts import Facts, overlap
from opendeep.text.tokens import tokenize

_RETORTS, _LIMITED = 0.9, 0.5  # the verifier's probabilities
_MAX_RETORT = 15  # words
_MOST = 0.8  # of a claim's words
_CONDITION = re.compile(r"\b(?:only|solely|if|unless|except|excluding|provided that) ([^,;:()]+)", re.IGNORECASE)
_KEPT = 0.5  # of a condition's words


async def retort_to(text: str, window: Window, readers: Readers) -> Sentence | None:
    """The page's next sentence, if it says that the text is not true."""
    following = await bridge.compute(_sentence_after, text, window)
    if not following or len(following.text.split()) > _MAX_RETORT:
        return None
    reading = await readers.read("This says that a claim is not true.", following.text)
    return following if reading.entailment >= _RETORTS else None


async def of_a_condition(text: str, window: Window, readers: Readers, question: str = "") -> Veto | None:
    """`text` is a claim, or the short answer to the question."""
    said = f"{question} {text.rstrip('.')}, but" if question else text.rstrip(".")
    if not (evidence := await bridge.compute(_conditional_evidence, said, window)):
        return None
    reading = await readers.read(f"{said} only under a condition.", evidence)
    return Veto(Message("citations.limited"), bars=True) if reading.entailment >= _LIMITED else None


def _sentence_after(text: str, window: Window) -> Sentence | None:
    """What follows the text's words on the page, be they in the window or in its heading."""
    claim, source = tokenize(text), window.source
    [core] = window.narrowed(claim).sentences
    in_heading = overlap(claim, Facts(tokenize(" ".join(source.passage.headings[-1:]))))
    place = 0 if in_heading > max(_MOST, overlap(claim, core.stated)) else core.place + 1
    return source.sentences[place] if place < len(source.sentences) and not source.is_table else None


def _conditional_evidence(text: str, window: Window) -> str:
    """The text's sentence as the verifier reads it, if it may have a condition, most of whose words the text lacks."""
    claim = Facts(tokenize(text))
    core = window.narrowed(claim.tokens)
    is_dropped = any(overlap(tokenize(words), claim) < _KEPT for words in _CONDITION.findall(core.sentences[0].text))
    return core.as_evidence(claim) if is_dropped else ""
