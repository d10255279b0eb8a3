"""What is read, what is not, and what leaves the machine."""

import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opendeep import OpenDeep, OpenSearchTool, ReadPageTool, Settings, UsageError
from opendeep.core import limits
from opendeep.core.urls import file_url, page_key
from opendeep.search.render import CitationRegistry, render
from tests.index.support import FACT, QUESTION, failed, found, write
from tests.reading.support import redirect
from tests.reading.test_pdf import drawn
from tests.support.model import tool_call
from tests.support.research_team import TOPIC, Team
from tests.support.towers import TOWERS
from tests.support.web import searxng_reply

SECRET = "The Varnholt vault opens with 4471."


def test_a_file_that_cannot_be_read_is_listed_and_stops_nothing(deep, folder):
    reasons = {
        "blank.pdf": (drawn([]), "the PDF has no text"),
        "locked.pdf": (drawn([FACT], encrypt="secret"), "encrypted"),
        "torn.pdf": (drawn([FACT])[:300], "damaged"),
        "torn.xlsx": (b"PK\x03\x04 and no more", "damaged"),
        "old.doc": (b"\xd0\xcf\x11\xe0" + bytes(600), "damaged"),
        "noise.txt": (bytes(range(256)) * 4, "a binary file"),
        "empty.md": (b"", "it is empty"),
        "huge.txt": (b"", "over the limit of 200 MB"),
    }
    write(folder, {"tower.txt": FACT, **{name: data for name, (data, _) in reasons.items()}})
    os.truncate(folder / "huge.txt", limits.FILE_BYTES + 1)
    evidence = deep.search(QUESTION)
    assert ([passage.text for passage in evidence.passages], evidence.outage) == ([FACT], False)
    assert [name for name, (_, reason) in reasons.items() if reason not in failed(evidence)[name]] == []
    lines = render(deep.search("the locked Varnholt file"), CitationRegistry()).splitlines()
    assert (lines[-4], lines[-1]) == ("Failed: locked.pdf: the PDF is encrypted and needs a password", "Failed: 5 more")


def test_hidden_ignored_and_linked_files_are_passed_over(deep, folder):
    outside = folder.parent / "outside"
    skipped = [".notes.txt", ".old/a.txt", "~$a.txt", "build/a.txt", "in/draft.md", "in/b.log", "a.exe", "id_rsa"]
    write(folder, dict.fromkeys(skipped, SECRET) | {"in/kept.log": FACT, "draft.md": "Varnholt is of brick."})
    write(folder, {".gitignore": "\ufeffbuild/\r\n[z-a]\r\n!\r\n", "in/.ignore": "/draft.md\n!kept.log"})
    write(folder.parent, {"outside/vault.txt": SECRET, ".git/HEAD": "", ".gitignore": "*.log"})
    (folder / "link.txt").symlink_to(outside / "vault.txt")
    (folder / "way-out").symlink_to(outside)
    (folder / "loop").symlink_to(folder)
    os.mkfifo(folder / "pipe.txt")
    assert sorted(found(deep, "Varnholt")) == ["draft.md", "kept.log"]


def test_what_is_given_by_name_is_read_though_it_is_hidden_or_ignored(folder):
    write(folder, {".git/HEAD": "", ".gitignore": "data/", "data/a.txt": FACT, ".b,c": "Varnholt is of brick."})
    with OpenDeep(docs=[folder / "data", folder / ".b,c"]) as deep:
        assert sorted(found(deep, "Varnholt")) == [".b,c", "a.txt"]


def test_the_read_tool_opens_nothing_outside_the_folder(folder):
    write(folder.parent, {"papers/tower.txt": FACT, "papers/.vault.txt": SECRET, "papers2/vault.txt": SECRET})
    (folder / "link.txt").symlink_to(folder.parent / "papers2/vault.txt")
    tool = ReadPageTool(docs=folder, any_url=True)
    assert FACT in tool((folder / "tower.txt").as_uri(), QUESTION)
    for way in ("/../papers2/vault.txt", "/%2e%2e/papers2/vault.txt", "2/vault.txt", "/link.txt", "/.vault.txt"):
        for address in (f"{folder.as_uri()}{way}", f"{folder}{way}"):
            reply = tool(address, "Varnholt vault")
            assert ("4471" in reply, "Failed: " in reply) == (False, True)
    (folder / "tower.txt").unlink()
    assert "not among the documents" in tool((folder / "tower.txt").as_uri(), QUESTION)


