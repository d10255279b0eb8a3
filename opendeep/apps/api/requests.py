"""What a client may send. Fields that are not named here are ignored."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field

from opendeep.apps.common.errors import Refusal

ASK, RESEARCH = MODELS = ("opendeep-ask", "opendeep-research")
_MAX_ITEMS = 2000
_EXAMPLE = "How tall is the Eiffel Tower?"


class Part(BaseModel):
    type: str
    text: str = ""


def _as_parts(content: object) -> object:
    return [{"type": "text", "text": content}] if isinstance(content, str) else [] if content is None else content


# The names of these classes are public, as the schemas of /openapi.json.
class Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: Annotated[
        list[Part],
        Field(max_length=_MAX_ITEMS, fail_fast=True),
        BeforeValidator(_as_parts, json_schema_input_type=str | list[Part] | None),
    ] = []

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.content if part.type == "text").strip()


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class ChatRequest(BaseModel, extra="allow"):
    """OpenAI's request. Sampling fields, `max_tokens` and tools that are only offered have no effect."""

    model: str = Field(description=f"`{ASK}` or `{RESEARCH}`")
    messages: list[Message] = Field(min_length=1, max_length=_MAX_ITEMS, fail_fast=True)
    stream: bool | None = None
    stream_options: StreamOptions | None = None

    model_config = {
        "json_schema_extra": {"examples": [{"model": ASK, "messages": [{"role": "user", "content": _EXAMPLE}]}]}
    }

    def reject_unsupported_fields(self) -> None:
        """Ignoring these would give the client another kind of reply than it expects."""
        given: dict[str, Any] = self.model_extra or {}
        for name, harmless, reason in (
            ("n", (1,), "a request gets one answer"),
            ("tool_choice", ("auto", "none"), "the agent calls only its own tools"),
            ("function_call", ("auto", "none"), "the agent calls only its own tools"),
            ("response_format", ({"type": "text"},), "the answer is Markdown with citations"),
            ("logprobs", (False,), "the answer is not one model's output"),
            ("modalities", (["text"],), "the answer is text"),
        ):
            if given.get(name) not in (None, *harmless):
                raise Refusal(400, "unsupported_parameter", f"Leave out {name}: {reason}.", name)


class SearchBody(BaseModel, extra="forbid"):
    query: str = Field(examples=[_EXAMPLE])
    max_tokens: int | None = Field(None, ge=100, le=20_000, examples=[500], description="The most to return")


def require_model(name: str) -> None:
    if name not in MODELS:
        raise Refusal(404, "model_not_found", f"There is no model {name[:80]!r}: use {ASK} or {RESEARCH}.", "model")
