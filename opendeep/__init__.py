"""An open deep-search agent: a question goes in, a cited answer comes out.

The names in `__all__` are the public surface; every submodule is private. Each name is imported on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from opendeep.agents.templates import code_prompt_templates, react_prompt_templates
    from opendeep.client import AsyncOpenDeep, OpenDeep
    from opendeep.core.answers import Answer, Citation, Claim, Plan, Report
    from opendeep.core.documents import Document
    from opendeep.core.errors import (
        BudgetError,
        ModelError,
        OpenDeepError,
        ReadError,
        ServiceError,
        StoppedError,
        StorageError,
        UsageError,
    )
    from opendeep.core.events import Event
    from opendeep.core.evidence import Evidence, Failure, Hit, Passage
    from opendeep.core.protocols import Reader, ReadRequest, Reranker, RerankRequest, SearchRequest, Source
    from opendeep.core.settings import Settings
    from opendeep.core.usage import Budget, Usage
    from opendeep.research.export import save_report
    from opendeep.tools.public import OpenSearchTool, ReadPageTool, WolframAlphaTool

__all__ = [
    "Answer",
    "AsyncOpenDeep",
    "Budget",
    "BudgetError",
    "Citation",
    "Claim",
    "Document",
    "Event",
    "Evidence",
    "Failure",
    "Hit",
    "ModelError",
    "OpenDeep",
    "OpenDeepError",
    "OpenSearchTool",
    "Passage",
    "Plan",
    "ReadError",
    "ReadPageTool",
    "ReadRequest",
    "Reader",
    "Report",
    "RerankRequest",
    "Reranker",
    "SearchRequest",
    "ServiceError",
    "Settings",
    "Source",
    "StoppedError",
    "StorageError",
    "Usage",
    "UsageError",
    "WolframAlphaTool",
    "code_prompt_templates",
    "react_prompt_templates",
    "save_report",
]

_NAMES_BY_MODULE = {
    "agents.templates": ("code_prompt_templates", "react_prompt_templates"),
    "client": ("AsyncOpenDeep", "OpenDeep"),
    "core.answers": ("Answer", "Citation", "Claim", "Plan", "Report"),
    "core.documents": ("Document",),
    "core.errors": (
        "BudgetError",
        "ModelError",
        "OpenDeepError",
        "ReadError",
        "ServiceError",
        "StoppedError",
        "StorageError",
        "UsageError",
    ),
    "core.events": ("Event",),
    "core.evidence": ("Evidence", "Failure", "Hit", "Passage"),
    "core.protocols": ("ReadRequest", "Reader", "RerankRequest", "Reranker", "SearchRequest", "Source"),
    "core.settings": ("Settings",),
    "core.usage": ("Budget", "Usage"),
    "research.export": ("save_report",),
    "tools.public": ("OpenSearchTool", "ReadPageTool", "WolframAlphaTool"),
}

if not TYPE_CHECKING:  # a type checker that saw this would accept any name

    def __getattr__(name: str) -> object:
        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                return getattr(import_module(f"opendeep.{module}"), name)
        raise AttributeError(f"module 'opendeep' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
