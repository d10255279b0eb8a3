"""Tries a model as opendeep will use it, on one invented page, so that nothing is searched."""

from contextlib import aclosing
from dataclasses import dataclass, replace

from opendeep.client_core import ClientCore
from opendeep.core.evidence import Hit
from opendeep.core.protocols import SearchRequest
from opendeep.core.settings import SEARCH_FILTERS, Settings, default_budget
from opendeep.core.usage import Budget, Usage
from opendeep.models.language_model import LanguageModel, Models
from opendeep.runtime.run import Run

_QUESTION = "How tall is the Brennock water tower?"
_HEIGHT = "63"
_PAGE = f"The Brennock water tower is {_HEIGHT} metres tall."
_BUDGET = Budget(steps=4, tokens=60_000)


class _OnePage:
    name = "trial"

    async def search(self, request: SearchRequest) -> list[Hit]:
        return [Hit(url="https://brennock.example/tower", title="Brennock water tower", text=_PAGE)]


@dataclass(frozen=True, slots=True)
class _Height:
    metres: int


async def try_agent(agent: str, settings: Settings, models: Models) -> tuple[bool, str]:
    """Whether the agent found the answer, and what happened. A failure of the model is raised."""
    unfiltered = {name: getattr(Settings, name) for name in SEARCH_FILTERS}
    alone = replace(settings, **unfiltered, docs=(), fallback_sources=(), mcp_servers=None, wolfram_app_id=None)
    alone = replace(
        alone, agent=agent, agent_by_model=False, samples=1, rewrites=0, mode="pro", reranker="none", cache=False
    )
    run = Run(budget=_BUDGET | default_budget(settings))
    async with aclosing(ClientCore(alone, {"sources": [_OnePage()]}, models=models)) as client:
        answer = await client.ask_within(run, _QUESTION, client.pipeline)
    spent = run.meter.spent
    if _HEIGHT in answer.text and answer.stop_reason == "answered":
        return True, f"the {agent} agent searched and answered {_cost(spent)}"
    fault = "gave no answer from the page that it was shown" if spent.searches else "never searched"
    return False, f"The {agent} agent {fault} {_cost(spent)}: try another --agent or a larger model."


async def try_json(model: LanguageModel) -> tuple[bool, str]:
    """Rewriting and judging ask for JSON."""
    run = Run(budget=_BUDGET)
    messages = [{"role": "user", "content": f'{_PAGE} {_QUESTION} Reply with JSON such as {{"metres": 10}}.'}]
    if await model.complete_json(run, messages, _Height, default=_Height(0), max_tokens=100) == _Height(int(_HEIGHT)):
        return True, f"{model.id} replied in JSON {_cost(run.meter.spent)}"
    return False, f"{model.id} gave no usable JSON, which rewriting and judging need: name another model for them."


def what_is_known(model: LanguageModel) -> str:
    profile, price = model.profile, model.profile.price
    context = f"a context of {profile.context_tokens:,} tokens"
    is_native = profile.native_tools and "tools" not in profile.refuses
    facts = [
        f"{context} is assumed (set context_tokens)" if profile.context_is_assumed else context,
        "it thinks before it replies" if profile.thinks else "",
        "short prompts, as it is small" if profile.short_prompts else "",
        "native tool calls" if is_native else "tool calls written as JSON",
        f"it refuses {', '.join(sorted(profile.refuses))}" if profile.refuses else "",
        "no known price (give one in model_options)" if price is None else "",
        f"${price.input * 1e6:.3g} in and ${price.output * 1e6:.3g} out a million tokens" if price else "",
    ]
    return f"{model.id}: {'; '.join(filter(None, facts))}"


def _cost(spent: Usage) -> str:
    return f"({spent.tokens:,} tokens, {spent.seconds:.0f} s{f', ${spent.dollars:.4f}' if spent.dollars else ''})"
