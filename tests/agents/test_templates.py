from datetime import date

import pytest
from smolagents import CodeAgent, LogLevel, ToolCallingAgent, tool

from opendeep.agents.templates import code_prompt_templates, react_prompt_templates
from opendeep.models.litellm_backend import load_litellm
from tests.agents.harness import act, finish
from tests.support.model import KEY, ScriptedModel


@tool
def lookup(name: str) -> str:
    """Looks a tower up.

    Args:
        name: The tower.
    """
    return f"[1] {name} is 74 m tall."


@pytest.mark.parametrize(
    ("kind", "stock", "templates"),
    [("code", CodeAgent, code_prompt_templates), ("react", ToolCallingAgent, react_prompt_templates)],
)
def test_the_templates_drive_a_stock_agent_with_planning(kind, stock, templates):
    from smolagents import LiteLLMModel

    load_litellm()
    with ScriptedModel(
        ["1. Look it up.", act(kind, "lookup", name="Varn"), "All settled.", finish(kind, "74 m [1]")]
    ) as server:
        model = LiteLLMModel("openai/scripted", api_base=server.url, api_key=KEY)
        options = {"instructions": "Use metres.", "planning_interval": 1, "verbosity_level": LogLevel.OFF}
        answer = stock(tools=[lookup], model=model, prompt_templates=templates(), **options).run("How tall is Varn?")
    system = str(server.requests[1]["messages"][0]["content"])
    assert answer == "74 m [1]"
    assert all(
        part in system for part in ("- lookup(name): Looks a tower up.", "Use metres.", date.today().isoformat())
    )
    assert "Varn is 74 m tall" in str(server.requests[3])
