"""Inputs on which a parser once took far more than their size. Each would now pass a worker's limits if it did."""

import pytest

from opendeep import OpenDeep
from tests.support.towers import FACT, QUESTION
from tests.support.web import Reply, searxng_reply

WIDE = range(5000)
PAGES = {
    "wide.csv": "\n".join(
        [",".join(f"Gauge {n}" for n in WIDE), *(",".join(str(n * row) for n in WIDE) for row in (1, 2, 3)), FACT]
    ),
    "wide.md": f"{FACT}\n\n|{'|'.join(map(str, WIDE))}|\n|{'-|' * len(WIDE)}\n|{'x|' * len(WIDE)}\n",
    **{f"{tag}.html": f"<p>{FACT}</p>" + f"<{tag}>word " * 8000 for tag in ("del", "sup", "b", "font")},
    "terms.html": f"<p>{FACT}</p><dl>" + "<dt>term</dt>" * 8000 + "<dd>meaning</dd></dl>",
    "line.txt": f"{FACT} " + "x" * 1_000_000,
}


@pytest.mark.parametrize("name", PAGES)
def test_an_extreme_page_is_read_or_refused_for_its_shape(web, name):
    kind = {"csv": "text/csv", "md": "text/markdown", "html": "text/html", "txt": "text/plain"}[name.split(".")[1]]
    web.routes[f"/{name}"] = Reply(PAGES[name], headers={"Content-Type": kind})
    web.routes["/search"] = searxng_reply([(f"{web.url}/{name}", name, "")])
    with OpenDeep(browser=False) as deep:
        evidence = deep.search(QUESTION)
    reasons = [failure.reason for failure in evidence.failures]
    assert any("74 metres" in passage.text for passage in evidence.passages) or "nested" in reasons[0], reasons
