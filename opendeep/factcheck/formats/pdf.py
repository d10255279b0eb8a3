"""Writes a PDF's link annotations and raised numbers into the text that the PDF reader found."""

import asyncio
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import accumulate
from pathlib import Path

import msgspec

from opendeep.core import limits
from opendeep.core.documents import Block, Document
from opendeep.core.errors import ReadError
from opendeep.core.messages import Message
from opendeep.factcheck.annotations import RAISED, annotated, labels_only, link_target, with_texts, without_signs

_WORKER = Path(__file__).with_name("pdf_worker.py")
_BETWEEN = "\0"  # the texts of paragraphs and cells
_CONTEXTS = ((24, 24), (24, 0), (0, 24), (8, 0), (0, 8), (0, 0))  # letters before and after a mark, to find it by
_MIN_FOUND_BY = 6
_ENDED = re.compile(r"[.!?:。！？][\"”’)\]\d,–\s-]*$")


@dataclass(frozen=True, slots=True)
class _Page:
    text: str
    marks: list[tuple[int, int, str]]


@dataclass(frozen=True, slots=True)
class PdfMarks:
    characters: int = 0  # set if there were too many to go on
    pages: list[_Page] = field(default_factory=list)


async def find_marks(data: bytes, max_characters: int) -> PdfMarks:
    """Has no pages if the file cannot be read. The PDF reader says why."""
    pipe, nothing = asyncio.subprocess.PIPE, asyncio.subprocess.DEVNULL
    command = (sys.executable, "-P", str(_WORKER), str(max_characters))
    process = await asyncio.create_subprocess_exec(
        *command, stdin=pipe, stdout=pipe, stderr=nothing, start_new_session=True
    )
    try:
        async with asyncio.timeout(limits.FILE_SECONDS):
            return msgspec.json.decode((await process.communicate(data))[0], type=PdfMarks)
    except (TimeoutError, msgspec.DecodeError):
        return PdfMarks()
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()


def with_marks(document: Document, found: PdfMarks) -> Document:
    if not found.pages:
        raise ReadError(Message("factcheck.pdf_links_unread"))
    texts: list[str] = []

    def collect(text: str) -> str:
        texts.append(without_signs(text).replace(_BETWEEN, ""))
        return text

    for block in document.blocks:
        with_texts(block, collect)
    written = iter(_annotated(_BETWEEN.join(texts), found.pages).split(_BETWEEN))
    blocks = [with_texts(block, lambda _: next(written)) for block in document.blocks]
    return replace(document, blocks=tuple(_across_pages(_with_numbers_joined(blocks))))


def _annotated(text: str, pages: list[_Page]) -> str:
    """The two texts differ in their spaces, hyphens and order, so a mark is found by the letters around it."""
    letters, places = _letters(text)
    taken = bytearray(len(text))
    spans: list[tuple[int, int, str]] = []
    page_letters = [_letters(page.text) for page in pages]
    starts = [0, *accumulate(len(own) for own, _ in page_letters)]
    for page, (own, own_places), offset in zip(pages, page_letters, starts, strict=False):
        count = {place: n for n, place in reversed(list(enumerate(own_places)))}
        for start, end, target in page.marks:
            inside = [count[place] for place in range(start, end) if place in count]
            if not inside or not (target := target if target == RAISED else link_target(target)):
                continue
            first, last = inside[0], inside[-1] + 1
            at = _position(letters, own, first, last, (offset + first) * len(letters) // starts[-1])
            if at is None:
                continue
            left, right = places[at], places[at + last - first - 1] + 1
            right += page.text[end - 1] == "/" == text[right : right + 1]
            left = max(left, text.rfind(_BETWEEN, left, right) + 1)
            if not any(
                taken[left:right]
            ):  # a link goes before an address that is written out, and that before a number
                taken[left:right] = b"\1" * (right - left)
                spans.append((left, right, target))
    pieces, position = [], 0
    for left, right, target in sorted(spans):
        label = unicodedata.normalize("NFKC", text[left:right])
        pieces += [text[position:left].removesuffix("^"), annotated(label, target)]
        position = right
    return "".join([*pieces, text[position:]])


def _letters(text: str) -> tuple[str, list[int]]:
    """The letters and digits, with ligatures and raised digits made plain, and where each stands in the text."""
    pairs = [
        (letter, place)
        for place, sign in enumerate(text)
        for letter in (sign if sign.isascii() else unicodedata.normalize("NFKD", sign))
        if letter.isalnum()
    ]
    return "".join(letter for letter, _ in pairs), [place for _, place in pairs]


def _position(letters: str, own: str, first: int, last: int, expected: int) -> int | None:
    """Where `own[first:last]` stands in `letters`."""
    for before, after in _CONTEXTS:
        start = max(first - before, 0)
        if len(wanted := own[start : last + after]) >= _MIN_FOUND_BY:
            found = [
                at
                for at in (letters.rfind(wanted, 0, expected + len(wanted)), letters.find(wanted, expected))
                if at >= 0
            ]
            if found:
                return min((at + first - start for at in found), key=lambda at: abs(at - expected))
    return None


def _with_numbers_joined(blocks: list[Block]) -> Iterator[Block]:
    """A small number by itself belongs to the footnote after it. At the top or the foot it is the page's."""
    number = ""
    for before, block, after in zip([None, *blocks], blocks, [*blocks[1:], None], strict=False):
        if not labels_only(block.text).isdecimal():
            yield replace(block, text=f"{number}{block.text}")
            number = ""
        elif before and after and before.page == after.page:
            number = f"{annotated(labels_only(block.text), RAISED)} "


def _across_pages(blocks: Iterable[Block]) -> list[Block]:
    """Joins a sentence that runs over a page's end, past its footnotes."""
    joined: list[Block] = []
    for block in blocks:
        if joined and block.kind == "text" and block.page != joined[-1].page and block.text[:1].islower():
            earlier = (n for n in reversed(range(len(joined))) if joined[n].page == joined[-1].page)
            at = next((n for n in earlier if not re.match(r"\ufff9?\d", joined[n].text)), None)
            if at is not None and joined[at].kind == "text" and not _ENDED.search(labels_only(joined[at].text)):
                joined[at] = replace(joined[at], text=f"{joined[at].text} {block.text}")
                continue
        joined.append(block)
    return joined
