"""A report as a PDF, set by Typst. Its text reaches the template as data, so none of it is read as markup."""

import logging
from pathlib import Path

import typst

from opendeep.core.errors import StorageError
from opendeep.core.messages import to_json
from opendeep.research.export.document import ReportDocument

_TEMPLATE = Path(__file__).with_name("report.typ")
_log = logging.getLogger("opendeep")


def render(paper: ReportDocument) -> bytes:
    inputs = {"paper": to_json(paper).decode()}
    compiler = typst.Compiler(_TEMPLATE, sys_inputs=inputs)
    try:
        try:
            pdf = compiler.compile(format="pdf", pdf_standards="a-2b")  # this standard forbids a missing glyph
        except typst.TypstError as problem:
            pdf = compiler.compile(format="pdf")
            if "font" in problem.message:
                _log.warning(
                    "The PDF shows boxes for some characters (%s). Install a font that has them, such as Noto Sans CJK "
                    "for Chinese, and save it again.",
                    problem.message.partition("\n")[0],
                )
    except typst.TypstError as problem:
        raise StorageError(f"The report could not be set as a PDF: {problem.message}.") from None
    assert isinstance(pdf, bytes)
    return pdf
