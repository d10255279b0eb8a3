"""Every setting, with its default, its variable and its check."""

import ipaddress
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self, cast

import platformdirs

from opendeep.core import secrets
from opendeep.core.agent_registry import AGENTS
from opendeep.core.errors import UsageError
from opendeep.core.prompts.dialects import dialect_names
from opendeep.core.settings import mcp_servers, trust
from opendeep.core.settings import validators as parse
from opendeep.core.settings.sources import environment, gather
from opendeep.core.usage import Budget


class _DefaultAgent(str):
    """Tells the default from the same agent named by the user."""


class _DefaultCount(int):
    """Tells a default limit from the same number stated by the user, also after `replace` or a copy."""


class _DefaultSeconds(float):
    """The same for a limit on time."""


_DEFAULT_LIMIT = (_DefaultCount, _DefaultSeconds)


def _setting(
    default: Any, check: Callable[[Any], Any], about: str, variable: str | None = None, *, secret: bool = False
) -> Any:
    metadata = {"check": check, "about": about, "variable": variable, "secret": secret}
    if callable(default):
        return field(default_factory=default, metadata=metadata)
    return field(default=default, repr=not secret, metadata=metadata)


def _key(about: str, variable: str | None = None) -> Any:
    return _setting(None, parse.key, about, variable, secret=True)


def _options(about: str) -> Any:
    """Kept out of journals like a key, since they can hold headers and addresses."""
    return _setting(None, parse.model_options, about, secret=True)


def _default_models_dir() -> Path:
    return platformdirs.user_cache_path("opendeep", appauthor=False) / "models"


def _network(text: str) -> str:
    return str(ipaddress.ip_network(text, strict=False))


