"""Every error that opendeep raises on purpose. A message is one line: the cause, then the fix."""

from opendeep.core.messages import Message
from opendeep.core.secrets import redact


class OpenDeepError(Exception):
    """The base of all of opendeep's errors."""

    run_id: str = ""  # of the run that the error ended, if it can be resumed

    def __init__(self, message: str = "") -> None:
        coded = message if isinstance(message, Message) else Message("run.error", text=message)
        self._message = coded.cleaned(_safe_line)
        super().__init__(str(self._message))

    def __reduce__(self) -> tuple[object, ...]:
        """So that it comes whole from another process, whatever arguments its class takes."""
        return BaseException.__new__, (type(self), *self.args), vars(self)


class UsageError(OpenDeepError, ValueError):
    """An argument or setting is wrong, or a key or extra is missing."""


class ServiceError(OpenDeepError):
    """A search service, reranker or other outside service failed."""


class ReadError(OpenDeepError):
    """A page could not be read."""


class ModelError(OpenDeepError):
    """A model could not be loaded or gave no usable reply."""


class BudgetError(OpenDeepError):
    """The next piece of work would pass the budget."""


class StorageError(OpenDeepError):
    """Stored data could not be read or written."""


class StoppedError(OpenDeepError):
    """The run was stopped from outside."""


def missing_extra(extra: str, purpose: str) -> UsageError:
    return UsageError(
        f"{purpose} needs the '{extra}' extra: in a checkout of opendeep, run `pip install \".[{extra}]\"`, "
        f"or with ./run set OPENDEEP_EXTRAS={extra}."
    )


def out_of_budget(limit: str) -> BudgetError:
    """`limit` is named as in `Budget`."""
    return BudgetError(Message(f"run.out_of_{limit}"))


def describe(error: BaseException) -> Message:
    """One safe line for any exception, for use as a failure's reason. Unlike `str(error)`, it keeps the code."""
    if isinstance(error, OpenDeepError):
        return error._message
    detail = _safe_line(str(error))[:300]
    return Message("run.unexpected_error", text=f"{type(error).__name__}: {detail}" if detail else type(error).__name__)


def _safe_line(text: str) -> str:
    return " ".join(redact(text).split())
