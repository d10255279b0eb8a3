"""Writes a file under the home so that a crash leaves the earlier one as it was."""

from pathlib import Path

from opendeep.core.errors import StorageError


def write_atomically(path: Path, content: bytes, *, draft_name: str = ".draft", folder_mode: int = 0o700) -> None:
    """Writers that may share a folder at one time each need a `draft_name` of their own."""
    draft = path.with_name(draft_name)
    try:
        path.parent.mkdir(mode=folder_mode, parents=True, exist_ok=True)
        draft.write_bytes(content)
        draft.replace(path)
    except OSError as problem:
        raise unwritable(path, problem) from None


def unwritable(path: Path, problem: OSError) -> StorageError:
    return StorageError(f"Cannot write {path}: {problem.strerror}. Set OPENDEEP_HOME to a writable folder.")
