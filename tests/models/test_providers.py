"""Each provider's route in litellm, against a stand-in that speaks that provider's format."""

import json
import time

import pytest

from opendeep.core.errors import BudgetError, ModelError, UsageError
from opendeep.core.usage import Budget
from opendeep.runtime.run import Run
from tests.models.conftest import SEARCH_TOOL, model_of, notes, say
from tests.support.model import completion, tool_call
from tests.support.providers import Anthropic, Gemini, Groq, Ollama, OpenAI, OpenRouter, Said, Vllm
from tests.support.web import Reply, json_reply


def test_a_reply_is_streamed_in_pieces_and_counted(provider, kind):
    events = []
    server = provider(kind, [Said("It is 74 metres.", read=300, written=7)])
    reply = say(model_of(server), run=Run(on_event=events.append))
    assert [event.data["text"] for event in events if event.kind == "delta"] == ["It", " is", " 74", " metres."]
    assert (reply.text, reply.usage.input_tokens, reply.usage.output_tokens) == ("It is 74 metres.", 300, 7)


def test_parallel_calls_come_back_whole(provider, kind):
    calls = [tool_call("search", query="Varn"), tool_call("search", query="Oster")]
    reply = say(model_of(provider(kind, [Said(calls=calls)])), tools=[SEARCH_TOOL])
    assert [call.arguments for call in reply.tool_calls] == [{"query": "Varn"}, {"query": "Oster"}]
    assert len({call.id for call in reply.tool_calls}) == 2


def test_a_model_that_needs_9000_tokens_to_think_gets_them(provider, kind):
    def think(request):
        limit = server.limit(request)
        if limit < 9100:
            return Said(thinking="Let me see.", end="length", written=limit, thought=limit)
        return Said("Done.", thinking="Let me see.", written=9002, thought=9000)

    server = provider(kind, think)
    model = model_of(server)
    assert say(model, max_tokens=300).text == say(model, max_tokens=300).text == "Done."
    assert len(server.requests) <= 3


def test_a_fragment_after_long_thinking_is_asked_again_within_the_budget(provider):
    def think(request):
        if server.limit(request) <= 300:
            return Said("<code>\nprint(open_se", thinking="hm " * 285, end="length", written=300)
        return Said("Whole.", thinking="hm " * 285, written=320)

    server = provider(Ollama, think, model="ollama/unknown:8b")
    assert say(model_of(server), run=Run(budget=Budget(tokens=2000)), max_tokens=300).text == "Whole."
    assert 300 < server.limit(server.requests[1]) <= 1600


@pytest.mark.parametrize(("kind", "saved"), [(OpenAI, 1.5e-6), (Anthropic, 2.7e-6), (Gemini, 2.7e-7)])
def test_cached_tokens_are_counted_and_cost_less(provider, kind, saved):
    model = model_of(provider(kind, [Said("Hi.", read=5000), Said("Hi.", read=5000, cached=4000)]))
    fresh, cached = say(model).usage, say(model).usage
    assert (cached.input_tokens, cached.cached_tokens) == (5000, 4000)
    assert fresh.dollars - cached.dollars == pytest.approx(4000 * saved)


@pytest.mark.parametrize("kind", [OpenAI, Gemini, Groq])
def test_reasoning_tokens_are_counted_and_priced(provider, kind):
    model = model_of(provider(kind, [Said("Hi.", written=20), Said("Hi.", written=1020, thought=1000)]))
    plain, thought = say(model).usage, say(model).usage
    assert (thought.output_tokens, thought.reasoning_tokens) == (1020, 1000)
    assert thought.dollars - plain.dollars == pytest.approx(1000 * model.profile.price.output)


def test_one_refusal_is_asked_again_and_a_second_is_named(provider, kind):
    refusal = Said(end="refusal")
    if kind is Ollama:
        refusal = json_reply({"error": "error parsing tool call: raw='{', err=unexpected end of JSON input"}, 500)
    model, events = model_of(provider(kind, [refusal, "Hi.", refusal, refusal])), []
    assert say(model, run=Run(on_event=events.append)).text == "Hi."
    assert notes(events) == ["models.asking_again"]
    with pytest.raises(ModelError, match=r"withheld|could not read"):
        say(model)


