"""Keeps keys out of errors, events, journals and the cache."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote, quote_plus

# Shorter values are placeholders such as "none", and masking them would damage ordinary text.
MIN_SECRET = 8
_MASK = "[redacted]"
_URL_PASSWORD = re.compile(r"(?<=://)[^/\s:@\"]{0,200}:[^/\s@\"]{1,200}(?=@)")

_known: set[str] = set()
_lent: list[str] = []  # a list, since two runs may hold the same one


def remember(secret: str | None) -> None:
    """Mask this value from now on, unless it is only lent."""
    if secret not in _lent:
        _known.update(_spellings(secret))


@contextmanager
def lent(secret: str) -> Iterator[None]:
    """Mask a visitor's key while their run needs it, and keep no copy afterwards."""
    _lent.append(secret)
    try:
        yield
    finally:
        _lent.remove(secret)


def redact(text: str) -> str:
    for secret in sorted(_known.union(*map(_spellings, _lent.copy())), key=len, reverse=True):
        text = text.replace(secret, _MASK)
    return _URL_PASSWORD.sub(_MASK, text) if "@" in text else text


def _spellings(secret: str | None) -> set[str]:
    """Also as a URL would spell it."""
    return {secret, quote(secret, safe=""), quote_plus(secret)} if secret and len(secret) >= MIN_SECRET else set()
