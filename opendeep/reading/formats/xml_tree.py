"""XML as a tree whose tags have no namespaces, within the limit on depth."""

import re
from html import escape, unescape
from xml.etree.ElementTree import Element, TreeBuilder

from defusedxml.ElementTree import XMLParser

from opendeep.core import limits
from opendeep.core.errors import ReadError
from opendeep.core.messages import Message

_DOCTYPE = re.compile(r"<!DOCTYPE(?<!CDATA\[<!DOCTYPE)[^\[>]*+(?:\[.*?\]\s*)?>", re.S)
_DECLARATION = re.compile(r"""<!ENTITY\s+([\w.-]+)\s+(["'])(.{0,1000}?)\2""", re.S)
_ENTITY = re.compile(r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!#\w+;)(?:([\w.-]{1,60});)?", re.S)
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")


class _Builder(TreeBuilder):
    def __init__(self) -> None:
        super().__init__()
        self.open: list[Element] = []
        self.closed: Element | None = None  # the last one

    def start(self, tag: str, attributes: dict[str, str], /) -> Element:
        if len(self.open) == limits.XML_DEPTH:
            raise ReadError(Message("reading.too_deep", maximum=limits.XML_DEPTH))
        self.open.append(super().start(tag.rpartition("}")[2], attributes))
        return self.open[-1]

    def end(self, tag: str, /) -> Element:
        self.closed = super().end(self.open.pop().tag)
        return self.closed


def xml_tree(data: bytes) -> Element:
    parser = XMLParser(target=_Builder())
    parser.feed(data)
    root: Element = parser.close()
    return root


def xml_tree_so_far(text: str) -> tuple[Element | None, int | None]:
    """All that stands before the first error, and that error's line if there is one."""
    parser = XMLParser(target=(builder := _Builder()))
    try:
        parser.feed(_with_plain_entities(text.lstrip()))
        return parser.close(), None
    except SyntaxError as problem:
        return next(iter(builder.open), builder.closed), getattr(problem, "position", (1, 0))[0]


def _with_plain_entities(text: str) -> str:
    """Feeds use HTML's entities and bare ampersands. A declared entity is put in once, so that none can multiply."""
    doctype = _DOCTYPE.search(text, 0, 100_000)
    declared = {name: value for name, _, value in _DECLARATION.findall(doctype[0])} if doctype else {}
    left = limits.PAGE_BYTES

    def resolved(found: re.Match[str]) -> str:
        nonlocal left
        if found[1]:
            return found[1]
        value = declared.get(found[2]) or found[0]
        left -= len(value)
        return escape(unescape(value if left > 0 else found[0]))

    if doctype:
        text = text[: doctype.start()] + "\n" * doctype[0].count("\n") + text[doctype.end() :]
    return _ENTITY.sub(resolved, _CONTROL.sub(" ", text))


def attribute(element: Element | None, name: str) -> str:
    """The value of an attribute in any namespace, or "" if it or the element is missing."""
    attributes, ending = () if element is None else element.items(), f"}}{name}"
    return next((value for key, value in attributes if key.endswith(ending)), "")


def whole_number(text: str | None, default: int) -> int:
    return int(text) if text and text.lstrip("-").isdecimal() and len(text) < 10 else default
