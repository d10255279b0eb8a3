"""What lets a smolagents agent work on our model and our transcript, one step at a time."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from smolagents import ActionStep, AgentError, ChatMessage, LogLevel, MessageRole, Model, Timing
from smolagents.agents import EMPTY_PROMPT_TEMPLATES

from opendeep.agents.examples import ExampleStep, closest_examples
from opendeep.agents.history import FENCE_OPENS, History, fenced
from opendeep.agents.state import AgentState
from opendeep.agents.tools import AgentTool
from opendeep.models.language_model import ContextTooLong, Reply
from opendeep.runtime.run import Run


class UnusableReply(Exception):
    """The model's reply holds neither an action nor an answer."""


@dataclass(frozen=True, kw_only=True, slots=True)
class StepResult:
    """What one step came to."""

    said: str
    action: str  # for a person who watches
    result: str = ""
    answer: str | None = None


class AgentModel(Model):  # type: ignore[misc]
    """Our language model as a smolagents one. Each agent's subclass reads replies in that agent's way."""

    def __init__(self, state: AgentState, temperature: float | None) -> None:
        super().__init__(model_id=state.deps.model.id)
        self.state = state
        self._temperature = temperature

    def reply_to(self, messages: list[ChatMessage], *, stop: Iterable[str] = (), **options: Any) -> Reply:
        deps, run = self.state.deps, self.state.run
        plain = [{"role": message.role.value, "content": message.content} for message in messages]
        options |= {"stop": [FENCE_OPENS, *stop], "temperature": self._temperature, "max_tokens": deps.reply_tokens}

        async def ask(run: Run) -> tuple[Reply | None, str]:
            try:
                return await deps.model.complete(run, plain, **options), ""
            except ContextTooLong as refusal:
                return None, str(refusal)

        # A refusal is journalled too: it may depend on the minute's rate limit, and a resumed run must shrink alike.
        reply, refusal = run.wait(run.call("turn", [plain, options], ask, tuple[Reply | None, str]))
        if reply is None:
            raise ContextTooLong(refusal)
        return reply


class Stepped:
    """Goes before a smolagents agent among the bases. None of that agent's own prompts or messages is used."""

    step: Callable[[ActionStep], Any]

    def __init__(self, transcript: History, **options: Any) -> None:
        self.transcript = transcript
        quiet = {"prompt_templates": EMPTY_PROMPT_TEMPLATES, "verbosity_level": LogLevel.OFF}
        super().__init__(**quiet, **options)

    def write_memory_to_messages(self, summary_mode: bool = False) -> list[ChatMessage]:
        return [ChatMessage(MessageRole(sent["role"]), sent["content"]) for sent in self.transcript.messages()]

    def move(self) -> StepResult:
        raise NotImplementedError

    def take_step(self) -> tuple[ActionStep, Any]:
        """The step's record and its output. smolagents wraps whatever is raised; this raises it as it was."""
        record = ActionStep(step_number=len(self.transcript.turns) + 1, timing=Timing(start_time=0))
        try:
            return record, self.step(record)
        except AgentError as wrapper:
            raise (wrapper.__cause__ or wrapper.__context__ or wrapper) from None


def system_prompt(state: AgentState, file: str, tools: list[AgentTool], write: Callable[[ExampleStep], str]) -> str:
    """An agent's instructions, with the worked examples closest to the question as `write` spells their steps."""
    deps = state.deps
    bank, count = ("short", 1) if deps.short else ("full", 2)
    chosen = closest_examples(state.question, deps.prompts, bank=bank, count=count, with_code=file == "code_agent")
    examples = [
        deps.prompt(
            "agent",
            "example",
            question=example.question,
            steps=[(write(step), step.result and fenced(step.result.strip())) for step in example.steps],
        )
        for example in chosen
    ]
    rules = deps.prompt("agent", "rules", today=state.run.today.isoformat())
    return deps.prompt(file, "system", rules=rules, tools={tool.name: tool for tool in tools}, examples=examples)
