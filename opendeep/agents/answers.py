"""Turns what an agent came to into an Answer: its claims checked, or a plain statement of why there is none."""

import re
from dataclasses import replace

from opendeep.agents.state import AgentState
from opendeep.citations.check import check_answer
from opendeep.citations.marks import without_addresses, without_marks
from opendeep.core.answers import Answer
from opendeep.core.messages import Message
from opendeep.runtime.run import Run

_NOT_FOUND = re.compile(r"\W*not(?:_found\b| found(?![ \w]))[\s*.:,;–—-]*(.*)", re.IGNORECASE | re.DOTALL)


def says_not_found(text: str) -> bool:
    return bool(_NOT_FOUND.match(text))


def is_given(answer: Answer) -> bool:
    """Whether it answers the question, as opposed to saying why it cannot."""
    return bool(answer.claims)


def unsupported(answer: Answer) -> list[tuple[str, str]]:
    return [(claim.text, claim.reason) for claim in answer.claims if claim.verdict == "unsupported"]


async def answer_with(text: str, state: AgentState, run: Run, stop_reason: str = "answered") -> Answer:
    passages, deps = state.registry.passages(), state.deps
    if state.had_outage and not passages:
        return no_answer(state, "outage")
    if gave_up := _NOT_FOUND.match(text):
        return _given_up(gave_up[1], state, stop_reason)
    checked = await check_answer(
        run, state.question, text, passages, judge=deps.judge, prompts=deps.prompts, computed=state.computed
    )
    if not checked.claims:
        return replace(_given_up(checked.text, state, stop_reason), notes=checked.notes)
    notes = list(checked.notes)
    if not passages:
        notes.append(Message("agents.unsourced"))
    if state.emulated:
        calls = ", ".join(state.emulated[:3]) + (", …" if state.emulated[3:] else "")
        notes.append(Message("agents.emulated", calls=calls))
    answer = _bare(state, checked.text, stop_reason)
    return replace(answer, citations=checked.citations, claims=checked.claims, notes=tuple(notes))


def no_answer(state: AgentState, stop_reason: str) -> Answer:
    if state.had_outage:
        stop_reason = "outage"
    elif stop_reason == "stuck" and state.has_looked:
        stop_reason = "not_found"
    return _bare(state, Message(f"agents.no_answer_{stop_reason}"), stop_reason)


def _bare(state: AgentState, text: str, stop_reason: str) -> Answer:
    failures = tuple(dict.fromkeys(state.failures))
    return Answer(question=state.question, text=text, stop_reason=stop_reason, failures=failures)


def _given_up(own_words: str, state: AgentState, stop_reason: str) -> Answer:
    """The model's words are in the question's language, so they stay, unless they slip in a figure or an address."""
    answer = no_answer(state, "budget" if stop_reason == "budget" else "not_found")
    own_words = without_addresses(without_marks(own_words)).strip()
    adds_figure = any(figure not in state.question for figure in re.findall(r"\d+", own_words))
    is_usable = answer.stop_reason == "not_found" and re.search(r"\w", own_words) and not adds_figure
    return replace(answer, text=own_words) if is_usable else answer
