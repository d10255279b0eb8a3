"""Ranks the chunks of some pages for a query."""

import asyncio
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from opendeep.core.errors import ServiceError, describe
from opendeep.core.evidence import Failure
from opendeep.core.messages import Message
from opendeep.core.protocols import Reranker, RerankRequest
from opendeep.core.text import cut_to_tokens, one_line
from opendeep.ranking.chunking import Chunk
from opendeep.ranking.cross_encoder import CrossEncoder
from opendeep.ranking.pages import Page
from opendeep.ranking.scores import as_logits, lexical_scores, reranked, shortlist
from opendeep.ranking.signals import signals
from opendeep.ranking.terms import Floats, Terms
from opendeep.runtime import bridge

# A local model costs CPU for each chunk, so it sees only a shortlist; a service costs one request either way.
_LOCAL_SHORTLIST = 16
_CLEAR_WINNERS = 0.85
_FIRST_ROUND = 8
_SURE_LOGIT = 5
_SERVICE_SHORTLIST = 32


class Ranking(NamedTuple):
    scores: Floats  # over the chunks of all pages, in order
    failure: Failure | None = None


class Ranker:
    def __init__(self, reranker: Reranker | None) -> None:
        self._reranker = reranker

    async def get_ready(self, announce: Callable[[str], object]) -> None:
        """Load a local model. A failure shows when it is used."""
        if isinstance(self._reranker, CrossEncoder):
            await asyncio.gather(self._reranker.load(announce), return_exceptions=True)

    async def rank(self, query: str, terms: Terms, pages: Sequence[Page], seconds: float) -> Ranking:
        scores = await bridge.compute(lambda: lexical_scores(signals(query, terms, pages)))
        prior = np.concatenate([np.zeros(len(page.chunks)) if page.prior is None else page.prior for page in pages])
        scores = scores * (1 - min(prior.sum(), 1)) + prior
        local = self._reranker if isinstance(self._reranker, CrossEncoder) else None
        if not self._reranker or (local and not local.knows(terms.language)):
            return Ranking(scores)
        shortlisted = (
            shortlist(scores, _LOCAL_SHORTLIST, _CLEAR_WINNERS) if local else shortlist(scores, _SERVICE_SHORTLIST, 1)
        )
        if len(shortlisted) < 2:
            return Ranking(scores)
        chunks = [(page, chunk) for page in pages for chunk in page.chunks]
        candidates = [chunks[n] for n in shortlisted]
        first = _FIRST_ROUND if local else len(candidates)
        try:
            async with asyncio.timeout(seconds):
                relevance = await _scores(self._reranker, query, candidates[:first])
                if candidates[first:] and not _has_clear_winner(candidates, relevance):
                    relevance += await _scores(self._reranker, query, candidates[first:])
        except Exception as error:  # a user's reranker may raise anything
            reason = Message("search.not_reranked", cause=failure_cause(error))
            return Ranking(scores, Failure(where="reranker", reason=reason))
        return Ranking(reranked(scores, shortlisted[: len(relevance)], relevance if local else as_logits(relevance)))

    async def rejects(self, query: str, terms: Terms, texts: Sequence[str]) -> bool | None:
        """Whether a local model takes none of the texts for an answer, if it can tell. Other scores have no scale."""
        local = self._reranker
        if not (isinstance(local, CrossEncoder) and local.loaded and local.knows(terms.language)):
            return None
        return max(await local.rerank(RerankRequest(query=query, texts=tuple(texts)))) < 0


def failure_cause(error: Exception) -> Message:
    """The error as a clause, to follow what the search did instead."""
    if isinstance(error, TimeoutError):
        return Message("search.timed_out")
    return describe(error).cleaned(lambda text: text.rstrip("."))


async def _scores(reranker: Reranker, query: str, chunks: Sequence[tuple[Page, Chunk]]) -> list[float]:
    request = RerankRequest(query=query, texts=tuple(reranker_text(*chunk) for chunk in chunks))
    scores = [float(score) for score in await reranker.rerank(request)]
    if len(scores) != len(chunks) or not all(map(math.isfinite, scores)):
        raise ServiceError(Message("search.bad_scores"))
    return scores


def _has_clear_winner(chunks: Sequence[tuple[Page, Chunk]], logits: list[float]) -> bool:
    """A row is never one, since all rows of the right table look relevant."""
    return any(logit >= _SURE_LOGIT and chunk.row is None for (_, chunk), logit in zip(chunks, logits, strict=False))


def reranker_text(page: Page, chunk: Chunk) -> str:
    """The chunk with enough of its surroundings to be understood alone."""
    table = page.document.blocks[chunk.block]
    text = chunk.text
    if chunk.row is not None and table.columns:
        text = "; ".join(
            f"{name}: {cell}" for name, cell in zip(table.columns, table.rows[chunk.row], strict=False) if cell
        )
    context = (cut_to_tokens(page.document.title, 12), *chunk.headings[-1:], chunk.label)
    return one_line(cut_to_tokens(": ".join(filter(None, (*context, text))), 120))
