"""Refuses HTML on which a parser's time would grow with the square of its size."""

import re
from collections import Counter

from opendeep.core.errors import ReadError
from opendeep.core.messages import Message

MAX_NESTING = 4000
MAX_ATTRIBUTES = 2000
# What looks like a tag in a script, a style or a comment is none.
NO_MARKUP = r"<!--.*?(?:-->|\Z)|<(?P<raw>script|style|textarea)\b.*?(?:</(?P=raw)|\Z)"

_TAGS_ALWAYS_QUICK = 12_000
_QUOTED = r"""=\s*+(?:"[^"]*+"|'[^']*+')"""
_TAG = re.compile(rf"{NO_MARKUP}|<(?P<end>/?)(?P<name>[a-z][^\s/>]*+)(?P<rest>(?:[^>=]++|{_QUOTED}|=)*+)", re.I | re.S)
_ATTRIBUTE = re.compile(rf"[^\s/=]++(?:{_QUOTED}|=\S*+)?")
_CLOSE_THEMSELVES = frozenset(
    "a area base br button caption col colgroup dd dt embed hr img input li link meta nobr optgroup option p param rp "
    "rt source tbody td tfoot th thead tr track wbr".split()
)


def refuse_slow_markup(html: str) -> None:
    may_be_deep = html.count("<") >= _TAGS_ALWAYS_QUICK
    if not may_be_deep and len(html) < 40 * MAX_ATTRIBUTES:
        return
    stack: list[str] = []
    open_tags: Counter[str] = Counter()
    for match in _TAG.finditer(html):
        if not (rest := match["rest"]) and not match["name"]:
            continue
        if len(rest) > 2 * MAX_ATTRIBUTES and len(_ATTRIBUTE.findall(rest)) > MAX_ATTRIBUTES:
            raise ReadError(Message("reading.html_too_many_attributes", maximum=MAX_ATTRIBUTES))
        if not may_be_deep or (tag := match["name"].lower()) in _CLOSE_THEMSELVES:
            continue
        if match["end"]:
            while open_tags[tag]:
                open_tags[closed := stack.pop()] -= 1
                if closed == tag:
                    break
        elif not (rest.endswith("/") and (open_tags["svg"] or open_tags["math"] or tag in ("svg", "math"))):
            stack.append(tag)
            open_tags[tag] += 1
            if len(stack) > MAX_NESTING:
                raise ReadError(Message("reading.html_too_deep", maximum=MAX_NESTING))
