"""A cited answer from one search's passages, in one model call and with no agent."""

from opendeep.citations.check import check_answer
from opendeep.citations.judge import fenced
from opendeep.core.answers import Answer
from opendeep.core.errors import ModelError
from opendeep.core.evidence import Evidence
from opendeep.core.messages import Message
from opendeep.core.prompts import Prompts
from opendeep.models.language_model import LanguageModel
from opendeep.runtime.run import Run
from opendeep.search.render import CitationRegistry, render

_MAX_ANSWER = 800  # tokens


async def answer_from_evidence(
    run: Run,
    question: str,
    evidence: Evidence,
    registry: CitationRegistry,
    *,
    model: LanguageModel,
    judge: LanguageModel | None,
    prompts: Prompts,
) -> Answer:
    """Citations keep the registry's numbers. With no passages the model is not asked, since it could only guess."""
    if not evidence.passages:
        return Answer(
            question=question,
            text=render(Evidence(query=evidence.query, outage=evidence.outage), registry),
            stop_reason="outage" if evidence.outage else "not_found",
            failures=evidence.failures,
        )
    shown = fenced(render(Evidence(query=evidence.query, passages=evidence.passages), registry))
    messages = [
        {"role": "system", "content": prompts.render("answer", "system", today=run.today.isoformat())},
        {"role": "user", "content": prompts.render("answer", "user", question=question, passages=shown)},
    ]
    reply = await model.complete(run, messages, max_tokens=_MAX_ANSWER)
    if not reply.text:
        raise ModelError(Message("models.empty_answer", model=model.id))
    passages = {registry.number(passage): passage for passage in evidence.passages}
    checked = await check_answer(run, question, reply.text, passages, judge=judge, prompts=prompts, renumber=False)
    return Answer(
        question=question,
        text=checked.text,
        stop_reason="answered" if checked.claims else "not_found",
        citations=checked.citations,
        claims=checked.claims,
        notes=(*checked.notes, *([Message("agents.answer_cut_off")] if reply.cut_off else [])),
        failures=evidence.failures,
    )
