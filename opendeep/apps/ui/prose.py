"""Text in pieces for the templates: an answer with its unsupported claims marked, a passage with its query's words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from opendeep.core.answers import Answer, Claim
from opendeep.core.text import UNSPACED
from opendeep.research import markdown
from opendeep.search.finder import terms_of

_PIECE = re.compile(f"[^\\W{UNSPACED}]+|.", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Piece:
    span: markdown.MarkdownSpan
    text: str
    doubt: Claim | None = None


class Prose:
    def __init__(self, answer: Answer) -> None:
        self.blocks = markdown.parse(answer.text)
        self.doubts = [claim for claim in answer.claims if claim.verdict == "unsupported"]
        self.citations = {str(citation.number): citation for citation in answer.citations}
        self._claims = answer.claims

    def claims_citing(self, number: int) -> list[Claim]:
        return [claim for claim in self._claims if number in claim.citations]

    def pieces(self, spans: Sequence[markdown.MarkdownSpan]) -> Iterator[Piece]:
        """A claim has lost its marks and layout, so it is found by its letters and digits alone."""
        places = [
            (number, offset)
            for number, span in enumerate(spans)
            if span.kind in ("text", "code")
            for offset, letter in enumerate(span.text)
            if letter.isalnum()
        ]
        letters = "".join(spans[number].text[offset] for number, offset in places)
        ranges = []
        for claim in self.doubts:
            wanted = "".join(filter(str.isalnum, claim.text))
            if wanted and (start := letters.find(wanted)) >= 0:
                ranges.append((places[start], places[start + len(wanted) - 1], claim))
        for number, span in enumerate(spans):
            if not ranges or span.kind in ("citation", "unsupported"):
                yield Piece(span, span.text)
                continue
            doubts = [
                next((claim for first, last, claim in ranges if first <= (number, offset) <= last), None)
                for offset in range(len(span.text))
            ]
            for doubt, run in groupby(zip(span.text, doubts, strict=True), key=lambda pair: pair[1]):
                yield Piece(span, "".join(letter for letter, _ in run), doubt)


def highlighted(text: str, query: str) -> list[tuple[str, bool]]:
    """All of the text, in pieces that are or are not words of the query."""
    pieces = _PIECE.findall(text)
    matches = terms_of(query, [text]).count(pieces).sum(axis=1) > 0
    runs = groupby(zip(pieces, matches, strict=True), key=lambda pair: pair[1])
    return [("".join(piece for piece, _ in run), bool(is_match)) for is_match, run in runs]
