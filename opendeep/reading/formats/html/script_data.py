"""The article that a page carries as JSON in a script, for search engines or for its own scripts to show."""

import json
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser

from opendeep.core.code import is_prose

_SCRIPTS = 'script[type="application/ld+json"],script[type="application/json"]'
_ARTICLE_KEYS = frozenset({"articleBody", "reviewBody", "transcript"})
_PLAIN_KEYS = frozenset({"body", "bodyHtml", "content", "contentHtml", "html", "markdown", "text"})
_TYPES_WITH_TEXT = frozenset({"Answer", "HowToStep", "Question", "DiscussionForumPosting", "Article", "BlogPosting"})
_MIN_PLAIN_TEXT = 200


def scripts_of(page: LexborHTMLParser) -> list[str]:
    return [script.text() for script in page.css(_SCRIPTS)]


def texts_in(scripts: list[str]) -> Iterator[str]:
    """In their order, each as plain text or HTML."""
    for script in scripts:
        try:
            pending = [json.loads(script, strict=False)]
        except (ValueError, RecursionError):  # it is no part of what the page shows
            continue
        while pending:
            if isinstance(value := pending.pop(), list):
                pending += reversed(value)
            elif isinstance(value, dict):
                yield from (
                    text
                    for key, text in value.items()
                    if isinstance(text, str) and _is_text(key, text, str(value.get("@type")))
                )
                pending += reversed(value.values())


def _is_text(key: str, text: str, kind: str) -> bool:
    if key in _ARTICLE_KEYS or (key == "text" and kind in _TYPES_WITH_TEXT) or (key, kind) == ("name", "Question"):
        return True
    return key in _PLAIN_KEYS and len(text) >= _MIN_PLAIN_TEXT and ("</p>" in text or is_prose(text))
