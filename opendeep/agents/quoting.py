"""The answer when no model is named: the sentences that fit the question best, word for word."""

from collections.abc import Sequence

from opendeep.agents.follow_ups import missing_subject
from opendeep.citations.links import cite
from opendeep.core.answers import Answer, Claim
from opendeep.core.code import fenced
from opendeep.core.evidence import Evidence, Passage
from opendeep.core.messages import Message
from opendeep.runtime.run import Run
from opendeep.search.finder import terms_of
from opendeep.search.pipeline import MAX_QUERY, SearchPipeline
from opendeep.search.render import inert, with_context

_EVIDENCE_TOKENS = 150  # about two sentences, so that all the output stays under 1,000 characters
_MAX_QUOTES = 2
_POOR_COVERAGE = 0.5


async def quote_answer(question: str, search: SearchPipeline, run: Run, history: Sequence[Answer] = ()) -> Answer:
    subject = missing_subject(question, history, uses_web=search.uses_web)
    query = f"{subject}: {question}"[:MAX_QUERY] if subject else question
    evidence = await search.search(query, run, max_tokens=_EVIDENCE_TOKENS)
    if not evidence.passages:
        return _without_evidence(question, evidence)
    quoted = sorted(evidence.passages, key=lambda passage: -passage.score)[:_MAX_QUOTES]
    quotes = [
        f"{fenced(passage.text)}\n[{number}]" if passage.kind == "code" else f"“{inert(passage.text)}” [{number}]"
        for number, passage in enumerate(quoted, 1)
    ]
    notes = [Message("agents.follow_up_subject", subject=subject)] if subject else []
    notes += [Message("agents.quote_is_snippet", number=n) for n, p in enumerate(quoted, 1) if p.kind == "snippet"]
    return Answer(
        question=question,
        text="\n\n".join(
            [Message("agents.quoting_poor" if await _is_poor(query, quoted, search) else "agents.quoting"), *quotes]
        ),
        stop_reason="quoted",
        citations=tuple(cite(number, passage, passage.text) for number, passage in enumerate(quoted, 1)),
        claims=tuple(
            Claim(text=passage.text, verdict="supported", citations=(number,), reason=Message("agents.quoted_verbatim"))
            for number, passage in enumerate(quoted, 1)
        ),
        notes=(*notes, Message("agents.name_a_model")),
        failures=evidence.failures,
    )


def _without_evidence(question: str, evidence: Evidence) -> Answer:
    if evidence.outage:
        text, reason = Message("agents.search_failed"), "outage"
    else:
        text, reason = Message("agents.search_found_nothing"), "not_found"
    return Answer(question=question, text=text, stop_reason=reason, failures=evidence.failures)


async def _is_poor(question: str, passages: list[Passage], search: SearchPipeline) -> bool:
    """By the reranker, which is no judge of tables, or else by the question's terms."""
    texts = [with_context(passage) for passage in passages]
    terms = terms_of(question, texts)
    has_table = any(passage.kind == "table" for passage in passages)
    rejected = None if has_table else await search.ranker.rejects(question, terms, texts)
    return terms.best_coverage(texts) < _POOR_COVERAGE if rejected is None else rejected
