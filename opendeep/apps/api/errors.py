"""Formats every error in OpenAI's shape."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from opendeep.apps.common.errors import Refusal, bad_field

_ROUTING = {
    400: ("invalid_json", "The body is not valid JSON."),
    404: ("not_found", "There is nothing at this path: /docs lists what there is. The base URL ends in /v1."),
    405: ("method_not_allowed", "This path does not take that method: see /docs."),
}


def reply(refusal: Refusal) -> JSONResponse:
    return JSONResponse(refusal.body(), refusal.status, refusal.headers)


def handle_errors(app: FastAPI) -> None:
    async def handle(_: Request, error: Exception) -> JSONResponse:
        return reply(_as_refusal(error))

    for kind in (Refusal, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, handle)


def _as_refusal(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, RequestValidationError):
        problem = error.errors()[0]
        if problem["type"] == "json_invalid":
            return Refusal(400, "invalid_json", f"The body is not valid JSON, from character {problem['loc'][-1]}.")
        return bad_field(problem["loc"][1:], problem["msg"] if problem["loc"][1:] else "expected a JSON object")
    if isinstance(error, HTTPException):
        code, message = _ROUTING.get(error.status_code, ("invalid_request", error.detail))
        return Refusal(error.status_code, code, message, None, error.headers)
    return Refusal(500, "server_error", "The server failed: see its log.")
