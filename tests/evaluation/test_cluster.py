"""A real Dask scheduler and two workers, each a process on loopback."""

import json
import os
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from tests.evaluation.quiz import from_memory, from_search, lines, numbered_towers, question_about, write_quiz
from tests.evaluation.test_limits import PRICED, REPLY_DOLLARS, priced
from tests.support.model import completion
from tests.support.web import json_reply, searxng_reply

distributed = pytest.importorskip("distributed", reason="the `cluster` extra is not installed")

ON_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
THREADS = 2


@contextmanager
def dask(program, *words, **variables):
    command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *words, *ON_LOOPBACK]
    with subprocess.Popen(command, env=os.environ | variables) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, refused_hosts_log):
    """Its address and its workers. Each has a key of its own, by which a server can tell them apart."""
    folder = tmp_path_factory.mktemp("cluster")
    announced = folder / "scheduler.json"
    with ExitStack() as running, pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)  # where no `.env` lies
        running.enter_context(dask("scheduler", "--port", "0", "--scheduler-file", announced))
        options = ("--scheduler-file", announced, "--no-nanny", "--nthreads", str(THREADS), "--local-directory", folder)
        workers = [
            running.enter_context(
                dask("worker", *options, OPENDEEP_HOME=str(folder), SEARXNG_API_KEY=key, OPENDEEP_API_KEY=key)
            )
            for key in ("key-of-worker-1", "key-of-worker-2")
        ]
        with distributed.Client(scheduler_file=str(announced), set_as_default=False, timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            address = client.scheduler.address
        yield address, workers


def keys_in(requests):
    return {value.split()[-1] for request in requests for value in request.headers.values() if "key-" in value}


@pytest.mark.slow
def test_workers_share_a_services_rate_limit_and_use_their_own_keys(cluster, web, opendeep, monkeypatch):
    monkeypatch.setenv("SEARXNG_API_KEY", "key-of-the-client")
    write_quiz("many.csv", numbered_towers(3 * THREADS))
    all_there, lock, times = threading.Barrier(2 * THREADS), threading.Lock(), []

    def search(_):
        """Once every thread has asked, one is told to wait. The others get their answers while that holds."""
        with lock:
            times.append(time.monotonic())
            place = len(times)
        if place <= all_there.parties and all_there.wait(120) == 0:
            times[0] = time.monotonic()
            return json_reply({}, 429, {"Retry-After": "3"})
        web.closing.wait(1.5 if place <= all_there.parties else 0)
        return searxng_reply([])

    web.routes["/search"] = search
    flags = ["--agent", "search", "--scheduler", cluster[0], "--set", "search_seconds=200"]
    assert opendeep("eval", "many.csv", *flags, "--workers", str(2 * THREADS)).code == 0
    assert keys_in(web.requests) == {"key-of-worker-1", "key-of-worker-2"}
    assert min(times[all_there.parties :]) - times[0] >= 3


@pytest.mark.slow
def test_workers_share_the_dollar_cap(cluster, web, use_model, opendeep):
    write_quiz("many.csv", numbered_towers(20))
    model = use_model(priced(from_memory))
    flags = ["--agent", "none", *PRICED, "--max-dollars", "0.06", "--scheduler", cluster[0]]
    assert "dollar cap is reached" in opendeep("eval", "many.csv", *flags, "--out", "run").err
    assert Path("run/report.html").exists()
    assert 0.03 < len(model.requests) * REPLY_DOLLARS <= 0.06


def test_a_question_that_the_cap_cuts_short_on_a_worker_ends_the_run_with_a_report(
    cluster, web, use_model, opendeep, quiz
):
    use_model(lambda request: completion(request, from_search(request), usage=(1, request["max_tokens"])))
    flags = [*PRICED, "--limit", "1", "--max-dollars", "0.035", "--scheduler", cluster[0], "--out", "run"]
    assert "dollar cap is reached" in opendeep("eval", quiz, *flags).err
    assert Path("run/report.html").exists()


def test_each_question_has_exactly_one_result_when_a_worker_is_killed(cluster, web, opendeep):
    """This comes last, since it leaves one worker."""
    address, workers = cluster
    towers = numbered_towers(16)
    write_quiz("many.csv", towers)

    def search(request):
        if keys_in([request]) == {"key-of-worker-1"} and len(web.requests) > 2 * THREADS:
            workers[0].kill()
            workers[0].wait()
        return searxng_reply([])

    web.routes["/search"] = search
    printed = opendeep("eval", "many.csv", "--agent", "search", "--scheduler", address, "--out", "run", "--json")
    assert (printed.code, json.loads(printed.out)["verdicts"]["failed"]) == (0, 0)
    assert workers[0].poll() is not None
    assert sorted(result["question"]["id"] for result in lines(Path("run/results.jsonl"))) == sorted(towers)
    asked = Counter(request.query["q"] for request in web.requests)
    assert set(asked) == set(map(question_about, towers))
    assert max(asked.values()) == 2  # what the lost worker had begun was done again


def test_a_bad_scheduler_address_is_named(web, opendeep, quiz):
    printed = opendeep("eval", quiz, "--agent", "search", "--scheduler", "smoke://127.0.0.1:9")
    assert (printed.code, "Cannot use the Dask scheduler at smoke://127.0.0.1:9" in printed.err) == (1, True)
