"""A user's file as a document."""

import time
import unicodedata
from dataclasses import replace

from opendeep.core import limits
from opendeep.core.documents import Document
from opendeep.core.errors import ReadError, describe
from opendeep.core.messages import Message
from opendeep.core.text import decode_text, one_line
from opendeep.core.urls import file_name
from opendeep.reading.formats.base import TextFormat
from opendeep.reading.formats.registry import DOCUMENT_ENDINGS, format_of_file
from opendeep.reading.parsing import BinaryParser, parse_text
from opendeep.runtime import bridge

_BARE_NAMES = frozenset({"readme", "changelog", "notes", "todo", "faq", "license", "licence"})


def is_document(name: str) -> bool:
    """Whether a file of this name is worth opening. Code, keys and settings are not."""
    _, dot, ending = name.lower().rpartition(".")
    return ending in (DOCUMENT_ENDINGS if dot else _BARE_NAMES)


class FileReader:
    def __init__(self) -> None:
        self._binaries = BinaryParser()

    async def read(self, data: bytes, url: str) -> Document:
        """Whatever is wrong with the file is a ReadError."""
        stem, _, ending = (name := file_name(url)).rpartition(".")
        try:
            kind = format_of_file(data, ending.lower())
            if isinstance(kind, TextFormat):
                document = await bridge.compute(_text_document, kind, data, url)
            else:
                document = await self._binaries.parse(kind, data, url, time.monotonic() + limits.FILE_SECONDS)
        except ReadError:
            raise
        except Exception as problem:  # no one file may end the indexing of thousands
            raise ReadError(describe(problem)) from problem
        if not document.blocks:
            raise ReadError(Message("reading.file_without_text"))
        return replace(document, title=document.title or one_line((stem or name).replace("_", " ")))


def _text_document(kind: TextFormat, data: bytes, url: str) -> Document:
    text = unicodedata.normalize("NFC", decode_text(data[: limits.PAGE_BYTES]))
    return parse_text(kind, text, url, limits.CUT_AT_BYTES if len(data) > limits.PAGE_BYTES else None, is_file=True)
