"""A script that reads a PDF from stdin and writes, as JSON, each page's text with its links and raised numbers.

It runs as a process of its own because pdfium is not thread-safe and cannot be interrupted.
"""

import ctypes
import json
import re
import sys
from collections.abc import Iterator
from itertools import groupby

import pypdfium2
from pypdfium2 import raw

_Mark = tuple[int, int, str]  # its start and end in the page's text, and an address or "^"
_Box = tuple[float, float, float, float]

_NUMBER = re.compile(r"\d{1,3}(?:[,–-] ?\d{1,3})*")
# An address goes on in the next line after a hyphen, or if it breaks at a sign and the rest is no word.
_ADDRESS = re.compile(
    r"https?://(?:\r\n)?[^\s<>\"]+"
    r"(?:(?:(?<=[-_=&?%])\r\n|\r\n(?=[a-z\d%/._?=&#-]\S*[/_=%-]\S|[a-z\d/._-]+\.[a-z]{2,4}\b))(?!https?:)[^\s<>\"]+)*"
)
_SMALLER, _HIGHER = 0.88, 0.15  # than the letters beside it, as shares of their height


def main(max_characters: int) -> None:
    pdf = pypdfium2.PdfDocument(sys.stdin.buffer.read())
    characters, pages = 0, []
    for page in pdf:
        letters = page.get_textpage()
        if (characters := characters + letters.count_chars()) > max_characters * 1.1:  # it counts line ends twice
            break
        codes = (raw.FPDFText_GetUnicode(letters, n) for n in range(letters.count_chars()))
        text = "".join(chr(code) if 0 < code < 0xD800 or 0xDFFF < code < 0x110000 else " " for code in codes)
        marks = [*_links(pdf, page, letters, text), *_written_addresses(text), *_raised(letters, text)]
        pages.append({"text": text, "marks": marks})
    json.dump({"characters": characters if len(pages) < len(pdf) else 0, "pages": pages}, sys.stdout)


def _links(
    pdf: pypdfium2.PdfDocument, page: pypdfium2.PdfPage, letters: pypdfium2.PdfTextPage, text: str
) -> Iterator[_Mark]:
    if not (areas := list(_link_areas(pdf, page))):
        return

    def address_at(position: int) -> str:
        left, bottom, right, top = letters.get_charbox(position)
        x, y = (left + right) / 2, (bottom + top) / 2
        return next((address for box, address in areas if box[0] <= x <= box[2] and box[1] <= y <= box[3]), "")

    for address, run in groupby((n for n, letter in enumerate(text) if letter > " "), address_at):
        if address and (positions := list(run)):
            yield positions[0], positions[-1] + 1, address


def _link_areas(pdf: pypdfium2.PdfDocument, page: pypdfium2.PdfPage) -> Iterator[tuple[_Box, str]]:
    position, link = ctypes.c_int(0), raw.FPDF_LINK()
    while raw.FPDFLink_Enumerate(page, position, ctypes.byref(link)):
        action = raw.FPDFLink_GetAction(link)
        if not action or raw.FPDFAction_GetType(action) != raw.PDFACTION_URI:
            continue
        buffer = ctypes.create_string_buffer(raw.FPDFAction_GetURIPath(pdf, action, None, 0))
        raw.FPDFAction_GetURIPath(pdf, action, buffer, len(buffer))
        corners, whole, quad = [], raw.FS_RECTF(), raw.FS_QUADPOINTSF()
        for number in range(raw.FPDFLink_CountQuadPoints(link)):  # one for each line that the link runs over
            if raw.FPDFLink_GetQuadPoints(link, number, quad):
                corners.append(((quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)))
        if not corners and raw.FPDFLink_GetAnnotRect(link, whole):
            corners.append(((whole.left, whole.right) * 2, (whole.bottom, whole.top) * 2))
        for xs, ys in corners:
            yield (min(xs), min(ys), max(xs), max(ys)), buffer.value.decode(errors="replace")


def _written_addresses(text: str) -> Iterator[_Mark]:
    """The text of the page is no use for these, since it has spaces for line ends and lacks hyphens."""
    for found in _ADDRESS.finditer(text):
        written = found[0].rstrip(".,;:")
        while written.endswith((")", "]")) and written.count("(") + written.count("[") < len(
            re.findall(r"[)\]]", written)
        ):
            written = written[:-1].rstrip(".,;:")
        yield found.start(), found.start() + len(written), re.sub("[\x02\ufffe]", "-", written).replace("\r\n", "")


def _raised(letters: pypdfium2.PdfTextPage, text: str) -> Iterator[_Mark]:
    def measure(position: int) -> tuple[float, float]:
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(letters, position, x, y)
        _, bottom, _, top = letters.get_charbox(position, loose=True)
        return y.value, top - bottom

    def is_above(position: int, other: int | None) -> bool:
        if other is None:
            return False
        (base, height), (other_base, other_height) = measure(position), measure(other)
        return height < _SMALLER * other_height and _HIGHER < (base - other_base) / other_height < 1

    def neighbour(positions: range) -> int | None:
        return next((n for n in positions[:4] if text[n] > " "), None)

    end = 0
    for digit in re.finditer(r"\d", text):
        if (start := digit.start()) < end or not (number := _NUMBER.match(text, start)):
            continue
        after = neighbour(range(number.end(), len(text)))
        for other in (neighbour(range(start - 1, -1, -1)), after):
            if is_above(start, other):
                end = (
                    next((n for n in range(start, number.end()) if text[n] > " " and not is_above(n, other)), None)
                    or number.end()
                )
                yield start, end, "^"
                break


if __name__ == "__main__":
    main(int(sys.argv[1]))
