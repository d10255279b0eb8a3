"""The ReAct agent: smolagents' ToolCallingAgent, which thinks, calls a tool and reads the result in turn."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from smolagents import ActionStep, ChatMessage, MessageRole, ToolCallingAgent
from smolagents.agents import ToolOutput
from smolagents.models import ChatMessageToolCall
from smolagents.models import ChatMessageToolCallFunction as _Call

from opendeep.agents.examples import ExampleStep
from opendeep.agents.history import History
from opendeep.agents.sandbox.interpreter import Interpreter
from opendeep.agents.sandbox.monty import CallError
from opendeep.agents.state import MAX_AT_ONCE, AgentState
from opendeep.agents.stepping import AgentModel, Stepped, StepResult, UnusableReply, system_prompt
from opendeep.agents.tools import FINAL_ANSWER, AgentTool, as_tools, common_tools
from opendeep.models.language_model import Reply
from opendeep.models.replies import json_values


class ReactAgent(Stepped, ToolCallingAgent):  # type: ignore[misc]
    def __init__(self, state: AgentState, temperature: float | None) -> None:
        self._state = state
        interpreter = Interpreter(state, {})

        def calculate(code: str) -> str:
            return interpreter.run(code).output or state.deps.feedback("no_output")

        tools = as_tools([calculate, *common_tools(state)], state.deps)
        super().__init__(
            History(state, system_prompt(state, "react_agent", tools, _example_step)),
            tools=tools,
            model=_ToolModel(state, temperature),
        )

    def move(self) -> StepResult:
        record, end = self.take_step()
        calls = [call.function for call in record.model_output_message.tool_calls]
        return StepResult(
            said=_written(record.model_output, calls),
            action="; ".join(f"{call.name}({json.dumps(call.arguments, ensure_ascii=False)})" for call in calls),
            result=record.observations,
            answer=end.output if end.is_final_answer else None,
        )

    def process_tool_calls(self, chat_message: ChatMessage, memory_step: ActionStep) -> Iterator[ToolOutput]:
        """In the order written, so that passages get the same numbers each time. Searches still run at once."""
        calls = chat_message.tool_calls
        searched = self._search_ahead([call.function for call in calls])
        results = []
        for call in calls:
            is_answer = call.function.name == FINAL_ANSWER
            try:
                output = searched.get(_query_of(call.function)) or self._use(call.function)
            except CallError as problem:
                output, is_answer = str(problem), False
            results.append("" if is_answer else output)
            yield ToolOutput(id=call.id, output=output, is_final_answer=is_answer, observation=output, tool_call=None)
        memory_step.observations = "\n".join(filter(None, results))

    def _search_ahead(self, calls: Sequence[_Call]) -> dict[str, str]:
        queries = list(filter(None, map(_query_of, calls)))
        with suppress(CallError):  # a bad query is reported when its turn comes
            return dict(zip(queries, self._state.search(queries), strict=True))
        return {}

    def _use(self, call: _Call) -> str:
        if not (tool := self.tools.get(call.name)):
            raise CallError(self._state.deps.feedback("unknown_tool", name=call.name[:80], tools=list(self.tools)))
        output = tool(**call.arguments) if isinstance(call.arguments, dict) else tool(call.arguments)
        return str(output or "")


class _ToolModel(AgentModel):
    def generate(self, messages: list[ChatMessage], *, tools_to_call_from: list[AgentTool], **_: Any) -> ChatMessage:
        if self.state.deps.short:  # small models get native calls wrong, but cannot stray from a schema
            reply = self.reply_to(messages, json_schema=self._schema_of_a_call(tools_to_call_from))
        else:
            reply = self.reply_to(messages, tools=[_declared(tool) for tool in tools_to_call_from])
        thought, calls = _thought_and_calls(reply)
        if not calls:
            if reply.cut_off or not thought or thought.startswith("{"):
                raise UnusableReply(reply.text)
            thought, calls = "", [_Call({"answer": thought}, FINAL_ANSWER)]
        # An answer given beside other calls was written before their results.
        calls = [call for call in calls if call.name != FINAL_ANSWER][:MAX_AT_ONCE] or calls[:1]
        numbered = [ChatMessageToolCall(call, str(place), "function") for place, call in enumerate(calls)]
        return ChatMessage(MessageRole.ASSISTANT, thought, tool_calls=numbered)

    def _schema_of_a_call(self, tools: list[AgentTool]) -> dict[str, Any]:
        """Nothing can be answered before something is known."""
        may_answer = self.state.has_looked or self.state.computed
        choices = [
            {
                "type": "object",
                "properties": {"name": {"const": tool.name}, "arguments": tool.schema()},
                "required": ["name", "arguments"],
            }
            for tool in tools
            if may_answer or tool.name != FINAL_ANSWER
        ]
        return {"anyOf": choices}


def _thought_and_calls(reply: Reply) -> tuple[str, list[_Call]]:
    """Native calls, or else one written as JSON, which is how the transcript shows them."""
    if reply.tool_calls:
        return reply.text, [_Call(call.arguments, call.name) for call in reply.tool_calls]
    for value in json_values(reply.text):
        if isinstance(value, dict) and isinstance(value.get("name"), str) and "arguments" in value:
            return reply.text.partition("{")[0].strip(), [_Call(value["arguments"], value["name"])]
    return reply.text, []


def _query_of(call: _Call) -> str:
    query = call.arguments.get("query") if call.name == "open_search" and isinstance(call.arguments, dict) else ""
    return query if isinstance(query, str) else ""


def _declared(tool: AgentTool) -> dict[str, Any]:
    return {
        "type": "function",
        "function": {"name": tool.name, "description": tool.description, "parameters": tool.schema()},
    }


def _written(thought: str, calls: Sequence[_Call]) -> str:
    lines = (json.dumps({"name": call.name, "arguments": call.arguments}, ensure_ascii=False) for call in calls)
    return "\n".join([thought, *lines]).strip()


def _example_step(step: ExampleStep) -> str:
    return _written(step.thought, [_Call(step.arguments, step.tool)])
