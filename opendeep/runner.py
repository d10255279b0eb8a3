"""Runs a request from the start of its journal to its result. Coroutines run on the bridge's loop."""

import importlib
import weakref
from collections.abc import Mapping, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import Any

import msgspec

from opendeep.agents.quoting import quote_answer
from opendeep.components import Components
from opendeep.core.answers import Answer, Report
from opendeep.core.errors import StorageError, UsageError
from opendeep.core.events import Listener
from opendeep.core.messages import as_text
from opendeep.core.settings import Settings, mcp_servers
from opendeep.models.language_model import Models
from opendeep.net.rate_limiter import RateLimiter
from opendeep.research.request import ResearchRequest, Revision
from opendeep.research.state import ResearchState
from opendeep.runtime import bridge, run_settings
from opendeep.runtime.callbacks import UserCallbacks
from opendeep.runtime.job_tracker import JobTracker
from opendeep.runtime.journal import Journal, JournalContents, ResultRecord
from opendeep.runtime.run import Run
from opendeep.runtime.run_store import RunRequest, RunStore, answer_in
from opendeep.search.pipeline import SearchPipeline, checked_query
from opendeep.tools.mcp import usable_servers


class Runner:
    """Owns one client's components, and opens the journal of each of its runs."""

    def __init__(
        self,
        settings: Settings,
        objects: Mapping[str, Any] | None = None,
        rate_limiter: RateLimiter | None = None,
        models: Models | None = None,
    ) -> None:
        """`objects` are the caller's own model, sources, readers or reranker, as keyword arguments of `Components`."""
        self.settings = settings
        self.objects = dict(objects or {})
        self.runs = RunStore(settings.home)
        self.tracker = JobTracker()
        self._rate_limiter = rate_limiter or RateLimiter()
        self._models = models
        self._components: Components | None = None

    def components(self) -> Components:
        """Built on the first call, since replaying a run needs none."""
        self.tracker.require_open()
        if self._components is None:
            self._components = self._build(self.settings, self.objects)
            self._close_when_dropped = weakref.finalize(self, _close_soon, self._components)
            self._close_when_dropped.atexit = False
        return self._components

    async def ask(self, run_id: str, request: RunRequest, settings: Settings, on_event: Listener | None) -> Answer:
        components = self.components()
        await _check_can_start(request, components)
        with self.runs.start(run_id, "ask", msgspec.to_builtins(request, enc_hook=as_text)) as journal:
            return await _run_job("start", request, journal, components, settings, on_event, UserCallbacks())

    async def research(
        self, run_id: str, request: ResearchRequest, on_event: Listener | None, user: UserCallbacks
    ) -> Report:
        async with aclosing(self._components_for(request, self.settings)) as components:
            await _check_can_start(request, components)
            with self.runs.start(run_id, "research", msgspec.to_builtins(request, enc_hook=as_text)) as journal:
                report = await _run_job("start", request, journal, components, components.settings, on_event, user)
        assert isinstance(report, Report)
        return report

    async def resume(self, run_id: str, on_event: Listener | None, user: UserCallbacks) -> Answer:
        contents = await bridge.in_thread(self.runs.read, run_id)
        if (answer := answer_in(contents)) is None:
            return await self._continue(run_id, stored_request(contents), on_event, user)
        if on_event:
            for event in contents.events:
                on_event(event)
        return answer

    async def _continue(
        self, run_id: str, request: RunRequest, on_event: Listener | None, user: UserCallbacks
    ) -> Answer:
        settings = run_settings.restored(request.settings, self.settings)
        if settings.docs and not request.mcp_servers:  # a run on local documents must not start calling servers
            settings = replace(settings, mcp_servers=None)
        if lacking := [name for name in request.objects if name not in self.objects]:
            raise UsageError(f"This run used Python objects: resume it from an OpenDeep with the same {lacking[0]}=.")
        if lacking := [name for name in request.mcp_servers if name not in mcp_servers.names(settings.mcp_servers)]:
            raise UsageError(f"This run used the MCP server {lacking[0]}: name it again in the setting mcp_servers.")
        async with aclosing(self._components_for(request, settings)) as components:
            await _check_can_start(request, components)
            with await bridge.in_thread(self.runs.reopen, run_id) as journal:
                return await _run_job("resume", request, journal, components, settings, on_event, user)

    def _components_for(self, request: RunRequest, settings: Settings) -> Components:
        """Components for this run alone, since its journal or its profile names other settings than the client's."""
        objects = {name: self.objects[name] for name in request.objects}
        if isinstance(request, ResearchRequest):
            settings = request.profile.settings_from(settings)
            if "sources" in objects:
                objects["sources"] = request.profile.sources_from(objects["sources"])
        return self._build(settings, objects)

    def _build(self, settings: Settings, objects: Mapping[str, Any]) -> Components:
        return Components(settings, rate_limiter=self._rate_limiter, models=self._models, **objects)

    async def aclose(self) -> None:
        await self.tracker.aclose()
        if self._components and self._close_when_dropped.detach():
            await self._components.aclose()


