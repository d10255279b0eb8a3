"""Language models as the rest of opendeep uses them: within the budget, journalled, retried and tidied."""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

from opendeep.core.errors import ModelError, UsageError, describe, out_of_budget
from opendeep.core.messages import Message
from opendeep.core.prompts import Prompts
from opendeep.core.settings import Settings
from opendeep.core.text import count_tokens
from opendeep.core.usage import Usage
from opendeep.models.chat import Backend, Chat, ChatTurn, Reply, ToolCall
from opendeep.models.errors import ContextTooLong, OptionRefused, TransientError
from opendeep.models.litellm_backend import LiteLLMBackend
from opendeep.models.local_backend import LocalBackend
from opendeep.models.profile import ModelProfile, is_local, profile_of
from opendeep.models.replies import parse_as, schema_of, tidy
from opendeep.models.roles import Endpoint, endpoint_for
from opendeep.models.smolagents_backend import SmolagentsBackend
from opendeep.runtime import bridge
from opendeep.runtime.retry import MAX_ATTEMPTS, with_retries
from opendeep.runtime.run import Run

__all__ = ["ContextTooLong", "LanguageModel", "Models", "Reply", "ToolCall"]

T = TypeVar("T")

_USUAL_REPLY = 2048  # tokens
_MIN_REPLY = 32
_THINKING_ROOM = 6144
_RETRY_WAITS = (0.5, 2.0)  # seconds, where the server names none
_MAX_WAIT = 60.0


class LanguageModel:
    def __init__(self, model_id: str, settings: Settings, make_backend: Callable[[ModelProfile], Backend]) -> None:
        self.id = model_id
        self._settings = settings
        self._make_backend = make_backend
        self._backend: Backend | None = None
        self._prompts = Prompts(settings.prompts_dir)
        # Learnt from its replies:
        self._refused_options: dict[str, Any] = {}
        self._seen_thinking = False

    @cached_property
    def profile(self) -> ModelProfile:
        return profile_of(self.id, self._settings)

    async def check(self) -> None:
        """Raise the UsageError that the first call would for a wrong name or a missing key or extra. Sends nothing."""
        await self._open_backend().check()

    async def require_price(self) -> None:
        if self.profile.price is None:
            raise UsageError(f"The price of {self.id} is not known, so a dollar cap cannot hold: cap tokens instead.")

    async def complete(
        self,
        run: Run,
        messages: list[ChatTurn],
        *,
        tools: list[dict[str, Any]] | None = None,
        json_schema: dict[str, Any] | None = None,
        stop: Sequence[str] = (),
        temperature: float | None = None,
        max_tokens: int | None = None,
    ) -> Reply:
        """`max_tokens` is for the visible reply: a model that thinks first gets room for that on top."""
        if run.meter.left("dollars") is not None:
            await self.require_price()
        chat = Chat(
            messages=messages,
            tools=tools or None,
            json_schema=json_schema,
            stop=list(stop) or None,
            temperature=temperature,
            max_tokens=max_tokens,
        )
        return await run.call("model", [self.id, chat], lambda inner: self._reply(inner, chat), Reply)

    async def complete_json(
        self, run: Run, messages: list[ChatTurn], result_type: type[T], *, default: T, max_tokens: int | None = None
    ) -> T:
        """A reply that cannot be repaired is asked for once more, and then `default` stands in."""
        schema = schema_of(result_type)
        for _ in range(2):
            reply = await self.complete(run, messages, json_schema=schema, max_tokens=max_tokens)
            try:
                return await bridge.compute(parse_as, reply.text, result_type)
            except ValueError as problem:
                again = self._prompts.render("model", "json_again", problem=str(problem), schema=json.dumps(schema))
            said = [{"role": "assistant", "content": reply.text}] if reply.text else []
            messages = [*messages, *said, {"role": "user", "content": again}]
        run.emit("note", Message("models.no_json", model=self.id))
        return default

    async def aclose(self) -> None:
        if self._backend:
            await self._backend.aclose()

    def _open_backend(self) -> Backend:
        self._backend = self._backend or self._make_backend(self.profile)
        return self._backend

    async def _reply(self, run: Run, chat: Chat) -> Reply:
        had_room = self._thinks
        reply = await self._with_retries(run, chat)
        if reply.cut_off and not (reply.text or reply.tool_calls or had_room):
            self._seen_thinking = True
            second = await self._with_retries(run, chat)
            return replace(second, usage=reply.usage + second.usage)
        return reply

    @property
    def _thinks(self) -> bool:
        return self._seen_thinking or self.profile.thinks

    async def _with_retries(self, run: Run, chat: Chat) -> Reply:
        return await with_retries(
            lambda: self._without_refused_options(run, chat),
            TransientError,
            backoff=_RETRY_WAITS,
            asked_wait=lambda failure: failure.wait,
            max_wait=lambda: _MAX_WAIT,
            give_up=_final_error,
            on_retry=lambda failure, wait: run.emit(
                "note", Message("models.retry", cause=describe(failure), wait=wait)
            ),
        )

    async def _without_refused_options(self, run: Run, chat: Chat) -> Reply:
        while True:
            refused_before = set(self._refused_options)
            try:
                return await self._send(run, chat)
            except OptionRefused as refusal:
                if refusal.option in refused_before:
                    raise ModelError(describe(refusal)) from None
                self._refused_options[refusal.option] = None

    async def _send(self, run: Run, chat: Chat) -> Reply:
        asked = chat.estimate_tokens()
        allowed = self._reply_limit(run, asked, chat.max_tokens or _USUAL_REPLY)
        # A stop string would also end the thinking, so such a model's replies are cut on our side only.
        sent = replace(chat, max_tokens=allowed, stop=None if self._thinks else chat.stop)
        started = time.monotonic()
        with run.meter.holding(self._usage(asked, allowed)):
            raw = await self._open_backend().send(replace(sent, **self._refused_options))
        written = count_tokens(raw.text + "".join(str(call.arguments) for call in raw.tool_calls))
        usage = self._usage(raw.usage.input_tokens or asked, raw.usage.output_tokens or written, raw.usage.dollars)
        run.meter.add(usage)
        usage = replace(usage, seconds=round(time.monotonic() - started, 3))
        cost = f", ${usage.dollars:.4f}" if usage.dollars else ""
        line = f"{self.id}: {usage.input_tokens:,} tokens in, {usage.output_tokens:,} out{cost}"
        run.emit("model", line, model=self.id, usage=usage)
        return await bridge.compute(tidy, replace(raw, usage=usage), chat)

    def _reply_limit(self, run: Run, asked: int, wanted: int) -> int:
        """The longest reply that the model and the budget allow after a prompt of `asked` tokens."""
        profile = self.profile
        least = min(wanted, _MIN_REPLY)
        limits: list[float] = [
            wanted + (_THINKING_ROOM if self._thinks else 0),
            profile.max_reply_tokens or float("inf"),
        ]
        if not profile.context_is_assumed:
            limits.append(profile.context_tokens - asked)
            if limits[-1] < least:  # Ollama would drop the oldest messages without a word
                raise ContextTooLong(
                    Message("models.over_context", model=self.id, tokens=asked, context=profile.context_tokens)
                )
        affordable: dict[str, float] = {}
        if (tokens := run.meter.left("tokens")) is not None:
            affordable["tokens"] = tokens - asked
        if (dollars := run.meter.left("dollars")) is not None and profile.price and profile.price.output:
            affordable["dollars"] = (dollars - profile.price.of(asked, 1)) / profile.price.output
        for name, limit in affordable.items():
            if limit < least:
                raise out_of_budget(name)
        return int(min(*limits, *affordable.values()))

    def _usage(self, input_tokens: int, output_tokens: int, billed: float | None = None) -> Usage:
        price = self.profile.price
        dollars = billed or (price.of(input_tokens, output_tokens) if price else None)
        return Usage(input_tokens=input_tokens, output_tokens=output_tokens, dollars=dollars, model_calls=1)


