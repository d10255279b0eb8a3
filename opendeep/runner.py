"""Sees a job from its start to its journal's end. Coroutines run on the bridge's loop."""

import importlib
import weakref
from collections.abc import Mapping, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import Any

import msgspec

from opendeep.agents import follow_ups
from opendeep.agents.quoting import quote_answer
from opendeep.components import Components
from opendeep.core.answers import Answer, Report
from opendeep.core.errors import StorageError, UsageError
from opendeep.core.events import Listener
from opendeep.core.evidence import Evidence
from opendeep.core.messages import as_text
from opendeep.core.settings import Settings, default_budget, mcp_servers
from opendeep.core.text import printable
from opendeep.core.usage import Budget
from opendeep.net.api_client import ApiClient
from opendeep.net.rate_limiter import RateLimiter
from opendeep.research.request import ResearchOptions, ResearchRequest, Revision, research_request
from opendeep.research.state import ResearchState
from opendeep.runtime import bridge, run_settings
from opendeep.runtime.callbacks import UserCallbacks
from opendeep.runtime.job_tracker import JobTracker
from opendeep.runtime.journal import Journal, JournalContents, ResultRecord
from opendeep.runtime.run import Run
from opendeep.runtime.run_store import RunRequest, RunStore, answer_in
from opendeep.search.pipeline import checked_query
from opendeep.tools.mcp import usable_servers

MAX_QUESTION = 20_000  # characters
_NOBODY = UserCallbacks()


class Runner:
    def __init__(self, settings: Settings, objects: Mapping[str, Any] | None = None) -> None:
        """`objects` are the keyword arguments of `Components`."""
        self.settings = settings
        self.runs = RunStore(settings.home)
        self._objects = dict(objects or {})
        self._components: Components | None = None
        self._rate_limiter = RateLimiter()  # for the runs that have parts of their own
        self.tracker = JobTracker()

    def components(self) -> Components:
        """Built on the first call, since replaying a run needs none."""
        self.tracker.require_open()
        if self._components is None:
            self._components = Components(self.settings, **self._objects)
            self._close_when_dropped = weakref.finalize(self, _close_soon, self._components)
            self._close_when_dropped.atexit = False
        return self._components

    async def search(self, query: str, max_tokens: int | None, on_event: Listener | None) -> Evidence:
        max_tokens = _changed(self.settings, max_tokens=max_tokens).max_tokens
        with self.tracker.job():
            return await self.components().search.search(query, Run(on_event=on_event), max_tokens=max_tokens)

    async def ask(
        self,
        run_id: str,
        question: str,
        agent: str | None,
        samples: int | None,
        budget: Budget | None,
        on_event: Listener | None,
        history: Sequence[Answer] = (),
    ) -> Answer:
        components = self.components()
        settings = _changed(self.settings, agent=agent, samples=samples)
        request = self._request(checked_text(question, "question"), budget, settings)
        request.budget |= default_budget(settings, settings.samples)
        request.history = follow_ups.recent(history)
        with self.tracker.job():
            await check_can_start(request, components)
            with self.runs.start(run_id, "ask", msgspec.to_builtins(request, enc_hook=as_text)) as journal:
                return await run_job("start", request, journal, components, settings, on_event, _NOBODY)

    async def research(
        self, run_id: str, topic: str, options: ResearchOptions, on_event: Listener | None, user: UserCallbacks
    ) -> Report:
        request = self._request(checked_text(topic, "topic"), options.budget, self.settings)
        with self.tracker.job():
            wanted = await bridge.in_thread(research_request, request, options, self.settings)
            wanted.may_ask = user.on_questions is not None
            return await self._report(run_id, wanted, on_event, user)

    async def revise(
        self, run_id: str, earlier_id: str, instruction: str, options: ResearchOptions, on_event: Listener | None
    ) -> Report:
        instruction = checked_text(instruction, "instruction")
        with self.tracker.job():
            earlier, revision = revision_of(await bridge.in_thread(self.runs.read, earlier_id), instruction)
            request = self._request(earlier.question, options.budget, self.settings)
            wanted = await bridge.in_thread(research_request, request, options, self.settings, earlier)
            wanted.revision, revision.restyled = revision, wanted.style != earlier.style
            return await self._report(run_id, wanted, on_event, _NOBODY)

    async def _report(
        self, run_id: str, wanted: ResearchRequest, on_event: Listener | None, user: UserCallbacks
    ) -> Report:
        async with aclosing(components_for(wanted, self.settings, self._objects, self._rate_limiter)) as components:
            await check_can_start(wanted, components)
            with self.runs.start(run_id, "research", msgspec.to_builtins(wanted, enc_hook=as_text)) as journal:
                report = await run_job("start", wanted, journal, components, components.settings, on_event, user)
        assert isinstance(report, Report)
        return report

    def _request(self, question: str, budget: Budget | None, settings: Settings) -> RunRequest:
        if budget is not None and not isinstance(budget, Budget):
            raise UsageError(f"The budget must be a Budget, such as Budget(tokens=50_000), not {budget!r}.")
        return RunRequest(
            question=question,
            budget=budget or Budget(),
            settings=run_settings.to_store(settings),
            objects=sorted(self._objects),
            mcp_servers=mcp_servers.names(settings.mcp_servers),
        )

    async def resume(self, run_id: str, on_event: Listener | None, user: UserCallbacks = _NOBODY) -> Answer:
        await self.tracker.wait_for_cancelled()
        with self.tracker.job():
            contents = await bridge.in_thread(self.runs.read, run_id)
            if (answer := answer_in(contents)) is None:
                return await self._go_on(run_id, stored_request(contents), on_event, user)
        if on_event:
            for event in contents.events:
                on_event(event)
        return answer

    async def _go_on(self, run_id: str, request: RunRequest, on_event: Listener | None, user: UserCallbacks) -> Answer:
        settings = run_settings.restored(request.settings, self.settings)
        if settings.docs and not request.mcp_servers:  # or a run that sent nothing out would begin to
            settings = replace(settings, mcp_servers=None)
        if lacking := [name for name in request.objects if name not in self._objects]:
            raise UsageError(f"This run used Python objects: resume it from an OpenDeep with the same {lacking[0]}=.")
        if lacking := [name for name in request.mcp_servers if name not in mcp_servers.names(settings.mcp_servers)]:
            raise UsageError(f"This run used the MCP server {lacking[0]}: name it again in the setting mcp_servers.")
        async with aclosing(components_for(request, settings, self._objects, self._rate_limiter)) as components:
            await check_can_start(request, components)
            with await bridge.in_thread(self.runs.reopen, run_id) as journal:
                return await run_job("resume", request, journal, components, settings, on_event, user)

    async def aclose(self) -> None:
        await self.tracker.aclose()
        if self._components and self._close_when_dropped.detach():
            await self._components.aclose()


