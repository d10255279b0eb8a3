"""Carries what sources know of scholarly papers to the passages, and marks the papers that were retracted."""

from collections.abc import Iterable
from dataclasses import replace

from opendeep.core.evidence import RETRACTED_MARK, Hit, Paper, Passage
from opendeep.core.urls import page_key
from opendeep.sources.hits import PaperHit
from opendeep.sources.pool import SearchResults


class Papers:
    def __init__(self, results: SearchResults) -> None:
        """One source's word that a paper was retracted holds for it from every source."""
        hits = [hit for ranking in results.rankings for hit in ranking if isinstance(hit, PaperHit)]
        retracted = {hit.identifier.lower() for hit in hits if hit.retracted}
        self._by_page = {
            page_key(hit.url): Paper(
                title=hit.title,
                authors=hit.authors,
                year=hit.year or (hit.date or "")[:4],
                venue=hit.venue,
                identifier=hit.identifier,
                retracted=hit.identifier.lower() in retracted,
            )
            for hit in hits
        }

    def marked(self, hit: Hit) -> Hit:
        """In the title, which models and readers see wherever the paper is named."""
        paper = self._by_page.get(page_key(hit.url)) if self._by_page else None
        return replace(hit, title=f"{RETRACTED_MARK} {hit.title}") if paper and paper.retracted else hit

    def attached(self, passages: Iterable[Passage]) -> tuple[Passage, ...]:
        return tuple(replace(passage, paper=self._by_page.get(page_key(passage.url))) for passage in passages)
