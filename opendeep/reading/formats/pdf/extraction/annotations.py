"""What people have added to a page: the values of its form, typed text, comments and strokes."""

import ctypes
from collections.abc import Callable
from functools import partial
from typing import Any

import pypdfium2
from pypdfium2 import raw

from opendeep.reading.formats.pdf.values import Rule, Span, moved_box

_MAX_ANNOTATIONS = 2000
_BOXES = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_WITH_VALUES = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_WITHOUT_COMMENTS = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP)
_TICKS = ("☑", "☐")
_MAX_LABEL_ABOVE, _MAX_LABEL_BESIDE = 26, 40  # points


class Annotations:
    def __init__(self, pdf: pypdfium2.PdfDocument, page: pypdfium2.PdfPage, matrix: tuple[float, ...]) -> None:
        self.comments: list[str] = []
        self.strokes: list[Rule] = []
        self._entries: list[tuple[Span, float, str]] = []  # each with the bottom of its box, and its field's name
        self._form, self._matrix = pdf.formenv and pdf.formenv.raw, matrix
        for n in range(min(raw.FPDFPage_GetAnnotCount(page.raw), _MAX_ANNOTATIONS)):
            annotation = raw.FPDFPage_GetAnnot(page.raw, n)
            kind = raw.FPDFAnnot_GetSubtype(annotation)
            if kind not in _WITHOUT_COMMENTS and not raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN:
                self._take(annotation, kind)
            raw.FPDFPage_CloseAnnot(annotation)

    def _take(self, annotation: Any, kind: int) -> None:
        raw.FPDFAnnot_GetRect(annotation, box := raw.FS_RECTF())
        left, top, right, bottom = moved_box(self._matrix, box.left, box.bottom, box.right, box.top)
        if kind == raw.FPDF_ANNOT_WIDGET:
            name, text = self._field(annotation)
        else:
            name, text = "", _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
        if kind == raw.FPDF_ANNOT_STRIKEOUT:
            for n in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
                raw.FPDFAnnot_GetAttachmentPoints(annotation, n, quad := raw.FS_QUADPOINTSF())
                xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
                start, upper, end, lower = moved_box(self._matrix, min(xs), min(ys), max(xs), max(ys))
                self.strokes.append(Rule((upper + lower) / 2, start, end))
        if text and kind in (raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT):
            end = min(right - 1, left + 1 + 5 * len(text))
            span = Span(text, left + 1, end, min((top + bottom) / 2 + 3, top + 16), 10)
            self._entries.append((span, bottom, name))
        elif text:
            self.comments.append(text)

    def _field(self, widget: Any) -> tuple[str, str]:
        """Its name and its value."""
        if not self._form:
            entry = partial(_string, raw.FPDFAnnot_GetStringValue, widget)
            return entry(b"T"), entry(b"V")
        ask = partial(_string, first=self._form, second=widget)
        name = ask(raw.FPDFAnnot_GetFormFieldAlternateName) or ask(raw.FPDFAnnot_GetFormFieldName)
        kind = raw.FPDFAnnot_GetFormFieldType(self._form, widget)
        if kind in _BOXES:
            return name, _TICKS[not raw.FPDFAnnot_IsChecked(self._form, widget)]
        is_password = raw.FPDFAnnot_GetFormFieldFlags(self._form, widget) & raw.FPDF_FORMFLAG_TEXT_PASSWORD
        if kind not in _WITH_VALUES or is_password:
            return name, ""
        chosen = [
            _string(
                lambda form, field, *out, n=n: raw.FPDFAnnot_GetOptionLabel(form, field, n, *out), self._form, widget
            )
            for n in range(raw.FPDFAnnot_GetOptionCount(self._form, widget) if kind != _WITH_VALUES[0] else 0)
            if raw.FPDFAnnot_IsOptionSelected(self._form, widget, n)
        ]
        return name, ", ".join(chosen) or ask(raw.FPDFAnnot_GetFormFieldValue)

    def among(self, spans: list[Span]) -> list[Span]:
        """The page's spans, with each value beside its label. One that has no label takes its field's name."""
        spans, added = list(spans), []
        for entry, bottom, name in self._entries:
            before, after, above = _neighbours(entry, bottom, spans)
            if entry.text in _TICKS and after is not None and spans[after].left - entry.left < _MAX_LABEL_BESIDE:
                added.append((after - 0.25, entry._replace(baseline=spans[after].baseline, size=spans[after].size)))
            elif (
                above is not None
                and (before is None or not spans[before].text.endswith(":"))
                and not self._is_in_column(entry)
            ):
                spans[above] = spans[above]._replace(text=f"{spans[above].text.rstrip(':')}: {entry.text}")
            elif before is not None:
                added.append((before + 0.25, entry._replace(baseline=spans[before].baseline, size=spans[before].size)))
            else:
                is_named = name and not self._is_in_column(entry)
                added.append((len(spans), entry._replace(text=f"{name}: {entry.text}") if is_named else entry))
        places = (
            sorted([*enumerate(spans), *added], key=lambda pair: (pair[0], pair[1].left)) if added else enumerate(spans)
        )
        return [span for _, span in places]

    def _is_in_column(self, entry: Span) -> bool:
        """Whether it is a cell of a table, with no room for a label between it and the next field above or below."""
        return any(
            abs(other.left - entry.left) < 2 and 0 < abs(other.baseline - entry.baseline) < _MAX_LABEL_ABOVE
            for other, _, _ in self._entries
        )


def _neighbours(entry: Span, bottom: float, spans: list[Span]) -> tuple[int | None, int | None, int | None]:
    """The nearest spans on its left, on its right, and just above its start."""
    beside = [
        n for n, span in enumerate(spans) if entry.baseline - 9 < span.baseline < min(bottom, entry.baseline + 6) + 3
    ]
    above = [
        n
        for n, span in enumerate(spans)
        if 9 <= entry.baseline - span.baseline < _MAX_LABEL_ABOVE and abs(span.left - entry.left) < 12
    ]
    return (
        max((n for n in beside if spans[n].left < entry.left), key=lambda n: spans[n].left, default=None),
        min((n for n in beside if spans[n].left >= entry.left), key=lambda n: spans[n].left, default=None),
        max(above, key=lambda n: spans[n].baseline, default=None),
    )


def _string(get: Callable[..., int], first: Any, second: Any) -> str:
    buffer = ctypes.create_string_buffer(size := get(first, second, None, 0))
    get(first, second, ctypes.cast(buffer, ctypes.POINTER(ctypes.c_ushort)), size)
    return " ".join(buffer.raw.decode("utf-16-le", "ignore").rstrip("\0").split())
