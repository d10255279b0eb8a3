"""The four extension points. Each method takes one request object, so that fields can be added."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from opendeep.core.documents import Document
from opendeep.core.evidence import Hit


@dataclass(frozen=True, kw_only=True, slots=True)
class SearchRequest:
    query: str
    count: int = 10
    include_domains: tuple[str, ...] = ()
    exclude_domains: tuple[str, ...] = ()
    time_range: str | None = None  # "day", "week", "month" or "year"
    language: str | None = None  # such as "de" or "zh-tw"
    region: str | None = None  # a country, such as "us"


@dataclass(frozen=True, kw_only=True, slots=True)
class ReadRequest:
    url: str


@dataclass(frozen=True, kw_only=True, slots=True)
class RerankRequest:
    query: str
    texts: tuple[str, ...]


@dataclass(frozen=True, kw_only=True, slots=True)
class VerifyRequest:
    claim: str  # a sentence that stands alone
    evidence: str


@runtime_checkable
class Source(Protocol):
    @property
    def name(self) -> str: ...

    async def search(self, request: SearchRequest) -> Sequence[Hit]:
        """Hits, best first. Empty means that nothing matches; a failure must raise."""


@runtime_checkable
class Reader(Protocol):
    async def read(self, request: ReadRequest) -> Document | None:
        """The page, or None to leave this address to the next reader. A failure must raise."""


@runtime_checkable
class Reranker(Protocol):
    async def rerank(self, request: RerankRequest) -> Sequence[float]:
        """One score for each text, in the order given. Higher is better, on any scale."""


@runtime_checkable
class Verifier(Protocol):
    async def verify(self, request: VerifyRequest) -> float | None:
        """The probability that the evidence entails the claim, or None if it does not know their language."""
