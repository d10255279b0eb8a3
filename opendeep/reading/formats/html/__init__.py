"""HTML as a document: headings, paragraphs and tables, each with the features of its markup."""

import re
from collections import Counter
from dataclasses import replace

from selectolax.lexbor import LexborHTMLParser, LexborNode

from opendeep.core.documents import Block, Document
from opendeep.core.errors import ReadError
from opendeep.core.messages import Message
from opendeep.core.text import decode_text, one_line
from opendeep.reading.formats.base import TextFormat
from opendeep.reading.formats.html.markup import BlockContext, ElementContext, markup_features
from opendeep.reading.formats.html.metadata import read_metadata
from opendeep.reading.formats.html.tables import RepeatBudget, read_table
from opendeep.reading.formats.html.tree import LINE_BREAK, BlockTree, prune

MAX_NESTING = 4000
_WHOLE_PAGE = re.compile(r"(?:<\?xml[^>]*>\s*|<!--.*?-->\s*){0,3}<(?:!doctype\s+html|html|head|body)\b", re.I | re.S)
_TAGS_ALWAYS_QUICK = 12_000
_TAG = re.compile(r"<(/?)([a-zA-Z][a-zA-Z0-9-]{0,30})")
_OPTIONAL_END_TAGS = frozenset(
    "area base br col dd dt embed hr img input li link meta option p param source td th tr track wbr circle line "
    "path polygon rect stop use".split()
)
_HEADING_LEVELS = {f"h{level}": level for level in range(1, 7)}
_MAX_HEADING = 200
_BLANK_LINE = re.compile(f"{LINE_BREAK}[ \\t\\r\\n\\xa0]*+{LINE_BREAK}")


def parse_html(html: str, url: str) -> Document:
    _refuse_deep_nesting(html)
    page = LexborHTMLParser(html)
    metadata = read_metadata(page, url)
    prune(page)
    blocks = _blocks(page.body) if page.body else ()
    title = metadata.title or next((block.text for block in blocks if block.level == 1), "")
    return replace(metadata, title=title, blocks=blocks)


def _refuse_deep_nesting(html: str) -> None:
    """An HTML parser's time grows with the square of the depth."""
    if html.count("<") < _TAGS_ALWAYS_QUICK:
        return
    stack: list[str] = []
    open_tags: Counter[str] = Counter()
    for match in _TAG.finditer(html):
        tag = match[2].lower()
        if tag in _OPTIONAL_END_TAGS:
            continue
        if not match[1]:
            stack.append(tag)
            open_tags[tag] += 1
            if len(stack) > MAX_NESTING:
                raise ReadError(Message("reading.html_too_deep", maximum=MAX_NESTING))
        elif open_tags[tag]:
            while (closed := stack.pop()) != tag:
                open_tags[closed] -= 1
            open_tags[tag] -= 1


def _blocks(body: LexborNode) -> tuple[Block, ...]:
    tree, budget = BlockTree(body), RepeatBudget()
    found: list[Block | tuple[str, int]] = []  # a table, or a text and its heading level
    contexts: list[BlockContext] = []
    pending: list[tuple[LexborNode | list[LexborNode], ElementContext]] = [(body, ElementContext())]
    while pending:
        part, outer = pending.pop()
        if isinstance(part, list):
            text, linked, context = (
                tree.text_of_run(part),
                sum(map(tree.linked_length, part)),
                ElementContext("loose", outer),
            )
        elif tree.holds_blocks(part) and part.tag not in _HEADING_LEVELS:
            context = outer.enter(part)
            if context.tag == "table" and (table := read_table(part, tree, budget)):
                found.append(table)
                contexts.append(BlockContext(context, 0, 0))
            else:
                pending += [(child, context) for child in reversed(tree.parts(part))]
            continue
        elif (text := tree.flat_text(part)) and not text.isspace():
            linked, context = tree.linked_length(part), outer.enter(part)
        else:
            continue
        paragraphs = _paragraphs(text, context)
        link_share = 1.0 if context.in_link else linked / (sum(map(len, paragraphs)) or 1)
        for paragraph in paragraphs:
            found.append((paragraph, _HEADING_LEVELS.get(context.tag, 0) if len(paragraph) <= _MAX_HEADING else 0))
            contexts.append(BlockContext(context, len(paragraph), link_share))
    return tuple(
        item
        if isinstance(item, Block)
        else Block(text=item[0], kind="heading" if item[1] else "text", level=item[1], markup=markup)
        for item, markup in zip(found, markup_features(contexts), strict=True)
    )


def _paragraphs(text: str, context: ElementContext) -> list[str]:
    pieces = text.splitlines() if context.tag == "pre" else _BLANK_LINE.split(text) if LINE_BREAK in text else [text]
    return [line for line in map(one_line, pieces) if line]


HTML = TextFormat(
    endings=("html", "htm", "xhtml"),
    media_types=("*html*",),
    signature=lambda start: _WHOLE_PAGE.match(decode_text(start).lstrip()),
    parse=parse_html,
    element=re.compile(r"<[a-zA-Z]"),
)
