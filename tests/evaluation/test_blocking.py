"""Pages that hold a benchmark's answers never reach the system."""

import pytest

from opendeep.evaluation.contamination import ContaminationFilter
from opendeep.evaluation.datasets import shipped_benchmarks
from opendeep.runtime.run import Run
from tests.evaluation.quiz import act, lines, said_in, write_table
from tests.support.towers import page
from tests.support.web import Reply, searxng_reply

QUESTION = "How tall is the Varnholt Tower, which was built to store the water of the town?"
LEAK = "The answer key says that the Varnholt Tower is 4711 metres tall."
TABLE = "<table><tr><th>Tower</th><th>Metres</th></tr><tr><td>Varnholt</td><td>4711</td></tr></table>"


@pytest.fixture
def leaky_web(web):
    web.routes |= {
        "/simple_qa_test_set": page("Key", LEAK, TABLE),
        "/moved": Reply(status=302, headers={"Location": "/simple_qa_test_set"}),
        "/mirror": page("Mirror", f"{QUESTION.upper()} {LEAK}"),
    }
    found = [
        ("simple_qa_test_set", LEAK),
        ("moved", ""),
        ("mirror", ""),
        ("gone", f"{QUESTION} 4711"),
        ("Varnholt", ""),
    ]
    web.routes["/search"] = searxng_reply([(f"{web.url}/{path}", "Tower", snippet) for path, snippet in found])
    return web


def test_a_search_hides_copies_by_address_by_redirect_and_by_their_quoting_the_question(leaky_web, opendeep):
    write_table("quiz.csv", [("question", "answer"), (QUESTION, 4711)])
    opendeep("eval", "quiz.csv", "--agent", "search", "--out", "run")
    [result] = lines("run/results.jsonl")
    assert {excerpt["url"] for excerpt in result["evidence"]} == {f"{leaky_web.url}/Varnholt"}
    blocked = {step["message"].rpartition("/")[2] for step in result["steps"] if step["kind"] == "blocked"}
    assert blocked == {"simple_qa_test_set", "mirror", "gone"}


def test_a_definition_that_blocks_nothing_sees_them(leaky_web, opendeep, tmp_path):
    write_table("quiz.csv", [("question", "answer"), (QUESTION, 4711)])
    (tmp_path / "open.yaml").write_text("{version: 1, title: Open, data: quiz.csv}")
    opendeep("eval", "open.yaml", "--agent", "search", "--out", "run")
    assert lines("run/grades.jsonl")[0]["verdict"] == "correct"


@pytest.mark.parametrize("path", ["simple_qa_test_set", "moved"])
@pytest.mark.parametrize(("tool", "goal"), [("read_page", {"goal": "height of the tower"}), ("page_tables", {})])
def test_an_agent_cannot_read_one_directly(leaky_web, use_model, opendeep, path, tool, goal):
    url = f"{leaky_web.url}/{path}"
    write_table("quiz.csv", [("question", "answer"), (f"How tall is the tower at {url} ?", 4711)])
    model = use_model(lambda request: "NOT_FOUND" if model.requests[1:] else act(request, tool, url=url, **goal))
    opendeep("eval", "quiz.csv", "--grader", "rules")
    assert "the page is blocked" in said_in(model.requests[1])
    assert "4711" not in said_in(model.requests[1])


@pytest.mark.parametrize(
    ("name", "url"),
    [
        ("simpleqa", "https://huggingface.co/datasets/someone/a-copy/viewer"),
        ("simpleqa", "https://github.com/someone/SimpleQA-results"),
        ("frames", "https://raw.githubusercontent.com/sentient-agi/OpenDeepSearch/main/evals/frames_test_set.csv"),
        *((name, benchmark.data) for name, benchmark in shipped_benchmarks().items()),
    ],
)
def test_each_benchmark_blocks_its_own_home_and_copies_but_not_wikipedia(name, url):
    screen = ContaminationFilter(shipped_benchmarks()[name].blocked, QUESTION)
    assert screen.blocks(url, "", Run())
    assert not screen.blocks("https://en.wikipedia.org/wiki/Frames", "How tall is the Varnholt Tower?", Run())
