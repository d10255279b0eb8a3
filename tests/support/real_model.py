"""A real model on llama.cpp behind an OpenAI-compatible loopback address, so that requests go through litellm."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
import pytest

from opendeep.core.prompts import Prompts
from opendeep.core.settings import Settings
from opendeep.models.chat import Chat
from opendeep.models.language_model import ContextTooLong
from opendeep.models.local_backend import LocalBackend
from opendeep.models.replies import tidy
from opendeep.runtime import bridge
from tests.support.model import Call, ScriptedModel, completion, error_reply
from tests.support.needs import ROOT, program

CONTEXT_TOKENS = 8192

# llama.cpp's threads spin while they wait for each other, which is very slow beside other tests.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")


def smollm2(size="1.7B", quantisation="Q4_0"):
    """The path of SmolLM2 as a GGUF, converted on first use. Skips the test without the `local` extra."""
    pytest.importorskip("llama_cpp", reason="the `local` extra is not installed")
    path = Settings.load().models_dir / f"smollm2-{size}-{quantisation}.gguf".lower()
    if not path.is_file():
        path.parent.mkdir(parents=True, exist_ok=True)
        script, repository = ROOT / "scripts" / "make_gguf.py", f"HuggingFaceTB/SmolLM2-{size}-Instruct"
        subprocess.run([sys.executable, script, repository, path, "--type", quantisation], check=True)
    return path


@contextmanager
def llama_server(path):
    """llama.cpp's own server. Yields the settings that name it."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [program("llama-server"), "--model", path, "--port", str(port), "--ctx-size", str(CONTEXT_TOKENS)]
    url = f"http://127.0.0.1:{port}"
    with subprocess.Popen(
        [*command, "--parallel", "1"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as server:
        try:
            while not _is_ready(url):
                assert server.poll() is None, "llama-server did not start"
                time.sleep(0.2)
            yield {"model": "openai/served-here", "base_url": f"{url}/v1"}
        finally:
            server.kill()


def _is_ready(url):
    try:
        return httpx.get(f"{url}/health", trust_env=False).is_success
    except httpx.TransportError:
        return False


@contextmanager
def served(path):
    """Yields a server with `.options` for Settings and `.requests`. Tool calls are decoded under their schema."""
    backend = LocalBackend(f"local/{path}", CONTEXT_TOKENS, Prompts())

    def generate(request):
        chat = Chat(
            messages=request["messages"],
            json_schema=request.get("response_format", {}).get("json_schema", {}).get("schema"),
            **{option: request.get(option) for option in ("tools", "stop", "temperature", "max_tokens")},
        )
        try:
            reply = tidy(bridge.wait(backend.send(chat, lambda *_: None)), chat)
        except ContextTooLong:
            return error_reply(400, "the request exceeds the available context size")
        return completion(
            request,
            [reply.text, *(Call(call.name, call.arguments) for call in reply.tool_calls)],
            finish_reason="length" if reply.cut_off else None,
            usage=(reply.usage.input_tokens, reply.usage.output_tokens),
        )

    with ScriptedModel(generate) as server:
        server.options |= {"model": f"openai/{path.stem}", "context_tokens": CONTEXT_TOKENS}
        try:
            yield server
        finally:
            bridge.wait(backend.aclose())
