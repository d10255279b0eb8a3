"""The jobs that the servers offer, behind one bounded queue."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar

from opendeep.apps.common.engine import Engine
from opendeep.apps.common.errors import Refusal, blaming
from opendeep.apps.common.job import NO_RETRY, Job
from opendeep.apps.common.path_redactor import PathRedactor
from opendeep.core.answers import Answer
from opendeep.core.documents import Document
from opendeep.core.errors import ReadError, UsageError
from opendeep.core.events import Event, Listener
from opendeep.core.evidence import Evidence, Failure
from opendeep.core.settings import Settings
from opendeep.research.request import PRESETS
from opendeep.runner import checked_text
from opendeep.search.pipeline import checked_query

T = TypeVar("T")

_RETRY_AFTER = "5"  # seconds
_MAX_CAUSES = 3
_SHUTTING_DOWN = "The server is shutting down."


class JobService:
    """A method refuses bad input and a full queue at once. `param` is the request's name for the text."""

    def __init__(self, settings: Settings, preset: str | None) -> None:
        if preset not in (None, *PRESETS):
            raise UsageError(f"Bad --preset: expected one of {', '.join(PRESETS)}, not {preset!r}.")
        self.settings = settings
        self.engine = Engine(settings=settings)
        self._preset = preset
        self._redactor = PathRedactor(settings)
        self._places = asyncio.Semaphore(settings.server_jobs)
        self._jobs: set[Job[Any]] = set()
        self._closing = False

    @property
    def running(self) -> int:
        return min(len(self._jobs), self.settings.server_jobs)

    @property
    def waiting(self) -> int:
        return len(self._jobs) - self.running

    def search(self, query: str, max_tokens: int | None = None) -> Job[Evidence]:
        with blaming("query"):
            checked_query(query)

        async def work(on_event: Listener) -> Evidence:
            evidence = await self.engine.search(query, max_tokens=max_tokens, on_event=on_event)
            if evidence.outage:
                raise self._outage(evidence.failures)
            return evidence

        return self._start(work)

    def read(self, url: str) -> Job[Document]:
        with blaming("url"):
            address = checked_query(url, "address")

        async def work(on_event: Listener) -> Document:
            try:
                return await self.engine.read(address, on_event)
            except ReadError as error:
                raise Refusal(502, "unreadable", f"Cannot read it: {self._redactor.line(str(error))}.") from None

        return self._start(work)

    def ask(self, question: str, param: str, history: Sequence[Answer] = ()) -> Job[Answer]:
        with blaming(param):
            (checked_text if self.engine.has_model else checked_query)(question, "question")
        return self._answering(lambda on_event: self.engine.ask(question, history=history, on_event=on_event))

    def research(self, topic: str, param: str) -> Job[Answer]:
        with blaming(param):
            checked_text(topic, "topic")
        if not self.engine.has_model:
            hint = "start it with --model or LITELLM_MODEL_ID"
            raise Refusal(400, "no_model", f"Research needs a language model, and this server has none: {hint}.")
        return self._answering(lambda on_event: self.engine.research(topic, preset=self._preset, on_event=on_event))

    async def aclose(self) -> None:
        """Each client is told, and each run can be resumed."""
        self._closing = True
        for job in self._jobs:
            job.stop(_SHUTTING_DOWN)
        await asyncio.gather(*(job.task for job in self._jobs), return_exceptions=True)
        await self.engine.aclose()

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

    def _start(self, work: Callable[[Listener], Awaitable[T]]) -> Job[T]:
        if self._closing:
            raise Refusal(503, "stopped", _SHUTTING_DOWN)
        if len(self._jobs) >= self.settings.server_jobs + self.settings.server_queue:
            message = f"The server is full, with {self.running} running and {self.waiting} waiting: try again shortly."
            raise Refusal(429, "queue_full", message, None, {"Retry-After": _RETRY_AFTER})

        async def in_turn(on_event: Listener) -> T:
            if self._places.locked():
                on_event(Event(kind="queue", message="waiting for other requests to end"))
            async with self._places:
                return await work(on_event)

        job = Job(in_turn, self._redactor)
        self._jobs.add(job)
        job.task.add_done_callback(lambda _: self._jobs.discard(job))
        return job
