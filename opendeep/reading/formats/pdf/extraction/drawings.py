"""The rules on a page, and how much of it is pictures."""

import ctypes
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import Any

import pypdfium2
from pypdfium2 import raw

from opendeep.reading.formats.pdf.values import Rule, moved, moved_box

_MAX_OBJECTS = 50_000
_MAX_SEGMENTS = 40_000  # a map has more, and no table
_MAX_DEPTH = 8
_MAX_THICKNESS = 3.2
_MIN_LENGTH = 2.5
_SAME_PLACE = 0.8
_MAX_BREAK = 3.5  # as between the borders of two cells

Point = tuple[float, float]


class Drawings:
    def __init__(self, page: pypdfium2.PdfPage, matrix: tuple[float, ...]) -> None:
        self.image_area = 0.0
        self.curves = 0
        self._found: tuple[list[Rule], list[Rule]] = ([], [])
        self._segments_left, self._objects_left = _MAX_SEGMENTS, _MAX_OBJECTS
        objects = (raw.FPDFPage_GetObject(page.raw, n) for n in range(raw.FPDFPage_CountObjects(page.raw)))
        self._visit(objects, matrix, 0)
        self.across, self.down = map(_joined, self._found)

    def _visit(self, objects: Iterator[Any], matrix: tuple[float, ...], depth: int) -> None:
        for item in objects:
            self._objects_left -= 1
            if self._objects_left < 0:
                return
            kind = raw.FPDFPageObj_GetType(item)
            if kind == raw.FPDF_PAGEOBJ_PATH:
                self._path(item, _combined(item, matrix))
            elif kind == raw.FPDF_PAGEOBJ_IMAGE:
                left, top, right, bottom = moved_box(_combined(item, matrix), 0, 0, 1, 1)
                self.image_area += (right - left) * (bottom - top)
            elif kind == raw.FPDF_PAGEOBJ_FORM and depth < _MAX_DEPTH:
                inner = (raw.FPDFFormObj_GetObject(item, n) for n in range(raw.FPDFFormObj_CountObjects(item)))
                self._visit(inner, _combined(item, matrix), depth + 1)

    def _path(self, path: Any, matrix: tuple[float, ...]) -> None:
        fill, stroke = ctypes.c_int(), ctypes.c_int()
        raw.FPDFPath_GetDrawMode(path, fill, stroke)
        is_stroked = bool(stroke.value) and _shows(raw.FPDFPageObj_GetStrokeColor, path)
        if not is_stroked and not (fill.value and _shows(raw.FPDFPageObj_GetFillColor, path)):
            return
        for points in self._outlines(path, matrix):
            if is_stroked:
                for (x0, y0), (x1, y1) in pairwise(points):
                    self._add(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1), _SAME_PLACE)
            elif 3 < len(points) < 7:
                xs, ys = zip(*points, strict=True)
                left, top, right, bottom = min(xs), min(ys), max(xs), max(ys)
                if min(right - left, bottom - top) <= _MAX_THICKNESS:
                    self._add(left, top, right, bottom, _MAX_THICKNESS)
                else:
                    self._found[0].extend(Rule(y, left, right, True) for y in (top, bottom))

    def _outlines(self, path: Any, matrix: tuple[float, ...]) -> Iterator[list[Point]]:
        """Its stretches of straight lines."""
        count, x, y = raw.FPDFPath_CountSegments(path), ctypes.c_float(), ctypes.c_float()
        if count > self._segments_left:
            return
        self._segments_left -= count
        points: list[Point] = []
        for n in range(count):
            segment = raw.FPDFPath_GetPathSegment(path, n)
            raw.FPDFPathSegment_GetPoint(segment, x, y)
            if (kind := raw.FPDFPathSegment_GetType(segment)) != raw.FPDF_SEGMENT_LINETO:
                self.curves += kind == raw.FPDF_SEGMENT_BEZIERTO
                yield points
                points = []
            points.append(moved(matrix, x.value, y.value))
        yield points

    def _add(self, left: float, top: float, right: float, bottom: float, thickness: float) -> None:
        width, height = right - left, bottom - top
        if height <= thickness and width >= max(height, _MIN_LENGTH):
            self._found[0].append(Rule((top + bottom) / 2, left, right))
        elif width <= thickness and height >= _MIN_LENGTH:
            self._found[1].append(Rule((left + right) / 2, top, bottom))


def _shows(get_colour: Any, path: Any) -> bool:
    red, green, blue, alpha = colour = [ctypes.c_uint() for _ in range(4)]
    return not get_colour(path, *colour) or (alpha.value > 0 and min(red.value, green.value, blue.value) < 253)


def _combined(item: Any, outer: tuple[float, ...]) -> tuple[float, ...]:
    raw.FPDFPageObj_GetMatrix(item, own := raw.FS_MATRIX())
    turning = (*outer[:4], 0, 0)
    return (*moved(turning, own.a, own.b), *moved(turning, own.c, own.d), *moved(outer, own.e, own.f))


def _joined(rules: list[Rule]) -> list[Rule]:
    """Those that continue each other become one."""
    joined: list[Rule] = []
    place, aligned = -1e9, []
    for rule in sorted(rules):
        place = place if rule.place - place <= _SAME_PLACE else rule.place
        aligned.append((round(place, 1), rule.is_shade, rule.start, rule.end))
    for (place, is_shade), group in groupby(sorted(aligned), lambda entry: entry[:2]):
        end = -1e9
        for _, _, start, stop in group:
            if start - end > _MAX_BREAK:
                joined.append(Rule(place, round(start, 1), stop, is_shade))
            end = max(end, stop)
            joined[-1] = joined[-1]._replace(end=round(end, 1))
    return sorted(joined)
