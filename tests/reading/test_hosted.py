"""Jina Reader and Firecrawl, against servers that answer as their documentation says."""

import pytest

from opendeep.core.errors import ReadError
from tests.reading.support import FACT, plain
from tests.support.web import json_reply

KEY = "key-for-this-test"
MARKDOWN = f"## Size\n\n{FACT} ![photo](/tower.png)"


def jina(**data):
    return json_reply({"code": 200, "status": 20000, "data": {"content": MARKDOWN, **data}})


def firecrawl(markdown=MARKDOWN, **metadata):
    return json_reply({"success": True, "data": {"markdown": markdown, "metadata": {"statusCode": 200, **metadata}}})


@pytest.fixture
def through(serve, shelf):
    """A service on 127.0.0.1, which is closed to pages, and a library that reads through it."""

    def start(reader, reply):
        service = serve({"*": reply})
        endpoints = {"jina-reader": service.url, "firecrawl": service.url}
        keys = {"jina_api_key": KEY, "firecrawl_api_key": KEY}
        return service, shelf(reader=reader, endpoints=endpoints, allow_networks=("127.0.0.2/32",), **keys)

    return start


@pytest.mark.parametrize(
    ("reader", "reply", "path", "sent"),
    [
        ("jina", jina(title="Tower", publishedTime="2020-05-06T07:00:00Z"), "/", {}),
        (
            "firecrawl",
            firecrawl(title=["Tower", "Again"], publishedTime="2020-05-06T07:00:00Z"),
            "/v2/scrape",
            {"formats": ["markdown"], "skipTlsVerification": False, "maxAge": 0},
        ),
    ],
)
def test_a_page_is_read_through_the_service(serve, through, reader, reply, path, sent):
    site, (service, page_reader) = serve(host="127.0.0.2"), through(reader, reply)
    url = f"{site.url}/page?a=1"
    document = page_reader.read(url)
    assert (document.url, document.title, document.date) == (url, "Tower", "2020-05-06")
    assert document.text == f"Size\n\n{FACT}"
    (request,) = service.requests
    assert (request.method, request.path, request.headers["Authorization"]) == ("POST", path, f"Bearer {KEY}")
    assert request.json.items() >= {"url": url, **sent}.items()
    assert site.asked("/page") == []


@pytest.mark.parametrize(
    ("reader", "reply", "reason"),
    [
        ("jina", jina(warning="Target URL returned error 404: Not Found"), "^HTTP 404"),
        ("jina", jina(warning="This page maybe requiring CAPTCHA"), "blocked by a bot challenge"),
        ("jina", jina(content=None), "no text"),
        ("jina", json_reply({}, 402), "jina-reader: out of credit"),
        ("jina", json_reply({}, 451), "does not read this domain"),
        ("jina", json_reply({"data": None}), "unexpected shape"),
        ("firecrawl", firecrawl(statusCode=403), "^HTTP 403"),
        ("firecrawl", firecrawl("Please accept cookies to continue."), "blocked by a cookie wall"),
        ("firecrawl", json_reply({"success": False, "error": "Unauthorized"}, 401), "check FIRECRAWL_API_KEY"),
        ("firecrawl", json_reply({"success": False, "error": "All engines failed"}), "firecrawl: All engines failed"),
    ],
)
def test_failures_of_the_service_and_of_the_page_are_named(serve, through, reader, reply, reason):
    with pytest.raises(ReadError, match=reason):
        through(reader, reply)[1].read(serve(host="127.0.0.2").url)


def test_a_service_is_not_asked_for_what_we_may_not_read(serve, through):
    service, page_reader = through("jina", jina())
    closed = serve({"/robots.txt": plain("User-agent: *\nDisallow: /")}, host="127.0.0.2")
    private, forbidden = page_reader.read_together([serve(host="127.0.0.3").url, closed.url])
    assert "not a public address" in str(private)
    assert "robots.txt" in str(forbidden)
    assert service.requests == []
