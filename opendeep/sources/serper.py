"""Serper: Google's results."""

import httpx

from opendeep.core.evidence import Hit
from opendeep.core.protocols import SearchRequest
from opendeep.net.api_client import OUT_OF_CREDIT, Service, error_detail
from opendeep.sources import google
from opendeep.sources.base import HttpSource, unless_error


def _explain(response: httpx.Response) -> str | None:
    return OUT_OF_CREDIT if response.status_code == 400 and "credit" in error_detail(response).lower() else None


class Serper(HttpSource):
    service = Service("serper", "https://google.serper.dev", "SERPER_API_KEY", explain=_explain)

    async def search(self, request: SearchRequest) -> list[Hit]:
        body = {**google.options(request), "num": min(request.count, 100)}
        reply = await self._post("/search", body, {"X-API-KEY": self._key})
        hits = google.page_hits(
            request,
            answer=reply["answerBox"],
            graph=reply["knowledgeGraph"],
            facts=reply["knowledgeGraph"]["attributes"].items(),
            organic=reply["organic"],
            stories=reply["topStories"],
        )
        return unless_error(hits, reply)
