"""A job's steps and answer in OpenAI's shapes, whole or streamed."""

import json
import time
import uuid
from collections.abc import AsyncIterator
from typing import Any

from opendeep.apps.api.content import message_of, paragraph_of
from opendeep.apps.common.errors import Refusal
from opendeep.apps.common.service import Job
from opendeep.core.answer_text import answer_values, outcome_line
from opendeep.core.answers import Answer


async def whole(job: Job[Answer], model: str) -> dict[str, Any]:
    head = _head("chat.completion", model)
    steps = [step async for step in job.steps() if step]
    answer = await job.result()
    reasoning = "".join(map(paragraph_of, [*steps, outcome_line(answer)]))
    message = {"role": "assistant", **message_of(answer), "reasoning_content": reasoning, "refusal": None}
    choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": _finish_reason(answer)}
    return {**head, "choices": [choice], "usage": _usage(answer), "opendeep": answer_values(answer)}


async def streamed(job: Job[Answer], model: str, *, include_usage: bool) -> AsyncIterator[str]:
    """The answer comes in one piece, since none of it is final before its citations have been checked."""
    head = _head("chat.completion.chunk", model) | ({"usage": None} if include_usage else {})

    def chunk(delta: dict[str, Any], finish_reason: str | None = None, **more: Any) -> str:
        choice = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": finish_reason}
        return _event({**head, "choices": [choice], **more})

    try:
        yield chunk({"role": "assistant", "content": ""})
        async for step in job.steps():
            yield chunk({"reasoning_content": paragraph_of(step)}) if step else ": keep-alive\n\n"
        answer = await job.result()
    except Refusal as refusal:
        yield _event(refusal.body())  # and no [DONE], which a careless reader would take for success
        return
    finally:
        job.stop()
    yield chunk({"reasoning_content": paragraph_of(outcome_line(answer))})
    yield chunk(message_of(answer))
    yield chunk({}, _finish_reason(answer), opendeep=answer_values(answer))
    if include_usage:
        yield _event({**head, "choices": [], "usage": _usage(answer)})
    yield "data: [DONE]\n\n"


def _head(kind: str, model: str) -> dict[str, Any]:
    return {"id": f"chatcmpl-{uuid.uuid4().hex}", "object": kind, "created": int(time.time()), "model": model}


def _event(value: dict[str, Any]) -> str:
    return f"data: {json.dumps(value)}\n\n"  # in ASCII, since some readers end a line at U+2028


def _finish_reason(answer: Answer) -> str:
    return "length" if answer.stop_reason == "budget" else "stop"


def _usage(answer: Answer) -> dict[str, int]:
    spent = answer.usage
    return {"prompt_tokens": spent.input_tokens, "completion_tokens": spent.output_tokens, "total_tokens": spent.tokens}
