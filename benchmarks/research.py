"""Whether branches run at once, and whether the writer's prompts stay bounded. The model is scripted.

python -m benchmarks.research WEB [--parts parallel,context] [--repeats 5]

It exits with 1 if a target is missed. No figure here says anything about the quality of a report.
"""

import itertools
import re
import sys
import time
from contextlib import closing
from statistics import median
from typing import Any

from benchmarks.offline_web import OfflineWeb, parser_for, print_header, print_row
from opendeep import Budget, Event, OpenDeep
from opendeep.core.text import count_tokens
from tests.support.model import ScriptedModel
from tests.support.research_team import Team, purpose, task_of
from tests.support.towers import page
from tests.support.web import Request, Site, searxng_reply

MODEL_SECONDS = 2.0
MAX_SLOWDOWN = 1.5  # of four branches against one
MAX_PROMPT = 7000  # tokens: three search results of 2,000, and 1,000 for the instructions
_FACTS_A_PAGE = 12
_WRITING = ("outline", "section", "summary")


def timed_report(questions: list[str]) -> tuple[float, int]:
    """Its seconds and its model calls."""
    team = Team(questions)

    def slowly(request: dict[str, Any]) -> object:
        time.sleep(MODEL_SECONDS)
        return team(request)

    with ScriptedModel(slowly) as model, OpenDeep(**model.options) as deep:
        started = time.perf_counter()
        report = deep.research(questions[0], breadth=len(questions), depth=1)
        seconds = time.perf_counter() - started
    if report.stop_reason != "answered" or not all(question in report.text for question in report.plan.questions):
        raise SystemExit(f"A report is incomplete, so its time means nothing: {report.notes} {report.failures}")
    return seconds, report.usage.model_calls


def parallel(web: OfflineWeb, repeats: int) -> bool:
    """Each branch searches real pages with the default reranker, and gets a section of its own."""
    by_page = {question["gold_urls"][0]: question["question"] for question in web.questions("prose")}
    questions = list(by_page.values())
    with web.serving("prose"):
        timed_report(questions[-1:])  # loads the libraries and the reranker
        groups = [questions[4 * n : 4 * n + 4] for n in range(repeats)]
        pairs = [(timed_report(group[:1]), timed_report(group)) for group in groups]
    print_header("Branches", "Model calls", "Seconds, median", "Ratio to one: median", "Worst")
    for branches, runs in zip((1, 4), zip(*pairs, strict=True), strict=True):
        ratios = [seconds / one[0] for (seconds, _), (one, _) in zip(runs, pairs, strict=True)]
        print_row(branches, median(calls for _, calls in runs), median(s for s, _ in runs), median(ratios), max(ratios))
    return median(ratios) <= MAX_SLOWDOWN


def survey_site() -> Site:
    """Any number of pages of made-up facts, so that the number of findings can be chosen."""

    def search(request: Request) -> object:
        return searxng_reply([(f"{site.url}/{number}", "", "") for number in re.findall(r"\d+", request.query["q"])])

    def survey(request: Request) -> str:
        tower, tanks = request.path[1:], range(1, _FACTS_A_PAGE + 1)
        facts = (
            f"Tank {n} of tower {tower} holds {37 * n + int(tower)} barrels of water, says the last survey that "
            f"the district's engineers made of tank {n}."
            for n in tanks
        )
        return page(f"Tower {tower}", *facts)

    site = Site({"/search": search, "/robots.txt": "", "*": survey})
    return site


def writer_prompts(breadth: int, depth: int) -> tuple[int, int, int]:
    """The findings, their tokens, and the writer's largest prompt. The worst case: all go into one section."""
    numbers = itertools.count(1)
    events: list[Event] = []

    def questions(_: object) -> dict[str, Any]:
        return {"questions": [f"Barrels of water in the tanks of tower {next(numbers)}" for _ in range(breadth)]}

    def one_section(request: dict[str, Any]) -> dict[str, Any]:
        shown = [int(number) for number in re.findall(r"^(\d+)\. ", task_of(request), re.MULTILINE)]
        return {"sections": [{"heading": "Tanks", "findings": shown}]}

    team = Team(plan=questions, gaps=questions, outline=one_section)
    local = {"sources": "searxng", "allow_networks": "127.0.0.0/8", "reranker": "none", "cache": False}
    with (
        closing(survey_site()) as site,
        ScriptedModel(team) as model,
        OpenDeep(**model.options, **local, searxng_url=site.url) as deep,
    ):
        options = {"preset": "deep", "breadth": breadth, "depth": depth, "budget": Budget(searches=1000)}
        deep.research("Water in the tanks of towers", **options, on_event=events.append)
    findings = [text for event in events if event.kind == "findings" for text in event.data["findings"]]
    prompts = (request["messages"] for request in model.requests if purpose(request) in _WRITING)
    largest = max(sum(count_tokens(message["content"]) for message in messages) for messages in prompts)
    return len(findings), sum(map(count_tokens, findings)), largest


def context(web: OfflineWeb, _: int) -> bool:
    with web.serving("prose"):  # for its temporary home
        rows = [writer_prompts(6, 1), writer_prompts(12, 2), writer_prompts(12, 5)]
    print_header("Findings", "Their tokens", "The writer's largest prompt, tokens", "Ratio")
    for row in rows:
        print_row(*row, row[2] / rows[0][2])
    return rows[-1][0] >= 10 * rows[0][0] and all(largest <= MAX_PROMPT for *_, largest in rows)


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--parts", default="parallel,context")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    parts = {"parallel": parallel, "context": context}
    missed = [name for name in options.parts.split(",") if not parts[name](options.web, options.repeats)]
    print(f"\nMissed: {', '.join(missed)}" if missed else "\nAll targets are met.")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
