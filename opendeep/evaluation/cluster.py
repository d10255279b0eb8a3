"""Answers questions on the workers of a Dask cluster. No key is sent there: each worker uses its own."""

import asyncio
import secrets
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields, replace
from typing import Any, cast

import distributed

from opendeep.core.errors import OpenDeepError, ServiceError, UsageError, describe
from opendeep.core.settings import Settings
from opendeep.evaluation.limits import CostCap, Limits
from opendeep.evaluation.manifest import Setup, prompt_hashes
from opendeep.evaluation.records import Result, Trial
from opendeep.evaluation.worker import EvalWorker
from opendeep.net.rate_limiter import RateLimiter
from opendeep.runtime import bridge

# These are filled only in the scheduler's process.
_rate_limiter = RateLimiter()  # one for all evaluations, since they ask the same providers
_purses: dict[str, CostCap] = {}
_OF_EACH_MACHINE = ("home", "models_dir", "browser_path", "prompts_dir")
_CONNECT_SECONDS = 10
_connect: Any = distributed.Client  # which is only partly typed


def open_cost_cap(evaluation: str, dollars: float) -> None:
    _purses[evaluation] = CostCap(dollars)


def drop_cost_cap(evaluation: str) -> None:
    _purses.pop(evaluation, None)


def shared_limits(client: Any, evaluation: str, *, capped: bool) -> Limits:
    return Limits(
        cast(RateLimiter, _Remote(client, None)), cast(CostCap, _Remote(client, evaluation)) if capped else None
    )


@dataclass(frozen=True, slots=True)
class _Remote:
    """Stands in for the scheduler's pacing, or for an evaluation's purse. All their methods are coroutines."""

    client: Any
    evaluation: str | None

    def __getattr__(self, method: str) -> Any:
        return lambda *values: bridge.in_thread(self.client.run_on_scheduler, _call, self.evaluation, method, values)


async def _call(evaluation: str | None, method: str, values: tuple[object, ...]) -> object:
    return await getattr(_purses[evaluation] if evaluation else _rate_limiter, method)(*values)


@dataclass(frozen=True, slots=True)
class _Order:
    """What a worker needs to set up its station."""

    evaluation: str
    setup: Setup
    settings: dict[str, Any]
    capped: bool


class Cluster:
    def __init__(
        self, address: str, setup: Setup, settings: Settings, dollars: float | None, announce: Callable[[str], object]
    ) -> None:
        self._address = address
        self._announce = announce
        self._under_way: set[object] = set()
        shared = (spec.name for spec in fields(settings) if not spec.metadata["secret"])
        values = {name: getattr(settings, name) for name in shared if name not in _OF_EACH_MACHINE}
        self._order = _Order(secrets.token_hex(8), setup, values, capped=dollars is not None)
        with self._naming_failures():
            bridge.wait(_greet(address))
            self._client: Any = _connect(address, timeout=_CONNECT_SECONDS, set_as_default=False)
            if dollars is not None:
                self._client.run_on_scheduler(open_cost_cap, self._order.evaluation, dollars)
        self.limits = shared_limits(self._client, self._order.evaluation, capped=dollars is not None)

    async def get_ready(self) -> None:
        """Workers set themselves up at their first question, since one may join at any time."""
        with self._naming_failures():
            if not await bridge.in_thread(self._client.nthreads):
                self._announce(f"The scheduler at {self._address} has no workers yet: waiting for one.")

    async def answer(self, trial: Trial) -> Result:
        """If its worker is lost, Dask gives the question to another. Only one result ever comes back."""
        with self._naming_failures():
            try:
                return await bridge.in_thread(self._result_of, trial)
            except distributed.KilledWorker:
                cause = "Every worker that took this question was lost."
                return Result(question=trial.question, trial=trial.trial, status="error", notes=(cause,))

    def _result_of(self, trial: Trial) -> Result:
        future = self._client.submit(_answer_on_worker, self._order, trial, pure=False)
        self._under_way.add(future)
        try:
            result: Result = future.result()
        except (CancelledError, asyncio.CancelledError):
            raise ConnectionError("it dropped the question") from None
        finally:
            self._under_way.discard(future)
        return result

    async def aclose(self) -> None:
        await bridge.in_thread(self._close)

    def _close(self) -> None:
        with suppress(Exception):  # a cluster that is gone has nothing left to tidy
            if self._client.status == "running":
                self._client.cancel(list(self._under_way))
                self._client.run(_close_on_worker, self._order.evaluation, on_error="ignore")
                self._client.run_on_scheduler(drop_cost_cap, self._order.evaluation)
        self._client.close()

    @contextmanager
    def _naming_failures(self) -> Iterator[None]:
        try:
            yield
        except OpenDeepError:
            raise
        except Exception as problem:
            raise ServiceError(
                f"Cannot use the Dask scheduler at {self._address} ({describe(problem)}): check that it is running, "
                "and that it and its workers have this release of opendeep."
            ) from None


async def _greet(address: str) -> None:
    """Dask's client waits for ever on a port where something else listens."""
    dask: Any = distributed
    try:
        async with asyncio.timeout(_CONNECT_SECONDS):
            connection = await dask.comm.connect(address, **dask.Security().get_connection_args("client"))
    except TimeoutError:
        raise ConnectionError(f"no scheduler answered there within {_CONNECT_SECONDS} s") from None
    await connection.close()


# These are filled only in a worker's process.
_stations: dict[str, EvalWorker] = {}
_setting_up = threading.Lock()


def _answer_on_worker(order: _Order, trial: Trial) -> Result:
    with _setting_up:
        if order.evaluation not in _stations:
            _stations[order.evaluation] = _new_worker(order)
        worker = _stations[order.evaluation]
    return bridge.wait(worker.answer(trial))


def _new_worker(order: _Order) -> EvalWorker:
    settings = replace(Settings.load(), **order.settings)
    if prompt_hashes(settings) != order.setup.prompts:
        raise UsageError("A worker has other prompts: give it this release of opendeep and the same prompts_dir.")
    limits = shared_limits(distributed.get_client(), order.evaluation, capped=order.capped)
    worker = EvalWorker(order.setup, settings, limits)
    bridge.wait(worker.get_ready())
    return worker


async def _close_on_worker(evaluation: str) -> None:
    if worker := _stations.pop(evaluation, None):
        await bridge.relay(worker.aclose())