def checked_text(text: str, name: str) -> str:
    if not isinstance(text, str):
        raise UsageError(f"The {name} must be text, not {type(text).__name__}.")
    text = printable(text).strip()
    if not text:
        raise UsageError(f"The {name} is empty: say what you want {'changed' if name == 'instruction' else 'to know'}.")
    if len(text) > MAX_QUESTION:
        raise UsageError(f"The {name} has {len(text):,} characters: shorten it to {MAX_QUESTION:,}.")
    return text


def _changed(settings: Settings, **given: Any) -> Settings:
    changes = {name: value for name, value in given.items() if value is not None}
    return replace(settings, **changes) if changes else settings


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
        dossier = msgspec.convert(contents.outcome.dossier, ResearchState)
    except ValueError as problem:
        raise StorageError(f"The report of run {run_id} is damaged, or of a later release: {problem}.") from None
    return earlier, Revision(run_id=run_id, instruction=instruction, dossier=dossier)


def components_for(
    request: RunRequest, settings: Settings, objects: Mapping[str, Any], rate_limiter: RateLimiter
) -> Components:
    """Parts for this run alone, since its journal or its profile names other settings than the client's."""
    given = {name: objects[name] for name in request.objects}
    if isinstance(request, ResearchRequest):
        settings = request.profile.settings_from(settings)
        if "sources" in given:
            given["sources"] = request.profile.sources_from(given["sources"])
    return Components(settings, **{"api_client": ApiClient(settings, rate_limiter), **given})


async def check_can_start(request: RunRequest, components: Components) -> None:
    """Before the journal is touched, so that a mistyped model leaves no run behind."""
    models = components.models
    if models.reasoning:
        usable_servers(components.settings)
    elif isinstance(request, ResearchRequest):
        raise UsageError("Research needs a model: name one with --model or LITELLM_MODEL_ID.")
    else:
        checked_query(request.question, "question")  # it is searched as it stands
    for model in {models.reasoning, models.rewrite, models.judge}:
        if model:
            await model.check()
            if request.budget.dollars:
                await model.require_price()


async def run_job(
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
    dossier = None
    try:
        if isinstance(request, ResearchRequest):
            await _load("opendeep.research.pipeline")
            from opendeep.research.pipeline import run_research

            answer, dossier = await run_research(request, run, components, user)
        elif components.models.reasoning is None:
            answer = await quote_answer(request.question, components.search, run, request.history)
        else:
            answer = await _ask_agent(request, run, components, settings)
    finally:
        run.stop()  # cancelling a task does not reach its agents' threads
    answer = replace(answer, usage=run.meter.spent, run_id=run.id)
    journal.append(ResultRecord(answer, dossier))
    return answer


async def _ask_agent(request: RunRequest, run: Run, components: Components, settings: Settings) -> Answer:
    await _load("opendeep.agents.ask")
    from opendeep.agents.ask import answer_question

    return await answer_question(
        request.question,
        run,
        search=components.search,
        models=components.models,
        prompts=components.prompts,
        api_client=components.api_client,
        settings=settings,
        agent=settings.agent,
        samples=settings.samples,
        history=request.history,
    )


async def _load(module: str) -> None:
    await bridge.in_thread(importlib.import_module, module)  # too slow for the loop