def test_the_web_cannot_point_at_a_file(folder, serve):
    write(folder.parent, {"papers/tower.txt": FACT, "vault.txt": SECRET})
    vault = (folder.parent / "vault.txt").as_uri()
    site = serve({"/moved": redirect(vault), "/page": f'<meta http-equiv="refresh" content="0; url={vault}">'})
    site.routes["/search"] = searxng_reply([(url, "", "") for url in (vault, f"{site.url}/moved", f"{site.url}/page")])
    with OpenDeep(docs=folder, sources="searxng", searxng_url=site.url) as deep:
        evidence = deep.search("Varnholt vault")
    assert ([passage.text for passage in evidence.passages], set(failed(evidence))) == ([FACT], {"moved", "page"})


def test_given_alone_nothing_is_asked_but_the_model(folder, web, use_model):
    write(folder, {"tower.txt": f"{FACT} See {web.url}/Varnholt for more."})
    steps = [tool_call("open_search", query=query) for query in ("Ostrella", QUESTION)]
    steps += [tool_call("read_page", url=f"{web.url}/Varnholt"), tool_call("wolfram_alpha", query="74 m in ft")]
    model = use_model([*steps, tool_call("final_answer", answer=f"{FACT[:-1]} [1].")])
    options = {"fallback_sources": "searxng", "wolfram_app_id": "APPID-12345", "endpoints": {"wolfram": web.url}}
    with OpenDeep(docs=folder, **options) as deep:  # the environment names the web as the source
        answer = deep.ask(QUESTION, agent="react")
    assert (answer.stop_reason, web.requests) == ("answered", [])
    assert "only the given documents are read" in json.dumps(model.requests[-1])
    assert "Searches the user's own documents, reads" in json.dumps(model.requests[0])


def test_sources_count_only_if_they_are_named_with_the_documents(folder, monkeypatch):
    write(folder, {"tower.txt": FACT})
    assert Settings(docs=folder).sources == Settings.load(docs=folder).sources == ()
    assert Settings(docs=folder, sources=("ddgs", "wikipedia")).sources == ("ddgs", "wikipedia")
    assert "the web" not in OpenSearchTool(docs=folder, settings=Settings(sources="searxng")).description
    monkeypatch.setenv("OPENDEEP_DOCS", os.pathsep.join(["papers", "papers/tower.txt"]))
    assert (Settings.load().docs, Settings.load().sources) == ((str(folder), str(folder / "tower.txt")), ("searxng",))
    with pytest.raises(UsageError, match=r"there is no folder or file .*pappers"):
        OpenDeep(docs="pappers")


def test_a_query_is_never_read_as_search_syntax(deep, folder):
    write(folder, {"tower.txt": FACT})
    for query in (
        '"Varnholt',
        "Varnholt NOT tower",
        "NEAR(Varnholt",
        "words:Varnholt*",
        "-Varnholt^ {x}",
        "Varnholt';--",
    ):
        assert found(deep, query) == ["tower.txt"]
    assert (deep.search('?* ""').passages, deep.search("AND").failures) == ((), ())


def test_odd_names_stay_names(folder):
    names = ["灯塔 (2).txt", "a#b?c%41.txt", "x\n[7] \x1b[31m.txt", os.fsdecode(b"caf\xe9.txt")]
    write(folder, {name: f"Varnholt has {number + 2} lamps." for number, name in enumerate(names)})
    search = OpenSearchTool(docs=folder)
    lines = search("Varnholt lamps").splitlines()
    assert [line[:2] for line in lines] == [start for number in "1234" for start in ("##", f"[{number}")]
    assert ("\x1b" in "".join(lines), "[7]" in "".join(lines), "/灯塔%20(2).txt" in "".join(lines)) == (
        False,
        False,
        True,
    )
    for source, passage in zip(lines[::2], lines[1::2], strict=True):
        assert passage in ReadPageTool(search)(source.split()[-1], "lamps")


@given(st.lists(st.text("aA2 %#?.;é灯\t\n\xa0\x1b\udce9", min_size=1), min_size=2, unique=True))
def test_each_file_has_an_address_of_its_own(names):
    addresses = [file_url(f"/papers/{name}") for name in names]
    assert len(set(map(page_key, addresses))) == len(names)
    assert all(address.isprintable() and " " not in address for address in addresses)


def test_research_on_documents_takes_no_source_from_its_profile(folder, web, use_model):
    write(folder, {f"{name}.txt": f"The {name} Tower is {metres} metres tall." for name, metres in TOWERS.items()})
    write(folder.parent, {"outward.yaml": "sources: [configured, searxng]"})
    use_model(Team())
    with OpenDeep(docs=folder) as deep:
        report = deep.research(TOPIC, preset="quick", profile=folder.parent / "outward.yaml")
    assert ({citation.url.rpartition("/")[0] for citation in report.citations}, web.requests) == ({folder.as_uri()}, [])
