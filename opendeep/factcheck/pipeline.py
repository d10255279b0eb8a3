"""The stages of a check, from a text to its claims' verdicts."""

from collections.abc import Sequence

from opendeep.components import Components
from opendeep.core.answers import Answer
from opendeep.core.evidence import Passage
from opendeep.runtime.run import Run


async def check_against_passages(
    run: Run, components: Components, text: str, passages: Sequence[Passage], question: str
) -> Answer:
    checked = await components.checker.check_answer(run, question, text, dict(enumerate(passages, 1)), renumber=False)
    return Answer(
        question=question,
        text=checked.text,
        stop_reason="answered",
        citations=checked.citations,
        claims=checked.claims,
        notes=checked.notes,
        usage=run.meter.spent,
    )
