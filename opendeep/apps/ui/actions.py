"""What a visitor can do to their threads. Each takes the page's message, and runs on the bridge's loop."""

from contextlib import ExitStack, suppress
from pathlib import Path

import msgspec

from opendeep.apps.common import job_queue
from opendeep.apps.ui.choices import Choices, OfferedChoices, require_the_same_models
from opendeep.apps.ui.run_manager import LiveRun, RunManager, TurnJob
from opendeep.apps.ui.threads import VERSION, Kind, Thread, ThreadTurn
from opendeep.apps.ui.translation import UiError
from opendeep.apps.ui.visitors import Visitor
from opendeep.client_core import MAX_QUESTION, ClientCore
from opendeep.core import secrets
from opendeep.core.answers import Answer, Plan
from opendeep.core.errors import StorageError
from opendeep.core.settings import Settings
from opendeep.core.text import printable
from opendeep.factcheck.formats import MAX_CHARACTERS, TextFile
from opendeep.research.request import MAX_BREADTH
from opendeep.research.scope import checked_plan
from opendeep.runtime import bridge
from opendeep.runtime.run import new_run_id
from opendeep.search.pipeline import checked_query
from opendeep.tables.request import layout_of

MAX_TURNS = 50
_MAX_REPLY = 4000  # characters; research would end with an error at more


class Action(msgspec.Struct, tag_field="action", tag=str.lower, kw_only=True):
    thread: str = ""


class Send(Action):
    kind: Kind
    question: str
    is_file: bool = False
    rows_file: str = ""
    choices: Choices = msgspec.field(default_factory=Choices)


class Resume(Action):
    turn: str
    choices: Choices = msgspec.field(default_factory=Choices)


class ReplyAction(Action, tag="reply"):
    """To the clarifying questions, or else to the plan."""

    answers: list[str] | None = None
    plan: Plan | None = None
    comment: str = ""


class Stop(Action): ...


class Delete(Action): ...


class Remove(Action):
    file: str


AnyAction = Send | Resume | ReplyAction | Stop | Delete | Remove


