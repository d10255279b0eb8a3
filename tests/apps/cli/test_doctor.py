import json

import pytest

from tests.support.model import KEY, error_reply
from tests.support.providers import Said, Vllm
from tests.support.web import Reply


def problems(printed):
    return [finding["detail"] for finding in json.loads(printed.out)["findings"] if finding["status"] == "problem"]


def test_it_says_what_is_configured_without_sending_or_showing_a_key(web, use_model, opendeep):
    model = use_model()
    printed = opendeep("doctor")
    assert printed.code == 0
    assert "openai/scripted for reasoning, rewriting, judging" in printed.out
    assert "serper (SERPER_API_KEY)" in printed.out
    assert KEY not in printed.out
    assert (web.requests, model.requests) == ([], [])


def test_no_model_is_no_problem(web, opendeep):
    printed = opendeep("doctor")
    assert printed.code == 0
    assert "LITELLM_MODEL_ID" in printed.out


@pytest.mark.parametrize(
    ("flags", "hint"),
    [
        (["--sources", "brave"], "BRAVE_API_KEY"),
        (["--model", "anthropic/claude"], "ANTHROPIC_API_KEY"),
        (["--pages", "none"], "OPENDEEP_PAGES"),
        (["--set", "home=/dev/null/home"], "OPENDEEP_HOME"),
    ],
)
def test_a_problem_comes_with_its_fix(web, opendeep, flags, hint):
    printed = opendeep("doctor", "--json", *flags)
    assert printed.code == 1
    assert [hint in problem for problem in problems(printed)] == [True]


def test_it_notices_the_fork_that_overwrites_litellm(web, opendeep, monkeypatch, tmp_path):
    (installed := tmp_path / "unclecode_litellm-1.0.dist-info").mkdir()
    (installed / "METADATA").write_text("Name: unclecode-litellm\nVersion: 1.0\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert "pip uninstall -y unclecode-litellm" in problems(opendeep("doctor", "--json"))[0]


def test_online_it_finds_what_only_a_request_shows(web, use_model, opendeep):
    web.routes["/search"] = Reply("forbidden", 403)
    use_model([error_reply(401, "bad key")])
    found = " ".join(problems(opendeep("doctor", "--online", "--json")))
    assert "OPENDEEP_API_KEY" in found
    assert "json" in found.lower()


def test_online_it_runs_both_agents_and_says_what_it_learnt(web, provider, opendeep):
    def reply(request):
        if "tools" in request:
            return server.error(400, "tool choice requires --enable-auto-tool-choice")
        if "response_format" in request:
            return '{"metres": 63}'
        if "63 metres" in request["messages"][-1]["content"]:
            return Said("The Brennock water tower is 63 metres tall [1].", thinking="So.")
        return '{"name": "open_search", "arguments": {"query": "Brennock water tower"}}'

    server = provider(Vllm, reply)
    printed = opendeep("doctor", "--online", *(f"--set={name}={value}" for name, value in server.options.items()))
    assert printed.code == 0
    for fact in ("code agent searched and answered", "react agent searched and answered", "it thinks", "refuses tools"):
        assert fact in printed.out
    assert "Brennock" not in str(web.requests)


def test_online_a_model_that_only_chats_is_a_problem(web, use_model, opendeep):
    use_model(lambda _: "Hello.")
    assert "code agent never searched" in problems(opendeep("doctor", "--online", "--json"))[0]


def test_it_asks_for_a_contact_if_wikipedia_is_searched(opendeep):
    assert "OPENDEEP_CONTACT" in opendeep("doctor", "--sources", "wikipedia").out
    assert "OPENDEEP_CONTACT" not in opendeep("doctor", "--sources", "wikipedia", "--set", "contact=me@example.org").out