def test_a_malformed_call_at_gemini_is_asked_again(provider):
    assert say(model_of(provider(Gemini, [Said(end="MALFORMED_FUNCTION_CALL"), "Hi."]))).text == "Hi."


def test_a_call_that_groq_could_not_parse_is_read_from_its_error(provider):
    written = '<tool_call>{"name": "search", "arguments": {"query": "Varn",}}</tool_call>'
    server = provider(Groq, lambda _: server.error(400, "Failed.", code="tool_use_failed", failed_generation=written))
    assert say(model_of(server), tools=[SEARCH_TOOL]).tool_calls[0].arguments == {"query": "Varn"}


def test_a_wait_in_a_header_is_kept_and_shown(provider, kind):
    server, events = provider(kind, lambda _: next(replies)), []
    replies = iter([server.error(429, "Slow down.", {"Retry-After": "0.1"}), "Hi."])
    assert say(model_of(server), run=Run(on_event=events.append)).text == "Hi."
    assert "again in 0.1 s" in events[0].message


QUOTA = "You exceeded your current quota, please check your plan and billing details."


@pytest.mark.parametrize(
    ("kind", "message", "fields", "wait"),
    [
        (Gemini, f"{QUOTA} Please retry in 3400.2s.", {}, 3400),
        (Gemini, QUOTA, {"details": [{"@type": "google.rpc.RetryInfo", "retryDelay": "3500s"}]}, 3500),
        (Groq, "Rate limit reached: Limit 8000, Used 7000, Requested 1400. Please try again in 7m30s.", {}, 450),
        (OpenAI, "Too many tokens, please wait 20 minutes before trying again.", {}, 1200),
    ],
)
def test_a_wait_in_the_body_is_read(provider, kind, message, fields, wait):
    server = provider(kind, lambda _: server.error(429, message, **fields))
    with pytest.raises(ModelError, match=f"asks to wait {wait} s"):
        say(model_of(server))


def test_a_throttle_on_tokens_is_waited_for_and_is_no_prompt_that_is_too_long(provider):
    server, events = provider(OpenAI, lambda _: next(replies)), []
    replies = iter([server.error(429, "Too many tokens, please wait before trying again."), "Hi."])
    assert say(model_of(server), run=Run(on_event=events.append)).text == "Hi."
    assert (notes(events), server.requests[0]) == (["models.retry"], server.requests[1])


@pytest.mark.parametrize(
    ("kind", "status", "wording"),
    [
        (Groq, 413, "Request too large on tokens per minute (TPM): Limit 1500, Requested {total}, please reduce it."),
        (Vllm, 400, "This model's maximum context length is 1500 tokens. However, you requested {total} tokens."),
        (Vllm, 400, "'max_tokens' is too large: {limit}. This model's maximum context length is 1500 tokens."),
        (Anthropic, 400, "max_tokens: {limit} > 1400, which is the maximum allowed number of output tokens"),
        (OpenRouter, 402, "This request requires more credits, or fewer max_tokens. You can only afford 1400."),
    ],
)
def test_a_limit_that_counts_the_reply_lowers_it(provider, kind, status, wording):
    def reply(request):
        limit = server.limit(request)
        return "Hi." if limit + 10 <= 1500 else server.error(status, wording.format(limit=limit, total=limit + 10))

    server = provider(kind, reply)
    model = model_of(server)
    assert say(model).text == say(model).text == "Hi."
    assert len(server.requests) == 3


def test_a_server_that_refuses_max_tokens_gets_the_other_name(provider):
    wording = "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead."
    server = provider(Vllm, lambda request: server.error(400, wording) if "max_tokens" in request else "Hi.")
    assert say(model_of(server), max_tokens=99).text == "Hi."
    assert server.requests[-1]["max_completion_tokens"] == 99


