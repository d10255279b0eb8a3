import pytest

from opendeep.core.protocols import SearchRequest
from opendeep.core.settings import Settings
from opendeep.net.api_client import ApiClient
from opendeep.runtime import bridge
from opendeep.runtime.cache import Cache
from opendeep.runtime.run import Run
from opendeep.sources.pool import SourcePool
from opendeep.sources.registry import build_sources
from tests.sources.stand_ins import KEY, KEYED


class Searcher:
    """A source pool that can be called from a test: `searcher("query", language="de")` gives its SearchResults."""

    def __init__(self, settings, sources):
        self.api_client = ApiClient(endpoints=settings.endpoints, contact=settings.contact)
        cache = Cache(settings.home / "cache", hours=settings.cache_hours, megabytes=10, on_disk=settings.cache)
        self.pool = SourcePool(*build_sources(settings, self.api_client, sources), cache)

    def __call__(self, query="marlow tower", *, run=None, seconds=20, **filters):
        return bridge.wait(self.pool.search(SearchRequest(query=query, **filters), run or Run(), seconds=seconds))

    def hits(self, *arguments, **options):
        results = self(*arguments, **options)
        assert results.failures == ()
        return [hit for ranking in results.rankings for hit in ranking]

    def failure(self, *arguments, **options):
        results = self(*arguments, **options)
        assert not results.answered
        (failure,) = results.failures
        return failure.reason


@pytest.fixture
def searcher(tmp_path):
    """Makes a Searcher. `at` is the loopback site that stands in for every service."""
    made = []

    def make(*sources, at=None, **options):
        if at:
            options.setdefault("searxng_url", at.url)
            options.setdefault("endpoints", dict.fromkeys((*KEYED, "wikipedia", "arxiv"), at.url))
            options = {f"{name}_api_key": KEY for name in KEYED} | options
        made.append(Searcher(Settings(**{"home": tmp_path / "home", "cache": False, **options}), sources))
        return made[-1]

    yield make
    for each in made:
        bridge.wait(each.api_client.aclose())
