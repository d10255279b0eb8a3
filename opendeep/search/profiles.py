"""Profiles: data files that choose the sources, domains and dates of searches, and a report's outline."""

import difflib
import re
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import msgspec

from opendeep.core.errors import UsageError
from opendeep.core.prompts import shipped_folder
from opendeep.core.protocols import Source
from opendeep.core.settings import Settings, validators
from opendeep.core.text import decode_text
from opendeep.sources.registry import SINGLE_SITE_SOURCES

VERSION = 1
CONFIGURED = "configured"  # among a profile's sources, stands for those that the settings name

_ENDINGS = (".yaml", ".yml")
_TAB_INDENT = re.compile(r"^[ \t]+", re.MULTILINE)  # which YAML forbids
_MAX_BYTES = 100_000
_MAX_SECTIONS = 12


class Heading(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    heading: str
    about: str = ""


class Profile(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    version: int = VERSION
    description: str = ""
    sources: tuple[str, ...] = (CONFIGURED,)
    sites: tuple[str, ...] = ()  # the configured sources search only these
    preferred_domains: tuple[str, ...] = ()
    time_range: Literal["day", "week", "month", "year"] | None = None
    dated: bool = False  # undated pages are used only when a search finds no dated one
    search_seconds: float | None = None  # at least, for slow sources
    read_only: bool = False  # researchers get no interpreter and no MCP tools
    guidance: str = ""  # for the planner, the researchers and the writer
    outline: tuple[Heading, ...] = ()
    notice: str = ""  # goes into the report's notes

    def for_searching(self, settings: Settings) -> Settings:
        """The user's own time range wins."""
        return replace(
            settings,
            sources=tuple(map(str, self.sources_from(settings.sources))),
            time_range=settings.time_range or self.time_range,
            search_seconds=max(settings.search_seconds, self.search_seconds or 0),
        )

    def for_research(self, settings: Settings) -> Settings:
        """Researchers reword their own queries, so rewriting is off unless set."""
        return replace(
            settings,
            rewrites=settings.rewrites or 0,
            agent="react" if self.read_only else settings.agent,
            mcp_servers=None if self.read_only else settings.mcp_servers,
        )

    def sources_from(self, configured: tuple[str | Source, ...]) -> tuple[str | Source, ...]:
        if not configured:  # the user's documents are searched alone
            return ()
        if self.sites:
            configured = tuple(source for source in configured if _name(source) not in SINGLE_SITE_SOURCES)
        named = [source for name in self.sources for source in (configured if name == CONFIGURED else (name,))]
        if self.sites and not named:
            raise UsageError("This profile needs a source that searches the whole web, such as ddgs or searxng.")
        return tuple({_name(source): source for source in named}.values())

    def sites_of(self, source: str) -> tuple[str, ...]:
        return () if source in self.sources else self.sites


def _name(source: str | Source) -> str:
    return source.lower() if isinstance(source, str) else source.name


def name_or_file(wanted: str) -> str | Path:
    """For the user's own flags and settings, where a suffix or a slash means a file."""
    return Path(wanted) if Path(wanted).suffix or Path(wanted).name != wanted else wanted


def load_profile(wanted: str | Path, home: Path) -> Profile:
    """Text is only ever a name, so a server can pass on what its visitors send."""
    if isinstance(wanted, Path):
        return _read(wanted.expanduser())
    files = profile_files(home)
    if not isinstance(wanted, str) or (name := wanted.strip().lower()) not in files:
        raise UsageError(
            f"Unknown profile {wanted!r}: choose from {', '.join(files)}, or add one to {home / 'profiles'}."
        )
    return _read(files[name])


def profile_files(home: Path) -> dict[str, Path]:
    """By name. The user's own take the place of those that ship."""
    folders = (shipped_folder("prompts") / "profiles", home / "profiles")
    paths = (path for folder in folders for path in sorted(folder.glob("[!.]*")))
    return {path.stem.lower(): path for path in paths if path.suffix.lower() in _ENDINGS}


def _read(path: Path) -> Profile:
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_BYTES + 1)
    except OSError as problem:
        raise UsageError(f"Cannot read the profile {path}: {problem.strerror}.") from None
    try:
        if len(data) > _MAX_BYTES:
            raise ValueError(f"it is over {_MAX_BYTES:,} bytes")
        return _profile(_entries(decode_text(data)))
    except (ValueError, RecursionError) as problem:
        raise UsageError(f"The profile {path} cannot be used: {str(problem).rstrip('.')}.") from None


def _entries(text: str) -> dict[str, Any]:
    """Every value stays text until its field is known, so a heading may be `2024` or `No`."""
    import yaml

    text = _TAB_INDENT.sub(lambda indent: indent[0].expandtabs(2), text.replace("\xa0", " ").rstrip("\x1a"))
    try:
        loader = yaml.BaseLoader(text)
        document = loader.get_single_node()
        entries = loader.construct_document(document) if document else None
    except yaml.YAMLError as problem:
        raise ValueError(f"it is not valid YAML: {problem}") from None
    if not isinstance(entries, dict) or not document:
        raise ValueError("it must hold `name: value` entries")
    names = [key.value.strip().lower().replace("-", "_").replace(" ", "_") for key, _ in document.value]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise ValueError(f"the entry {twice!r} stands there twice")
    return {name: value for name, value in zip(names, entries.values(), strict=True) if value not in ("", "null", "~")}


def _profile(entries: dict[str, Any]) -> Profile:
    if (version := entries.get("version", str(VERSION))) not in (str(VERSION), f"{VERSION}.0"):
        raise ValueError(f"it has version {version!r:.20}, and this release reads {VERSION}: upgrade opendeep")
    checks = {
        "version": lambda _: VERSION,
        "sources": validators.list_of(str.lower),
        "sites": validators.list_of(validators.domain),
        "preferred_domains": validators.list_of(validators.domain),
        "time_range": validators.one_of("day", "week", "month", "year"),
        "dated": validators.switch,
        "search_seconds": validators.positive,
        "read_only": validators.switch,
        "outline": _outline,
    }
    values = {}
    for name, value in entries.items():
        if name not in Profile.__struct_fields__:
            close = difflib.get_close_matches(name, Profile.__struct_fields__, n=1)
            raise ValueError(f"unknown entry {name!r}: use {', '.join(close or Profile.__struct_fields__)}")
        try:
            values[name] = checks.get(name, validators.text)(_flat(value) if name != "outline" else value)
        except ValueError as problem:
            raise ValueError(f"in {name}: {problem}") from None
    return msgspec.convert(values, Profile)


def _flat(value: Any) -> Any:
    """YAML's aliases can nest a list far beyond the file's size, so a deeper one is never looked into."""
    if isinstance(value, dict) or (isinstance(value, list) and not all(isinstance(item, str) for item in value)):
        raise ValueError("expected text or a list of texts")
    return value


def _outline(value: Any) -> tuple[Heading, ...]:
    if not isinstance(value, list) or len(value) > _MAX_SECTIONS:
        raise ValueError(f"expected a list of at most {_MAX_SECTIONS} headings")
    headings = tuple(Heading(item) if isinstance(item, str) else msgspec.convert(item, Heading) for item in value)
    if not all(entry.heading.strip() for entry in headings):
        raise ValueError("a heading is empty")
    return headings
