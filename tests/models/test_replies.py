"""Models wrap, break and pad what they were asked for."""

from dataclasses import dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opendeep.models.replies import parse_as
from opendeep.runtime import bridge
from opendeep.runtime.run import Run
from tests.models.conftest import HELLO, SEARCH_TOOL, model_of, say
from tests.support.model import Call, completion, tool_call


@dataclass
class Plan:
    queries: list[str]


def ask_json(server, result_type, default, run=None):
    return bridge.wait(model_of(server).complete_json(run or Run(), HELLO, result_type, default=default))


@pytest.mark.parametrize(
    "said",
    [
        'Sure, here you go:\n{"queries": ["a", "b"]}',
        'As [the task] asks:\n```json\n{"queries": ["a", "b"]}\n```\nAnything else?',
        '[""a"", ""b""]',
        "{'queries': ['a', 'b',],}",
        '{"queries": ["a", "b"',
        '{"type": "object", "properties": {"queries": ["a", "b"]}}',
        '<think>maybe {"queries": ["x"]}</think>{"queries": ["a", "b"]}',
    ],
)
def test_broken_json_is_repaired_without_asking_again(scripted, said):
    server = scripted([said, said])
    assert ask_json(server, Plan, None) == Plan(["a", "b"])
    assert ask_json(server, list[str], None) == ["a", "b"]


@pytest.mark.parametrize(
    "said",
    [
        '{"questions": 2, "other": 3}',
        '{"type": "object", "properties": {"queries": {"type": "array"}}, "required": ["queries"]}',
        "I would search for two things.",
        "",
    ],
)
def test_unusable_json_is_asked_for_once_more(scripted, said):
    server = scripted([said, '{"queries": ["a"]}'])
    assert ask_json(server, Plan, None) == Plan(["a"])
    assert "could not be used" in server.requests[1]["messages"][-1]["content"]


def test_after_two_unusable_replies_the_default_stands_in_with_a_note(scripted):
    server, events = scripted(lambda _: "No."), []
    assert ask_json(server, list[str], ["kept"], Run(on_event=events.append)) == ["kept"]
    assert len(server.requests) == 2
    assert "no usable JSON" in events[-1].message


def test_the_schema_sent_has_an_object_at_its_root(scripted):
    server = scripted(['{"value": ["a"]}'])
    assert ask_json(server, list[str], None) == ["a"]
    assert server.requests[0]["response_format"]["json_schema"]["schema"]["type"] == "object"


@given(st.text('[]{}",:\\ud8 a1\n', max_size=40) | st.just("[" * 5000))
def test_any_text_gives_a_value_of_the_type_or_a_reason(text):
    try:
        outcome = parse_as(text, list[str])
    except ValueError as reason:
        outcome = [str(reason)]
    assert all(isinstance(item, str) for item in outcome)


@pytest.mark.parametrize(
    "said",
    [
        "<think>hidden</think>Paris.",
        "\n<think>hidden\nmore</think>\n\nParis.",
        "hidden</think>Paris.",
        "<thinking>hidden</thinking>Par<think>hidden</think>is.",
        "Paris.\n<think>hidden, and cut off",
        "[THINK]hidden[/THINK]Paris.",
        "<|channel|>analysis<|message|>hidden<|end|><|start|>assistant<|channel|>final<|message|>Paris.",
    ],
)
def test_thinking_is_removed(scripted, said):
    assert say(model_of(scripted([said]))).text == "Paris."


def test_a_mention_of_the_tag_stays(scripted):
    said = "Such models start with a <think> tag."
    assert say(model_of(scripted([said]))).text == said


def test_a_reply_that_was_all_thinking_is_asked_for_again_with_room(scripted):
    def script(request):
        roomy = request["max_tokens"] > 1000
        return "<think>long</think>Paris." if roomy else completion(request, "<think>lo", finish_reason="length")

    server, run = scripted(script), Run()
    model = model_of(server)
    assert say(model, run=run, max_tokens=50).text == say(model, run=run, max_tokens=50).text == "Paris."
    assert run.meter.spent.model_calls == len(server.requests) == 3


def test_stop_strings_are_cut_though_the_server_ignores_them(scripted):
    server = scripted(["<think>then Observation: x</think>print(1)\nObservation: invented"])
    assert say(model_of(server), stop=["Observation:"]).text == "print(1)"


def test_native_tool_calls_keep_their_order(scripted):
    server = scripted([["Looking.", tool_call("search", query="塔"), Call("search", '{"query": "b",')]])
    reply = say(model_of(server), tools=[SEARCH_TOOL])
    assert [(call.name, call.arguments) for call in reply.tool_calls] == [
        ("search", {"query": "塔"}),
        ("search", {"query": "b"}),
    ]
    assert (reply.text, server.requests[0]["tools"]) == ("Looking.", [SEARCH_TOOL])


def test_a_tool_call_written_as_text_is_a_call(scripted):
    server = scripted(lambda _: '<tool_call>\n{"name": "search", "arguments": {"query": "a"}}\n</tool_call>')
    [call] = say(model_of(server), tools=[SEARCH_TOOL]).tool_calls
    assert (call.name, call.arguments) == ("search", {"query": "a"})
    assert say(model_of(server)).tool_calls == ()


def test_terminal_controls_and_half_characters_are_dropped(scripted):
    server = scripted([["a\x1b\ud800b", tool_call("search", query="c\ud800")]])
    reply = say(model_of(server), tools=[SEARCH_TOOL])
    assert (reply.text, reply.tool_calls[0].arguments) == ("ab", {"query": "c"})
