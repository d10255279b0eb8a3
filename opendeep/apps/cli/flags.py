"""The flags that belong to one command: `eval`, `research`, `serve`, `mcp` or `ui`."""

import argparse
from argparse import ArgumentParser
from collections.abc import Callable
from dataclasses import fields
from datetime import date
from importlib.util import find_spec
from typing import Any

from opendeep.core.agent_registry import AGENTS
from opendeep.core.settings import Settings
from opendeep.core.settings import validators as parse
from opendeep.evaluation.systems import SYSTEMS

HOST = "127.0.0.1"
API_PORT = 8000
MCP_PORT = 8001
USAGE = """%(prog)s DATA [options]
       %(prog)s grade DIR [options]
       %(prog)s compare DIR DIR [--json]"""


def add_eval_flags(parser: argparse.ArgumentParser) -> None:
    parser.usage = USAGE
    parser.add_argument(
        "words",
        nargs="+",
        metavar="DATA",
        help="simpleqa, simpleqa-verified, frames, browsecomp; a CSV, TSV, JSONL or xlsx file; or a definition",
    )
    group = parser.add_argument_group("evaluation")

    def flag(name: str, value: str, about: str, check: Callable[[str], Any] = parse.text) -> None:
        group.add_argument(name, metavar=value, help=about, type=_explaining(check))

    flag("--out", "DIR", "Where results go, and where a run goes on. Default: eval-DATA-AGENT", parse.path)
    systems = f"{', '.join(AGENTS)}, none (the model alone) or search (no model). Default: {default_of('agent')}"
    flag("--agent", "NAME", systems, parse.one_of(*SYSTEMS))
    flag("--limit", "N", "Take a random sample of this many questions.", parse.whole(1, 10**9))
    flag("--seed", "N", "Decides the sample. Default: 0", parse.whole(0, 2**63 - 1))
    flag("--trials", "N", "How often each question is asked. Default: 1", parse.whole(1, 1000))
    flag("--preset", "NAME", "Start from a set of settings: `paper`.")
    group.add_argument("--gold-pages", action="store_true", help="Search only each question's gold pages.")
    flag("--today", "YYYY-MM-DD", "The date in the prompts. Default: the day on which the run began", _day)
    flag("--grader", "judge|rules", "Default: the judge, if a model is named", parse.one_of("judge", "rules"))
    flag("--max-dollars", "N", "A cap on all that the folder's answers and grades cost.", parse.positive)
    flag("--workers", "N", "Questions in flight at once. Default: 8, or 1 for a local model", parse.whole(1, 1024))
    flag("--scheduler", "ADDRESS", "Answer on the workers of this Dask scheduler.")


def default_of(setting: str) -> Any:
    return next(spec.default for spec in fields(Settings) if spec.name == setting)


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise ValueError(f"expected a date such as 2025-03-26, not {text!r}") from None


def _explaining(check: Callable[[str], Any]) -> Callable[[str], Any]:
    """argparse hides the message of a plain ValueError."""

    def checked(text: str) -> Any:
        try:
            return check(text)
        except ValueError as problem:
            raise argparse.ArgumentTypeError(str(problem)) from None

    return checked


def add_research_flags(parser: ArgumentParser) -> None:
    parser.add_argument("words", nargs="+", metavar="TOPIC", help="what to research; with --revise, what to change")
    group = parser.add_argument_group("research")
    for flag, value, about in (
        ("--preset", "quick|standard|deep", "At most 40, 150 or 500 model calls. Default: standard"),
        ("--breadth", "N", "Researchers in one round. Default: 3, 4 or 6, by the preset"),
        ("--depth", "N", "Rounds of research. Default: 1, 2 or 3, by the preset"),
        ("--profile", "NAME|FILE", "general, academic, news, security, or one of your own. Default: general"),
        ("--length", "short|medium|long|WORDS", "Default: 600, 1,500 or 3,000 words, by the preset"),
        ("--tone", "TEXT", 'Such as "formal".'),
        ("--audience", "TEXT", 'Such as "engineers new to the field".'),
        ("--revise", "ID", "Change the report of this run, searching only for what is new."),
    ):
        group.add_argument(flag, metavar=value, help=about)
    budget = parser.add_argument_group("budget", "Each is for the whole report, and replaces the preset's limit.")
    for limit in ("calls", "tokens", "dollars", "seconds", "steps", "searches"):
        budget.add_argument(f"--budget-{limit}", metavar="N")
    add_report_flags(parser)


def add_report_flags(parser: ArgumentParser) -> None:
    """Those that `resume` takes too."""
    about = "save the report as .md, .html, .pdf, .docx or .json; repeatable"
    parser.add_argument("--out", action="append", default=[], metavar="FILE", help=about)
    parser.add_argument("-y", "--yes", action="store_true", help="ask nothing, and accept the plan of research")


def add_server_flags(parser: ArgumentParser, port: int, remark: str | None = None) -> None:
    """The address has no default here, since naming it is what makes `mcp` speak HTTP."""
    group = parser.add_argument_group("server", remark)
    group.add_argument("--host", help=f"Any but a loopback address needs OPENDEEP_SERVER_TOKEN. Default: {HOST}")
    group.add_argument("--port", type=int, help=f"0 takes a free one. Default: {port}")
    group.add_argument("--preset", metavar="quick|standard|deep", help="The size of research. Default: standard")


def has_server_extra() -> bool:
    return all(map(find_spec, ("fastapi", "fastapi_offline", "mcp", "uvicorn")))


def add_ui_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="any but loopback needs logins (default: %(default)s)")
    parser.add_argument("--port", type=int, default=7860, help="default: %(default)s")
    parser.add_argument("--share", action="store_true", help="open a public link through Gradio; it needs logins")
