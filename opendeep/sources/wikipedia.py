"""Wikipedia's own search."""

from dataclasses import replace
from urllib.parse import quote

from opendeep.core.errors import ServiceError
from opendeep.core.evidence import Hit
from opendeep.core.languages import base_language, language_by_script
from opendeep.core.messages import Message
from opendeep.core.protocols import SearchRequest
from opendeep.net.api_client import Service, decode
from opendeep.sources.base import HttpSource, Json, keywords, shortened

_MAX_QUERY = 300
_ESSENTIAL_WORDS = 4


class Wikipedia(HttpSource):
    service = Service(
        "wikipedia", "https://en.wikipedia.org", serial=True, rate_limit_hint=Message("sources.wikipedia_contact")
    )

    async def search(self, request: SearchRequest) -> list[Hit]:
        language = base_language(request.language or language_by_script(request.query) or "en")
        site = f"https://{'no' if language == 'nb' else language}.wikipedia.org"
        words = keywords(request.query)
        hits = await self._articles(site, words, request.count) if words else []
        # An article must hold every word of the query, which a whole question seldom allows.
        if not hits and (fewer := _essential(words)) != words:
            hits = await self._articles(site, fewer, request.count)
        return hits

    async def _articles(self, site: str, words: list[str], count: int) -> list[Hit]:
        params = {
            "action": "query",
            "list": "search",
            "srsearch": shortened(" ".join(words).lower(), _MAX_QUERY),  # in capitals, OR and NOT are operators
            "srwhat": "text",
            "srlimit": min(count, 50),
            "srprop": "snippet|timestamp",
            "format": "json",
            "formatversion": 2,
        }
        edition = replace(self.service, base_url=site)
        reply = Json(decode(await self._api_client.request(edition, "GET", "/w/api.php", params=params), dict))
        if error := reply["error"]:
            detail, code = error["info"].text[:160], error["code"].text[:60]
            raise ServiceError(Message("sources.wikipedia_failed", detail=detail, code=code))
        if not reply["query"]:
            raise ServiceError(Message("sources.other_service", service="MediaWiki"))
        return [_hit(site, row) for row in reply["query"]["search"] if row["title"].text]


def _essential(words: list[str]) -> list[str]:
    """The first names among the words; if there are none, the longer half of the words."""
    names = [word for word in words if word != word.lower()]
    longest = sorted(words, key=len, reverse=True)[: (len(words) + 1) // 2]
    chosen = (names if 0 < len(names) < len(words) else longest)[:_ESSENTIAL_WORDS]
    return [word for word in words if word in chosen]


def _hit(site: str, row: Json) -> Hit:
    title = row["title"].text
    path = quote(title.replace(" ", "_"), safe="/:,()'!*@$;", errors="replace")
    return Hit(url=f"{site}/wiki/{path}", title=title, snippet=row["snippet"].unmarked, date=row["timestamp"].text)
