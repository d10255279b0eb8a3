import asyncio
import gzip
import itertools
import ssl
import time
from email.utils import formatdate

import pytest
import trustme

from opendeep.core.errors import ServiceError
from opendeep.net.api_client import MAX_REPLY_BYTES, ApiClient, Service, StatusError
from opendeep.net.proxies import proxy_for
from opendeep.runtime import bridge
from opendeep.runtime.retry import retry_after
from tests.support.web import Reply, json_reply


@pytest.fixture
def api_client():
    api_client = ApiClient()
    yield api_client
    bridge.wait(api_client.aclose())


@pytest.fixture
def get(api_client):
    return lambda url, **options: bridge.wait(api_client.request(Service("test", url), "GET", "/", **options))


def in_turn(*replies):
    remaining = iter(replies)
    return lambda _: next(remaining)


def test_a_transient_failure_is_retried(serve, get):
    site = serve({"/": in_turn(Reply("", 503), Reply("", 502), "fine")})
    assert get(site.url).text == "fine"


def test_a_lasting_failure_is_given_up_with_its_status_and_message(serve, get):
    site = serve({"/": json_reply({"detail": {"error": "database\nis down"}}, 500)})
    with pytest.raises(StatusError, match=r"^the service failed: database is down \(HTTP 500\)$") as caught:
        get(site.url)
    assert (caught.value.status, len(site.requests)) == (500, 3)
    assert "database" in caught.value.body


@pytest.mark.parametrize("status", [400, 404, 501])
def test_a_refusal_is_not_retried_and_an_error_page_is_not_quoted(serve, get, status):
    site = serve({"/": Reply("<html>Buy now</html>", status)})
    with pytest.raises(StatusError, match=f"HTTP {status}") as caught:
        get(site.url)
    assert "Buy" not in str(caught.value)
    assert len(site.requests) == 1


def test_a_wait_past_the_deadline_fails_at_once_and_holds_back_later_requests(serve, get):
    site = serve({"/": Reply("", 429, headers={"Retry-After": "600"})})
    for _ in range(2):
        with pytest.raises(ServiceError, match=r"rate limited: try again in \d+ s"):
            get(site.url)
    assert len(site.requests) == 1


def test_retry_after_is_a_number_or_a_date():
    assert retry_after({"Retry-After": "2.5"}) == 2.5
    assert retry_after({"Retry-After": formatdate(time.time() + 600, usegmt=True)}) == pytest.approx(600, abs=30)
    assert retry_after({"Retry-After": "Tue, 05 Mar 2024 10:00:00 GMT"}) == 0
    assert [retry_after({"Retry-After": value}) for value in ("", "soon", "nan", "inf")] == [None] * 4


def three_at_once(api_client, service):
    async def send():
        await asyncio.gather(*(api_client.request(service, "GET", "/") for _ in range(3)))

    bridge.wait(send())


def test_requests_keep_the_services_interval(serve, api_client):
    site, started = serve({"/": "fine"}), time.monotonic()
    three_at_once(api_client, Service("test", site.url, min_interval=0.1))
    assert time.monotonic() - started >= 0.2


def test_a_serial_service_gets_one_request_at_a_time(serve, api_client):
    steps = []

    def slow(_):
        steps.append("in")
        time.sleep(0.03)
        steps.append("out")
        return "fine"

    three_at_once(api_client, Service("test", serve({"/": slow}).url, serial=True))
    assert steps == ["in", "out"] * 3


def test_a_reply_that_drips_ends_at_the_deadline(serve, get):
    site = serve()
    site.routes["/"] = Reply(
        b"x" for _ in itertools.takewhile(lambda _: not site.closing.wait(0.02), itertools.count())
    )
    with pytest.raises(ServiceError, match=r"timed out after 0\.2 s"):
        get(site.url, timeout=0.2)


def test_the_size_limit_counts_unpacked_bytes(serve, get):
    def packed(size):
        return serve({"/": Reply(gzip.compress(bytes(size), 1), headers={"Content-Encoding": "gzip"})}).url

    assert len(get(packed(1000)).content) == 1000
    with pytest.raises(ServiceError, match="over the limit of 32 MB"):
        get(packed(MAX_REPLY_BYTES + 1))


def test_a_server_that_is_down_is_named_without_the_query(serve, get):
    site = serve()
    site.close()
    with pytest.raises(ServiceError, match=f"cannot reach {site.url.removeprefix('http://')}") as caught:
        get(site.url, params={"key": "short"})
    assert "short" not in str(caught.value)


def test_a_key_in_the_address_reaches_no_log(serve, get, caplog):
    caplog.set_level("DEBUG")
    site = serve({"/": in_turn(Reply("", 503), "fine")})
    assert get(site.url, params={"key": "short"}).text == "fine"
    assert caplog.records
    assert "short" not in caplog.text


def test_an_impossible_port_is_named(get):
    with pytest.raises(ServiceError, match="88888 is not a port"):
        get("http://127.0.0.1:88888")


def test_an_untrusted_certificate_is_refused(serve, get):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    site = serve({"/": "fine"}, tls=context)
    with pytest.raises(ServiceError, match="SSL_CERT_FILE"):
        get(site.url)
    assert site.requests == []


def test_a_key_follows_a_redirect_only_within_the_service(serve, get):
    elsewhere = serve({"/": "fine"})
    site = serve({"/": Reply("", 308, headers={"Location": "/new"}), "/new": lambda request: request.headers["X-Key"]})
    assert get(site.url, headers={"X-Key": "k"}).text == "k"
    site.routes["/new"] = Reply("", 302, headers={"Location": elsewhere.url})
    with pytest.raises(ServiceError, match=f"redirected to {elsewhere.url}"):
        get(site.url, headers={"X-Key": "k"})
    assert elsewhere.requests == []
    site.routes["/new"] = site.routes["/"]
    with pytest.raises(ServiceError, match="too many redirects"):
        get(site.url)


def test_a_password_in_the_address_becomes_basic_authentication(serve, get):
    site = serve({"/": lambda request: request.headers["Authorization"]})
    assert get(site.url.replace("//", "//me:p%40ss@")).text == "Basic bWU6cEBzcw=="


def test_a_request_goes_through_the_proxy(serve, get, monkeypatch):
    proxy = serve({"/": lambda request: request.headers["Host"]})
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "other.invalid")
    assert get("http://service.invalid").text == "service.invalid"


@pytest.mark.parametrize(
    ("url", "no_proxy", "proxied"),
    [
        ("https://api.example.org", "", True),
        ("http://api.example.org", "", False),
        ("https://api.example.org", "a.org, .example.org", False),
        ("https://notexample.org", "example.org", True),
        ("https://example.org:8443", "example.org:443", True),
        ("https://example.org", "example.org:443", False),
        ("https://10.1.2.3", "fd00::/8,10.0.0.0/8", False),
        ("https://example.org", "fd00::/8,::1,10.0.0.0/8", True),
        ("https://example.org", "*", False),
        ("https://localhost:8888", "", False),
        ("https://[::1]", "", False),
    ],
)
def test_which_addresses_are_proxied(url, no_proxy, proxied):
    proxy = proxy_for(url, {"HTTPS_PROXY": "proxy.invalid:3128", "NO_PROXY": no_proxy})
    assert proxy == ("http://proxy.invalid:3128" if proxied else None)
