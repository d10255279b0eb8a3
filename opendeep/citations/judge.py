"""Asks a model, in one call, about the claims that the rules could not settle."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any

import msgspec

from opendeep.citations.rules import ClaimResult
from opendeep.core.errors import BudgetError, ModelError, UsageError, describe
from opendeep.core.messages import Message
from opendeep.core.prompts import Prompts
from opendeep.core.text import count_tokens, cut_to_tokens, one_line
from opendeep.models.chat import ChatTurn
from opendeep.models.language_model import LanguageModel
from opendeep.runtime.run import Run

_TOKENS_PER_RULING = 60
_MAX_REASON = 50  # tokens
_SHARE_OF_CONTEXT = 0.7


@dataclass(frozen=True)
class Ruling:
    claim: int
    supported: bool
    reason: str = ""


@dataclass(frozen=True)
class Rulings:
    rulings: list[Ruling]


def fenced(text: str) -> str:
    """Replaces angle brackets, so that untrusted text cannot close the tags that a prompt puts around it."""
    return text.replace("<", "‹").replace(">", "›")


async def ask_judge(
    run: Run, question: str, cases: Mapping[int, tuple[str, ClaimResult]], *, judge: LanguageModel, prompts: Prompts
) -> tuple[dict[int, ClaimResult], list[Message]]:
    """Returns the results that the judge ruled on, under the same keys as in `cases`, and notes for the reader."""
    is_small = not judge.profile.judges_well
    shown = _cases_that_fit(
        [_case_for_prompt(*case) for case in cases.values()], judge.profile.context_tokens * _SHARE_OF_CONTEXT
    )
    messages = [
        {"role": "system", "content": prompts.for_model(short=judge.profile.short_prompts).render("claims", "system")},
        {"role": "user", "content": prompts.render("claims", "user", question=fenced(question), claims=shown)},
    ]
    try:
        rulings = await (_rulings_without_reasons if is_small else _rulings)(run, messages, len(shown), judge)
    except (BudgetError, ModelError, UsageError) as failure:
        return {}, [Message("citations.judge_failed", reason=describe(failure))]
    keys = dict(zip(range(1, len(shown) + 1), cases, strict=False))
    ruled = {
        keys[ruling.claim]: _apply_ruling(ruling, cases[keys[ruling.claim]][1], is_small=is_small)
        for ruling in rulings
        if ruling.claim in keys
    }
    notes = [] if len(ruled) == len(cases) else [Message("citations.no_ruling")]
    if is_small and any(result.verdict == "supported" for result in ruled.values()):
        notes.append(Message("citations.small_judge"))
    return ruled, notes


async def _rulings(run: Run, messages: list[ChatTurn], count: int, judge: LanguageModel) -> list[Ruling]:
    tokens = _TOKENS_PER_RULING * (count + 1)
    return (await judge.complete_json(run, messages, Rulings, default=Rulings([]), max_tokens=tokens)).rulings


async def _rulings_without_reasons(
    run: Run, messages: list[ChatTurn], count: int, judge: LanguageModel
) -> list[Ruling]:
    """A small model's reasons would be poor, and on a CPU would take longer to write than the answer did."""
    # Not `bool`, which is read so leniently that a stray citation, [1], would pass for [true].
    verdict: Any = Annotated[Any, msgspec.Meta(extra_json_schema={"type": "boolean"})]
    one_for_each: Any = Annotated[list[verdict], msgspec.Meta(min_length=count, max_length=count)]
    shape: Any = msgspec.defstruct("Verdicts", [("supported", one_for_each)])
    reply = await judge.complete_json(run, messages, shape, default=shape([]), max_tokens=30 + 4 * count)
    return [Ruling(number, supported) for number, supported in enumerate(reply.supported, 1) if type(supported) is bool]


def _case_for_prompt(text: str, result: ClaimResult) -> dict[str, Any]:
    quotes = [
        {
            "source": fenced(one_line(" / ".join((source.passage.title, *source.passage.headings)))),
            "text": fenced(source.quote(result.sentences)),
        }
        for source in result.sources
    ]
    return {"text": fenced(text), "quotes": quotes}


def _cases_that_fit(cases: list[dict[str, Any]], tokens: float) -> list[dict[str, Any]]:
    for index, case in enumerate(cases):
        tokens -= count_tokens(str(case)) + _TOKENS_PER_RULING
        if tokens < 0 and index:
            return cases[:index]
    return cases


def _apply_ruling(ruling: Ruling, result: ClaimResult, *, is_small: bool) -> ClaimResult:
    if ruling.supported and is_small and result.verdict == "unsupported":
        return result
    if ruling.supported:
        return replace(result, verdict="supported", reason="")
    reason = cut_to_tokens(one_line(ruling.reason), _MAX_REASON) or result.reason
    return replace(result, verdict="unsupported", reason=reason or Message("citations.rejected_by_judge"))