def _close_soon(components: Components) -> None:
    bridge.submit(components.aclose())


def stored_request(contents: JournalContents) -> RunRequest:
    try:
        return msgspec.convert(
            contents.header.request, ResearchRequest if contents.header.job == "research" else RunRequest
        )
    except ValueError as problem:
        raise StorageError(f"The request in the journal of run {contents.header.id} is damaged: {problem}.") from None


def revision_of(contents: JournalContents, instruction: str) -> tuple[ResearchRequest, Revision]:
    """A finished report's own request, and the start of its revision."""
    run_id, earlier = contents.header.id, stored_request(contents)
    if not isinstance(earlier, ResearchRequest):
        raise UsageError(f"The run {run_id} is not one of `opendeep research`, so it has no report to revise.")
    if not contents.outcome:
        raise UsageError(f"The run {run_id} has no report yet: finish it with `opendeep resume {run_id}`.")
    try:
        state = msgspec.convert(contents.outcome.dossier, ResearchState)
    except ValueError as problem:
        raise StorageError(f"The report of run {run_id} is damaged, or of a later release: {problem}.") from None
    return earlier, Revision(run_id=run_id, instruction=instruction, dossier=state)


async def _check_can_start(request: RunRequest, components: Components) -> None:
    """Before the journal is touched, so that a mistyped model leaves no run behind."""
    models = components.models
    if models.reasoning:
        usable_servers(components.settings.mcp_servers)
    elif isinstance(request, ResearchRequest):
        raise UsageError("Research needs a model: name one with --model or LITELLM_MODEL_ID.")
    else:
        checked_query(request.question, "question")  # it is searched as it stands
    for model in {models.reasoning, models.rewrite, models.judge}:
        if model:
            await model.check()
            if request.budget.dollars:
                await model.require_price()


async def _run_job(
    opening: str,
    request: RunRequest,
    journal: Journal,
    components: Components,
    settings: Settings,
    on_event: Listener | None,
    user: UserCallbacks,
) -> Answer:
    await components.search.get_ready(on_event)
    run = Run(budget=request.budget, journal=journal, on_event=on_event)
    run.emit(opening, f"run {run.id}", budget=request.budget)
    answer: Answer
    state = None
    try:
        if isinstance(request, ResearchRequest):
            await _load("opendeep.research.pipeline")
            from opendeep.research.pipeline import run_research

            answer, state = await run_research(request, run, components, user)
        elif components.models.reasoning is None:
            answer = await quote_answer(request.question, components.search, run, request.history)
        else:
            answer = await ask_agent(request.question, run, components, components.search, settings, request.history)
    finally:
        run.stop()  # cancelling a task does not reach its agents' threads
    answer = replace(answer, usage=run.meter.spent, run_id=run.id)
    journal.append(ResultRecord(answer, state))
    return answer


async def load_agents() -> None:
    await _load("opendeep.agents.ask")


async def ask_agent(
    question: str,
    run: Run,
    components: Components,
    search: SearchPipeline,
    settings: Settings,
    history: Sequence[Answer] = (),
) -> Answer:
    await load_agents()
    from opendeep.agents.ask import answer_question

    return await answer_question(
        question,
        run,
        components,
        search=search,
        agent=settings.agent,
        samples=settings.samples,
        history=history,
    )


async def _load(module: str) -> None:
    await bridge.in_thread(importlib.import_module, module)  # too slow for the loop
