"""Asks a model, in one call, about the claims that the rules could not settle."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any

import msgspec

from opendeep.citations.rules import RuleResult
from opendeep.core.errors import BudgetError, ModelError, UsageError
from opendeep.core.prompts import Prompts
from opendeep.core.text import count_tokens, cut_to_tokens, one_line
from opendeep.models.chat import Message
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
    """Text that cannot close the tags that a prompt puts around it."""
    return text.replace("<", "‹").replace(">", "›")


async def ask_judge(
    run: Run, question: str, cases: Mapping[int, tuple[str, RuleResult]], *, judge: LanguageModel, prompts: Prompts
) -> tuple[dict[int, RuleResult], list[str]]:
    """The findings that the judge ruled on, under the keys of their cases, and a note if that is not all."""
    shown = _fitting([_shown(*case) for case in cases.values()], judge.context_tokens * _SHARE_OF_CONTEXT)
    messages = [
        {"role": "system", "content": prompts.render("claims", "system_short" if judge.is_small else "system")},
        {"role": "user", "content": prompts.render("claims", "user", question=fenced(question), claims=shown)},
    ]
    try:
        rulings = await (_bare_rulings if judge.is_small else _rulings)(run, messages, len(shown), judge)
    except (BudgetError, ModelError, UsageError) as failure:
        return {}, [f"Some claims were checked by rule only. {failure}"]
    keys = dict(zip(range(1, len(shown) + 1), cases, strict=False))
    ruled = {
        keys[ruling.claim]: _after(ruling, cases[keys[ruling.claim]][1], is_small=judge.is_small)
        for ruling in rulings
        if ruling.claim in keys
    }
    notes = [] if len(ruled) == len(cases) else ["Some claims were checked by rule only: the judge gave no ruling."]
    if judge.is_small and any(finding.verdict == "supported" for finding in ruled.values()):
        notes.append("A small model was the judge, and those accept too much: read the quotes.")
    return ruled, notes


async def _rulings(run: Run, messages: list[Message], count: int, judge: LanguageModel) -> list[Ruling]:
    tokens = _TOKENS_PER_RULING * (count + 1)
    return (await judge.complete_json(run, messages, Rulings, default=Rulings([]), max_tokens=tokens)).rulings


async def _bare_rulings(run: Run, messages: list[Message], count: int, judge: LanguageModel) -> list[Ruling]:
    """A small model's reasons would be poor, and on a CPU would take longer to write than the answer did."""
    # Not `bool`, which is read so leniently that a stray citation, [1], would pass for [true].
    verdict: Any = Annotated[Any, msgspec.Meta(extra_json_schema={"type": "boolean"})]
    one_for_each: Any = Annotated[list[verdict], msgspec.Meta(min_length=count, max_length=count)]
    shape: Any = msgspec.defstruct("Verdicts", [("supported", one_for_each)])
    reply = await judge.complete_json(run, messages, shape, default=shape([]), max_tokens=30 + 4 * count)
    return [Ruling(number, supported) for number, supported in enumerate(reply.supported, 1) if type(supported) is bool]


def _shown(text: str, finding: RuleResult) -> dict[str, Any]:
    quotes = [
        {
            "source": fenced(one_line(" / ".join((source.passage.title, *source.passage.headings)))),
            "text": fenced(source.quote(finding.sentences)),
        }
        for source in finding.sources
    ]
    return {"text": fenced(text), "quotes": quotes}


def _fitting(cases: list[dict[str, Any]], tokens: float) -> list[dict[str, Any]]:
    for place, case in enumerate(cases):
        tokens -= count_tokens(str(case)) + _TOKENS_PER_RULING
        if tokens < 0 and place:
            return cases[:place]
    return cases


def _after(ruling: Ruling, finding: RuleResult, *, is_small: bool) -> RuleResult:
    if ruling.supported and is_small and finding.verdict == "unsupported":
        return finding
    if ruling.supported:
        return replace(finding, verdict="supported", reason="")
    reason = cut_to_tokens(one_line(ruling.reason), _MAX_REASON) or finding.reason or "the quote does not say this"
    return replace(finding, verdict="unsupported", reason=reason)
