import json

import pytest

from opendeep import OpenDeep, ReadError, UsageError
from tests.agents.harness import page

BODY = (
    "<h1>Locks</h1><p>The canal has <a href=list>nine locks</a>.</p><h2>Hours</h2><p>They open at 8.</p>"
    "<h3>Winter</h3><p>They open at 10.</p><h2>Tolls</h2>"
    "<table><tr><th>Boat<th>Toll<tr><td>Canoe<td>2<tr><td>Barge<td>40</table><a href=file:///etc/passwd>key</a>"
)


@pytest.fixture
def url(serve):
    return serve({"/canal/locks": page("Locks", BODY)}).url + "/canal/locks"


def test_the_command_prints_the_whole_a_section_the_outline_matches_and_links(opendeep, url):
    def printed(*flags):
        ended = opendeep("read", url, "-q", *flags)
        assert ended.code == 0
        return ended.out.partition("\n\n")[2].strip()

    assert printed().startswith("# Locks\n\nThe canal has nine locks.\n\n## Hours")
    assert printed("--section", "hours") == "## Hours\n\nThey open at 8.\n\n### Winter\n\nThey open at 10."
    assert printed("--find", "barge") == "## Tolls\n\nBoat|Toll\nBarge|40"
    assert printed("--find", "ferry") == "The string is not in it."
    assert printed("--links") == f"nine locks {url.replace('locks', 'list')}"
    assert "--- Winter (6 tokens)\n-- Tolls" in printed("--outline")
    values = json.loads(opendeep("read", url, "--section", "table 1", "--json").out)
    assert values["blocks"][0]["rows"] == [["Canoe", "2"], ["Barge", "40"]]


def test_the_command_names_what_is_wrong(opendeep, url):
    assert "Its headings are: Locks; Hours" in opendeep("read", url, "--section", "Bridges").err
    assert "There is no file or folder nowhere.pdf" in opendeep("read", "nowhere.pdf").err
    ended = opendeep("read", f"{url}/gone")
    assert (ended.code, "404" in ended.err) == (1, True)


def test_a_path_is_a_file_or_a_folder_and_a_string_never_is(tmp_path, url):
    (folder := tmp_path / "notes").mkdir()
    (folder / "locks.html").write_text(page("Locks", BODY))
    (folder / "other.txt").write_text("Nothing here opens.")
    with OpenDeep(searxng_url=url) as deep:
        assert deep.read(folder / "locks.html", section="Hours > Winter").text == "Winter\n\nThey open at 10."
        assert [name for name, _ in deep.read(folder).links] == ["locks.html", "other.txt"]
        assert (
            deep.read(folder, find="at 10").text == f"{(folder / 'locks.html').as_uri()}\n\nWinter\n\nThey open at 10."
        )
        for text in (str(folder / "other.txt"), (folder / "other.txt").as_uri()):
            with pytest.raises(ReadError):
                deep.read(text)
        with pytest.raises(UsageError, match="string to find"):
            deep.read(url, find=" ")
