"""One branch: an agent with a clean context looks into one question, and hands back findings."""

import json
from dataclasses import dataclass, field, replace

from opendeep.agents.answers import says_not_found
from opendeep.agents.history import Turn, facts, fenced
from opendeep.agents.loop import AGENTS
from opendeep.agents.sandbox.monty import CallError
from opendeep.agents.state import Inquiry
from opendeep.agents.stepping import Move, Stepped, UnusableReply
from opendeep.core.answers import Plan
from opendeep.core.errors import BudgetError, ModelError, StoppedError, StorageError, UsageError
from opendeep.core.evidence import Failure, Passage
from opendeep.core.text import counted, cut_to_tokens
from opendeep.core.usage import Usage
from opendeep.models.language_model import ContextTooLong
from opendeep.research import findings
from opendeep.research.budget import share
from opendeep.research.context import Desk
from opendeep.research.shared_search import BranchSearch
from opendeep.research.state import Finding
from opendeep.research.text import first_query, new_questions
from opendeep.runtime import bridge
from opendeep.runtime.run import Run

_FOR_STEPS = 0.75  # of the branch's budget; the rest is for saying what was found
_MOST_IDLE_STEPS = 2
_MOST_FOLLOW_UPS = 3
_FINDINGS_TOKENS = 1000


@dataclass(kw_only=True)
class Outcome:
    question: str
    findings: list[Finding] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    follow_ups: list[str] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)  # of sources and pages
    had_outage: bool = False
    ended_by: Exception | None = None  # the budget, or whatever failed


