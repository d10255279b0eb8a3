"""Which model, server and key each request gets."""

from pathlib import Path

import pytest
import smolagents

from opendeep.core.errors import UsageError
from opendeep.core.settings import Settings
from opendeep.models.language_model import ContextTooLong, Models
from tests.models.conftest import HELLO, SEARCH_TOOL, model_of, say
from tests.support.model import KEY, error_reply, tool_call
from tests.support.web import json_reply


def keys_seen(server):
    return sorted({request.headers["Authorization"].removeprefix("Bearer ") for request in server.site.requests})


def test_a_key_in_the_environment_names_no_model(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-lying-around")
    models = Models(Settings.load())
    assert (models.rewrite, models.reasoning, models.judge) == (None, None, None)


def test_each_server_sees_only_the_key_given_for_it(scripted, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-the-provider")
    main, judge, rewrite = (scripted(["Hi."]) for _ in range(3))
    roles = {"judge_model": "openai/judge", "judge_base_url": judge.url, "judge_api_key": "sk-for-the-judge"}
    models = Models(Settings.load(**main.options, **roles, rewrite_base_url=rewrite.url))
    for model in (models.reasoning, models.judge, models.rewrite):
        say(model)
    assert [keys_seen(server) for server in (main, judge, rewrite)] == [[KEY], ["sk-for-the-judge"], ["none"]]
    assert [server.requests[0]["model"] for server in (main, judge, rewrite)] == ["scripted", "judge", "scripted"]


def test_a_role_with_its_own_model_and_key_leaves_the_main_server(scripted):
    main, provider = scripted([]), scripted(["Hi."])
    settings = Settings(**main.options, openai_base_url=provider.url, judge_model="openai/j", judge_api_key="sk-judge")
    say(Models(settings).judge)
    assert (keys_seen(main), keys_seen(provider)) == ([], ["sk-judge"])


def test_a_role_of_the_same_provider_shares_the_main_server_and_one_of_another_does_not(scripted):
    main = scripted(["Hi."])
    models = Models(Settings(**main.options, rewrite_model="openai/small", judge_model="groq/judge"))
    say(models.rewrite)
    with pytest.raises(UsageError, match="GROQ_API_KEY"):
        say(models.judge)
    assert (keys_seen(main), main.requests[0]["model"]) == ([KEY], "small")


@pytest.mark.parametrize(("provider", "address"), [("openai", "OPENAI_BASE_URL"), ("groq", "GROQ_API_BASE")])
def test_a_providers_key_and_address_work_from_dotenv(scripted, provider, address):
    server, variable = scripted([error_reply(401, "No.")]), f"{provider.upper()}_API_KEY"
    Path(".env").write_text(f"LITELLM_MODEL_ID={provider}/any\n{address}={server.url}\n{variable}=sk-from-dotenv")
    with pytest.raises(UsageError, match=f"check {variable}"):
        say(Models(Settings.load()).reasoning)
    assert keys_seen(server) == ["sk-from-dotenv"]


def test_a_custom_server_needs_neither_key_nor_provider_prefix(scripted):
    server = scripted(["Hi."])
    assert say(model_of(server, model="Qwen/Qwen3-32B", api_key=None)).text == "Hi."
    assert server.requests[0]["model"] == "Qwen/Qwen3-32B"


@pytest.mark.parametrize("provider", ["ollama", "ollama_chat"])
def test_ollama_is_told_its_context_and_never_sent_more(serve, provider):
    said = {"model": "m", "message": {"role": "assistant", "content": "Hi."}, "done": True, "eval_count": 2}
    ollama = serve({"/api/chat": json_reply(said), "/api/show": json_reply({})})
    model = Models(Settings(model=f"{provider}/m", base_url=ollama.url)).reasoning
    assert say(model).usage.dollars == 0
    with pytest.raises(ContextTooLong):
        say(model, [{"role": "user", "content": "word " * 20_000}])
    assert [request.json["options"]["num_ctx"] for request in ollama.asked("/api/chat")] == [16_384]


@pytest.mark.parametrize(
    ("settings", "small", "context"),
    [
        ({"model": "openai/gpt-4o"}, False, 128_000),
        ({"model": "local"}, True, 8192),
        ({"model": "ollama/qwen3:4b"}, True, 16_384),
        ({"model": "openai/SmolLM2-135M-Instruct"}, True, 32_768),
        ({"model": "hosted_vllm/Qwen3-30B-A3B", "context_tokens": 50_000}, False, 50_000),
        ({"model": "openai/Mixtral-8x7B"}, False, 32_768),
        ({"model": "local", "prompt_style": "full"}, False, 8192),
    ],
)
def test_size_and_context_follow_the_name_unless_set(settings, small, context):
    model = Models(Settings(**settings)).reasoning
    assert (model.profile.short_prompts, model.profile.context_tokens) == (small, context)


def test_a_smolagents_model_serves_every_role_that_names_no_other(scripted):
    server = scripted([["<think>hm</think>", tool_call("search", query="a")], error_reply(401, "No.")])
    given = smolagents.OpenAIModel("theirs", api_base=server.url, api_key="sk-theirs")
    models = Models(Settings(model="openai/ignored", judge_model="openai/judge"), given)
    earlier = {"id": "1", "type": "function", "function": {"name": "search", "arguments": '{"query": "z"}'}}
    messages = [*HELLO, {"role": "assistant", "tool_calls": [earlier]}, {"role": "tool", "content": "Nothing."}]
    reply = say(models.reasoning, messages, tools=[SEARCH_TOOL], max_tokens=99)
    assert (models.rewrite.id, models.judge.id) == ("theirs", "openai/judge")
    assert (reply.text, reply.tool_calls[0].arguments) == ("", {"query": "a"})
    assert (server.requests[0]["tools"], server.requests[0]["max_tokens"]) == ([SEARCH_TOOL], 99)
    assert [message["role"] for message in server.requests[0]["messages"]] == ["user", "assistant", "user"]
    with pytest.raises(UsageError, match="refused access"):
        say(models.reasoning)


def test_an_object_that_is_no_model_is_refused():
    with pytest.raises(UsageError, match="litellm id or a smolagents Model, not int"):
        Models(Settings(), 4)
