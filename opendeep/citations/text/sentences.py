"""Where the sentences of a passage or an answer start and end."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

_CLOSING = r"[\"”’»)」』）*]{0,4}+"
_MARKS = r"(?: ?\[\d+\])*+"  # a citation after the full stop belongs to the sentence before it
_END = re.compile(rf"\n|(?P<stop>[.!?…।؟]){_CLOSING}{_MARKS}(?= )|[。！？]{_CLOSING}{_MARKS}")
_ABBREVIATION = re.compile(
    r"(?:\b(?:[A-ZА-Я]|Mrs?|Ms|Dr|Prof|St|Jr|Sr|Nos?|Nr|Mt|vs?|Vol|Gen|Rev|Lt|Col|Inc|Ltd|Co|ca?|approx|e\.g|i\.e|Mio"
    r"|Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)|^\s*\d{1,3})$"
)
_GERMAN_ORDINAL = re.compile(r"\b(?:[Aa]m|vom|zum|den|dem|der|des|[Ii]m|bis) \d\d?$")


def sentence_spans(text: str) -> Iterator[Span]:
    """Without the white space around each. A line's end always ends a sentence."""
    start = 0
    for end in [*_END.finditer(text), None]:
        if end and end["stop"] and not _ends_a_sentence(text, start, end):
            continue
        stop = end.end() if end else len(text)
        piece = text[start:stop]
        if piece.strip():
            yield stop - len(piece.lstrip()), start + len(piece.rstrip())
        start = stop


def _ends_a_sentence(text: str, start: int, end: re.Match[str]) -> bool:
    if end[0].endswith("]"):
        return True
    before = text[max(start, end.start() - 12) : end.start()]
    shortened = end[0] == "." and (_ABBREVIATION.search(before) or _GERMAN_ORDINAL.search(before))
    return not (shortened or text[end.end() + 1 : end.end() + 2].islower())
