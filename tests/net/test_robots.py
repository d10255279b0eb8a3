import pytest

from opendeep.core import limits
from opendeep.core.errors import ReadError
from tests.reading.support import FACT, PAGE, plain, redirect
from tests.support.web import Reply

CLOSED = "User-agent: *\nDisallow: /"
ALL = "User-agent: *\n"


@pytest.mark.parametrize(
    ("rules", "allowed", "forbidden"),
    [
        (f"{CLOSED}\nUser-agent: OpenDeep\nDisallow: /a", "/b", "/a"),
        (f"User-agent: opendeep\nDisallow: /b\n{ALL}Disallow: /c\nUser-agent: opendeep\nDisallow: /a", "/c", "/a"),
        (f"User-agent: open\nDisallow: /\nUser-agent: opendeeper\nDisallow: /\n{ALL}Disallow: /a", "/b", "/a"),
        ("User-agent: other\nUser-agent: opendeep/1.0\nDisallow: /a", "/b", "/a"),
        (f"{ALL}Disallow: /a\nAllow: /a/b", "/a/b", "/a/c"),
        (f"{ALL}Disallow: /a\nAllow: /a\nDisallow: /b", "/a", "/b"),
        (f"{ALL}Disallow: /*.pdf$", "/a.pdf?x", "/b/a.pdf"),
        (f"{ALL}Disallow: /*?print=", "/a", "/a?print=1"),
        (f"{ALL}Disallow: /A", "/a", "/A"),
        (f"{ALL}Disallow: /café", "/cafe", "/caf%c3%a9"),
        (f"{ALL}Disallow: /a/", "/ab", "/b/../%61/c"),
        ("\ufeffuser-AGENT : * # all\r\rDISALLOW:/a # this", "/b", "/a"),
    ],
    ids=[
        "own-group",
        "merged",
        "whole-token",
        "version",
        "longest",
        "tie",
        "wildcards",
        "query",
        "case",
        "utf-8",
        "spelling",
        "bom-and-cr",
    ],
)
def test_rules_are_matched_as_rfc_9309_says(serve, page_reader, rules, allowed, forbidden):
    site = serve({"/robots.txt": plain(rules), "*": PAGE})
    assert page_reader.read(site.url + allowed).text == FACT
    with pytest.raises(ReadError, match=r"forbidden by the site's robots\.txt"):
        page_reader.read(site.url + forbidden)
    assert len(site.requests) == 2


@pytest.mark.parametrize("reply", [*(Reply(CLOSED, code) for code in (401, 403, 404, 429)), redirect("/robots.txt")])
def test_unavailable_rules_allow_everything(serve, page_reader, reply):
    assert page_reader.read(serve({"/robots.txt": reply, "/": PAGE}).url).text == FACT


def test_a_failing_server_forbids_everything_but_only_for_now(serve, shelf):
    site = serve({"/robots.txt": Reply("", 503), "/": PAGE})
    with pytest.raises(ReadError, match=r"HTTP 503 for its robots\.txt"):
        shelf(cache=True).read(site.url)
    assert site.asked("/") == []
    del site.routes["/robots.txt"]
    assert shelf(cache=True).read(site.url).text == FACT


def test_rules_are_found_through_five_redirects_across_hosts(serve, page_reader):
    other = serve({f"/{hop}": redirect(f"/{hop + 1}") for hop in range(4)} | {"/4": plain(CLOSED)}, host="127.0.0.2")
    with pytest.raises(ReadError, match="forbidden"):
        page_reader.read(serve({"/robots.txt": redirect(f"{other.url}/0"), "/": PAGE}).url)


def test_each_port_has_its_own_rules_and_redirects_obey_them(serve, page_reader):
    closed = serve({"/robots.txt": plain(CLOSED), "/": PAGE})
    with pytest.raises(ReadError, match="forbidden"):
        page_reader.read(serve({"/": redirect(closed.url)}).url)
    assert closed.asked("/") == []


def test_500_kib_are_parsed_and_a_rule_cut_by_the_limit_is_dropped(serve, page_reader):
    start = f"{ALL}{'#' * 500 * 1024}\nDisallow: /late\n"
    rules = f"{start}{'#' * (limits.ROBOTS_BYTES - len(start) - len('.Disallow: /'))}\nDisallow: /private\n"
    site = serve({"/robots.txt": plain(rules), "*": PAGE})
    public, late = page_reader.read_together([f"{site.url}/public", f"{site.url}/late"])
    assert (public.text, str(late)) == (FACT, "forbidden by the site's robots.txt")


def test_memory_holds_only_the_latest_hosts(serve, page_reader):
    sites = [serve({"/robots.txt": plain("#" * 500_000), "/": PAGE}) for _ in range(4)]
    for site in [*sites, sites[-1], sites[0]]:
        page_reader.read(site.url)
    assert [len(site.asked("/robots.txt")) for site in sites] == [2, 1, 1, 1]


def test_the_rules_can_be_switched_off_without_opening_the_cache(serve, shelf):
    site = serve({"/robots.txt": plain(CLOSED), "/": PAGE})
    assert shelf(robots=False, cache=True).read(site.url).text == FACT
    assert site.asked("/robots.txt") == []
    with pytest.raises(ReadError, match="forbidden"):
        shelf(cache=True).read(site.url)
