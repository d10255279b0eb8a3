"""One profile for each model: its price and limits, and how it is best prompted."""

import importlib.util
import re
from dataclasses import dataclass, replace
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
    max_reply_tokens: int | None
    thinks: bool  # it may spend tokens on reasoning before it replies
    result_tokens: int  # the most that one search or page gives it

    # A capable model's treatment. `_SMALL` has a small one's.
    short_prompts: bool = False
    examples: int = 2  # worked examples in an agent's instructions
    temperature: float | None = None  # large models are best at their own default
    reply_tokens: int = 2000  # of an agent's step
    json_tokens: int = 1200  # of a plan or an outline
    evidence_results: int = 3  # how many searches' worth of evidence one prompt of research holds
    native_tools: bool = True
    organises: bool = True  # it outlines a report, words a plan's title and brief, and tells a topic's language
    writes_at_length: bool = True
    judges_well: bool = True


_SMALL: dict[str, Any] = {
    "short_prompts": True,
    "examples": 1,
    "temperature": 0,  # it strays otherwise
    "result_tokens": 300,
    "reply_tokens": 300,
    "json_tokens": 300,
    "evidence_results": 2,
    "native_tools": False,  # it gets native calls wrong, but cannot stray from a JSON schema
    "organises": False,  # rules do better
    "writes_at_length": False,  # after one sentence it repeats itself, or makes things up
    "judges_well": False,  # it accepts nearly everything
}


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
    is_small = looks_small if settings.prompt_style == "auto" else settings.prompt_style == "short"
    profile = ModelProfile(
        price=price,
        context_tokens=context or _ASSUMED_CONTEXT,
        context_is_assumed=not context,
        max_reply_tokens=listed.get("max_output_tokens"),
        thinks=bool(listed.get("supports_reasoning")),
        result_tokens=(context or _ASSUMED_CONTEXT) // 8,
    )
    return replace(profile, **_SMALL) if is_small else profile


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
