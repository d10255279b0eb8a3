"""Models behind an HTTP API, through litellm."""

import atexit
import os
from contextlib import suppress
from functools import cache
from typing import Any

from opendeep.core import secrets
from opendeep.core.errors import ModelError, UsageError
from opendeep.core.messages import Message
from opendeep.core.settings.sources import environment
from opendeep.core.usage import Usage
from opendeep.models.chat import Chat, Reply, ToolCall
from opendeep.models.errors import TransientError, explain
from opendeep.models.profile import OLLAMA
from opendeep.models.roles import Endpoint, provider_of
from opendeep.runtime import bridge

_NO_KEY = "none"  # without some key, litellm would send the provider's from the environment
_SIGNING_PROVIDERS = ("bedrock", "sagemaker", "vertex_ai")  # these use their cloud's credentials and no key
_REPLY_SECONDS = 600
_SECONDS_AT_EXIT = 2


def load_litellm() -> Any:
    """Left alone, litellm downloads its price list and copies `.env` into the process's environment."""
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
    import litellm

    litellm.suppress_debug_info = True
    _finish_callbacks_at_exit()
    return litellm


@cache
def _finish_callbacks_at_exit() -> None:
    """Before litellm's own handler, which would run them from another thread while our loop does, with a traceback."""
    with suppress(ImportError):  # it is no public part of litellm
        from litellm.litellm_core_utils.logging_worker import GLOBAL_LOGGING_WORKER

        def finish() -> None:
            with suppress(Exception):
                bridge.submit(GLOBAL_LOGGING_WORKER.flush()).result(_SECONDS_AT_EXIT)

        atexit.register(finish)


class LiteLLMBackend:
    def __init__(self, endpoint: Endpoint, *, openai_base_url: str | None, context_tokens: int) -> None:
        self._endpoint = endpoint
        self._openai_base_url = openai_base_url
        self._context_tokens = context_tokens
        self._key_name = endpoint.key_variable
        self._connection: dict[str, Any] = {}

    async def check(self) -> None:
        self._connection = self._connection or await bridge.in_thread(self._connect)

    async def send(self, chat: Chat) -> Reply:
        await self.check()
        options = {
            "messages": chat.messages,
            "tools": chat.tools,
            "response_format": chat.response_format(),
            "stop": chat.stop,
            "temperature": chat.temperature,
            "max_tokens": chat.max_tokens,
            **self._connection,
        }
        given = {name: value for name, value in options.items() if value is not None}
        try:
            response = await load_litellm().acompletion(
                **given, drop_params=True, max_retries=0, timeout=_REPLY_SECONDS
            )
        except Exception as error:
            raise explain(error, model=self._endpoint.model, key_name=self._key_name) from None
        if not response.choices:
            raise TransientError(Message("models.no_reply", model=self._endpoint.model))
        reply = _reply(response)
        if response.choices[0].finish_reason == "content_filter" and not (reply.text or reply.tool_calls):
            raise ModelError(Message("models.content_filter", model=self._endpoint.model))
        return reply

    async def aclose(self) -> None:
        """litellm's connections belong to the process, and others may be using them."""

    def _connect(self) -> dict[str, Any]:
        """litellm's arguments for this model's name, server and key."""
        provider, name = self._provider_and_name()
        variables = environment()
        prefix = "OLLAMA" if provider in OLLAMA else provider.upper()
        base_url, key = self._endpoint.base_url, self._endpoint.api_key
        if not base_url:  # only the provider's own server may see the provider's key
            base_url = (self._openai_base_url if provider == "openai" else None) or variables.get(f"{prefix}_API_BASE")
            key = key or self._provider_key(f"{provider}/{name}", prefix, variables, required=not base_url)
        return {
            # litellm's `ollama/` route flattens the messages and has no real tool calls.
            "model": f"{'ollama_chat' if provider in OLLAMA else provider}/{name}",
            "api_base": base_url,
            "api_key": key or (_NO_KEY if base_url and provider not in _SIGNING_PROVIDERS else None),
            "api_version": variables.get(f"{prefix}_API_VERSION"),
            "num_ctx": self._context_tokens if provider in OLLAMA else None,
        }

    def _provider_and_name(self) -> tuple[str, str]:
        litellm, model = load_litellm(), self._endpoint.model
        if provider_of(model) in litellm.provider_list:
            return provider_of(model), model.partition("/")[2]
        if self._endpoint.base_url:
            return "openai", model
        try:
            name, provider, *_ = litellm.get_llm_provider(model)
        except litellm.BadRequestError:
            if self._openai_base_url:
                return "openai", model
            raise UsageError(
                f"Unknown model {model!r}: write provider/model, as in openai/gpt-4o-mini or ollama/qwen3, or `local`."
            ) from None
        return provider, name

    def _provider_key(self, model: str, prefix: str, variables: dict[str, str], *, required: bool) -> str | None:
        """litellm cannot see `.env`, so the key is looked up here and handed over."""
        report = load_litellm().validate_environment(model)
        missing = [name for name in report["missing_keys"] if name.endswith("_API_KEY")]
        for name in (f"{prefix}_API_KEY", *missing):
            if name in variables:
                self._key_name = name
                secrets.remember(variables[name].strip())
                return variables[name].strip()
        if required and missing and not report["keys_in_environment"]:
            raise UsageError(f"{self._endpoint.model} needs a key: set {missing[-1]} in the environment or in .env.")
        return None


def _reply(response: Any) -> Reply:
    choice, counted = response.choices[0], getattr(response, "usage", None)
    calls = choice.message.tool_calls or ()
    return Reply(
        text=choice.message.content or "",
        tool_calls=tuple(ToolCall(call.id, call.function.name or "", call.function.arguments) for call in calls),
        usage=Usage(
            input_tokens=getattr(counted, "prompt_tokens", 0) or 0,
            output_tokens=getattr(counted, "completion_tokens", 0) or 0,
            dollars=response._hidden_params.get("response_cost") or 0.0,  # knows of discounts for cached prompts
        ),
        cut_off=choice.finish_reason == "length",
    )
