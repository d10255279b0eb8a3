"""The guard against real servers. All are on loopback: 127.0.0.1 plays the open web and 127.0.0.2 the intranet."""

import base64
import os
import subprocess

import pytest
import trustme

from opendeep.core.errors import ReadError
from opendeep.net.ssrf import SsrfGuard
from opendeep.runtime import bridge
from tests.reading.support import FACT, PAGE, python_running, redirect, tls_of

ONLY_FIRST = ("127.0.0.1/32",)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"])
@pytest.mark.parametrize("robots", [True, False])
def test_a_private_address_is_never_contacted_however_it_is_spelled(serve, shelf, host, robots):
    site = serve({"/": PAGE})
    with pytest.raises(ReadError, match=r"not a public address.*OPENDEEP_ALLOW_NETWORKS"):
        shelf(allow_networks=(), robots=robots).read(site.url.replace("127.0.0.1", host))
    assert site.requests == []


def test_a_name_in_an_opened_range_is_read_under_that_name(serve, page_reader):
    site = serve({"/": PAGE})
    assert page_reader.read(site.url.replace("127.0.0.1", "localhost")).text == FACT
    assert site.asked("/")[0].headers["Host"].startswith("localhost:")


@pytest.mark.parametrize("way", ["/header", "/refresh", "/robots.txt"])
def test_no_redirect_leads_into_a_closed_range(serve, shelf, way):
    intranet = serve({"*": PAGE}, host="127.0.0.2")
    refresh = f'<meta http-equiv="refresh" content="0; url={intranet.url}">'
    site = serve({way: refresh if way == "/refresh" else redirect(intranet.url)})
    with pytest.raises(ReadError, match=r"127\.0\.0\.2 is not a public address"):
        shelf(allow_networks=ONLY_FIRST).read(site.url + way.replace("robots.txt", "page"))
    assert intranet.requests == []


def test_a_redirect_to_a_file_is_refused(read_reply, tmp_path):
    (tmp_path / "secret.html").write_text(PAGE)
    with pytest.raises(ReadError, match="redirect was refused: only http and https"):
        read_reply(redirect((tmp_path / "secret.html").as_uri()))


def test_a_page_cached_under_wider_ranges_is_not_served_under_narrower(serve, shelf):
    site = serve({"/": PAGE}, host="127.0.0.2")
    assert shelf(cache=True).read(site.url).text == FACT
    with pytest.raises(ReadError, match="not a public address"):
        shelf(cache=True, allow_networks=ONLY_FIRST).read(site.url)


def test_a_proxy_is_trusted_but_is_given_only_permitted_hosts(serve, shelf, monkeypatch):
    proxy, direct = serve({"/page": PAGE}), serve(host="127.0.0.2")
    monkeypatch.setenv("http_proxy", proxy.url.replace("//", "//me:open-sesame@"))
    # Loopback is exempt from proxies only in its usual spelling.
    url = direct.url.replace("127.0.0.2", "[::ffff:127.0.0.2]") + "/page"
    with pytest.raises(ReadError, match="not a public address"):
        shelf(allow_networks=()).read(url)
    assert proxy.requests == []

    assert shelf(allow_networks=("127.0.0.2/32",)).read(url).text == FACT
    login = proxy.asked("/page")[0].headers["Proxy-Authorization"]
    assert base64.b64decode(login.removeprefix("Basic ")) == b"me:open-sesame"
    assert direct.requests == []


def test_an_untrusted_certificate_is_refused(serve, page_reader):
    site = serve({"/": PAGE}, tls=tls_of())
    with pytest.raises(ReadError, match="certificate could not be verified"):
        page_reader.read(site.url)
    assert site.requests == []


READ_EACH = """
import sys
from tests.reading.support import Shelf
for result in Shelf(sys.argv[1]).read_together(sys.argv[2:]):
    print(getattr(result, "text", result))
print(sorted({"charset_normalizer", "crawl4ai", "pypdfium2", "wikipediaapi"} & set(sys.modules)))
"""


def test_a_trusted_certificate_must_match_the_name_and_plain_pages_import_nothing_heavy(serve, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    site = serve({"/": PAGE}, tls=tls_of(authority))
    command = python_running(READ_EACH, tmp_path, site.url, site.url.replace("127.0.0.1", "localhost"))
    variables = os.environ | {"SSL_CERT_FILE": str(tmp_path / "ca.pem")}
    right_name, wrong_name, imported = subprocess.check_output(command, env=variables, text=True).splitlines()
    assert right_name == FACT
    assert "certificate could not be verified" in wrong_name
    assert imported == "[]"


def test_an_address_from_a_proxy_in_fake_ip_mode_names_the_setting_that_allows_it():
    async def pretend_to_connect(address):
        return address

    with pytest.raises(ReadError, match=r"proxy.*OPENDEEP_ALLOW_NETWORKS=198\.18\.0\.0/15"):
        bridge.wait(SsrfGuard(()).connect("198.19.0.7", pretend_to_connect))
    assert bridge.wait(SsrfGuard(("198.18.0.0/15",)).connect("198.19.0.7", pretend_to_connect)) == "198.19.0.7"
