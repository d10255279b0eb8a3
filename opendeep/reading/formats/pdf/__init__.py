"""A PDF as a document whose blocks carry page numbers."""

import asyncio
import datetime
import re
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from opendeep.core import limits
from opendeep.core.documents import Document
from opendeep.core.errors import ReadError
from opendeep.core.messages import Message
from opendeep.core.text import one_line
from opendeep.reading.formats.base import BinaryFormat
from opendeep.reading.formats.job import ParseJob
from opendeep.reading.formats.pdf.layout import Line, blocks_of
from opendeep.runtime import bridge

_WORKER = Path(__file__).with_name("worker.py")
_SHARE_FOR_EXTRACTING = 0.8  # of the time left; the rest is for rebuilding paragraphs
_NO_TITLE = re.compile(r"untitled|\(anonymous\)|microsoft \w+ - .*|.*\.(?:docx?|pdf|dvi|indd|qxd|tex)", re.I)


@dataclass(frozen=True, slots=True)
class _PdfInfo:
    pages: int = 0
    title: str = ""
    created: str = ""
    locked: bool = False


@dataclass(slots=True)
class _Extraction:
    info: _PdfInfo = field(default_factory=_PdfInfo)
    pages: list[list[Line] | None] = field(default_factory=list)  # None for one that would not load
    cut: str | None = None


async def parse_pdf(data: bytes, job: ParseJob) -> Document:
    async with job.turn("PDF", max(2, min(bridge.CORES, 4))) as seconds:
        return await _parse(data, job.url, seconds * _SHARE_FOR_EXTRACTING)


async def _parse(data: bytes, url: str, seconds: float) -> Document:
    """The pages that could be extracted before the deadline."""
    extraction = _Extraction()
    try:
        async with asyncio.timeout(seconds):
            await _extract(data, seconds, extraction)
    except TimeoutError:
        if not any(extraction.pages):
            raise ReadError(Message("reading.pdf_timed_out")) from None
        extraction.cut = Message("reading.cut_at_deadline", page=len(extraction.pages), pages=extraction.info.pages)
    return await bridge.compute(_document, extraction, url)


async def _extract(data: bytes, seconds: float, extraction: _Extraction) -> None:
    pipe = asyncio.subprocess.PIPE
    # -P keeps this folder off the module path.
    command = (sys.executable, "-P", str(_WORKER), str(limits.PDF_PAGES), str(max(seconds, 0)))
    process = await asyncio.create_subprocess_exec(
        *command,
        stdin=pipe,
        stdout=pipe,
        stderr=asyncio.subprocess.DEVNULL,
        limit=2 * limits.PAGE_BYTES,
        start_new_session=True,  # or Ctrl-C would end it first, and the PDF would pass for damaged
    )
    assert process.stdin
    assert process.stdout
    try:
        process.stdin.write(data)
        process.stdin.close()
        if not (first := await process.stdout.readline()):
            raise ReadError(Message("reading.pdf_not_opened"))
        extraction.info = msgspec.json.decode(first, type=_PdfInfo)
        characters = 0
        while (message := await process.stdout.readline()).endswith(b"\n"):
            extraction.pages.append(lines := msgspec.json.decode(message, type=list[Line] | None))
            characters += sum(len(line.text) for line in lines or ())
            if characters > limits.PAGE_BYTES:
                extraction.cut = limits.CUT_AT_BYTES
                return
        await process.wait()
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                process.kill()
            await process.stdout.read()
            await process.wait()


def _document(extraction: _Extraction, url: str) -> Document:
    info = extraction.info
    if info.locked:
        raise ReadError(Message("reading.pdf_encrypted"))
    blocks = blocks_of([lines or [] for lines in extraction.pages])
    damaged = extraction.pages.count(None) + min(info.pages, limits.PDF_PAGES) - len(extraction.pages)
    if not blocks:
        raise ReadError(Message("reading.pdf_damaged" if damaged or not info.pages else "reading.pdf_is_scan"))
    title = one_line(info.title)
    if not title or _NO_TITLE.fullmatch(title):
        title = next((block.text for block in blocks[:5] if block.kind == "heading"), "")
    cut = extraction.cut
    if not cut and damaged:
        cut = Message("reading.cut_damaged_pages", damaged=damaged, pages=info.pages)
    elif not cut and info.pages > limits.PDF_PAGES:
        cut = limits.CUT_AT_PAGES
    elif not cut and (blank := extraction.pages.count([])) > info.pages / 2:  # a few blank pages are usual
        cut = Message("reading.cut_blank_pages", blank=blank, pages=info.pages)
    return Document(url=url, title=title, blocks=blocks, date=_day(info.created), cut=cut)


def _day(pdf_date: str) -> str | None:
    try:
        return datetime.date.fromisoformat(pdf_date.removeprefix("D:")[:8]).isoformat()
    except ValueError:
        return None


PDF = BinaryFormat(
    name="PDF",
    endings=("pdf",),
    signature=re.compile(rb"[^<]{0,1000}?(?<![^\s\xbf])%PDF-\d\.\d\s*[\r\n%]").match,
    parse=parse_pdf,
)
