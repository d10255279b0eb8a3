"""Benchmarks by name, by definition and by file."""

from pathlib import Path

import pytest

from opendeep.core.errors import ServiceError, UsageError
from opendeep.core.prompts import Prompts
from opendeep.core.settings import Settings
from opendeep.evaluation.datasets import MAX_BYTES, load_dataset, preset_settings, shipped_benchmarks
from tests.evaluation.quiz import write_table
from tests.support.web import Reply

TABLE = "question,answer\nWho?,Mara\nWhere?,Ostrella\n"


def load(name):
    return load_dataset(str(name), Settings.load(), lambda _: None)


def definition(data, more="questions: 2"):
    Path("own.yaml").write_text(f"version: 1\ntitle: Own\ndata: {data}\n{more}\n")
    return "own.yaml"


def test_the_four_benchmarks_each_have_a_home_a_rubric_and_blocked_pages():
    shipped = shipped_benchmarks()
    assert sorted(shipped) == ["browsecomp", "frames", "simpleqa", "simpleqa-verified"]
    for benchmark in shipped.values():
        assert benchmark.data.startswith("https://")
        assert benchmark.rubric in Prompts().load("grading")
        assert benchmark.blocked


def test_the_papers_preset_holds_valid_settings():
    assert Settings(**preset_settings("paper")).sources == ("serper",)
    with pytest.raises(UsageError, match="use paper"):
        preset_settings("../simpleqa")


def test_a_download_follows_a_redirect_to_another_server_and_is_kept(serve):
    store = serve({"/blob": TABLE})
    home = serve({"/test.csv": Reply(status=302, headers={"Location": f"{store.url}/blob"})})
    first, second = (load(definition(f"{home.url}/test.csv")) for _ in range(2))
    assert [question.text for question in first.questions] == ["Who?", "Where?"]
    assert second == first
    assert len(store.requests) == 1


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply("gone", 404), "HTTP 404"),
        (Reply("<html>Please log in</html>"), "no header was found"),
        (Reply(TABLE.rsplit("Where", 1)[0]), "1 question, not 2"),
        (Reply([TABLE.encode()], headers={"Content-Length": "900"}), "RemoteProtocolError"),
    ],
)
def test_a_bad_download_is_named_and_not_kept(serve, reply, cause):
    site = serve({"/test.csv": reply})
    with pytest.raises(ServiceError, match=cause):
        load(definition(f"{site.url}/test.csv"))
    site.routes["/test.csv"] = TABLE
    assert len(load("own.yaml").questions) == 2


def test_a_definition_may_name_a_file_beside_it():
    Path("own.csv").write_text(TABLE)
    assert load(definition("own.csv", "rubric: frames")).benchmark.rubric == "frames"


@pytest.mark.parametrize(("more", "cause"), [("rubrik: frames", "unknown field `rubrik`"), ("version: 2", "upgrade")])
def test_a_faulty_definition_is_refused(more, cause):
    with pytest.raises(UsageError, match=cause):
        load(definition("own.csv", more))


@pytest.mark.parametrize(("count", "title"), [(824, "FRAMES"), (5, "copy.csv")])
def test_a_file_with_frames_columns_is_graded_as_frames_but_only_a_whole_one_bears_its_name(count, title):
    rows = [(f"q{number}", "a", "Tabular", "[]") for number in range(count)]
    benchmark = load(write_table("copy.csv", [("Prompt", "Answer", "reasoning_types", "wiki_links"), *rows])).benchmark
    assert (benchmark.rubric, benchmark.title, bool(benchmark.published)) == ("frames", title, count == 824)


def test_a_missing_or_oversized_file_is_refused():
    with pytest.raises(UsageError, match=r"no such benchmark.*frames"):
        load("simpelqa")
    with Path("large.csv").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(UsageError, match="over 50 MB"):
        load("large.csv")
