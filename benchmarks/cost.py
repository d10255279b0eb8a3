"""CPU and wall time of a search, side by side on the same questions, with each page delayed by 200 ms.

    python benchmarks/cost.py WEB [--sets simpleqa,tables] [--limit 20] [--contenders floor,opendeep]

Linux only. The baseline needs the `browser` extra and Chromium; VisitWebpageTool needs `pip install markdownify`.
"""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from statistics import mean
from typing import NamedTuple

from contenders import CONTENDERS
from offline_web import OfflineWeb, parser_for, print_header, print_row

from opendeep.core.text import count_tokens

_DELAY = 0.2
_WARM_UP = [f"history of the {n} national award" for n in ("first", "second", "third", "fourth", "fifth", "sixth")]


class Cost(NamedTuple):
    cpu: float
    wall: float
    recall: float
    tokens: int


def measure(folder: str, name: str, limit: int, contender: str) -> Cost:
    web = OfflineWeb(folder)
    questions = web.questions(name)[:limit]
    search = CONTENDERS[contender]()
    # Models are loaded and workers started outside the timing.
    with ThreadPoolExecutor() as pool:
        list(pool.map(search, _WARM_UP if contender == "opendeep" else _WARM_UP[:1]))
    cpu, wall = web.cpu_seconds(), time.perf_counter()
    texts = [search(question["question"]) for question in questions]
    wall, cpu = time.perf_counter() - wall, web.cpu_seconds() - cpu
    recall = float(mean(map(web.holds, texts, questions)))
    return Cost(cpu / len(texts), wall / len(texts), recall, round(mean(map(count_tokens, texts))))


def in_new_process(*arguments: object) -> Cost:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, *arguments).result()  # type: ignore[arg-type]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--sets", default="simpleqa,tables")
    parser.add_argument("--limit", type=int, default=20)
    parser.add_argument("--contenders", default=",".join(CONTENDERS))
    options = parser.parse_args()
    for name in options.sets.split(","):
        print_header(name, "CPU s", "Wall s", "Recall in 1,000 tokens", "Tokens")
        costs = {}
        with options.web.serving(name, _DELAY):
            # The engine is slow the first time that it shows a page, which must count against no contender.
            in_new_process(options.web.folder, name, options.limit, "floor")
            for contender in options.contenders.split(","):
                costs[contender] = in_new_process(options.web.folder, name, options.limit, contender)
                print_row(contender, *costs[contender])
        if {"opendeep", "baseline"} <= costs.keys():
            print(f"\nopendeep takes 1/{costs['baseline'].cpu / costs['opendeep'].cpu:.0f} of the baseline's CPU")
        if {"opendeep", "floor"} <= costs.keys():
            print(f"\nopendeep takes {costs['opendeep'].wall / costs['floor'].wall:.2f} times the floor's wall time")


if __name__ == "__main__":
    main()
