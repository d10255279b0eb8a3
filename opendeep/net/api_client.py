"""Requests to outside services. Retries, rate limits, deadlines and the naming of failures are all here.

A failure's message leaves out the service's name, which the caller gives as the place of the failure.
"""

import asyncio
import base64
import functools
import json
import math
import random
import ssl
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, TypeVar

import httpx
import msgspec

from opendeep.core.errors import ServiceError, describe
from opendeep.core.secrets import redact
from opendeep.core.settings import Settings
from opendeep.core.settings.sources import environment
from opendeep.core.text import one_line
from opendeep.net.proxies import proxy_for
from opendeep.net.rate_limiter import RateLimiter
from opendeep.runtime import bridge
from opendeep.runtime.retry import retry_after

T = TypeVar("T")

OUT_OF_CREDIT = "out of credit: top up the account, or use another service"
MAX_REPLY_BYTES = 32_000_000

_ATTEMPTS = 3
_FIRST_BACKOFF = 0.2
_RATE_LIMIT_WAIT = 1.0  # when a 429 does not say how long; most limits count by the second
_MAX_HOLD = 3600.0
_MAX_REDIRECTS = 3
_PASSING_STATUSES = frozenset({408, 429, 500, 502, 503, 504, 529})


@dataclass(frozen=True, slots=True)
class Service:
    name: str  # as in the `endpoints` setting
    base_url: str
    key_variable: str | None = None  # named when the key is refused
    min_interval: float = 0.0  # seconds between the starts of two requests
    serial: bool = False  # one request at a time
    rate_limit_hint: str = ""  # what lifts its limit, if anything but waiting does
    # Names the cause of an error reply that has a meaning of its own at this service. Such a reply is not retried.
    explain: Callable[[httpx.Response], str | None] | None = None


