"""Parses downloads and files with the same formats, and the files inside them in turn."""

import asyncio
import unicodedata

from opendeep.core import limits
from opendeep.core.documents import Document
from opendeep.core.errors import ReadError
from opendeep.core.messages import Message
from opendeep.core.text import decode_text
from opendeep.core.urls import escaped_path
from opendeep.reading.formats.base import BinaryFormat, TextFormat
from opendeep.reading.formats.job import OnPage, ParseJob
from opendeep.reading.formats.registry import format_of_file
from opendeep.reading.formats.text_limits import parse_text
from opendeep.runtime import bridge
from opendeep.runtime.cache import Cache


class FileParser:
    def __init__(self, cache: Cache | None = None) -> None:
        """`cache` keeps what OCR has read."""
        self._slots: dict[str, asyncio.Semaphore] = {}
        self._cache = cache

    async def parse(
        self,
        kind: BinaryFormat,
        data: bytes,
        url: str,
        deadline: float | None,
        on_page: OnPage | None = None,
        depth: int = 0,
    ) -> Document:
        async def read_inner(inner: bytes, name: str, media_type: str) -> Document:
            if depth == limits.FILES_IN_FILES:
                raise ReadError(Message("reading.files_too_deep", maximum=limits.FILES_IN_FILES))
            inner_kind = format_of_file(inner, name, media_type)
            return await self.parse_any(inner_kind, inner, f"{url}/{escaped_path(name)}", deadline, on_page, depth + 1)

        job = ParseJob(
            url=url, deadline=deadline, cache=self._cache, read_inner=read_inner, slots=self._slots, on_page=on_page
        )
        return await kind.parse(data, job)

    async def parse_any(
        self,
        kind: BinaryFormat | TextFormat,
        data: bytes,
        url: str,
        deadline: float | None,
        on_page: OnPage | None,
        depth: int = 0,
    ) -> Document:
        if isinstance(kind, BinaryFormat):
            return await self.parse(kind, data, url, deadline, on_page, depth)
        return await bridge.compute(_text_document, kind, data, url, is_file=deadline is None)


def _text_document(kind: TextFormat, data: bytes, url: str, *, is_file: bool) -> Document:
    text = unicodedata.normalize("NFC", decode_text(data[: limits.PAGE_BYTES]))
    return parse_text(kind, text, url, limits.CUT_AT_BYTES if len(data) > limits.PAGE_BYTES else None, is_file=is_file)
