"""Finds a source by its name: built in, or installed by another package."""

import difflib
from collections.abc import Collection
from typing import TYPE_CHECKING

from opendeep.core.errors import UsageError, describe
from opendeep.core.protocols import Source
from opendeep.core.settings import Settings, variable_of
from opendeep.net.api_client import ApiClient
from opendeep.sources.arxiv import Arxiv
from opendeep.sources.base import HttpSource
from opendeep.sources.bocha import Bocha
from opendeep.sources.brave import Brave
from opendeep.sources.ddgs import Ddgs
from opendeep.sources.exa import Exa
from opendeep.sources.nvd import Nvd
from opendeep.sources.osv import Osv
from opendeep.sources.searxng import Searxng
from opendeep.sources.serpapi import Serpapi
from opendeep.sources.serper import Serper
from opendeep.sources.tavily import Tavily
from opendeep.sources.wikipedia import Wikipedia

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

_ENTRY_POINT_GROUP = "opendeep.sources"
_HTTP_SOURCES: dict[str, type[HttpSource]] = {
    "wikipedia": Wikipedia,
    "searxng": Searxng,
    "serper": Serper,
    "brave": Brave,
    "tavily": Tavily,
    "exa": Exa,
    "serpapi": Serpapi,
    "bocha": Bocha,
    "arxiv": Arxiv,
    "nvd": Nvd,
    "osv": Osv,
}
_OTHER_ENDPOINTS = ("jina-reader", "firecrawl", "wolfram")


def source_names() -> tuple[str, ...]:
    """The built-in sources, then those that other packages have installed."""
    return tuple(dict.fromkeys([Ddgs.name, *_HTTP_SOURCES, *_installed()]))


def requirements(name: str) -> tuple[str, ...]:
    """The settings that a source cannot work without."""
    if name == "searxng":
        return ("searxng_url",)
    key_setting = _HTTP_SOURCES[name].key_setting if name in _HTTP_SOURCES else None
    return (key_setting,) if key_setting else ()


def build_source(wanted: str | Source, settings: Settings, api_client: ApiClient) -> Source:
    if not isinstance(wanted, str):
        return _checked(wanted)
    name = wanted.strip().lower()
    for setting in requirements(name):
        if not getattr(settings, setting):
            raise UsageError(f"The source {name} needs {variable_of(setting)}: set it, or choose another source.")
    if name == Ddgs.name:
        return Ddgs()
    if name in _HTTP_SOURCES:
        return _HTTP_SOURCES[name](settings, api_client)
    if entry_point := _installed().get(name):
        try:
            loaded = entry_point.load()
            return _checked(loaded() if callable(loaded) else loaded)
        except Exception as problem:
            raise UsageError(
                f"Cannot load the source {name} from {entry_point.value}: {describe(problem)}"
            ) from problem
    raise UsageError(f"Unknown source {wanted!r}: {_hint(name, source_names())}")


def check_endpoints(settings: Settings) -> None:
    """A misspelt name would send the key and the queries to the public service without a word."""
    known = (*_HTTP_SOURCES, *_OTHER_ENDPOINTS)
    for name in settings.endpoints:
        if name not in known:
            raise UsageError(
                f"Unknown service {name!r} in endpoints ({variable_of('endpoints')}): {_hint(name, known)}"
            )


def _hint(name: str, known: Collection[str]) -> str:
    guess = "".join(f"did you mean {close}? " for close in difflib.get_close_matches(name, known, n=1))
    return f"{guess}{'Choose' if guess else 'choose'} from {', '.join(known)}."


def _checked(source: object) -> Source:
    if isinstance(source, type):
        raise UsageError(f"A source must be an object, not a class: pass {source.__name__}().")
    if not (isinstance(source, Source) and isinstance(source.name, str) and source.name and callable(source.search)):
        raise UsageError(
            f"A {type(source).__name__} is not a source: it needs a `name` and an async `search(request)`."
        )
    return source


def _installed() -> dict[str, "EntryPoint"]:
    from importlib.metadata import entry_points  # reads every installed package's metadata

    return {entry_point.name.lower(): entry_point for entry_point in entry_points(group=_ENTRY_POINT_GROUP)}
