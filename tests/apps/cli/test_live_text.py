"""On a terminal the model's words show as a draft, which is erased before the checked answer is printed."""

import sys

import pytest

from tests.support.towers import FACT, QUESTION


@pytest.mark.parametrize("agent", ["code", "react"])
def test_only_a_terminal_gets_the_draft(web, use_model, opendeep, monkeypatch, agent):
    use_model()
    assert "Draft" not in opendeep("ask", QUESTION, "--agent", agent).err
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    printed = opendeep("ask", QUESTION, "--agent", agent)
    draft = printed.err.partition("Draft, not checked yet:")[2]
    assert draft.lstrip().startswith(FACT[:-1])
    assert "\x1b[J" in draft
    assert "Draft" not in printed.out
