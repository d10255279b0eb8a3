"""Writes a report as Markdown, HTML, PDF, Word or JSON."""

import importlib.util
import json
import os
import secrets
from pathlib import Path
from pkgutil import resolve_name

from opendeep.core.answer_text import answer_values
from opendeep.core.answers import Report
from opendeep.core.errors import StorageError, UsageError, missing_extra
from opendeep.research.export.document import document_of

# Each is imported only when it is used, since Typst is optional and python-docx is slow to load.
_MARKDOWN, _HTML, _PDF, _WORD = "text:render_markdown", "text:render_html", "pdf:render", "word:render"
_FORMS = {".md": _MARKDOWN, ".markdown": _MARKDOWN, ".html": _HTML, ".htm": _HTML, ".pdf": _PDF, ".docx": _WORD}
_JSON = ".json"


def save_report(report: Report, path: "str | os.PathLike[str]") -> None:
    """Write a report in the form that the extension names: .md, .html, .pdf, .docx or .json."""
    if not isinstance(report, Report):
        raise UsageError(f"Only a report of `research` can be saved, not {type(report).__name__}.")
    target = checked_destination(path)
    write_file(target, exported(report, target.suffix.lower()))


def write_file(target: Path, content: bytes) -> None:
    real = target.resolve()
    draft = real.with_name(f".opendeep-{secrets.token_hex(4)}")  # a failure leaves an earlier file as it was
    try:
        draft.write_bytes(content)
        draft.replace(real)
    except OSError as problem:
        draft.unlink(missing_ok=True)
        raise StorageError(f"Cannot write {target}: {problem.strerror}.") from None


def exported(report: Report, ending: str) -> bytes:
    if ending == _JSON:
        return json_file(answer_values(report))
    return bytes(resolve_name(f"{__name__}.{_FORMS[ending]}")(document_of(report)))


def json_file(value: object) -> bytes:
    return f"{json.dumps(value, indent=2, ensure_ascii=False)}\n".encode(errors="replace")


def checked_destination(path: "str | os.PathLike[str]") -> Path:
    """Raises for what would stop the saving, so that a caller can find out before it pays for the report."""
    target = Path(path).expanduser()
    if (ending := target.suffix.lower()) not in (*_FORMS, _JSON):
        raise UsageError(f"Cannot tell the form of {target}: end its name in .md, .html, .pdf, .docx or .json.")
    if ending == ".pdf" and not importlib.util.find_spec("typst"):
        raise missing_extra("pdf", "A PDF")
    return writable(target)


def writable(target: Path) -> Path:
    try:
        if target.is_dir() or not target.parent.is_dir():
            cause = "it is a folder" if target.is_dir() else f"there is no folder {target.parent}"
            raise UsageError(f"Cannot write {target}: {cause}.")
    except OSError as problem:
        raise UsageError(f"Cannot write {target}: {problem.strerror}.") from None
    if not os.access(target.parent, os.W_OK):
        raise UsageError(f"Cannot write {target}: its folder is not writable.")
    return target
