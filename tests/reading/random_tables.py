"""Random tables with merged and empty cells, and ways to write them."""

import itertools
from dataclasses import dataclass
from random import Random

import docx
import openpyxl
from openpyxl.styles import Font

from tests.index.support import saved

MEASURES = ["Inflow", "Outflow", "Debit", "Credit", "Staff", "Length", "Net cost", "Area", "Rain", "Loss", "Peak load"]
GROUPS = ["North", "South", "Planned", "Actual", "First half", "Winter"]
NAMES = ["Orvane", "Telmark", "Brask", "Upper Quill", "Marlow", "Dunnet", "Eskil", "Fenwick Mill", "Garth", "Holm"]


@dataclass(frozen=True)
class Box:
    text: str
    row: int
    column: int
    down: int = 1
    across: int = 1


@dataclass(frozen=True)
class RandomTable:
    title: str
    boxes: list[Box]  # row by row; the positions that a merged one covers have none
    depth: int  # of the header
    style: Random  # for the writer's own choices

    @property
    def width(self):
        return max(box.column + box.across for box in self.boxes)

    def rows(self):
        return [list(boxes) for _, boxes in itertools.groupby(self.boxes, lambda box: box.row)]

    def headers_of(self, column):
        above = (box for box in self.boxes if box.row < self.depth and box.column <= column < box.column + box.across)
        return " ".join(box.text for box in above if box.text)

    def name_of(self, row):
        return next(box for box in self.boxes if box.column == 0 and box.row <= row < box.row + box.down)

    def values(self):
        return [box for box in self.boxes if box.row >= self.depth and box.column and box.text]


def random_tables(seed, count, max_rows=7):
    random = Random(seed)
    numbers = iter(random.sample(range(3000, 99_999), 8 * max_rows * count))  # each value stands once in all the tables
    return [
        _random_table(random, numbers, f"Survey {chr(65 + n // 26)}{chr(65 + n % 26)}", max_rows) for n in range(count)
    ]


def _random_table(random, numbers, title, max_rows):
    if depth := random.choice((0, 1)) * 2:
        repeats = random.random() < 0.5
        sizes = (
            [random.choice((2, 3))] * 2
            if repeats
            else [random.choice((1, 2, 2, 3)) for _ in range(2)] + [1] * random.randrange(2)
        )
        sizes[0] = max(sizes[0], 2)
        groups = random.sample(random.choice((GROUPS, ["2021", "2022", "2023"])), len(sizes))
        measures = random.sample(MEASURES, sum(sizes))
        measures = measures[: sizes[0]] * 2 if repeats else measures
        boxes, lower, column = [Box("Dam", 0, 0, down=2)], [], 1
        for group, size in zip(groups, sizes, strict=True):
            boxes.append(
                Box(group, 0, column, across=size) if size > 1 else Box(measures[column - 1], 0, column, down=2)
            )
            lower += [Box(measures[n - 1], 1, n) for n in range(column, column + size) if size > 1]
            column += size
        boxes += lower
    else:
        depth, column = 1, random.randint(3, 6)
        boxes = [Box(text, 0, n) for n, text in enumerate(["Dam", *random.sample(MEASURES, column - 1)])]
    width, height, covered = column, random.randint(3, max_rows), 0
    spelling = random.choice((str, lambda n: f"{n:,}", lambda n: f"{n / 100:.2f}", lambda n: f"-{n}"))
    for row in range(depth, depth + height):
        if row >= covered:
            covered = min(row + random.choice((1, 1, 1, 1, 2, 3)), depth + height)
            boxes.append(Box(random.choice(NAMES), row, 0, down=covered - row))
        column, filled = 1, random.randrange(1, width)
        while column < width:
            across = 2 if column + 1 < width and row > depth and random.random() < 0.04 else 1
            is_empty = random.random() < 0.25 and not column <= filled < column + across
            boxes.append(Box("" if is_empty else spelling(next(numbers)), row, column, across=across))
            column += across
    return RandomTable(title, boxes, depth, Random(random.random()))


