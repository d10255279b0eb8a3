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
_cost_caps: dict[str, CostCap] = {}
_MACHINE_SETTINGS = ("home", "models_dir", "browser_path", "prompts_dir")
_CONNECT_SECONDS = 10
_connect: Any = distributed.Client  # which is only partly typed


def open_cost_cap(evaluation: str, dollars: float) -> None:
    _cost_caps[evaluation] = CostCap(dollars)


def drop_cost_cap(evaluation: str) -> None:
    _cost_caps.pop(evaluation, None)


def shared_limits(client: Any, evaluation: str, *, capped: bool) -> Limits:
    return Limits(
        cast(RateLimiter, _Remote(client, None)), cast(CostCap, _Remote(client, evaluation)) if capped else None
    )


@dataclass(frozen=True, slots=True)
class _Remote:
    """A proxy for the scheduler's rate limiter, or for an evaluation's cost cap. All their methods are coroutines."""

    client: Any
    evaluation: str | None

    def __getattr__(self, method: str) -> Any:
        return lambda *values: bridge.in_thread(self.client.run_on_scheduler, _call, self.evaluation, method, values)


async def _call(evaluation: str | None, method: str, values: tuple[object, ...]) -> object:
    return await getattr(_cost_caps[evaluation] if evaluation else _rate_limiter, method)(*values)


@dataclass(frozen=True, slots=True)
class _WorkerConfig:
    """What a worker needs to build its `EvalWorker`."""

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
        self._in_flight: set[object] = set()
        shared = (spec.name for spec in fields(settings) if not spec.metadata["secret"])
        values = {name: getattr(settings, name) for name in shared if name not in _MACHINE_SETTINGS}
        self._config = _WorkerConfig(secrets.token_hex(8), setup, values, capped=dollars is not None)
        with self._translating_errors():
            bridge.wait(_probe(address))
            self._client: Any = _connect(address, timeout=_CONNECT_SECONDS, set_as_default=False)
            if dollars is not None:
                self._client.run_on_scheduler(open_cost_cap, self._config.evaluation, dollars)
        self.limits = shared_limits(self._client, self._config.evaluation, capped=dollars is not None)

    async def get_ready(self) -> None:
        """Workers set themselves up at their first question, since one may join at any time."""
        with self._translating_errors():
            if not await bridge.in_thread(self._client.nthreads):
                self._announce(f"The scheduler at {self._address} has no workers yet: waiting for one.")

    async def answer(self, trial: Trial) -> Result:
        """If its worker is lost, Dask gives the question to another. Only one result ever comes back."""
        with self._translating_errors():
            try:
                return await bridge.in_thread(self._result_of, trial)
            except distributed.KilledWorker:
                cause = "Every worker that took this question was lost."
                return Result(question=trial.question, trial=trial.trial, status="error", notes=(cause,))

    def _result_of(self, trial: Trial) -> Result:
        future = self._client.submit(_answer_on_worker, self._config, trial, pure=False)
        self._in_flight.add(future)
        try:
            result: Result | OpenDeepError = future.result()
        except (CancelledError, asyncio.CancelledError):
            raise ConnectionError("it dropped the question") from None
        finally:
            self._in_flight.discard(future)
        if isinstance(result, OpenDeepError):
            raise result
        return result

    async def aclose(self) -> None:
        await bridge.in_thread(self._close)

    def _close(self) -> None:
        with suppress(Exception):  # a cluster that is gone has nothing left to tidy
            if self._client.status == "running":
                self._client.cancel(list(self._in_flight))
                self._client.run(_close_on_worker, self._config.evaluation, on_error="ignore")
                self._client.run_on_scheduler(drop_cost_cap, self._config.evaluation)
        self._client.close()

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except OpenDeepError:
            raise
        except Exception as problem:
            raise ServiceError(
                f"Cannot use the Dask scheduler at {self._address} ({describe(problem)}): check that it is running, "
                "and that it and its workers have this release of opendeep."
            ) from None


async def _probe(address: str) -> None:
    """Dask's client waits for ever on a port where something else listens."""
    dask: Any = distributed
    try:
        async with asyncio.timeout(_CONNECT_SECONDS):
            connection = await dask.comm.connect(address, **dask.Security().get_connection_args("client"))
    except TimeoutError:
        raise ConnectionError(f"no scheduler answered there within {_CONNECT_SECONDS} s") from None
    await connection.close()


# These are filled only in a worker's process.
_workers: dict[str, EvalWorker] = {}
_setting_up = threading.Lock()


def _answer_on_worker(config: _WorkerConfig, trial: Trial) -> Result | OpenDeepError:
    """An error is returned. Dask sends a raised one with its causes, and loses its type if one cannot be pickled."""
    try:
        with _setting_up:
            if config.evaluation not in _workers:
                _workers[config.evaluation] = _new_worker(config)
            worker = _workers[config.evaluation]
        return bridge.wait(worker.answer(trial))
    except OpenDeepError as error:
        return error


def _new_worker(config: _WorkerConfig) -> EvalWorker:
    settings = replace(Settings.load(), **config.settings)
    if prompt_hashes(settings) != config.setup.prompts:
        raise UsageError("A worker has other prompts: give it this release of opendeep and the same prompts_dir.")
    limits = shared_limits(distributed.get_client(), config.evaluation, capped=config.capped)
    worker = EvalWorker(config.setup, settings, limits)
    bridge.wait(worker.get_ready())
    return worker


async def _close_on_worker(evaluation: str) -> None:
    if worker := _workers.pop(evaluation, None):
        await bridge.relay(worker.aclose())
