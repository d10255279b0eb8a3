"""Counts requests against a limit for each minute, which all of a user's processes share."""

import time
from contextlib import suppress
from pathlib import Path

import msgspec

from opendeep.runtime import bridge

_WINDOW = 61.0  # seconds; the server's clock starts a little later than ours
_LOCK_SECONDS = 1.0


class Allowances:
    def __init__(self, folder: Path | None = None) -> None:
        """Without a folder that can be written, only this object's requests are counted."""
        self._folder = folder
        self._lock = bridge.Lock()
        self._sent: dict[str, list[float]] = {}

    def take(self, service: str, per_minute: int) -> float:
        """Zero if a request may start now, and it is counted; else the seconds to wait. It may wait for a file."""
        from filelock import FileLock

        with self._lock:
            if self._folder:
                path = self._folder / f"{service}-requests-v1.json"
                with suppress(OSError):
                    self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                    with FileLock(path.with_suffix(".lock"), timeout=_LOCK_SECONDS):
                        return self._take_shared(service, per_minute, path)
            return self._take(service, per_minute)

    def _take_shared(self, service: str, per_minute: int, path: Path) -> float:
        with suppress(OSError, msgspec.DecodeError):
            self._sent[service] = msgspec.json.decode(path.read_bytes(), type=list[float])
        wait = self._take(service, per_minute)
        with suppress(OSError):
            path.write_bytes(msgspec.json.encode(self._sent[service]))
        return wait

    def _take(self, service: str, per_minute: int) -> float:
        now = time.time()
        sent = self._sent[service] = [moment for moment in self._sent.get(service, ()) if abs(now - moment) < _WINDOW]
        if len(sent) >= per_minute:
            return sent[-per_minute] + _WINDOW - now
        sent.append(now)
        return 0.0
