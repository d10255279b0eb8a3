"""Exa, which searches by meaning and sends each page's text with its results."""

from dataclasses import replace
from datetime import date

from opendeep.core.evidence import Hit
from opendeep.core.protocols import SearchRequest
from opendeep.net.api_client import Service
from opendeep.sources.base import HttpSource, Json, hit_of, unless_error
from opendeep.sources.dates import range_start

_SNIPPET_CHARACTERS = 300


class Exa(HttpSource):
    service = Service("exa", "https://api.exa.ai", "EXA_API_KEY", min_interval=0.1)

    async def search(self, request: SearchRequest) -> list[Hit]:
        since = request.time_range and f"{range_start(request.time_range, date.today())}T00:00:00.000Z"
        # With an include list there is little left to exclude, and the pool does that.
        body = {
            "query": request.query,
            "numResults": min(request.count, 100),
            "contents": {"text": True},
            "includeDomains": request.include_domains,
            "excludeDomains": None if request.include_domains else request.exclude_domains,
            "startPublishedDate": since,
            "userLocation": request.region and request.region.upper(),
        }
        reply = await self._post("/search", body, {"x-api-key": self._key})
        return unless_error([_hit(row) for row in reply["results"]], reply)


def _hit(row: Json) -> Hit:
    hit = hit_of(row, url="url", title="title", date="publishedDate", text="text")
    return replace(hit, snippet=row["text"].text[:_SNIPPET_CHARACTERS])
