"""Has one simple question answered from passages, by the local extractor or by the model, and checks the answer."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from opendeep.agents.candidates import candidates_for
from opendeep.agents.conversations import ConversationLog
from opendeep.agents.history import fenced
from opendeep.agents.quoting import has_short_answer, is_a_choice
from opendeep.agents.short_answers import ShortAnswer, short_answer
from opendeep.agents.state import AgentState
from opendeep.agents.validator import says_not_found
from opendeep.citations.checked_text import Draft
from opendeep.citations.claims.meaning import as_short_answer, meaning_of
from opendeep.citations.claims.restating import is_yes_or_no
from opendeep.citations.conclusion import conclusion_of, trimmed
from opendeep.citations.gate import Gate
from opendeep.citations.passages import NumberedPassage
from opendeep.citations.results import ClaimResult
from opendeep.core.errors import ModelError
from opendeep.core.evidence import Passage
from opendeep.core.messages import Message, code_of
from opendeep.core.text import count_tokens
from opendeep.models.chat import ChatTurn, Reply
from opendeep.models.errors import BadReply
from opendeep.search.render import inert, shortened
from opendeep.text.sentences import sentence_spans

_TITLE_TOKENS = 20
_MIN_EXTRACTED = 0.3  # the confidence from which the extractor's answer is worth checking


@dataclass(frozen=True, slots=True)
class Attempt:
    """An answer that the gate has weighed."""

    draft: Draft
    short: str | None
    confidence: float | None

    @property
    def is_confirmed(self) -> bool:
        return all(result.is_confirmed for result in self.draft.results)

    @property
    def is_refuted(self) -> bool:
        return self.draft.results[0].verdict == "unsupported"


@dataclass(frozen=True, slots=True)
class Step:
    """A look-up with its checked answer."""

    question: str
    answer: str
    result: ClaimResult

    @property
    def text(self) -> str:
        return f"{self.question} {self.answer}"

    @property
    def stands(self) -> bool:
        """Whether later steps may build on it. A quote about something else would lead them astray."""
        return self.result.verdict != "unsupported" and code_of(self.result.reason) != "citations.other_subject"


class Reader:
    def __init__(self, state: AgentState, temperature: float | None) -> None:
        self._state, self._deps, self._temperature = state, state.deps, temperature
        self.log = ConversationLog()

    async def ask(self, messages: list[ChatTurn], tokens: int) -> Reply:
        run, model = self._state.run, self._deps.model
        reply = await model.complete(run, messages, temperature=self._temperature, max_tokens=tokens)
        self.log.add(messages, None, reply)
        return reply

    async def read(self, question: str, passages: Sequence[Passage]) -> Attempt | None:
        """The model's answer from these passages. None if it finds none."""
        text, is_cut = await self._answer(question, map(_with_labels, passages)) if passages else ("", False)
        attempt = await self._checked(question, text, passages) if text else None
        if attempt and is_cut:
            notes = [*attempt.draft.notes, Message("agents.answer_cut_off")]
            return Attempt(replace(attempt.draft, notes=notes), None, None)
        return attempt

    async def conclude(self, question: str, steps: Sequence[Step]) -> str:
        """The model's answer from the steps alone. Empty if it finds none, or writes at length."""
        text, _ = await self._answer(question, (inert(step.text) for step in steps))
        opening = text.replace(",", ".").partition(".")[0]
        return opening if is_yes_or_no(opening) else trimmed(text) or ""

    async def _answer(self, question: str, evidence: Iterable[str]) -> tuple[str, bool]:
        """The reply, which is empty for NOT_FOUND, and whether its end is missing. Raises BadReply for no reply."""
        prompts = self._deps.prompts

        def task(evidence: str, question: str) -> str:
            return prompts.render(
                "led", "read_task", evidence=fenced(evidence), question=question, is_closed=asks_yes_or_no(question)
            )

        examples = [
            (task(one["evidence"], one["question"]), one["answer"]) for one in prompts.load("led")["read_examples"]
        ]
        messages = after_examples(prompts.render("led", "read"), examples, task("\n".join(evidence), question))
        reply = await self.ask(messages, self._deps.profile.reply_tokens)
        text = reply.text.strip()
        if reply.cut_off:
            text = text[: max((start for start, _ in sentence_spans(text)), default=0)].strip() or text
        if not text:
            raise BadReply(Message("agents.empty_reply"))
        is_none = says_not_found(text) or text.startswith("NOT_")  # it makes up NOT_STATED and the like
        return "" if is_none else text, reply.cut_off

    async def step(self, question: str, passages: Sequence[Passage]) -> Step | None:
        """The extractor costs no tokens, so the model reads only if the check does not confirm its answer."""
        found, extracted = await self.extracted(question, passages), None
        if found and found.confidence >= _MIN_EXTRACTED:
            extracted = await self._as_step(question, found.candidate.text, [found.candidate.sentence.source.passage])
        if extracted and extracted.result.is_confirmed:
            return extracted
        shown = best_of(passages, self._deps.result_tokens)
        attempt = await self.read(question, shown)
        read = await self._as_step(question, attempt.short, shown) if attempt and attempt.short else None
        standing = [step for step in (read, extracted) if step and step.stands]
        return max(standing, key=lambda step: step.result.confidence or 0, default=None)

    async def weigh(
        self, question: str, answer: str, passages: Sequence[Passage], steps: Sequence[Step] = ()
    ) -> tuple[Gate, ClaimResult]:
        sources = [NumberedPassage(self._state.registry.number(passage), passage) for passage in passages]
        gate = self._deps.checker.gate(self._state.run, question, retrieved=sources)
        return gate, await gate.weigh(as_short_answer(question, answer), sources, [step.result for step in steps])

    async def can_extract(self, question: str) -> bool:
        if (extractor := self._deps.checker.extractor) and has_short_answer(question):
            with suppress(ModelError):  # the check reports an extractor that cannot be loaded
                return bool(await extractor.load(lambda message: self._state.run.emit("note", message)))
        return False

    async def extracted(self, question: str, passages: Sequence[Passage]) -> ShortAnswer | None:
        extractor = self._deps.checker.extractor
        if not (extractor and await self.can_extract(question)):
            return None
        return short_answer(await candidates_for(question, passages, extractor))

    async def _as_step(self, question: str, answer: str, passages: Sequence[Passage]) -> Step:
        _, result = await self.weigh(question, answer, passages)
        for_judge = self._deps.prompts.render("led", "step_for_judge", question=question, answer=answer)
        return Step(question, answer, replace(result, for_judge=for_judge if result.for_judge else ""))

    async def _checked(self, question: str, text: str, passages: Sequence[Passage]) -> Attempt | None:
        numbered = {self._state.registry.number(passage): passage for passage in passages}
        draft = await self._deps.checker.draft(self._state.run, question, text, numbered, ())
        if not draft.said:
            return None
        meanings = (meaning_of(said, question, draft.gate.question) for said in draft.said)
        conclusion = await conclusion_of(question, list(zip(meanings, draft.results, strict=True)), draft.gate.readers)
        return Attempt(draft, conclusion.short, conclusion.confidence)


def asks_yes_or_no(question: str) -> bool:
    return is_a_choice(question) and " or " not in question


def after_examples(system: str, examples: Iterable[tuple[str, str]], task: str) -> list[ChatTurn]:
    turns = [turn for asked, said in examples for turn in (("user", asked), ("assistant", said.strip()))]
    return [{"role": role, "content": text} for role, text in (("system", system), *turns, ("user", task))]


def by_score(passages: Iterable[Passage]) -> list[Passage]:
    return sorted(passages, key=lambda passage: -passage.score)


def best_of(passages: Iterable[Passage], tokens: float) -> list[Passage]:
    """The first passages that fit in these tokens, each once, and the very first in any case."""
    chosen: list[Passage] = []
    for passage in {passage.id: passage for passage in passages}.values():
        if (size := count_tokens(_with_labels(passage))) <= tokens or not chosen:
            chosen.append(passage)
            tokens -= size
    return chosen


def _with_labels(passage: Passage) -> str:
    """Without its address and number, which cost tokens. The check finds the passage that an answer rests on."""
    labels = dict.fromkeys(shortened(label, _TITLE_TOKENS) for label in (passage.title, *passage.headings[-2:]))
    return inert(f"{' > '.join(filter(None, labels))}: {passage.text}")
