"""The decision about an address, made without any network."""

from ipaddress import IPv6Address, ip_address
from urllib.parse import quote, unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opendeep.core.errors import ReadError
from opendeep.net.ssrf import is_permitted, literal_address, web_url
from opendeep.reading.wiki.urls import article_at

NOT_PUBLIC = [
    *("0.0.0.0", "10.1.2.3", "100.64.0.1", "127.0.0.1", "169.254.169.254", "172.16.0.1", "192.0.0.192", "192.168.1.1"),
    *("198.18.0.1", "224.0.0.1", "240.0.0.1", "255.255.255.255", "168.63.129.16"),
    *("::", "::1", "::127.0.0.1", "::ffff:10.0.0.1", "64:ff9b::7f00:1", "64:ff9b:1::1", "2002:7f00:1::", "2001::1"),
    *("2001:db8::1", "fc00::1", "fd00:ec2::254", "fe80::1", "fec0::1", "ff02::1"),
]
PUBLIC = ["93.184.216.34", "172.32.0.1", "2606:2800:220:1::1", "::ffff:93.184.216.34", "64:ff9b::5db8:d822"]

AWKWARD = "aZ09-_.+&=\\|<\"' \t\r\n\x00\x7féß。℀／灯\u200d\U0001f600"
pieces = st.sampled_from(
    ["http://", "https://", "a.example", "xn--", "[", "]", ":", "80", "@", "/", "%", "#", "?", ".."]
)
url_like = st.lists(pieces | st.text(AWKWARD, max_size=3), max_size=8).map("".join)


@pytest.mark.parametrize("address", NOT_PUBLIC + PUBLIC)
def test_only_public_addresses_are_permitted(address):
    assert is_permitted(ip_address(address), ()) == (address in PUBLIC)


def test_an_opened_range_opens_nothing_else():
    permitted = [address for address in NOT_PUBLIC if is_permitted(ip_address(address), ["10.0.0.0/8", "fc00::/8"])]
    assert permitted == ["10.1.2.3", "::ffff:10.0.0.1", "fc00::1"]


@given(st.ip_addresses(v=4))
def test_wrapping_an_address_in_ipv6_does_not_change_the_decision(address):
    wrapped = [f"::ffff:{address}", f"64:ff9b::{address}", (0x2002 << 112) | (int(address) << 80)]
    assert {is_permitted(IPv6Address(form), ()) for form in wrapped} == {is_permitted(address, ())}


@given(st.ip_addresses(v=4))
def test_old_spellings_of_an_address_are_seen_through(address):
    octal = ".".join(f"0{byte:o}" for byte in address.packed)
    assert {literal_address(host) for host in (str(int(address)), hex(int(address)), octal, f"{address}.")} == {address}


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("file:///etc/hostname", "only http and https"),
        ("javascript:alert(1)", "only http and https"),
        ("a.example/page", "only http and https"),
        ("http:///page", "no valid host"),
        ("http://a b.example/", "no valid host"),
        ("http://a.example:99999/", "no valid host and port"),
        ("http://a.example/\r\nHost: b.example", "malformed"),
        ("http://[::1/", "malformed"),
        ("http://a.example/" + "x" * 9000, "longer than 8,000"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_address_is_refused_with_its_fault(text, reason):
    with pytest.raises(ReadError, match=reason):
        web_url(text)


def test_an_address_is_put_into_its_form_on_the_wire():
    url = web_url(" HTTPS://me:secret@Bücher.example/a b/../é?q=ü ")
    assert str(url) == "https://xn--bcher-kva.example/%C3%A9?q=%C3%BC"


@given(st.sampled_from(["", "http://", "https://a.example", "https://en.wikipedia.org/wiki/"]), url_like)
def test_any_text_gives_a_stable_ascii_address_or_a_read_error(start, rest):
    article_at(start + rest, ["https://a.example/w"])
    try:
        url = web_url(start + rest)
    except ReadError:
        return
    assert all(32 < byte < 127 for byte in url.raw_path + url.netloc)
    assert web_url(str(url)) == url


@given(st.text("aZ09éßЖ灯?&%+/=.,()'", min_size=1, max_size=20))
def test_a_wiki_title_survives_every_form_of_its_address(title):
    escaped = quote(title, safe="")
    forms = [f"de.wikipedia.org/wiki/{escaped}#Top", f"de.m.wikipedia.org/w/index.php?title={escaped}"]
    articles = [article_at(f"https://{form}") for form in forms]
    assert [(article.language, article.title) for article in articles] == [("de", title)] * 2
    assert unquote(articles[0].canonical_url(title)) == f"https://de.wikipedia.org/wiki/{title}"
