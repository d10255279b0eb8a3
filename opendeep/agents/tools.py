"""The agents' tools. What the model is told about each is in prompts/agent_tools.yaml."""

import inspect
import json
from collections.abc import Callable, Sequence
from typing import Any

import msgspec
from smolagents import Tool

from opendeep.agents.deps import AgentDeps
from opendeep.agents.sandbox.monty import CallError
from opendeep.agents.state import AgentState
from opendeep.core.text import cut_to_tokens, one_line, printable
from opendeep.tools.mcp import RemoteTool

FINAL_ANSWER = "final_answer"
_MAX_OPEN_QUESTIONS = 8
_MAX_ANSWER = 4000  # tokens


class AgentTool(Tool):  # type: ignore[misc]
    """A function as a tool. Its annotations decide which arguments are accepted."""

    skip_forward_signature_validation = True
    output_type = "any"
    is_remote = False

    def __init__(self, function: Callable[..., object], deps: AgentDeps) -> None:
        super().__init__()
        self._function = function
        self._deps = deps
        self._signature = inspect.signature(function)
        self.name = function.__name__
        self.description = deps.prompt("agent_tools", self.name, docs=deps.settings.docs, web=deps.search.uses_web)
        self.inputs = {
            name: _input(parameter, deps.prompts.load("agent_tools")["arguments"][name])
            for name, parameter in self._signature.parameters.items()
        }
        self.usage = f"{self.name}({', '.join(self.inputs)})"

    def forward(self, *args: Any, **kwargs: Any) -> object:
        try:
            given = self._signature.bind(*args, **kwargs).arguments
            checked = {
                name: msgspec.convert(value, self._signature.parameters[name].annotation)
                for name, value in given.items()
            }
        except (TypeError, ValueError) as problem:
            raise CallError(self._deps.feedback("bad_arguments", usage=self.usage, problem=str(problem))) from None
        return self._function(**checked)

    def schema(self) -> dict[str, Any]:
        """Its arguments as a JSON schema."""
        return {
            "type": "object",
            "properties": {
                name: {key: value for key, value in spec.items() if key != "nullable"}
                for name, spec in self.inputs.items()
            },
            "required": [name for name, spec in self.inputs.items() if not spec["nullable"]],
        }


class ServerTool(AgentTool):
    """A tool of an MCP server, which describes it and checks its arguments."""

    is_remote = True

    def __init__(self, tool: RemoteTool, state: AgentState) -> None:
        Tool.__init__(self)
        self._tool, self._state, self._deps = tool, state, state.deps
        self.name = tool.name
        self.inputs = tool.inputs
        self.usage = f"{self.name}({', '.join(self.inputs)})"
        self.description = self._deps.prompt("agent_tools", "remote", about=tool.about, inputs=self.inputs)

    def __call__(self, /, *args: Any, **kwargs: Any) -> object:
        """Not through smolagents, which takes some argument names for its own."""
        try:
            if len(args) > len(self.inputs):
                raise TypeError("too many arguments")
            arguments = json.loads(json.dumps(dict(zip(self.inputs, args, strict=False)) | kwargs))
        except (TypeError, ValueError) as problem:
            raise CallError(self._deps.feedback("bad_arguments", usage=self.usage, problem=str(problem))) from None
        return self._state.use_remote(self._tool, arguments)

    def schema(self) -> dict[str, Any]:
        """A small model's schemas are nested in one, where the server's references would lead nowhere."""
        return super().schema() if self._deps.short else {"properties": {}, **self._tool.listed.schema}


def _input(parameter: inspect.Parameter, description: str) -> dict[str, Any]:
    is_list = parameter.annotation not in (str, Any)
    kind = {"type": "array", "items": {"type": "string"}} if is_list else {"type": "string"}
    return {**kind, "description": description, "nullable": parameter.default is not parameter.empty}


def common_tools(state: AgentState) -> list[Callable[..., object]]:
    """The functions that both agents have."""

    def open_search(query: str) -> str:
        return state.search([query])[0]

    def read_page(url: str, goal: str = "") -> str:
        return state.read_page(url, goal.strip() or state.question)

    def think(thought: str, open_questions: list[str] | None = None) -> None:
        if open_questions is not None:
            state.open_questions = [cut_to_tokens(one_line(q), 50) for q in open_questions[:_MAX_OPEN_QUESTIONS]]

    def final_answer(answer: Any) -> str:
        return cut_to_tokens(printable(_as_text(answer)), _MAX_ANSWER).strip()

    wolfram = [state.wolfram_alpha] if state.deps.settings.wolfram_app_id and state.deps.search.uses_web else []
    remote = [ServerTool(tool, state) for tool in state.deps.remote.tools]
    return [open_search, read_page, *wolfram, *remote, think, final_answer]


def program_tools(state: AgentState) -> list[Callable[..., object]]:
    """The functions whose results only code can use."""

    def search_all(queries: list[str]) -> list[str]:
        return state.search(queries)

    return [search_all, state.page_tables]


def as_tools(functions: Sequence[Callable[..., object]], deps: AgentDeps) -> list[AgentTool]:
    tools = (function if isinstance(function, AgentTool) else AgentTool(function, deps) for function in functions)
    return [tool for tool in tools if tool.name not in deps.withheld]


def _as_text(answer: object) -> str:
    if isinstance(answer, list | tuple):
        return ", ".join(map(_as_text, answer))
    try:
        return "" if answer is None else str(answer)
    except ValueError as problem:  # a number with more digits than Python will write
        raise CallError(str(problem)) from None
