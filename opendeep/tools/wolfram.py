"""Wolfram|Alpha's answer to a query, as evidence that can be cited."""

from dataclasses import dataclass, field, replace
from typing import Self
from urllib.parse import urlencode

import httpx

from opendeep.core.errors import ServiceError, UsageError, describe
from opendeep.core.evidence import Evidence, Failure, Passage
from opendeep.core.messages import Message
from opendeep.core.secrets import redact
from opendeep.core.settings import Settings
from opendeep.core.text import cut_to_tokens, one_line, printable
from opendeep.core.usage import Usage
from opendeep.net.api_client import ApiClient, Service, StatusError
from opendeep.runtime.run import Run

_TITLE = "Wolfram|Alpha"
_KEY_VARIABLE = "WOLFRAM_ALPHA_APP_ID"
_NOT_UNDERSTOOD = 501
_MAX_QUERY = 500  # characters
_MAX_TOKENS = 400


def _explain(response: httpx.Response) -> str | None:
    return Message("agents.wolfram_not_understood") if response.status_code == _NOT_UNDERSTOOD else None


_SERVICE = Service("wolfram", "https://www.wolframalpha.com", _KEY_VARIABLE, explain=_explain)


@dataclass(frozen=True, slots=True)
class Wolfram:
    api_client: ApiClient
    app_id: str | None = field(repr=False)

    def with_app_id(self, app_id: str | None) -> Self:
        """Raises UsageError unless there is one, given here or in the settings."""
        if not (app_id := Settings(wolfram_app_id=app_id or self.app_id).wolfram_app_id):  # which checks and masks it
            raise UsageError(f"{_TITLE} needs an app id: pass app_id= or set {_KEY_VARIABLE}.")
        return replace(self, app_id=app_id)

    async def ask(self, query: str, run: Run) -> Evidence:
        """A failure of the service is reported in the evidence. It counts as one search."""
        query = one_line(query)
        if not 0 < len(query) <= _MAX_QUERY:
            raise UsageError(f"A query for {_TITLE} must have 1 to {_MAX_QUERY} characters: this has {len(query)}.")
        return await run.call("wolfram", query, lambda run: self._ask(query, run), Evidence, cost=Usage(searches=1))

    async def _ask(self, query: str, run: Run) -> Evidence:
        run.emit("wolfram", query, query=query)
        params = {"appid": self.app_id, "input": query, "maxchars": 4 * _MAX_TOKENS}
        try:
            response = await self.api_client.request(_SERVICE, "GET", "/api/v1/llm-api", params=params, timeout=20)
            return Evidence(query=query, passages=(_passage(query, response.text),))
        except ServiceError as problem:
            answered = isinstance(problem, StatusError) and problem.status == _NOT_UNDERSTOOD
            failure = Failure(where="wolfram", reason=describe(problem))
            return Evidence(query=query, failures=(failure,), outage=not answered)


def _passage(query: str, reply: str) -> Passage:
    lines = map(one_line, printable(redact(reply)).splitlines())
    text = "\n".join(line for line in lines if line and "://" not in line)  # its links lead to pictures
    if not text:
        raise ServiceError(Message("agents.wolfram_empty"))
    url = f"{_SERVICE.base_url}/input?{urlencode({'i': query})}"
    return Passage(url=url, title=_TITLE, text=cut_to_tokens(text, _MAX_TOKENS), score=1.0)
