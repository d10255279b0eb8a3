"""Rerankers behind an HTTP API. Jina, Cohere, Infinity and llama.cpp share one request and one reply."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import httpx
import msgspec

from opendeep.core.errors import ServiceError, UsageError
from opendeep.core.messages import Message
from opendeep.core.protocols import RerankRequest
from opendeep.core.settings import Settings, variable_of
from opendeep.net.api_client import OUT_OF_CREDIT, ApiClient, Service, bearer, decode, error_detail

_MAX_TEXTS = 1000  # in one request
_SECONDS = 5.0  # a search must be left time to go on without the reranker


@dataclass(frozen=True, slots=True)
class _Provider:
    path: str
    key_setting: str
    hosted_at: str | None = None  # None for a server that the user runs
    model: str | None = None
    options: dict[str, Any] = field(default_factory=dict)


_PROVIDERS = {
    "jina": _Provider(
        "/v1/rerank",
        "jina_api_key",
        "https://api.jina.ai",
        "jina-reranker-v2-base-multilingual",
        {"return_documents": False},
    ),
    "cohere": _Provider("/v2/rerank", "cohere_api_key", "https://api.cohere.com", "rerank-v3.5"),
    "infinity": _Provider("/rerank", "reranker_api_key"),
    "llamacpp": _Provider("/v1/rerank", "reranker_api_key"),
}
REMOTE_RERANKERS = tuple(_PROVIDERS)


class _Score(msgspec.Struct):
    index: int
    relevance_score: float


class _RerankReply(msgspec.Struct):
    results: list[_Score]


class RemoteReranker:
    def __init__(self, settings: Settings, api_client: ApiClient) -> None:
        """`settings.reranker` is one of REMOTE_RERANKERS."""
        provider = _PROVIDERS[name := settings.reranker]
        key, key_variable = getattr(settings, provider.key_setting), variable_of(provider.key_setting)
        if not (base_url := settings.reranker_url or provider.hosted_at):
            raise UsageError(f"The reranker {name} needs its server's address: set {variable_of('reranker_url')}.")
        if provider.hosted_at and not key:
            raise UsageError(f"The reranker {name} needs {key_variable}: set it, or choose another reranker.")
        model = settings.reranker_model or provider.model
        self._api_client = api_client
        self._service = Service(name, _endpoint(base_url, provider), key_variable, explain=_explain)
        self._options = provider.options | ({"model": model} if model else {})
        self._key = key

    async def rerank(self, request: RerankRequest) -> Sequence[float]:
        scores: list[float] = []
        for start in range(0, len(request.texts), _MAX_TEXTS):
            scores += await self._scores(request.query, request.texts[start : start + _MAX_TEXTS])
        return scores

    async def _scores(self, query: str, texts: Sequence[str]) -> list[float]:
        body = {**self._options, "query": query, "documents": texts, "top_n": len(texts)}
        response = await self._api_client.request(
            self._service, "POST", "", json=body, headers=bearer(self._key), timeout=_SECONDS
        )
        scores = {row.index: row.relevance_score for row in decode(response, _RerankReply).results}
        if scores.keys() != set(range(len(texts))) or not all(map(math.isfinite, scores.values())):
            raise ServiceError(Message("search.missing_scores", count=len(texts)))
        return [scores[index] for index in range(len(texts))]


def _endpoint(base_url: str, provider: _Provider) -> str:
    """Users give the server, its versioned base or the whole address."""
    if base_url.endswith("/rerank"):
        return base_url
    return base_url + ("/rerank" if base_url.endswith(("/v1", "/v2")) else provider.path)


def _explain(response: httpx.Response) -> str | None:
    detail = error_detail(response)
    if "INSUFFICIENT_BALANCE" in response.text:  # Jina, with a 403
        return OUT_OF_CREDIT
    if "--reranking" in detail:
        return Message("search.reranking_off")
    if "batch size" in detail:
        return Message("search.batch_too_small")
    return None
