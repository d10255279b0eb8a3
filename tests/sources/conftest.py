import pytest

from opendeep.core.protocols import SearchRequest
from opendeep.core.settings import Settings
from opendeep.net.api_client import ApiClient
from opendeep.runtime import bridge
from opendeep.runtime.cache import Cache
from opendeep.runtime.run import Run
from opendeep.sources.pool import SourcePool
from tests.sources.stand_ins import KEY, KEYED


class Searcher:
    """A roster that can be called from a test: `searcher("query", language="de")` gives its Listing."""

    def __init__(self, settings, sources):
        self.api_client = ApiClient(endpoints=settings.endpoints, contact=settings.contact)
        self.pool = SourcePool(
            settings,
            self.api_client,
            Cache(
                settings.home / "cache",
                hours=settings.cache_hours,
                megabytes=settings.cache_megabytes,
                on_disk=settings.cache,
            ),
            sources,
        )

    def __call__(self, query="marlow tower", *, run=None, seconds=20, **filters):
        return bridge.wait(self.pool.search(SearchRequest(query=query, **filters), run or Run(), seconds=seconds))

    def hits(self, *arguments, **options):
        listing = self(*arguments, **options)
        assert listing.failures == ()
        return [hit for ranking in listing.rankings for hit in ranking]

    def failure(self, *arguments, **options):
        listing = self(*arguments, **options)
        assert not listing.answered
        (failure,) = listing.failures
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