class Actions:
    def __init__(self, offer: OfferedChoices, manager: RunManager, visitor: Visitor) -> None:
        self._offer, self._manager, self._visitor = offer, manager, visitor

    async def do(self, action: AnyAction) -> str:
        """Returns the thread that it was done in."""
        live = self._manager.live(self._visitor).get(action.thread)
        match action:
            case Send():
                return await self._send(action)
            case Resume():
                await self._resume(action)
            case ReplyAction():
                _reply(action, live)
            case Stop() if live:
                await job_queue.stop(live.task)
            case Delete():
                await self._delete(action.thread, live)
            case Remove():
                await bridge.in_thread(self._visitor.uploads.remove, action.file)
        return action.thread

    async def _send(self, action: Send) -> str:
        question, is_check = printable(action.question).strip(), action.kind == "check"
        turn = ThreadTurn(id=new_run_id(), kind=action.kind, question=question, state="running")
        turn.is_file = is_check and action.is_file
        if turn.kind == "table":
            turn.columns, turn.rows_file = action.choices.columns[:MAX_QUESTION], action.rows_file
        if is_check and not question and len(names := self._visitor.uploads.names()) == 1:
            turn.question, turn.is_file = names[0], True
        if not turn.question:
            raise UiError("nothing_to_check" if is_check else "empty_question")
        if len(question) > (most := MAX_CHARACTERS if is_check else MAX_QUESTION):
            raise UiError("too_long", most=f"{most:,}")
        if turn.kind == "research" and action.thread:
            turn.revises = await bridge.in_thread(self._last_report, action.thread)
        thread = self._visitor.threads.read(action.thread) if action.thread else None
        thread = thread or Thread(version=VERSION, id=turn.id, turns=[])
        if len(thread.turns) >= MAX_TURNS:
            raise UiError("thread_is_full", most=MAX_TURNS)
        thread.turns.append(turn)
        self._start(LiveRun(visitor=self._visitor, thread=thread, turn=turn, events=[]), action.choices)
        return thread.id

    def _last_report(self, thread_id: str) -> str:
        """Research that found nothing left no report to revise."""
        for turn in reversed(self._visitor.threads.read(thread_id).turns):
            if (turn.kind, turn.state) == ("research", "finished"):
                report = self._manager.client.stored_answer(turn.id)
                if report and report.citations:
                    return turn.id
        return ""

    async def _resume(self, action: Resume) -> None:
        """A turn that never got a journal starts afresh."""
        runs, turn = self._manager.runs, self._visitor.threads.read(action.thread).turn(action.turn)
        journal = await bridge.in_thread(runs.read, turn.id) if runs.has(turn.id) else None
        thread = self._visitor.threads.read(action.thread)  # it may have changed meanwhile
        live = LiveRun(visitor=self._visitor, thread=thread, turn=thread.turn(turn.id), events=[])
        live.events += journal.events if journal else ()
        self._start(live, action.choices, journal.header.request.get("settings", {}) if journal else None)

    def _start(self, live: LiveRun, choices: Choices, journalled: dict[str, object] | None = None) -> None:
        with ExitStack() as resources:
            resources.enter_context(secrets.lent(choices.pasted_key))
            live.turn.question, live.turn.columns = secrets.without_keys((live.turn.question, live.turn.columns))
            own_file = live.turn.question if live.turn.is_file else live.turn.rows_file
            if self._visitor.uploads.names() == [own_file]:
                choices.scope = "sources"  # there is no other file to look in
            settings = self._offer.settings_for(choices, self._visitor)
            if journalled is None:
                job = self._job(live.turn, choices, settings)
            else:
                require_the_same_models(journalled, settings)
                job = _resume_job
            self._manager.start(live, settings, job, resources)

    def _job(self, turn: ThreadTurn, choices: Choices, settings: Settings) -> TurnJob:
        """Bad choices are refused before the run starts, while the question is still in the text box."""
        has_model = bool(settings.model or settings.reasoning_model)
        if turn.kind == "check":
            file = TextFile.at(self._upload(turn.question)) if turn.is_file else TextFile.of_text(turn.question)
            return lambda client, live: client.check_file(file, on_event=live.events.append)
        if turn.kind == "research":
            if not has_model:
                raise UiError("research_needs_a_model")
            options = self._offer.research_options(choices)
            if turn.revises:
                return lambda client, live: client.revise(turn.id, turn.revises, turn.question, options, live.on_event)
            return lambda client, live: client.research(turn.id, turn.question, options, live.on_event, live.user)
        if turn.kind == "table":
            return self._table_job(turn, choices, has_model)
        if turn.kind == "search" or not has_model:
            checked_query(turn.question, "question")
        if turn.kind == "search":
            return lambda client, live: client.search(turn.question, None, live.on_event)
        samples, budget = self._offer.samples(choices), self._offer.budget(choices)

        async def ask(client: ClientCore, live: LiveRun) -> Answer:
            earlier = live.thread.turns[: live.thread.turns.index(turn)]
            history = await bridge.in_thread(client.history_of, [t.id for t in earlier if t.state == "finished"])
            return await client.ask(
                turn.id,
                turn.question,
                live.on_event,
                history=history,
                agent=choices.agent,
                samples=samples,
                budget=budget,
            )

        return ask

    def _table_job(self, turn: ThreadTurn, choices: Choices, has_model: bool) -> TurnJob:
        if not has_model or not turn.columns.strip():
            raise UiError("no_columns" if has_model else "table_needs_a_model")
        rows, budget = self._upload(turn.rows_file) if turn.rows_file else None, self._offer.budget(choices)
        layout_of(turn.columns, rows)
        return lambda client, live: client.table(
            turn.id, turn.question, turn.columns, rows, live.on_event, agent=choices.agent, budget=budget
        )

    def _upload(self, name: str) -> Path:
        if name not in self._visitor.uploads.names():
            raise UiError("no_such_file", name=name[:200])
        return self._visitor.uploads.folder / name

    async def _delete(self, thread_id: str, live: LiveRun | None) -> None:
        if live:
            await job_queue.stop(live.task)
        if thread_id in self._manager.live(self._visitor):  # resumed in another tab this moment
            raise UiError("thread_is_busy")
        turns = []
        with suppress(StorageError):  # a damaged thread must be deletable
            turns = self._visitor.threads.read(thread_id).turns
        for turn in turns:
            if self._manager.runs.has(turn.id):
                self._manager.runs.delete(turn.id)
        self._visitor.threads.delete(thread_id)


async def _resume_job(client: ClientCore, live: LiveRun) -> Answer:
    return await client.resume(live.turn.id, live.on_event, live.user)


def _reply(action: ReplyAction, live: LiveRun | None) -> None:
    """A reply that research would not take is refused here, so that the run goes on waiting."""
    if not (live and live.asking) or isinstance(live.asking, Plan) == (action.answers is not None):
        raise UiError("no_longer_asked")
    if max(map(len, [action.comment, *(action.answers or ())])) > _MAX_REPLY:
        raise UiError("too_long", most=f"{_MAX_REPLY:,}")
    if not isinstance(live.asking, Plan):
        live.reply((action.answers or [])[: len(live.asking)])
    elif action.plan is None:
        live.reply(action.comment)
    elif 0 < sum(bool(question.strip()) for question in action.plan.questions) <= MAX_BREADTH:
        live.reply(checked_plan(action.plan))
    else:
        raise UiError("plan_size", most=MAX_BREADTH)
