"""Writes cells, comments and sheets into an existing workbook. Every part that it does not change is copied as it is.

openpyxl would drop the saved values of formulas, and shapes, sparklines and much of a chart.
"""

import copy
import io
import posixpath
import re
import zipfile
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any
from urllib.parse import unquote

from lxml import etree
from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format
from openpyxl.utils import coordinate_to_tuple, get_column_letter, range_boundaries

Element = Any
Value = str | int | float

NO_FILL = "none"
_MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
_LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_PACKAGE_LINKS = "http://schemas.openxmlformats.org/package/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument"
_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_BOOK = "xl/workbook.xml"
_AUTHOR = "opendeep"
# The standard fixes the order of elements, and Excel refuses any other.
_AFTER_COMMENTS = ("legacyDrawingHF", "drawingHF", "picture", "oleObjects", "controls", "webPublishItems", "tableParts")
_BEFORE_CALCULATION = ("sheets", "functionGroups", "externalReferences", "definedNames")
_DRAWING = (
    b'<xml xmlns:v="urn:schemas-microsoft-com:vml" xmlns:o="urn:schemas-microsoft-com:office:office" '
    b'xmlns:x="urn:schemas-microsoft-com:office:excel"><v:shapetype id="_x0000_t202" coordsize="21600,21600" '
    b'o:spt="202" path="m,l,21600r21600,l21600,xe"/></xml>'
)
_COMMENT_BOX = (
    '<v:shape xmlns:v="urn:schemas-microsoft-com:vml" xmlns:x="urn:schemas-microsoft-com:office:excel" '
    'id="comment_{row}_{column}" type="#_x0000_t202" fillcolor="#ffffe1" '
    'style="position:absolute;width:315pt;height:150pt;visibility:hidden"><v:textbox/><x:ClientData ObjectType="Note">'
    "<x:MoveWithCells/><x:SizeWithCells/><x:Row>{row}</x:Row><x:Column>{column}</x:Column></x:ClientData></v:shape>"
)


