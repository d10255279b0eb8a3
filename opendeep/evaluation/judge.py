"""A language model as the grader. What it says is a grade only if it can be read as one."""

import json
from typing import Annotated

import msgspec

from opendeep.citations.judge import fenced
from opendeep.citations.marks import without_marks
from opendeep.core.errors import BudgetError, ModelError
from opendeep.core.prompts import Prompts
from opendeep.core.text import one_line
from opendeep.core.usage import Budget
from opendeep.evaluation.datasets import Benchmark
from opendeep.evaluation.grading import GraderResult, is_three_way
from opendeep.evaluation.limits import CapReached
from opendeep.evaluation.manifest import GRADING_PROMPTS
from opendeep.evaluation.records import Result, Verdict, digest
from opendeep.models.chat import Message
from opendeep.models.language_model import LanguageModel
from opendeep.models.replies import parse_as, schema_of
from opendeep.runtime.run import Run

_GRADES: dict[str, Verdict] = {"correct": "correct", "incorrect": "incorrect", "not_attempted": "not_attempted"}
_TIME_LIMIT = Budget(seconds=300)
_REPLY_TOKENS = 400


class _ThreeWay(msgspec.Struct):
    reason: str
    grade: Annotated[str, msgspec.Meta(extra_json_schema={"enum": list(_GRADES)})]

    def __post_init__(self) -> None:
        self.grade = "_".join(self.grade.lower().split())
        if self.grade not in _GRADES:
            raise ValueError(f"the grade must be one of {', '.join(_GRADES)}")

    @property
    def verdict(self) -> Verdict:
        return _GRADES[self.grade]


class _TrueOrFalse(msgspec.Struct):
    reason: str
    correct: bool

    @property
    def verdict(self) -> Verdict:
        return "correct" if self.correct else "incorrect"


class Judge:
    def __init__(self, model: LanguageModel, benchmark: Benchmark, prompts: Prompts) -> None:
        self._model = model
        self._prompts = prompts
        three_way = is_three_way(benchmark)
        self._shape: type[_ThreeWay | _TrueOrFalse] = _ThreeWay if three_way else _TrueOrFalse
        rubric = prompts.render(GRADING_PROMPTS, benchmark.rubric)
        self._system = prompts.render(GRADING_PROMPTS, "system", rubric=rubric, three_way=three_way)
        self.name = f"{model.id} (prompt {digest([self._system, prompts.load(GRADING_PROMPTS)['user']])[:8]})"

    async def rule_on(self, result: Result) -> GraderResult:
        run = Run(budget=_TIME_LIMIT)
        try:
            verdict, reason = await self._ask(result, run)
        except (ModelError, BudgetError, CapReached) as failure:
            verdict, reason = "ungraded", str(failure)
        return GraderResult(verdict, one_line(reason), run.meter.spent.dollars)

    async def _ask(self, result: Result, run: Run) -> tuple[Verdict, str]:
        question, response = result.question, fenced(without_marks(result.answer))
        case = self._prompts.render(
            GRADING_PROMPTS, "user", question=question.text, answers=question.answers, response=response
        )
        messages: list[Message] = [{"role": "system", "content": self._system}, {"role": "user", "content": case}]
        schema = schema_of(self._shape)
        for _ in range(2):
            reply = await self._model.complete(
                run, messages, json_schema=schema, temperature=0, max_tokens=_REPLY_TOKENS
            )
            try:
                read = parse_as(reply.text, self._shape)
                return read.verdict, read.reason
            except ValueError as problem:
                again = self._prompts.render("model", "json_again", problem=str(problem), schema=json.dumps(schema))
            messages = [
                *messages,
                {"role": "assistant", "content": reply.text or "…"},
                {"role": "user", "content": again},
            ]
        return "ungraded", f"The judge's reply could not be read, twice: {reply.text[:200]}"
