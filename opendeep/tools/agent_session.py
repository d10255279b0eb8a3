"""The tools' session within one of our runs, which remembers all that an agent has looked up for one question."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import TypeVar

from opendeep.core.errors import ReadError, UsageError, describe
from opendeep.core.evidence import Evidence, Failure, Passage
from opendeep.core.messages import Message
from opendeep.core.prompts import Prompts
from opendeep.core.text import one_line
from opendeep.runtime.run import Run
from opendeep.search.pipeline import SearchPipeline
from opendeep.search.render import CitationRegistry, inert, render
from opendeep.search.tables import PageTables
from opendeep.tools.session import ToolError, ToolSession
from opendeep.tools.wolfram import Wolfram

T = TypeVar("T")

MAX_AT_ONCE = 6  # searches
_MIN_RESULT_TOKENS = 100


class AgentSession(ToolSession):
    """It belongs to the agent's thread. What the model can correct is raised as ToolError."""

    def __init__(
        self, question: str, run: Run, backend: SearchPipeline, wolfram: Wolfram, prompts: Prompts, result_tokens: int
    ) -> None:
        super().__init__(backend, wolfram, CitationRegistry())
        self.question = question
        self.run = run
        self.prompts = prompts
        self.result_tokens = result_tokens
        self.failures: list[Failure] = []
        self.open_questions: list[str] = []
        self.has_looked = False
        self._a_page_failed = False
        self._results: dict[str, Evidence] = {}  # by query
        self.addresses.add_from(question)

    @property
    def had_outage(self) -> bool:
        """Whether a query never got through or no page could be read, so that finding nothing proves nothing."""
        read_nothing = self._a_page_failed and not self.registry.passages()
        return read_nothing or any(evidence.outage for evidence in self._results.values())

    def feedback(self, entry: str, /, **values: object) -> str:
        """Words for the model, from prompts/feedback.yaml."""
        return self.prompts.render("feedback", entry, **values)

    def call(self, work: Callable[[Run], Awaitable[T]]) -> T:
        return self.run.wait(_correctable(work(self.run)))

    def search(self, query: str) -> str:
        return self.search_all([query])[0]

    def search_all(self, queries: Sequence[str]) -> list[str]:
        """Search at once, then number the passages in the order of the queries, whichever came back first."""
        if len(queries) > MAX_AT_ONCE:
            raise ToolError(self.feedback("too_many_queries", most=MAX_AT_ONCE))
        tokens = min(self.result_tokens, 2 * self.result_tokens // max(1, len(queries)))
        wanted = {key: query for query in queries if not self._is_answered(key := _query_key(query))}
        found = self.run.wait(self._search_at_once(list(wanted.values()), max(tokens, _MIN_RESULT_TOKENS)))
        for key, evidence in zip(wanted, found, strict=True):
            if isinstance(evidence, Evidence):
                self._results[key] = evidence
                self._allow_links(evidence.passages)
                self.show(evidence)
        for problem in found:
            if isinstance(problem, BaseException):
                raise problem
        return [render(self._results[_query_key(query)], self.registry) for query in queries]

    async def find_evidence(self, query: str, run: Run, tokens: int) -> Evidence:
        """One search. Researchers override it to share theirs."""
        return await self.backend.search(query, run, max_tokens=tokens)

    def read_page(self, url: str, goal: str, allowed: Callable[[str], str | None]) -> str:
        url, goal = allowed(url) or self._known(url), goal.strip() or self.question
        evidence = self.call(lambda run: self.backend.read(url, goal, run, max_tokens=self.result_tokens))
        self._a_page_failed |= evidence.outage
        self._allow_links(evidence.passages)
        return self.show(evidence)

    def page_tables(self, url: str) -> PageTables:
        url = self._known(url)
        self.has_looked = True
        try:
            tables = self.call(lambda run: self.backend.tables(url, run))
        except ReadError as problem:
            self._a_page_failed = True
            self.failures.append(Failure(where=url, reason=describe(problem)))
            raise ToolError(self.feedback("unreadable_page", reason=inert(str(problem)))) from None
        self._allow_links(tables.passages)
        return tables

    def look_up(self, service: str, work: Callable[[Run], Awaitable[Evidence]]) -> str:
        """Links in the result stay unknown: a service may repeat the query, and with it a made-up address."""
        evidence = self.call(work)
        self._results[f"{service}\n{_query_key(evidence.query)}"] = evidence
        return self.show(evidence)

    def show(self, evidence: Evidence) -> str:
        self.has_looked = True
        self.failures.extend(evidence.failures)
        return super().show(evidence)

    def _is_answered(self, key: str) -> bool:
        return key in self._results and not self._results[key].outage

    async def _search_at_once(self, queries: list[str], tokens: int) -> list[Evidence | BaseException]:
        searches = (
            self.find_evidence(query, self.run.child(f"search {place}") if len(queries) > 1 else self.run, tokens)
            for place, query in enumerate(queries, 1)
        )
        return await asyncio.gather(*map(_correctable, searches), return_exceptions=True)

    def _allow_links(self, passages: Iterable[Passage]) -> None:
        for passage in passages:
            self.addresses.add(passage.url)
            if passage.kind != "snippet":  # which may repeat the query
                self.addresses.add_from(passage.text)

    def _known(self, url: str) -> str:
        if known := self.addresses.find(url):
            return known
        self.run.emit("note", Message("agents.address_refused", url=url[:200]))
        raise ToolError(self.feedback("unknown_address"))


async def _correctable(work: Awaitable[T]) -> T:
    try:
        return await work
    except UsageError as problem:  # such as an empty query
        raise ToolError(str(problem)) from None


def _query_key(query: str) -> str:
    return one_line(query).casefold().rstrip("?")
