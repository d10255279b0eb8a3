"""Markdown and plain text as blocks: headings, pipe tables, list items and paragraphs.

All plain text comes through here, and a CommonMark parser would change it: `2*3*4` would read as 234, and a line such
as `[1]: Smith` or a cell beyond the header's width would be dropped.
"""

import re
from collections.abc import Iterator

from opendeep.core.documents import Block
from opendeep.core.text import one_line

_HEADING = re.compile(r"(#{1,6}) (.+)")
_UNDERLINE = re.compile(r"={3,}|-{3,}")
_LIST_ITEM = re.compile(r"(?:[-*+•]|\d{1,3}[.)]) ")
_TABLE_RULE = re.compile(r"[|:\- ]+")
_CELL_BREAK = re.compile(r"(?<!\\)\|")
_TARGET = r"\((?:[^()]{1,2000}+|\([^()]{0,200}+\)){0,9}+\)"
_IMAGE = re.compile(r"!\[[^\[\]]{0,500}+\]" + _TARGET)
_LINK = re.compile(r"\[([^\[\]]{0,500}+)\]" + _TARGET)
_BOLD = re.compile(r"\*\*(?=\S)([^*]{1,500}+)(?<=\S)\*\*")


def parse_markdown(text: str) -> Iterator[Block]:
    return (block for block in _blocks([one_line(line) for line in text.splitlines()]) if block.text or block.rows)


def _blocks(lines: list[str]) -> Iterator[Block]:
    paragraph: list[str] = []

    def flush() -> Block:
        block = Block(text=_plain(" ".join(paragraph)))
        paragraph.clear()
        return block

    position, in_code = 0, False
    while position < len(lines):
        line = lines[position]
        position += 1
        if line.startswith(("```", "~~~")) and line.count(line[:3]) == 1:
            in_code = not in_code
            yield flush()
        elif in_code:
            yield Block(text=line)
        elif heading := _HEADING.fullmatch(line):
            yield flush()
            yield Block(kind="heading", level=len(heading[1]), text=_plain(heading[2]))
        elif _UNDERLINE.fullmatch(line) and len(paragraph) == 1:
            yield Block(kind="heading", level=1 if line[0] == "=" else 2, text=flush().text)
        elif not line or _UNDERLINE.fullmatch(line):
            yield flush()
        elif "|" in line and position < len(lines) and _is_table_rule(lines[position]):
            yield flush()
            end = position + 1
            while end < len(lines) and "|" in lines[end]:
                end += 1
            rows = tuple(row for row in map(_cells, lines[position + 1 : end]) if any(row))
            yield Block(kind="table", text="", columns=_cells(line), rows=rows) if rows else Block(text=_plain(line))
            position = end
        else:
            if _LIST_ITEM.match(line):
                yield flush()
            paragraph.append(line)
    yield flush()


def _is_table_rule(line: str) -> bool:
    return "|" in line and "-" in line and bool(_TABLE_RULE.fullmatch(line))


def _cells(line: str) -> tuple[str, ...]:
    cells = _CELL_BREAK.split(line.removeprefix("|").removesuffix("|"))
    return tuple(_plain(cell.replace("\\|", "|")) for cell in cells)


def _plain(text: str) -> str:
    """Without link targets, images and bold marks, which cost tokens and say nothing."""
    return " ".join(_BOLD.sub(r"\1", _LINK.sub(r"\1", _IMAGE.sub("", text))).split())
