"""arXiv's papers, by their titles and abstracts."""

from datetime import date, timedelta
from typing import TYPE_CHECKING

from opendeep.core.errors import ServiceError
from opendeep.core.evidence import Hit
from opendeep.core.messages import Message
from opendeep.core.protocols import SearchRequest
from opendeep.core.text import one_line
from opendeep.net.api_client import Service, refused
from opendeep.sources.base import HttpSource, keywords, xml_of
from opendeep.sources.dates import range_start
from opendeep.sources.hits import PaperHit, paper_hit

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_ATOM = {"": "http://www.w3.org/2005/Atom"}
_MAX_WORDS = 16
_SECONDS = 15.0  # room for a search's rewritten queries to wait their turns


class Arxiv(HttpSource):
    hit_type = PaperHit
    service = Service("arxiv", "https://export.arxiv.org", min_interval=3.0, serial=True)

    async def search(self, request: SearchRequest) -> list[Hit]:
        # A question has words that no abstract has, so any word may match; those with more rank higher.
        query = " OR ".join(f'all:"{word}"' for word in keywords(request.query)[:_MAX_WORDS])
        if not query:
            return []
        if request.time_range:
            first, last = range_start(request.time_range, date.today()), date.today() + timedelta(days=1)
            query = f"({query}) AND submittedDate:[{first:%Y%m%d}0000 TO {last:%Y%m%d}2359]"
        params = {"search_query": query, "max_results": min(request.count, 100), "sortBy": "relevance"}
        seconds = self._api_client.timeout(_SECONDS)
        response = await self._api_client.request(self.service, "GET", "/api/query", params=params, timeout=seconds)
        return [_hit(entry) for entry in _feed(response.content).iterfind("entry", _ATOM)]


def _feed(content: bytes) -> "Element":
    feed = xml_of(content)
    if not feed.tag.endswith("}feed"):
        raise ServiceError(Message("sources.not_atom"))
    return feed


def _hit(entry: "Element") -> Hit:
    url, title, abstract, published = (
        one_line(entry.findtext(name, "", _ATOM)) for name in ("id", "title", "summary", "published")
    )
    if "/api/errors" in url:  # an error comes as a feed of one result
        raise ServiceError(refused(abstract[:160]))
    url = url.replace("http://arxiv.org/", "https://arxiv.org/")
    number = url.partition("/abs/")[2]
    return paper_hit(
        url=url,
        title=title,
        abstract=abstract,
        date=published,
        authors=(name.text or "" for name in entry.iterfind("author/name", _ATOM)),
        identifier=number and f"arXiv:{number}",
        more=f"Full text: {url.replace('/abs/', '/pdf/')}",
    )
