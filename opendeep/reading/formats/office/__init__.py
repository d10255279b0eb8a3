"""Word, PowerPoint and Excel files. They are one format here, since only the archive's main part tells them apart."""

import unicodedata
from collections.abc import Iterator

from opendeep.core import limits
from opendeep.core.documents import Block, Document
from opendeep.core.errors import ReadError
from opendeep.core.messages import Message
from opendeep.core.text import one_line
from opendeep.core.urls import file_name
from opendeep.reading.formats.base import BinaryFormat
from opendeep.reading.formats.grids import grid_blocks
from opendeep.reading.formats.office.package import ZIP_SIGNATURE, open_package
from opendeep.reading.formats.office.powerpoint import slide_blocks
from opendeep.reading.formats.office.word import word_blocks


def parse_office(data: bytes, url: str, deadline: float) -> Document:
    if not data.startswith(ZIP_SIGNATURE):
        raise ReadError(Message("reading.office_not_a_package", ending=file_name(url).rpartition(".")[2].lower()))
    with open_package(data) as package:
        part = package.main_part()
        root = package.xml(part) if part else None
        if root is None or root.tag not in ("document", "presentation", "workbook"):
            raise ReadError(Message("reading.office_other_archive"))
        if root.tag == "workbook":
            blocks, cut = _workbook(data)
        else:
            blocks, cut = list((word_blocks if root.tag == "document" else slide_blocks)(package, part, root)), None
    # Not the title in the file's properties, which is mostly that of the template or of the file it was copied from.
    title = next((block.text for block in blocks[:1] if block.level == 1), "")
    return Document(url=url, title=title, blocks=tuple(blocks), cut=cut)


def _workbook(data: bytes) -> tuple[list[Block], str | None]:
    from opendeep.reading.formats.office.excel import start_of_sheets

    sheets, is_whole = start_of_sheets(data, limits.FILE_CELLS)
    return [block for sheet in sheets for block in _sheet(*sheet)], None if is_whole else limits.CUT_AT_CELLS


def _sheet(name: str, rows: list[list[str]]) -> Iterator[Block]:
    if blocks := list(grid_blocks([unicodedata.normalize("NFC", cell) for cell in row] for row in rows)):
        yield Block(kind="heading", level=2, text=f"Sheet: {one_line(name)}")
        yield from blocks


OFFICE = BinaryFormat(
    name="Office file",
    endings=("docx", "docm", "dotx", "pptx", "pptm", "ppsx", "xlsx", "xlsm"),
    signature=lambda start: start.startswith(ZIP_SIGNATURE),
    on_web=False,
    parse=parse_office,
    max_parallel=1,  # one file can take 500 MB, and threads would gain no time
)