_language = parse.matching(re.compile(r"[a-z]{2,3}(-[a-z]{2,4})?").fullmatch, "a language code such as de or zh-tw")
_region = parse.matching(lambda word: len(word) == 2 and word.isascii() and word.isalpha(), "a country code such as us")
_domains = parse.list_of(parse.domain)
_DEFAULT_SOURCES = ("ddgs", "wikipedia")
LIMITS = ("tokens", "dollars", "seconds", "steps", "searches")  # each has a setting budget_…
SEARCH_FILTERS = ("time_range", "include_domains", "exclude_domains", "language", "region")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """`Settings(...)` takes only what it is given; `Settings.load(...)` also reads the environment and files."""

    # Models
    model: str | None = _setting(
        None, parse.model_or_none, "The language model: a litellm id, `local` or `none`.", "LITELLM_MODEL_ID"
    )
    base_url: str | None = _setting(None, parse.url, "The address of that model's server, for any provider.")
    api_key: str | None = _key("That model's key, in place of its provider's usual variable.")
    openai_base_url: str | None = _setting(
        None, parse.url, "The server for `openai/` models that have no address of their own.", "OPENAI_BASE_URL"
    )
    rewrite_model: str | None = _setting(
        None, parse.text, "The model that rewrites queries.", "LITELLM_SEARCH_MODEL_ID"
    )
    rewrite_base_url: str | None = _setting(None, parse.url, "Its server.")
    rewrite_api_key: str | None = _key("Its key.")
    reasoning_model: str | None = _setting(
        None, parse.text, "The model that drives the agents.", "LITELLM_ORCHESTRATOR_MODEL_ID"
    )
    reasoning_base_url: str | None = _setting(None, parse.url, "Its server.")
    reasoning_api_key: str | None = _key("Its key.")
    judge_model: str | None = _setting(
        None, parse.text, "The model that checks answers and claims.", "LITELLM_EVAL_MODEL_ID"
    )
    judge_base_url: str | None = _setting(None, parse.url, "Its server.")
    judge_api_key: str | None = _key("Its key.")
    context_tokens: int | None = _setting(
        None, parse.whole(1024, 10_000_000), "The model's context size, where it is not known or should be smaller."
    )
    temperature: float | None = _setting(
        None, parse.number(0, 2), "The models' temperature. Unset: their own, or 0 for a small model."
    )
    reasoning_effort: str | None = _setting(
        None,
        parse.one_of("none", "minimal", "low", "medium", "high", "xhigh", "max"),
        "How long a reasoning model thinks, from `none` to `max`.",
    )
    model_seconds: float = _setting(180.0, parse.positive, "How long a model's server may stay silent.")
    model_options: Mapping[str, Any] | None = _options("The main model's reply length, price and litellm arguments.")
    rewrite_model_options: Mapping[str, Any] | None = _options("The same for the role that rewrites.")
    reasoning_model_options: Mapping[str, Any] | None = _options("The same for the role that drives the agents.")
    judge_model_options: Mapping[str, Any] | None = _options("The same for the role that checks.")
    prompt_style: str = _setting(
        "auto", parse.one_of("auto", "full", "short"), "`short` prompts suit small models; `auto` goes by the model."
    )
    prompts_dir: Path | None = _setting(
        None, parse.folder, "A folder whose files replace the prompts of the same name."
    )

    # Agents
    agent: str = _setting(
        _DefaultAgent("code"), parse.text, "The agent that answers questions: code, react, or a dialect."
    )
    agent_by_model: bool | None = _setting(
        None, parse.switch, "A small model that is not led uses ReAct. Naming an agent turns this off."
    )
    claim_check: bool = _setting(True, parse.switch, "Check each claim of an answer against the passages.")
    send_back: bool = _setting(True, parse.switch, "Send a doubtful answer back to the agent.")
    examples: bool = _setting(True, parse.switch, "Show the agents worked examples.")
    emulation: bool = _setting(
        True, parse.switch, "Let the model stand in for functions that its code does not define."
    )
    samples: int = _setting(1, parse.whole(1, 32), "How many agents answer in parallel and vote.")
    budget_tokens: int = _setting(_DefaultCount(200_000), parse.whole(1, 10**10), "Model tokens for one question.")
    budget_dollars: float | None = _setting(None, parse.positive, "Dollars of model calls for one question.")
    budget_seconds: float = _setting(_DefaultSeconds(600), parse.positive, "Seconds for one question.")
    budget_steps: int = _setting(
        _DefaultCount(20), parse.whole(1, 100_000), "Agent steps for one question, per sample."
    )
    budget_searches: int = _setting(
        _DefaultCount(30), parse.whole(1, 100_000), "Searches for one question, per sample."
    )

    # Search
    sources: tuple[str, ...] = _setting(_DEFAULT_SOURCES, parse.list_of(parse.text), "Sources, searched at once.")
    docs: tuple[str, ...] = _setting(
        (), parse.existing_paths, "Your own folders or files. They are searched alone, unless sources are named too."
    )
    docs_include: tuple[str, ...] = _setting(
        (), parse.patterns, "Read only the files in `docs` that match, such as `*.pdf`; patterns as in `.gitignore`."
    )
    docs_exclude: tuple[str, ...] = _setting(
        (), parse.patterns, "Leave out the files and folders in `docs` that match."
    )
    embeddings: str = _setting(
        "none", parse.text, "An ONNX embedding model's hub name or folder, to find paraphrases in `docs`; or `none`."
    )
    fallback_sources: tuple[str, ...] = _setting(
        (), parse.list_of(parse.text), "Sources tried in turn when those fail or find nothing."
    )
    profile: str | None = _setting(
        None, parse.name_or_path, "What to search: academic, news, community, video, security, or a profile of yours."
    )
    mode: str = _setting(
        "pro", parse.one_of("pro", "fast"), "`pro` reads pages; `fast` uses snippets and one Wikipedia article."
    )
    pages: int = _setting(5, parse.whole(1, 30), "Pages read for a search in `pro` mode.")
    max_tokens: int = _setting(2000, parse.whole(100, 200_000), "The most that a search returns, headers included.")
    rewrites: int | None = _setting(
        None, parse.whole(0, 10), "More queries written by the model. Unset: two, when the first results are weak."
    )
    search_seconds: float = _setting(20.0, parse.positive, "The deadline of one search.")
    include_domains: tuple[str, ...] = _setting((), _domains, "Keep only results from these domains.")
    exclude_domains: tuple[str, ...] = _setting((), _domains, "Drop results from these domains.")
    time_range: str | None = _setting(
        None, parse.one_of("day", "week", "month", "year"), "Keep only results of the last day, week, month or year."
    )
    language: str | None = _setting(None, _language, "The language of results.")
    region: str | None = _setting(None, _region, "The country to search from.")

    # Reading and ranking
    reader: str = _setting("http", parse.one_of("http", "jina", "firecrawl"), "What fetches pages.")
    browser: bool = _setting(True, parse.switch, "Render pages that need scripts in Chromium.")
    browse: bool = _setting(False, parse.switch, "Let the agents click, choose and search within pages, in Chromium.")
    browser_path: Path | None = _setting(None, parse.file, "The Chromium or Chrome program, if it is not on PATH.")
    robots: bool = _setting(True, parse.switch, "Obey robots.txt.")
    allow_networks: tuple[str, ...] = _setting(
        (), parse.list_of(_network), "Private ranges that pages may be read from, such as `10.0.0.0/8`."
    )
    mediawiki_urls: tuple[str, ...] = _setting(
        (), parse.list_of(parse.url), "Other MediaWiki sites, each by the address under which its `api.php` lies."
    )
    contact: str | None = _setting(None, parse.key, "Your address or e-mail, sent in the User-Agent.")
    quality_model: str = _setting(
        "builtin", parse.text, "The boilerplate classifier: `builtin`, `none` or a fastText file."
    )
    reranker: str = _setting(
        "cross-encoder/ms-marco-MiniLM-L6-v2",
        parse.text,
        "A cross-encoder's hub name or folder; or `jina`, `cohere`, `infinity`, `llamacpp`; or `none`.",
    )
    verifier: str = _setting(
        "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli",
        parse.text,
        "The Hugging Face name or folder of the entailment model that checks claims, or `none`.",
    )
    extractor: str = _setting(
        "deepset/roberta-base-squad2",
        parse.text,
        "The same for the question-answering model that finds and checks short answers.",
    )
    reranker_model: str | None = _setting(None, parse.text, "The model that a rerank service should use.")
    reranker_url: str | None = _setting(None, parse.url, "The address of the rerank service.")
    reranker_api_key: str | None = _key("The key of an Infinity or llama.cpp server.")

    # Services
    searxng_url: str | None = _setting(None, parse.url, "Your SearXNG instance.", "SEARXNG_INSTANCE_URL")
    searxng_api_key: str | None = _key("Its key, if a proxy in front of it asks for one.", "SEARXNG_API_KEY")
    serper_api_key: str | None = _key("For the `serper` source.", "SERPER_API_KEY")
    brave_api_key: str | None = _key("For the `brave` source.", "BRAVE_API_KEY")
    tavily_api_key: str | None = _key("For the `tavily` source.", "TAVILY_API_KEY")
    exa_api_key: str | None = _key("For the `exa` source.", "EXA_API_KEY")
    serpapi_api_key: str | None = _key("For the `serpapi` source.", "SERPAPI_API_KEY")
    bocha_api_key: str | None = _key("For the `bocha` source.", "BOCHA_API_KEY")
    jina_api_key: str | None = _key("For Jina's reader and reranker.", "JINA_API_KEY")
    firecrawl_api_key: str | None = _key("For the `firecrawl` reader.", "FIRECRAWL_API_KEY")
    cohere_api_key: str | None = _key("For the `cohere` reranker.", "COHERE_API_KEY")
    wolfram_app_id: str | None = _key("Gives the agents Wolfram Alpha.", "WOLFRAM_ALPHA_APP_ID")
    nvd_api_key: str | None = _key("Raises the rate limit of the `nvd` source.", "NVD_API_KEY")
    openalex_api_key: str | None = _key("Raises the daily allowance of the `openalex` source.", "OPENALEX_API_KEY")
    ncbi_api_key: str | None = _key("For the `pubmed` source, which also works without.", "NCBI_API_KEY")
    stackexchange_key: str | None = _key("Raises the daily quota of the `stackexchange` source.", "STACKEXCHANGE_KEY")
    mcp_servers: str | None = _setting(
        None, mcp_servers.checked, "MCP servers whose tools the agents get: a table, JSON, or a JSON file.", secret=True
    )
    endpoints: Mapping[str, str] = _setting(
        dict, parse.table_of(parse.url), "Other base addresses for services, such as `firecrawl=http://localhost:3002`."
    )

    # Podcasts
    voices: tuple[str, ...] = _setting(
        (), parse.list_of(parse.text), "A podcast's two voices: Piper's names or files, or the speech service's names."
    )
    speech_url: str | None = _setting(None, parse.url, "An OpenAI-compatible speech service, in place of local voices.")
    speech_model: str = _setting("tts-1", parse.text, "Its model.")
    speech_api_key: str | None = _key("Its key.")

    system_api_key: str | None = _key("The key of the endpoint that `eval --system` scores.")

    # Servers
    server_token: str | None = _key("The bearer token that `serve` and `mcp` ask their clients for.")
    server_jobs: int = _setting(16, parse.whole(1, 1000), "Requests that a server works on at once.")
    server_queue: int = _setting(64, parse.whole(0, 10_000), "Requests that may wait their turn; more are refused.")
    server_call_seconds: float = _setting(45.0, parse.positive, "How long an MCP call waits before it gives a run id.")
    ui_logins: str | None = _setting(
        None, parse.logins, "Who may use the web app, as `name:password,name:password`.", secret=True
    )

    # Storage
    home: Path = _setting(trust.default_home, parse.path, "Holds the cache, the runs and the indexes.")
    models_dir: Path = _setting(_default_models_dir, parse.path, "Holds converted models.")
    cache: bool = _setting(True, parse.switch, "Keep search results and pages on disk.")
    cache_hours: float = _setting(24.0, parse.positive, "How long they are kept.")
    cache_megabytes: int = _setting(500, parse.whole(1, 10**7), "The size of the cache.")
    keep_runs_days: float | None = _setting(None, parse.positive, "Runs that are older are deleted when one starts.")

    def __post_init__(self) -> None:
        if self.docs and self.sources is _DEFAULT_SOURCES:  # not named, so nothing may leave the machine
            object.__setattr__(self, "sources", ())
        if self.agent_by_model is None:
            object.__setattr__(self, "agent_by_model", isinstance(self.agent, _DefaultAgent))
        for spec in fields(self):
            value = getattr(self, spec.name)
            if value is spec.default or isinstance(value, _DEFAULT_LIMIT):
                continue
            try:
                value = spec.metadata["check"](value)
            except ValueError as problem:
                raise UsageError(f"Bad setting {spec.name} ({variable_of(spec.name)}): {problem}.") from None
            object.__setattr__(self, spec.name, value)
            if spec.metadata["secret"] and isinstance(value, str):
                secrets.remember(value)
        object.__setattr__(self, "agent", self._known_agent())

    def _known_agent(self) -> str:
        if self.agent.lower() in AGENTS:
            return self.agent.lower()
        names = [*AGENTS, *dialect_names(self.prompts_dir)]
        if name := next((name for name in names if name.lower() == self.agent.lower()), None):
            return name
        raise UsageError(f"Bad setting agent (OPENDEEP_AGENT): expected one of {', '.join(names)}, not {self.agent!r}.")

    @classmethod
    def load(cls, **given: Any) -> Self:
        """Arguments first (None counts as not given), then the environment and `.env`, then the TOML file."""
        variables = {spec.name: variable_of(spec.name) for spec in fields(cls)}
        values, folder_files = gather(given, variables, trust.default_home())
        settings = cls(**values)
        for name in values:
            if name.endswith(("_url", "_options", "endpoints")):
                addresses = trust.addresses_in(getattr(settings, name))
                if name in folder_files:
                    trust.note_folders(folder_files[name], addresses)
                else:
                    trust.note_users(addresses)
        return settings


