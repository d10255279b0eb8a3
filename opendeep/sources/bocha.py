"""Bocha, a search service for the Chinese web."""

from opendeep.core.errors import ServiceError
from opendeep.core.evidence import Hit
from opendeep.core.messages import Message
from opendeep.core.protocols import SearchRequest
from opendeep.net.api_client import OUT_OF_CREDIT, Service, bearer, by_status
from opendeep.sources.base import HttpSource, Json, unless_error

_MAX_DOMAINS = 20


class Bocha(HttpSource):
    service = Service("bocha", "https://api.bochaai.com", "BOCHA_API_KEY", explain=by_status({403: OUT_OF_CREDIT}))

    async def search(self, request: SearchRequest) -> list[Hit]:
        body = {
            "query": request.query,
            "count": min(request.count, 50),
            "summary": True,
            "freshness": f"one{request.time_range.title()}" if request.time_range else "noLimit",
            "include": ",".join(request.include_domains) if len(request.include_domains) <= _MAX_DOMAINS else None,
            "exclude": ",".join(request.exclude_domains[:_MAX_DOMAINS]),
        }
        reply = await self._post("/v1/web-search", body, bearer(self._key))
        if (code := reply["code"].text) not in ("", "200"):
            detail = (reply["message"] or reply["msg"]).text[:160]
            reported = Message("sources.reported_error_code", code=code, detail=detail)
            raise ServiceError(OUT_OF_CREDIT if code == "403" else reported)
        return unless_error([_hit(row) for row in reply["data"]["webPages"]["value"]], reply)


def _hit(row: Json) -> Hit:
    return Hit(
        url=row["url"].text,
        title=row["name"].text,
        snippet=(row["summary"] or row["snippet"]).text,
        date=(row["datePublished"] or row["dateLastCrawled"]).text,  # despite its name, the day of publication
    )
