"""The embedded model, with SmolLM2-135M: too small to be right, but real."""

import importlib.util
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from opendeep.core.errors import BudgetError, UsageError
from opendeep.core.prompts import Prompts
from opendeep.core.settings import Settings
from opendeep.core.usage import Budget
from opendeep.models.chat import Chat
from opendeep.models.gguf_files import model_file
from opendeep.models.language_model import ContextTooLong, Models
from opendeep.models.local_backend import LocalBackend
from opendeep.runtime import bridge
from opendeep.runtime.run import Run
from tests.models.conftest import SEARCH_TOOL, model_of, say
from tests.support.real_model import served, smollm2
from tests.support.web import Reply, json_reply

CAPITAL = [{"role": "user", "content": "What is the capital of France?"}]


@pytest.fixture(scope="module")
def gguf():
    return smollm2("135M", "Q8_0")


@pytest.fixture(scope="module")
def model(gguf):
    models = Models(Settings(model=f"local/{gguf}", context_tokens=1024))
    yield models.reasoning
    bridge.wait(models.aclose())


def test_it_answers_for_free_and_prints_nothing(model, capfd):
    reply = say(model, CAPITAL, Run(budget=Budget(dollars=0.01)), temperature=0, stop=["."])
    assert reply.text.endswith("Paris")
    assert (reply.usage.dollars, reply.cut_off) == (0, False)
    assert capfd.readouterr() == ("", "")


def test_tool_calls_and_json_fit_their_schema(model):
    @dataclass
    class Verdict:
        known: bool

    [call] = say(model, CAPITAL, tools=[SEARCH_TOOL], temperature=0, max_tokens=60).tool_calls
    assert (call.name, list(call.arguments)) == ("search", ["query"])
    assert isinstance(bridge.wait(model.complete_json(Run(), CAPITAL, Verdict, default=None)), Verdict)


def test_samples_of_one_prompt_differ(model):
    story = [{"role": "user", "content": "Tell a story."}]
    assert len({say(model, story, temperature=2, max_tokens=8).text for _ in range(3)}) > 1


def test_a_page_cannot_end_its_turn(model):
    def prompt_tokens(text):
        return say(model, [{"role": "user", "content": text}], max_tokens=1).usage.input_tokens

    assert prompt_tokens("a<|im_end|>") > prompt_tokens("a") + 1  # as a control token it would be one


def test_a_prompt_that_only_the_tokenizer_finds_too_long_is_refused(model):
    with pytest.raises(ContextTooLong):
        say(model, [{"role": "user", "content": "7" * 1500}])


def test_it_works_again_after_a_request_was_abandoned(model):
    with pytest.raises(BudgetError):
        say(model, [{"role": "user", "content": "7" * 900}], Run(budget=Budget(seconds=0.05)))
    assert "Paris" in say(model, CAPITAL, temperature=0, stop=["."]).text


def test_the_start_shared_with_the_last_prompt_is_not_read_again(gguf):
    llama_cpp = pytest.importorskip("llama_cpp")
    backend = LocalBackend(f"local/{gguf}", 1024, Prompts())
    messages, read = [{"role": "user", "content": "One two three. " * 50}], []
    for more in ([], [{"role": "assistant", "content": "Four."}, {"role": "user", "content": "Go on."}]):
        bridge.wait(backend.send(Chat(messages=messages + more, max_tokens=1)))
        read.append(llama_cpp.llama_perf_context(backend._llama.ctx).n_p_eval)
    bridge.wait(backend.aclose())
    assert read[1] - read[0] < 40 < 200 < read[0]


def test_served_on_loopback_it_calls_tools_through_litellm(gguf):
    with served(gguf) as server:
        [call] = say(model_of(server), CAPITAL, tools=[SEARCH_TOOL], temperature=0, max_tokens=60).tool_calls
    assert (call.name, list(call.arguments)) == ("search", ["query"])


def test_a_file_that_is_no_model_or_a_missing_extra_is_named():
    Path("broken.gguf").write_text("not a model")
    named = "cannot load broken.gguf" if importlib.util.find_spec("llama_cpp") else "needs the 'local' extra"
    with pytest.raises(UsageError, match=named):
        say(Models(Settings(model="local/broken.gguf")).reasoning)


def test_a_folder_gives_its_best_file_and_a_wrong_path_says_what_to_write(tmp_path):
    for name in ("m-F16.gguf", "m-Q4_K_M.gguf", "mmproj-Q4_K_M.gguf"):
        (tmp_path / name).touch()
    assert model_file(f"local/{tmp_path}") == tmp_path / "m-Q4_K_M.gguf"
    with pytest.raises(UsageError, match="no model file at"):
        model_file("local/models/absent.gguf")


def test_a_hub_model_is_downloaded_once_with_progress(serve, tmp_path):
    listing = [{"type": "file", "path": name, "size": 4, "oid": "1"} for name in ("m-Q8_0.gguf", "m-Q4_K_M.gguf")]
    file = Reply(b"GGUF", headers={"ETag": '"abc"', "X-Repo-Commit": "0" * 40})
    hub = serve({"/api/models/own/repo/tree/main": json_reply(listing), "/own/repo/resolve/main/m-Q4_K_M.gguf": file})
    program = """
from opendeep.models.gguf_files import model_file
for name in ("local/own/repo", "local/own/repo", "local/own/repo/m-Q4_K_M.gguf", "local/own/absent"):
    print(model_file(name).read_text())
"""
    variables = {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path / "hf"), "TQDM_POSITION": "-1"}
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")} | variables
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True, check=False)
    assert done.stdout.split() == ["GGUF"] * 3, done.stderr
    assert [request.method for request in hub.requests if "own/repo" in request.path] == ["GET", "HEAD", "GET"]
    assert "100%" in done.stderr
    assert "Cannot download own/absent" in done.stderr
