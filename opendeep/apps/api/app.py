"""The routes."""

import time
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, Depends, Request
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.types import ASGIApp

from opendeep.apps.api import completions, conversation, errors
from opendeep.apps.api.requests import MODELS, ChatRequest, SearchBody, require_model
from opendeep.apps.common import json_output
from opendeep.apps.common.guard import RequestGuard
from opendeep.apps.common.service import JobService

_OPEN_PATHS = ("/health", "/docs", "/openapi.json")  # a browser or a probe cannot send a token
_UNBUFFERED = {"Cache-Control": "no-cache, no-transform", "X-Accel-Buffering": "no"}
_ERRORS: dict[int | str, dict[str, Any]] = {
    kind: {"description": 'OpenAI\'s shape: `{"error": {"message", "type", "param", "code"}}`'}
    for kind in ("4XX", "5XX")
}


def api(service: JobService, host: str) -> ASGIApp:
    app = FastAPIOffline(
        title="opendeep",
        summary="A question goes in, a cited answer comes out.",
        version=version("opendeep-search"),
        redoc_url=None,
        static_url="/docs/static",
        redirect_slashes=False,
        # Or the page would show a badge from Swagger's site.
        swagger_ui_parameters={"validatorUrl": None, "tryItOutEnabled": True},
    )
    errors.handle_errors(app)
    app.include_router(_version_1(service))

    @app.head("/health", include_in_schema=False)  # as many probes ask
    @app.get("/health")
    async def health() -> dict[str, Any]:
        """How many requests are running and waiting. It asks no model or source, and needs no token."""
        return {"status": "ok", "running": service.queue.running, "waiting": service.queue.waiting}

    return RequestGuard(app, host, service.token, errors.reply, _OPEN_PATHS)


def _version_1(service: JobService) -> APIRouter:
    # RequestGuard checks the token. This only gives the page its field for one.
    token_field = [Depends(HTTPBearer(auto_error=False))] if service.token else []
    routes = APIRouter(prefix="/v1", dependencies=token_field, responses=_ERRORS)
    models = {
        name: {"id": name, "object": "model", "created": int(time.time()), "owned_by": "opendeep"} for name in MODELS
    }

    @routes.post("/chat/completions")
    async def chat_completions(body: ChatRequest, request: Request) -> Response:
        """A cited answer or report. Steps are in `reasoning_content`, citations in `annotations`, and the claims with
        their verdicts in `opendeep`. With `stream`, it comes as server-sent events."""
        job = conversation.start(body, service)
        job.stop_when_gone(request.receive)
        if not body.stream:
            return JSONResponse(await completions.whole(job, body.model))
        include_usage = bool(body.stream_options and body.stream_options.include_usage)
        events = completions.streamed(job, body.model, include_usage=include_usage)
        return StreamingResponse(events, media_type="text/event-stream", headers=_UNBUFFERED)

    @routes.get("/models")
    async def list_models() -> dict[str, Any]:
        """`opendeep-ask` answers a question, and `opendeep-research` writes a report."""
        return {"object": "list", "data": list(models.values())}

    @routes.get("/models/{model:path}")
    async def retrieve_model(model: str) -> dict[str, Any]:
        require_model(model)
        return models[model]

    @routes.post("/search")
    async def search(body: SearchBody, request: Request) -> Response:
        """The best `passages` for a query, and the `failures` on the way."""
        job = service.search(body.query, body.max_tokens)
        job.stop_when_gone(request.receive)
        return JSONResponse(json_output.of_evidence(await job.result()))

    return routes
