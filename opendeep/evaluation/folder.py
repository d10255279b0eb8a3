"""An evaluation's folder. Results and grades are only ever appended; everything else in it is made from them."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec
from filelock import FileLock, Timeout

from opendeep.core.errors import StorageError, UsageError
from opendeep.core.messages import to_json
from opendeep.core.secrets import redact
from opendeep.evaluation.manifest import VERSION, Manifest
from opendeep.evaluation.records import BriefResult, Grade, Key, Result

T = TypeVar("T")

SUMMARY = "summary.json"
TABLE = "results.csv"
REPORT = "report.html"
_MANIFEST = "run.json"
_RESULTS = "results.jsonl"
_GRADES = "grades.jsonl"


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """For the one process that writes. The system frees the lock if that process is killed."""
        self._refuse_other_files()
        lock = FileLock(self.path / ".lock")
        with self._translating_errors():
            self.path.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire(blocking=False)
            except Timeout:
                raise StorageError(f"Another evaluation is writing to {self.path}: wait for it or stop it.") from None
        try:
            for name in (_RESULTS, _GRADES):
                self._drop_torn_line(self.path / name)
            yield
        finally:
            lock.release()

    def has_manifest(self) -> bool:
        return (self.path / _MANIFEST).exists()

    def manifest(self) -> Manifest:
        path = self.path / _MANIFEST
        if not self.has_manifest():
            raise UsageError(f"{self.path} is not the folder of an evaluation: it has no {_MANIFEST}.")
        with self._translating_errors():
            data = path.read_bytes()
        try:
            if msgspec.json.decode(data, type=dict).get("version", 0) > VERSION:
                raise StorageError(f"{path} was written by a later release: upgrade opendeep to open it.")
            return msgspec.json.decode(data, type=Manifest)
        except (ValueError, TypeError) as problem:
            raise StorageError(f"{path} is damaged: {problem}.") from None

    def save_manifest(self, manifest: Manifest) -> None:
        self.write_json(_MANIFEST, manifest)

    def results(self) -> Iterator[Result]:
        return self._read(_RESULTS, Result)

    def brief_results(self) -> Iterator[BriefResult]:
        return self._read(_RESULTS, BriefResult)

    def grades(self, grader: str) -> dict[Key, Grade]:
        """That grader's latest."""
        return {grade.key: grade for grade in self._read(_GRADES, Grade) if grade.grader == grader}

    def recorded_dollars(self) -> float:
        answering = sum(result.usage.dollars or 0 for result in self.brief_results())
        return answering + sum(grade.dollars or 0 for grade in self._read(_GRADES, Grade))

    def append(self, record: Result | Grade) -> None:
        line = redact(to_json(record).decode())
        path = self.path / (_GRADES if isinstance(record, Grade) else _RESULTS)
        with self._translating_errors(), path.open("ab") as file:
            file.write(f"{line}\n".encode())

    def write_json(self, name: str, value: object) -> None:
        self.write(name, [msgspec.json.format(to_json(value)).decode(), "\n"])

    def write(self, name: str, pieces: Iterable[str]) -> None:
        """Whole or not at all."""
        partial = self.path / f".{name}.partial"
        with self._translating_errors():
            with partial.open("w", encoding="utf-8", newline="") as file:
                file.writelines(pieces)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(self.path / name)

    def _read(self, name: str, shape: type[T]) -> Iterator[T]:
        decoder = msgspec.json.Decoder(shape)
        for number, line in enumerate(self._lines(self.path / name), 1):
            try:
                if line.strip():
                    yield decoder.decode(line)
            except ValueError as problem:
                raise StorageError(
                    f"Line {number} of {self.path / name} is damaged ({problem}): delete it to have it done again."
                ) from None

    def _lines(self, path: Path) -> Iterator[bytes]:
        """Without a last line that was cut short, or is still being written."""
        if path.is_file():
            with self._translating_errors(), path.open("rb") as file:
                yield from (line for line in file if line.endswith(b"\n"))

    def _refuse_other_files(self) -> None:
        """Someone's own files may bear the same names."""
        if self.has_manifest():
            self.manifest()
        elif taken := [name for name in (_RESULTS, _GRADES, SUMMARY, TABLE, REPORT) if (self.path / name).exists()]:
            raise UsageError(f"{self.path} has a {taken[0]} but no {_MANIFEST}: name another folder with --out.")

    def _drop_torn_line(self, path: Path) -> None:
        if path.is_file():
            with self._translating_errors():
                os.truncate(path, sum(map(len, self._lines(path))))

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as problem:
            raise StorageError(f"Cannot use {problem.filename or self.path}: {problem.strerror}.") from None
