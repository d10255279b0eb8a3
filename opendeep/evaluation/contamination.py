"""The search that a system gets for one question: it hides copies of the benchmark, and notes all that it gives."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Any

from opendeep.core.errors import ReadError
from opendeep.core.evidence import Evidence, Failure, Hit, Passage
from opendeep.core.urls import page_key
from opendeep.evaluation.records import Question
from opendeep.runtime.run import Run
from opendeep.search.deadline import Deadline
from opendeep.search.finder import HitFinder
from opendeep.search.page_tables import PageTables
from opendeep.search.pipeline import SearchPipeline
from opendeep.sources.pool import SearchResults

_BLOCKED = "the page is blocked, as it may hold the benchmark's answers"
_MIN_TELLING_WORDS = 12  # an honest page may well ask a shorter question in the same words
_MAX_PAGES = 30


class ContaminationFilter:
    """Knows a copy by its address, or by its quoting the whole question."""

    def __init__(self, patterns: Sequence[str], question: str) -> None:
        self._patterns = patterns
        words = _words(question)
        self._quotation = words if patterns and words.count(" ") + 1 >= _MIN_TELLING_WORDS else None
        self._caught: set[str] = set()

    def blocks(self, url: str, text: str, run: Run) -> bool:
        key = page_key(url).lower()
        if key not in self._caught and (
            any(fnmatchcase(key, pattern.lower()) for pattern in self._patterns)
            or (self._quotation and self._quotation in _words(text))
        ):
            self._caught.add(key)
            run.emit("blocked", url)
        return key in self._caught

    def passed(self, passages: Sequence[Passage], run: Run) -> tuple[Passage, ...]:
        """One passage that gives a page away takes the others with it."""
        blocked = {passage.url for passage in passages if self.blocks(passage.url, passage.text, run)}
        return tuple(passage for passage in passages if passage.url not in blocked)


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


@dataclass(frozen=True)
class _ScreenedFinder:
    finder: HitFinder
    screen: ContaminationFilter

    async def find(self, query: str, run: Run, deadline: Deadline) -> SearchResults:
        listing = await self.finder.find(query, run, deadline)
        rankings = tuple(
            tuple(hit for hit in ranking if not self.screen.blocks(hit.url, _shown_of(hit), run))
            for ranking in listing.rankings
        )
        return replace(listing, rankings=rankings)


def _shown_of(hit: Hit) -> str:
    return f"{hit.title} {hit.snippet} {hit.text or ''}"


@dataclass(frozen=True)
class _GoldFinder:
    urls: tuple[str, ...]

    async def find(self, query: str, run: Run, deadline: Deadline) -> SearchResults:
        return SearchResults(rankings=(tuple(Hit(url=url) for url in self.urls),), failures=(), answered=True)


@dataclass(frozen=True)
class ScreenedSearch(SearchPipeline):
    screen: ContaminationFilter
    given: dict[str, Passage] = field(default_factory=dict)

    async def search(self, query: str, run: Run, *, max_tokens: int | None = None) -> Evidence:
        evidence = await super().search(query, run, max_tokens=max_tokens)
        return replace(evidence, passages=self._give(evidence.passages, run))

    async def read(self, url: str, goal: str, run: Run, *, max_tokens: int | None = None) -> Evidence:
        if not self.screen.blocks(url, "", run):
            evidence = await super().read(url, goal, run, max_tokens=max_tokens)
            if self._give(evidence.passages, run) == evidence.passages:
                return evidence
        return Evidence(query=goal, failures=(Failure(where=url, reason=_BLOCKED),))

    async def tables(self, url: str, run: Run) -> PageTables:
        if not self.screen.blocks(url, "", run):
            tables = await super().tables(url, run)
            if self._give(tables.passages, run) == tables.passages:
                return tables
        raise ReadError(_BLOCKED)

    def _give(self, passages: Sequence[Passage], run: Run) -> tuple[Passage, ...]:
        passed = self.screen.passed(passages, run)
        self.given.update((passage.id, passage) for passage in passed)
        return passed


def search_for(
    question: Question, pipeline: SearchPipeline, *, blocked: Sequence[str], gold_pages: bool
) -> ScreenedSearch:
    """With `gold_pages`, no source is asked: whatever the query, those pages are read and ranked for it."""
    screen, settings, finder = ContaminationFilter(blocked, question.text), pipeline.settings, pipeline.finder
    if gold_pages:
        settings = replace(settings, mode="pro", pages=min(len(question.gold_urls), _MAX_PAGES))
        finder = _GoldFinder(question.gold_urls)
    changed: dict[str, Any] = {"settings": settings, "finder": _ScreenedFinder(finder, screen), "screen": screen}
    return ScreenedSearch(**(vars(pipeline) | changed))
