"""What is known of a model from its name alone: its price, its context and its size."""

import importlib.util
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from opendeep.core.settings import Settings
from opendeep.models.roles import provider_of

OLLAMA = ("ollama", "ollama_chat")
_LOCAL_CONTEXT = 8192
_OLLAMA_CONTEXT = 16_384
_ASSUMED_CONTEXT = 32_768
_LARGEST_SMALL_MODEL = 8  # billions of parameters
_SIZE_IN_NAME = re.compile(r"(?<![a-z\d.])e?(\d+(?:\.\d+)?(?=b)|\d{3}(?=m))([bm])(?![a-z])")


@dataclass(frozen=True, slots=True)
class Price:
    """Dollars a token."""

    input: float
    output: float

    def of(self, input_tokens: int, output_tokens: int) -> float:
        return input_tokens * self.input + output_tokens * self.output


@dataclass(frozen=True, kw_only=True, slots=True)
class ModelProfile:
    price: Price | None
    context_tokens: int
    context_is_assumed: bool
    longest_reply: int | None
    is_small: bool
    thinks: bool  # it may spend tokens on reasoning before it replies


def is_local(model: str) -> bool:
    return model.partition("/")[0] == "local"


def profile_of(model: str, settings: Settings) -> ModelProfile:
    price: Price | None = Price(0.0, 0.0)
    listed: dict[str, Any] = {}
    if is_local(model):
        context = settings.context_tokens or _LOCAL_CONTEXT
    elif provider_of(model) in OLLAMA:
        context = settings.context_tokens or _OLLAMA_CONTEXT
    else:
        listed = _listing(model)
        rates = (listed.get("input_cost_per_token"), listed.get("output_cost_per_token"))
        price = None if rates[0] is None or rates[1] is None else Price(rates[0], rates[1])
        context = settings.context_tokens or listed.get("max_input_tokens", 0)
    looks_small = _named_as_small(model) or 0 < context <= _LOCAL_CONTEXT
    return ModelProfile(
        price=price,
        context_tokens=context or _ASSUMED_CONTEXT,
        context_is_assumed=not context,
        longest_reply=listed.get("max_output_tokens"),
        is_small=looks_small if settings.prompt_style == "auto" else settings.prompt_style == "short",
        thinks=bool(listed.get("supports_reasoning")),
    )


def _named_as_small(model: str) -> bool:
    size = _SIZE_IN_NAME.search(model.lower())
    return size is not None and (size[2] == "m" or float(size[1]) <= _LARGEST_SMALL_MODEL)


def _listing(model: str) -> dict[str, Any]:
    catalogue = _catalogue()
    if model in catalogue:
        return msgspec.json.decode(catalogue[model], type=dict)
    provider, _, name = model.partition("/")
    listed = msgspec.json.decode(catalogue.get(name, b"{}"), type=dict)
    # The same name costs something else at another provider.
    return listed if listed.get("litellm_provider", "").startswith(provider) else {}


@cache
def _catalogue() -> dict[str, msgspec.Raw]:
    """litellm's own list, read as a file: that takes milliseconds, and importing litellm takes seconds."""
    package = importlib.util.find_spec("litellm")
    if not (package and package.origin):
        return {}
    path = Path(package.origin).with_name("model_prices_and_context_window_backup.json")
    return msgspec.json.decode(path.read_bytes(), type=dict[str, msgspec.Raw]) if path.is_file() else {}
