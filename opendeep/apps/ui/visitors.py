"""Who is visiting, and what is theirs."""

import hashlib
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from opendeep.apps.ui.threads import Threads
from opendeep.apps.ui.uploads import Uploads
from opendeep.core.messages import to_json
from opendeep.core.settings import Settings
from opendeep.core.urls import file_url

T = TypeVar("T")


class Visitor:
    """Nothing is written until they ask or upload something."""

    def __init__(self, settings: Settings, *, login: str = "", cookie: str = "") -> None:
        self.login = login
        self.id = hashlib.sha256(f"{login}:{cookie}".encode()).hexdigest()[:32]
        home = settings.home.resolve()
        self.threads = Threads(home / "visitors" / self.id / "threads")
        self.uploads = Uploads(home / "visitors" / self.id / "uploads", home)
        private = [self.uploads.folder, home, settings.models_dir, *(Path(path).parent for path in settings.docs)]
        self._private = _pattern_of(private)

    def without_paths(self, value: T, kind: Any = None) -> T:
        """The same, but files go by their names: where they lie is the server's business."""
        text = self._private.sub("", to_json(value).decode())
        return msgspec.json.decode(text, type=kind or type(value))


def _pattern_of(folders: Sequence[Path]) -> re.Pattern[str]:
    """For JSON. Each folder, in an address or as a path, with the slash after it."""
    spellings = []
    for folder in sorted((folder for folder in folders if folder != folder.parent), key=lambda it: -len(str(it))):
        in_address = file_url(folder.as_posix()).removeprefix("file:///")
        as_path = to_json(f"{folder}{os.sep}").decode()[1:-1]
        spellings += [f"(?<=file:///){re.escape(in_address)}/", f"(?<![A-Za-z0-9/]){re.escape(as_path)}"]
    return re.compile("|".join(spellings))
