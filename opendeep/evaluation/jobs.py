"""The two jobs: running an evaluation, and grading one again. Both end by writing its reports."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from msgspec.structs import replace

from opendeep.core.agent_registry import SEARCH_ALONE
from opendeep.core.errors import UsageError, missing_extra
from opendeep.core.prompts import Prompts
from opendeep.core.settings import Settings
from opendeep.evaluation.folder import Folder
from opendeep.evaluation.grading import (
    MATCH_GRADERS,
    NO_GRADER,
    EvidenceGrader,
    Grader,
    Judge,
    MatchGrader,
    NoGrader,
    RuleGrader,
    grade,
)
from opendeep.evaluation.limits import CostCap, LimitedModels, Limits
from opendeep.evaluation.manifest import Manifest
from opendeep.evaluation.plan import EvalPlan, manifest_for
from opendeep.evaluation.records import Grade, Result
from opendeep.evaluation.report.files import write_reports
from opendeep.evaluation.scheduler import OUTAGE_STATUSES, EvalProgress, Scheduler
from opendeep.evaluation.statistics import EvalSummary
from opendeep.evaluation.worker import EvalWorker
from opendeep.models.profile import is_local
from opendeep.net.rate_limiter import RateLimiter
from opendeep.runtime import bridge

if TYPE_CHECKING:
    from opendeep.evaluation.cluster import Cluster

DEFAULT_WORKERS = 8


@dataclass(frozen=True, kw_only=True, slots=True)
class EvalOptions:
    """How the work is done. None of it changes an answer, so it may differ each time a run goes on."""

    grader: str | None = None  # as --grader names it; unset: the judge, if a model is named
    workers: int | None = None
    scheduler: str | None = None
    max_dollars: float | None = None
    retry_failed: bool = False
    on_progress: Callable[[EvalProgress], object] = lambda _: None
    announce: Callable[[str], object] = lambda _: None


def evaluate(plan: EvalPlan, settings: Settings, folder: Folder, options: EvalOptions) -> tuple[EvalSummary, str]:
    """The scores so far, and why the run stopped early, or "" if it did not."""
    settings = plan.settings_from(settings)
    if not plan.dataset.questions[0].answers and options.grader != NO_GRADER:
        raise UsageError(
            "The questions have no answers: name a column `answer`, or only run them with `--grader none`."
        )
    with folder.claimed():
        manifest = manifest_for(plan, settings, folder)  # which refuses other settings before anything is dropped
        if options.retry_failed:
            folder.drop_results(OUTAGE_STATUSES)
            manifest = manifest_for(plan, settings, folder)
        stopped = asyncio.run(_answer_and_grade(plan, manifest, settings, folder, options))
        return write_reports(folder), stopped


def regrade(settings: Settings, folder: Folder, options: EvalOptions) -> EvalSummary:
    folder.manifest()  # a mistyped folder is not created
    if options.grader != NO_GRADER and not all(result.question.answers for result in folder.brief_results()):
        raise UsageError(f"The questions of {folder.path} have no answers to grade by.")
    with folder.claimed():
        asyncio.run(_grade_only(folder.manifest(), settings, folder, options))
        return write_reports(folder)


async def _answer_and_grade(
    plan: EvalPlan, manifest: Manifest, settings: Settings, folder: Folder, options: EvalOptions
) -> str:
    pool = _workers(plan, manifest, settings, folder, options)
    try:
        await bridge.relay(pool.get_ready())
        planned = manifest.questions * manifest.trials
        async with _scheduler(manifest, settings, folder, options, pool.limits, planned) as scheduler:
            return await scheduler.answer_all(plan.all_trials(), lambda trial: bridge.relay(pool.answer(trial)))
    finally:
        await bridge.relay(pool.aclose())


async def _grade_only(manifest: Manifest, settings: Settings, folder: Folder, options: EvalOptions) -> None:
    limits = _local_limits(_dollars_left(manifest, folder, options))
    async with _scheduler(manifest, settings, folder, options, limits, sum(1 for _ in folder.brief_results())):
        pass


@asynccontextmanager
async def _scheduler(
    manifest: Manifest, settings: Settings, folder: Folder, options: EvalOptions, limits: Limits, planned: int
) -> AsyncIterator[Scheduler]:
    """A scheduler that has graded what the folder holds."""
    async with AsyncExitStack() as ending:
        models = LimitedModels(settings, limits)
        ending.push_async_callback(lambda: bridge.relay(models.aclose()))
        grader = await bridge.relay(_grader(manifest, settings, models, options))
        manifest = replace(manifest, grader=grader.name)
        folder.save_manifest(manifest)
        if limits.cost_cap:
            await ending.enter_async_context(_recording_spending(limits.cost_cap, folder))

        async def graded(result: Result) -> Grade:
            return await bridge.relay(grade(result, grader, manifest.benchmark, searched=manifest.setup.searches))

        workers = options.workers or _default_workers(settings)
        scheduler = Scheduler(folder, graded, workers, EvalProgress(planned), options.on_progress)
        await scheduler.grade_stored(grader.name)
        yield scheduler


async def _grader(manifest: Manifest, settings: Settings, models: LimitedModels, options: EvalOptions) -> Grader:
    if options.grader == NO_GRADER:
        return NoGrader()
    if manifest.setup.agent == SEARCH_ALONE:
        if options.grader not in (None, "rules"):
            raise UsageError("`--agent search` gives no answer for a judge to grade: leave out --grader.")
        return EvidenceGrader()
    if options.grader in MATCH_GRADERS:
        return MatchGrader(options.grader)
    if options.grader == "rules" or not (options.grader or models.judge):
        return RuleGrader()
    if not models.judge:
        raise UsageError("The judge needs a model: name one with --judge-model, or use `--grader rules`.")
    if options.max_dollars:
        await models.judge.require_price()
    await models.judge.check()
    return Judge(models.judge, manifest.benchmark, Prompts(settings.prompts_dir))


def _workers(
    plan: EvalPlan, manifest: Manifest, settings: Settings, folder: Folder, options: EvalOptions
) -> "EvalWorker | Cluster":
    dollars = _dollars_left(manifest, folder, options)
    if not options.scheduler:
        return EvalWorker(manifest.setup, settings, _local_limits(dollars), plan.system)
    if plan.system:
        raise UsageError("An external system is asked from this process: leave out --scheduler.")
    try:
        from opendeep.evaluation.cluster import Cluster
    except ModuleNotFoundError:
        raise missing_extra("cluster", "--scheduler") from None
    return Cluster(options.scheduler, manifest.setup, settings, dollars, options.announce)


def _local_limits(dollars: float | None) -> Limits:
    return Limits(RateLimiter(), None if dollars is None else CostCap(dollars))


def _default_workers(settings: Settings) -> int:
    """A model in this process takes one request at a time, and questions would spend their time limit in its queue."""
    return 1 if is_local(settings.reasoning_model or settings.model or "") else DEFAULT_WORKERS


def _dollars_left(manifest: Manifest, folder: Folder, options: EvalOptions) -> float | None:
    if options.max_dollars is None:
        return None
    return options.max_dollars - folder.recorded_dollars() - manifest.abandoned_dollars


@asynccontextmanager
async def _recording_spending(cost_cap: CostCap, folder: Folder) -> AsyncIterator[None]:
    """The cap grants a call only once this has written its cost, so a kill cannot make the cap forget it."""
    before = folder.recorded_dollars() + folder.manifest().abandoned_dollars
    job = asyncio.current_task()
    assert job

    async def record() -> None:
        recorded = 0
        while True:
            change, taken = await bridge.relay(cost_cap.next_change(recorded))
            if change > recorded:
                folder.record_spending(before + taken)
            recorded = change

    recording = asyncio.create_task(record())
    recording.add_done_callback(lambda _: recording.cancelled() or job.cancel())
    try:
        yield
    finally:
        if not recording.cancel():
            recording.result()  # its failure is what ended the job
        folder.record_spending(before + await bridge.relay(cost_cap.taken()))
        folder.settle_spending()
