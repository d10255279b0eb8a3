"""Joins words into spans, and marks what is raised, lowered, struck out or set as a fraction."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence

from opendeep.reading.formats.inline import BREAK, LOWERED, RAISED, STRUCK
from opendeep.reading.formats.pdf.extraction.right_to_left import in_reading_order
from opendeep.reading.formats.pdf.extraction.words import PageText, Run, Word
from opendeep.reading.formats.pdf.values import Rule, Span

# As shares of the type's size:
_SAME_LINE = 0.08
_WIDE_GAP = 0.75
_WIDE_GAP_IN_CODE = 1.0
_WIDEST_JUSTIFIED_SPACE = 2.2
_SPACE = 0.15
_MAX_RISE, _MAX_DROP = 0.75, 0.5
_SMALLER = 0.92
_LONGEST_BAR = 15
_MAX_FRACTION_WORDS = 12
_BULLETS = frozenset("•▪●◦‣■○")
_CURRENCIES = frozenset("$€£¥")
_AMOUNT = re.compile(r"[(\d—–−-]")


def spans_of(text: PageText, across: Sequence[Rule], down: Sequence[Rule]) -> list[Span]:
    lines = [rule for rule in across if not rule.is_shade]
    words = list(text.words(lambda run: bool(lines and _crossing(run, lines))))
    if text.has_right_to_left:
        words = list(in_reading_order(words, text, lambda left, right: _is_ruled_off(left, right, down)))
    if lines:
        words = _with_strokes(list(_with_fractions(words, lines)), lines)
    spans: list[Span] = []
    builder: _SpanBuilder | None = None
    for word in words:
        if builder is None or not builder.take(word, text, down):
            spans += [builder.span()] if builder else []
            builder = _SpanBuilder(word)
    return [*spans, builder.span()] if builder else spans


class _SpanBuilder:
    def __init__(self, word: Word) -> None:
        self._pieces, self._left, self._right, self._last = [word.text], word.left, word.right, word
        self._baseline, self._size = word.run.baseline, word.run.size
        self._is_bold, self._is_mono = word.run.font.is_bold, word.run.font.is_mono

    def span(self) -> Span:
        text = "".join(self._pieces)
        if not text.isascii():  # a character beyond 16 bits comes as two halves
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
        left, right = round(self._left, 1), round(self._right, 1)
        return Span(text, left, right, self._baseline, self._size, self._is_bold, self._is_mono)

    def take(self, word: Word, text: PageText, down: Sequence[Rule]) -> bool:
        """False if the word starts another span."""
        run, size = word.run, self._size
        gap, rise = (word.left - self._right) / size, (self._baseline - run.baseline) / size
        if run.is_turned or self._last.run.is_turned:
            if run is not self._last.run:
                return False
            self._pieces.append(" " * word.is_spaced + word.text)
        elif (down and _is_ruled_off(self._last, word, down)) or word.right < self._last.left:
            return False
        elif abs(rise) <= _SAME_LINE * (1 if run.size > 0.8 * size else 0.5):
            overflows = gap < -0.3 and len(word.text) > 1 and len(self._last.text) > 1 and word.is_spaced
            if overflows or (gap > _SPACE and self._is_gap_between_cells(word, gap, text)):
                return False
            least = (
                0.22 if run.font.is_mono and self._last.run.font.is_mono else 0.05
            )  # listings set letters apart, to fit their columns
            is_spaced = gap > 0.45 or (word.is_spaced and (gap > least or text.follows_drawn_space(word)))
            is_spaced &= not (self._last.text.endswith(BREAK) and word.text in (".", ",", ";"))
            is_resized = not 0.85 < run.size / self._last.run.size < 1.18 and word.text[0].isdigit()  # as cents are
            self._pieces.append(
                (" " if is_spaced else BREAK * (is_resized and self._pieces[-1][-1].isdigit())) + word.text
            )
            self._is_bold &= run.font.is_bold or not word.text[0].isalnum()
            self._is_mono &= run.font.is_mono
            if len(word.text) > 1 and len(self._pieces) == 2 and len(self._pieces[0]) == 1:  # after a large initial
                self._size = run.size
        elif not self._take_shifted(word, gap, rise):
            return False
        self._left, self._right, self._last = min(self._left, word.left), max(self._right, word.right), word
        return True

    def _is_gap_between_cells(self, word: Word, gap: float, text: PageText) -> bool:
        if len(self._pieces) == 1 and (
            self._pieces[0] in _BULLETS or (self._pieces[0] in _CURRENCIES and _AMOUNT.match(word.text))
        ):
            return False
        if self._is_mono and word.run.font.is_mono and gap > _WIDE_GAP_IN_CODE:
            return True
        if word.run is self._last.run:
            return gap > _WIDE_GAP and (gap > _WIDEST_JUSTIFIED_SPACE or not text.follows_drawn_space(word))
        return gap > _WIDE_GAP or (text.draws_spaces and word.is_spaced and not text.follows_drawn_space(word))

    def _take_shifted(self, word: Word, gap: float, rise: float) -> bool:
        run, scale = word.run, word.run.size / self._size
        if (
            scale > 1 / _SMALLER
            and abs(gap) < 1
            and 0.15 < -rise / scale < _MAX_RISE
            and len(self._pieces) < 4
            and len(start := "".join(self._pieces)) <= 6
        ):
            # The span so far was the mark of a note, or the mass of an isotope.
            self._pieces = [start.join(RAISED), " " * (gap > 2 * _SPACE) + word.text]
            self._baseline, self._size, self._is_bold, self._is_mono = run.baseline, run.size, *run.font[:2]
            return True
        is_attached = word.left > self._last.left - 0.3 * self._size and gap < (0.5 if scale < _SMALLER else 0.1)
        if not (is_attached and -_MAX_DROP < rise < _MAX_RISE) or scale > 1.05:
            return False
        if scale >= _SMALLER and (abs(rise) < 0.2 or not word.text.lstrip("-−").isdigit()):  # as in the logo of TeX
            self._pieces.append(" " * (word.is_spaced and gap > _SPACE) + word.text)
        elif gap > _SPACE and word.run.baseline == self._last.run.baseline:
            self._pieces.append(f" {word.text}".join(RAISED if rise > 0 else LOWERED))
        else:
            self._pieces.append(" " * (gap > 0.2) + word.text.join(RAISED if rise > 0 else LOWERED))
        return True


def _is_ruled_off(left: Word, right: Word, down: Sequence[Rule]) -> bool:
    middle = right.run.baseline - 0.3 * right.run.size
    between = down[bisect(down, (left.right - 0.5,)) : bisect(down, (right.left + 0.5,))]
    return any(rule.start < middle < rule.end and not rule.is_shade for rule in between)


def _crossing(run: Run, lines: Sequence[Rule]) -> Sequence[Rule]:
    """Those at the height of its small letters."""
    return lines[bisect(lines, (run.baseline - 0.45 * run.size,)) : bisect(lines, (run.baseline - 0.17 * run.size,))]


def _with_strokes(words: list[Word], lines: Sequence[Rule]) -> list[Word]:
    """A stroke starts and ends with its words, as a line in a chart does not."""
    crossed: defaultdict[Rule, list[int]] = defaultdict(list)
    for n, word in enumerate(words):
        for rule in _crossing(word.run, lines):
            covered = min(rule.end, word.right) - max(rule.start, word.left)
            if covered > 0.5 * (word.right - word.left) and not (word.run.is_turned or word.text[0] == BREAK):
                crossed[rule].append(n)
    struck = set()
    for rule, numbers in crossed.items():
        left, right = min(words[n].left for n in numbers), max(words[n].right for n in numbers)
        if max(left - rule.start, rule.end - right) < words[numbers[0]].run.size:
            struck.update(numbers)
    return [word._replace(text=word.text.join(STRUCK)) if n in struck else word for n, word in enumerate(words)]


def _with_fractions(words: list[Word], lines: Sequence[Rule]) -> Iterator[Word]:
    """What stands over and under a bar of its own width becomes one word."""
    position = 0
    while position < len(words):
        word = words[position]
        baseline, size = word.run.baseline, word.run.size
        below = lines[bisect(lines, (baseline + 0.12 * size,)) : bisect(lines, (baseline + 0.8 * size,))]
        bars = (rule for rule in below if rule.end - rule.start < _LONGEST_BAR * size)
        bar = next((rule for rule in bars if _is_within(word, rule)), None)
        fraction = bar and _fraction(words[position : position + _MAX_FRACTION_WORDS], bar)
        if bar and fraction:
            text, count = fraction
            beside = (words[n].run for n in (position - 1, position + count) if 0 <= n < len(words))
            run = next((run for run in beside if 0 < run.baseline - bar.place < 0.5 * run.size), None)
            if run or (
                count == 2
                and all(part.text.isdecimal() and len(part.text) < 3 for part in words[position : position + 2])
            ):
                run = run or word.run._replace(baseline=bar.place + 0.3 * size)
                yield Word(f"{BREAK}{text}{BREAK}", bar.start, bar.end, run, word.start, word.is_spaced)
                position += count
                continue
        yield word
        position += 1


def _is_within(word: Word, bar: Rule) -> bool:
    return bar.start - 1.5 <= word.left and word.right <= bar.end + 1.5


def _fraction(words: list[Word], bar: Rule) -> tuple[str, int] | None:
    """Its text, and how many of the words it takes."""
    size = words[0].run.size
    count = next(
        (
            n
            for n, word in enumerate(words)
            if not _is_within(word, bar) or abs(word.run.baseline - bar.place) > 1.4 * size
        ),
        len(words),
    )
    sides = [
        [word for word in words[:count] if (word.run.baseline > bar.place) == is_under] for is_under in (False, True)
    ]
    if not all(sides):
        return None
    edges = [(min(word.left for word in side), max(word.right for word in side)) for side in sides]
    if max(right - left for left, right in edges) < bar.end - bar.start - 0.6 * size:
        return None
    if any(abs(left + right - bar.start - bar.end) > size for left, right in edges):
        return None
    texts = ["".join(_in_fraction(word, side[0]) for word in side) for side in sides]
    return "/".join(text if re.fullmatch(r"[\d.,]+|\w", text) else f"({text})" for text in texts), count


def _in_fraction(word: Word, first: Word) -> str:
    rise = (first.run.baseline - word.run.baseline) / first.run.size
    if abs(rise) > _SAME_LINE:
        return word.text.join(RAISED if rise > 0 else LOWERED)
    return " " * (word.is_spaced and word is not first) + word.text
