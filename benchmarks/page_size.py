"""How a search's time and memory grow with the size of a page, and what a 50 MB page costs.

python benchmarks/page_size.py [--shapes article table crumbs] [--reranker none]

Each search runs in a fresh process, against a search engine and a page on loopback. The process first searches a
small page, so that imports and models are in place; time and growth are of the second search alone.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil

MEGABYTE = 1_000_000
SIZES = (0.5, 5, 50)
MAX_PEAK_MEGABYTES = 700  # with the workers
QUESTION = "How tall is the Marlow Tower?"
FACT = "The Marlow Tower is 74 metres tall."

_rng = random.Random(0)
_WORDS = ["".join(_rng.choices("abcdefghilmnoprstu", k=_rng.randint(2, 9))) for _ in range(20_000)]


def _words(count: int) -> str:
    return " ".join(_rng.choices(_WORDS, k=count))


def _section() -> str:
    sentences = (f'{_words(9).capitalize()} <a href="/{_words(1)}">{_words(2)}</a> {_words(6)}.' for _ in range(12))
    paragraphs = (f"<p>{' '.join(four)}</p>" for four in zip(*[sentences] * 4, strict=True))
    return f"<section><h2>{_words(3)}</h2>{''.join(paragraphs)}</section>"


def _row() -> str:
    return f"<tr><td>{_words(3)}</td><td>{_rng.randint(1800, 2020)}</td><td>{_words(8)}</td></tr>"


# What each kind of page starts with, and what it then repeats.
SHAPES: dict[str, tuple[str, Callable[[], str]]] = {
    "article": ("", _section),
    "table": ("<table><tr><th>Name</th><th>Year</th><th>Notes</th></tr>", _row),
    "crumbs": ("", lambda: f"<p>{_words(1)}"),  # the most elements for its size
}


@dataclass(frozen=True)
class Cost:
    cpu_seconds: float
    growth_megabytes: float
    peak_megabytes: float
    found: bool
    notes: list[str]


def make_page(shape: str, megabytes: float) -> bytes:
    opening, chunk = SHAPES[shape]
    page = bytearray(f"<!doctype html><title>Towers</title><p>{FACT}</p>{opening}".encode())
    while len(page) < megabytes * MEGABYTE:
        page += chunk().encode()
    return bytes(page)


def serve(pages: dict[str, bytes]) -> str:
    """A SearXNG that finds /small for the query "small", and /large for any other."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            hit = {"url": f"{url}/{'small' if 'small' in self.path else 'large'}", "title": "Towers", "content": ""}
            is_search = self.path.startswith("/search")
            body = json.dumps({"results": [hit]}).encode() if is_search else pages.get(self.path, b"")
            self.send_response(200 if body else 404)
            self.send_header("Content-Type", "application/json" if is_search else "text/html; charset=utf-8")
            self.end_headers()
            with suppress(OSError):  # the reader hangs up at its limit
                self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return url


def search_once(url: str, reranker: str | None) -> Cost:
    from opendeep import OpenDeep, Settings

    process, searched = psutil.Process(), threading.Event()
    samples: list[int] = []
    watching = [0.0]  # the CPU time that sampling takes

    def sample() -> None:
        with suppress(psutil.Error):  # a worker has ended
            samples.append(sum(member.memory_info().rss for member in (process, *process.children())))

    def cpu_seconds() -> float:
        return sum(sum(member.cpu_times()[:4]) for member in (process, *process.children())) - watching[0]

    def watch() -> None:
        while not searched.wait(0.02):
            sample()
            watching[0] = time.thread_time()

    with tempfile.TemporaryDirectory() as home:
        settings = Settings(
            sources=("searxng",),
            searxng_url=url,
            allow_networks=("127.0.0.1/32",),
            home=Path(home),
            search_seconds=300,  # so that a busy machine changes no figure
            reranker=reranker or Settings.reranker,
        )
        with OpenDeep(settings=settings) as deep:
            deep.search(f"small: {QUESTION}")
            sample()
            threading.Thread(target=watch, daemon=True).start()
            start = cpu_seconds()
            evidence = deep.search(QUESTION)
            seconds = cpu_seconds() - start
            searched.set()
    return Cost(
        cpu_seconds=seconds,
        growth_megabytes=(max(samples) - samples[0]) / MEGABYTE,
        peak_megabytes=max(samples) / MEGABYTE,
        found=any(FACT in passage.text for passage in evidence.passages),
        notes=[failure.reason for failure in evidence.failures],
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--reranker", help="in place of the default cross-encoder")
    parser.add_argument("--search", metavar="URL", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.search:
        print(json.dumps(asdict(search_once(options.search, options.reranker))))
        return 0

    pages = {"/small": make_page("article", 0.02)}
    command = [sys.executable, __file__, *sys.argv[1:], "--search", serve(pages)]
    passed = True
    for shape in options.shapes:
        costs = []
        for size in SIZES:
            pages["/large"] = make_page(shape, size)
            costs.append(cost := Cost(**json.loads(subprocess.check_output(command))))
            outcome = "; ".join(["fact found" if cost.found else "FACT LOST", *cost.notes])
            print(
                f"{shape:8}{size:5} MB {cost.cpu_seconds:6.2f} CPU-s  grew {cost.growth_megabytes:4.0f} MB"
                f"  peak {cost.peak_megabytes:4.0f} MB  {outcome}",
                flush=True,
            )
            passed &= cost.found and cost.peak_megabytes < MAX_PEAK_MEGABYTES
        small, large, _ = costs
        print(
            f"{shape:8}10 times the bytes: {large.cpu_seconds / small.cpu_seconds:.1f} times the CPU, "
            f"{large.growth_megabytes / max(small.growth_megabytes, 1):.1f} times the growth\n"
        )
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
