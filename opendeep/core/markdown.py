"""Markdown and plain text as blocks: headings, pipe tables, code, list items and paragraphs.

All plain text comes through here, and a CommonMark parser would change it: `2*3*4` would read as 234, and a line such
as `[1]: Smith` or a cell beyond the header's width would be dropped.
"""

import re
from collections.abc import Iterator
from itertools import islice, takewhile
from textwrap import dedent

from opendeep.core import limits
from opendeep.core.code import is_prose, verbatim
from opendeep.core.documents import Block
from opendeep.core.text import one_line

_HEADING = re.compile(r"(#{1,6}) (.+)")
_UNDERLINE = re.compile(r"={3,}|-{3,}")
_LIST_ITEM = re.compile(r"(?:[-*+•]|\d{1,3}[.)]) ")
_TABLE_RULE = re.compile(r"[|:\- ]+")
_CELL_BREAK = re.compile(r"(?<!\\)\|")
_TARGET = r"\((?:[^()]{1,2000}+|\([^()]{0,200}+\)){0,9}+\)"
_IMAGE = re.compile(r"!\[([^\[\]]{0,500}+)\]" + _TARGET)
_LINK = re.compile(r"(?<![0-9A-Za-z_\]])\[([^\[\]]{0,500}+)\]" + _TARGET)  # but not handlers[0](event)
_LINK_AND_ADDRESS = re.compile(
    r"(?<![0-9A-Za-z_\]!])\[([^\[\]]{1,500}+)\]\(<?((?:[^()\s<>]|\([^()\s]{0,200}+\)){1,2000}+)"
)
_BOLD = re.compile(r"(?<![0-9A-Za-z)])\*\*(?=\S)([^*]{1,500}+)(?<=\S)\*\*(?!\d)")  # but not 2**3**4
_CODE_SPAN = re.compile(r"((?<!\[)`[^`]{1,500}+`(?!\]\())")
_FENCE = re.compile(r"(?P<indent>[ \t]*+)(?P<marks>`{3,}+|~{3,20}+)[^`~]*")
_INDENTS = ("    ", "\t")
_NESTED = re.compile(r"^([ \t]*+)\S.*[:{(\[]\n\1[ \t]+\S", re.M)
_COLUMNS = re.compile(r"^.*?[^\s.!?](?: {3,}+|\t++)\S", re.M)
_LINES_SAMPLED = 12


def parse_markdown(text: str) -> Iterator[Block]:
    return (block for block in _blocks(text.splitlines()) if block.text or block.rows)


def links_in(text: str) -> tuple[tuple[str, str], ...]:
    found = _LINK_AND_ADDRESS.finditer(text) if "](" in text else ()
    return tuple((_plain(link[1]), link[2]) for link in islice(found, limits.LINKS))


def _blocks(lines: list[str]) -> Iterator[Block]:
    paragraph: list[str] = []

    def flush() -> Block:
        written = "\n".join(paragraph)
        paragraph.clear()
        if _is_laid_out(written):
            return Block(kind="code", text=verbatim(written))
        return Block(text=_plain(one_line(written)))

    position, in_list = 0, False
    while position < len(lines):
        raw, line = lines[position], one_line(lines[position])
        position += 1
        if fence := _FENCE.fullmatch(raw):
            yield flush()
            code, position = _fenced_code(lines, position, fence)
            yield Block(kind="code", text=code)
        elif not paragraph and (end := _end_of_indented_code(lines, position - 1, in_list)):
            yield Block(kind="code", text=verbatim(dedent("\n".join(lines[position - 1 : end]))))
            position = end
        elif (heading := _HEADING.fullmatch(line)) and not (raw.startswith(_INDENTS) or (paragraph and raw[0] == " ")):
            yield flush()
            yield Block(kind="heading", level=len(heading[1]), text=_plain(heading[2]))
            in_list = False
        elif _UNDERLINE.fullmatch(line) and len(paragraph) == 1:
            yield Block(kind="heading", level=1 if line[0] == "=" else 2, text=flush().text)
        elif not line or _UNDERLINE.fullmatch(line):
            yield flush()
        elif "|" in line and position < len(lines) and _is_table_rule(one_line(lines[position])):
            yield flush()
            end = position + 1
            while end < len(lines) and "|" in lines[end]:
                end += 1
            rows = tuple(row for row in map(_cells, map(one_line, lines[position + 1 : end])) if any(row))
            yield Block(kind="table", text="", columns=_cells(line), rows=rows) if rows else Block(text=_plain(line))
            position = end
        else:
            if _LIST_ITEM.match(line):
                yield flush()
                in_list = True
            elif not paragraph and not raw[0].isspace():
                in_list = False
            paragraph.append(raw)
    yield flush()


def _fenced_code(lines: list[str], start: int, fence: re.Match[str]) -> tuple[str, int]:
    """The code, and the line after it. Only a fence as long as the opening one, and hardly more indented, closes it."""
    depth, marks = len(fence["indent"]), fence["marks"]
    closing = re.compile(rf"[ \t]{{0,{depth + 3}}}{marks}{marks[0]}*\s*")
    end = next((n for n in range(start, len(lines)) if closing.fullmatch(lines[n])), len(lines))
    return verbatim("\n".join(line[:depth].lstrip() + line[depth:] for line in lines[start:end])), end + 1


def _end_of_indented_code(lines: list[str], start: int, in_list: bool) -> int:
    """0 unless code starts here. Inner lists, and sentences that are merely indented, are none."""
    end = start
    while end < len(lines) and (lines[end].startswith(_INDENTS) or (end > start and not lines[end].strip())):
        if _FENCE.fullmatch(lines[end]):
            break
        if end > start and not lines[end - 1].strip() and _is_indented_prose(lines, end):
            break
        if end == start and (_is_indented_prose(lines, end) or (in_list and _is_part_of_item(lines[end]))):
            return 0
        end += 1
    return end if end > start else 0


def _is_indented_prose(lines: list[str], start: int) -> bool:
    return is_prose("\n".join(takewhile(str.strip, lines[start : start + _LINES_SAMPLED])))


def _is_part_of_item(line: str) -> bool:
    return bool(_LIST_ITEM.match(line.lstrip())) or line.rstrip().endswith((".", "。")) or line.lstrip()[:1] == "|"


def _is_laid_out(paragraph: str) -> bool:
    """Code without a fence, or columns aligned with spaces."""
    if "\n" not in paragraph or _LIST_ITEM.match(paragraph.lstrip()):
        return False
    return bool(_NESTED.search(paragraph) or len(_COLUMNS.findall(paragraph)) > 1) and not is_prose(paragraph)


def _is_table_rule(line: str) -> bool:
    return "|" in line and "-" in line and bool(_TABLE_RULE.fullmatch(line))


def _cells(line: str) -> tuple[str, ...]:
    cells = _CELL_BREAK.split(line.removeprefix("|").removesuffix("|"))
    texts = (cell.replace("\\|", "|") for cell in cells)
    return tuple(_plain(text) or " ".join(_IMAGE.findall(text)) for text in texts)  # an icon's label


def _plain(text: str) -> str:
    """Without link targets, images and bold marks, which cost tokens and say nothing. Code in backticks stays."""
    parts = _CODE_SPAN.split(text) if "`" in text else [text]
    parts[::2] = [_BOLD.sub(r"\1", _LINK.sub(r"\1", _IMAGE.sub(" ", part))) for part in parts[::2]]
    return " ".join("".join(parts).split())
