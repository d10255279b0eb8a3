"""The words of a page, each with its place and type. Calls to pdfium are dear, so few are made for each word."""

import ctypes
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

from opendeep.reading.formats.inline import in_font
from opendeep.reading.formats.pdf.values import HYPHEN, moved, moved_box, turned_upright

RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066d-\u06ef\u06fa-\u08ff\ufb1d-\ufdcf\ufdf0-\ufdff\ufe70-\ufefc]")

_MAX_CHARACTERS = 200_000
_WORD = re.compile(
    rf"(?:\. ?){{5,}}+|((?:[^\s.{HYPHEN}]++|\.(?!(?: ?\.){{4}}))++{HYPHEN}?|{HYPHEN})"
)  # without leaders
_BOLD = re.compile(r"bold|black|heavy|demi|-medi\b|cmbx|cmb\d|sfbx|-bd", re.I)
_MONO = re.compile(r"courier|consol|menlo|monaco|mono(?!type)|nimbusmon|code|typewriter|(?:cm|sf|tx|t1x)s?l?tt", re.I)
_SYMBOLS = re.compile(r"symbol|wingdings(?: 2)?", re.I)
_PRIVATE_USE = re.compile("[\uf020-\uf0ff]")
_UNMAPPED = re.compile("[\x00-\x08\x0e-\x1f\ue000-\uefff\ufffd]")
_DIGITS = re.compile("[0-9]+")
_SAMPLES = 24
_MAX_ADVANCE = 1.3  # of the type's size; letters that stand further apart are in different cells

_MAX_SPACE = 0.65


def _direct(function: Any, result: Any, *arguments: Any) -> Any:
    """With plain numbers for pointers, which halves the cost of a call."""
    return ctypes.cast(function, ctypes.PYFUNCTYPE(result, *arguments))


_POINTER, _NUMBER = ctypes.c_void_p, ctypes.c_int
_text_object = _direct(raw.FPDFText_GetTextObject, _POINTER, _POINTER, _NUMBER)
_font_of = _direct(raw.FPDFTextObj_GetFont, _POINTER, _POINTER)
_get_box = _direct(raw.FPDFText_GetLooseCharBox, _NUMBER, _POINTER, _NUMBER, _POINTER)
_get_ink = _direct(raw.FPDFText_GetCharBox, _NUMBER, _POINTER, _NUMBER, *[_POINTER] * 4)


class Font(NamedTuple):
    is_bold: bool
    is_mono: bool
    symbols: str  # its family, if it shows signs in the places of letters


class Run(NamedTuple):
    """Text that one command draws."""

    baseline: float
    size: float
    font: Font
    is_turned: bool  # against most of the page


class Word(NamedTuple):
    text: str
    left: float
    right: float
    run: Run
    start: int  # among the page's characters
    is_spaced: bool  # from the word before it


