"""Keeps what an agent's model was sent and what it replied, for export as a trajectory."""

from typing import Any

from opendeep.agents.history import as_native
from opendeep.core.trajectories import Conversation
from opendeep.models.chat import ChatTurn, Reply


class ConversationLog:
    def __init__(self) -> None:
        self.conversations: list[Conversation] = []

    def add(self, sent: list[ChatTurn], tools: list[dict[str, Any]] | None, reply: Reply) -> None:
        """A request that goes on from the last takes its place. After the history was compacted, one does not."""
        if self.conversations and sent[: len(earlier := self.conversations[-1].messages[:-1])] == earlier:
            self.conversations.pop()
        said: ChatTurn = {"role": "assistant", "content": reply.text}
        said |= {"tool_calls": list(map(as_native, reply.tool_calls))} if reply.tool_calls else {}
        first = next((n for n, turn in enumerate(sent) if turn["role"] == "assistant"), len(sent))
        spans = [
            (n, 0, len(turn["content"])) for n, turn in enumerate(sent) if n > first and turn["role"] != "assistant"
        ]
        self.conversations.append(Conversation(messages=[*sent, said], tool_spans=spans, tools=tools))
