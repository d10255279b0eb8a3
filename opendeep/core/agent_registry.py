"""The agents that `--agent` can name. Each is imported only when it runs, since smolagents is slow to load."""

from typing import NamedTuple


class AgentEntry(NamedTuple):
    path: str  # its class, as `module:name`
    title: str  # as reports name it


AGENTS = {
    "code": AgentEntry("opendeep.agents.code:ChainOfCodeAgent", "code agent"),
    "react": AgentEntry("opendeep.agents.react:ReactAgent", "ReAct agent"),
}
DIALECT_AGENT = "opendeep.agents.dialects.agent:DialectAgent"  # for any other name, which is a dialect's

# `eval --agent` can also measure two baselines.
MODEL_ALONE = "none"
SEARCH_ALONE = "search"
BASELINES = {MODEL_ALONE: "model alone", SEARCH_ALONE: "search alone"}
EXTERNAL = "external"  # someone else's, named by `eval --system`
SYSTEMS = {name: entry.title for name, entry in AGENTS.items()} | BASELINES | {EXTERNAL: "external system"}
