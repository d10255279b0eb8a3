"""A PowerPoint presentation as blocks. Each slide stands under a heading with its number, which citations show."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from opendeep.core.documents import Block
from opendeep.reading.formats.office.package import Package, attribute
from opendeep.reading.formats.office.parts import PartReader

_TITLES = ("title", "ctrTitle")
_ON_EVERY_SLIDE = ("sldNum", "dt", "ftr", "hdr")
_MAX_TITLE = 45  # a longer one is cut short in a passage's label, and is mostly a statement


def slide_blocks(package: Package, part: str, root: Element) -> Iterator[Block]:
    relationships = package.relationships(part)
    for number, entry in enumerate(root.iterfind("sldIdLst/sldId"), 1):
        slide_part = relationships[attribute(entry, "id")].part
        slide = package.xml(slide_part)
        if slide.get("show") not in ("0", "false"):
            yield from _slide(package, slide_part, slide, number)


def _slide(package: Package, part: str, slide: Element, number: int) -> Iterator[Block]:
    reader, shapes = PartReader(package, part), _shapes(slide)
    title = " ".join(reader.text(shape) for shape in shapes if _role(shape) in _TITLES).strip()
    blocks = list(reader.blocks(shape for shape in shapes if _role(shape) not in _TITLES))
    for link in reader.relationships.values():
        if link.kind == "notesSlide":
            blocks += PartReader(package, link.part).blocks(_shapes(package.xml(link.part)))
    if title and (not blocks or len(title) > _MAX_TITLE):
        blocks.insert(0, Block(text=title))
    if blocks:
        yield Block(kind="heading", level=2, text=f"Slide {number}: {title[:200]}" if title else f"Slide {number}")
        yield from blocks


def _shapes(slide: Element) -> list[Element]:
    return [shape for shape in slide.iterfind("cSld/spTree/*") if _role(shape) not in _ON_EVERY_SLIDE]


def _role(shape: Element) -> str | None:
    placeholder = shape.find("nvSpPr/nvPr/ph")
    return None if placeholder is None else placeholder.get("type")