class StatusError(ServiceError):
    """The service answered with an error status."""

    def __init__(self, message: str = "", status: int = 0, body: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.body = redact(body)


class ApiClient:
    """The connections to services, whose addresses are built in or set by the user, and so are trusted.

    It drives httpx's transports itself: a client would log each URL, and some services take their key there.
    """

    def __init__(self, settings: Settings, rate_limiter: RateLimiter | None = None) -> None:
        self._settings = settings
        self._transports: dict[httpx.URL, httpx.AsyncHTTPTransport] = {}
        self._rate_limiter = rate_limiter or RateLimiter()
        self._one_at_a_time: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def base_url(self, service: Service) -> str:
        return self._settings.endpoints.get(service.name, service.base_url)

    async def request(
        self,
        service: Service,
        method: str,
        path: str,
        *,
        params: Mapping[str, Any] | None = None,
        json: Any = None,
        headers: Mapping[str, str] | None = None,
        timeout: float = 10.0,
    ) -> httpx.Response:
        """A successful reply, read whole, or ServiceError. `timeout` covers all attempts and the waits between."""
        try:
            request = httpx.Request(
                method,
                self.base_url(service) + path,
                params=params,
                json=json,
                headers={"User-Agent": user_agent(self._settings), "Accept-Encoding": "gzip", **(headers or {})},
            )
        except (httpx.InvalidURL, UnicodeError) as problem:
            raise ServiceError(f"the request cannot be written ({describe(problem)})") from None
        deadline = time.monotonic() + timeout
        try:
            async with asyncio.timeout(timeout), self._one_at_a_time[service.name] if service.serial else nullcontext():
                return await self._with_retries(service, _with_url_password(request), deadline)
        except TimeoutError:
            raise ServiceError(f"timed out after {timeout:.3g} s") from None

    async def _with_retries(self, service: Service, request: httpx.Request, deadline: float) -> httpx.Response:
        for attempt in range(_ATTEMPTS):
            await self._wait_for_turn(service, deadline)
            wait = _FIRST_BACKOFF * 2**attempt * random.uniform(0.75, 1.25)
            try:
                response = await self._follow(request)
            except (httpx.RequestError, ssl.SSLError) as problem:
                cause = f"cannot reach {request.url.netloc.decode()} ({describe(problem)})"
                if "CERTIFICATE_VERIFY_FAILED" in str(problem):
                    raise ServiceError(f"{cause}: if you trust it, name its issuer in SSL_CERT_FILE") from None
                failure = ServiceError(f"{cause}: check the address and the connection")
            else:
                if response.is_success:
                    return response
                own_cause = service.explain(response) if service.explain else None
                cause = own_cause or _usual_cause(service, response)
                failure = StatusError(f"{cause} (HTTP {response.status_code})", response.status_code, response.text)
                if own_cause or response.status_code not in _PASSING_STATUSES:
                    break
                wait = await self._hold_back(service, response) or wait
            if attempt == _ATTEMPTS - 1 or time.monotonic() + wait >= deadline:
                break
            await asyncio.sleep(wait)
        raise failure

    async def _hold_back(self, service: Service, response: httpx.Response) -> float | None:
        """The wait that a reply asks for, which binds the service's other requests too."""
        wait = retry_after(response.headers)
        if wait is None and response.status_code == 429:
            wait = _RATE_LIMIT_WAIT
        if wait:
            await self._rate_limiter.hold(service.name, min(wait, _MAX_HOLD))
        return wait

    async def _wait_for_turn(self, service: Service, deadline: float) -> None:
        while wait := await self._rate_limiter.take_turn(service.name, service.min_interval):
            if time.monotonic() + wait >= deadline:
                raise ServiceError(_rate_limited(service, wait))
            await asyncio.sleep(wait)

    async def _follow(self, request: httpx.Request) -> httpx.Response:
        """Redirects are followed only within the service, since the key goes along."""
        for _ in range(_MAX_REDIRECTS + 1):
            response = await self._send(request)
            if not response.has_redirect_location:
                return response
            target = _redirect_target(request.url, response.headers["Location"])
            headers = [(name, value) for name, value in request.headers.items() if name != "host"]
            request = httpx.Request(request.method, target, headers=headers, content=request.content)
        raise ServiceError("too many redirects: check the service's address")

    async def _send(self, request: httpx.Request) -> httpx.Response:
        response = await (await self._transport(request.url)).handle_async_request(request)
        body = bytearray()
        try:
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > MAX_REPLY_BYTES:
                    raise ServiceError(f"the reply is over the limit of {MAX_REPLY_BYTES // 10**6} MB")
        finally:
            await response.aclose()
        for name in ("Content-Encoding", "Content-Length"):  # they describe the body as it was sent
            response.headers.pop(name, None)
        return httpx.Response(response.status_code, headers=response.headers, content=bytes(body), request=request)

    async def _transport(self, url: httpx.URL) -> httpx.AsyncHTTPTransport:
        if not 0 <= (url.port or 0) < 2**16:
            raise ServiceError(f"{url.port} is not a port: check the service's address")
        origin = httpx.URL(scheme=url.scheme, netloc=url.netloc)
        if origin not in self._transports:
            self._transports.setdefault(origin, await bridge.in_thread(_new_transport, str(origin)))
        return self._transports[origin]

    async def aclose(self) -> None:
        while self._transports:
            await self._transports.popitem()[1].aclose()


def _new_transport(origin: str) -> httpx.AsyncHTTPTransport:
    proxy = proxy_for(origin, environment())
    # Plain HTTP is spared the loading of certificates: its context trusts nobody and is never used.
    context = tls_context() if origin.startswith("https") else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        return httpx.AsyncHTTPTransport(verify=context, proxy=proxy)
    except (ValueError, ImportError, httpx.InvalidURL) as problem:
        raise ServiceError(f"cannot use the proxy that the environment names ({describe(problem)})") from None


def _with_url_password(request: httpx.Request) -> httpx.Request:
    if request.url.userinfo:
        login = base64.b64encode(f"{request.url.username}:{request.url.password}".encode()).decode()
        request.headers["Authorization"] = f"Basic {login}"
    return request


def _redirect_target(url: httpx.URL, location: str) -> httpx.URL:
    try:
        target = url.join(location)
    except (httpx.InvalidURL, ValueError):
        raise ServiceError("redirected to something that is not an address") from None
    if target.netloc != url.netloc or target.scheme not in (url.scheme, "https"):
        elsewhere = f"{target.scheme}://{target.netloc.decode()}"
        raise ServiceError(f"redirected to {elsewhere}: if the service has moved there, set that address")
    return target


def _usual_cause(service: Service, response: httpx.Response) -> str:
    status = response.status_code
    if status == 402:
        return OUT_OF_CREDIT
    if status in (401, 403) and service.key_variable:
        return key_refused(service.key_variable)
    if status == 429:
        return _rate_limited(service, retry_after(response.headers))
    if status == 404:
        return "not found: check the service's address"
    cause = "the service failed" if status >= 500 else "the request was refused"
    return f"{cause}: {detail}" if (detail := error_detail(response)) else cause


def _rate_limited(service: Service, wait: float | None) -> str:
    cause = f"rate limited: try again {f'in {math.ceil(wait)} s' if wait else 'later'}"
    return f"{cause}, or {service.rate_limit_hint}" if service.rate_limit_hint else cause


def key_refused(variable: str) -> str:
    return f"the key was refused: check {variable}"


def error_detail(response: httpx.Response) -> str:
    """The short message in an error reply, wherever in its JSON the service puts it; "" for an HTML page."""
    try:
        found = json.loads(response.content)
    except (ValueError, RecursionError):
        found = "" if response.text.lstrip().startswith("<") else response.text
    while isinstance(found, dict):
        found = next(filter(None, map(found.get, ("message", "detail", "error", "msg"))), "")
    return one_line(redact(str(found or "")))[:160]


def decode(response: httpx.Response, shape: type[T]) -> T:
    """A reply's JSON as the given type, or ServiceError."""
    try:
        # The standard parser takes half a surrogate pair, which a service leaves when it cuts a snippet in an emoji.
        return msgspec.convert(json.loads(response.content.decode("utf-8-sig", errors="replace")), shape, strict=False)
    except msgspec.ValidationError as problem:
        raise ServiceError(f"the reply has an unexpected shape: {problem}") from None
    except (ValueError, RecursionError):
        raise ServiceError("the reply is not JSON: check the service's address") from None


def bearer(key: str | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}


def user_agent(settings: Settings) -> str:
    """In the form that Wikimedia asks for: product, the operator's contact, library."""
    return f"opendeep/{_release()} ({settings.contact or 'open-source search agent'}) httpx/{httpx.__version__}"


@functools.cache
def _release() -> str:
    from importlib import metadata

    try:
        return metadata.version("opendeep-search")
    except metadata.PackageNotFoundError:  # run from a checkout that was never installed
        return "0"


@functools.cache
def tls_context() -> ssl.SSLContext:
    """Verifies certificates, by `SSL_CERT_FILE` or `SSL_CERT_DIR` if set. The first call is slow: use a thread."""
    try:
        return httpx.create_ssl_context()
    except OSError as problem:
        raise ServiceError(f"cannot load certificates ({describe(problem)}): check SSL_CERT_FILE") from None
