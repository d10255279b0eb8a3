import pytest

from opendeep.core.errors import ServiceError, UsageError
from opendeep.core.protocols import RerankRequest
from opendeep.core.settings import Settings
from opendeep.net.api_client import ApiClient
from opendeep.ranking.remote import REMOTE_RERANKERS, RemoteReranker
from opendeep.runtime import bridge
from tests.support.web import json_reply

KEYS = {"jina_api_key": "jina-test-key", "cohere_api_key": "cohere-test-key", "reranker_api_key": "server-test-key"}


def rerank(name, url, texts=("bb", "a", "ccc"), **options):
    settings = Settings(reranker=name, reranker_url=url, **KEYS | options)
    api_client = ApiClient(endpoints=settings.endpoints, contact=settings.contact)
    try:
        return bridge.wait(RemoteReranker(settings, api_client).rerank(RerankRequest(query="q", texts=texts)))
    finally:
        bridge.wait(api_client.aclose())


def by_length(request):
    rows = [{"index": index, "relevance_score": -len(text)} for index, text in enumerate(request.json["documents"])]
    return json_reply({"results": sorted(rows, key=lambda row: -row["relevance_score"])[: request.json["top_n"]]})


@pytest.mark.parametrize(
    ("name", "path", "key", "options"),
    [
        ("jina", "/v1/rerank", "jina", {"model": "jina-reranker-v2-base-multilingual", "return_documents": False}),
        ("cohere", "/v2/rerank", "cohere", {"model": "rerank-v3.5"}),
        ("infinity", "/rerank", "server", {}),
        ("llamacpp", "/v1/rerank", "server", {}),
    ],
)
def test_scores_come_back_in_the_order_of_the_texts(serve, name, path, key, options):
    site = serve({path: by_length})
    assert name in REMOTE_RERANKERS
    assert rerank(name, site.url) == [-2, -1, -3]
    assert site.requests[0].json == {"query": "q", "documents": ["bb", "a", "ccc"], "top_n": 3, **options}
    assert site.requests[0].headers["Authorization"] == f"Bearer {key}-test-key"


@pytest.mark.parametrize("ending", ["", "/v1", "/v1/rerank"])
def test_an_own_server_needs_no_key_and_takes_any_form_of_its_address(serve, ending):
    site = serve({"/v1/rerank": by_length})
    assert rerank("llamacpp", site.url + ending, reranker_api_key=None, reranker_model="mine") == [-2, -1, -3]
    assert site.requests[0].json["model"] == "mine"
    assert "Authorization" not in site.requests[0].headers


@pytest.mark.parametrize(("count", "requests"), [(0, 0), (1001, 2)])
def test_texts_are_sent_in_batches_that_the_services_take(serve, count, requests):
    site = serve({"*": by_length})
    texts = tuple("x" * (number % 7) for number in range(count))
    assert rerank("cohere", site.url, texts) == [-len(text) for text in texts]
    assert len(site.requests) == requests


def scored(*pairs):
    return {"results": [{"index": index, "relevance_score": score} for index, score in pairs]}


@pytest.mark.parametrize(
    ("status", "body", "message"),
    [
        (200, scored((0, 1), (1, 1)), "one score for each"),
        (200, scored((0, 1), (1, 1), (7, 1)), "one score for each"),
        (200, scored((0, 1), (1, 1), (2, float("nan"))), "one score for each"),
        (200, {"data": []}, "unexpected shape"),
        (401, {}, "check JINA_API_KEY"),
        (403, {"detail": "Top up.", "code": "AUTHZ_INSUFFICIENT_BALANCE"}, "out of credit"),
        (501, {"error": {"message": "Start it with `--reranking`"}}, "start llama-server with --reranking"),
        (500, {"error": {"message": "increase the physical batch size"}}, "--ubatch-size"),
    ],
)
def test_a_failure_is_named(serve, status, body, message):
    site = serve({"*": json_reply(body, status)})
    with pytest.raises(ServiceError, match=message):
        rerank("jina", site.url)
    assert len(site.requests) == 1


@pytest.mark.parametrize(
    ("name", "variable"),
    [("jina", "JINA_API_KEY"), ("cohere", "COHERE_API_KEY"), ("infinity", "OPENDEEP_RERANKER_URL")],
)
def test_a_missing_key_or_address_is_named(name, variable):
    settings = Settings(reranker=name)
    with pytest.raises(UsageError, match=variable):
        RemoteReranker(settings, ApiClient(endpoints=settings.endpoints, contact=settings.contact))
