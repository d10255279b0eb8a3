"""The exact conversation of an agent, as a trainer needs it."""

from typing import Any

import msgspec

from opendeep.core.answers import Claim

Span = tuple[int, int, int]  # a message's place, and the start and end within its content


class Conversation(msgspec.Struct, kw_only=True, omit_defaults=True):
    """A request's messages and the reply to it. Each earlier request was a beginning of this one."""

    messages: list[dict[str, Any]]
    tool_spans: list[Span]  # what follows the prompt and was not written by the model
    tools: list[dict[str, Any]] | None = None
    text: str | None = None  # all of it as one string, where the model was asked by raw completion


class Trajectory(msgspec.Struct, kw_only=True, omit_defaults=True):
    agent: str
    branch: str
    conversations: list[Conversation]  # several if the history was compacted on the way
    answer: str
    stop_reason: str
    claims: tuple[Claim, ...] = ()