def as_html(tables, *, ruled=True):
    parts = ["<!doctype html><meta charset=utf-8><style>body { font: 13px 'DejaVu Sans' }</style>"]
    for number, table in enumerate(tables):
        choose = table.style.choice
        border = "border: 1px solid" if ruled else choose(("", "", "border-bottom: 1px solid"))
        padding, align = choose(("2px 8px", "4px 10px", "8px")), choose(("left", "right", "center"))
        cells = f"#t{number} :is(td, th) {{ {border}; padding: {padding} }}"
        parts.append(f"<style>{cells} #t{number} td.value {{ text-align: {align} }}</style><h2>{table.title}</h2>")
        parts.append(
            f"<table id=t{number} style='border-collapse: collapse; width: {choose(('auto', '100%'))}'><thead>"
        )
        tag = choose(("th", "th", "td"))
        for place, row in enumerate(table.rows()):
            cell = tag if place < table.depth else "td"
            parts.append("<tbody>" * (place == table.depth) + "<tr>")
            for box in row:
                spans = f"rowspan={box.down} colspan={box.across}"
                parts.append(f"<{cell} class={'value' if box.column else 'name'} {spans}>{box.text}</{cell}>")
        parts.append("</table>")
    return "".join(parts)


def as_typst(tables, *, ruled):
    parts = []
    for table in tables:
        choose = table.style.choice
        bold = choose(("*", ""))

        def cell(box, mark=""):
            text = box.text and f'{mark}#"{box.text}"{mark}'
            align = ", align: center" if box.across > 1 else ""
            return f"table.cell(rowspan: {box.down}, colspan: {box.across}{align})[{text}]"

        rule = "" if ruled else choose(("", "table.hline(),"))
        header = ", ".join(cell(box, bold) for box in table.boxes if box.row < table.depth)
        body = ", ".join(cell(box) for box in table.boxes if box.row >= table.depth)
        level, side = choose(("top", "horizon")), choose(("left", "right", "center"))
        align = f"(x, y) => {level} + if x == 0 {{ left }} else {{ {side} }}"
        options = f"columns: {table.width}, stroke: {'0.5pt' if ruled else 'none'}, align: {align}"
        header = f"table.header({header}, repeat: {choose(('true', 'false'))})"
        parts.append(f"= {table.title}\n#table({options}, {rule} {header}, {rule} {body}, {rule})")
    return "\n".join(parts)


def as_word(tables):
    document = docx.Document()
    for table in tables:
        document.add_heading(table.title)
        grid = document.add_table(len(table.rows()), table.width, "Table Grid")
        is_bold, cells = table.style.random() < 0.5, [row.cells for row in grid.rows]
        for box in table.boxes:
            cell = cells[box.row][box.column]
            if box.down * box.across > 1:
                cell = cell.merge(cells[box.row + box.down - 1][box.column + box.across - 1])
            cell.paragraphs[0].paragraph_format.keep_with_next = box.row < table.depth or box.down > 1
            cell.paragraphs[0].add_run(box.text).bold = is_bold and box.row < table.depth
    return saved(document)


def as_excel(tables):
    """Three to a sheet, one below the other."""
    book = openpyxl.Workbook()
    for number, table in enumerate(tables):
        if not number % 3:
            sheet, top, left = book.create_sheet(), 1, table.style.choice((1, 2))
        if table.style.random() < 0.5:
            sheet.cell(top, left, table.title)
            top += 1
        is_bold = table.style.random() < 0.5
        for box in table.boxes:
            row, column = top + box.row, left + box.column
            sheet.cell(row, column, box.text or None).font = Font(bold=is_bold and box.row < table.depth)
            if box.down * box.across > 1:
                sheet.merge_cells(None, row, column, row + box.down - 1, column + box.across - 1)
        top += len(table.rows()) + table.style.choice((1, 2))
    return saved(book)


def misplaced(tables, document, *, shows_merges=True):
    """Each value that is lost, or has another's column or row name. Only rules show how far a merged cell reaches."""
    found = {}
    for block in document.blocks:
        for row in block.rows:
            for column, text in enumerate(row):
                found.setdefault(text, set()).add(("".join(block.columns[column : column + 1]), row[0]))
    faults = []
    for table in tables:
        for box in table.values():
            name = table.name_of(box.row)
            wanted = {(table.headers_of(column), name.text) for column in range(box.column, box.column + box.across)}
            got = found.get(box.text, set())
            if not shows_merges and name.down > 1:
                got = {(headers, row_name or name.text) for headers, row_name in got}
            if not (got == wanted or (not shows_merges and got and got <= wanted)):
                faults.append((table.title, box.text, sorted(wanted), sorted(got)))
    return faults
