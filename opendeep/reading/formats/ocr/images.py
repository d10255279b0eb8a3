"""An image as a document: the text that OCR finds in it."""

import re
from dataclasses import replace

from opendeep.core import limits
from opendeep.core.documents import Document
from opendeep.core.errors import ReadError
from opendeep.core.messages import Message
from opendeep.reading.formats.base import BinaryFormat
from opendeep.reading.formats.job import ParseJob
from opendeep.reading.formats.ocr.scans import read_scans
from opendeep.reading.formats.pdf.layout import blocks_of
from opendeep.reading.formats.pdf.page_parts import PageParts, page_parts
from opendeep.reading.formats.pdf.values import PageContent
from opendeep.runtime import bridge


async def parse_image(data: bytes, job: ParseJob) -> Document:
    if not IMAGE.signature(data):
        raise ReadError(Message("reading.not_an_image"))
    return await bridge.compute(_document, await read_scans(data, None, job), job)


def _document(scans: dict[int, PageContent], job: ParseJob) -> Document:
    pages: list[PageParts] = []
    for number in range(1, max(scans, default=0) + 1):
        before = pages[-1].open_table if pages else None
        pages.append(page_parts(scans[number], before, ocr=True) if number in scans else PageParts([]))
    if not (blocks := blocks_of(pages)):
        raise ReadError(limits.all_cuts(job.left_out) or Message("reading.image_without_text"))
    return job.document(blocks if len(pages) > 1 else (replace(block, page=None) for block in blocks))


IMAGE = BinaryFormat(
    name="image",
    endings=("png", "jpg", "jpeg", "tif", "tiff", "webp", "gif", "bmp"),
    signature=re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\x00|MM\x00\*|BM....\0\0\0\0", re.S).match,
    parse=parse_image,
)
