"""Hands a text to the parser for its kind, within the limits on its size."""

import re
from dataclasses import dataclass, replace
from itertools import islice

from opendeep.core import limits
from opendeep.core.decoding import decode_text
from opendeep.core.documents import Document
from opendeep.reading.bot_detection import refuse_bot_wall
from opendeep.reading.formats.detection import Kind
from opendeep.reading.formats.html import parse_html
from opendeep.reading.formats.json_text import parse_json
from opendeep.reading.formats.plain_text import parse_table, parse_text
from opendeep.reading.js_detection import ScriptedPage, detect_scripted_page

BLOCKS_VERSION = 5  # of cached pages and indexed files: raise it when the same bytes would be stored otherwise

# A parser's memory goes by the number of these far more than by bytes.
_ELEMENTS = {
    "html": re.compile(r"<[a-zA-Z]"),
    "json": re.compile(r"[\[{]|,(?! \w)"),
    "table": re.compile(r"[\n,;\t]"),
    "text": re.compile(r"[\n|]|\r(?!\n)"),
}
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]{0,40}[mK]")  # logs are often published with them


@dataclass(frozen=True, slots=True)
class Download:
    url: str
    kind: Kind
    data: bytes
    content_type: str
    cut: str | None


def parse_download(download: Download) -> tuple[Document, ScriptedPage | None]:
    return parse(decode_text(download.data, download.content_type), download.kind, download.url, download.cut)


def parse(text: str, kind: Kind, url: str, cut: str | None) -> tuple[Document, ScriptedPage | None]:
    """The document, and what to do if its content is elsewhere. Raises ReadError for a wall."""
    document = parse_text_of_kind(text, kind, url, cut)
    if kind != "html":
        return document, None
    refuse_bot_wall(document)
    return document, detect_scripted_page(text, document)


def parse_text_of_kind(text: str, kind: Kind, url: str, cut: str | None, most: int = limits.ELEMENTS) -> Document:
    too_many = islice(_ELEMENTS[kind].finditer(text), most, None)
    if len(text) > 2 * most and (excess := next(too_many, None)):
        text, cut = text[: excess.start()], limits.CUT_AT_ELEMENTS if most == limits.ELEMENTS else limits.CUT_AT_CELLS
    if cut and kind == "table":  # or part of a number could pass for the whole
        text = text.rpartition("\n")[0] or text
    document = _document(_COLOUR_CODE.sub("", text) if "\x1b" in text else text, kind, url)
    if len(document.blocks) > limits.BLOCKS:
        cut = limits.CUT_AT_BLOCKS
    return replace(document, blocks=document.blocks[: limits.BLOCKS], cut=cut)


def _document(text: str, kind: Kind, url: str) -> Document:
    if kind == "html":
        return parse_html(text, url)
    if kind == "table":
        return parse_table(text, url)
    if kind == "json" and (blocks := parse_json(text)) is not None:
        return Document(url=url, blocks=blocks)
    return parse_text(text, url)
