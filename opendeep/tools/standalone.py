"""The work behind the smolagents tools."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from opendeep.components import Parts, resolve
from opendeep.core.answer_text import answer_text, outcome_line
from opendeep.core.errors import UsageError
from opendeep.core.evidence import Evidence
from opendeep.core.settings import Settings, default_budget
from opendeep.core.urls import is_file_url, is_web_url
from opendeep.index.progress import show_in_terminal
from opendeep.runner import Jobs
from opendeep.runtime import bridge
from opendeep.runtime.run import Run
from opendeep.search.pipeline import checked_query
from opendeep.search.render import Ledger, refusal, render
from opendeep.tools.addresses import KnownAddresses
from opendeep.tools.direct_answer import answer_from_evidence
from opendeep.tools.wolfram import ask_wolfram

T = TypeVar("T")


class Toolbox:
    """What tools in one agent share: connections, passage numbers and the addresses that have been shown."""

    def __init__(self, settings: Settings | None, options: Mapping[str, Any]) -> None:
        self.jobs = Jobs(*resolve(settings, **options))
        self.jobs.parts()  # an unknown source or a missing key shows now, not in the middle of an agent's run
        self.ledger = Ledger(keep_passages=False)
        self.shown = KnownAddresses()

    def call(self, work: Callable[[Parts, Run], Awaitable[T]]) -> T:
        """Each call has a budget of its own, since a tool outlives any one question."""

        async def in_a_run() -> T:
            with self.jobs.under_way():
                await self.jobs.parts().search.get_ready(show_in_terminal)
                return await work(self.jobs.parts(), Run(budget=default_budget(self.jobs.settings)))

        return bridge.wait(in_a_run())

    def note_addresses(self, evidence: Evidence) -> None:
        for passage in evidence.passages:
            self.shown.add(passage.url)
        for failure in evidence.failures:
            self.shown.add(failure.where)

    def close(self) -> None:
        bridge.wait(self.jobs.aclose())


class Searching:
    def __init__(self, answer: bool, settings: Settings | None, options: Mapping[str, Any]) -> None:
        self.toolbox = Toolbox(settings, options)
        self._answers = answer
        if answer and self.toolbox.jobs.parts().models.reasoning is None:
            raise UsageError("answer=True needs a model: pass model= or set LITELLM_MODEL_ID.")

    @property
    def searched(self) -> str:
        """What the tool's description says that it searches."""
        search = self.toolbox.jobs.parts().search
        return " and ".join(["the user's documents"] * bool(search.documents) + ["the web"] * search.uses_web)

    def search(self, query: str) -> str:
        try:
            checked_query(query)
        except UsageError as problem:  # told like any other failure, so that one bad query ends no loop over many
            return refusal(str(problem))
        return self.toolbox.call(lambda parts, run: self._search(query, parts, run))

    async def _search(self, query: str, parts: Parts, run: Run) -> str:
        evidence, ledger, model = await parts.search.search(query, run), self.toolbox.ledger, parts.models.reasoning
        self.toolbox.note_addresses(evidence)
        if not (self._answers and model and evidence.passages):
            return render(evidence, ledger)
        answer = await answer_from_evidence(
            run, query, evidence, ledger, model=model, judge=parts.models.judge, prompts=parts.prompts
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
        self._toolbox = _toolbox_for(search_tool, settings, options)
        self._any_url = any_url

    def read(self, url: str, goal: str) -> str:
        url = checked_query(url, "address")
        address = url if self._any_url else self._given.find(url) or self._toolbox.shown.find(url)
        if address is None:
            raise UsageError(
                "That address came neither from a search result nor from the user, so it is not read: search for the "
                "page first. (ReadPageTool allows addresses through search_tool=, urls= or any_url=True.)"
            )
        evidence = self._toolbox.call(lambda parts, run: parts.search.read(address, goal, run))
        self._toolbox.note_addresses(evidence)
        return render(evidence, self._toolbox.ledger)


class Calculating:
    def __init__(
        self, search_tool: Any, app_id: str | None, settings: Settings | None, options: Mapping[str, Any]
    ) -> None:
        self._toolbox = _toolbox_for(search_tool, settings, options)
        shared = self._toolbox.jobs.settings
        self._settings = replace(shared, wolfram_app_id=app_id or shared.wolfram_app_id)
        if not self._settings.wolfram_app_id:
            raise UsageError("Wolfram|Alpha needs an app id: pass app_id= or set WOLFRAM_ALPHA_APP_ID.")

    def calculate(self, query: str) -> str:
        evidence = self._toolbox.call(lambda parts, run: ask_wolfram(query, run, parts.services, self._settings))
        return render(evidence, self._toolbox.ledger)


def _toolbox_for(search_tool: Any, settings: Settings | None, options: Mapping[str, Any]) -> Toolbox:
    if search_tool is None:
        return Toolbox(settings, options)
    searching = getattr(search_tool, "_work", None)
    if not isinstance(searching, Searching):
        raise UsageError(f"Bad argument search_tool: expected an OpenSearchTool, not {type(search_tool).__name__}.")
    if settings or options:
        raise UsageError("A tool that is given search_tool shares its settings: pass them to the OpenSearchTool.")
    return searching.toolbox
