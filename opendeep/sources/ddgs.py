"""The ddgs library, which scrapes public search engines and needs no key."""

from collections.abc import Callable
from typing import Any, Protocol

from opendeep.core.errors import ServiceError
from opendeep.core.evidence import Hit
from opendeep.core.languages import base_language, language_by_script
from opendeep.core.messages import Message
from opendeep.core.protocols import SearchRequest
from opendeep.core.settings.sources import environment
from opendeep.net.proxies import proxy_for
from opendeep.runtime import bridge
from opendeep.sources.base import Json, hit_of, with_sites

# ddgs wants a country with each language. These are the languages whose code is not their main country's.
_HOME_COUNTRIES = (
    "ar-sa cs-cz da-dk el-gr en-us et-ee fa-ir he-il hi-in ja-jp ko-kr nb-no sl-si sv-se uk-ua vi-vn zh-cn"
)
_HOME_COUNTRY = dict(pair.split("-") for pair in _HOME_COUNTRIES.split())


class DdgsClient(Protocol):
    def text(self, query: str, **options: Any) -> list[dict[str, Any]]: ...


def _real_client() -> DdgsClient:
    from ddgs import DDGS

    return DDGS(proxy=proxy_for("https://duckduckgo.com", environment()), timeout=5)


class Ddgs:
    name = "ddgs"

    def __init__(self, make_client: Callable[[], DdgsClient] = _real_client) -> None:
        self._make_client = make_client

    async def search(self, request: SearchRequest) -> list[Hit]:
        rows = Json(await bridge.in_thread(self._rows, request))
        return [hit_of(row, url="href", title="title", snippet="body") for row in rows]

    def _rows(self, request: SearchRequest) -> list[dict[str, Any]]:
        from ddgs.exceptions import DDGSException, TimeoutException

        try:
            return self._make_client().text(
                with_sites(request),
                region=_region(request),
                timelimit=request.time_range and request.time_range[0],
                max_results=request.count,
            )
        except TimeoutException:
            raise ServiceError(Message("sources.ddgs_timed_out")) from None
        except DDGSException as problem:
            if "No results found" in str(problem):  # it says the same when every engine has blocked it
                raise ServiceError(Message("sources.ddgs_empty")) from None
            raise ServiceError(Message("sources.ddgs_unreachable", detail=str(problem)[:120])) from None


def _region(request: SearchRequest) -> str:
    code = request.language or language_by_script(request.query) or "en"
    language, variant = base_language(code), code.partition("-")[2]
    country = request.region or (variant if len(variant) == 2 else _HOME_COUNTRY.get(language, language))
    return f"{'uk' if country == 'gb' else country}-{language}"
