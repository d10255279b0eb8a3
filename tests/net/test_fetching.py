import gzip
import itertools
import socket
import threading
import time
import tracemalloc
import zlib

import pytest

from opendeep.core import limits
from opendeep.core.documents import Document
from opendeep.core.errors import ReadError, describe
from opendeep.core.messages import code_of
from opendeep.runtime.run import Run
from tests.reading.support import FACT, PAGE, eventually, redirect
from tests.support.web import Reply

FILLER = b"<p>" + b"More of the same. " * 600 + b"</p>"


def test_a_page_costs_two_requests_at_first_and_one_later(serve, shelf):
    site, events = serve({"/a": PAGE, "/b": PAGE}), []
    page_reader, run = shelf(contact="ops@example.org"), Run(on_event=events.append)
    documents = [page_reader.read(f"{site.url}{path}#top", run=run) for path in ("/a", "/b")]
    assert [request.path for request in site.requests] == ["/robots.txt", "/a", "/b"]
    assert "ops@example.org" in site.requests[1].headers["User-Agent"]
    assert (documents[0].url, documents[0].title, documents[0].text) == (f"{site.url}/a", "Marlow Tower", FACT)
    assert run.meter.spent.pages == 2
    assert [(event.kind, event.data["url"]) for event in events] == [("page", page.url) for page in documents]


def test_pages_that_stall_or_drip_time_out_and_hold_up_no_other(serve, page_reader):
    def drip():
        while not site.closing.wait(0.05):
            yield b"x"

    site = serve({"/stall": lambda _: site.closing.wait() and "", "/drip": lambda _: Reply(drip()), "/good": PAGE})
    page_reader.read(f"{site.url}/good")
    stalled, dripping, good = page_reader.read_together([site.url + path for path in ("/stall", "/drip", "/good")], 1)
    assert (str(stalled), str(dripping), good.text) == ("timed out after 1 s", "timed out after 1 s", FACT)


@pytest.mark.parametrize("status", [304, 404, 429, 500, 999])
def test_an_error_page_is_never_evidence(read_reply, status):
    with pytest.raises(ReadError, match=f"^HTTP {status}"):
        read_reply(Reply(FILLER, status))


def test_a_closed_port_is_named(page_reader):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(ReadError, match="could not connect"):
            page_reader.read(f"http://127.0.0.1:{unheard.getsockname()[1]}/")


@pytest.mark.parametrize("reply", [redirect("/page"), '<meta http-equiv="refresh" content="0;url=/page">'])
def test_a_redirect_loop_is_a_failure(read_reply, reply):
    with pytest.raises(ReadError, match="redirect loop"):
        read_reply(reply)


def test_redirects_of_every_kind_lead_to_the_page_and_its_address(serve, page_reader):
    other = serve({"/caf%C3%A9%20menu": PAGE}, host="127.0.0.2")
    site = serve(
        {
            "/a/start": redirect("../gate", 301),
            "/gate": lambda request: (
                redirect("/moved", 308) if request.headers["Cookie"] else redirect("/gate", **{"Set-Cookie": "seen=1"})
            ),
            "/moved": "<meta content='0; URL=/last?a=1&amp;b=2' http-equiv='Refresh'>Redirecting…",
            "/last": redirect(f"{other.url}/café menu".encode().decode("latin-1"), **{"Set-Cookie": "seen=2"}),
        }
    )
    document = page_reader.read(f"{site.url}/a/start")
    assert (document.url, document.text) == (f"{other.url}/caf%C3%A9%20menu", FACT)
    assert site.asked("/last")[0].query == {"a": "1", "b": "2"}
    assert other.requests[-1].headers["Cookie"] is None


@pytest.mark.parametrize(
    ("encoding", "pack"),
    [
        ("gzip", gzip.compress),
        ("gzip", lambda data: gzip.compress(data[:9]) + gzip.compress(data[9:]) + b"\0\0\0"),
        ("gzip", lambda data: [bytes([byte]) for byte in gzip.compress(data)]),
        ("gzip", bytes),
        ("deflate", zlib.compress),
        ("deflate", lambda data: zlib.compress(data, wbits=-15)),
        ("UTF-8", bytes),
    ],
)
def test_compression_is_undone_however_it_was_applied(read_reply, encoding, pack):
    document = read_reply(Reply(pack(PAGE.encode()), headers={"Content-Encoding": encoding}))
    assert (document.text, document.cut) == (FACT, None)


def test_an_unknown_compression_is_named(read_reply):
    with pytest.raises(ReadError, match="compressed as 'br'"):
        read_reply(Reply(b"\x1b\x03\x00", headers={"Content-Encoding": "br"}))


def test_an_endless_page_is_read_up_to_the_limit_and_marked(read_reply):
    document = read_reply(Reply(itertools.chain([PAGE.encode()], itertools.repeat(FILLER))))
    assert document.text.startswith(FACT)
    assert 0.99 * limits.PAGE_BYTES < len(document.text) <= limits.PAGE_BYTES
    assert document.cut == "only the first 6 MB were read"


