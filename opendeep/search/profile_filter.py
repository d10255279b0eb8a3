"""What a profile does to each search: it lifts its preferred domains, names papers in full and keeps to its dates."""

from dataclasses import replace

from opendeep.core.evidence import Evidence, Failure, Hit
from opendeep.core.messages import Message
from opendeep.core.urls import in_domains
from opendeep.runtime.run import Run
from opendeep.search.pipeline import SearchFilter
from opendeep.search.profiles import Profile
from opendeep.sources.dates import range_start
from opendeep.sources.hits import PaperHit
from opendeep.sources.pool import SearchResults

_MAX_AUTHORS = 3


class ProfileFilter(SearchFilter):
    def __init__(self, profile: Profile, time_range: str | None) -> None:
        self._profile, self._time_range = profile, time_range

    def hits(self, results: SearchResults, run: Run) -> SearchResults:
        """Hits from the preferred domains make one more ranking, which lifts them when all are fused."""
        rankings, domains = (
            [tuple(map(_with_reference, one)) for one in results.rankings],
            self._profile.preferred_domains,
        )
        preferred = tuple(hit for ranking in rankings for hit in ranking if in_domains(hit.url, domains))
        return replace(results, rankings=(*rankings, preferred) if preferred else tuple(rankings))

    def evidence(self, evidence: Evidence, run: Run) -> Evidence:
        """Sources filter by the date of a hit, and many pages show theirs only once they are read."""
        if not self._profile.dated:
            return evidence
        first_day = range_start(self._time_range, run.today).isoformat() if self._time_range else ""
        recent = [passage for passage in evidence.passages if not passage.date or passage.date >= first_day]
        old = len({passage.url for passage in evidence.passages}) - len({passage.url for passage in recent})
        dropped = [Failure(where="dates", reason=Message("search.old_pages", count=old, day=first_day))] if old else []
        dated = [passage for passage in recent if passage.date]
        return replace(evidence, passages=tuple(dated or recent), failures=(*evidence.failures, *dropped))


def _with_reference(hit: Hit) -> Hit:
    """A paper's title becomes its reference, and so reaches the writer, the citation check and the sources."""
    if not (isinstance(hit, PaperHit) and hit.authors and hit.identifier):
        return hit
    authors = ", ".join(hit.authors[:_MAX_AUTHORS]) + (" et al." if hit.authors[_MAX_AUTHORS:] else "")
    year = hit.year or (hit.date or "n.d.")[:4]
    return replace(hit, title=f"{authors} ({year}). {hit.title.rstrip('.')}. {hit.identifier}")
