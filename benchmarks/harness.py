"""The harness at full size, and its throughput. The model and the search are scripted, so no score means anything.

python -m benchmarks.harness scale SIMPLEQA_FILE FRAMES_FILE
python -m benchmarks.harness throughput

Each evaluation is the real command in a process of its own, with the code agent and the judge, against loopback.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from tests.support.model import ScriptedModel
from tests.support.web import Request, Site, searxng_reply

MAX_GROWTH = 1.15
MIN_SPEED_UP = 25
IN_FLIGHT = 32
MODEL_SECONDS = 2.0

_FACT = "The keeper of the archive is Mara Ostrella."
_FILLER = "<p>Shelf {0} of the archive holds the ledgers of district {0}, bound in linen and sorted by year.</p>"


@dataclass(frozen=True)
class Sample:
    seconds: float
    results: int
    megabytes: float


def script(request: dict[str, Any], delay: float) -> str:
    """A search, an answer and a grade: three calls a question."""
    time.sleep(delay)
    said = "\n".join(message["content"] for message in request["messages"])
    if said.startswith("You grade"):
        return json.dumps({"reason": "scripted", "grade": "incorrect", "correct": False})
    if said.startswith("You check claims"):
        return json.dumps({"rulings": [{"claim": 1, "supported": True, "reason": ""}]})
    if _FACT in said:
        return f"<code>final_answer({_FACT[:-1] + ' [1].'!r})</code>"
    question = re.findall("Question: (.*)", said)[-1]
    return f"<code>print(open_search('keeper of the archive {zlib.crc32(question.encode())}'))</code>"


@contextmanager
def scripted_world(delay: float) -> Iterator[tuple[Path, dict[str, str], Site]]:
    """A folder to work in, the environment, and a web that has another page for each query."""

    def search(request: Request) -> object:
        return searxng_reply([(f"{web.url}/{request.query['q'].split()[-1]}", "The archive", "")])

    page = f"<title>The archive</title><main><p>{_FACT}</p>{''.join(map(_FILLER.format, range(20)))}</main>"
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Site({"/search": search, "/robots.txt": "", "*": page})) as web,
        ScriptedModel(lambda request: script(request, delay)) as model,
    ):
        yield Path(folder), loopback_variables(folder, web, model), web


def loopback_variables(home: str, web: Site, model: ScriptedModel) -> dict[str, str]:
    return {
        "PATH": os.environ["PATH"],
        "LITELLM_MODEL_ID": model.options["model"],
        "OPENDEEP_BASE_URL": model.url,
        "OPENDEEP_HOME": home,
        "OPENDEEP_SOURCES": "searxng",
        "SEARXNG_INSTANCE_URL": web.url,
        "OPENDEEP_ALLOW_NETWORKS": "127.0.0.0/8",
        "OPENDEEP_RERANKER": "none",
        "OPENDEEP_REWRITES": "0",
    }


def watch(data: Path, out: Path, variables: dict[str, str], *flags: str) -> tuple[dict[str, Any], list[Sample]]:
    """The evaluation's summary, and samples of its progress and of its processes' memory."""
    command = [sys.executable, "-m", "opendeep", "eval", str(data), "--out", str(out), "--json", "-q", *flags]
    samples, grades = [], out / "grades.jsonl"
    with psutil.Popen(command, env=variables, cwd=out.parent, stdout=subprocess.PIPE) as process:
        while process.poll() is None:
            done = grades.read_bytes().count(b"\n") if grades.exists() else 0
            samples.append(Sample(time.monotonic(), done, megabytes(process)))
            time.sleep(0.1)
        summary = json.loads(process.stdout.read())
    if "error" in summary or summary["verdicts"]["failed"] or summary["verdicts"]["ungraded"]:
        sys.exit(f"The evaluation did not run cleanly: {summary}")
    return summary, samples


def megabytes(process: psutil.Process) -> float:
    try:
        return sum(member.memory_info().rss for member in (process, *process.children(recursive=True))) / 1e6
    except psutil.Error:
        return 0.0


def scale(files: list[Path]) -> bool:
    flat = True
    print(
        "| Questions | Results | MB at a quarter | at half | at the end | Peak, with the report | Growth | Report, MB |"
    )
    for data in files:
        with scripted_world(delay=0) as (folder, variables, _):
            summary, samples = watch(data.resolve(), folder / "run", variables)
            report = (folder / "run/report.html").stat().st_size / 1e6
        total = summary["results"]
        quarter, half, end = (
            statistics.median(s.megabytes for s in samples if (share - 0.1) * total <= s.results < share * total)
            for share in (0.3, 0.55, 1)
        )
        cells = [f"{value:.0f}" for value in (quarter, half, end, max(sample.megabytes for sample in samples))]
        print(f"| {data.name} | {total:,} | {' | '.join(cells)} | {end / quarter:.2f} | {report:.0f} |", flush=True)
        flat &= end / quarter <= MAX_GROWTH and total == summary["planned"]
    return flat


def throughput() -> bool:
    """Counted from the end of the first wave of questions to the end of the last, which leaves out start-up."""
    waves = {1: 6, IN_FLIGHT: 10}
    with scripted_world(MODEL_SECONDS) as (folder, variables, web):
        data = folder / "questions.csv"
        rows = (f"Who is the keeper of the archive {number}?,Mara\n" for number in range(IN_FLIGHT * waves[IN_FLIGHT]))
        data.write_text("question,answer\n" + "".join(rows))
        watch(data, folder / "filling-the-cache", variables, "--workers", "128", "--grader", "rules")
        web.requests.clear()
        rates = {}
        for workers, count in waves.items():
            flags = ("--workers", str(workers), "--limit", str(workers * count))
            _, samples = watch(data, folder / f"workers-{workers}", variables, *flags)
            first, last = (next(s for s in samples if s.results >= done) for done in (workers, workers * count))
            rates[workers] = (last.results - first.results) / (last.seconds - first.seconds)
            print(f"{workers} in flight: {60 * rates[workers]:.1f} questions a minute", flush=True)
        print(f"Speed-up: {rates[IN_FLIGHT] / rates[1]:.1f}; requests that missed the cache: {len(web.requests)}")
        return rates[IN_FLIGHT] / rates[1] >= MIN_SPEED_UP


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    jobs = parser.add_subparsers(dest="job", required=True)
    jobs.add_parser("scale").add_argument("files", nargs="+", type=Path)
    jobs.add_parser("throughput")
    options = parser.parse_args()
    return 0 if (scale(options.files) if options.job == "scale" else throughput()) else 1


if __name__ == "__main__":
    sys.exit(main())
