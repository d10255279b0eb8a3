"""The best answers on Stack Overflow, or on the Stack Exchange site that the filters name."""

from collections.abc import Mapping
from datetime import UTC, date, datetime
from typing import Any

import httpx

from opendeep.core.errors import ServiceError
from opendeep.core.evidence import Hit
from opendeep.core.messages import Message
from opendeep.core.protocols import SearchRequest
from opendeep.net.api_client import Service, error_detail
from opendeep.sources.base import HttpSource, Json, keywords, post_text
from opendeep.sources.dates import range_start, unix_time

_KEY_VARIABLE = "STACKEXCHANGE_KEY"
_SITES = (".stackexchange.com", "stackoverflow.com", "serverfault.com", "superuser.com", "askubuntu.com")
_MAX_WORDS = (8, 3)  # all must match, so fewer are tried if nothing does
_MAX_QUESTIONS = 5
_ANSWERS_A_QUESTION = 2


def _explain(response: httpx.Response) -> str | None:
    """A spent quota comes as HTTP 400."""
    if "throttle_violation" not in response.text:
        return None
    cause = Message("net.with_detail", cause=Message("net.rate_limited"), detail=error_detail(response))
    return Message("net.with_hint", cause=cause, hint=Message("sources.set_key", variable=_KEY_VARIABLE))


class StackExchange(HttpSource):
    key_is_optional = True
    service = Service("stackexchange", "https://api.stackexchange.com", _KEY_VARIABLE, 0.1, explain=_explain)

    async def search(self, request: SearchRequest) -> list[Hit]:
        site = next((domain for domain in request.include_domains if domain.endswith(_SITES)), "stackoverflow.com")
        since = request.time_range and unix_time(range_start(request.time_range, date.today()))
        params = {"sort": "relevance", "order": "desc", "answers": 1, "pagesize": _MAX_QUESTIONS, "fromdate": since}
        questions: list[Json] = []
        for query in dict.fromkeys(" ".join(keywords(request.query)[:most]) for most in _MAX_WORDS):
            if query and (questions := await self._items("/2.3/search/advanced", site, {**params, "q": query})):
                break
        titles = {q["question_id"].text: q["title"].unmarked for q in questions if q["question_id"].text.isdecimal()}
        if not titles:
            return []
        params = {"sort": "votes", "order": "desc", "filter": "withbody", "pagesize": 100}
        answers = await self._items(f"/2.3/questions/{';'.join(titles)}/answers", site, params)
        return [
            _hit(answer, title, site)
            for question, title in titles.items()
            for answer in [one for one in answers if one["question_id"].text == question][:_ANSWERS_A_QUESTION]
        ]

    async def _items(self, path: str, site: str, params: Mapping[str, Any]) -> list[Json]:
        reply = await self._get(path, {**params, "site": site, "key": self._key})
        if reply["backoff"].text.isdecimal():  # a client that ignores it is banned
            await self._api_client.hold(self.service, int(reply["backoff"].text))
        if reply["error_id"]:
            raise ServiceError(Message("sources.reported_error", detail=reply["error_message"].text[:160]))
        return list(reply["items"])


def _hit(answer: Json, title: str, site: str) -> Hit:
    """The question's own text is left out, since it often says what does not work."""
    text, written = post_text(answer["body"]), answer["last_edit_date"].text or answer["creation_date"].text
    return Hit(
        url=f"https://{site}/a/{answer['answer_id'].text}",
        title=f"{'Accepted answer' if answer['is_accepted'] else 'Answer'} to: {title}",
        snippet=text[:500],
        date=datetime.fromtimestamp(int(written), UTC).date().isoformat() if written.isdecimal() else None,
        text=text,
    )
