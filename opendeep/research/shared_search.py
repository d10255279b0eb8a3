"""The search pipeline as researchers share it: each query is searched once, and each page is read once."""

from dataclasses import replace

from opendeep.agents.state import AgentDeps, AgentState
from opendeep.core.documents import Document
from opendeep.core.errors import out_of_budget
from opendeep.core.evidence import Evidence, Failure, Hit
from opendeep.core.messages import Message
from opendeep.core.text import count_tokens
from opendeep.core.urls import in_domains, page_key
from opendeep.research.profiles import Profile
from opendeep.runtime.run import Run
from opendeep.runtime.single_flight import SingleFlight
from opendeep.search.narrowing import NO_NARROWING, Narrowing
from opendeep.search.pipeline import DocumentReader, SearchFilter, SearchPipeline, checked_query
from opendeep.search.render import CitationRegistry, render
from opendeep.sources.dates import range_start
from opendeep.sources.hits import PaperHit
from opendeep.sources.pool import SearchResults

_MAX_SEARCHES = 2000
_MAX_PAGES = 200  # kept in memory; the cache on disk has the rest
_MAX_AUTHORS = 3


class SharedSearch:
    def __init__(self, pipeline: SearchPipeline, profile: Profile, tokens: int, time_range: str | None) -> None:
        pipeline = pipeline.with_filter(_ProfileFilter(profile.preferred_domains))
        self.pipeline = replace(pipeline, page_reader=_ReadOnce(pipeline.page_reader))
        self.queries: list[str] = []
        self._dated, self._time_range = profile.dated, time_range
        self._tokens = tokens
        self._searches: SingleFlight[Evidence] = SingleFlight(_MAX_SEARCHES, keep=lambda evidence: not evidence.outage)

    async def search(self, query: str, payer: Run, branch: str, narrowing: Narrowing = NO_NARROWING) -> Evidence:
        """Any branch may ask first, so the journal keys a search by its query alone and `payer` is charged."""
        key = " ".join(query.casefold().rstrip("?？").split()) + str(narrowing or "")

        async def search() -> Evidence:
            run = payer.common(f"search {key}")
            run.branch = branch
            wording = run.decide("wording", lambda: query, str)
            evidence = await self.pipeline.search(wording, run, max_tokens=self._tokens, narrowing=narrowing)
            self.queries.append(wording)
            return self._recent(evidence, run) if self._dated else evidence

        return await self._searches.get(key, search)

    def _recent(self, evidence: Evidence, run: Run) -> Evidence:
        """Sources filter by the date of a hit, and many pages show theirs only once they are read."""
        first_day = range_start(self._time_range, run.today).isoformat() if self._time_range else ""
        recent = [passage for passage in evidence.passages if not passage.date or passage.date >= first_day]
        old = len({passage.url for passage in evidence.passages}) - len({passage.url for passage in recent})
        dropped = [Failure(where="dates", reason=Message("search.old_pages", count=old, day=first_day))] if old else []
        dated = [passage for passage in recent if passage.date]
        return replace(evidence, passages=tuple(dated or recent), failures=(*evidence.failures, *dropped))


class BranchState(AgentState):
    """A researcher's state. A search counts against its limit even if another branch made it."""

    def __init__(self, question: str, run: Run, deps: AgentDeps, shared: SharedSearch, payer: Run) -> None:
        super().__init__(question, run, replace(deps, search=shared.pipeline))
        self._shared, self._payer, self._searches_left = shared, payer, run.meter.budget.searches

    async def find_evidence(self, query: str, run: Run, tokens: int, narrowing: Narrowing) -> Evidence:
        query = checked_query(query)
        if self._searches_left is not None:
            if self._searches_left < 1:
                raise out_of_budget("searches")
            self._searches_left -= 1
        evidence = await self._shared.search(query, self._payer, run.branch, narrowing)
        while len(evidence.passages) > 1 and count_tokens(render(evidence, CitationRegistry())) > tokens:
            weakest = min(evidence.passages, key=lambda passage: passage.score)
            evidence = replace(evidence, passages=tuple(p for p in evidence.passages if p is not weakest))
        return evidence


class _ReadOnce:
    def __init__(self, page_reader: DocumentReader) -> None:
        self._page_reader = page_reader
        self._pages: SingleFlight[Document] = SingleFlight(_MAX_PAGES)

    def is_wiki(self, url: str) -> bool:
        return self._page_reader.is_wiki(url)

    async def read(self, url: str, run: Run, *, seconds: float) -> Document:
        return await self._pages.get(page_key(url), lambda: self._page_reader.read(url, run, seconds=seconds))


class _ProfileFilter(SearchFilter):
    def __init__(self, preferred_domains: tuple[str, ...]) -> None:
        self._domains = preferred_domains

    def hits(self, results: SearchResults, run: Run) -> SearchResults:
        """Hits from the preferred domains make one more ranking, which lifts them when all are fused."""
        rankings = [tuple(map(_with_reference, ranking)) for ranking in results.rankings]
        preferred = tuple(hit for ranking in rankings for hit in ranking if in_domains(hit.url, self._domains))
        return replace(results, rankings=(*rankings, preferred) if preferred else tuple(rankings))


def _with_reference(hit: Hit) -> Hit:
    """A paper's title becomes its reference, and so reaches the writer, the citation check and the sources."""
    if not (isinstance(hit, PaperHit) and hit.authors and hit.identifier):
        return hit
    authors = ", ".join(hit.authors[:_MAX_AUTHORS]) + (" et al." if hit.authors[_MAX_AUTHORS:] else "")
    return replace(hit, title=f"{authors} ({(hit.date or 'n.d.')[:4]}). {hit.title.rstrip('.')}. {hit.identifier}")
