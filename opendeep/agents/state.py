"""One agent's work on one question: its ways of looking things up, and all that it has gathered."""

import asyncio
from collections.abc import Awaitable, Iterable, Sequence
from typing import Any, TypeVar

from opendeep.agents.deps import AgentDeps
from opendeep.agents.sandbox.monty import CallError
from opendeep.core.answers import Answer
from opendeep.core.documents import Block
from opendeep.core.errors import ReadError, UsageError
from opendeep.core.evidence import Evidence, Failure, Passage
from opendeep.core.text import one_line
from opendeep.runtime.run import Run
from opendeep.search.render import CitationRegistry, inert, render
from opendeep.tools.addresses import KnownAddresses
from opendeep.tools.mcp import RemoteTool
from opendeep.tools.wolfram import ask_wolfram

T = TypeVar("T")

MAX_AT_ONCE = 6  # searches
_MIN_RESULT_TOKENS = 100


class AgentState:
    """Its methods block, so they belong in the agent's thread. What the model can mend is raised as CallError."""

    def __init__(self, question: str, run: Run, deps: AgentDeps, history: Sequence[Answer] = ()) -> None:
        self.question = question
        self.run = run
        self.deps = deps
        self.history = history
        self.registry = CitationRegistry()
        self.failures: list[Failure] = list(deps.remote.failures)
        self.computed: list[str] = []
        self.emulated: list[str] = []  # the calls whose values the model supplied
        self.open_questions: list[str] = []
        self.has_looked = False
        self._a_page_failed = False
        self._searches: dict[str, Evidence] = {}
        self._addresses = KnownAddresses()
        for asked in (question, *(answer.question for answer in history)):
            self._addresses.add_from(asked)
        for citation in (citation for answer in history for citation in answer.citations):
            self._addresses.add(citation.url)

    @property
    def had_outage(self) -> bool:
        """Whether a query never got through or no page could be read, so that finding nothing proves nothing."""
        read_nothing = self._a_page_failed and not self.registry.passages()
        return read_nothing or any(evidence.outage for evidence in self._searches.values())

    def allow_addresses_in(self, words_of_the_user: str) -> None:
        self._addresses.add_from(words_of_the_user)

    def search(self, queries: Sequence[str]) -> list[str]:
        """Search at once, then number the passages in the order of the queries, whichever came back first."""
        if len(queries) > MAX_AT_ONCE:
            raise CallError(self.deps.feedback("too_many_queries", most=MAX_AT_ONCE))
        tokens = min(self.deps.result_tokens, 2 * self.deps.result_tokens // max(1, len(queries)))
        wanted = {key: query for query in queries if not self._is_answered(key := _query_key(query))}
        found = self.run.wait(self._search_at_once(list(wanted.values()), max(tokens, _MIN_RESULT_TOKENS)))
        for key, evidence in zip(wanted, found, strict=True):
            if isinstance(evidence, Evidence):
                self._searches[key] = evidence
                self._take(evidence)
        for problem in found:
            if isinstance(problem, BaseException):
                raise problem
        return [render(self._searches[_query_key(query)], self.registry) for query in queries]

    def read_page(self, url: str, goal: str) -> str:
        reading = self.deps.search.read(self._known(url), goal, self.run, max_tokens=self.deps.result_tokens)
        evidence = self.run.wait(_mendable(reading))
        self._a_page_failed |= evidence.outage
        return self._take(evidence)

    def page_tables(self, url: str) -> list[dict[str, Any]]:
        url = self._known(url)
        self.has_looked = True
        try:
            tables = self.run.wait(self.deps.search.tables(url, self.run))
        except ReadError as problem:
            self._a_page_failed = True
            self.failures.append(Failure(where=url, reason=str(problem)))
            raise CallError(self.deps.feedback("unreadable_page", reason=inert(str(problem)))) from None
        return [
            {"source": f"[{self._number(passage)}]", **_table_as_data(block)}
            for block, passage in zip(tables.blocks, tables.passages, strict=True)
        ]

    def wolfram_alpha(self, query: str) -> str:
        evidence = self.run.wait(_mendable(ask_wolfram(query, self.run, self.deps.api_client, self.deps.settings)))
        self._searches[f"wolfram\n{_query_key(query)}"] = evidence
        return self._take(evidence, follow_links=False)

    def use_remote(self, tool: RemoteTool, arguments: dict[str, Any]) -> str:
        evidence = self.run.wait(self.deps.remote.call(tool, arguments, self.run, self.deps.result_tokens))
        self._searches[f"{tool.name}\n{evidence.query}"] = evidence
        return self._take(evidence, follow_links=False)

    def _is_answered(self, key: str) -> bool:
        return key in self._searches and not self._searches[key].outage

    async def _search_at_once(self, queries: list[str], tokens: int) -> list[Evidence | BaseException]:
        searches = (
            self.deps.search.search(
                query, self.run.child(f"search {place}") if len(queries) > 1 else self.run, max_tokens=tokens
            )
            for place, query in enumerate(queries, 1)
        )
        return await asyncio.gather(*map(_mendable, searches), return_exceptions=True)

    def _take(self, evidence: Evidence, *, follow_links: bool = True) -> str:
        self.has_looked = True
        self.failures.extend(evidence.failures)
        for failure in evidence.failures:
            self._addresses.add(failure.where)
        for passage in evidence.passages:
            self._number(passage, follow_links=follow_links)
        return render(evidence, self.registry)

    def _number(self, passage: Passage, *, follow_links: bool = True) -> int:
        self._addresses.add(passage.url)
        # A service may repeat the query, and with it an address that the agent made up.
        if follow_links and passage.kind != "snippet":
            self._addresses.add_from(passage.text)
        return self.registry.number(passage)

    def _known(self, url: str) -> str:
        if known := self._addresses.find(url):
            return known
        self.run.emit("note", f"Refused to read {url[:200]}: it came from no result, page or question.")
        raise CallError(self.deps.feedback("unknown_address"))


async def _mendable(lookup: Awaitable[T]) -> T:
    try:
        return await lookup
    except UsageError as problem:  # such as an empty query
        raise CallError(str(problem)) from None


def _query_key(query: str) -> str:
    return one_line(query).casefold().rstrip("?")


def _table_as_data(table: Block) -> dict[str, Any]:
    width = max(map(len, (table.columns, *table.rows)))
    columns: list[str] = []
    for place, name in enumerate(_padded(table.columns, width), 1):
        columns.append(name if name and name not in columns else f"{name} {place}".strip())
    rows = [dict(zip(columns, _padded(row, width), strict=True)) for row in table.rows]
    return {"caption": inert(table.text), "columns": columns, "rows": rows}


def _padded(cells: Iterable[str], width: int) -> list[str]:
    return [*map(inert, cells), *[""] * width][:width]
