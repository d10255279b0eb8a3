"""Takes a small model by up to three routes to an answer: a first reading, a plan of look-ups, and a last reading."""

from collections.abc import Sequence

from opendeep.agents.history import question_text
from opendeep.agents.led.look_ups import LookUps
from opendeep.agents.led.reading import Reader, after_examples, asks_yes_or_no, best_of
from opendeep.agents.led.routes import Route, by_steps, is_enough
from opendeep.agents.led.solver import Solver
from opendeep.agents.quoting import is_a_choice
from opendeep.agents.state import AgentState
from opendeep.agents.step_events import StepReporter
from opendeep.citations.claims.restating import is_yes_or_no
from opendeep.core.evidence import Passage
from opendeep.core.text import one_line
from opendeep.runtime.run import Run
from opendeep.text.facts import Facts, definite_names, overlap
from opendeep.text.tokens import tokenize

_SEARCHED, _LAST_READING = 7 / 3, 2.2  # times the tokens of a first reading
_QUESTION_TOKENS = 100
_OFFERED = 0.5  # the share of an answer's words
_ONE_STEP = 0.7  # the extractor's confidence from which a question may need no plan


class Lead:
    def __init__(self, state: AgentState, run: Run, temperature: float | None) -> None:
        """Steps are paid from `state.run`, which is `run` less a reserve for the last reading."""
        self.reader = Reader(state, temperature)
        self.routes: list[Route] = []
        self.is_settled = False  # by a sure answer before the last reading
        self.question = state.question
        self._state, self._prompts, self._room = state, state.prompts, state.deps.result_tokens
        state.result_tokens = min(state.deps.settings.max_tokens, int(_SEARCHED * self._room))
        self._reporter = StepReporter(run)
        self._look_ups = LookUps(state, self.reader, self._reporter)
        self._guesses: list[str] = []  # answers that may be only a step on the way
        self._first_read: Sequence[Passage] = ()

    async def explore(self) -> None:
        """Goes on until a route gives a sure answer, or only the last reading is left."""
        await self._make_the_question_stand_alone()
        passages = await self._look_ups.search(self.question)
        if self._state.had_outage and not passages:
            return
        if await self._may_be_one_step(passages):
            self._first_read = best_of(passages, self._room)
            await self._read(self._first_read)
        if not is_enough(self.routes):
            await self._follow_a_plan()
        self.is_settled = is_enough(self.routes)
        if not self.is_settled:
            for guess in dict.fromkeys(self._guesses):
                if any(definite_names(tokenize(guess))):
                    await self._look_ups.search_unless_known(guess)
            await self._look_ups.ask_wolfram(self.question)

    async def read_it_all(self) -> None:
        passages = best_of(self._look_ups.most_useful(), _LAST_READING * self._room)
        if not self.is_settled and set(passages) != set(self._first_read):
            await self._read(passages)

    async def _make_the_question_stand_alone(self) -> None:
        """A follow-up lacks its subject, and the lines around a question are not for the search service."""
        if self._state.history or "\n" in self.question.strip():
            messages = after_examples(self._prompts.render("led", "stand_alone"), (), question_text(self._state))
            reply = await self.reader.ask(messages, _QUESTION_TOKENS)
            own = "" if reply.cut_off else _asking_line(reply.text).removeprefix("Question:")
            self.question = one_line(own or _asking_line(self.question))

    async def _may_be_one_step(self, passages: Sequence[Passage]) -> bool:
        """Without the step between, the model answers from memory, so it reads only if the extractor sees an answer."""
        if not await self.reader.can_extract(self.question):
            return not is_a_choice(self.question)
        found = await self.reader.extracted(self.question, passages)
        self._guesses += [found.candidate.text] if found else []
        return bool(found and found.confidence >= _ONE_STEP)

    async def _read(self, passages: Sequence[Passage]) -> None:
        attempt = await self.reader.read(self.question, passages)
        self._reporter.report(f"read({self.question!r})", self.question, attempt.draft.text if attempt else "")
        if attempt:
            self._add(Route(attempt))
            self._guesses[:1] = [attempt.short] if attempt.short else []

    async def _follow_a_plan(self) -> None:
        solution = await Solver(self.reader, self._look_ups, self._prompts, self._reporter).solve(self.question)
        if solution:
            passages = list({source.passage: None for step in solution.steps for source in step.result.sources})
            gate, result = await self.reader.weigh(self.question, solution.answer, passages, solution.steps)
            self._add(by_steps(solution, result, gate))

    def _add(self, route: Route) -> None:
        self.routes.append(route if self._fits(route.answer) else route.doubted())

    def _fits(self, answer: str) -> bool:
        """Whether it is one of the answers that the question offers, if it seems to offer any."""
        if not is_a_choice(self.question):
            return True
        if asks_yes_or_no(self.question):
            return is_yes_or_no(answer)
        return overlap(tokenize(answer), Facts(tokenize(self.question))) > _OFFERED


def _asking_line(text: str) -> str:
    """The first line that ends in a question mark, or else the first that is no lead-in."""
    lines = [line for line in map(str.strip, text.splitlines()) if line and not line.endswith(":")]
    return next((line for line in lines if line.strip('"*').endswith(("?", "？"))), lines[0] if lines else text.strip())
