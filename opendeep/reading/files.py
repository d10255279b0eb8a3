"""A user's file as a document. Its first bytes count for more than its name."""

import asyncio
import time
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from opendeep.core import limits
from opendeep.core.decoding import decode_text
from opendeep.core.documents import Block, Document
from opendeep.core.errors import ReadError, describe
from opendeep.core.text import one_line
from opendeep.core.urls import file_name
from opendeep.reading.formats import office
from opendeep.reading.formats.detection import TELLING_BYTES, Kind, kind_of
from opendeep.reading.formats.grids import grid_blocks
from opendeep.reading.formats.pdf import PdfReader
from opendeep.reading.formats.powerpoint import slide_blocks
from opendeep.reading.formats.registry import parse_text_of_kind
from opendeep.reading.formats.word import word_blocks
from opendeep.runtime import bridge

_TEXTS = "txt text md markdown mdx rst adoc org log".split()
_PAGES = "html htm xhtml".split()
_PACKAGES = "docx docm dotx pptx pptm ppsx xlsx xlsm".split()
_MEDIA_TYPES = {**dict.fromkeys(_TEXTS, "text/plain"), **dict.fromkeys(_PAGES, "text/html")}
# Documents too, so that a user is told that they are not read.
_SAVE_AS = {
    **dict.fromkeys(("doc", "odt", "rtf", "pages"), "docx"),
    **dict.fromkeys(("ppt", "pps", "odp"), "pptx"),
    **dict.fromkeys(("xls", "xlsb", "ods", "numbers"), "xlsx"),
    **dict.fromkeys(("epub", "djvu", "xps", "mht", "mhtml"), "PDF"),
}
_ENDINGS = frozenset({"pdf", "csv", "tsv", *_MEDIA_TYPES, *_PACKAGES, *_SAVE_AS})
_BARE_NAMES = frozenset({"readme", "changelog", "notes", "todo", "faq", "license", "licence"})
_ZIP, _OLE, _RTF = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf"
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")


def is_document(name: str) -> bool:
    """Whether a file of this name is worth opening. Code, keys and settings are not."""
    _, dot, ending = name.lower().rpartition(".")
    return ending in (_ENDINGS if dot else _BARE_NAMES)


class FileReader:
    def __init__(self) -> None:
        self._pdfs = PdfReader()
        self._unpacking = asyncio.Lock()  # one Office file can take 500 MB, and threads would gain no time

    async def read(self, data: bytes, url: str) -> Document:
        """Whatever is wrong with the file is a ReadError."""
        stem, _, ending = (name := file_name(url)).rpartition(".")
        try:
            kind = _kind(data, ending.lower())
            if kind == "pdf":
                document = await self._pdfs.read(data, url, time.monotonic() + limits.FILE_SECONDS)
            elif kind == "office":
                async with self._unpacking:
                    document = await bridge.compute(_office_document, data, url)
            else:
                document = await bridge.compute(_text_document, data, kind, url)
        except ReadError:
            raise
        except Exception as problem:  # no one file may end the indexing of thousands
            raise ReadError(describe(problem)) from problem
        if not document.blocks:
            raise ReadError("it has no text")
        return replace(document, title=document.title or one_line((stem or name).replace("_", " ")))


def _kind(data: bytes, ending: str) -> Kind | Literal["office"]:
    if not data:
        raise ReadError("it is empty")
    if data.startswith(_OLE) and _ENCRYPTED in data:
        raise ReadError("it is encrypted and needs a password")
    if data.startswith(_ZIP) and (ending not in _SAVE_AS or b"[Content_Types].xml" in data) and ending != "xlsb":
        return "office"
    if data.startswith((_OLE, _ZIP, _RTF)):
        raise ReadError(f"this format is not read: save it as {_SAVE_AS.get(ending, 'docx, pptx or xlsx')}")
    if ending in _PACKAGES:
        raise ReadError(f"it is damaged, or no {ending} file")
    # A download that failed leaves a page of HTML under the PDF's name.
    kind = "pdf" if ending == "pdf" else kind_of(data[:TELLING_BYTES], _MEDIA_TYPES.get(ending, ""), f".{ending}")
    if ending in _SAVE_AS and not (ending in ("xls", "doc") and kind in ("html", "text")):  # as web exports are named
        raise ReadError(f"this format is not read: save it as {_SAVE_AS[ending]}")
    return "table" if (ending, kind) == ("xls", "text") else kind


def _text_document(data: bytes, kind: Kind, url: str) -> Document:
    text = unicodedata.normalize("NFC", decode_text(data[: limits.PAGE_BYTES]))
    cut = limits.CUT_AT_BYTES if len(data) > limits.PAGE_BYTES else None
    return parse_text_of_kind(text, kind, url, cut, limits.FILE_CELLS if kind == "table" else limits.ELEMENTS)


def _office_document(data: bytes, url: str) -> Document:
    with office.opened(data, "file") as package:
        part = package.main_part()
        root = package.xml(part) if part else None
        if root is None or root.tag not in ("document", "presentation", "workbook"):
            raise ReadError("it is an archive, but no Word, PowerPoint or Excel file")
        if root.tag == "workbook":
            blocks, cut = _workbook(data)
        else:
            blocks, cut = list((word_blocks if root.tag == "document" else slide_blocks)(package, part, root)), None
    blocks, cut = _within_limits(blocks, cut)
    # Not the title in the file's properties, which is mostly that of the template or of the file it was copied from.
    title = next((block.text for block in blocks[:1] if block.level == 1), "")
    return Document(url=url, title=title, blocks=tuple(blocks), cut=cut)


def _workbook(data: bytes) -> tuple[list[Block], str | None]:
    from opendeep.reading.formats.excel import start_of_sheets

    sheets, is_whole = start_of_sheets(data, limits.FILE_CELLS)
    return [block for sheet in sheets for block in _sheet(*sheet)], None if is_whole else limits.CUT_AT_CELLS


def _sheet(name: str, rows: list[list[str]]) -> Iterator[Block]:
    if blocks := list(grid_blocks([unicodedata.normalize("NFC", cell) for cell in row] for row in rows)):
        yield Block(kind="heading", level=2, text=f"Sheet: {one_line(name)}")
        yield from blocks


def _within_limits(blocks: list[Block], cut: str | None) -> tuple[list[Block], str | None]:
    """Cells may share one long text, so a small file can hold a great deal."""
    left = limits.PAGE_BYTES
    for number, block in enumerate(blocks[: limits.BLOCKS]):
        if (left := left - len(block.text) - sum(map(len, block.columns))) < 0:
            return [*blocks[:number], Block(text=block.text[:left])], limits.CUT_AT_BYTES
        for place, row in enumerate(block.rows):
            if (left := left - sum(map(len, row))) < 0:
                return [*blocks[:number], replace(block, rows=block.rows[:place])], limits.CUT_AT_BYTES
    return blocks[: limits.BLOCKS], limits.CUT_AT_BLOCKS if len(blocks) > limits.BLOCKS else cut
