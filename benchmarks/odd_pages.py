"""`opendeep serve` when one request in ten meets a page that is made to exhaust a parser.

python -m benchmarks.odd_pages [--waves 15]

The server is the real command in a process of its own, with no model. Its memory includes its workers'.
"""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import psutil

from benchmarks.harness import MAX_GROWTH, loopback_variables, megabytes
from benchmarks.serving import PATIENCE, height_of, tower_web
from tests.support.model import ScriptedModel
from tests.support.web import Reply, Site

CLIENTS = 8
REQUESTS = 50  # in a wave
ODD_PAGES = (
    Reply("<p " + " ".join(f"a{n}=1" for n in range(300_000)) + ">Hello.</p>"),
    Reply("<div>" * 400_000 + "Hello."),
    Reply("<table>" + "<tr><td colspan=1000 rowspan=60000>x" * 50_000),
    Reply("\n".join([",".join(map(str, range(100_000)))] * 4), headers={"Content-Type": "text/csv"}),
    Reply("".join(f"<b class={n}><p>x" for n in range(100_000))),
)


def wave(http: httpx.Client, web: Site, first: int) -> tuple[int, int, float]:
    """How many ordinary requests were answered rightly, how many odd ones got a reply, and an ordinary one's time."""

    def search(number: int) -> tuple[bool, bool, float]:
        tower, is_odd, started = f"T{number:06}", number % 10 == 0, time.perf_counter()
        if is_odd:
            web.routes[f"/{tower}"] = ODD_PAGES[number // 10 % len(ODD_PAGES)]
        reply = http.post("/v1/search", json={"query": f"How tall is the {tower} Tower?"})
        found = reply.json()
        is_answered = bool(found.get("passages") or found.get("failures") or "search_outage" in reply.text)
        is_right = f"{tower} Tower is {height_of(tower)} metres" in reply.text and not found["failures"]
        return is_odd, is_answered if is_odd else is_right, time.perf_counter() - started

    with ThreadPoolExecutor(CLIENTS) as pool:
        outcomes = list(pool.map(search, range(first, first + REQUESTS)))
    right, replied = (sum(went_well for is_odd, went_well, _ in outcomes if is_odd == odd) for odd in (False, True))
    return right, replied, statistics.median(seconds for is_odd, _, seconds in outcomes if not is_odd)


def measure(http: httpx.Client, web: Site, server: psutil.Process, waves: int) -> bool:
    print("| Wave | Ordinary: right | Odd: replied to | An ordinary one, s | Health | MB, the server | With workers |")
    passed, sizes = True, []
    for number in range(waves):
        right, replied, seconds = wave(http, web, number * REQUESTS)
        time.sleep(2)  # for abandoned workers to be ended
        health = http.get("/health").json()["status"]
        sizes.append(megabytes(server))
        cells = (
            number + 1,
            right,
            replied,
            f"{seconds:.2f}",
            health,
            round(server.memory_info().rss / 1e6),
            round(sizes[-1]),
        )
        print("|", " | ".join(map(str, cells)), "|", flush=True)
        passed &= right + replied == REQUESTS and health == "ok"
    third = waves // 3  # in the first, the workers are still being started
    return passed and max(sizes[-third:]) / max(sizes[third:-third]) <= MAX_GROWTH


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--waves", type=int, default=15, choices=range(3, 101), metavar="3..100")
    waves = parser.parse_args().waves
    with tempfile.TemporaryDirectory() as folder, closing(tower_web()) as web, ScriptedModel([]) as model:
        variables = loopback_variables(folder, web, model) | {"LITELLM_MODEL_ID": "", "OPENDEEP_BROWSER": "false"}
        command = [sys.executable, "-m", "opendeep", "serve", "--port", "0"]
        with psutil.Popen(command, env=variables, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
            try:
                greeting = server.stderr.readline()
                url = re.search(r"http://[\d.:]+", greeting) or sys.exit(greeting)
                threading.Thread(target=sys.stderr.writelines, args=(server.stderr,), daemon=True).start()
                with httpx.Client(base_url=url[0], timeout=PATIENCE) as http:
                    return 0 if measure(http, web, server, waves) else 1
            finally:
                server.terminate()


if __name__ == "__main__":
    sys.exit(main())
