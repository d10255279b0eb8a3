"""Finds the documents in a folder, and opens them. No link is followed, and nothing is ever written."""

import math
import os
import stat
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from opendeep.core import limits
from opendeep.core.errors import ReadError
from opendeep.core.messages import Message
from opendeep.core.urls import escaped_path, file_url
from opendeep.index.ignore_files import IGNORE_FILES, Rules, rules_above
from opendeep.reading.files import is_document

_HIDDEN_STARTS = (".", "~$")  # the second marks a file that Office has open
_HIDDEN_FOLDERS = frozenset({"__MACOSX", "$RECYCLE.BIN"})
_CAREFULLY = sum(getattr(os, flag, 0) for flag in ("O_RDONLY", "O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))
_CLOCK_TICK, _COARSE_CLOCK_TICK = 0.02, 2.0  # seconds
_MANY_FILES = 2000
_MIN_REST = 1.0  # seconds


class FoundFile(NamedTuple):
    path: str
    size: int
    modified: int
    changed: int  # moves even when a program puts the time of modification back

    @property
    def stamp(self) -> str:
        return f"{self.size} {self.modified} {self.changed}"


@dataclass
class FolderScan:
    files: dict[str, FoundFile] = field(default_factory=dict)  # by address
    closed: dict[str, str] = field(default_factory=dict)  # the folders that cannot be listed, with the reason
    passed_over: Counter[str] = field(default_factory=Counter)  # by reason
    # What the outcome rests on, besides the files:
    rules_above: Rules = field(default_factory=Rules)
    listings: dict[Path, list[str]] = field(default_factory=dict)
    watched: list[FoundFile] = field(default_factory=list)  # folders and ignore files
    rests_until: float = -math.inf  # till then, no look is taken at each file

    @property
    def remark(self) -> str:
        counts = ", ".join(f"{count:,} {reason}" for reason, count in sorted(self.passed_over.items()))
        return Message("index.passed_over", counts=counts)


def address_of(root: Path) -> str:
    return file_url(_as_utf8(root.as_posix()))


def _as_utf8(name: str) -> str:
    """A file has the same address in every locale."""
    return name if name.isascii() else os.fsencode(name).decode(errors="surrogateescape")


def scan_folder(root: Path, before: FolderScan | None = None) -> FolderScan:
    """Raises OSError if the root cannot be read. A file that is given by name is taken whatever its name."""
    if before and _still_holds(before, root):
        return before
    found, address = FolderScan(), address_of(root)
    if not root.is_dir():
        found.files[address] = _found(str(root), root.stat())
        return found
    found.rules_above = rules_above(root)
    pending = _list(root, address.rstrip("/"), found.rules_above, found)
    while pending:
        folder, address, rules = pending.pop()
        try:
            pending += _list(folder, address, rules, found)
        except OSError as problem:
            found.closed[address] = Message("index.folder_unreadable", detail=problem.strerror)
    return found


def _still_holds(found: FolderScan, root: Path) -> bool:
    """Quicker than a new survey, which matters since this comes before every search."""
    if not found.listings or found.closed or not all(map(is_unchanged, found.watched)):
        return False
    if (started := time.monotonic()) < found.rests_until:
        return True
    try:
        holds = (
            all(map(is_unchanged, found.files.values()))
            and all(os.listdir(folder) == names for folder, names in found.listings.items())  # noqa: PTH208
            and rules_above(root) == found.rules_above
        )
    except OSError:
        return False
    # A folder's own times show what was added, renamed or deleted. Only an edit in place goes unseen meanwhile.
    if holds and len(found.files) > _MANY_FILES:
        found.rests_until = started + max(_MIN_REST, 10 * (time.monotonic() - started))
    return holds


def is_unchanged(file: FoundFile) -> bool:
    try:
        now = os.lstat(file.path)
    except OSError:
        return False
    return now.st_ctime_ns == file.changed and now.st_mtime_ns == file.modified and now.st_size == file.size


def _found(path: str, facts: os.stat_result) -> FoundFile:
    return FoundFile(path, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)


def _list(folder: Path, address: str, rules: Rules, found: FolderScan) -> list[tuple[Path, str, Rules]]:
    """Adds the folder's files, and returns the folders in it."""
    found.watched.append(_found(str(folder), folder.lstat()))
    with os.scandir(folder) as listing:
        entries = {entry.name: entry for entry in listing}
    found.listings[folder] = list(entries)
    if ignoring := [entries[name] for name in IGNORE_FILES if name in entries]:
        found.watched += [_found(entry.path, entry.stat(follow_symlinks=False)) for entry in ignoring]
        rules = rules.with_those_of(folder)
    inner = []
    for name, entry in entries.items():
        is_folder = entry.is_dir(follow_symlinks=False)
        try:
            if name.startswith(_HIDDEN_STARTS) or name in _HIDDEN_FOLDERS:
                found.passed_over["hidden"] += 1
            elif entry.is_symlink():  # what it points to is outside, or is read under its own name
                found.passed_over["linked"] += 1
            elif not (is_folder or (is_document(name) and entry.is_file())):
                found.passed_over["of other kinds"] += 1
            elif rules.ignores(f"{name}/" if is_folder else name):
                found.passed_over["ignored"] += 1
            elif _is_flagged_hidden(facts := entry.stat(follow_symlinks=False)):
                found.passed_over["hidden"] += 1
            elif is_folder:
                inner.append((folder / name, f"{address}/{escaped_path(_as_utf8(name))}", rules.entering(name)))
            else:
                found.files[f"{address}/{escaped_path(_as_utf8(name))}"] = _found(entry.path, facts)
        except FileNotFoundError:  # deleted this moment
            continue
    return inner


def _is_flagged_hidden(facts: os.stat_result) -> bool:
    on_windows, on_macos = getattr(facts, "st_file_attributes", 0), getattr(facts, "st_flags", 0)
    return bool(on_windows & stat.FILE_ATTRIBUTE_HIDDEN or on_macos & stat.UF_HIDDEN)


def contents(file: FoundFile) -> bytes:
    """Raises OSError for what may pass, and ReadError for what will not."""
    if file.size > limits.FILE_BYTES:
        raise ReadError(Message("index.file_too_large", megabytes=limits.FILE_BYTES // limits.MEGABYTE))
    _let_the_clock_move_on(file)
    with os.fdopen(os.open(file.path, _CAREFULLY), "rb") as opened:
        # It, or a folder above it, may have been swapped for a link since the survey.
        if not stat.S_ISREG(os.fstat(opened.fileno()).st_mode) or os.path.realpath(file.path) != file.path:
            raise ReadError(Message("index.file_not_ordinary"))
        return opened.read(file.size)


def _let_the_clock_move_on(file: FoundFile) -> None:
    """A file written again within one tick of the file system's clock would keep its stamp, and look unchanged."""
    tick = _CLOCK_TICK if file.changed % 10**9 else _COARSE_CLOCK_TICK
    if 0 <= (age := time.time() - file.changed / 1e9) < tick:
        time.sleep(tick - age)