def changed(settings: Settings, **changes: Any) -> Settings:
    """Like `replace`, but an agent that is named here is used whatever the model."""
    unset: dict[str, Any] = {"agent_by_model": None} if "agent" in changes else {}
    return replace(settings, **unset | changes) if changes else settings


def variable_of(name: str) -> str:
    """The environment variable of a setting."""
    return Settings.__dataclass_fields__[name].metadata["variable"] or f"OPENDEEP_{name.upper()}"


def key_of(variable: str, settings: Settings) -> str | None:
    """A service's key. One that has no setting of its own is read from the environment or `.env`."""
    for spec in fields(settings):
        if spec.metadata["variable"] == variable:
            return cast(str | None, getattr(settings, spec.name))
    if not (value := environment().get(variable)):
        return None
    try:
        key = parse.key(value)
    except ValueError as problem:
        raise UsageError(f"Bad variable {variable}: {problem}.") from None
    secrets.remember(key)
    return key


def chosen_budget(settings: Settings) -> Budget:
    """Only the limits that the user stated. The defaults are for one question, and would starve a report or a table."""
    limits = {name: getattr(settings, f"budget_{name}") for name in LIMITS}
    return Budget(**{name: limit for name, limit in limits.items() if not isinstance(limit, _DEFAULT_LIMIT)})


def default_budget(settings: Settings, samples: int = 1) -> Budget:
    """The budget of one question, in plain numbers."""
    return Budget(
        tokens=int(settings.budget_tokens),
        dollars=settings.budget_dollars,
        seconds=float(settings.budget_seconds),
        steps=settings.budget_steps * samples,
        searches=settings.budget_searches * samples,
    )
