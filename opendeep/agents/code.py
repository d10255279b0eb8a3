"""The code agent: smolagents' CodeAgent, with the sandbox as its executor and chain of code."""

import ast
import json
import re
from textwrap import dedent
from typing import Any

from smolagents import ChatMessage, CodeAgent, MessageRole
from smolagents.local_python_executor import CodeOutput

from opendeep.agents.examples import ExampleStep
from opendeep.agents.history import History
from opendeep.agents.sandbox.emulation import Emulator
from opendeep.agents.sandbox.interpreter import Interpreter
from opendeep.agents.state import AgentState
from opendeep.agents.stepping import AgentModel, Stepped, StepResult, UnusableReply, system_prompt
from opendeep.agents.tools import FINAL_ANSWER, as_tools, common_tools, program_tools

_OPENS, _CLOSES = "<code>", "</code>"
_BLOCK = re.compile(r"(?:<code>\s*?)?```(?:python3?|py|tool_code)?[ \t]*\n(.*?)(?:```|\Z)|<code>(.*)", re.DOTALL | re.I)
_BROKEN_CLOSING = re.compile(r"\s*</(?:c|co|cod|code>?)?\s*\Z")
_CALL_AT_LINE_START = re.compile(r"^(?:\w+ = )?(?:print|open_search|read_page|final_answer)\(", re.MULTILINE)


class ChainOfCodeAgent(Stepped, CodeAgent):  # type: ignore[misc]
    def __init__(self, state: AgentState, temperature: float | None) -> None:
        tools = as_tools([*program_tools(state), *common_tools(state)], state.deps)
        interpreter = Interpreter(state, {tool.name: tool for tool in tools}, Emulator(state))
        super().__init__(
            History(state, system_prompt(state, "code_agent", tools, _example_step)),
            tools=tools,
            model=_CodeModel(state, temperature),
            executor=_Executor(interpreter),
        )

    def move(self) -> StepResult:
        record, end = self.take_step()
        return StepResult(
            said=record.model_output, action=record.code_action, result=end.output.output, answer=end.output.answer
        )


class _Executor:
    """The three methods that CodeAgent asks of an executor. Ours has its tools from the start."""

    def __init__(self, interpreter: Interpreter) -> None:
        self._interpreter = interpreter

    def send_tools(self, tools: dict[str, Any]) -> None: ...

    def send_variables(self, variables: dict[str, Any]) -> None: ...

    def __call__(self, code: str) -> CodeOutput:
        outcome = self._interpreter.run(code)
        return CodeOutput(output=outcome, logs=outcome.output, is_final_answer=outcome.answer is not None)


class _CodeModel(AgentModel):
    def generate(self, messages: list[ChatMessage], **_: Any) -> ChatMessage:
        reply = self.reply_to(messages, stop=[_CLOSES])
        thought, code = split_reply(reply.text)
        if code is None and thought and not reply.cut_off:
            thought, code = "", _call(FINAL_ANSWER, thought)
        if not code or not code.strip():
            raise UnusableReply(reply.text)
        return ChatMessage(MessageRole.ASSISTANT, _written(thought, code))


def split_reply(reply: str) -> tuple[str, str | None]:
    """The thought and the first block of code, however it is marked. Without code, all of it is the thought."""
    text = _BROKEN_CLOSING.sub("", reply)
    if block := _BLOCK.search(text):
        return text[: block.start()].strip(), dedent(block[1] or block[2] or "").strip()
    if call := _CALL_AT_LINE_START.search(text):
        start = 0 if _is_python(text) else call.start()
        return text[:start].strip(), text[start:].strip()
    return text.strip(), None


def _is_python(text: str) -> bool:
    try:
        ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def _written(thought: str, code: str) -> str:
    return f"{thought.replace(_OPENS, '')}\n{_OPENS}\n{code.strip()}\n{_CLOSES}".strip()


def _call(function: str, *arguments: object) -> str:
    return f"{function}({', '.join(json.dumps(argument, ensure_ascii=False) for argument in arguments)})"


def _example_step(step: ExampleStep) -> str:
    if step.code or step.tool == "calculate":
        return _written(step.thought, step.code or step.arguments["code"])
    call = _call(step.tool, *step.arguments.values())
    return _written(step.thought, f"print({call})" if step.result else call)
