"""What the agents work with, and how much of it their model is shown."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from opendeep.core.evidence import Evidence
from opendeep.core.prompts import Prompts
from opendeep.core.settings import Settings
from opendeep.models.language_model import LanguageModel
from opendeep.net.api_client import ApiClient
from opendeep.runtime.run import Run
from opendeep.search.page_tables import PageTables
from opendeep.tools.mcp import RemoteTools


class SearchBackend(Protocol):
    """The search pipeline, or something in front of it."""

    @property
    def uses_web(self) -> bool: ...

    async def search(self, query: str, run: Run, *, max_tokens: int | None = None) -> Evidence: ...

    async def read(self, url: str, goal: str, run: Run, *, max_tokens: int | None = None) -> Evidence: ...

    async def tables(self, url: str, run: Run) -> PageTables: ...


@dataclass(frozen=True, kw_only=True, slots=True)
class AgentDeps:
    search: SearchBackend
    model: LanguageModel
    judge: LanguageModel | None
    prompts: Prompts
    api_client: ApiClient
    settings: Settings
    remote: RemoteTools = field(default_factory=RemoteTools)
    briefing: str = ""  # follows the usual rules in an agent's instructions
    withheld: frozenset[str] = frozenset()  # tools that the agent does not get

    @property
    def short(self) -> bool:
        """Whether the model gets the short prompts."""
        style = self.settings.prompt_style
        return self.model.is_small if style == "auto" else style == "short"

    @property
    def result_tokens(self) -> int:
        """The most that one search or page gives the model."""
        return min(self.settings.max_tokens, 300 if self.short else self.model.context_tokens // 8)

    @property
    def transcript_tokens(self) -> int:
        """The most that all earlier steps take up in a prompt."""
        return min(5 * max(self.result_tokens, 300), self.model.context_tokens // 2)

    @property
    def reply_tokens(self) -> int:
        return 300 if self.short else 2000

    def prompt(self, file: str, entry: str, /, **values: Any) -> str:
        """An entry, or for a small model its `_short` form if the file has one."""
        if self.short and f"{entry}_short" in self.prompts.load(file):
            entry = f"{entry}_short"
        text = self.prompts.render(file, entry, **values)
        return f"{text}\n\n{self.briefing}" if self.briefing and file == "agent" and entry.startswith("rules") else text

    def feedback(self, entry: str, /, **values: Any) -> str:
        return self.prompt("feedback", entry, **values)
