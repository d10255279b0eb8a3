"""A model that the visitor names. It gets their key or none, and never one of the server's at another address."""

import re
from collections.abc import Mapping
from typing import Any

from opendeep.apps.ui.translation import UiError
from opendeep.core.secrets import MIN_SECRET
from opendeep.core.settings import Settings
from opendeep.core.urls import is_web_url
from opendeep.models.roles import provider_of
from opendeep.runtime.run_settings import MODEL_ROLES, NO_MODELS

# Each has a fixed address and takes one key. Others of litellm's sign with the server's credentials, or open files.
PROVIDERS = (
    *("openai", "anthropic", "gemini", "openrouter", "deepseek", "groq"),
    *("mistral", "together_ai", "fireworks_ai", "xai", "dashscope", "moonshot"),
)

_MODEL = re.compile(r"(?=.{1,200}\Z)\w[\w.:@+-]*(?:/\w[\w.:@+-]*)*", re.ASCII)
# No slash: litellm reads a key such as `os.environ/NAME` from the server's environment.
_KEY = re.compile(r"[\w.~+=:-]{1,1000}", re.ASCII)
# A key is masked wherever it stands, so a word or a number would damage other people's journals.
_WORD_OR_NUMBER = re.compile(r"[A-Za-z_.:]+|[\d.:+T-]+")


def checked_key(pasted: str) -> str:
    key = pasted.strip()
    if key and (not _KEY.fullmatch(key) or (len(key) >= MIN_SECRET and _WORD_OR_NUMBER.fullmatch(key))):
        raise UiError("bad_key")
    return key


def model_settings(own: tuple[str, str, str] | None, server: Settings, *, is_shared: bool) -> dict[str, Any]:
    """For the visitor's model, checked key and address; or with None, for no model at all."""
    if own is None:
        return dict(NO_MODELS)
    model, key, address = (text.strip() for text in own)
    if not _MODEL.fullmatch(model):
        raise UiError("bad_model")
    changes = {**NO_MODELS, "model": model, "api_key": key or None, "context_tokens": None, "prompt_style": "auto"}
    provider = provider_of(model)
    if address:
        if is_shared:  # a check of the address could not hold, since the provider's client follows redirects
            raise UiError("no_address_here")
        if not is_web_url(address) or "@" in address:
            raise UiError("bad_address")
        # Only this one of litellm's providers is known to send nothing but the key that it is given.
        return changes | {"model": f"openai/{model.removeprefix('openai/')}", "base_url": address}
    if provider == "ollama" and not is_shared:
        return changes
    if provider not in PROVIDERS:
        raise UiError("unknown_provider", providers=", ".join(PROVIDERS))
    if key:
        return changes
    if is_shared or provider != provider_of(server.model or ""):
        raise UiError("key_needed", model=model)
    return changes | {"base_url": server.base_url, "api_key": server.api_key}


def require_the_same_models(stored: Mapping[str, Any], present: Settings) -> None:
    """Otherwise a run that began with a visitor's key would go on with the server's key for that provider."""
    then = [stored.get(f"{role}model") for role in MODEL_ROLES]
    if any(then) and then != [getattr(present, f"{role}model") for role in MODEL_ROLES]:
        raise UiError("other_model", model=next(filter(None, then)))
