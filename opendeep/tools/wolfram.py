"""Wolfram|Alpha's answer to a query, as evidence that can be cited."""

from urllib.parse import urlencode

import httpx

from opendeep.core.errors import ServiceError, UsageError
from opendeep.core.evidence import Evidence, Failure, Passage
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
    return (
        "the query was not understood: use fewer and plainer words" if response.status_code == _NOT_UNDERSTOOD else None
    )


_SERVICE = Service("wolfram", "https://www.wolframalpha.com", _KEY_VARIABLE, explain=_explain)


async def ask_wolfram(query: str, run: Run, api_client: ApiClient, settings: Settings) -> Evidence:
    """A failure of the service is reported in the evidence. It counts as one search."""
    if not settings.wolfram_app_id:
        raise UsageError(f"{_TITLE} needs a key: set {_KEY_VARIABLE}.")
    query = one_line(query)
    if not 0 < len(query) <= _MAX_QUERY:
        raise UsageError(f"A query for {_TITLE} must have 1 to {_MAX_QUERY} characters: this has {len(query)}.")

    async def ask(run: Run) -> Evidence:
        run.emit("wolfram", query, query=query)
        params = {"appid": settings.wolfram_app_id, "input": query, "maxchars": 4 * _MAX_TOKENS}
        try:
            response = await api_client.request(_SERVICE, "GET", "/api/v1/llm-api", params=params, timeout=20)
            return Evidence(query=query, passages=(_passage(query, response.text),))
        except ServiceError as problem:
            answered = isinstance(problem, StatusError) and problem.status == _NOT_UNDERSTOOD
            return Evidence(query=query, failures=(Failure(where="wolfram", reason=str(problem)),), outage=not answered)

    return await run.call("wolfram", query, ask, Evidence, cost=Usage(searches=1))


def _passage(query: str, reply: str) -> Passage:
    lines = map(one_line, printable(redact(reply)).splitlines())
    text = "\n".join(line for line in lines if line and "://" not in line)  # its links lead to pictures
    if not text:
        raise ServiceError("the reply was empty")
    url = f"{_SERVICE.base_url}/input?{urlencode({'i': query})}"
    return Passage(url=url, title=_TITLE, text=cut_to_tokens(text, _MAX_TOKENS), score=1.0)
