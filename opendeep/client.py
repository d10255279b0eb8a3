"""The two clients: the same jobs, for callers without and with an event loop."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from opendeep.components import resolve_arguments
from opendeep.core.answers import Answer, Plan, Report
from opendeep.core.errors import OpenDeepError
from opendeep.core.events import Event, Listener
from opendeep.core.evidence import Evidence
from opendeep.core.messages import plain
from opendeep.core.protocols import Reader, Reranker, Source
from opendeep.core.settings import Settings
from opendeep.core.usage import Budget
from opendeep.research.request import ResearchOptions
from opendeep.runner import Runner
from opendeep.runtime import bridge
from opendeep.runtime.callbacks import CallingThread, user_on_this_loop
from opendeep.runtime.run import new_run_id

if TYPE_CHECKING:
    from smolagents import Model

T = TypeVar("T")
_OnQuestions = Callable[[tuple[str, ...]], T]
_Answers = Sequence[str] | str | None  # one to each question, one to all, or none
_OnPlan = Callable[[Plan], T]
_Review = Plan | str | None  # an edit, a comment, or consent


class _Client:
    def __init__(
        self,
        model: "str | Model | None" = None,
        *,
        sources: str | Source | Sequence[str | Source] | None = None,
        readers: Sequence[Reader] = (),
        reranker: str | Reranker | None = None,
        settings: Settings | None = None,
        **options: Any,
    ) -> None:
        """`options` are settings by name. Without `settings`, the rest come from the environment and files."""
        self._runner = Runner(
            *resolve_arguments(settings, model=model, sources=sources, readers=readers, reranker=reranker, **options)
        )
        self._runner.components()  # an unknown source or a missing key shows now, not at the first search

    @contextmanager
    def _naming(self, run_id: str) -> Iterator[None]:
        """Whatever ends the run early says how to go on."""
        try:
            yield
        except BaseException as error:
            if self._runner.runs.has(run_id):
                error.add_note(f"Go on with resume({run_id!r}) or `opendeep resume {run_id}`.")
                if isinstance(error, OpenDeepError):
                    error.run_id = run_id
            raise


class OpenDeep(_Client):
    """Searches the web and answers questions. Safe to share between threads.

    `on_event` is called from opendeep's own threads, and should return quickly. `on_questions` and `on_plan` are
    called on the caller's thread, and may take their time.
    """

    def search(self, query: str, *, max_tokens: int | None = None, on_event: Listener | None = None) -> Evidence:
        """The best passages for a query, and whatever failed on the way."""
        return plain(bridge.wait(self._runner.search(query, max_tokens, on_event)))

    def ask(
        self,
        question: str,
        *,
        history: Sequence[Answer] = (),
        agent: str | None = None,
        samples: int | None = None,
        budget: Budget | None = None,
        on_event: Listener | None = None,
    ) -> Answer:
        """A cited, journalled answer: an agent's, or with no model a quotation. `history` makes it a follow-up."""
        run_id = new_run_id()
        with self._naming(run_id):
            return plain(bridge.wait(self._runner.ask(run_id, question, agent, samples, budget, on_event, history)))

    def research(
        self,
        topic: str,
        *,
        preset: str | None = None,
        breadth: int | None = None,
        depth: int | None = None,
        profile: str | Path | None = None,
        length: str | int | None = None,
        tone: str | None = None,
        audience: str | None = None,
        budget: Budget | None = None,
        on_questions: _OnQuestions[_Answers] | None = None,
        on_plan: _OnPlan[_Review] | None = None,
        on_event: Listener | None = None,
    ) -> Report:
        """A report in which every claim has been checked. The run is journalled."""
        options = ResearchOptions(preset, breadth, depth, profile, length, tone, audience, budget)
        run_id, caller = new_run_id(), CallingThread(on_questions, on_plan)
        with self._naming(run_id):
            return plain(caller.wait(self._runner.research(run_id, topic, options, on_event, caller.user)))

    def revise(
        self,
        run_id: str,
        instruction: str,
        *,
        preset: str | None = None,
        breadth: int | None = None,
        depth: int | None = None,
        profile: str | Path | None = None,
        length: str | int | None = None,
        tone: str | None = None,
        audience: str | None = None,
        budget: Budget | None = None,
        on_event: Listener | None = None,
    ) -> Report:
        """A finished run's report, changed. It is a new run, and searches only for what is new."""
        options, new_id = ResearchOptions(preset, breadth, depth, profile, length, tone, audience, budget), new_run_id()
        with self._naming(new_id):
            return plain(bridge.wait(self._runner.revise(new_id, run_id, instruction, options, on_event)))

    def resume(
        self,
        run_id: str,
        *,
        on_questions: _OnQuestions[_Answers] | None = None,
        on_plan: _OnPlan[_Review] | None = None,
        on_event: Listener | None = None,
    ) -> Answer:
        """Go on with a run that failed or was interrupted, or replay a finished one. Research gives a `Report`."""
        caller = CallingThread(on_questions, on_plan)
        with self._naming(run_id):
            return plain(caller.wait(self._runner.resume(run_id, on_event, caller.user)))

    def close(self) -> None:
        """Stop the jobs under way, and free connections and the browser."""
        bridge.wait(self._runner.aclose())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncOpenDeep(_Client):
    """`OpenDeep` for asyncio. Cancelling a call stops its run; callbacks are called on the caller's loop."""

    async def search(self, query: str, *, max_tokens: int | None = None, on_event: Listener | None = None) -> Evidence:
        """The best passages for a query, and whatever failed on the way."""
        return plain(await bridge.relay(self._runner.search(query, max_tokens, _on_this_loop(on_event))))

    async def ask(
        self,
        question: str,
        *,
        history: Sequence[Answer] = (),
        agent: str | None = None,
        samples: int | None = None,
        budget: Budget | None = None,
        on_event: Listener | None = None,
    ) -> Answer:
        """A cited, journalled answer: an agent's, or with no model a quotation. `history` makes it a follow-up."""
        run_id = new_run_id()
        with self._naming(run_id):
            job = self._runner.ask(run_id, question, agent, samples, budget, _on_this_loop(on_event), history)
            return plain(await bridge.relay(job))

    async def research(
        self,
        topic: str,
        *,
        preset: str | None = None,
        breadth: int | None = None,
        depth: int | None = None,
        profile: str | Path | None = None,
        length: str | int | None = None,
        tone: str | None = None,
        audience: str | None = None,
        budget: Budget | None = None,
        on_questions: _OnQuestions[_Answers | Awaitable[_Answers]] | None = None,
        on_plan: _OnPlan[_Review | Awaitable[_Review]] | None = None,
        on_event: Listener | None = None,
    ) -> Report:
        """A report in which every claim has been checked. The run is journalled."""
        options = ResearchOptions(preset, breadth, depth, profile, length, tone, audience, budget)
        run_id, user = new_run_id(), user_on_this_loop(on_questions, on_plan)
        with self._naming(run_id):
            return plain(
                await bridge.relay(self._runner.research(run_id, topic, options, _on_this_loop(on_event), user))
            )

    async def revise(
        self,
        run_id: str,
        instruction: str,
        *,
        preset: str | None = None,
        breadth: int | None = None,
        depth: int | None = None,
        profile: str | Path | None = None,
        length: str | int | None = None,
        tone: str | None = None,
        audience: str | None = None,
        budget: Budget | None = None,
        on_event: Listener | None = None,
    ) -> Report:
        """A finished run's report, changed. It is a new run, and searches only for what is new."""
        options, new_id = ResearchOptions(preset, breadth, depth, profile, length, tone, audience, budget), new_run_id()
        with self._naming(new_id):
            return plain(
                await bridge.relay(self._runner.revise(new_id, run_id, instruction, options, _on_this_loop(on_event)))
            )

    async def resume(
        self,
        run_id: str,
        *,
        on_questions: _OnQuestions[_Answers | Awaitable[_Answers]] | None = None,
        on_plan: _OnPlan[_Review | Awaitable[_Review]] | None = None,
        on_event: Listener | None = None,
    ) -> Answer:
        """Go on with a run that failed or was cancelled, or replay a finished one. Research gives a `Report`."""
        user = user_on_this_loop(on_questions, on_plan)
        with self._naming(run_id):
            return plain(await bridge.relay(self._runner.resume(run_id, _on_this_loop(on_event), user)))

    async def aclose(self) -> None:
        """Stop the jobs under way, and free connections and the browser."""
        await bridge.relay(self._runner.aclose())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()


def _on_this_loop(listener: Listener | None) -> Listener | None:
    if listener is None:
        return None
    loop = asyncio.get_running_loop()

    def hand_over(event: Event) -> None:
        with suppress(RuntimeError):  # the loop has closed since the call was cancelled
            loop.call_soon_threadsafe(listener, event)

    return hand_over
