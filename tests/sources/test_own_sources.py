import asyncio
import threading

import pytest

from opendeep.core.errors import UsageError
from opendeep.core.evidence import Hit
from opendeep.sources.registry import source_names
from tests.sources.stand_ins import OwnSource

HIT = Hit(url="https://example.org/own", title="Own")


@pytest.mark.parametrize(
    ("outcome", "reason"),
    [
        (RuntimeError("boom"), "RuntimeError: boom"),
        (TimeoutError(), "TimeoutError"),
        (SystemExit(3), "SystemExit: 3"),
        (asyncio.CancelledError(), "it cancelled its own search"),
        (None, "it returned NoneType, not a list of Hit objects"),
        ("https://example.org/", "it returned str, not a list of Hit objects"),
        ([{"url": "https://example.org/"}], "its list holds dict, and must hold only Hit objects"),
        ([Hit(url=None), Hit(url="file:///notes.txt")], "none of its results has an http or https address"),
    ],
)
def test_a_source_that_raises_or_returns_junk_fails_alone(searcher, outcome, reason):
    results = searcher(OwnSource(outcome, "bad"), OwnSource([HIT]))()
    assert [(failure.where, failure.reason) for failure in results.failures] == [("bad", reason)]
    assert results.rankings == ((HIT,),)


def test_odd_fields_are_tidied_and_a_page_is_listed_once(searcher):
    odd = Hit(url=" https://a.org/a b ", title=None, snippet="x" * 10_000, date="yesterday", text=b"x", direct=None)
    (hit,) = searcher(OwnSource([odd, Hit(url="http://www.a.org/a%20b/?utm_source=x")])).hits()
    assert hit == Hit(url="https://a.org/a%20b", snippet="x" * 2000)


def test_a_hit_that_brings_its_text_may_have_any_address(searcher):
    note = Hit(url="notes://towers/1", text="It is 74 m tall.")
    assert searcher(OwnSource([note])).hits() == [note]


def test_an_endless_result_is_cut(searcher):
    endless = (Hit(url=f"https://a.org/{number}") for number in range(10**12))
    assert len(searcher(OwnSource(endless)).hits(count=5)) == 5


def test_a_source_that_blocks_does_not_hold_up_the_others(searcher):
    other_was_asked = threading.Event()

    class Blocking:
        name = "blocking"

        def search(self, request):
            return [HIT] if other_was_asked.wait(10) else []

    async def other():
        await asyncio.sleep(0.01)
        other_was_asked.set()
        return []

    assert searcher(Blocking(), OwnSource(other)).hits() == [HIT]


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """A package on the path with a source that works and one that cannot be imported."""
    metadata = tmp_path / "site/harbour_sources-1.0.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: harbour-sources\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text(
        "[opendeep.sources]\nharbour = harbour_sources:Harbour\nsunk = harbour_gone:Source\n"
    )
    (tmp_path / "site/harbour_sources.py").write_text(
        "from opendeep.core.evidence import Hit\n"
        "class Harbour:\n"
        "    name = 'harbour'\n"
        "    async def search(self, request):\n"
        "        return [Hit(url='https://harbour.example/', title=request.query)]\n"
    )
    monkeypatch.syspath_prepend(tmp_path / "site")


@pytest.mark.usefixtures("installed")
def test_an_installed_source_is_found_by_its_entry_point(searcher):
    assert "harbour" in source_names()
    assert searcher("harbour").hits("tides") == [Hit(url="https://harbour.example/", title="tides")]


@pytest.mark.usefixtures("installed")
def test_an_entry_point_that_cannot_be_loaded_is_named(searcher):
    with pytest.raises(UsageError, match="Cannot load the source sunk from harbour_gone:Source: ModuleNotFoundError"):
        searcher("sunk")
