"""Sorts a model provider's failures by what can be done about them."""

import re

from opendeep.core.errors import ModelError, OpenDeepError, UsageError, describe
from opendeep.core.messages import Message
from opendeep.core.secrets import redact
from opendeep.runtime.retry import retry_after

_TOO_LONG = re.compile(
    r"context[ _]?(?:length|window|size)|maximum context|(?:prompt|input) is too long|request too large"
    r"|too many (?:input )?tokens|input token count",
    re.IGNORECASE,
)
_OUT_OF_CREDIT = re.compile(r"insufficient[ _](?:quota|credit|balance)|credit balance", re.IGNORECASE)
_BAD_KEY = re.compile(r"api[ _]key[ _](?:not valid|invalid)", re.IGNORECASE)  # Google says so with a 400
_UNREACHABLE = re.compile(r"connection error|cannot connect|connection attempts failed|refused", re.IGNORECASE)
_OPTION_NAMES = {
    "stop": re.compile(r"\bstop(?:_sequences)?\b"),
    "temperature": re.compile(r"\btemperature\b"),
    "json_schema": re.compile(r"response_format|json_schema|response_schema"),
    "max_tokens": re.compile(r"\bmax_tokens\b.{0,20}not supported"),
}
_LIBRARY_PREFIX = re.compile(r"^(?:(?:litellm\.)?\w+(?:Error|Exception)(?::| -) )+")


class ContextTooLong(ModelError):
    """The request does not fit the model. A shorter one may."""


class TransientError(ModelError):
    """The same request may work a little later."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait  # the seconds that the server asked for


class OptionRefused(ModelError):
    """The model does not take one of `Chat`'s options."""

    def __init__(self, message: str, option: str) -> None:
        super().__init__(message)
        self.option = option


def explain(error: Exception, *, model: str, key_name: str) -> OpenDeepError:
    """Goes by status and wording, which every client library passes on, and not by their exception classes."""
    response = getattr(error, "response", None)
    status = getattr(error, "status_code", None) or getattr(response, "status_code", None)
    said = _LIBRARY_PREFIX.sub("", redact(str(error)))
    detail = said[:300].rstrip(". \n")
    if status == 402 or _OUT_OF_CREDIT.search(said):
        return ModelError(Message("models.out_of_credit", model=model))
    if status in (401, 403) or _BAD_KEY.search(said):
        return UsageError(Message("models.key_refused", model=model, status=status, key_name=key_name))
    if status == 413 or _TOO_LONG.search(said):
        return ContextTooLong(Message("models.request_too_long", model=model, detail=detail))
    if status == 404:
        return UsageError(Message("models.not_found", model=model, detail=detail))
    if status in (400, 422):
        message = Message("models.request_refused", model=model, detail=detail)
        option = next((option for option, name in _OPTION_NAMES.items() if name.search(said)), None)
        return OptionRefused(message, option) if option else ModelError(message)
    if _UNREACHABLE.search(said):
        return TransientError(Message("models.unreachable", model=model))
    if isinstance(status, int) and (status in (408, 409, 429) or status >= 500):
        headers = getattr(error, "litellm_response_headers", None) or getattr(response, "headers", None)
        return TransientError(
            Message("models.http_error", model=model, status=status, detail=detail),
            retry_after(headers) if headers else None,
        )
    return ModelError(Message("models.failed", model=model, cause=describe(error)))
