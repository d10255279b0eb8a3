"""Which model, server and key each role uses."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from opendeep.core.settings import Settings, variable_of


@dataclass(frozen=True, kw_only=True, slots=True)
class Endpoint:
    model: str
    base_url: str | None = None
    api_key: str | None = field(default=None, repr=False)
    key_variable: str = field(default=variable_of("api_key"), compare=False)  # where the user would put `api_key`
    is_object: bool = False  # a smolagents Model, which has its own server and key
    options: Mapping[str, Any] = field(default_factory=dict, hash=False, repr=False)


def provider_of(model: str) -> str:
    """The prefix of a litellm id, or "" if litellm has to guess it."""
    return model.partition("/")[0] if "/" in model else ""


def endpoint_for(role: str, settings: Settings) -> Endpoint | None:
    """The main model's options may hold its price or a header for its server, so no other model gets them."""
    if not (endpoint := _model_and_server(role, settings)):
        return None
    is_main = endpoint.base_url == settings.base_url and settings.model in (endpoint.model, None)
    return replace(endpoint, options=options_for(role, settings, is_main=is_main))


def options_for(role: str, settings: Settings, *, is_main: bool) -> dict[str, Any]:
    return {**((is_main and settings.model_options) or {}), **(getattr(settings, f"{role}_model_options") or {})}


def _model_and_server(role: str, settings: Settings) -> Endpoint | None:
    """A key stays with the server that it was given for, so a role borrows the main model's only along with it."""
    model, base_url, api_key = (getattr(settings, f"{role}_{part}") for part in ("model", "base_url", "api_key"))
    if not (name := model or settings.model):
        return None
    own_variable = variable_of(f"{role}_api_key")
    if api_key:
        server = base_url or (None if model else settings.base_url)
        return Endpoint(model=name, base_url=server, api_key=api_key, key_variable=own_variable)
    other_provider = model and settings.model and provider_of(model) != provider_of(settings.model)
    if other_provider or base_url not in (None, settings.base_url):
        return Endpoint(model=name, base_url=base_url, key_variable=own_variable)
    return Endpoint(model=name, base_url=settings.base_url, api_key=settings.api_key)
