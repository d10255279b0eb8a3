"""The commands and their flags. A flag that names a setting is checked by that setting."""

import argparse
from collections.abc import Sequence
from dataclasses import fields
from typing import Any, NoReturn

from opendeep.apps.cli.flags import (
    API_PORT,
    MCP_PORT,
    add_eval_flags,
    add_report_flags,
    add_research_flags,
    add_server_flags,
    add_ui_flags,
    default_of,
)
from opendeep.core.agent_registry import AGENTS
from opendeep.core.errors import UsageError
from opendeep.core.settings import Settings

_SETTINGS = {spec.name: spec for spec in fields(Settings)}

# Settings that have a flag, each with the word that stands for its value.
_MODEL = {"model": "ID", "base_url": "URL"}
_DOCUMENTS = {"docs": "PATH", "embeddings": "NAME"}
_SEARCH = {
    "sources": "A,B",
    **_DOCUMENTS,
    "mode": "pro|fast",
    "rewrites": "K",
    "pages": "N",
    "max_tokens": "N",
    "reranker": "NAME",
}
_FILTERS = {
    "include_domains": "A,B",
    "exclude_domains": "A,B",
    "time_range": "SPAN",
    "language": "CODE",
    "region": "CODE",
}
_AGENT = {"agent": "|".join(AGENTS), "samples": "N"}
_BUDGET = {f"budget_{limit}": "N" for limit in ("tokens", "dollars", "seconds", "steps", "searches")}
_FOR_SEARCHING = {"model": _MODEL, "search": _SEARCH, "filters": _FILTERS}
_FOR_ASKING = {**_FOR_SEARCHING, "agent": _AGENT, "budget": _BUDGET}
_FOR_EVALUATING = {**_FOR_ASKING, "model": {**_MODEL, "judge_model": "ID"}, "agent": {"samples": "N"}}


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)  # else each new flag could break someone's abbreviation

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[0].upper()}{message[1:]}: see `{self.prog} --help`.")


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print("opendeep", version("opendeep-search"))
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="opendeep",
        description="An open deep-search agent: a question goes in, a cited answer comes out.",
        epilog='Start with: opendeep ask "How tall is the Eiffel Tower?"',
    )
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, about: str, groups: dict[str, dict[str, str]]) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=about, description=f"{about[0].upper()}{about[1:]}.")
        _add_settings(added, groups)
        return added

    ask = command("ask", "answer a question, with sources", _FOR_ASKING)
    ask.add_argument("words", nargs="+", metavar="QUESTION", help="what you want to know")
    _add_output(ask, progress=True)

    research = command(
        "research", "write a cited report on a topic", {**_FOR_SEARCHING, "agent": {"agent": "|".join(AGENTS)}}
    )
    add_research_flags(research)
    _add_output(research, progress=True)

    search = command("search", "print the best passages for a query", _FOR_SEARCHING)
    search.add_argument("words", nargs="+", metavar="QUERY", help="a question or keywords")
    _add_output(search, progress=True)

    resume = command("resume", "go on with an unfinished run, or replay a finished one", {"model": _MODEL})
    resume.add_argument("run_id", metavar="ID", help="as `opendeep runs` lists it")
    add_report_flags(resume)
    _add_output(resume, progress=True)

    runs = command("runs", "list, show or delete runs", {})
    runs.add_argument("action", nargs="?", choices=("list", "show", "delete"), default="list", help="default: list")
    runs.add_argument("run_ids", nargs="*", default=[], metavar="ID", help="the run to show, or the runs to delete")
    _add_output(runs)

    index = command("index", "build, list or remove the indexes of your documents", {"documents": _DOCUMENTS})
    index.add_argument(
        "words", nargs="*", metavar="[build|list|remove] PATH", help="default: build, or with no path list"
    )
    _add_output(index, progress=True)

    evaluate = command("eval", "run, grade or compare benchmarks", _FOR_EVALUATING)
    add_eval_flags(evaluate)
    _add_output(evaluate, progress=True)

    doctor = command("doctor", "say what is configured, what is missing and how to mend it", _FOR_SEARCHING)
    doctor.add_argument("--online", action="store_true", help="also try a search and a model call")
    _add_output(doctor)

    add_ui_flags(command("ui", "ask, search and research in the browser", _FOR_ASKING))
    add_server_flags(command("serve", "answer and research behind an OpenAI-compatible API", _FOR_ASKING), API_PORT)
    mcp = command("mcp", "offer search, read, ask and research as MCP tools", _FOR_ASKING)
    add_server_flags(mcp, MCP_PORT, "It speaks over stdio, or with --host or --port over streamable HTTP.")
    return parser


def _add_settings(parser: argparse.ArgumentParser, groups: dict[str, dict[str, str]]) -> None:
    for title, flags in groups.items():
        group = parser.add_argument_group(title)
        for name, value in flags.items():
            default = default_of(name)
            shown = ",".join(default) if isinstance(default, tuple) else default
            about = _SETTINGS[name].metadata["about"] + (f" Default: {shown}" if shown else "")
            action = "append" if name == "docs" else "store"
            group.add_argument(flag_of(name), action=action, metavar=value, help=about.replace("%", "%%"))
        if flags is _SEARCH:
            group.add_argument("--no-cache", dest="cache", action="store_const", const=False, help="Fetch all anew.")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="any setting; repeatable")


def _add_output(parser: argparse.ArgumentParser, *, progress: bool = False) -> None:
    parser.add_argument("--json", action="store_true", help="print the result, or the failure, as JSON")
    if progress:
        parser.add_argument("-q", "--quiet", action="store_true", help="show no steps on stderr")


def flag_of(setting: str) -> str:
    return f"--{setting.replace('_', '-')}"


def given_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    """The settings named on the command line, unchecked."""
    flagged = {name: value for name, value in vars(arguments).items() if name in _SETTINGS and value is not None}
    return _pairs(arguments.set) | flagged


def _pairs(assignments: Sequence[str]) -> dict[str, str]:
    pairs = [assignment.partition("=") for assignment in assignments]
    if not all(name and equals for name, equals, _ in pairs):
        raise UsageError("--set takes NAME=VALUE, such as `--set robots=false`.")
    return {name.strip().lower().replace("-", "_"): value for name, _, value in pairs}
