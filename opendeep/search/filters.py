"""The hook by which a caller narrows or changes what a search pipeline finds."""

from opendeep.core.evidence import Passage
from opendeep.core.messages import Message
from opendeep.runtime.run import Run
from opendeep.sources.pool import SearchResults


class SearchFilter:
    """Lets everything pass. Override what you need, and add it with `SearchPipeline.with_filter`."""

    def hits(self, results: SearchResults, run: Run) -> SearchResults:
        """Sees the sources' results before they are fused and read."""
        return results

    def passages(self, passages: tuple[Passage, ...], run: Run) -> tuple[Passage, ...]:
        """Sees the passages of every search, page and table, also when they are replayed from the journal."""
        return passages

    def refusal(self, url: str, run: Run) -> Message | None:
        """Why `read` and `tables` must not return this page. Asked before reading, and again after `passages`."""
        return None
