"""Evidence as the few titled documents that other search tools return."""

from dataclasses import dataclass, replace

from opendeep.core.evidence import Evidence
from opendeep.core.urls import host_of


@dataclass(frozen=True, kw_only=True, slots=True)
class RankedDocument:
    id: str
    url: str
    title: str
    date: str
    score: float
    text: str

    @property
    def site(self) -> str:
        return host_of(self.url)


def documents_of(evidence: Evidence, count: int, *, one_a_page: bool) -> list[RankedDocument]:
    """Best first. A passage that gets no document of its own joins the first from its page."""
    ranked = sorted(evidence.passages, key=lambda passage: -passage.score)
    documents: list[RankedDocument] = []
    for passage in ranked:
        own = next((n for n, document in enumerate(documents) if document.url == passage.url), None)
        if len(documents) < count and (own is None or not one_a_page):
            facts = {"id": passage.id, "url": passage.url, "title": passage.title, "date": passage.date or ""}
            documents.append(RankedDocument(**facts, score=passage.score, text=passage.text))
        elif own is not None:
            documents[own] = replace(documents[own], text=f"{documents[own].text}\n{passage.text}")
    return documents