class PageText:
    def __init__(self, page: pypdfium2.PdfPage) -> None:
        self._page = page.get_textpage()
        self._raw, self._address = self._page.raw, ctypes.cast(self._page.raw, _POINTER).value
        self._box, self._own_matrix = raw.FS_RECTF(), raw.FS_MATRIX()
        self._runs: dict[int | None, Run] = {}
        self._fonts: dict[int | None, Font] = {}
        self.is_cut = self._page.count_chars() > _MAX_CHARACTERS
        self._text = text = self._characters(min(self._page.count_chars(), _MAX_CHARACTERS))
        sample = [n for n in range(0, len(text), len(text) // _SAMPLES + 1) if not text[n].isspace()]
        turns = Counter(self._turns_and_scale(n)[0] for n in sample)
        self._turns = max(turns, key=turns.__getitem__, default=page.get_rotation() // 90)
        self.matrix = turned_upright(self._turns, *page.get_bbox())
        unmapped = sum(
            _UNMAPPED.match(text, n) is not None
            or (raw.FPDFText_HasUnicodeMapError(self._raw, n) == 1 and not text[n].isascii())
            for n in sample
        )
        self.is_garbled = unmapped > max(3, 0.4 * len(sample))
        self.has_right_to_left = bool(RIGHT_TO_LEFT.search(text))
        self.is_right_to_left = self.has_right_to_left and len(RIGHT_TO_LEFT.findall(text)) > len(
            re.findall("[A-Za-z]", text)
        )
        spaces = [n for step in range(0, len(text), len(text) // _SAMPLES + 1) if (n := text.find(" ", step)) >= 0]
        guessed = [n for n in spaces if raw.FPDFText_IsGenerated(self._raw, n)]
        is_within_runs = any(_text_object(self._address, n - 1) == _text_object(self._address, n + 1) for n in guessed)
        # Then a space that pdfium had to guess parts two cells. TeX draws none, and OCR programs draw each word alone.
        self.draws_spaces = len(guessed) < 7 / 8 * len(spaces) or (
            not is_within_runs and text.count(" ") < 6 * text.count("\n")
        )
        self._shifted = {} if self._turns else dict(self._shifted_digits())

    def _shifted_digits(self) -> Iterator[tuple[int, Run]]:
        """A font may have raised and lowered digits of its own. Only where their ink is tells them from others."""
        ink, top = (ctypes.c_double * 4)(), self.matrix[5]  # its left, right, bottom and top
        sides = [ctypes.addressof(ink) + n * ctypes.sizeof(ctypes.c_double) for n in range(4)]
        for number in _DIGITS.finditer(self._text):
            tallest = 0.48 * self._run_at(number.start()).size
            for n in range(*number.span()):
                _get_ink(self._address, n, *sides)
                if not 0 < ink[3] - ink[2] < tallest or (run := self._run_at(n)).is_turned:
                    continue
                low, high = ((run.baseline - top + side) / run.size for side in ink[2:])
                if high - low > 0.2 and (low > 0.2 or high < 0.34):
                    shifted = Run(run.baseline - (0.35 if low > 0.2 else -0.15) * run.size, 0.65 * run.size, *run[2:])
                    yield n, shifted
                    if low > 0.2 and n and self._text[n - 1] in "-−+,":
                        _get_ink(self._address, n - 1, *sides)
                        yield from [(n - 1, shifted)] * (run.baseline - top + (ink[2] + ink[3]) / 2 > 0.36 * run.size)

    def _characters(self, count: int) -> str:
        """One for each of pdfium's, which counts in halves beyond 16 bits."""
        buffer = (ctypes.c_ushort * (2 * count + 1))()
        if raw.FPDFText_GetText(self._raw, 0, count, buffer) == count + 1:
            text = bytes(buffer)[: 2 * count].decode("utf-16-le", "surrogatepass")
            return text if len(text) == count else "".join(map(chr, buffer[:count]))
        codes = (raw.FPDFText_GetUnicode(self._raw, n) for n in range(count))
        return "".join(chr(code) if code < 0x110000 else "\ufffd" for code in codes).replace("\x02", HYPHEN)

    def follows_drawn_space(self, word: Word) -> bool:
        return self._text[word.start - 1] == " " and not raw.FPDFText_IsGenerated(self._raw, word.start - 1)

    def words(self, may_be_struck: Callable[[Run], bool]) -> Iterator[Word]:
        """One that changes its type comes in parts. Those of one run with plain spaces between them come as one."""
        address, box, box_address, position = self._address, self._box, ctypes.addressof(self._box), -1
        first: Word | None = None  # of those that are being gathered
        drawn_by, right, size, shift = None, 0.0, 0.0, self.matrix[4]
        for found in _WORD.finditer(self._text):
            start, end = found.span(1)
            if start < 0:
                continue
            last = _text_object(address, end - 1)
            is_even = not self._shifted or self._shifted.keys().isdisjoint(range(start, end))
            if first and last == drawn_by and start == position + 1 and is_even:
                _get_box(address, start, box_address)
                left = box.left
                if 0.1 * size < left + shift - right < _MAX_SPACE * size:
                    if end > start + 1:
                        _get_box(address, end - 1, box_address)
                    if box.left - left <= _MAX_ADVANCE * size * (end - start - 1):
                        right, position = box.right + shift, end
                        continue
            if first:
                yield Word(self._text[first.start : position], first.left, right, *first[3:])
            parts = list(self._parts(start, end, last, start > position))
            run, position = parts[-1].run, end
            # A stroke may cross only some of its digits.
            if is_by_glyphs := not is_even or any(may_be_struck(part.run) for part in parts):
                parts = [
                    glyph._replace(is_spaced=glyph.start == start and parts[0].is_spaced)
                    for glyph in self.glyphs(start, end)
                ]
            is_plain = not (self._turns or run.is_turned or run.font.symbols or is_by_glyphs)
            if first := parts.pop() if is_plain else None:
                drawn_by, right, size = last, first.right, run.size
            yield from parts
        if first:
            yield Word(self._text[first.start : position], first.left, right, *first[3:])

    def _parts(self, start: int, end: int, last: int | None, is_spaced: bool) -> Iterator[Word]:
        if end == start + 1 or last == _text_object(self._address, start):
            yield from self._word(start, end, self._run(last, start), is_spaced)
            return
        for run, part in groupby(range(start, end), self._run_at):
            places = list(part)
            yield from self._word(places[0], places[-1] + 1, run, is_spaced and places[0] == start)

    def glyphs(self, start: int, end: int) -> Iterator[Word]:
        """Each character alone, with the spaces that are drawn."""
        for n in range(start, end):
            if not (self._text[n].isspace() and raw.FPDFText_IsGenerated(self._raw, n)):
                yield from self._word(n, n + 1, self._shifted.get(n) or self._run_at(n), False)

    def _word(self, start: int, end: int, run: Run, is_spaced: bool) -> Iterator[Word]:
        left, right = self._sides(start)
        if end > start + 1:
            last_left, last_right = self._sides(end - 1)
            if last_left - left > _MAX_ADVANCE * run.size * (end - start - 1) and not run.is_turned:
                yield from (glyph._replace(is_spaced=True) for glyph in self.glyphs(start, end))
                return
            left, right = min(left, last_left), max(right, last_right)
        text = self._text[start:end]
        if symbols := run.font.symbols:
            text = _PRIVATE_USE.sub(lambda found: in_font(found[0], symbols), text)
        yield Word(text, left, right, run, start, is_spaced)

    def _sides(self, index: int) -> tuple[float, float]:
        _get_box(self._address, index, ctypes.addressof(box := self._box))
        if not self._turns:
            return box.left + self.matrix[4], box.right + self.matrix[4]
        left, _, right, _ = moved_box(self.matrix, box.left, box.bottom, box.right, box.top)
        return left, right

    def _turns_and_scale(self, index: int) -> tuple[int, float]:
        raw.FPDFText_GetMatrix(self._raw, index, matrix := self._own_matrix)
        a, b = matrix.a, matrix.b
        return round(math.atan2(b, a) / (math.pi / 2)) % 4, abs(a * matrix.d - b * matrix.c) / (math.hypot(a, b) or 1)

    def _run_at(self, index: int) -> Run:
        return self._run(_text_object(self._address, index), index)

    def _run(self, text_object: int | None, index: int) -> Run:
        if (run := self._runs.get(text_object)) is None:
            turns, scale = self._turns_and_scale(index)
            size = abs(raw.FPDFText_GetFontSize(self._raw, index)) * scale
            if size < 2:  # a bitmap font has a scale of its own
                raw.FPDFText_GetLooseCharBox(self._raw, index, box := self._box)
                size = max(box.top - box.bottom, box.right - box.left, 1)
            x, y = ctypes.c_double(), ctypes.c_double()
            raw.FPDFText_GetCharOrigin(self._raw, index, x, y)
            baseline = moved(self.matrix, x.value, y.value)[1]
            run = Run(round(baseline, 2), round(size, 2), self._font(text_object, index), turns != self._turns)
            self._runs[text_object] = run
        return run

    def _font(self, text_object: int | None, index: int) -> Font:
        if (font := self._fonts.get(key := _font_of(text_object))) is None:
            buffer: Any = ctypes.create_string_buffer(200)
            raw.FPDFText_GetFontInfo(self._raw, index, buffer, len(buffer), None)
            name = buffer.value.decode("latin-1").rpartition("+")[2]
            symbols = _SYMBOLS.search(name)
            font = self._fonts[key] = Font(
                bool(_BOLD.search(name)), bool(_MONO.search(name)), symbols[0] if symbols else ""
            )
        return font
