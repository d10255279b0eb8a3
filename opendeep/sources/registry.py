"""Finds a source by its name: built in, or installed by another package."""

import difflib
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from opendeep.core.errors import UsageError, describe
from opendeep.core.protocols import Source
from opendeep.core.settings import Settings, key_of, variable_of
from opendeep.net.api_client import ApiClient
from opendeep.sources.arxiv import Arxiv
from opendeep.sources.base import HttpSource
from opendeep.sources.bocha import Bocha
from opendeep.sources.brave import Brave
from opendeep.sources.ddgs import Ddgs
from opendeep.sources.exa import Exa
from opendeep.sources.hackernews import HackerNews
from opendeep.sources.nvd import Nvd
from opendeep.sources.openalex import OpenAlex
from opendeep.sources.osv import Osv
from opendeep.sources.pubmed import PubMed
from opendeep.sources.searxng import Searxng
from opendeep.sources.serpapi import Serpapi
from opendeep.sources.serper import Serper
from opendeep.sources.stackexchange import StackExchange
from opendeep.sources.tavily import Tavily
from opendeep.sources.wikipedia import Wikipedia

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

_ENTRY_POINT_GROUP = "opendeep.sources"
_BUILT_IN: tuple[type[HttpSource], ...] = (
    Wikipedia,
    Searxng,
    Serper,
    Brave,
    Tavily,
    Exa,
    Serpapi,
    Bocha,
    Arxiv,
    OpenAlex,
    PubMed,
    HackerNews,
    StackExchange,
    Nvd,
    Osv,
)
_HTTP_SOURCES = {source.service.name: source for source in _BUILT_IN}
# The others search the whole web.
SINGLE_SITE_SOURCES = frozenset(
    source.service.name for source in (Wikipedia, Arxiv, OpenAlex, PubMed, HackerNews, StackExchange, Nvd, Osv)
)
_OTHER_ENDPOINTS = ("jina-reader", "firecrawl", "wolfram")


def source_names() -> tuple[str, ...]:
    """The built-in sources, then those that other packages have installed."""
    return tuple(dict.fromkeys([Ddgs.name, *_HTTP_SOURCES, *_installed()]))


def missing_variable(name: str, settings: Settings) -> str | None:
    """The variable that must be set before this source can work, if there is one."""
    source = _HTTP_SOURCES.get(name)
    if source is Searxng and not settings.searxng_url:
        return variable_of("searxng_url")
    if source and not source.key_is_optional and not _key(source, settings):
        return source.service.key_variable
    return None


def build_sources(
    settings: Settings, api_client: ApiClient, given: Sequence[str | Source] | None = None
) -> tuple[list[Source], list[Source]]:
    """The sources and their fallbacks. `given` replaces the sources that the settings name."""
    _check_endpoints(settings.endpoints)
    sources = [_build(wanted, settings, api_client) for wanted in (settings.sources if given is None else given)]
    if sources:
        return sources, [_build(name, settings, api_client) for name in settings.fallback_sources]
    if not settings.docs:
        raise UsageError(f"No source is named: choose from {', '.join(source_names())}.")
    return [], []  # the user's documents are searched alone, with nothing to fall back on


def _build(wanted: str | Source, settings: Settings, api_client: ApiClient) -> Source:
    if not isinstance(wanted, str):
        return _checked(wanted)
    name = wanted.strip().lower()
    if variable := missing_variable(name, settings):
        raise UsageError(f"The source {name} needs {variable}: set it, or choose another source.")
    if name == Ddgs.name:
        return Ddgs()
    if name == Searxng.service.name:
        return Searxng(api_client, _key(Searxng, settings), settings.searxng_url or "")
    if source := _HTTP_SOURCES.get(name):
        return source(api_client, _key(source, settings))
    if entry_point := _installed().get(name):
        try:
            loaded = entry_point.load()
            return _checked(loaded() if callable(loaded) else loaded)
        except Exception as problem:
            raise UsageError(
                f"Cannot load the source {name} from {entry_point.value}: {describe(problem)}"
            ) from problem
    raise UsageError(f"Unknown source {wanted!r}: {_hint(name, source_names())}")


def _key(source: type[HttpSource], settings: Settings) -> str:
    variable = source.service.key_variable
    return (variable and key_of(variable, settings)) or ""


def _check_endpoints(endpoints: Collection[str]) -> None:
    """A misspelt name would send the key and the queries to the public service silently."""
    known = (*_HTTP_SOURCES, *_OTHER_ENDPOINTS)
    for name in endpoints:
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