def test_a_gzip_of_gigabytes_is_unpacked_only_up_to_the_limit(read_reply):
    packer = zlib.compressobj(wbits=31)
    start = packer.compress(PAGE.encode()) + packer.flush(zlib.Z_FULL_FLUSH)
    ten_megabytes = packer.compress(b" " * 10**7) + packer.flush(zlib.Z_FULL_FLUSH)
    reply = Reply(start + ten_megabytes * 300, headers={"Content-Encoding": "gzip"})
    tracemalloc.start()
    try:
        document = read_reply(reply)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (document.text, document.cut) == (FACT, limits.CUT_AT_BYTES)
    assert peak < 20 * limits.PAGE_BYTES


def test_the_answer_is_kept_after_40_000_characters(read_reply):
    document = read_reply(Reply(FILLER * 10 + PAGE.encode()))
    assert document.text.index(FACT) > 40_000
    assert document.cut is None


def test_a_page_that_breaks_off_is_marked_and_not_cached(serve, shelf):
    site = serve({"/": Reply([PAGE.encode()], headers={"Content-Length": "5000"})})
    documents = [shelf(cache=True).read(site.url) for _ in range(2)]
    assert (documents[0].text, documents[0].cut) == (FACT, "the connection broke off before the end")
    assert len(site.asked("/")) == 2


def test_a_page_cut_at_a_limit_is_cached_with_the_code_of_its_cut(serve, shelf):
    site = serve({"/": Reply(PAGE.encode() + b" " * limits.PAGE_BYTES)})
    cuts = [shelf(cache=True).read(site.url).cut for _ in range(2)]
    assert [(cut, code_of(cut)) for cut in cuts] == [("only the first 6 MB were read", "reading.cut_at_bytes")] * 2
    assert len(site.asked("/")) == 1


def test_a_failure_keeps_the_code_of_its_cause(read_reply):
    with pytest.raises(ReadError) as caught:
        read_reply(redirect("ftp://127.0.0.1/tower"))
    reason = describe(caught.value)
    assert (reason.code, reason.values["reason"].code) == ("reading.redirect_refused", "reading.address_not_http")


def test_the_endless_body_of_a_redirect_is_not_waited_for(serve, page_reader):
    site = serve({"/old": Reply(itertools.repeat(FILLER), 302, headers={"Location": "/new"}), "/new": PAGE})
    assert page_reader.read(f"{site.url}/old").text == FACT


def test_one_fetch_serves_concurrent_readers_and_later_ones(serve, shelf):
    site = serve({"/": PAGE})
    together = shelf(cache=True).read_together([site.url, f"{site.url}/", f"{site.url}/#part"])
    assert together == [shelf(cache=True).read(site.url)] * 3
    assert [request.path for request in site.requests] == ["/robots.txt", "/"]


def test_a_host_gets_a_limited_number_of_connections(serve, page_reader):
    release = threading.Event()
    busy = serve({"/robots.txt": "", "*": lambda _: release.wait() and PAGE})
    other = serve({"/": PAGE}, host="127.0.0.2")
    results = []
    urls = [f"{busy.url}/{number}" for number in range(10)]
    reading = threading.Thread(target=lambda: results.extend(page_reader.read_together(urls)))
    reading.start()
    try:
        assert eventually(lambda: len(busy.requests) > limits.CONNECTIONS_PER_HOST)
        assert page_reader.read(other.url).text == FACT
        assert len(busy.requests) == 1 + limits.CONNECTIONS_PER_HOST
    finally:
        release.set()
        reading.join()
    assert [document.text for document in results] == [FACT] * 10


class Notes:
    async def read(self, request):
        if request.url == "notes:broken":
            raise KeyError("no such note")
        if request.url == "notes:wrong":
            return "just text"
        return Document.from_text(request.url, "From my notes.") if request.url.endswith("mine") else None


def test_a_users_reader_goes_first_and_its_faults_are_named(serve, shelf):
    site, page_reader = serve({"/mine": PAGE, "/other": PAGE}), shelf(readers=[Notes()])
    urls = [f"{site.url}/mine", f"{site.url}/other", "notes:broken", "notes:wrong"]
    mine, other, broken, wrong = page_reader.read_together(urls)
    assert (mine.text, other.text, site.asked("/mine")) == ("From my notes.", FACT, [])
    assert (type(broken), str(broken)) == (ReadError, "KeyError: 'no such note'")
    assert str(wrong) == "Notes.read returned str, not a Document"


def test_a_site_that_asks_for_pauses_gets_them_and_all_its_pages_are_read(serve, shelf):
    turns, served = threading.Lock(), []

    def one_at_a_time(_):
        with turns:
            if served and time.monotonic() < served[-1] + 0.1:
                return Reply("slow down", 429, headers={"Retry-After": "0.1"})
            served.append(time.monotonic())
        return PAGE

    site = serve({"*": one_at_a_time})
    pages = shelf(robots=False).read_together([f"{site.url}/{number}" for number in range(5)])
    assert [page.text for page in pages] == [FACT] * 5
    assert len(site.requests) <= 13


def test_a_pause_that_outlasts_the_search_fails_at_once_and_binds_the_sites_other_pages(serve, shelf):
    site, reader = serve({"*": Reply("slow down", 429, headers={"Retry-After": "600"})}), shelf(robots=False)
    for page in "ab":
        with pytest.raises(ReadError, match="asks to wait 600 s"):
            reader.read(f"{site.url}/{page}")
    assert len(site.requests) == 1
