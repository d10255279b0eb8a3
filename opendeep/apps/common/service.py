"""The jobs that the servers offer, behind one bounded queue."""

from collections.abc import Awaitable, Callable, Coroutine, Sequence
from typing import Any, TypeVar

from opendeep.apps.common.errors import Refusal, as_bad_request
from opendeep.apps.common.job import NO_RETRY, SHUTTING_DOWN, Job
from opendeep.apps.common.job_queue import JobQueue
from opendeep.apps.common.path_redactor import PathRedactor
from opendeep.client import ClientCore, checked_text
from opendeep.core.answers import Answer
from opendeep.core.documents import Document
from opendeep.core.errors import ReadError, UsageError
from opendeep.core.events import Listener
from opendeep.core.evidence import Evidence, Failure
from opendeep.core.settings import Settings
from opendeep.research.request import PRESETS, ResearchOptions
from opendeep.runtime import bridge
from opendeep.runtime.callbacks import UserCallbacks
from opendeep.runtime.run import new_run_id
from opendeep.search.pipeline import checked_query

T = TypeVar("T")

_RETRY_AFTER = "5"  # seconds
_MAX_CAUSES = 3


class JobService:
    """A method refuses bad input and a full queue at once. `param` is the request's name for the text."""

    def __init__(self, settings: Settings, preset: str | None) -> None:
        if preset not in (None, *PRESETS):
            raise UsageError(f"Bad --preset: expected one of {', '.join(PRESETS)}, not {preset!r}.")
        self.token = settings.server_token
        self.client = ClientCore(settings)
        self.has_model = self.client.models.reasoning is not None
        self.queue = JobQueue(settings.server_jobs, settings.server_queue)
        self._research_options = ResearchOptions(preset)
        self._redactor = PathRedactor.for_server(settings)

    def search(self, query: str, max_tokens: int | None = None) -> Job[Evidence]:
        with as_bad_request("query"):
            checked_query(query)

        async def work(on_event: Listener) -> Evidence:
            evidence = await self.client.search(query, max_tokens=max_tokens, on_event=on_event)
            if evidence.outage:
                raise self._outage(evidence.failures)
            return evidence

        return self._start(work)

    def read(self, url: str) -> Job[Document]:
        with as_bad_request("url"):
            address = checked_query(url, "address")

        async def work(on_event: Listener) -> Document:
            try:
                return await self.client.read(address, on_event)
            except ReadError as error:
                raise Refusal(502, "unreadable", f"Cannot read it: {self._redactor.line(str(error))}.") from None

        return self._start(work)

    def ask(self, question: str, param: str, history: Sequence[Answer] = ()) -> Job[Answer]:
        with as_bad_request(param):
            (checked_text if self.has_model else checked_query)(question, "question")
        return self._answering(lambda on_event: self.client.ask(new_run_id(), question, on_event, history=history))

    def research(self, topic: str, param: str) -> Job[Answer]:
        with as_bad_request(param):
            checked_text(topic, "topic")
        if not self.has_model:
            hint = "start it with --model or LITELLM_MODEL_ID"
            raise Refusal(400, "no_model", f"Research needs a language model, and this server has none: {hint}.")
        return self._answering(
            lambda on_event: self.client.research(
                new_run_id(), topic, self._research_options, on_event, UserCallbacks()
            )
        )

    async def aclose(self) -> None:
        """Stops every job. Its client gets a 503, and its run can be resumed."""
        await self.queue.aclose()
        await bridge.relay(self.client.aclose())

    def _answering(self, answer_for: Callable[[Listener], Awaitable[Answer]]) -> Job[Answer]:
        async def work(on_event: Listener) -> Answer:
            answer = await answer_for(on_event)
            if answer.stop_reason == "outage":
                raise self._outage(answer.failures)
            return answer

        return self._start(work)

    def _outage(self, failures: Sequence[Failure]) -> Refusal:
        causes = list(dict.fromkeys(f"{failure.where}: {failure.reason}" for failure in failures))[:_MAX_CAUSES]
        message = f"The search did not work, which says nothing about what exists. {'; '.join(causes)}"
        return Refusal(502, "search_outage", self._redactor.line(message), None, NO_RETRY)

    def _start(self, work: Callable[[Listener], Coroutine[Any, Any, T]]) -> Job[T]:
        queue = self.queue
        if queue.is_closed:
            raise Refusal(503, "stopped", SHUTTING_DOWN)
        if queue.is_full:
            message = (
                f"The server is full, with {queue.running} running and {queue.waiting} waiting: try again shortly."
            )
            raise Refusal(429, "queue_full", message, None, {"Retry-After": _RETRY_AFTER})
        return Job(work, queue, self._redactor)
