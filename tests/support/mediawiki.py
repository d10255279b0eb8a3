"""A real MediaWiki (Debian's package) on loopback, laid out like Wikipedia: /w/api.php and /wiki/Title.

Its content language is Chinese, so that it converts between scripts; the English articles are not affected.
"""

import re
import socket
import subprocess
import time
from pathlib import Path
from xml.sax.saxutils import escape

import httpx
import pytest

from tests.support.needs import lacking, program
from tests.support.web import Reply, Site

INSTALLATION = Path("/usr/share/mediawiki")
EDITED = "2021-03-04"

ARTICLES = {
    "Template:Infobox": """<table class="infobox"><tr><th colspan="2">{{{name}}}</th></tr>
<tr><th>Height</th><td>{{{height}}}</td></tr><tr><th>Architect</th><td>{{{architect}}}</td></tr></table>""",
    "Marlow Tower": """{{Infobox|name=Marlow Tower|height=74 m|architect=Harbour Office of Works}}
'''Marlow Tower''' is a lighthouse on the island of Skerry.<ref>Register of lights, page 12.</ref>

== History ==
The tower was first lit in 1871.

=== Lamps ===
The lamp was replaced twice.
{| class="wikitable"
|+ Lamps of the tower
! Year !! Fuel !! Range
|-
| 1871 || rowspan="2" | Oil || 12 km
|-
| 1902 || 19 km
|-
| 1956 || Electricity || 33 km
|}

== Ships saved ==
<div class="div-col">
* The schooner Petrel
* The trawler Northern Star
</div>

== References ==
<references/>""",
    "Skerry Light": "#REDIRECT [[Marlow Tower]]",
    "Café Müller & Söhne/Annex?": "The annex of the café seats forty guests.",
    "灯塔": "灯塔是引导船只的建筑。\n\n== 历史 ==\n这座灯塔建于1871年。",
}

_SETTINGS = """
$wgServer = WebRequest::detectServer();
$wgArticlePath = '/wiki/$1';
$wgJobRunRate = 0;
$wgDefaultSkin = 'vector-2022';
"""
_ROUTER = """<?php
$script = preg_match('~^/w/((?:api|rest)[.]php)~', $_SERVER['REQUEST_URI'], $found) ? $found[1] : 'index.php';
$_SERVER['SCRIPT_NAME'] = "/w/$script";
unset($_SERVER['PATH_INFO']);
define('MW_CONFIG_FILE', __DIR__ . '/LocalSettings.php');
require "%s/$script";
"""


class MediaWiki:
    """`url` stands in for https://en.wikipedia.org; `api_url` is the address under which api.php lies."""

    def __init__(self, folder: Path, articles=ARTICLES):
        self._php = program("php")
        if not INSTALLATION.is_dir():
            lacking("mediawiki")
        self._install(folder, articles)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        self.api_url = f"{self.url}/w"
        command = [self._php, "-d", "opcache.enable_cli=1", "-S", f"127.0.0.1:{port}", "router.php"]
        self._server = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while not _listening(port):
            assert self._server.poll() is None, "php did not start"
            time.sleep(0.02)

    def _install(self, folder, articles):
        settings = folder / "LocalSettings.php"
        self._maintain(
            "install.php",
            *("--dbtype=sqlite", f"--dbpath={folder}", f"--confpath={folder}", "--server=http://127.0.0.1"),
            *("--scriptpath=/w", "--lang=zh", "--skins=Vector", "--extensions=TextExtracts,Cite"),
            *("--pass=only-for-this-test", "Testwiki", "Admin"),
        )
        settings.write_text(f"{settings.read_text()}{_SETTINGS}$wgCacheDirectory = '{folder}/cache';\n")
        pages = "".join(
            f"<page><title>{escape(title)}</title><revision><timestamp>{EDITED}T10:00:00Z</timestamp>"
            f"<contributor><ip>127.0.0.1</ip></contributor><text>{escape(text)}</text></revision></page>"
            for title, text in articles.items()
        )
        (folder / "dump.xml").write_text(f"<mediawiki>{pages}</mediawiki>", encoding="utf-8")
        self._maintain("importDump.php", f"--conf={settings}", str(folder / "dump.xml"))
        (folder / "router.php").write_text(_ROUTER % INSTALLATION)

    def _maintain(self, script, *arguments):
        command = [self._php, str(INSTALLATION / "maintenance" / script), *arguments]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr

    def close(self):
        self._server.kill()
        self._server.wait()


class Front(Site):
    """Stands before the wiki as Wikimedia's servers do: a client with no contact gets ten API requests a minute.

    `faults` maps an API action, or "page" for the website, to the reply that takes the wiki's place.
    """

    def __init__(self, wiki):
        super().__init__({"*": self._forward})
        self.faults, self.refused, self._wiki = {}, 0, wiki
        self._client = httpx.Client(timeout=60, trust_env=False, verify=False)

    @property
    def api_requests(self):
        return [request for request in self.requests if request.path.startswith("/w/")]

    def _forward(self, request):
        is_anonymous = not re.search("@|https?://", request.headers["User-Agent"])
        if request.path.startswith("/w/") and is_anonymous and len(self.api_requests) > 10:
            self.refused += 1
            return Reply("Too many requests", 429, headers={"Retry-After": "39"})
        if fault := self.faults.get(request.query.get("action", "page")):
            return fault
        headers = {name: request.headers.get(name, "") for name in ("Host", "Accept-Language")}
        reply = self._client.get(self._wiki.url + request.path, params=request.query, headers=headers)
        moved = {"Location": reply.headers["Location"]} if reply.has_redirect_location else {}
        return Reply(reply.content, reply.status_code, reply.headers["Content-Type"], moved)

    def close(self):
        super().close()
        self._client.close()


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="session")
def mediawiki(tmp_path_factory):
    wiki = MediaWiki(tmp_path_factory.mktemp("mediawiki"))
    yield wiki
    wiki.close()


@pytest.fixture
def front(mediawiki):
    site = Front(mediawiki)
    yield site
    site.close()
