"""The errors that a server sends to its clients."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from opendeep.core.errors import OpenDeepError, UsageError
from opendeep.core.text import one_line

_ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


class Refusal(OpenDeepError):
    """`status` is HTTP's. `param` names the field of the request that is at fault."""

    def __init__(
        self, status: int, code: str, message: str, param: str | None = None, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(one_line(message))
        self.status, self.code, self.param, self.headers = status, code, param, dict(headers or {})

    def body(self) -> dict[str, Any]:
        """OpenAI's shape."""
        kind = _ERROR_TYPES.get(self.status, "invalid_request_error" if self.status < 500 else "server_error")
        return {"error": {"message": str(self), "type": kind, "param": self.param, "code": self.code}}


@contextmanager
def as_bad_request(param: str) -> Iterator[None]:
    """Turns a UsageError into a 400. Outside this block, one means that the server's settings are wrong."""
    try:
        yield
    except UsageError as error:
        raise Refusal(400, "invalid_value", str(error), param) from None


def bad_field(place: Sequence[object], problem: str) -> Refusal:
    """For a validation error. `problem` must not repeat the value."""
    param = "".join(f"[{part}]" if isinstance(part, int) else f".{part!s:.60}" for part in place).removeprefix(".")
    return Refusal(400, "invalid_value", f"Bad {param or 'request'}: {problem}.", one_line(param) or None)
