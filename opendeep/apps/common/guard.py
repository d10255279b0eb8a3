"""Decides whether an HTTP request reaches a server at all: who sends it, from what page, and how much."""

import asyncio
import hashlib
import hmac
from collections.abc import Callable

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from opendeep.apps.common.errors import Refusal
from opendeep.core.urls import host_of, is_loopback

MAX_BYTES = 2_000_000
_SECONDS_FOR_A_BODY = 30


class RequestGuard:
    """ASGI middleware. `reply` puts a refusal in the protocol's shape, and `open_paths` start what needs no token."""

    def __init__(
        self,
        app: ASGIApp,
        host: str,
        token: str | None,
        reply: Callable[[Refusal], Response],
        open_paths: tuple[str, ...] = (),
    ) -> None:
        self._app, self._reply, self._open_paths = app, reply, open_paths
        self._name = host.lower()
        self._token = _digest(token) if token else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        headers = Headers(scope=scope)
        try:
            self._check_site(headers)
            if not (scope["method"] in ("GET", "HEAD") and scope["path"].startswith(self._open_paths)):
                self._check_token(headers)
            unread = [await _whole_body(headers, receive)]
        except Refusal as refusal:
            await self._reply(refusal)(scope, receive, send)
            return

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        if unread[0]["type"] != "http.disconnect":
            await self._app(scope, replay, send)

    def _check_site(self, headers: Headers) -> None:
        """A site can point its own name at loopback, so without a token only loopback's own names are served."""
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        name = host_of(f"//{host}")
        if not (self._token or name == self._name or is_loopback(name)):
            hint = "use 127.0.0.1, or set OPENDEEP_SERVER_TOKEN on the server"
            raise Refusal(403, "foreign_host", f"Without a token, only a loopback address is answered: {hint}.")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            raise Refusal(403, "foreign_origin", "A web page of another origin may not use this server.")

    def _check_token(self, headers: Headers) -> None:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if self._token and not (scheme.lower() == "bearer" and hmac.compare_digest(_digest(token), self._token)):
            message = "The token is missing or wrong: send the server's as `Authorization: Bearer TOKEN`."
            raise Refusal(401, "invalid_api_key", message, None, {"WWW-Authenticate": "Bearer"})


def _digest(token: str) -> bytes:
    """Of equal length, so that comparing does not give away the token's."""
    return hashlib.sha256(token.strip().encode()).digest()


async def _whole_body(headers: Headers, receive: Receive) -> Message:
    """As one message, or else the news that the client has gone."""
    _check_size(int(headers.get("content-length", 0)))
    body = bytearray()
    try:
        async with asyncio.timeout(_SECONDS_FOR_A_BODY):
            while (message := await receive())["type"] == "http.request":
                body += message.get("body", b"")
                _check_size(len(body))
                if not message.get("more_body"):
                    break
    except TimeoutError:
        raise Refusal(408, "timeout", f"The request's body did not arrive within {_SECONDS_FOR_A_BODY} s.") from None
    # A page may post text or a form to any address unasked, but not JSON.
    if body and headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise Refusal(415, "not_json", "Send JSON, with the header `Content-Type: application/json`.")
    return {**message, "body": bytes(body)}


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise Refusal(413, "request_too_large", f"The request is over {MAX_BYTES:,} bytes: send less.")
