"""Keeps the server's paths out of what its clients and visitors are shown."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, TypeVar, cast

from opendeep.core.answers import Answer
from opendeep.core.evidence import Evidence
from opendeep.core.messages import Message, map_texts, plain
from opendeep.core.settings import Settings
from opendeep.core.urls import file_url

T = TypeVar("T")

_ANY_PATH = r"/[\w.~-]+/[\w.~-]|[A-Za-z]:\\"  # its start


@dataclass(frozen=True, slots=True)
class PathRedactor:
    pattern: re.Pattern[str]
    mask: str

    @classmethod
    def for_server(cls, settings: Settings) -> Self:
        """Any path becomes `[path]`. The `file://` address of a document stays, since a citation names it."""
        given = (settings.home, settings.models_dir, settings.prompts_dir, settings.browser_path, *settings.docs)
        ours = _longest_first(Path(path).absolute() for path in given if path)  # these may have spaces
        starts = "|".join([*(re.escape(str(path)) for path in ours), _ANY_PATH])
        return cls(re.compile(rf"(?<![^\s'\"`(=])(?:{starts})(?:[^\s'\"`]*[^\s'\"`.,:;)])?"), "[path]")

    @classmethod
    def of_folders(cls, folders: Iterable[Path]) -> Self:
        """A file under one of these keeps its name and loses the folder, in a path and in an address."""
        spellings = []
        for folder in _longest_first(folders):
            in_address = re.escape(file_url(folder.as_posix()).removeprefix("file:///"))
            spellings += [f"(?<=file:///){in_address}/", f"(?<![A-Za-z0-9/]){re.escape(f'{folder}{os.sep}')}"]
        return cls(re.compile("|".join(spellings)), "")

    def line(self, text: str) -> str:
        """A `Message` keeps its code."""
        return text.cleaned(self._masked) if isinstance(text, Message) else self._masked(text)

    def everywhere(self, value: T) -> T:
        return cast(T, map_texts(value, self.line))

    def result(self, result: T) -> T:
        """With plain strings, and masked only in its failures and notes: the rest is quoted from pages."""
        if isinstance(result, Answer):
            result = replace(result, notes=self.everywhere(result.notes))
        if isinstance(result, Answer | Evidence):
            return plain(replace(result, failures=self.everywhere(result.failures)))
        return result

    def _masked(self, text: str) -> str:
        return self.pattern.sub(self.mask, text)


def _longest_first(paths: Iterable[Path]) -> list[Path]:
    return sorted({path for path in paths if path != path.parent}, key=lambda path: -len(str(path)))
