import pytest
from hypothesis import given
from hypothesis import strategies as st

from opendeep import Document, Passage, UsageError
from opendeep.core.prompts import Prompts
from opendeep.core.text import count_tokens, cut_to_tokens
from opendeep.core.urls import in_domains, page_key


def test_tokens_are_one_for_an_unspaced_character_and_one_for_four_others():
    assert [count_tokens(text) for text in ("", "abcd", "abcde", "水塔かなไท", "ab水塔cd")] == [0, 1, 2, 6, 3]


@given(st.text("a 水", max_size=60), st.integers(0, 30))
def test_a_cut_text_fits(text, tokens):
    cut = cut_to_tokens(text, tokens)
    assert text.startswith(cut)
    assert count_tokens(cut) <= tokens
    assert cut == text or count_tokens(text[: len(cut) + 1]) > tokens


def test_spellings_of_an_address_share_a_key_and_other_pages_do_not():
    key = page_key("https://example.test/Caf%C3%A9?a=1&b=2")
    assert page_key("http://WWW.Example.test:80/Café/?b=2&utm_source=x&a=1#top") == key
    others = (
        "https://example.test/café?a=1&b=2",
        "https://example.test:8/Café?a=1&b=2",
        "https://example.test/Café?a=1",
    )
    assert key not in map(page_key, others)


def test_a_domain_covers_its_subdomains_only():
    urls = (
        "http://a.test",
        "http://x.A.test./",
        "http://na.test",
        "http://a.test.other.test",
        "http://a.test@b.test",
        "http://[",
    )
    assert [in_domains(url, ["a.test"]) for url in urls] == [True, True, False, False, False, False]


def test_markdown_becomes_blocks_without_link_targets():
    markdown = (
        "Top\r\n===\r\nA **tall**\r\n[tower](http://x.test/a_(b)) ![map](m.png)\r\n- one\r\n\r\n"
        "| A | B |\r\n|:-|-:|\r\n| 1\\|2 | 3 |\r\n```\r\n# code\r\n```"
    )
    blocks = Document.from_text("", markdown).blocks
    assert [(block.kind, block.full_text) for block in blocks] == [
        ("heading", "Top"),
        ("text", "A tall tower"),
        ("text", "- one"),
        ("table", "A|B\n1¦2|3"),
        ("code", "# code"),
    ]


def test_a_passages_id_comes_from_its_address_and_text():
    ids = [
        Passage(url=url, title="", text=text, score=score).id
        for url, text, score in (("a", "x", 0), ("a", "x", 1), ("b", "x", 0), ("a", "y", 0))
    ]
    assert ids[0] == ids[1]
    assert len(set(ids)) == 3


def test_a_users_prompt_replaces_ours_and_values_stay_text(tmp_path):
    (tmp_path / "rewrite.yaml").write_text("ask: Find {{ query }}", encoding="utf-16")
    assert Prompts(tmp_path).render("rewrite", "ask", query="{{ 1 + 1 }}") == "Find {{ 1 + 1 }}"
    (tmp_path / "rewrite.yaml").write_text("aks: Find")
    with pytest.raises(UsageError, match="unknown entry 'aks'"):
        Prompts(tmp_path).load("rewrite")
