"""Keeps the server's paths out of what its clients are told."""

import re
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from opendeep.core.answers import Answer
from opendeep.core.evidence import Evidence
from opendeep.core.settings import Settings

T = TypeVar("T")

_ANY_PATH = r"/[\w.~-]+/[\w.~-]|[A-Za-z]:\\"  # its start
_MASK = "[path]"


class PathRedactor:
    """The `file://` address of a document stays, since it is what a citation names."""

    def __init__(self, settings: Settings) -> None:
        given = (settings.home, settings.models_dir, settings.prompts_dir, settings.browser_path, *settings.docs)
        paths = {str(Path(path).absolute()) for path in given if path} - {"/"}
        starts = [*map(re.escape, sorted(paths, key=len, reverse=True)), _ANY_PATH]  # ours may have spaces
        self._path = re.compile(rf"(?<![^\s'\"`(=])(?:{'|'.join(starts)})(?:[^\s'\"`]*[^\s'\"`.,:;)])?")

    def line(self, text: str) -> str:
        return self._path.sub(_MASK, text)

    def result(self, result: T) -> T:
        """Only failures and notes are the server's own words."""
        if not isinstance(result, Answer | Evidence):
            return result
        failures = tuple(replace(f, where=self.line(f.where), reason=self.line(f.reason)) for f in result.failures)
        if isinstance(result, Answer):
            return replace(result, failures=failures, notes=tuple(map(self.line, result.notes)))
        return replace(result, failures=failures)
