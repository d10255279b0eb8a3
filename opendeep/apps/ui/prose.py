"""An answer's text as blocks of plain pieces, in which the claims that failed their check are marked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from opendeep.core.answers import Answer, Claim
from opendeep.research import markdown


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
