"""What `eval --agent` can measure. The command line imports this for `--help`, so it loads nothing else."""

from opendeep.core.agent_registry import AGENTS

MODEL_ALONE = "none"
SEARCH_ALONE = "search"
BASELINES = {MODEL_ALONE: "model alone", SEARCH_ALONE: "search alone"}
SYSTEMS = {name: entry.title for name, entry in AGENTS.items()} | BASELINES  # titles by name