class Researcher:
    def __init__(self, desk: Desk, plan: Plan, question: str, run: Run, search: BranchSearch) -> None:
        self._desk, self._plan, self._run = desk, plan, run
        briefing = desk.prompt("briefing", plan, most=findings.MOST_FINDINGS, follow_ups=_MOST_FOLLOW_UPS)
        self._kit = replace(desk.kit, search=search, briefing=briefing)
        self._inquiry = Inquiry(question, run, self._kit)
        self._inquiry.allow_addresses_in(f"{desk.topic}\n{plan.brief}")
        self._outcome = Outcome(question=question)
        self._query = first_query(question, plan.title)
        self._found_nothing = False  # by the model's own word

    async def investigate(self) -> Outcome:
        """Only what would end every other branch too is raised."""
        outcome, inquiry = self._outcome, self._inquiry
        self._run.emit("branch", outcome.question, question=outcome.question)
        try:
            answer = await bridge.in_thread(self._look_into)
            await self._take(answer)
            if inquiry.ledger.passages() and not (outcome.findings or self._found_nothing or self._kit.short):
                await self._take(await self._ask_for_findings())
        except (UsageError, StoppedError, StorageError):
            raise
        except Exception as problem:
            outcome.ended_by = problem
        passages = inquiry.ledger.passages()
        # A small model gives one sentence, and if asked for more it makes them up. So the rest are quoted.
        if not self._found_nothing and (self._kit.short or not outcome.findings):
            quoted = await bridge.compute(findings.quoted, outcome.question, self._query, passages)
            outcome.findings = findings.distinct([*outcome.findings, *quoted])
        outcome.passages = [p for p in passages.values() if any(p.id in found.quotes for found in outcome.findings)]
        outcome.follow_ups = new_questions([*outcome.follow_ups, *inquiry.open_questions], self._desk.topic)
        del outcome.follow_ups[_MOST_FOLLOW_UPS:]
        outcome.failures, outcome.had_outage = inquiry.failures, inquiry.had_outage
        texts = [finding.text for finding in outcome.findings]
        self._run.emit("findings", counted(len(texts), "finding"), findings=texts, follow_ups=outcome.follow_ups)
        return outcome

    def _look_into(self) -> str:
        """The agent's answer, or "" if it did not get as far as one."""
        inquiry, kit = self._inquiry, self._kit
        inquiry.run = self._run.part("steps", share(self._run, "steps", _FOR_STEPS, keep_calls=1))
        agent = AGENTS[kit.settings.agent](inquiry, 0 if kit.short else None)
        turns, idle = agent.transcript.turns, 0
        try:
            turns.append(self._first_search())
            if self._run.meter.budget.model_calls == 1:
                raise BudgetError("The budget of model calls is used up.")
            while len(turns) <= self._desk.commission.steps and idle < _MOST_IDLE_STEPS:
                move, remark = self._step(agent)
                if move.answer:
                    return move.answer
                idle = 0 if move.result and all(move.result != turn.result for turn in turns) else idle + 1
                remark = remark or (kit.feedback("nothing_new" if move.result else "no_output") if idle else "")
                if len(turns) == self._desk.commission.steps - 1:
                    remark = f"{remark} {self._desk.prompt('last_step', None)}".strip()
                turns.append(Turn(said=move.said, result=move.result, remark=remark))
        except BudgetError as end:
            self._outcome.ended_by = end
        return ""

    def _first_search(self) -> Turn:
        """Every agent would begin with it, so it is made without a model call."""
        query = self._query
        try:
            result = self._inquiry.search([query])[0]
        except CallError as problem:
            result = str(problem)
        said = self._desk.prompt(f"first_{self._kit.settings.agent}", None, query=json.dumps(query, ensure_ascii=False))
        return Turn(said=said, result=result)

    def _step(self, agent: Stepped) -> tuple[Move, str]:
        """The move, and what the model is told of it."""
        self._inquiry.run.meter.charge(Usage(steps=1))
        while True:
            try:
                move, remark = agent.move(), ""
            except UnusableReply as reply:
                move = Move(said=cut_to_tokens(str(reply), 100) or "…", action="no usable reply")
                remark = self._kit.feedback("unusable_reply")
            except ContextTooLong:
                if not agent.transcript.tighten():
                    raise
                continue
            number = len(agent.transcript.turns)
            line = f"{number}. {cut_to_tokens(move.action, 40)}"
            self._run.emit("step", line, number=number, said=move.said, result=move.result)
            return move, remark

    async def _ask_for_findings(self) -> str:
        desk, inquiry = self._desk, self._inquiry
        room = desk.evidence_tokens(self._run.meter.budget)
        best = sorted(inquiry.ledger.passages().items(), key=lambda entry: -entry[1].score)
        task = desk.prompt(
            "findings",
            self._plan,
            question=inquiry.question,
            evidence=fenced(facts(best, room, each=room // 3)),
            computed=cut_to_tokens("\n".join(inquiry.computed[-10:]), 150),
            most=findings.MOST_FINDINGS,
            follow_ups=_MOST_FOLLOW_UPS,
        )
        reply = await desk.ask(self._run, task, _FINDINGS_TOKENS)
        return reply.text.rpartition("\n")[0] or reply.text if reply.cut_off else reply.text

    async def _take(self, answer: str) -> None:
        """By rule only: the judge reads the claims once they stand in the report."""
        outcome, inquiry = self._outcome, self._inquiry
        text, questions = findings.statements_and_questions(answer)
        outcome.follow_ups += questions
        if says_not_found(text):
            self._found_nothing = True
            return
        checked = await self._desk.check(self._run, text, inquiry.ledger.passages(), inquiry.computed, with_judge=False)
        if self._kit.short:  # what it words freely is mostly from its memory
            checked = replace(checked, claims=tuple(claim for claim in checked.claims if claim.verdict != "unchecked"))
        more = findings.from_claims(outcome.question, checked, inquiry.computed)
        outcome.findings = findings.distinct([*outcome.findings, *more])[: findings.MOST_FINDINGS]


def is_provider_failure(outcome: Outcome) -> bool:
    return isinstance(outcome.ended_by, ModelError) and not isinstance(outcome.ended_by, ContextTooLong)
