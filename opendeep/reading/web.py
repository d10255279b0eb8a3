"""Reads a page by plain HTTP, and turns to the browser only if its text is written by scripts."""

import time
from dataclasses import replace

import httpx

from opendeep.core import limits
from opendeep.core.documents import Document
from opendeep.core.errors import ReadError
from opendeep.net.fetcher import Fetcher, Response, TooManyRedirects, status_error
from opendeep.net.robots import Robots
from opendeep.net.ssrf import web_url
from opendeep.reading.browser.renderer import Browser
from opendeep.reading.formats.detection import TELLING_BYTES, kind_of
from opendeep.reading.formats.pdf import PdfReader
from opendeep.reading.formats.registry import Download, parse, parse_download
from opendeep.reading.js_detection import has_content
from opendeep.runtime import bridge

_MAX_FORWARDS = 3
_SHARE_FOR_RENDERING = 0.9  # of the time left, so that the page's plain text can still be returned


class WebReader:
    def __init__(self, fetcher: Fetcher, robots: Robots, browser: Browser) -> None:
        self._fetcher = fetcher
        self._robots = robots
        self._browser = browser
        self._pdfs = PdfReader()

    async def read(self, url: httpx.URL, deadline: float) -> Document:
        for _ in range(_MAX_FORWARDS + 1):
            download = await self._download(url)
            if download.kind == "pdf":
                return await self._pdfs.read(download.data, download.url, deadline)
            document, shell = await bridge.compute(parse_download, download)
            if shell is None:
                return document
            url = web_url(download.url)
            if shell.forwards_to is None:
                return await self._render_or_keep(url, document if shell.has_useful_text else None, deadline)
            url = web_url(shell.forwards_to, url)
        raise TooManyRedirects

    async def _download(self, url: httpx.URL) -> Download:
        async with self._fetcher.open(url, self._robots.admit) as response:
            if response.headers.get("cf-mitigated") == "challenge" or "x-amzn-waf-action" in response.headers:
                raise ReadError("blocked by a bot challenge")
            if not 200 <= response.status < 300:
                raise status_error(response.status)
            content_type = response.headers.get("content-type", "")
            kind = kind_of(await response.body.first(TELLING_BYTES), content_type, response.url.path)
            data, cut = await (_whole_pdf(response) if kind == "pdf" else _start_of_text(response))
        return Download(str(response.url), kind, data, content_type, cut)

    async def _render_or_keep(self, url: httpx.URL, plain: Document | None, deadline: float) -> Document:
        try:
            return await self._render(url, (deadline - time.monotonic()) * _SHARE_FOR_RENDERING)
        except ReadError as problem:
            if plain is None:
                raise ReadError(f"its text is written by scripts, and {problem}") from None
            return replace(plain, cut=f"its scripts were not run: {problem}")

    async def _render(self, url: httpx.URL, seconds: float) -> Document:
        page = await self._browser.render(url, seconds)
        try:
            await self._robots.admit(web_url(page.url))  # a script may have gone elsewhere
            if page.status >= 400:
                raise status_error(page.status)
            cut = limits.CUT_AT_BYTES if page.cut else None
            document, _ = await bridge.compute(parse, page.html, "html", page.url, cut)
        except ReadError as problem:
            raise ReadError(f"they led to a page that cannot be used: {problem}") from None
        if not has_content(document):
            refusal = f" after a request was refused: {page.refusal}" if page.refusal else ""
            raise ReadError(f"they wrote none{refusal}")
        return document


async def _start_of_text(response: Response) -> tuple[bytes, str | None]:
    data = await response.body.first(limits.PAGE_BYTES + 1)
    if len(data) > limits.PAGE_BYTES:
        return data, limits.CUT_AT_BYTES
    return data, "the connection broke off before the end" if response.body.broke_off else None


async def _whole_pdf(response: Response) -> tuple[bytes, None]:
    """Part of a PDF cannot be read, since its index stands at the end."""
    if int(response.headers.get("content-length", 0)) <= limits.PDF_BYTES:
        data = await response.body.first(limits.PDF_BYTES + 1)
        if response.body.broke_off:
            raise ReadError("the connection broke off before the end of the PDF")
        if len(data) <= limits.PDF_BYTES:
            return data, None
    raise ReadError(f"the PDF is over the limit of {limits.PDF_BYTES // limits.MEGABYTE} MB")
