"""The search pipeline as researchers share it: each query is searched once, and each page is read once."""

import re
from dataclasses import replace
from typing import Any, cast

from opendeep.core.documents import Document
from opendeep.core.errors import out_of_budget
from opendeep.core.evidence import Evidence, Failure, Hit
from opendeep.core.text import count_tokens, counted
from opendeep.core.urls import in_domains, page_key
from opendeep.reading.page_reader import PageReader
from opendeep.research.profiles import Profile
from opendeep.runtime.run import Run
from opendeep.runtime.single_flight import SingleFlight
from opendeep.search.deadline import Deadline
from opendeep.search.finder import HitFinder
from opendeep.search.page_tables import PageTables
from opendeep.search.pipeline import SearchPipeline, checked_query
from opendeep.search.render import CitationRegistry, render
from opendeep.sources.dates import range_start
from opendeep.sources.pool import SearchResults

_MAX_SEARCHES = 2000
_MAX_PAGES = 200  # kept in memory; the cache on disk has the rest
_BYLINE = re.compile(
    r"\n\nAuthors: (.+?)(?: and others)?\. Full text: \S+/pdf/(\S+)\Z"
)  # as the arxiv source writes it
_MAX_AUTHORS = 3


class SharedSearch:
    def __init__(self, pipeline: SearchPipeline, profile: Profile, tokens: int) -> None:
        self.pipeline = replace(
            pipeline,
            finder=_ProfiledFinder(pipeline.finder, profile),
            page_reader=cast(PageReader, _ReadOnce(pipeline.page_reader)),
        )
        self.queries: list[str] = []
        self._profile = profile
        self._tokens = tokens
        self._searches: SingleFlight[Evidence] = SingleFlight(_MAX_SEARCHES, keep=lambda evidence: not evidence.outage)

    async def search(self, query: str, payer: Run, branch: str) -> Evidence:
        """Which branch asks first is chance. So the journal knows a search by its query alone, and no branch pays."""
        key = " ".join(query.casefold().rstrip("?？").split())

        async def search() -> Evidence:
            run = payer.common(f"search {key}")
            run.branch = branch
            wording = run.decide("wording", lambda: query, str)
            evidence = await self.pipeline.search(wording, run, max_tokens=self._tokens)
            self.queries.append(wording)
            return self._recent(evidence, run) if self._profile.dated else evidence

        return await self._searches.get(key, search)

    def _recent(self, evidence: Evidence, run: Run) -> Evidence:
        """Sources filter by the date of a hit, and many pages show theirs only once they are read."""
        span = self.pipeline.settings.time_range
        first_day = range_start(span, run.today).isoformat() if span else ""
        recent = [passage for passage in evidence.passages if not passage.date or passage.date >= first_day]
        old = len({passage.url for passage in evidence.passages}) - len({passage.url for passage in recent})
        dropped = [Failure(where="dates", reason=f"left out {counted(old, 'page')} from before {first_day}")] * bool(
            old
        )
        dated = [passage for passage in recent if passage.date]
        return replace(evidence, passages=tuple(dated or recent), failures=(*evidence.failures, *dropped))


class BranchSearch:
    """One branch's way to the shared search. A search counts against its share even if another has made it."""

    def __init__(self, shared: SharedSearch, payer: Run, most: int | None = None) -> None:
        self._shared, self._payer, self._left = shared, payer, most

    @property
    def uses_web(self) -> bool:
        return self._shared.pipeline.uses_web

    async def search(self, query: str, run: Run, *, max_tokens: int | None = None) -> Evidence:
        query = checked_query(query)
        if self._left is not None:
            if self._left < 1:
                raise out_of_budget("searches")
            self._left -= 1
        evidence = await self._shared.search(query, self._payer, run.branch)
        while (
            max_tokens
            and len(evidence.passages) > 1
            and count_tokens(render(evidence, CitationRegistry())) > max_tokens
        ):
            weakest = min(evidence.passages, key=lambda passage: passage.score)
            evidence = replace(evidence, passages=tuple(p for p in evidence.passages if p is not weakest))
        return evidence

    async def read(self, url: str, goal: str, run: Run, *, max_tokens: int | None = None) -> Evidence:
        return await self._shared.pipeline.read(url, goal, run, max_tokens=max_tokens)

    async def tables(self, url: str, run: Run) -> PageTables:
        return await self._shared.pipeline.tables(url, run)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._shared.pipeline, name)


class _ReadOnce:
    def __init__(self, page_reader: PageReader) -> None:
        self._page_reader = page_reader
        self._pages: SingleFlight[Document] = SingleFlight(_MAX_PAGES)

    async def read(self, url: str, run: Run, **options: Any) -> Document:
        return await self._pages.get(page_key(url), lambda: self._page_reader.read(url, run, **options))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._page_reader, name)


class _ProfiledFinder:
    def __init__(self, finder: HitFinder, profile: Profile) -> None:
        self._finder, self._domains = finder, profile.preferred_domains

    async def find(self, query: str, run: Run, deadline: Deadline) -> SearchResults:
        """Hits from the preferred domains make one more ranking, which lifts them when all are fused."""
        listing = await self._finder.find(query, run, deadline)
        rankings = [tuple(map(_with_reference, ranking)) for ranking in listing.rankings]
        preferred = tuple(hit for ranking in rankings for hit in ranking if in_domains(hit.url, self._domains))
        return replace(listing, rankings=(*rankings, preferred) if preferred else tuple(rankings))


def _with_reference(hit: Hit) -> Hit:
    """A paper's title becomes its reference, which so reaches the writer, the citation check and the sources."""
    if not (hit.text and (byline := _BYLINE.search(hit.text[-4000:]))):
        return hit
    authors = byline[1].split(", ")
    named = ", ".join(authors[:_MAX_AUTHORS]) + (" et al." if authors[_MAX_AUTHORS:] else "")
    return replace(hit, title=f"{named} ({(hit.date or 'n.d.')[:4]}). {hit.title.rstrip('.')}. arXiv:{byline[2]}")