def _final_error(failure: TransientError, attempts: int) -> ModelError:
    if attempts == MAX_ATTEMPTS:
        return ModelError(Message("models.gave_up", cause=describe(failure), count=attempts))
    return ModelError(Message("models.long_wait", cause=describe(failure), wait=failure.wait))


class Models:
    """The model of each role, or None where the user named none. Roles that agree share one."""

    def __init__(self, settings: Settings, model: Any = None) -> None:
        """`model` is a smolagents Model, which takes the place of the main model in the settings."""
        self._settings = settings
        self._made: dict[Endpoint, LanguageModel] = {}
        self._given: LanguageModel | None = None
        if model is not None:
            backend = SmolagentsBackend(model)
            self._given = LanguageModel(backend.id, settings, lambda _: backend)
        self.rewrite = self._for_role("rewrite")
        self.reasoning = self._for_role("reasoning")
        self.judge = self._for_role("judge")

    async def check(self) -> None:
        """Raises for a wrong name or a missing key, and loads the library. Sends nothing."""
        for model in filter(None, {self.reasoning, self.rewrite, self.judge}):
            await model.check()

    def _for_role(self, role: str) -> LanguageModel | None:
        if self._given and not getattr(self._settings, f"{role}_model"):
            return self._given
        if not (endpoint := endpoint_for(role, self._settings)):
            return None
        made = LanguageModel(endpoint.model, self._settings, lambda profile: self._backend(endpoint, profile))
        return self._made.setdefault(endpoint, made)

    def _backend(self, endpoint: Endpoint, profile: ModelProfile) -> Backend:
        if is_local(endpoint.model):
            return LocalBackend(endpoint.model, profile.context_tokens, Prompts(self._settings.prompts_dir))
        return LiteLLMBackend(
            endpoint, openai_base_url=self._settings.openai_base_url, context_tokens=profile.context_tokens
        )

    async def aclose(self) -> None:
        for model in self._made.values():
            await model.aclose()
