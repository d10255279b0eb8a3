"""A GGUF model inside this process, through llama.cpp."""

import asyncio
import codecs
import importlib.util
import json
import random
import re
import threading
from typing import Any

from opendeep.core.errors import ModelError, StoppedError, UsageError, describe, missing_extra
from opendeep.core.messages import Message
from opendeep.core.prompts import Prompts
from opendeep.core.usage import Usage
from opendeep.models.chat import Chat, ChatTurn, OnDelta, Reply, call_schema, cannot_continue, plain_messages
from opendeep.models.errors import ContextTooLong
from opendeep.models.fitting import with_tools_listed
from opendeep.models.gguf_files import locate, model_file
from opendeep.runtime import bridge

_TEMPERATURE = 0.2
_PROMPT_BATCH = 128  # tokens read between two looks at whether the caller is still waiting
_CONTROL_TOKEN = re.compile(r"<(?=\||｜|/?s>|(?:start|end)_of_turn>)|\[(?=/?INST\])")


class LocalBackend:
    def __init__(self, model: str, context_tokens: int, prompts: Prompts) -> None:
        self._model = model
        self._context_tokens = context_tokens
        self._prompts = prompts
        self._turn = bridge.Lock()  # one context, so one request at a time
        self._llama: Any = None

    async def check(self) -> None:
        await bridge.in_thread(locate, self._model)
        if not importlib.util.find_spec("llama_cpp"):
            raise missing_extra("local", f"The model {self._model}")

    async def describe(self) -> None:
        """There is no server to ask."""

    async def send(self, chat: Chat, on_delta: OnDelta) -> Reply:
        if chat.continues:
            raise cannot_continue(self._model)
        if not self._llama:
            await self.check()
        abandoned = threading.Event()
        try:
            return await bridge.in_thread(self._reply, chat, on_delta, abandoned)
        except asyncio.CancelledError:
            abandoned.set()
            raise

    async def aclose(self) -> None:
        if self._llama:
            await bridge.in_thread(self._unload)

    def _unload(self) -> None:
        with self._turn:
            if self._llama:
                self._llama.close()
            self._llama = None

    def _reply(self, chat: Chat, on_delta: OnDelta, abandoned: threading.Event) -> Reply:
        with self._turn:
            self._llama = self._llama or _load(self._model, self._context_tokens)
            try:
                prompt = self._prompt(chat)
                if (room := self._llama.n_ctx() - len(prompt)) < 1:
                    raise ContextTooLong(Message("models.context_full", model=self._model, tokens=len(prompt)))
                self._read(prompt, abandoned)
                return self._write(prompt, chat, min(room, chat.max_tokens or room), on_delta, abandoned)
            except (UsageError, ModelError, StoppedError):
                raise
            except Exception as error:
                raise ModelError(Message("models.failed", model=self._model, cause=describe(error))) from error

    def _prompt(self, chat: Chat) -> list[int]:
        from llama_cpp.llama_chat_format import Jinja2ChatFormatter

        llama = self._llama
        messages = with_tools_listed(chat.messages, chat.tools, self._prompts) if chat.tools else chat.messages
        first, last = (
            llama.detokenize([token], special=True).decode(errors="replace") if token >= 0 else ""
            for token in (llama.token_bos(), llama.token_eos())
        )
        template = Jinja2ChatFormatter(llama.metadata["tokenizer.chat_template"], bos_token=first, eos_token=last)
        turns: Any = [_inert(turn) for turn in plain_messages(messages)]
        text = template(messages=turns, enable_thinking=False).prompt
        return list(llama.tokenize(text.encode(errors="replace"), add_bos=False, special=True))

    def _read(self, prompt: list[int], abandoned: threading.Event) -> None:
        """Feed the prompt in pieces. llama.cpp keeps the start that it shares with the last one."""
        llama = self._llama
        known = llama.longest_token_prefix(llama.input_ids[: llama.n_tokens].tolist(), prompt)
        for end in range(known + _PROMPT_BATCH, len(prompt), _PROMPT_BATCH):
            _raise_if(abandoned)
            next(llama.generate(prompt[:end], temp=0))

    def _write(self, prompt: list[int], chat: Chat, limit: int, on_delta: OnDelta, abandoned: threading.Event) -> Reply:
        import llama_cpp
        from llama_cpp.llama_grammar import LlamaGrammar

        llama = self._llama
        # Decoding under the schema of one call gets valid calls from any model.
        calls = [call_schema(tool["function"]) for tool in chat.tools or ()]
        schema = {"oneOf": calls} if calls else chat.json_schema
        grammar = LlamaGrammar.from_json_schema(json.dumps(schema), verbose=False) if schema else None
        stops = [] if schema else chat.stop or []
        vocabulary = llama_cpp.llama_model_get_vocab(llama.model)
        llama.set_seed(random.getrandbits(31))  # or every sample of one prompt would be the same
        temperature = _TEMPERATURE if chat.temperature is None else chat.temperature
        text, written, ended = "", 0, False
        decoder = codecs.getincrementaldecoder("utf-8")(errors="ignore")  # a token may end inside a character
        for token in llama.generate(prompt, temp=temperature, grammar=grammar):
            _raise_if(abandoned)
            written += 1
            if piece := decoder.decode(llama.detokenize([token])):
                text += piece
                on_delta("text", piece)
            ended = llama_cpp.llama_vocab_is_eog(vocabulary, token) or any(stop in text for stop in stops)
            if ended or written == limit:
                break
        usage = Usage(input_tokens=len(prompt), output_tokens=written)
        return Reply(text=text, usage=usage, cut_off=not ended)


def _inert(turn: ChatTurn) -> ChatTurn:
    """A page must not be able to end its turn and speak as the system."""
    return turn | {"content": _CONTROL_TOKEN.sub(r"\g<0> ", turn["content"])}


def _raise_if(abandoned: threading.Event) -> None:
    if abandoned.is_set():
        raise StoppedError("Nobody is waiting for this reply.")


def _load(model: str, context_tokens: int) -> Any:
    from llama_cpp import Llama

    path = model_file(model)
    threads = max(min(bridge.CORES, 4), bridge.CORES // 2)  # on a larger machine, one for each physical core
    try:
        llama = Llama(
            str(path), n_ctx=context_tokens, n_threads=threads, n_threads_batch=threads, n_gpu_layers=-1, verbose=False
        )
    except ValueError:
        raise UsageError(f"llama.cpp cannot load {path}: check that it is a whole GGUF file and fits memory.") from None
    if "tokenizer.chat_template" not in llama.metadata:
        raise UsageError(f"{path} has no chat template: name a chat or instruct model.")
    return llama
