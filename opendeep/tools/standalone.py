"""The tools' session in someone else's agent. It owns its connections, and lasts for any number of questions."""

import weakref
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, TypeVar

from opendeep.citations.check import Checker
from opendeep.citations.judge import fenced
from opendeep.components import Components, resolve_arguments
from opendeep.core.answer_text import answer_text, outcome_line
from opendeep.core.answers import Answer
from opendeep.core.errors import ModelError, UsageError
from opendeep.core.evidence import Evidence
from opendeep.core.messages import Message
from opendeep.core.prompts import Prompts
from opendeep.core.settings import Settings, default_budget
from opendeep.core.urls import is_file_url, is_web_url
from opendeep.index.progress import show_in_terminal
from opendeep.models.language_model import LanguageModel
from opendeep.runtime import bridge
from opendeep.runtime.job_tracker import JobTracker
from opendeep.runtime.run import Run
from opendeep.search.pipeline import checked_query
from opendeep.search.render import CitationRegistry, refusal, render
from opendeep.tools.session import KnownAddresses, ToolSession
from opendeep.tools.wolfram import Wolfram

T = TypeVar("T")
_MAX_ANSWER = 800  # tokens


class StandaloneSession(ToolSession):
    def __init__(self, settings: Settings | None, options: Mapping[str, Any], *, answer: bool = False) -> None:
        """An unknown source or a missing key shows now, not in the middle of an agent's run."""
        settings, objects = resolve_arguments(settings, **options)
        self._components = components = Components(settings, **objects)
        wolfram = Wolfram(components.api_client, settings.wolfram_app_id)
        super().__init__(components.search, wolfram, CitationRegistry(keep_passages=False))
        self.searched = " and ".join(
            ["the user's documents"] * bool(settings.docs) + ["the web"] * self.backend.uses_web
        )
        self._answers = answer
        self._tracker = JobTracker()
        self._close_when_dropped = weakref.finalize(self, lambda: bridge.submit(components.aclose()))
        self._close_when_dropped.atexit = False
        if answer and components.models.reasoning is None:
            raise UsageError("answer=True needs a model: pass model= or set LITELLM_MODEL_ID.")

    def call(self, work: Callable[[Run], Awaitable[T]]) -> T:
        """Each call has a budget of its own, since a tool outlives any one question."""

        async def in_a_run() -> T:
            with self._tracker.job():
                await self._components.search.get_ready(show_in_terminal)
                return await work(Run(budget=default_budget(self._components.settings)))

        return bridge.wait(in_a_run())

    def search(self, query: str) -> str:
        try:
            checked_query(query)
        except UsageError as problem:  # told like any other failure, so that one bad query ends no loop over many
            return refusal(str(problem))
        return self.call(lambda run: self._search(query, run))

    def read_page(self, url: str, goal: str, allowed: Callable[[str], str | None]) -> str:
        url = checked_query(url, "address")
        if not (address := allowed(url) or self.addresses.find(url)):
            raise UsageError(
                "That address came neither from a search result nor from the user, so it is not read: search for the "
                "page first. (ReadPageTool allows addresses through search_tool=, urls= or any_url=True.)"
            )
        return self.show(self.call(lambda run: self.backend.read(address, goal, run)))

    def close(self) -> None:
        bridge.wait(self._tracker.aclose())
        if self._close_when_dropped.detach():
            bridge.wait(self._components.aclose())

    async def _search(self, query: str, run: Run) -> str:
        evidence = await self.backend.search(query, run)
        shown = self.show(evidence)
        if not (self._answers and evidence.passages):  # with no passages the model could only guess
            return shown
        models, prompts = self._components.models, self._components.prompts
        assert models.reasoning
        answer = await answer_from_evidence(
            run,
            query,
            evidence,
            self.registry,
            model=models.reasoning,
            checker=self._components.checker,
            prompts=prompts,
        )
        return f"{answer_text(answer)}\n\n{outcome_line(answer)}"


def session_for(
    search_tool: Any, settings: Settings | None, options: Mapping[str, Any], *, answer: bool = False
) -> ToolSession:
    """The session of one of our agents, or that of `search_tool`, or else a new one."""
    if isinstance(session := options.get("session"), ToolSession):
        return session
    if search_tool is None:
        return StandaloneSession(settings, options, answer=answer)
    if not isinstance(session := getattr(search_tool, "_session", None), ToolSession):
        raise UsageError(f"Bad argument search_tool: expected an OpenSearchTool, not {type(search_tool).__name__}.")
    if settings or options:
        raise UsageError("A tool that is given search_tool shares its settings: pass them to the OpenSearchTool.")
    return session


def allowed_addresses(urls: str | Sequence[str] | None, any_url: bool) -> Callable[[str], str | None]:
    given = KnownAddresses()
    for url in [urls] if isinstance(urls, str) else urls or ():
        if not (isinstance(url, str) and (is_web_url(url) or is_file_url(url))):
            raise UsageError(f"Bad argument urls: expected addresses that start with http or file://, not {url!r}.")
        given.add(url)
    return str if any_url else given.find


async def answer_from_evidence(
    run: Run,
    question: str,
    evidence: Evidence,
    registry: CitationRegistry,
    *,
    model: LanguageModel,
    checker: Checker,
    prompts: Prompts,
) -> Answer:
    """One model call on the passages, with no agent. Citations keep the registry's numbers."""
    shown = fenced(render(Evidence(query=evidence.query, passages=evidence.passages), registry))
    messages = [
        {"role": "system", "content": prompts.render("answer", "system", today=run.today.isoformat())},
        {"role": "user", "content": prompts.render("answer", "user", question=question, passages=shown)},
    ]
    reply = await model.complete(run, messages, max_tokens=_MAX_ANSWER)
    if not reply.text:
        raise ModelError(Message("models.empty_answer", model=model.id))
    passages = {registry.number(passage): passage for passage in evidence.passages}
    checked = await checker.check_answer(run, question, reply.text, passages, renumber=False)
    return Answer(
        question=question,
        text=checked.text,
        stop_reason="answered" if checked.claims else "not_found",
        citations=checked.citations,
        claims=checked.claims,
        notes=(*checked.notes, *([Message("agents.answer_cut_off")] if reply.cut_off else [])),
        failures=evidence.failures,
    )
