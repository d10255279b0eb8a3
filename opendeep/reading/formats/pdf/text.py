"""The text of lines that belong together, as in a paragraph or a cell."""

import re
import unicodedata
from collections.abc import Iterable

from opendeep.core.text import UNSPACED, one_line
from opendeep.reading.formats.inline import spelled_out
from opendeep.reading.formats.pdf.values import HYPHEN

_BROKEN_WORD = re.compile(f"{HYPHEN}\n?")
_BREAK_WITHOUT_SPACE = re.compile(f"(?<=[{UNSPACED}，。、；])\n(?=[{UNSPACED}])")
# Ligatures, the shapes of Arabic letters, the italics of formulas, and radicals that stand in for Chinese characters.
_STYLED = re.compile("[\u2f00-\u2fd5\ufb00-\ufdcf\ufdf0-\ufdfb\ufe70-\ufefc\U0001d400-\U0001d7ff]+")


def joined_lines(lines: Iterable[str]) -> str:
    text = "\n".join(lines)
    if not text.isascii():
        text = plain_letters(_BROKEN_WORD.sub(_rejoin_word, _BREAK_WITHOUT_SPACE.sub("", text)))
    return one_line(text)


def plain_letters(text: str) -> str:
    return spelled_out(_STYLED.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)).replace(HYPHEN, "-")


def _rejoin_word(mark: re.Match[str]) -> str:
    """The hyphen belongs to the word if a capital or a digit follows it."""
    return "" if mark.string[mark.end() : mark.end() + 1].islower() else "-"
