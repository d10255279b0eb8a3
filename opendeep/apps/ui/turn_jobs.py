"""The work of each kind of turn, as a call of the client."""

from collections.abc import Sequence
from contextlib import aclosing
from pathlib import Path

from opendeep.apps.ui.choices import Choices, OfferedChoices
from opendeep.apps.ui.run_manager import LiveRun, TurnJob
from opendeep.apps.ui.threads import ThreadTurn
from opendeep.apps.ui.translation import UiError
from opendeep.apps.ui.visitors import Visitor
from opendeep.citations.links import cite
from opendeep.client_core import EARLIER_ANSWERS, ClientCore
from opendeep.core.answers import Answer, Report
from opendeep.core.errors import UsageError
from opendeep.core.messages import Message
from opendeep.core.settings import Settings
from opendeep.core.urls import is_file_url
from opendeep.factcheck.formats import TextFile
from opendeep.research.export import require_speech
from opendeep.runtime import bridge
from opendeep.runtime.atomic_write import write_atomically
from opendeep.search.pipeline import checked_query
from opendeep.tables.request import layout_of


class TurnJobs:
    """Bad choices are refused before the run starts, while the question is still in the text box."""

    def __init__(self, offer: OfferedChoices, visitor: Visitor, choices: Choices, settings: Settings) -> None:
        self._offer, self._visitor, self._choices, self._settings = offer, visitor, choices, settings
        self._has_model = bool(settings.model or settings.reasoning_model)

    def start(self, turn: ThreadTurn) -> TurnJob:
        jobs = {"ask": self._ask, "search": self._search, "research": self._research, "table": self._table}
        return (jobs | {"check": self._check, "podcast": self._podcast})[turn.kind](turn)

    def resume(self, turn: ThreadTurn) -> TurnJob:
        limits = self._offer.budget(self._choices)
        return lambda client, live: client.resume(turn.id, live.on_event, live.user, limits)

    def _search(self, turn: ThreadTurn) -> TurnJob:
        checked_query(turn.question, "question")
        return lambda client, live: client.search(turn.question, None, live.on_event)

    def _ask(self, turn: ThreadTurn) -> TurnJob:
        if not self._has_model:
            checked_query(turn.question, "question")
        agent, samples, budget = (
            None if self._choices.agent == self._settings.agent else self._choices.agent,  # so the model may decide
            self._offer.samples(self._choices),
            self._offer.budget(self._choices),
        )

        async def ask(client: ClientCore, live: LiveRun) -> Answer:
            history = await bridge.in_thread(_history, client, live.thread.turns[: live.thread.turns.index(turn)])
            return await client.ask(
                turn.id, turn.question, live.on_event, history=history, agent=agent, samples=samples, budget=budget
            )

        return ask

    def _research(self, turn: ThreadTurn) -> TurnJob:
        if not self._has_model:
            raise UiError("research_needs_a_model")
        options = self._offer.research_options(self._choices)

        async def revise(client: ClientCore, live: LiveRun) -> Answer:
            earlier = await bridge.in_thread(client.stored_answer, turn.revises)
            if earlier and _would_leak(earlier, client.settings):
                raise UsageError(Message("research.rests_on_files"))
            return await client.revise(turn.id, turn.revises, turn.question, options, live.on_event)

        if turn.revises:
            return revise
        return lambda client, live: client.research(turn.id, turn.question, options, live.on_event, live.user)

    def _table(self, turn: ThreadTurn) -> TurnJob:
        if not self._has_model or not turn.columns.strip():
            raise UiError("no_columns" if self._has_model else "table_needs_a_model")
        rows, budget = self._upload(turn.rows_file) if turn.rows_file else None, self._offer.budget(self._choices)
        layout_of(turn.columns, rows)
        return lambda client, live: client.table(
            turn.id, turn.question, turn.columns, rows, live.on_event, agent=self._choices.agent, budget=budget
        )

    def _check(self, turn: ThreadTurn) -> TurnJob:
        file = TextFile.at(self._upload(turn.question)) if turn.is_file else TextFile.of_text(turn.question)
        return lambda client, live: client.check_file(file, on_event=live.events.append)

    def _podcast(self, turn: ThreadTurn) -> TurnJob:
        require_speech(self._settings)
        budget, threads = self._offer.budget(self._choices), self._visitor.threads

        async def speak(client: ClientCore, live: LiveRun) -> None:
            async with aclosing(client.podcast(live.on_event, budget)) as podcast:
                if not turn.script:  # else it is paid for already
                    report = await bridge.in_thread(client.stored_answer, turn.revises)
                    if not isinstance(report, Report):
                        raise UsageError(Message("export.nothing_to_say"))
                    turn.script = await podcast.script(report)
                    threads.save(live.thread)
                audio = await podcast.audio(turn.script, ".mp3")
            await bridge.in_thread(write_atomically, threads.audio_of(turn), audio)

        return speak

    def _upload(self, name: str) -> Path:
        if name not in self._visitor.uploads.names():
            raise UiError("no_such_file", name=name[:200])
        return self._visitor.uploads.folder / name


def _history(client: ClientCore, earlier: Sequence[ThreadTurn]) -> list[Answer]:
    turns = [turn for turn in earlier if turn.state == "finished" and (turn.evidence or client.runs.has(turn.id))]
    answers = (_found_by(turn) if turn.evidence else client.stored_answer(turn.id) for turn in turns[-EARLIER_ANSWERS:])
    return [answer for answer in answers if answer and not _would_leak(answer, client.settings)]


def _found_by(search: ThreadTurn) -> Answer:
    """A search's best passage stands for its answer, so that a question can follow it."""
    passages = search.evidence.passages if search.evidence else ()
    best = [cite(1, one, one.text) for one in sorted(passages, key=lambda passage: -passage.score)[:1]]
    text = "".join(f"{citation.quote} [1]" for citation in best)
    return Answer(question=search.question, text=text, stop_reason="quoted", citations=tuple(best))


def _would_leak(answer: Answer, settings: Settings) -> bool:
    """What came from files must not steer a run that the visitor has pointed at the web alone."""
    return not settings.docs and any(is_file_url(citation.url) for citation in answer.citations)
