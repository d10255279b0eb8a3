import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from smolagents import ChatMessage, Model

from opendeep import (
    Answer,
    AsyncOpenDeep,
    Budget,
    Document,
    Hit,
    OpenDeep,
    ReadError,
    Settings,
    StoppedError,
    StorageError,
    UsageError,
)
from tests.support.towers import ANSWER, FACT, QUESTION, search_then_answer


class Archive:
    """A source, a reader and a reranker of one's own."""

    name = "archive"

    def __init__(self):
        self.reranked = []

    async def search(self, request):
        return [Hit(url="https://archive.example/tower", title="The archive")]

    async def read(self, request):
        if "archive" in request.url:
            return Document.from_text(request.url, "The archive says that the Varnholt Tower was once 80 metres tall.")
        return None

    async def rerank(self, request):
        self.reranked += request.texts
        return [1.0] * len(request.texts)


class Stalling:
    """A model script that holds its second call until it is released."""

    def __init__(self):
        self.reached, self.released = threading.Event(), threading.Event()

    def __call__(self, request):
        reply = search_then_answer(request)
        if "final_answer" in reply:
            self.reached.set()
            self.released.wait(60)
        return reply


def test_search_gives_typed_evidence_and_reports_its_steps(web):
    events = []
    with OpenDeep() as deep:
        evidence = deep.search(QUESTION, on_event=events.append)
    assert (evidence.passages[0].url, evidence.failures) == (f"{web.url}/Varnholt", ())
    assert FACT in evidence.passages[0].text
    assert {"search", "page"} <= {event.kind for event in events}


def test_with_no_model_ask_quotes(web):
    with OpenDeep() as deep:
        answer = deep.ask(QUESTION)
    assert (answer.stop_reason, answer.usage.searches, answer.usage.model_calls) == ("quoted", 1, 0)
    assert "74 metres" in answer.citations[0].quote


@pytest.mark.parametrize("agent", ["code", "react"])
def test_with_a_model_ask_runs_the_named_agent(web, use_model, agent):
    model = use_model()
    with OpenDeep() as deep:
        answer = deep.ask(QUESTION, agent=agent)
    assert (answer.text, answer.claims[0].verdict) == (ANSWER, "supported")
    assert answer.usage.model_calls == len(model.requests)
    assert ("tools" in model.requests[0]) == (agent == "react")


@pytest.mark.parametrize(
    ("follow_up", "tower", "is_about_the_last"),
    [("What was it built of?", "Varnholt", True), ("How tall is the Kaldera Tower?", "Kaldera", False)],
)
def test_with_no_model_a_follow_up_that_points_back_is_about_the_last_source(web, follow_up, tower, is_about_the_last):
    with OpenDeep() as deep:
        answer = deep.ask(follow_up, history=[deep.ask(QUESTION)])
    assert {citation.url for citation in answer.citations} == {f"{web.url}/{tower}"}
    assert ("This was taken to be about: Varnholt Tower" in answer.notes) == is_about_the_last


def test_a_follow_up_keeps_the_end_of_its_thread_when_it_is_resumed(web, use_model):
    thread = [Answer(question=f"Question {n}?", text=f"Reply {n}.", stop_reason="answered") for n in range(6)]
    stalling = Stalling()
    use_model(stalling)
    with ThreadPoolExecutor(1) as pool:
        with OpenDeep() as deep:
            asking = pool.submit(deep.ask, QUESTION, history=thread)
            assert stalling.reached.wait(60)
        stalling.released.set()
    model = use_model()
    with OpenDeep() as deep:
        assert deep.resume(asking.exception().run_id).text == ANSWER
    told = str(model.requests[0]["messages"])
    assert [n for n in range(6) if f"Reply {n}." in told] == [2, 3, 4, 5]


def test_samples_and_the_budget_reach_the_run(web, use_model):
    use_model()
    with OpenDeep() as deep:
        assert deep.ask(QUESTION, samples=3).agreement == 1
        assert deep.ask(QUESTION, budget=Budget(tokens=10)).stop_reason == "budget"


def test_the_model_can_be_a_smolagents_model(web):
    class OwnModel(Model):
        def generate(self, messages, **options):
            return ChatMessage(role="assistant", content=search_then_answer({"messages": str(messages)}))

    with OpenDeep(OwnModel(model_id="own")) as deep:
        assert deep.ask(QUESTION).text == ANSWER


def test_own_sources_readers_and_rerankers_join_the_named_ones(web):
    archive = Archive()
    with OpenDeep(sources=["searxng", archive], readers=[archive], reranker=archive) as deep:
        urls = {passage.url for passage in deep.search(QUESTION).passages}
    assert urls == {"https://archive.example/tower", f"{web.url}/Varnholt"}
    assert any("80 metres" in text for text in archive.reranked)


