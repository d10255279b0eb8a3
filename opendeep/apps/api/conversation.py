"""From a chat's messages to a job."""

import re
from collections.abc import Sequence
from itertools import groupby

from opendeep.apps.api.content import without_appendix
from opendeep.apps.api.requests import RESEARCH, ChatRequest, Message, require_model
from opendeep.apps.common.errors import Refusal
from opendeep.apps.common.job import Job
from opendeep.apps.common.service import JobService
from opendeep.client import MAX_QUESTION
from opendeep.core.answers import Answer

_MAX_TOPIC_TURNS = 4
_ECHOED_STEPS = re.compile(r"\A<(think|details)\b.*?</\1>\s*", re.DOTALL)  # as some chat apps store them


def start(request: ChatRequest, service: JobService) -> Job[Answer]:
    require_model(request.model)
    request.reject_unsupported_fields()
    question, history = _thread(request.messages)
    instructions = _joined([message for message in request.messages if message.role in ("system", "developer")])
    if request.model == RESEARCH:  # "and the costs?" is no topic without what came before
        asked = [*(answer.question for answer in history), question]
        job = service.research("\n\n".join(asked[-_MAX_TOPIC_TURNS:]), "messages")
    elif service.has_model:
        return service.ask(_instructed(question, instructions), "messages", history)
    else:
        job = service.ask(question, "messages", history)
    if instructions:
        job.add_step(
            f"note: system messages are not used {'in research' if request.model == RESEARCH else 'with no model'}"
        )
    return job


def _instructed(question: str, instructions: str) -> str:
    text = f"{question}\n\n{instructions}".strip()
    if instructions and len(text) > MAX_QUESTION:
        problem = f"The question and the system messages have {len(text):,} characters"
        raise Refusal(400, "invalid_value", f"{problem}: shorten them to {MAX_QUESTION:,}.", "messages")
    return text


def _thread(messages: Sequence[Message]) -> tuple[str, list[Answer]]:
    """The question and the turns before it. Messages of one role that follow each other are one turn."""
    spoken = [message for message in messages if message.role in ("user", "assistant")]
    if not spoken or spoken[-1].role != "user":
        raise Refusal(400, "invalid_value", "The last message must be the user's question.", "messages")
    # Only here: one in an earlier message would spoil the rest of the chat.
    if other := next((part.type for part in spoken[-1].content if part.type != "text"), None):
        message = f"Only text is read, and the question has a part of type {other[:40]!r}."
        raise Refusal(400, "unsupported_content", message, "messages")
    if not spoken[-1].text:
        raise Refusal(400, "invalid_value", "The question is empty: say what you want to know.", "messages")
    question, history = "", []
    for role, turn in groupby(spoken, lambda message: message.role):
        text = _joined(list(turn))
        if role == "user":
            question = text
        elif question:
            said = without_appendix(_ECHOED_STEPS.sub("", text))
            history.append(Answer(question=question, text=said, stop_reason="answered"))
    return question, history


def _joined(messages: Sequence[Message]) -> str:
    """A client that tries again may repeat its question."""
    return "\n\n".join(dict.fromkeys(filter(None, (message.text for message in messages))))
