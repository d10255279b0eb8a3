"""The paragraphs, tables, charts and diagrams of a Word or PowerPoint part, which are written much alike.

python-docx and python-pptx would leave out tracked insertions, content controls, text boxes and SmartArt.
"""

from collections.abc import Iterable, Iterator, Mapping
from xml.etree.ElementTree import Element

from opendeep.core.documents import Block
from opendeep.core.text import one_line
from opendeep.reading.formats.grids import grid_blocks
from opendeep.reading.formats.html.tables import MAX_COLUMNS
from opendeep.reading.formats.office.package import Package, attribute

# Deleted text, the fallback copy for old programs, ruby annotations, and formatting properties.
_SKIPPED_TAGS = frozenset({"del", "moveFrom", "Fallback", "rt", "pPr", "rPr", "sdtPr"})
_CHARACTER_TAGS = {"tab": " ", "ptab": " ", "br": " ", "cr": " ", "noBreakHyphen": "-"}
_FLOATING = frozenset({"drawing", "pict", "object"})
_MAX_HEADING = 200
_MAX_REPEATED_CELL = 200
_MAX_POINTS = 1000


class PartReader:
    def __init__(self, package: Package, part: str, levels: Mapping[str, int] | None = None) -> None:
        """`levels` holds the heading level of each paragraph style."""
        self._package = package
        self._levels = levels or {}
        self.relationships = package.relationships(part)
        self.notes: dict[tuple[str, str], Element] = {}  # by the tag and id of the mark that refers to each

    def blocks(self, elements: Iterable[Element]) -> Iterator[Block]:
        for element in elements:
            if element.tag == "p":
                yield from self._paragraph(element)
            elif element.tag == "tbl":
                yield from self._table(element)
            elif element.tag == "chart" and (link := self.relationships.get(attribute(element, "id"))):
                yield from _chart(self._package.xml(link.part))
            elif element.tag == "relIds" and (link := self.relationships.get(attribute(element, "dm"))):
                yield from PartReader(self._package, link.part).blocks(self._package.xml(link.part).iter("p"))
            elif element.tag not in _SKIPPED_TAGS:
                yield from self.blocks(element)

    def text(self, element: Element) -> str:
        return " ".join(block.full_text.replace("\n", "; ") for block in self.blocks(element))

    def _paragraph(self, paragraph: Element) -> Iterator[Block]:
        """Its text boxes and footnotes follow it."""
        pieces: list[str] = []
        attached: list[Element] = []
        self._collect(paragraph, pieces, attached)
        if text := one_line("".join(pieces)):
            level = outline_level(paragraph)
            if level is None:
                level = self._levels.get(attribute(paragraph.find("pPr/pStyle"), "val"), 0)
            is_heading = level and len(text) <= _MAX_HEADING
            yield Block(kind="heading", level=level, text=text) if is_heading else Block(text=text)
        yield from self.blocks(attached)

    def _collect(self, parent: Element, pieces: list[str], attached: list[Element]) -> None:
        for element in parent:
            if element.tag == "t":
                if element.text:
                    is_power = (
                        pieces and pieces[-1][-1].isdigit() and element.text[0].isdigit() and _is_superscript(parent)
                    )
                    pieces.append(f"^{element.text}" if is_power else element.text)
            elif element.tag in _CHARACTER_TAGS:
                pieces.append(_CHARACTER_TAGS[element.tag])
            elif element.tag in _FLOATING:
                attached.append(element)
            elif element.tag.endswith("noteReference"):
                if (note := self.notes.pop((element.tag, attribute(element, "id")), None)) is not None:
                    attached.append(note)
            elif element.tag not in _SKIPPED_TAGS and not _is_hidden(element):
                self._collect(element, pieces, attached)

    def _table(self, table: Element) -> Iterator[Block]:
        rows = [list(_within(row, "tc")) for row in _within(table, "tr") if row.find("trPr/del") is None]
        if len(rows) < 2 or all(len(row) < 2 for row in rows):  # a frame, or a way to lay the page out
            yield from self.blocks(cell for row in rows for cell in row)
            return
        grid: list[list[str]] = [[]]
        for row in rows:
            above, texts = grid[-1], list[str]()
            for cell in row:
                if _continues_downward(cell) and len(texts) < len(above):
                    texts.append(above[len(texts)][:_MAX_REPEATED_CELL])
                else:
                    texts.append(self.text(cell))
                span = int(attribute(cell.find("tcPr/gridSpan"), "val") or 1)  # PowerPoint writes the covered cells
                texts += [""] * (min(span, MAX_COLUMNS - len(texts)) - 1)
            grid.append(texts)
        yield from grid_blocks(grid)


def outline_level(paragraph_or_style: Element) -> int | None:
    """From 1 for a heading, 0 for body text, and None if it is left to the style."""
    stated = attribute(paragraph_or_style.find("pPr/outlineLvl"), "val")
    return (int(stated) + 1) % 10 if stated.isdecimal() else None


def _within(parent: Element, tag: str) -> Iterator[Element]:
    """Rows or cells, also inside content controls, but not those of an inner table."""
    for child in parent:
        yield from (child,) if child.tag == tag else _within(child, tag)


def _is_hidden(run: Element) -> bool:
    mark = run.find("rPr/vanish")
    return mark is not None and attribute(mark, "val") not in ("0", "false", "off")


def _is_superscript(run: Element) -> bool:
    properties = run.find("rPr")
    return properties is not None and (
        attribute(properties.find("vertAlign"), "val") == "superscript"
        or properties.get("baseline", "0")[:1] not in "0-"
    )


def _continues_downward(cell: Element) -> bool:
    merge = cell.find("tcPr/vMerge")
    return cell.get("vMerge") in ("1", "true") or (merge is not None and attribute(merge, "val") != "restart")


def _chart(chart: Element) -> Iterator[Block]:
    """The figures that were saved with it, a row for each category and a column for each series."""

    def points(series: Element, *tags: str) -> dict[str, str]:
        holders = [part for part in series if part.tag in tags]
        found = [point for holder in holders for point in holder.iter("pt")][:_MAX_POINTS]
        return {point.get("idx", ""): one_line(point.findtext("v", "")) for point in reversed(found)}

    title = one_line("".join(text.text or "" for text in chart.iterfind("chart/title//t")))
    names, rows = [""], dict[str, dict[int, str]]()
    for column, series in enumerate(list(chart.iter("ser"))[:MAX_COLUMNS], 1):
        names.append(one_line(series.findtext("tx//v", "")))
        categories = points(series, "cat", "xVal")
        for place, value in reversed(points(series, "val", "yVal").items()):
            rows.setdefault(f"{place} {categories.get(place, '')}", {0: categories.get(place, "")})[column] = value
    if rows:
        cells = tuple(tuple(row.get(column, "") for column in range(len(names))) for row in rows.values())
        yield Block(kind="table", text=title, columns=tuple(names), rows=cells)
    elif title:
        yield Block(text=title)
