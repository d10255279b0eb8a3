"""How much of its budget a search needs: the more plainly one passage answers, the less."""

from collections.abc import Sequence

from opendeep.ranking.pages import Page
from opendeep.ranking.ranker import Ranking
from opendeep.text.words import spaced, subject_of, words_of

_USUAL_BUDGET = 2000  # a smaller one is cut only to what this one would be
_FEWEST_TOKENS = 250
_DOUBTFUL_LOGIT = 1  # up to this score of the reranker, the whole budget is used
_LOGITS_TO_HALVE = 1.8
_AS_GOOD = 1.5  # logits below the best
_MAX_AS_GOOD = 4  # chunks; more make it a topic, which no one passage answers
_SHARE_FOR_A_TOPIC = 0.5
_MAX_IN_ROWS = 0.25  # of the probability
_LEADING = 3  # chunks


def tokens_needed(query: str, pages: Sequence[Page], ranking: Ranking, budget: float) -> float:
    """All of the budget, unless a local reranker has judged the best chunks."""
    if not ranking.logits:
        return budget
    best = max(ranking.logits.values())
    # The reranker finds every row of the right table relevant, and cannot tell which of them are needed.
    in_rows = ranking.scores @ [chunk.row is not None for page in pages for chunk in page.chunks]
    if in_rows > _MAX_IN_ROWS or _leads_on(query, pages, ranking):
        return budget
    share = 0.5 ** (max(0, best - _DOUBTFUL_LOGIT) / _LOGITS_TO_HALVE)
    if sum(logit > best - _AS_GOOD for logit in ranking.logits.values()) > _MAX_AS_GOOD:
        share = max(share, _SHARE_FOR_A_TOPIC)
    return float(min(budget, max(_FEWEST_TOKENS, share * max(budget, _USUAL_BUDGET))))


def _leads_on(query: str, pages: Sequence[Page], ranking: Ranking) -> bool:
    """Whether the query or the best chunks name another page that was found, as when a question has two steps."""
    chunks = [(page, chunk) for page in pages for chunk in page.chunks]
    leading = [chunks[n] for n in (-ranking.scores).argsort(kind="stable")[:_LEADING]]
    first = leading[0][0]
    said = spaced(words_of(" ".join([query, *(chunk.text for page, chunk in leading if page is first)])))
    own, *subjects = (spaced(words_of(subject_of(page.document.title))) for page in (first, *pages))
    return any(name.strip() and name in said and name not in own and own not in name for name in subjects)
