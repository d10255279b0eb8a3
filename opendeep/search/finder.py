"""The first half of a search: from a query to the hits of all sources and rewrites."""

import asyncio
from collections.abc import Sequence
from typing import Protocol

import msgspec

from opendeep.core.errors import BudgetError, ModelError, describe
from opendeep.core.evidence import Failure
from opendeep.core.languages import guess_language
from opendeep.core.prompts import Prompts
from opendeep.core.protocols import SearchRequest
from opendeep.core.settings import Settings
from opendeep.core.text import one_line
from opendeep.index.collection import Collection
from opendeep.models.language_model import LanguageModel, Models
from opendeep.ranking.terms import Terms
from opendeep.runtime.run import Run
from opendeep.search.deadline import Deadline
from opendeep.sources.pool import SearchResults, SourcePool

_MAX_QUERY = 300
_TOKENS_A_QUERY = 60
_REWRITES_WHEN_WEAK = 2
_WEAK_COVERAGE = 0.4
_MIN_HITS = 10
_SECONDS_TO_REWRITE = 45
# As shares of the search's time:
_WAITED_BY = 0.2  # for another process that builds the index
_LISTED_BY = 0.5


def terms_of(query: str, samples: Sequence[str], stated_language: str | None = None) -> Terms:
    """Bare keywords do not show their language, so then the text that they found decides."""
    language = guess_language(query) or (stated_language or "").partition("-")[0] or guess_language(" ".join(samples))
    return Terms(query, language or "en")


class HitFinder(Protocol):
    async def find(self, query: str, run: Run, deadline: Deadline) -> SearchResults: ...


class Finder:
    def __init__(
        self,
        settings: Settings,
        pool: SourcePool,
        models: Models,
        prompts: Prompts,
        documents: Collection | None = None,
    ) -> None:
        self._settings, self._pool, self._models, self._prompts = settings, pool, models, prompts
        self._documents = documents

    async def find(self, query: str, run: Run, deadline: Deadline) -> SearchResults:
        if self._documents:
            with deadline.paused():
                await self._documents.update(run, patience=deadline.until(_WAITED_BY))
        count = self._settings.rewrites if self._models.rewrite else 0
        original = asyncio.ensure_future(self._list(query, run, deadline))
        try:
            if count is None:
                count = _REWRITES_WHEN_WEAK if _is_weak(query, await original) else 0
            more = await self._list_rewrites(query, count, run, deadline) if count else []
            listings = [await original, *more]
        finally:
            original.cancel()
        return _joined(listings)

    async def _list(self, query: str, run: Run, deadline: Deadline) -> SearchResults:
        settings = self._settings
        request = SearchRequest(
            query=query,
            count=max(_MIN_HITS, settings.pages),
            include_domains=settings.include_domains,
            exclude_domains=settings.exclude_domains,
            time_range=settings.time_range,
            language=settings.language,
            region=settings.region,
        )
        on_the_web = self._pool.search(request, run, seconds=deadline.until(_LISTED_BY))
        if not self._documents:
            return await on_the_web
        in_documents = self._documents.search(terms_of(query, [], settings.language), query, settings.pages, run)
        return _joined(await asyncio.gather(in_documents, on_the_web))

    async def _list_rewrites(self, query: str, count: int, run: Run, deadline: Deadline) -> list[SearchResults]:
        assert self._models.rewrite
        try:
            with deadline.paused():  # a slow model must not cost the pages their time
                async with asyncio.timeout(_SECONDS_TO_REWRITE):
                    queries = await rewrite(query, count, self._models.rewrite, self._prompts, run)
        except (ModelError, BudgetError, TimeoutError) as error:
            cause = "timed out" if isinstance(error, TimeoutError) else describe(error).rstrip(".")
            failure = Failure(where="rewrite", reason=f"only the original query was searched; {cause}")
            return [SearchResults(rankings=(), failures=(run.report(failure),), answered=False)]
        run.emit("rewrite", "; ".join(queries), queries=queries)
        return await asyncio.gather(*(self._list(other, run, deadline) for other in queries))


def _joined(listings: Sequence[SearchResults]) -> SearchResults:
    return SearchResults(
        rankings=tuple(ranking for listing in listings for ranking in listing.rankings),
        failures=tuple(dict.fromkeys(failure for listing in listings for failure in listing.failures)),
        answered=any(listing.answered for listing in listings),
    )


def _is_weak(query: str, listing: SearchResults) -> bool:
    """An outage is not weak: other words would not mend it."""
    shown = [f"{hit.title} {hit.snippet}" for ranking in listing.rankings for hit in ranking]
    return listing.answered and terms_of(query, shown).best_coverage(shown) < _WEAK_COVERAGE


class _Rewrites(msgspec.Struct):
    queries: list[str]


async def rewrite(query: str, count: int, model: LanguageModel, prompts: Prompts, run: Run) -> list[str]:
    """Up to `count` queries that differ from the original and from each other."""
    prompt = prompts.render("rewrite", "ask", query=query, count=count, today=run.today.isoformat())
    reply = await model.complete_json(
        run,
        [{"role": "user", "content": prompt}],
        _Rewrites,
        default=_Rewrites([]),
        max_tokens=_TOKENS_A_QUERY * count,
    )
    if not reply.queries:
        raise ModelError("the model's reply held no queries")
    distinct = {line.casefold(): line for line in map(one_line, reply.queries) if 0 < len(line) <= _MAX_QUERY}
    distinct.pop(query.casefold(), None)
    return list(distinct.values())[:count]
