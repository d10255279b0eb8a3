"""The indexes in a home: what each holds, and removing one."""

import shutil
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from filelock import FileLock, Timeout

from opendeep.core.errors import StorageError, UsageError
from opendeep.core.messages import Message
from opendeep.index.store import DamagedIndex, IndexStore, indexes_folder


@dataclass(frozen=True, kw_only=True, slots=True)
class IndexInfo:
    path: str  # of the documents; of the index itself, if it is too damaged to say
    status: str  # "ready", "partial", "outdated", "damaged", or "orphaned" if the documents have gone
    documents: int
    problems: int
    bytes: int
    updated: str


def listed_indexes(home: Path) -> list[IndexInfo]:
    stores = map(IndexStore, indexes_folder(home).absolute().glob("*.sqlite"))
    return sorted(map(describe_index, stores), key=lambda listed: listed.path)


def describe_index(store: IndexStore) -> IndexInfo:
    path, documents, problems = store.about().get("path"), 0, 0
    status = "outdated" if path else "damaged"
    try:
        if store.edition():
            totals = store.totals()
            status = "partial" if int(store.about().get("waiting", 0)) else "ready"
            documents, problems = totals.documents, len(totals.problems)
    except DamagedIndex:
        status = "damaged"
    info = store.path.stat()
    return IndexInfo(
        path=path or str(store.path),
        status="orphaned" if path and not Path(path).exists() else status,
        documents=documents,
        problems=problems,
        bytes=info.st_size,
        updated=datetime.fromtimestamp(info.st_mtime).isoformat(" ", "minutes"),
    )


def stored_index(path: str, home: Path) -> IndexStore:
    """By the path that `listed_indexes` shows, or any other spelling of it."""
    given = Path(path).expanduser().resolve()
    is_an_index = given.parent == indexes_folder(home).resolve() and given.suffix == ".sqlite"
    store = IndexStore(given) if is_an_index else IndexStore.of(given, home)
    if not store.path.is_file():
        raise UsageError(f"There is no index of {given}: `opendeep index list` shows those there are.")
    return store


def remove_index(store: IndexStore) -> None:
    try:
        with FileLock(store.lock_path, timeout=1):
            store.delete()
            if store.ocr_folder.exists():
                shutil.rmtree(store.ocr_folder)
    except Timeout:
        raise StorageError(Message("index.remove_while_building", path=str(store.path))) from None
    except OSError as problem:
        raise StorageError(Message("index.remove_failed", path=str(store.path), detail=problem.strerror)) from None
