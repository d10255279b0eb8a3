import asyncio
import ssl
import sys
import time

import trustme

from opendeep.core.settings import Settings
from opendeep.net.api_client import ApiClient
from opendeep.reading.page_reader import PageReader
from opendeep.runtime import bridge
from opendeep.runtime.cache import Cache
from opendeep.runtime.run import Run
from tests.support.needs import ROOT
from tests.support.web import Reply

FACT = "Tower height: 74 m."
PAGE = f"<title>Marlow Tower</title><p>{FACT}</p>"


class Shelf:
    """A Library for synchronous tests. Unless told otherwise it has no cache and no browser, and may read loopback."""

    def __init__(self, home, readers=(), **options):
        defaults = {"home": home, "cache": False, "browser": False, "allow_networks": ("127.0.0.0/8",)}
        self.settings = Settings(**defaults | options)
        self._api_client = ApiClient(endpoints=self.settings.endpoints, contact=self.settings.contact)
        self.page_reader = PageReader(
            self.settings,
            self._api_client,
            Cache(
                self.settings.home / "cache",
                hours=self.settings.cache_hours,
                megabytes=self.settings.cache_megabytes,
                on_disk=self.settings.cache,
            ),
            readers,
        )

    def read(self, url, seconds=60, run=None):
        return bridge.wait(self.page_reader.read(url, run or Run(), seconds=seconds))

    def read_together(self, urls, seconds=60):
        """Documents, and errors in the place of those that failed."""

        async def gather():
            reads = (self.page_reader.read(url, Run(), seconds=seconds) for url in urls)
            return await asyncio.gather(*reads, return_exceptions=True)

        return bridge.wait(gather())

    def close(self):
        bridge.wait(self.page_reader.aclose())
        bridge.wait(self._api_client.aclose())


def redirect(location, status=302, **headers):
    return Reply("", status, headers={"Location": location, **headers})


def plain(body):
    return Reply(body, content_type="text/plain")


def tls_of(authority=None):
    """A server's context for 127.0.0.1, signed by an authority that nobody trusts unless told to."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    (authority or trustme.CA()).issue_cert("127.0.0.1").configure_cert(context)
    return context


def python_running(code, *arguments):
    """The command for a new process that can import the tests."""
    return [sys.executable, "-c", f"import sys; sys.path.append({str(ROOT)!r})\n{code}", *arguments]


def eventually(condition):
    for _ in range(600):
        if condition():
            return True
        time.sleep(0.05)
    return False
