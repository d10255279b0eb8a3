"""What `.gitignore` and `.ignore` files leave out."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from opendeep.core.text import decode_text

IGNORE_FILES = (".gitignore", ".ignore")  # the later one has the last word
_MAX_BYTES = 1_000_000
_MAX_CACHED_PATHS = 200_000

_Patterns = Callable[[str], bool | None]  # whether a path is ignored; None if no pattern speaks of it


@lru_cache(256)
def _patterns(data: bytes) -> _Patterns:
    """Caches its verdicts, since a folder is checked before every search."""
    spec = GitIgnoreSpec.from_lines(_valid_lines(decode_text(data)))
    return lru_cache(_MAX_CACHED_PATHS)(lambda path: spec.check_file(path).include)


def _valid_lines(text: str) -> Iterator[str]:
    """Git skips an invalid pattern."""
    for line in text.splitlines():
        with suppress(Exception):  # pathspec raises its own errors and those of `re`
            GitIgnoreSpec.from_lines([line])
            yield line


class IgnoreRules(NamedTuple):
    """The patterns in force in one folder, innermost first, each with the path from its own folder to this one."""

    layers: tuple[tuple[_Patterns, str], ...] = ()

    def ignores(self, name: str) -> bool:
        """A folder's name ends in a slash."""
        for patterns, way in self.layers:
            if (verdict := patterns(way + name)) is not None:
                return verdict
        return False

    def entering(self, name: str) -> "IgnoreRules":
        return IgnoreRules(tuple((patterns, f"{way}{name}/") for patterns, way in self.layers))

    def with_those_of(self, folder: Path) -> "IgnoreRules":
        """Raises OSError if they cannot be read: going on without them could index what is meant to be private."""
        layers = self.layers
        for path in (folder / name for name in IGNORE_FILES):
            if path.is_file() and not path.is_symlink():
                with path.open("rb") as file:
                    layers = ((_patterns(file.read(_MAX_BYTES)), ""), *layers)
        return IgnoreRules(layers)


def rules_above(root: Path) -> IgnoreRules:
    """Those of the repository that the folder lies in, unless they leave out the very folder that was asked for."""
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), root)
    rules, folder = IgnoreRules(), top
    for name in root.relative_to(top).parts:
        rules = rules.with_those_of(folder)
        rules = IgnoreRules() if rules.ignores(f"{name}/") else rules.entering(name)
        folder /= name
    return rules
