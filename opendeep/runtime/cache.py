"""Keeps search results and pages for a while, and lets concurrent requests for one of them share the work."""

import hashlib
import logging
import sqlite3
import time
import zlib
from collections.abc import Awaitable, Callable
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar, cast

import msgspec

from opendeep.core.errors import describe
from opendeep.core.messages import Codes, as_text, codes_in, to_json, with_codes
from opendeep.runtime import bridge
from opendeep.runtime.single_flight import SingleFlight

T = TypeVar("T")

VERSION = 1

_LOCK_SECONDS = 2.0
_SCHEMA = f"""
    PRAGMA auto_vacuum = FULL;
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, stored REAL NOT NULL, value BLOB NOT NULL);
    CREATE INDEX IF NOT EXISTS entries_by_age ON entries (stored);
    PRAGMA user_version = {VERSION};
    COMMIT;
"""
# Our statements are fixed, so a plain SQLITE_ERROR means that the tables are not ours.
DAMAGED = frozenset({sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR})

_log = logging.getLogger("opendeep")


class CacheFile:
    """Each call opens its own connection, which makes it safe across threads, forks and a deleted file."""

    def __init__(self, folder: Path, *, seconds: float, max_bytes: int) -> None:
        self.path = folder / f"v{VERSION}.sqlite"  # releases that share a home leave each other's format alone
        self._seconds = seconds
        self._max_bytes = max_bytes

    def get(self, key: str) -> bytes | None:
        def select(database: sqlite3.Connection) -> bytes | None:
            now = time.time()
            row = database.execute(
                "SELECT value FROM entries WHERE key = ? AND stored BETWEEN ? AND ?",
                (_digest(key), now - self._seconds, now),
            ).fetchone()
            try:
                return zlib.decompress(row[0]) if row else None
            except (zlib.error, TypeError):  # its checksum finds damage that SQLite does not
                return None

        return self._use(select) if self.path.exists() else None

    def put(self, key: str, value: bytes) -> None:
        packed = zlib.compress(value, level=1)

        def insert(database: sqlite3.Connection) -> None:
            database.execute("BEGIN IMMEDIATE")
            database.execute("DELETE FROM entries WHERE stored < ?", (time.time() - self._seconds,))
            database.execute("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", (_digest(key), time.time(), packed))
            oldest = "DELETE FROM entries WHERE rowid = (SELECT rowid FROM entries ORDER BY stored LIMIT 1)"
            while _used_bytes(database) > self._max_bytes and database.execute(oldest).rowcount:
                pass
            database.execute("COMMIT")

        if len(packed) <= self._max_bytes // 2:  # one value must not push out all the others
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._use(insert)

    def _use(self, work: Callable[[sqlite3.Connection], T]) -> T:
        try:
            return self._connected(work)
        except sqlite3.DatabaseError as problem:
            if sqlite_code(problem) not in DAMAGED:
                raise
        for suffix in ("", "-journal"):
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)
        return self._connected(work)

    def _connected(self, work: Callable[[sqlite3.Connection], T]) -> T:
        with closing(sqlite3.connect(self.path, timeout=_LOCK_SECONDS, isolation_level=None)) as database:
            database.execute("PRAGMA synchronous = OFF")  # what a power cut damages is rebuilt
            if database.execute("PRAGMA user_version").fetchone()[0] != VERSION:
                database.executescript(_SCHEMA)
            return work(database)


def sqlite_code(problem: Exception) -> int:
    return int(getattr(problem, "sqlite_errorcode", 0)) & 0xFF


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="surrogatepass")).digest()


def _used_bytes(database: sqlite3.Connection) -> int:
    pages, free, size = (
        database.execute(f"PRAGMA {name}").fetchone()[0] for name in ("page_count", "freelist_count", "page_size")
    )
    return int((pages - free) * size)


class Cache:
    """Trouble with the disk never fails a request: the value is made afresh, and the user is told once."""

    def __init__(self, folder: Path, *, hours: float, megabytes: int, on_disk: bool = True) -> None:
        self._file = CacheFile(folder, seconds=hours * 3600, max_bytes=megabytes * 10**6)
        self._on_disk = on_disk
        self._single_flight: SingleFlight[Any] = SingleFlight()
        self._warned = False

    async def get_or_make(
        self,
        key: str,
        make: Callable[[], Awaitable[T]],
        value_type: type[T],
        *,
        keep: Callable[[T], bool] = lambda _: True,
    ) -> T:
        """The stored value, or what `make` returns, which is stored if `keep` agrees. Failures are never stored."""

        async def obtain() -> T:
            if self._on_disk and (stored := await bridge.in_thread(self._load, key, value_type)) is not None:
                return stored
            value = await make()
            if self._on_disk and keep(value):
                await bridge.in_thread(self._store, key, value)
            return value

        return cast(T, await self._single_flight.get(key, obtain))

    def _load(self, key: str, value_type: type[T]) -> T | None:
        try:
            data, _, codes = (self._file.get(key) or b"").partition(b"\n")
            if not data:
                return None
            return with_codes(
                msgspec.json.decode(data, type=value_type), msgspec.json.decode(codes or "{}", type=Codes)
            )
        except msgspec.DecodeError:  # written when the type had other fields
            return None
        except (OSError, sqlite3.Error) as problem:
            self._warn_once(problem)
            return None

    def _store(self, key: str, value: object) -> None:
        """The value as one line of JSON; if it holds messages, their codes as a second."""
        messages = []

        def collect(message: object) -> str:  # quicker than searching a whole document for them
            messages.append(message)
            return as_text(message)

        try:
            data = msgspec.json.encode(value, enc_hook=collect)
            if messages:
                data += b"\n" + to_json(codes_in(messages))
            self._file.put(key, data)
        except UnicodeEncodeError:  # half a surrogate pair: usable now, but JSON cannot hold it
            return
        except (OSError, sqlite3.Error) as problem:
            self._warn_once(problem)

    def _warn_once(self, problem: Exception) -> None:
        if (
            not self._warned and sqlite_code(problem) != sqlite3.SQLITE_BUSY
        ):  # busy: another process merely held the file
            self._warned = True
            _log.warning(
                "Going on without the cache %s (%s). Set OPENDEEP_HOME to a writable folder.",
                self._file.path,
                describe(problem),
            )

    def close(self) -> None:
        """Work that is still under way leaves the disk alone from now on."""
        self._on_disk = False
