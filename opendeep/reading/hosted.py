"""Jina Reader and Firecrawl, services that fetch a page in our place and return Markdown."""

import re
from dataclasses import dataclass, replace

import msgspec

from opendeep.core import limits
from opendeep.core.documents import Document
from opendeep.core.errors import ReadError, ServiceError, describe
from opendeep.core.messages import Message
from opendeep.core.settings import Settings
from opendeep.core.text import one_line
from opendeep.core.urls import is_web_url
from opendeep.net.api_client import ApiClient, Service, bearer, decode
from opendeep.net.fetcher import status_error
from opendeep.reading.bot_detection import refuse_bot_wall
from opendeep.reading.formats.plain_text import MARKDOWN
from opendeep.reading.parsing import parse_text
from opendeep.runtime import bridge

JINA_READER = Service(
    "jina-reader",
    "https://r.jina.ai",
    "JINA_API_KEY",
    explain=lambda response: Message("reading.service_refuses_domain") if response.status_code == 451 else None,
)
FIRECRAWL = Service(
    "firecrawl",
    "https://api.firecrawl.dev",
    "FIRECRAWL_API_KEY",
    explain=lambda response: Message("reading.service_refuses_site") if response.status_code == 403 else None,
)

_TARGET_STATUS = re.compile(r"returned error (\d{3})")
_DAY = re.compile(r"\d{4}-[01]\d-[0-3]\d")

_Text = str | list[str] | None  # Firecrawl gives a list where a page repeats a tag


class _JinaPage(msgspec.Struct, rename="camel"):
    content: str | None = None
    title: str | None = None
    url: str | None = None
    published_time: str | None = None
    warning: str | None = None


class _JinaReply(msgspec.Struct):
    data: _JinaPage


class _FirecrawlFacts(msgspec.Struct, rename="camel"):
    title: _Text = None
    url: _Text = None
    published_time: _Text = None
    status_code: int | None = None


class _FirecrawlPage(msgspec.Struct):
    markdown: str | None = None
    metadata: _FirecrawlFacts = msgspec.field(default_factory=_FirecrawlFacts)


class _FirecrawlReply(msgspec.Struct):
    data: _FirecrawlPage | None = None
    error: str | None = None


@dataclass(frozen=True, slots=True)
class _Page:
    markdown: str
    title: _Text
    url: _Text
    published: _Text


async def read_hosted(url: str, settings: Settings, api_client: ApiClient, seconds: float) -> Document:
    service, ask = (JINA_READER, _ask_jina) if settings.reader == "jina" else (FIRECRAWL, _ask_firecrawl)
    try:
        page = await ask(url, settings, api_client, seconds)
    except ServiceError as problem:
        raise ReadError(Message("reading.service_failed", service=service.name, reason=describe(problem))) from None
    return await bridge.compute(_document, page, url)


async def _ask_jina(url: str, settings: Settings, api_client: ApiClient, seconds: float) -> _Page:
    headers = {"Accept": "application/json", "X-Retain-Images": "none", **bearer(settings.jina_api_key)}
    response = await api_client.request(JINA_READER, "POST", "/", json={"url": url}, headers=headers, timeout=seconds)
    page = decode(response, _JinaReply).data
    warning = page.warning or ""  # the page's own failure comes back as a success
    if status := _TARGET_STATUS.search(warning):
        raise status_error(int(status[1]))
    if "captcha" in warning.lower():
        raise ReadError(Message("reading.bot_challenge"))
    return _Page(page.content or "", page.title, page.url, page.published_time)


async def _ask_firecrawl(url: str, settings: Settings, api_client: ApiClient, seconds: float) -> _Page:
    request = {
        "url": url,
        "formats": ["markdown"],
        "timeout": min(max(int(seconds * 1000), 1000), 300_000),
        "maxAge": int(settings.cache_hours * 3_600_000) if settings.cache else 0,
        "skipTlsVerification": False,
    }
    headers = bearer(settings.firecrawl_api_key)
    response = await api_client.request(FIRECRAWL, "POST", "/v2/scrape", json=request, headers=headers, timeout=seconds)
    reply = decode(response, _FirecrawlReply)
    if reply.data is None:
        raise ServiceError(
            Message("reading.service_said", text=reply.error[:160])
            if reply.error
            else Message("reading.service_sent_no_page")
        )
    facts = reply.data.metadata
    if facts.status_code and facts.status_code >= 400:
        raise status_error(facts.status_code)
    return _Page(reply.data.markdown or "", facts.title, facts.url, facts.published_time)


def _document(page: _Page, asked_url: str) -> Document:
    url, day = _first(page.url), _DAY.match(_first(page.published))
    cut = limits.CUT_AT_BYTES if len(page.markdown) > limits.PAGE_BYTES else None
    document = parse_text(MARKDOWN, page.markdown[: limits.PAGE_BYTES], url if is_web_url(url) else asked_url, cut)
    document = replace(document, title=_first(page.title) or document.title, date=day[0] if day else None)
    refuse_bot_wall(document)
    return document


def _first(value: _Text) -> str:
    return one_line((value[0] if isinstance(value, list) else value) if value else "")
