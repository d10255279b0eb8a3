"""Runs a format's parser, within the limits on size that all formats share."""

import asyncio
import inspect
import re
from dataclasses import replace
from itertools import islice
from typing import cast

from opendeep.core import limits
from opendeep.core.documents import Block, Document
from opendeep.reading.formats.base import BinaryFormat, TextFormat
from opendeep.runtime import bridge

_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]{0,40}[mK]")  # logs are often published with them


def parse_text(kind: TextFormat, text: str, url: str, cut: str | None, *, is_file: bool = False) -> Document:
    """`cut` says why the text is incomplete already, if it is."""
    maximum, reason = limits.ELEMENTS, limits.CUT_AT_ELEMENTS
    if is_file and kind.is_table:
        maximum, reason = limits.FILE_CELLS, limits.CUT_AT_CELLS
    if len(text) > 2 * maximum and (excess := next(islice(kind.element.finditer(text), maximum, None), None)):
        text, cut = text[: excess.start()], reason
    if cut and kind.is_table:  # or part of a number could pass for the whole
        text = text.rpartition("\n")[0] or text
    document = kind.parse(_COLOUR_CODE.sub("", text) if "\x1b" in text else text, url)
    return _cut_to_max_blocks(replace(document, cut=cut or document.cut))


class BinaryParser:
    """Limits how many files of one format are parsed at a time."""

    def __init__(self) -> None:
        self._slots: dict[BinaryFormat, asyncio.Semaphore] = {}

    async def parse(self, kind: BinaryFormat, data: bytes, url: str, deadline: float) -> Document:
        async with self._slots.setdefault(kind, asyncio.Semaphore(kind.max_parallel)):
            if inspect.iscoroutinefunction(kind.parse):
                return cast(Document, await kind.parse(data, url, deadline))
            return await bridge.compute(lambda: _cut_to_max_size(cast(Document, kind.parse(data, url, deadline))))


def _cut_to_max_blocks(document: Document) -> Document:
    if len(document.blocks) <= limits.BLOCKS:
        return document
    return replace(document, blocks=document.blocks[: limits.BLOCKS], cut=limits.CUT_AT_BLOCKS)


def _cut_to_max_size(document: Document) -> Document:
    """Cells may share one long text, so a small file can hold a great deal."""
    blocks, left = document.blocks, limits.PAGE_BYTES
    for number, block in enumerate(blocks[: limits.BLOCKS]):
        if (left := left - len(block.text) - sum(map(len, block.columns))) < 0:
            return replace(document, blocks=(*blocks[:number], Block(text=block.text[:left])), cut=limits.CUT_AT_BYTES)
        for place, row in enumerate(block.rows):
            if (left := left - sum(map(len, row))) < 0:
                last = replace(block, rows=block.rows[:place])
                return replace(document, blocks=(*blocks[:number], last), cut=limits.CUT_AT_BYTES)
    return _cut_to_max_blocks(document)
