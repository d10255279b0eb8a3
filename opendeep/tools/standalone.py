"""The work behind the smolagents tools."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from opendeep.components import Components, resolve_arguments
from opendeep.core.answer_text import answer_text, outcome_line
from opendeep.core.errors import UsageError
from opendeep.core.evidence import Evidence
from opendeep.core.settings import Settings, default_budget
from opendeep.core.urls import is_file_url, is_web_url
from opendeep.index.progress import show_in_terminal
from opendeep.runner import Runner
from opendeep.runtime import bridge
from opendeep.runtime.run import Run
from opendeep.search.pipeline import checked_query
from opendeep.search.render import CitationRegistry, refusal, render
from opendeep.tools.addresses import KnownAddresses
from opendeep.tools.direct_answer import answer_from_evidence
from opendeep.tools.wolfram import ask_wolfram

T = TypeVar("T")


class StandaloneSession:
    """What tools in one agent share: connections, passage numbers and the addresses that have been shown."""

    def __init__(self, settings: Settings | None, options: Mapping[str, Any]) -> None:
        self.runner = Runner(*resolve_arguments(settings, **options))
        self.runner.components()  # an unknown source or a missing key shows now, not in the middle of an agent's run
        self.registry = CitationRegistry(keep_passages=False)
        self.shown = KnownAddresses()

    def call(self, work: Callable[[Components, Run], Awaitable[T]]) -> T:
        """Each call has a budget of its own, since a tool outlives any one question."""

        async def in_a_run() -> T:
            with self.runner.tracker.job():
                await self.runner.components().search.get_ready(show_in_terminal)
                return await work(self.runner.components(), Run(budget=default_budget(self.runner.settings)))

        return bridge.wait(in_a_run())

    def note_addresses(self, evidence: Evidence) -> None:
        for passage in evidence.passages:
            self.shown.add(passage.url)
        for failure in evidence.failures:
            self.shown.add(failure.where)

    def close(self) -> None:
        bridge.wait(self.runner.aclose())


class Searching:
    def __init__(self, answer: bool, settings: Settings | None, options: Mapping[str, Any]) -> None:
        self.session = StandaloneSession(settings, options)
        self._answers = answer
        if answer and self.session.runner.components().models.reasoning is None:
            raise UsageError("answer=True needs a model: pass model= or set LITELLM_MODEL_ID.")

    @property
    def searched(self) -> str:
        """What the tool's description says that it searches."""
        search = self.session.runner.components().search
        return " and ".join(["the user's documents"] * bool(search.documents) + ["the web"] * search.uses_web)

    def search(self, query: str) -> str:
        try:
            checked_query(query)
        except UsageError as problem:  # told like any other failure, so that one bad query ends no loop over many
            return refusal(str(problem))
        return self.session.call(lambda components, run: self._search(query, components, run))

    async def _search(self, query: str, components: Components, run: Run) -> str:
        evidence, registry, model = (
            await components.search.search(query, run),
            self.session.registry,
            components.models.reasoning,
        )
        self.session.note_addresses(evidence)
        if not (self._answers and model and evidence.passages):
            return render(evidence, registry)
        answer = await answer_from_evidence(
            run, query, evidence, registry, model=model, judge=components.models.judge, prompts=components.prompts
        )
        return f"{answer_text(answer)}\n\n{outcome_line(answer)}"


class Reading:
    def __init__(
        self,
        search_tool: Any,
        urls: str | Sequence[str] | None,
        any_url: bool,
        settings: Settings | None,
        options: Mapping[str, Any],
    ) -> None:
        self._given = KnownAddresses()
        for url in [urls] if isinstance(urls, str) else urls or ():
            if not (isinstance(url, str) and (is_web_url(url) or is_file_url(url))):
                raise UsageError(f"Bad argument urls: expected addresses that start with http or file://, not {url!r}.")
            self._given.add(url)
        self._session = _session_for(search_tool, settings, options)
        self._any_url = any_url

    def read(self, url: str, goal: str) -> str:
        url = checked_query(url, "address")
        address = url if self._any_url else self._given.find(url) or self._session.shown.find(url)
        if address is None:
            raise UsageError(
                "That address came neither from a search result nor from the user, so it is not read: search for the "
                "page first. (ReadPageTool allows addresses through search_tool=, urls= or any_url=True.)"
            )
        evidence = self._session.call(lambda components, run: components.search.read(address, goal, run))
        self._session.note_addresses(evidence)
        return render(evidence, self._session.registry)


class Calculating:
    def __init__(
        self, search_tool: Any, app_id: str | None, settings: Settings | None, options: Mapping[str, Any]
    ) -> None:
        self._session = _session_for(search_tool, settings, options)
        shared = self._session.runner.settings
        self._settings = replace(shared, wolfram_app_id=app_id or shared.wolfram_app_id)
        if not self._settings.wolfram_app_id:
            raise UsageError("Wolfram|Alpha needs an app id: pass app_id= or set WOLFRAM_ALPHA_APP_ID.")

    def calculate(self, query: str) -> str:
        evidence = self._session.call(
            lambda components, run: ask_wolfram(query, run, components.api_client, self._settings)
        )
        return render(evidence, self._session.registry)


def _session_for(search_tool: Any, settings: Settings | None, options: Mapping[str, Any]) -> StandaloneSession:
    if search_tool is None:
        return StandaloneSession(settings, options)
    searching = getattr(search_tool, "_work", None)
    if not isinstance(searching, Searching):
        raise UsageError(f"Bad argument search_tool: expected an OpenSearchTool, not {type(search_tool).__name__}.")
    if settings or options:
        raise UsageError("A tool that is given search_tool shares its settings: pass them to the OpenSearchTool.")
    return searching.session
