"""Evidence as text for a model or a person. Citation numbers are given here, and nowhere earlier."""

import re
import sys
from collections.abc import Iterable
from dataclasses import replace

from opendeep.core.code import fenced
from opendeep.core.evidence import OCR_LABEL, Evidence, Passage
from opendeep.core.text import cut_to_tokens, one_line, token_weight
from opendeep.core.urls import file_name, is_file_url
from opendeep.runtime import bridge

_SOURCE_MARK = "## "
_FAILURE_MARK = "Failed: "
_NOTHING_FOUND = "No results for this query."
_OUTAGE = "The search did not work, which says nothing about what exists."
_MAX_TITLE = 20  # tokens
_MAX_HEADING = 14
_MAX_CAPTION = 30
_MAX_FAILURE = 60
_MAX_FAILED_FILES = 3  # they are the same in every search
_MIN_LEFT_OUT = 20  # characters; less is only spacing
_FAILURES_SHARE = 0.25  # of the budget, at most

_CITATION_LIKE = re.compile(r"\[(\s*\d+(?:\s*[,;–-]\s*\d+)*\s*)\]")
# argv[1], sizes = [1, 2] and the interval [0, 1] would mean something else in round brackets.
_CODE_OR_CITATION_LIKE = re.compile(rf"(?:(?<=[A-Za-z_])|(?<== )|(?=\[0\b))(?:\[[\d, ]+\])+|{_CITATION_LIKE.pattern}")
_LINE_LIKE_OURS = re.compile(f"^(?=#|{_FAILURE_MARK})", re.MULTILINE)
_CODE_LIKE_OURS = re.compile(rf"^(?={_SOURCE_MARK}|{_FAILURE_MARK}|\[\d+\] )", re.MULTILINE)


class CitationRegistry:
    """Gives each passage a number that it keeps, so that `[1]` never means two things."""

    def __init__(self, max_kept: int = sys.maxsize) -> None:
        """Of passages that it has not shown lately, a long-lived tool keeps only the ids."""
        self._lock = bridge.Lock()
        self._max_kept = max_kept
        self._numbers: dict[str, int] = {}
        self._passages: dict[int, Passage] = {}

    def __getstate__(self) -> dict[str, object]:
        with self._lock:
            return {"_max_kept": self._max_kept, "_numbers": {**self._numbers}, "_passages": {**self._passages}}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state, _lock=bridge.Lock())

    def number(self, passage: Passage) -> int:
        with self._lock:
            number = self._numbers.setdefault(passage.id, len(self._numbers) + 1)
            is_bounded = self._max_kept < sys.maxsize
            self._passages.setdefault(number, self._passages.pop(number, passage) if is_bounded else passage)
            if len(self._passages) > self._max_kept:
                del self._passages[next(iter(self._passages))]
            return number

    def passages(self) -> dict[int, Passage]:
        with self._lock:
            return dict(self._passages)

    def shown_in(self, output: str) -> tuple[int, ...]:
        """The passages that a step's output shows, in its order. A program may print any part of what it looked up."""
        places = {number: f"\n{output}".find(f"\n[{number}] ") for number in self.passages()}
        return tuple(sorted((number for number in places if places[number] >= 0), key=places.__getitem__))


def render(evidence: Evidence, registry: CitationRegistry, *, with_shares: bool = False) -> str:
    """Each document's line, then its numbered passages; a line for each failure.

    `with_shares` says in each document's line how much of it is left out.
    """
    lines, last_url = [], None
    for passage in evidence.passages:
        if passage.url != last_url:
            lines.append(source_line(passage) + (_left_out(passage, evidence) if with_shares else ""))
            last_url = passage.url
        lines.append(passage_lines(passage, registry.number(passage)))
    if not evidence.passages:
        lines.append(_OUTAGE if evidence.outage else _NOTHING_FOUND)
    return "\n".join([*lines, *_failure_lines(evidence, _FAILURES_SHARE if evidence.passages else 0.7)])


def _left_out(first: Passage, evidence: Evidence) -> str:
    shown = sum(len(passage.text) for passage in evidence.passages if passage.url == first.url)
    missing = first.document_length - shown
    return f" ({min(99, 100 * missing // first.document_length) or 1}% left out)" if missing > _MIN_LEFT_OUT else ""


def refusal(reason: str) -> str:
    return _FAILURE_MARK + reason


def source_line(passage: Passage) -> str:
    title = inert(shortened(passage.title, _MAX_TITLE))
    date = f"({passage.date})" if passage.date else ""
    return one_line(f"{_SOURCE_MARK}{title} {passage.url} {date}")


def passage_lines(passage: Passage, number: int) -> str:
    # The title above a file's table is shown nowhere else.
    longest = _MAX_CAPTION if passage.kind == "table" and is_file_url(passage.url) else _MAX_HEADING
    place: Iterable[str] = (
        "search snippet" if passage.kind == "snippet" else "",
        f"p. {passage.page}" if passage.page else "",
        OCR_LABEL if passage.ocr else "",
        " > ".join(shortened(heading, longest) for heading in passage.headings[-2:]),
    )
    label = ", ".join(filter(None, place))
    if passage.kind == "code":  # whose brackets and comment marks stay
        return f"[{number}] {inert(label and f'({label})')}\n{fenced(_CODE_LIKE_OURS.sub(' ', passage.text))}"
    return f"[{number}] " + _inert_but_for_code(f"({label}) {passage.text}" if label else passage.text)


def with_context(passage: Passage) -> str:
    """Its text after its title and headings, for comparing words."""
    return " ".join((passage.title, *passage.headings, passage.text))


def room_for_passages(evidence: Evidence) -> float:
    """The tokens that the lines about failures leave."""
    return evidence.max_tokens - token_weight(
        "".join(f"\n{line}" for line in _failure_lines(evidence, _FAILURES_SHARE))
    )


def _failure_lines(evidence: Evidence, share: float) -> list[str]:
    """As many as fit in this share of the budget, then a count of the rest."""
    lines: list[str] = []
    room = evidence.max_tokens * share
    files = [replace(f, where=file_name(f.where)) for f in evidence.failures if is_file_url(f.where)]
    for failure in (*(f for f in evidence.failures if not is_file_url(f.where)), *files[:_MAX_FAILED_FILES]):
        line = inert(f"{shortened(failure.where, 25)}: {shortened(failure.reason, _MAX_FAILURE)}")
        if lines and token_weight(line) > room:
            break
        lines.append(_FAILURE_MARK + shortened(line, room))
        room -= token_weight(lines[-1])
    if more := len(evidence.failures) - len(lines):
        lines.append(f"{_FAILURE_MARK}{more} more")
    return lines


def inert(text: str) -> str:
    """Page text, made unable to pass for a citation number or for one of our own lines."""
    return _LINE_LIKE_OURS.sub(" ", _CITATION_LIKE.sub(r"(\1)", text))


def _inert_but_for_code(text: str) -> str:
    defused = _CODE_OR_CITATION_LIKE.sub(lambda match: f"({match[1]})" if match[1] else match[0], text)
    return _LINE_LIKE_OURS.sub(" ", defused)


def shortened(text: str, tokens: float) -> str:
    line = one_line(text)
    cut = cut_to_tokens(line, tokens)
    return line if cut == line else cut.rstrip() + "…"
