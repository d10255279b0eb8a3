"""One agent's way from a question to an answer: its steps, within the budget and watched for loops."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace

from opendeep.agents.answers import no_answer
from opendeep.agents.code import ChainOfCodeAgent
from opendeep.agents.deps import AgentDeps
from opendeep.agents.history import Turn
from opendeep.agents.react import ReactAgent
from opendeep.agents.self_consistency import chain_tokens, self_consistency
from opendeep.agents.state import AgentState
from opendeep.agents.stepping import Stepped, StepResult, UnusableReply
from opendeep.agents.validator import AnswerValidator, Objection
from opendeep.core.answers import Answer
from opendeep.core.errors import BudgetError, StoppedError, describe
from opendeep.core.text import cut_to_tokens
from opendeep.core.usage import Budget, Usage
from opendeep.models.language_model import ContextTooLong
from opendeep.runtime import bridge
from opendeep.runtime.run import Run

AGENTS: dict[str, Callable[[AgentState, float | None], Stepped]] = {"code": ChainOfCodeAgent, "react": ReactAgent}

_RESERVE = 0.2  # the share of seconds and dollars that is kept for answering from what has been found
_MAX_IDLE_STEPS = 4  # in a row that bring nothing new
_MAX_STEPS_WITHOUT_EVIDENCE = 10  # in a row that bring new output, but no new passage


class AgentLoop:
    def __init__(
        self,
        question: str,
        run: Run,
        deps: AgentDeps,
        *,
        agent: str,
        temperature: float | None,
        history: Sequence[Answer],
    ) -> None:
        self._run = run
        self._state = AgentState(question, run, deps, history)
        self._validator = AnswerValidator(self._state, run)
        self._progress = _Progress(self._state)
        self._kind = AGENTS[agent]
        self._temperature = temperature
        self._abandoned = threading.Event()

    async def answer(self) -> Answer:
        try:
            return await bridge.in_thread(self._work)
        finally:
            self._abandoned.set()  # if the caller was cancelled, the thread must not spend on

    def _work(self) -> Answer:
        self._state.run = self._short_of_the_reserve()
        agent = self._kind(self._state, self._temperature)
        try:
            while not self._progress.is_stuck:
                if self._abandoned.is_set():
                    raise StoppedError("The run was stopped.")
                if answer := self._step(agent):
                    return answer
            stop_reason, why = "stuck", "The agent was stopped because its steps brought nothing new."
        except BudgetError as end:
            stop_reason, why = "budget", describe(end)
        self._run.emit("note", why)
        closed = self._run.wait(self_consistency(self._state, agent.transcript.turns, self._run, stop_reason))
        if not closed and self._validator.draft:
            closed = replace(self._validator.draft, stop_reason=stop_reason)
        answer = closed or no_answer(self._state, stop_reason)
        return replace(answer, notes=(*answer.notes, why))

    def _short_of_the_reserve(self) -> Run:
        """The steps get a smaller budget than the run has, so that there is some left when theirs ends."""
        left = self._run.meter.left

        def limits() -> Budget:
            tokens, dollars = left("tokens"), left("dollars")
            reserve = min(2 * chain_tokens(self._state), 0.4 * (tokens or 0))
            return Budget(tokens=max(1, int(tokens - reserve)) if tokens else None, dollars=_less_reserve(dollars))

        budget = replace(self._run.decide("reserve", limits, Budget), seconds=_less_reserve(left("seconds")))
        steps = self._run.child("steps", budget)
        steps.branch = self._run.branch
        return steps

    def _step(self, agent: Stepped) -> Answer | None:
        deps, before = self._state.deps, self._run.meter.spent
        self._state.run.meter.charge(Usage(steps=1))
        try:
            move, remark = _move_that_fits(agent, self._run), ""
        except UnusableReply as reply:
            move = StepResult(said=cut_to_tokens(str(reply), 100) or "…", action="no usable reply")
            remark = deps.feedback("unusable_reply")
        verdict = self._run.wait(self._validator.consider(move.answer)) if move.answer else None
        number, usage = len(agent.transcript.turns) + 1, _since(before, self._run.meter.spent)
        line = f"{number}. {cut_to_tokens(move.action, 40)} ({usage.tokens:,} tokens, {usage.seconds:.1f} s)"
        self._run.emit("step", line, number=number, said=move.said, result=move.result, usage=usage)
        if isinstance(verdict, Answer):
            return verdict
        is_new = self._progress.note(move)
        if isinstance(verdict, Objection):
            remark = verdict.reason
        elif not remark and not move.result:
            remark = deps.feedback("no_output")
        elif not remark and not is_new:
            remark = deps.feedback("nothing_new")
        agent.transcript.add(Turn(said=move.said, result=move.result, remark=remark))
        return None


class _Progress:
    """Counts the steps since the agent last learnt something."""

    def __init__(self, state: AgentState) -> None:
        self._state = state
        self._results: set[str] = {""}
        self._passages = 0
        self._idle = 0
        self._without_evidence = 0

    @property
    def is_stuck(self) -> bool:
        return self._idle >= _MAX_IDLE_STEPS or self._without_evidence >= _MAX_STEPS_WITHOUT_EVIDENCE

    def note(self, move: StepResult) -> bool:
        """Whether the step brought anything new."""
        passages = len(self._state.registry.passages())
        found = passages > self._passages
        is_new = found or move.result not in self._results
        self._passages = passages
        self._results.add(move.result)
        self._idle = 0 if is_new else self._idle + 1
        self._without_evidence = 0 if found else self._without_evidence + 1
        return is_new


def _move_that_fits(agent: Stepped, run: Run) -> StepResult:
    while True:
        try:
            return agent.move()
        except ContextTooLong:
            if not agent.transcript.tighten():
                raise
            run.emit("note", "The model refused the prompt as too long, so earlier results were shortened.")


def _less_reserve(amount: float | None) -> float | None:
    return amount * (1 - _RESERVE) if amount and amount > 0 else None


def _since(before: Usage, now: Usage) -> Usage:
    earlier = asdict(before)
    return replace(now, **{name: value - earlier[name] for name, value in asdict(now).items() if value is not None})
