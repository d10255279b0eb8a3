"""What people wrote on Hacker News, by Algolia's search of it."""

from datetime import date

from opendeep.core.evidence import Hit
from opendeep.core.protocols import SearchRequest
from opendeep.net.api_client import Service
from opendeep.sources.base import HttpSource, Json, keywords, post_text, unless_error
from opendeep.sources.dates import range_start, unix_time

_MAX_WORDS = 10


class HackerNews(HttpSource):
    service = Service("hackernews", "https://hn.algolia.com")

    async def search(self, request: SearchRequest) -> list[Hit]:
        if not (words := " ".join(keywords(request.query)[:_MAX_WORDS])):
            return []
        since = request.time_range and f"created_at_i>{unix_time(range_start(request.time_range, date.today()))}"
        params = {
            "query": words,
            "optionalWords": words,  # or all must match; posts with more of them rank higher
            "tags": "(comment,ask_hn,show_hn)",  # other stories are only links
            "numericFilters": since,
            "hitsPerPage": min(request.count, 50),
        }
        reply = await self._get("/api/v1/search", params)
        return unless_error([hit for hit in map(_hit, reply["hits"]) if hit.text], reply)


def _hit(post: Json) -> Hit:
    text = post_text(post["comment_text"] or post["story_text"])
    title = (post["story_title"] or post["title"]).unmarked
    return Hit(
        url=f"https://news.ycombinator.com/item?id={post['objectID'].text}",
        title=f"{post['author'].text} on Hacker News: {title}",
        snippet=text[:500],
        date=post["created_at"].text,
        text=text,
    )
