"""PubMed's biomedical papers, by NCBI's E-utilities: one request finds the ids, and another fetches their records."""

from datetime import date
from typing import TYPE_CHECKING

from opendeep.core.errors import ServiceError
from opendeep.core.evidence import Hit
from opendeep.core.messages import Message
from opendeep.core.protocols import SearchRequest
from opendeep.core.text import one_line
from opendeep.net.api_client import Service
from opendeep.sources.base import HttpSource, all_words_then_any, xml_of
from opendeep.sources.dates import range_start
from opendeep.sources.hits import PaperHit, paper_hit

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_KEY_VARIABLE = "NCBI_API_KEY"


class PubMed(HttpSource):
    hit_type = PaperHit
    key_is_optional = True
    service = Service(
        "pubmed",
        "https://eutils.ncbi.nlm.nih.gov",
        _KEY_VARIABLE,
        min_interval=0.35,  # three requests a second are allowed
        rate_limit_hint=Message("sources.set_key", variable=_KEY_VARIABLE),
    )

    async def search(self, request: SearchRequest) -> list[Hit]:
        common = {"db": "pubmed", "tool": "opendeep"} | ({"api_key": self._key} if self._key else {})
        params = {**common, "retmode": "json", "sort": "relevance", "retmax": min(request.count, 50)}
        if request.time_range:
            today = date.today()
            params |= {"datetype": "pdat", "reldate": (today - range_start(request.time_range, today)).days}

        async def find(query: str) -> list[str]:
            reply = await self._get("/entrez/eutils/esearch.fcgi", {**params, "term": query})
            if error := reply["error"].text or reply["esearchresult"]["ERROR"].text:
                raise ServiceError(Message("sources.reported_error", detail=error[:160]))
            if not reply["esearchresult"]:
                raise ServiceError(Message("sources.other_service", service="PubMed"))
            return [number.text for number in reply["esearchresult"]["idlist"]]

        if not (ids := await all_words_then_any(request.query, find)):
            return []
        wanted = {**common, "retmode": "xml", "id": ",".join(ids)}
        response = await self._api_client.request(self.service, "GET", "/entrez/eutils/efetch.fcgi", params=wanted)
        if (records := xml_of(response.content)).tag != "PubmedArticleSet":
            raise ServiceError(Message("sources.reported_error", detail=_text(records)[:160]))
        by_id = {record.findtext("./*/PMID"): record for record in records}
        return [_hit(number, by_id[number]) for number in ids if number in by_id]


def _hit(number: str, record: "Element") -> Hit:
    """Of an article or a book's chapter. A retraction is marked in either of two places."""
    doi = _text(record.find("./*/ArticleIdList/ArticleId[@IdType='doi']"))  # those of its references lie deeper
    parts = ((part.get("Label"), _text(part)) for part in record.iterfind(".//Abstract/AbstractText"))
    year, month, day = (_text(record.find(f".//PubDate/{part}")) for part in ("Year", "Month", "Day"))
    return paper_hit(
        url=f"https://pubmed.ncbi.nlm.nih.gov/{number}/",
        title=_text(record.find(".//ArticleTitle")) or _text(record.find(".//BookTitle")),
        abstract="\n\n".join(f"{label.capitalize()}: {text}" if label else text for label, text in parts),
        date=f"{year}-{month}-{day}" if month.isdecimal() else f"{day} {month} {year}",
        year=year or _text(record.find(".//PubDate/MedlineDate"))[:4],
        authors=[
            " ".join(_text(author.find(part)) for part in ("ForeName", "LastName", "CollectiveName"))
            for author in record.iterfind(".//AuthorList/Author")
        ],
        identifier=f"doi:{doi}" if doi else f"PMID:{number}",
        venue=_text(record.find(".//Journal/Title")),
        retracted="Retracted Publication" in map(_text, record.iterfind(".//PublicationType"))
        or record.find(".//CommentsCorrections[@RefType='RetractionIn']") is not None,
    )


def _text(element: "Element | None") -> str:
    """With that of the tags within it, such as italics. A raised figure must not join the one before it."""
    if element is None:
        return ""
    for raised in element.iter("sup"):
        raised.text = f"^{(raised.text or '').removeprefix('^')}"
    return one_line("".join(element.itertext()))
