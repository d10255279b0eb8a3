"""A question's answer from one agent, or from several that work at once and vote."""

from collections.abc import Sequence
from dataclasses import replace

from opendeep.agents import voting
from opendeep.agents.answers import is_given, unsupported
from opendeep.agents.deps import AgentDeps
from opendeep.agents.loop import AGENTS, AgentLoop
from opendeep.core.answers import Answer
from opendeep.core.errors import UsageError
from opendeep.core.prompts import Prompts
from opendeep.core.settings import Settings
from opendeep.core.usage import Budget
from opendeep.models.language_model import Models
from opendeep.net.api_client import ApiClient
from opendeep.runtime.bridge import all_of
from opendeep.runtime.run import Run
from opendeep.search.pipeline import SearchPipeline
from opendeep.tools.mcp import remote_tools

_SAMPLING_TEMPERATURE = 0.7
_FOR_SAMPLES = 0.95  # of the tokens and dollars; the rest is for the vote


async def answer_question(
    question: str,
    run: Run,
    *,
    search: SearchPipeline,
    models: Models,
    prompts: Prompts,
    api_client: ApiClient,
    settings: Settings,
    agent: str,
    samples: int,
    history: Sequence[Answer] = (),
) -> Answer:
    """The end of the budget gives an Answer too. ModelError and StoppedError are raised, so that the run can resume."""
    if not models.reasoning:
        raise UsageError("An agent needs a model: name one with --model or LITELLM_MODEL_ID.")
    if agent not in AGENTS:
        raise UsageError(f"There is no agent {agent!r}: use {' or '.join(AGENTS)}.")
    deps = AgentDeps(
        search=search,
        model=models.reasoning,
        judge=models.judge,
        prompts=prompts,
        api_client=api_client,
        settings=settings,
    )
    if run.meter.left("dollars") is not None:  # refused now, and not after the work has been paid for
        for model in filter(None, (models.reasoning, models.judge)):
            await model.require_price()
    async with remote_tools(settings, run) as remote:
        return await _answer(question, run, replace(deps, remote=remote), agent, samples, history)


async def _answer(
    question: str, run: Run, deps: AgentDeps, agent: str, samples: int, history: Sequence[Answer]
) -> Answer:
    if samples == 1:
        temperature = 0 if deps.short else None  # small models stray, and large ones are best at their own default
        return await AgentLoop(question, run, deps, agent=agent, temperature=temperature, history=history).answer()
    share = run.decide("shares", lambda: _share(run, samples), Budget)
    branches = (run.child(f"sample {number}", share) for number in range(1, samples + 1))
    answers = await all_of(
        AgentLoop(question, branch, deps, agent=agent, temperature=_SAMPLING_TEMPERATURE, history=history).answer()
        for branch in branches
    )
    return await _elected(question, answers, run, deps)


def _share(run: Run, samples: int) -> Budget:
    """Equal shares keep a sample that is lost from starving the others."""
    tokens, dollars, steps, searches = map(run.meter.left, ("tokens", "dollars", "steps", "searches"))

    def whole_share(amount: float | None) -> int | None:
        return None if amount is None else max(1, int(amount / samples))

    return Budget(
        tokens=whole_share(tokens and tokens * _FOR_SAMPLES),
        dollars=dollars * _FOR_SAMPLES / samples if dollars and dollars > 0 else None,
        steps=whole_share(steps),
        searches=whole_share(searches),
        model_calls=whole_share(run.meter.left("model_calls")),
    )


async def _elected(question: str, answers: list[Answer], run: Run, deps: AgentDeps) -> Answer:
    """The best-supported answer of the largest group. A guess must outnumber the samples that found nothing."""
    given = sorted(filter(is_given, answers), key=lambda answer: len(unsupported(answer)))
    empty = sorted((a for a in answers if not is_given(a)), key=lambda answer: answer.stop_reason != "outage")
    texts = [answer.text for answer in given]
    groups = await voting.clusters(question, texts, run, deps)
    voting.report(run, texts, groups, len(answers))
    standing = [group for group in groups if not unsupported(given[group[0]]) or len(group) > len(empty)]
    winner, votes = (given[standing[0][0]], len(standing[0])) if standing else (empty[0], len(empty))
    failures = tuple(dict.fromkeys(failure for answer in answers for failure in answer.failures))
    return replace(winner, agreement=votes / len(answers), failures=failures)