@pytest.mark.parametrize("taken", ["json_object", None])
def test_a_refused_schema_is_sent_in_the_older_form_and_then_left_out(provider, taken):
    def reply(request):
        is_taken = request.get("response_format", {}).get("type") == taken
        return "{}" if is_taken else server.error(500, "1 validation error: {'loc': ('body', 'response_format')}")

    server = provider(Vllm, reply)
    assert say(model_of(server), json_schema={"type": "object"}).text == "{}"
    assert len(server.requests) == (2 if taken else 3)


def test_a_moderation_403_names_its_cause_and_not_the_key(provider):
    server = provider(OpenRouter, lambda _: server.error(403, 'Your input was flagged for "violence"'))
    with pytest.raises(ModelError, match=r"for its content.*violence") as caught:
        say(model_of(server))
    assert "KEY" not in str(caught.value)


def test_a_silent_server_is_waited_for_visibly_and_then_named(provider, kind):
    server, events = provider(kind, lambda _: server.site.closing.wait(60) and Reply()), []
    with pytest.raises(ModelError, match=f"{kind.model} did not answer"):
        say(model_of(server, model_seconds=0.2), run=Run(on_event=events.append))
    assert notes(events) == ["models.waiting"]


def test_a_slow_model_that_keeps_writing_is_not_silent(provider):
    model = model_of(provider(Ollama, ["Ready.", Said("word " * 30, pause=0.05)]), model_seconds=1)
    say(model)
    started = time.monotonic()
    assert say(model).text.count("word") == 30
    assert time.monotonic() - started > 1


def test_a_stream_that_breaks_off_is_asked_again(provider):
    server = provider(OpenAI, lambda _: next(replies))
    replies = iter([Reply(server.framed(server.chunk({"content": "It is 7"})), 200, server.content_type), "It is 74."])
    assert say(model_of(server)).text == "It is 74."


def test_a_server_that_ignores_the_request_to_stream_is_not_asked_twice(provider):
    server = provider(OpenAI, lambda request: completion(request, "Hi.", usage=(1000, 100)))
    reply = say(model_of(server))
    assert (reply.text, reply.usage.dollars, len(server.requests)) == ("Hi.", pytest.approx(0.0028), 1)


def test_an_unlisted_model_is_looked_up_at_its_server(provider):
    listed = {"id": "acme/unlisted", "context_length": 262_144, "pricing": {"prompt": "1e-6", "completion": "2e-6"}}
    model = model_of(provider(OpenRouter, ["Hi."], {"/api/v1/models": json_reply({"data": [listed]})}))
    assert say(model, run=Run(budget=Budget(dollars=1))).usage.dollars == pytest.approx(140e-6)
    assert model.profile.context_tokens == 262_144


def test_a_dollar_cap_holds_on_the_costs_that_replies_state(provider):
    server, run = provider(OpenRouter, lambda _: Said("Hi.", cost=0.004)), Run(budget=Budget(dollars=0.01))
    model = model_of(server)
    with pytest.raises(BudgetError, match="dollars"):
        [say(model, [{"role": "user", "content": "word " * 90}], run=run) for _ in range(4)]
    assert run.meter.spent.dollars == pytest.approx(0.008)


def test_the_users_options_reach_only_their_role(provider):
    server = provider(Vllm, lambda _: "Hi.")
    price = {"input_cost_per_token": 1e-6, "output_cost_per_token": 2e-6}
    options = {"model_options": json.dumps(price | {"top_p": 0.9}), "judge_model_options": {"max_tokens": 77}}
    settings = {"temperature": 0.3, "reasoning_effort": "low", **options}
    assert say(model_of(server, **settings)).usage.dollars == pytest.approx(140e-6)
    say(model_of(server, "judge", **settings))
    sent = [(r["temperature"], r["reasoning_effort"], r["top_p"], r["max_tokens"] == 77) for r in server.requests]
    assert sent == [(0.3, "low", 0.9, False), (0.3, "low", 0.9, True)]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("top_p=1", "a JSON object"),
        ({"api_key": "x"}, "api_key is no option"),
        ({"input_cost_per_token": 1e-6}, "needs both"),
        ({"max_tokens": -1}, "for max_tokens"),
    ],
)
def test_bad_options_are_named(provider, options, named):
    with pytest.raises(UsageError, match=named):
        model_of(provider(Vllm, []), model_options=options)
