"""`opendeep serve` under load. The model and the web are scripted, so this says nothing about answers' quality.

python -m benchmarks.serving [--waves 12]

The server is the real command in a process of its own, with the code agent. The clients are OpenAI's, on loopback.
"""

import argparse
import asyncio
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import zlib
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import openai
import psutil

from benchmarks.harness import MAX_GROWTH, loopback_variables, megabytes
from tests.support.model import ScriptedModel
from tests.support.towers import page
from tests.support.web import Site, searxng_reply

STREAMS = 50
QUEUE = 10
REFUSED = 50
MAX_REFUSAL_RATIO = 5  # to `/health` on the same full server
PATIENCE = 120  # seconds


def height_of(tower: str) -> int:
    return 100 + zlib.crc32(tower.encode()) % 9000


def towers_in(text: str) -> set[str]:
    return set(re.findall(r"T\d{6}", text))


class Model:
    """No first call is answered before `go`, which proves that the questions are under way together."""

    def __init__(self) -> None:
        self.go = threading.Event()
        self.waiting: set[str] = set()

    def __call__(self, request: dict[str, Any]) -> str:
        said = "\n".join(message["content"] for message in request["messages"])
        if found := re.search(r"The T\d{6} Tower is \d+ metres tall", said):
            return f"<code>final_answer('{found[0]} [1].')</code>"
        (tower,) = towers_in(said)
        self.waiting.add(tower)
        self.go.wait(PATIENCE)
        return f"<code>print(open_search('{tower} Tower'))</code>"


def tower_web() -> Site:
    def tower_page(tower: str) -> str:
        floors = (f"Floor {floor} holds the ledgers of district {floor}, bound in linen." for floor in range(20))
        return page(f"{tower} Tower", f"The {tower} Tower is {height_of(tower)} metres tall.", *floors)

    def search(request: Any) -> object:
        return searxng_reply([(f"{web.url}/{tower}", tower, "") for tower in towers_in(request.query["q"])])

    web = Site({"/search": search, "/robots.txt": "", "*": lambda request: tower_page(request.path[1:])})
    return web


@dataclass
class Load:
    client: openai.AsyncOpenAI
    model: Model
    asked: int = 0

    async def open_stream(self) -> tuple[str, Any]:
        self.asked += 1
        tower = f"T{self.asked:06}"
        messages = [{"role": "user", "content": f"How tall is the {tower} Tower?"}]
        return tower, await self.client.chat.completions.create(model="opendeep-ask", messages=messages, stream=True)

    async def outcome(self, tower: str, stream: Any) -> str:
        """Crossed if another question's tower is anywhere in the stream: a step, the answer or a citation."""
        try:
            chunks = [chunk async for chunk in stream]
        except openai.APIError as error:
            print(f"{tower}: {error}", file=sys.stderr)
            return "lost"
        if towers_in("".join(chunk.to_json() for chunk in chunks)) - {tower}:
            return "crossed"
        content = "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
        is_whole = content.startswith(f"The {tower} Tower is {height_of(tower)} metres tall [1].")
        return "right" if is_whole and chunks[-1].choices[0].finish_reason == "stop" else "lost"

    async def fill(self, count: int) -> "asyncio.Future[list[str]]":
        """Returns once `STREAMS` questions are inside the model. The outcomes follow `model.go`."""
        self.model.go.clear()
        self.model.waiting.clear()
        streams = await asyncio.gather(*(self.open_stream() for _ in range(count)))
        outcomes = asyncio.gather(*(self.outcome(*opened) for opened in streams))
        async with asyncio.timeout(PATIENCE):
            while len(self.model.waiting) < STREAMS:
                await asyncio.sleep(0.01)
        return outcomes


async def waves(load: Load, server: psutil.Process, count: int) -> tuple[bool, float]:
    """Whether all went well, and a wave's usual seconds."""
    print("| Wave | Right | Lost | Crossed | Seconds | MB with all under way | MB after |")
    sizes, times, right = [], [], 0
    for wave in range(1, count + 1):
        started = time.perf_counter()
        pending = await load.fill(STREAMS)
        full = megabytes(server)
        load.model.go.set()
        outcomes = await pending
        times.append(time.perf_counter() - started)
        sizes.append(megabytes(server))
        right += outcomes.count("right")
        counts = " | ".join(str(outcomes.count(kind)) for kind in ("right", "lost", "crossed"))
        print(f"| {wave} | {counts} | {times[-1]:.1f} | {full:.0f} | {sizes[-1]:.0f} |", flush=True)
    print(f"Memory after the last wave against the second: {sizes[-1] / sizes[1]:.2f}")
    return right == count * STREAMS and sizes[-1] / sizes[1] <= MAX_GROWTH, statistics.median(times)


async def refusals(load: Load, health_url: str, wave_seconds: float) -> bool:
    pending = await load.fill(STREAMS + QUEUE)
    refused, probes = [], []
    for _ in range(REFUSED):
        started = time.perf_counter()
        try:
            await load.open_stream()
        except openai.RateLimitError:
            refused.append(time.perf_counter() - started)
        started = time.perf_counter()
        await load.client.get(health_url, cast_to=object)
        probes.append(time.perf_counter() - started)
    load.model.go.set()
    right = (await pending).count("right")
    usual, probe = statistics.median(refused), statistics.median(probes)
    print(f"Beyond {STREAMS} running and {QUEUE} waiting: {len(refused)} of {REFUSED} refused; then {right} right")
    print(f"A 429: median {1000 * usual:.1f} ms, longest {1000 * max(refused):.1f} ms")
    print(f"Against /health: {usual / probe:.1f} times; against a wave: 1/{wave_seconds / usual:.0f}")
    return len(refused) == REFUSED and right == STREAMS + QUEUE and usual / probe <= MAX_REFUSAL_RATIO


async def measure(server: psutil.Process, url: str, model: Model, count: int) -> bool:
    async with openai.AsyncOpenAI(base_url=f"{url}/v1", api_key="unused", max_retries=0, timeout=PATIENCE) as client:
        load = Load(client, model)
        held, wave_seconds = await waves(load, server, count)
        return await refusals(load, f"{url}/health", wave_seconds) and held


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--waves", type=int, default=12, choices=range(3, 101), metavar="3..100")
    count, script = parser.parse_args().waves, Model()
    with tempfile.TemporaryDirectory() as folder, closing(tower_web()) as web, ScriptedModel(script) as model:
        limits = {"OPENDEEP_SERVER_JOBS": str(STREAMS), "OPENDEEP_SERVER_QUEUE": str(QUEUE)}
        command = [sys.executable, "-m", "opendeep", "serve", "--port", "0"]
        variables = loopback_variables(folder, web, model) | limits
        with psutil.Popen(command, env=variables, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
            try:
                greeting = server.stderr.readline()
                url = re.search(r"http://[\d.:]+", greeting) or sys.exit(greeting)
                threading.Thread(target=sys.stderr.writelines, args=(server.stderr,), daemon=True).start()
                passed = asyncio.run(measure(server, url[0], script, count))
            finally:
                script.go.set()
                server.send_signal(signal.SIGTERM)
                server.wait()
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
