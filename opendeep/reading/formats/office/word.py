"""A Word document as blocks, with its tracked changes accepted."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from opendeep.core.documents import Block
from opendeep.reading.formats.office.package import Package, attribute
from opendeep.reading.formats.office.parts import PartReader, outline_level

_HEADING_NAME = re.compile(r"heading ([1-9])|title")  # built-in styles keep their English names in every language
_MAX_ANCESTRY = 20


def word_blocks(package: Package, part: str, root: Element) -> Iterator[Block]:
    relationships = package.relationships(part).values()
    styles = [
        style for link in relationships if link.kind == "styles" for style in package.xml(link.part).iter("style")
    ]
    reader = PartReader(package, part, _heading_levels(styles))
    for link in relationships:
        if link.kind in ("footnotes", "endnotes"):
            reader.notes |= {(f"{note.tag}Reference", attribute(note, "id")): note for note in package.xml(link.part)}
    margins = (
        block
        for link in relationships
        if link.kind in ("header", "footer")
        for block in PartReader(package, link.part).blocks(package.xml(link.part))
    )
    yield from (block for block in dict.fromkeys(margins) if not block.text.isdecimal())  # but for page numbers
    yield from reader.blocks(root)


def _heading_levels(styles: list[Element]) -> dict[str, int]:
    by_id = {attribute(style, "styleId"): style for style in styles}

    def level(name: str) -> int:
        for _ in range(_MAX_ANCESTRY):
            if (style := by_id.get(name)) is None:
                break
            if named := _HEADING_NAME.fullmatch(attribute(style.find("name"), "val").lower()):
                return int(named[1] or 1)
            if (stated := outline_level(style)) is not None:
                return stated
            name = attribute(style.find("basedOn"), "val")
        return 0

    return {name: level(name) for name in by_id if name}