class WorkbookEditor:
    """Changes one sheet, and adds others. Rows and columns count from 1."""

    def __init__(self, data: bytes, title: str) -> None:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            self._parts = {name: archive.read(name) for name in archive.namelist()}
        self._trees: dict[str, Element] = {}
        entry = next(entry for entry in self._xml(_BOOK).find(_tag("sheets")) if entry.get("name") == title)
        (self._part,) = self._linked(_BOOK, "worksheet", entry.get(f"{{{_LINKS}}}id"))
        self._sheet = self._xml(self._part)
        self._rows, self._cells = _numbered(self._sheet.find(_tag("sheetData")))
        self._styles = next(map(self._xml, self._linked(_BOOK, "styles")), None)
        self._restyled: dict[tuple[int, str, bool], int] = {}

    def last_column(self, first_row: int) -> int:
        """The last that has a value or a formula, from this row down."""
        return max(column for (row, column), cell in self._cells.items() if row >= first_row and len(cell))

    def has_formula(self, row: int, column: int) -> bool:
        return (row, column) in self._cells and self._cells[row, column].find(_tag("f")) is not None

    def has_our_comment(self, row: int, column: int) -> bool:
        comments = self._comments()
        comment = comments.find(f".//{_tag('comment')}[@ref='{get_column_letter(column)}{row}']")
        return comment is not None and comments.find(_tag("authors"))[int(comment.get("authorId"))].text == _AUTHOR

    def write(self, row: int, column: int, value: Value, *, colour: str = "", like: int = 0) -> None:
        """The cell keeps its style, or takes that of the column `like`. Text is never a formula."""
        if (cell := self._cells.get((row, column))) is None:
            cell = self._cells[row, column] = etree.Element(_tag("c"), r=f"{get_column_letter(column)}{row}")
            before = sum(coordinate_to_tuple(other.get("r"))[1] < column for other in self._rows[row].iter(_tag("c")))
            self._rows[row].insert(before, cell)
            self._rows[row].attrib.pop("spans", None)
        style = int(self._cells[row, like if (row, like) in self._cells else column].get("s", 0))
        _set_value(cell, value)
        cell.set("s", str(self._style(style, colour, is_number=not isinstance(value, str))))

    def comment(self, row: int, column: int, text: str) -> None:
        """A comment that the cell has already stays above it."""
        place, comments = f"{get_column_letter(column)}{row}", self._comments()
        authors, listed = comments.find(_tag("authors")), comments.find(_tag("commentList"))
        if (comment := listed.find(f"{_tag('comment')}[@ref='{place}']")) is None:
            if _AUTHOR not in (names := [author.text for author in authors]):
                _child(authors, "author").text = _AUTHOR
            comment = _child(listed, "comment", ref=place, authorId=str([*names, _AUTHOR].index(_AUTHOR)))
            _child(comment, "text")
            box, drawing = _COMMENT_BOX.format(row=row - 1, column=column - 1).encode(), self._drawing()
            start, _, end = self._parts[drawing].rpartition(b"</xml>")  # as bytes, since Excel's is not always XML
            self._parts[drawing] = start + box + b"</xml>" + end
        body = comment.find(_tag("text"))
        if (plain := body.find(_tag("t"))) is not None:
            _child(body, "r").append(plain)
        _child(_child(body, "r"), "t", **{_SPACE: "preserve"}).text = f"\n\n{text}" if len(body) > 1 else text

    def add_columns(self, header: int, last: int, names: Sequence[str], width: int) -> None:
        """After the column `last`. A filter or table that ends there takes them in, or sorting would tear the rows."""
        for place, name in enumerate(names, last + 1):
            self.write(header, place, name, like=last)
        tables = list(map(self._xml, self._linked(self._part, "table")))
        for area in (area for part in (self._sheet, *tables) for area in part.iter(_tag("table"), _tag("autoFilter"))):
            left, top, right, bottom = range_boundaries(area.get("ref"))
            if (top, right) != (header, last) or not left:
                continue
            area.set("ref", f"{get_column_letter(left)}{top}:{get_column_letter(last + len(names))}{bottom}")
            if (columns := area.find(_tag("tableColumns"))) is not None:
                for number, name in enumerate(names, max(int(column.get("id")) for column in columns) + 1):
                    _child(columns, "tableColumn", id=str(number), name=name)
                columns.set("count", str(len(columns)))
        if (widths := self._sheet.find(_tag("cols"))) is None:
            self._sheet.find(_tag("sheetData")).addprevious(widths := etree.Element(_tag("cols")))
        if all(int(column.get("max")) <= last for column in widths):
            _child(widths, "col", min=str(last + 1), max=str(last + len(names)), width=str(width), customWidth="1")

    def add_sheet(self, title: str, rows: Iterable[Sequence[str]], widths: Sequence[int]) -> None:
        """If the title is taken, it gets a number."""
        sheet, listed = etree.Element(_tag("worksheet"), nsmap={None: _MAIN}), self._xml(_BOOK).find(_tag("sheets"))
        columns, data = _child(sheet, "cols"), _child(sheet, "sheetData")
        for place, width in enumerate(widths, 1):
            _child(columns, "col", min=str(place), max=str(place), width=str(width), customWidth="1")
        for number, texts in enumerate(rows, 1):
            row = _child(data, "row", r=str(number))
            for place, text in enumerate(texts, 1):
                _set_value(_child(row, "c", r=f"{get_column_letter(place)}{number}"), text)
        taken = {entry.get("name").casefold() for entry in listed}
        name = next(name for n in count(1) if (name := f"{title} {n}" if n > 1 else title).casefold() not in taken)
        part, link = self._add_part(_BOOK, "worksheet", "xl/worksheets/sheet{}.xml", "spreadsheetml.worksheet+xml")
        self._trees[part], number = sheet, max(int(entry.get("sheetId")) for entry in listed) + 1
        _child(listed, "sheet", name=name, sheetId=str(number), **{f"{{{_LINKS}}}id": link})

    def saved(self) -> bytes:
        if (size := self._sheet.find(_tag("dimension"))) is not None:
            rows, columns = zip(*self._cells, strict=True)
            size.set("ref", f"A1:{get_column_letter(max(columns))}{max(rows)}")
        if (calculation := self._xml(_BOOK).find(_tag("calcPr"))) is None:
            calculation = etree.Element(_tag("calcPr"))
            list(self._xml(_BOOK).iterchildren(*map(_tag, _BEFORE_CALCULATION)))[-1].addnext(calculation)
        calculation.set("fullCalcOnLoad", "1")  # a formula may count on a cell that was blank
        changed = {
            name: etree.tostring(tree, xml_declaration=True, encoding="UTF-8", standalone=True)
            for name, tree in self._trees.items()
        }
        with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in (self._parts | changed).items():
                archive.writestr(name, content)
        return saved.getvalue()

    def _style(self, base: int, colour: str, *, is_number: bool) -> int:
        """A style like `base` with this fill, in which a number does not show as a date or a percentage."""
        if self._styles is None:
            return base
        if (key := (base, colour, is_number)) not in self._restyled:
            styles, fills = self._styles.find(_tag("cellXfs")), self._styles.find(_tag("fills"))
            style = copy.deepcopy(styles[base])
            formats = {int(one.get("numFmtId")): one.get("formatCode") for one in self._styles.iter(_tag("numFmt"))}
            shown = {**BUILTIN_FORMATS, **formats}.get(int(style.get("numFmtId", 0)), "yyyy")  # or a locale's date
            if is_number and (is_date_format(shown) or "%" in shown):
                style.attrib.update({"numFmtId": "0", "applyNumberFormat": "1"})
            if colour == NO_FILL:
                style.set("fillId", "0")
            elif colour:
                _child(_child(_child(fills, "fill"), "patternFill", patternType="solid"), "fgColor", rgb=f"FF{colour}")
                fills.set("count", str(len(fills)))
                style.attrib.update({"fillId": str(len(fills) - 1), "applyFill": "1"})
            if is_new := dict(style.attrib) != dict(styles[base].attrib):
                styles.append(style)
                styles.set("count", str(len(styles)))
            self._restyled[key] = len(styles) - 1 if is_new else base
        return self._restyled[key]

    def _comments(self) -> Element:
        if not self._linked(self._part, "comments"):
            part, _ = self._add_part(self._part, "comments", "xl/comments{}.xml", "spreadsheetml.comments+xml")
            self._trees[part] = etree.fromstring(f'<comments xmlns="{_MAIN}"><authors/><commentList/></comments>')
        return self._xml(self._linked(self._part, "comments")[0])

    def _drawing(self) -> str:
        """The part that has the boxes of the sheet's comments."""
        if (entry := self._sheet.find(_tag("legacyDrawing"))) is None:
            part, link = self._add_part(self._part, "vmlDrawing", "xl/drawings/vmlDrawing{}.vml", "vmlDrawing")
            self._parts[part], entry = _DRAWING, _child(self._sheet, "legacyDrawing", **{f"{{{_LINKS}}}id": link})
            if later := list(self._sheet.iterchildren(*map(_tag, (*_AFTER_COMMENTS, "extLst")))):
                later[0].addprevious(entry)
        return self._linked(self._part, "vmlDrawing", entry.get(f"{{{_LINKS}}}id"))[0]

    def _add_part(self, owner: str, kind: str, pattern: str, content_type: str) -> tuple[str, str]:
        """Lists a new part, and returns its name and the id of its owner's link to it."""
        part = next(name for n in count(1) if (name := pattern.format(n)) not in self._parts)
        self._parts[part], links, types = b"", self._links(owner), self._xml("[Content_Types].xml")
        link = next(name for n in count(1) if (name := f"rId{n}") not in {entry.get("Id") for entry in links})
        target = posixpath.relpath(part, posixpath.dirname(owner))
        _child(links, "Relationship", Id=link, Type=f"{_LINKS}/{kind}", Target=target)
        _child(types, "Override", PartName=f"/{part}", ContentType=f"{_TYPE}.{content_type}")
        return part, link

    def _linked(self, owner: str, kind: str, link: str = "") -> list[str]:
        return [
            posixpath.normpath(posixpath.join(posixpath.dirname(owner), unquote(entry.get("Target")))).lstrip("/")
            for entry in self._links(owner)
            if entry.get("Type") == f"{_LINKS}/{kind}" and link in ("", entry.get("Id"))
        ]

    def _links(self, owner: str) -> Element:
        folder, name = posixpath.split(owner)
        self._parts.setdefault(
            part := f"{folder}/_rels/{name}.rels", f'<Relationships xmlns="{_PACKAGE_LINKS}"/>'.encode()
        )
        return self._xml(part)

    def _xml(self, part: str) -> Element:
        if part not in self._trees:
            parser = etree.XMLParser(resolve_entities=False, remove_comments=True)
            self._trees[part] = etree.fromstring(self._parts[part], parser)
        return self._trees[part]


def _numbered(data: Element) -> tuple[dict[int, Element], dict[tuple[int, int], Element]]:
    """The rows and cells by their places, which are written into those that leave them out."""
    rows, cells, number = {}, {}, 0
    for row in data:
        number, column = int(row.get("r", number + 1)), 0
        row.set("r", str(number))
        rows[number] = row
        for cell in row.iter(_tag("c")):
            column = coordinate_to_tuple(cell.get("r"))[1] if cell.get("r") else column + 1
            cell.set("r", f"{get_column_letter(column)}{number}")
            cells[number, column] = cell
    return rows, cells


def _set_value(cell: Element, value: Value) -> None:
    cell[:] = []
    cell.set("t", "inlineStr" if isinstance(value, str) else "n")
    if isinstance(value, str):
        text = re.sub("_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", value)  # or Excel reads _x0041_ as A
        _child(_child(cell, "is"), "t", **{_SPACE: "preserve"}).text = text
    else:
        _child(cell, "v").text = str(value)


def _child(parent: Element, tag: str, /, **attributes: str) -> Element:
    return etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, tag), attributes)


def _tag(name: str) -> str:
    return f"{{{_MAIN}}}{name}"
