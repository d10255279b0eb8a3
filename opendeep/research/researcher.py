"""One branch: an agent with a clean context looks into one question, and hands back findings."""

import json
from dataclasses import dataclass, field, replace

from opendeep.agents.answers import says_not_found
from opendeep.agents.history import Turn, facts, fenced
from opendeep.agents.loop import AGENTS
from opendeep.agents.sandbox.monty import CallError
from opendeep.agents.state import AgentState
from opendeep.agents.stepping import Stepped, StepResult, UnusableReply
from opendeep.core.answers import Plan
from opendeep.core.errors import BudgetError, ModelError, StoppedError, StorageError, UsageError, out_of_budget
from opendeep.core.evidence import Failure, Passage
from opendeep.core.text import counted, cut_to_tokens
from opendeep.core.usage import Usage
from opendeep.models.language_model import ContextTooLong
from opendeep.research import findings
from opendeep.research.budget import share
from opendeep.research.context import ResearchContext
from opendeep.research.shared_search import BranchSearch
from opendeep.research.state import Finding
from opendeep.research.text import first_query, new_questions
from opendeep.runtime import bridge
from opendeep.runtime.run import Run

_FOR_STEPS = 0.75  # of the branch's budget; the rest is for saying what was found
_MAX_IDLE_STEPS = 2
_MAX_FOLLOW_UPS = 3
_FINDINGS_TOKENS = 1000


@dataclass(kw_only=True)
class ResearcherResult:
    question: str
    findings: list[Finding] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    follow_ups: list[str] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)  # of sources and pages
    had_outage: bool = False
    ended_by: Exception | None = None  # the budget, or whatever failed


class Researcher:
    def __init__(self, context: ResearchContext, plan: Plan, question: str, run: Run, search: BranchSearch) -> None:
        self._context, self._plan, self._run = context, plan, run
        briefing = context.prompt("briefing", plan, most=findings.MAX_FINDINGS, follow_ups=_MAX_FOLLOW_UPS)
        self._deps = replace(context.deps, search=search, briefing=briefing)
        self._state = AgentState(question, run, self._deps)
        self._state.allow_addresses_in(f"{context.topic}\n{plan.brief}")
        self._outcome = ResearcherResult(question=question)
        self._query = first_query(question, plan.title)
        self._found_nothing = False  # by the model's own word

    async def investigate(self) -> ResearcherResult:
        """Only what would end every other branch too is raised."""
        outcome, state = self._outcome, self._state
        self._run.emit("branch", outcome.question, question=outcome.question)
        try:
            answer = await bridge.in_thread(self._look_into)
            await self._take(answer)
            if state.registry.passages() and not (outcome.findings or self._found_nothing or self._deps.short):
                await self._take(await self._ask_for_findings())
        except (UsageError, StoppedError, StorageError):
            raise
        except Exception as problem:
            outcome.ended_by = problem
        passages = state.registry.passages()
        # A small model gives one sentence, and if asked for more it makes them up. So the rest are quoted.
        if not self._found_nothing and (self._deps.short or not outcome.findings):
            quoted = await bridge.compute(findings.quoted, outcome.question, self._query, passages)
            outcome.findings = findings.distinct([*outcome.findings, *quoted])
        outcome.passages = [p for p in passages.values() if any(p.id in found.quotes for found in outcome.findings)]
        outcome.follow_ups = new_questions([*outcome.follow_ups, *state.open_questions], self._context.topic)
        del outcome.follow_ups[_MAX_FOLLOW_UPS:]
        outcome.failures, outcome.had_outage = state.failures, state.had_outage
        texts = [finding.text for finding in outcome.findings]
        self._run.emit("findings", counted(len(texts), "finding"), findings=texts, follow_ups=outcome.follow_ups)
        return outcome

    def _look_into(self) -> str:
        """The agent's answer, or "" if it did not get as far as one."""
        state, deps = self._state, self._deps
        state.run = self._run.part("steps", share(self._run, "steps", _FOR_STEPS, keep_calls=1))
        agent = AGENTS[deps.settings.agent](state, 0 if deps.short else None)
        turns, idle = agent.transcript.turns, 0
        try:
            turns.append(self._first_search())
            if self._run.meter.budget.model_calls == 1:
                raise out_of_budget("model_calls")
            while len(turns) <= self._context.request.steps and idle < _MAX_IDLE_STEPS:
                move, remark = self._step(agent)
                if move.answer:
                    return move.answer
                idle = 0 if move.result and all(move.result != turn.result for turn in turns) else idle + 1
                remark = remark or (deps.feedback("nothing_new" if move.result else "no_output") if idle else "")
                if len(turns) == self._context.request.steps - 1:
                    remark = f"{remark} {self._context.prompt('last_step', None)}".strip()
                turns.append(Turn(said=move.said, result=move.result, remark=remark))
        except BudgetError as end:
            self._outcome.ended_by = end
        return ""

    def _first_search(self) -> Turn:
        """Every agent would begin with it, so it is made without a model call."""
        query = self._query
        try:
            result = self._state.search([query])[0]
        except CallError as problem:
            result = str(problem)
        said = self._context.prompt(
            f"first_{self._deps.settings.agent}", None, query=json.dumps(query, ensure_ascii=False)
        )
        return Turn(said=said, result=result)

    def _step(self, agent: Stepped) -> tuple[StepResult, str]:
        """The move, and what the model is told of it."""
        self._state.run.meter.charge(Usage(steps=1))
        while True:
            try:
                move, remark = agent.move(), ""
            except UnusableReply as reply:
                move = StepResult(said=cut_to_tokens(str(reply), 100) or "…", action="no usable reply")
                remark = self._deps.feedback("unusable_reply")
            except ContextTooLong:
                if not agent.transcript.tighten():
                    raise
                continue
            number = len(agent.transcript.turns)
            line = f"{number}. {cut_to_tokens(move.action, 40)}"
            self._run.emit("step", line, number=number, said=move.said, result=move.result)
            return move, remark

    async def _ask_for_findings(self) -> str:
        context, state = self._context, self._state
        room = context.evidence_tokens(self._run.meter.budget)
        best = sorted(state.registry.passages().items(), key=lambda entry: -entry[1].score)
        task = context.prompt(
            "findings",
            self._plan,
            question=state.question,
            evidence=fenced(facts(best, room, each=room // 3)),
            computed=cut_to_tokens("\n".join(state.computed[-10:]), 150),
            most=findings.MAX_FINDINGS,
            follow_ups=_MAX_FOLLOW_UPS,
        )
        reply = await context.ask(self._run, task, _FINDINGS_TOKENS)
        return reply.text.rpartition("\n")[0] or reply.text if reply.cut_off else reply.text

    async def _take(self, answer: str) -> None:
        """By rule only: the judge reads the claims once they stand in the report."""
        outcome, state = self._outcome, self._state
        text, questions = findings.statements_and_questions(answer)
        outcome.follow_ups += questions
        if says_not_found(text):
            self._found_nothing = True
            return
        checked = await self._context.check(
            self._run, text, state.registry.passages(), state.computed, with_judge=False
        )
        if self._deps.short:  # what it words freely is mostly from its memory
            checked = replace(checked, claims=tuple(claim for claim in checked.claims if claim.verdict != "unchecked"))
        more = findings.from_claims(outcome.question, checked, state.computed)
        outcome.findings = findings.distinct([*outcome.findings, *more])[: findings.MAX_FINDINGS]


def is_provider_failure(outcome: ResearcherResult) -> bool:
    return isinstance(outcome.ended_by, ModelError) and not isinstance(outcome.ended_by, ContextTooLong)