def test_given_settings_shut_out_the_environment_and_keywords_change_them(web, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENDEEP_EXCLUDE_DOMAINS", "127.0.0.1")
    settings = Settings(sources="searxng", allow_networks="127.0.0.0/8", reranker="none", home=tmp_path)
    with OpenDeep(settings=settings, searxng_url=web.url) as deep:
        assert FACT in deep.search(QUESTION).passages[0].text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": 3}, "a litellm id or a smolagents Model"),
        ({"sources": [object()]}, "not a source"),
        ({"sources": []}, "No source"),
        ({"readers": ["jina"]}, "objects with `read`"),
        ({"reranker": object()}, "an object with `rerank`"),
        ({"settings": {"pages": 3}}, "expected a Settings"),
        ({"settings": Settings(), "pagez": 3}, "did you mean 'pages'"),
    ],
)
def test_a_bad_argument_is_refused_at_once(web, arguments, message):
    with pytest.raises(UsageError, match=message):
        OpenDeep(**arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"question": " \x00\n"}, "empty"),
        ({"question": None}, "must be text"),
        ({"question": "why " * 10_000}, "shorten it"),
        ({"agent": "clever"}, "one of code, react"),
        ({"samples": 0}, "from 1 to"),
        ({"budget": {"tokens": 5}}, "must be a Budget"),
        ({"history": ["an earlier question"]}, "earlier Answers"),
    ],
)
def test_a_bad_question_starts_no_run(web, tmp_path, arguments, message):
    with OpenDeep() as deep, pytest.raises(UsageError, match=message):
        deep.ask(**{"question": QUESTION, **arguments})
    assert (web.requests, list(tmp_path.rglob("*.jsonl"))) == ([], [])


def test_a_home_that_cannot_be_written_is_named(web, tmp_path):
    (tmp_path / "file").touch()
    with OpenDeep(home=tmp_path / "file") as deep, pytest.raises(StorageError, match="Set OPENDEEP_HOME"):
        deep.ask(QUESTION)


def test_the_async_client_calls_back_on_the_caller_s_loop(web):
    threads = set()

    async def caller():
        async with AsyncOpenDeep() as deep:
            asking = deep.ask(QUESTION, on_event=lambda event: threads.add(threading.current_thread()))
            return await asyncio.gather(asking, deep.search("Ostrella Tower height"))

    answer, evidence = asyncio.run(caller())
    assert "74 metres" in answer.text
    assert "131 metres" in evidence.passages[0].text
    assert threads == {threading.current_thread()}


def test_a_cancelled_run_stops_and_can_go_on_at_once(web, use_model):
    script, events = Stalling(), []
    model = use_model(script)

    async def caller():
        async with AsyncOpenDeep() as deep:
            asking = asyncio.create_task(deep.ask(QUESTION, on_event=events.append))
            await asyncio.to_thread(script.reached.wait, 60)
            with pytest.raises(StorageError, match="still going on"):
                await deep.resume(events[0].run_id)
            asking.cancel()
            await asyncio.wait([asking])
            script.released.set()
            return await deep.resume(events[0].run_id)

    assert asyncio.run(caller()).text == ANSWER
    assert (len(model.requests), len(web.asked("/search"))) == (3, 1)  # only the cancelled call was made again


def test_closing_stops_a_run_in_another_thread_and_refuses_more(web, use_model):
    script = Stalling()
    use_model(script)
    with ThreadPoolExecutor(1) as pool:
        with OpenDeep() as deep:
            asking = pool.submit(deep.ask, QUESTION)
            script.reached.wait(60)
        with pytest.raises(StoppedError) as caught:
            asking.result()
    script.released.set()
    assert f"opendeep resume {caught.value.run_id}" in caught.value.__notes__[0]
    deep.close()
    with pytest.raises(UsageError, match="closed"):
        deep.search(QUESTION)


def test_both_clients_read_a_whole_page_and_name_one_that_fails(web):
    async def read(url):
        async with AsyncOpenDeep() as deep:
            return await deep.read(url)

    with OpenDeep() as deep:
        document = deep.read(f"{web.url}/Varnholt")
        with pytest.raises(ReadError, match="404"):
            deep.read(f"{web.url}/missing")
        with pytest.raises(UsageError, match="address is empty"):
            deep.read(" ")
    assert any(FACT in block.text for block in document.blocks)
    assert asyncio.run(read(f"{web.url}/Varnholt")) == document
