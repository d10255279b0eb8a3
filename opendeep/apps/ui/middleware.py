"""Checks every request, identifies its visitor, and blocks the routes of Gradio that the app does not use."""

import re
import secrets
from pathlib import Path

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from opendeep.apps.common.errors import Refusal
from opendeep.apps.common.guard import SAFE_METHODS, RequestPolicy
from opendeep.apps.common.guesses import GuessLimiter
from opendeep.apps.ui.translation import Translator
from opendeep.apps.ui.visitors import Visitor
from opendeep.core.settings import Settings

COOKIE = "opendeep-visitor"
MAX_BYTES = 1_000_000  # of a request that is no upload
_REFUSALS = {403: "Only the app's own pages may use it.", 413: f"The request is over {MAX_BYTES:,} bytes."}

# Gradio's routes for files, uploads, proxying and its queue are not among them: those are common to all visitors.
_PUBLIC_ROUTES = re.compile(
    r"/(?:|config|theme\.css|favicon\.ico|login|logout|(?:assets|static)/.+|gradio_api/(?:startup-events|info))"
)
_VISITOR_ROUTES = re.compile(r"/(?:gradio_api/component_server/?|(?:uploads|exports)/.+)", re.DOTALL)
_COOKIE_VALUE = re.compile(r"[\w-]{43}", re.ASCII)
_COOKIE_SECONDS = 400 * 24 * 3600  # the most that browsers allow
# Gradio compiles its components' scripts in the page, which takes `unsafe-eval`. Markup can still run nothing.
_CONTENT_SECURITY_POLICY = (
    "default-src 'self'; script-src 'self' 'nonce-{nonce}' 'unsafe-eval'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; font-src 'self' data:; object-src 'none'; frame-src 'none'; frame-ancestors 'none'; "
    "base-uri 'self'; form-action 'self'"
)
_MANIFEST = re.compile(rb'<link rel="manifest"[^>]*>')


class VisitorMiddleware:
    """ASGI middleware. It leaves the `Visitor` in the request's state, and adds `head` to the page."""

    def __init__(self, app: ASGIApp, settings: Settings, host: str, head: bytes) -> None:
        self._app = app
        self._home = settings.home
        self._hidden = [settings.models_dir, *(Path(path).parent for path in settings.docs)]
        self._head = head
        self._guesses = GuessLimiter()
        self._has_logins = has_logins = bool(settings.ui_logins)
        self._policy = RequestPolicy(
            host=host, has_credentials=has_logins, max_bytes=MAX_BYTES, allows_proxy=has_logins
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await (
                self._app(scope, receive, send) if scope["type"] == "lifespan" else send({"type": "websocket.close"})
            )
            return
        request = Request(scope)
        reply = _ResponseFilter(send, self._head, is_page=scope["path"] == "/")
        if refusal := _refusal(request, self._policy) or await self._identify(request, reply):
            await refusal(scope, receive, reply.send)
        elif scope["path"] == "/login" and request.method == "POST":
            await self._log_in(request, receive, reply)
        else:
            await self._app(scope, receive, reply.send)

    async def _log_in(self, request: Request, receive: Receive, reply: "_ResponseFilter") -> None:
        """A guess is counted before it is tried, so that many at once gain nothing."""
        if wait := self._guesses.seconds_to_wait(request.scope):
            words = Translator(request.headers.get("accept-language", ""))("too_many_guesses", seconds=wait)
            await JSONResponse({"detail": words}, 429, {"Retry-After": str(wait)})(request.scope, receive, reply.send)
            return
        self._guesses.count(request.scope)
        await self._app(request.scope, receive, reply.send)
        if reply.status < 400:
            self._guesses.take_back(request.scope)

    async def _identify(self, request: Request, reply: "_ResponseFilter") -> Response | None:
        login = cookie = ""
        if self._has_logins:
            login = await request.app.get_current_user(request) or ""
        elif _COOKIE_VALUE.fullmatch(given := request.cookies.get(COOKIE, "")):
            cookie = given
        if reply.is_page and not self._has_logins:
            # Not Strict: a link from elsewhere would arrive without it, and a new one would replace it.
            value = cookie or secrets.token_urlsafe(32)
            reply.headers["Set-Cookie"] = f"{COOKIE}={value}; Max-Age={_COOKIE_SECONDS}; Path=/; HttpOnly; SameSite=Lax"
        if _VISITOR_ROUTES.fullmatch(request.scope["path"]):
            if not (login or cookie):
                return PlainTextResponse(Translator(request.headers.get("accept-language", ""))("not_known"), 401)
            request.state.visitor = Visitor(self._home, self._hidden, login=login, cookie=cookie)
            reply.headers["Cache-Control"] = "no-store"
        return None


def _refusal(request: Request, policy: RequestPolicy) -> Response | None:
    path, headers = request.scope["path"], request.headers
    try:
        policy.check_site(request.method, headers)
        if (
            not (_PUBLIC_ROUTES.fullmatch(path) or _VISITOR_ROUTES.fullmatch(path))
            or "deep_link" in request.query_params
        ):
            return PlainTextResponse("Not found.", 404)
        if request.method in SAFE_METHODS:
            return None
        if not headers.get("content-length", "").isdecimal() or "transfer-encoding" in headers:
            return PlainTextResponse("The request must state its length.", 411)
        if not path.startswith("/uploads/"):
            policy.check_size(int(headers["content-length"]))
    except Refusal as refusal:
        return PlainTextResponse(_REFUSALS[refusal.status], refusal.status)
    return None


class _ResponseFilter:
    """Adds the headers. In the page, it also marks Gradio's own scripts as the only ones that may run."""

    def __init__(self, send: Send, head: bytes, *, is_page: bool) -> None:
        self.is_page, self.status = is_page, 500
        self._head = head
        self._send = send
        self._nonce = secrets.token_urlsafe(16)
        self.headers = {
            "Content-Security-Policy": _CONTENT_SECURITY_POLICY.format(nonce=self._nonce),
            "Referrer-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
            **({"Cache-Control": "no-store"} if is_page else {}),
        }

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            headers, self.status = MutableHeaders(scope=message), message["status"]
            headers.update(self.headers)
            if self.is_page:
                del headers["Content-Length"]
        elif self.is_page and (body := message.get("body")):
            body = _MANIFEST.sub(b"", body).replace(b"</head>", self._head + b"</head>", 1)
            message["body"] = body.replace(b"<script", f'<script nonce="{self._nonce}"'.encode())
        await self._send(message)
