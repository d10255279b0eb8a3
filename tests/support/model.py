"""An OpenAI-compatible server on loopback that says what a test scripts. It shows behaviour, never accuracy."""

import json
import re
import threading
from dataclasses import dataclass

from opendeep.core.text import count_tokens
from tests.support.web import Reply, Site, json_reply

KEY = "sk-scripted-0123456789"


@dataclass
class Call:
    name: str
    arguments: dict | str  # a string is sent as it is, valid JSON or not


def tool_call(name, /, **arguments):
    return Call(name, arguments)


def error_reply(status, message, headers=None):
    return json_reply({"error": {"message": message, "type": "error", "code": None}}, status, headers)


def completion(request, said, *, finish_reason=None, usage=None):
    """The response to `request` for a text, a Call or a list of both. `usage` is (input, output) tokens."""
    parts = said if isinstance(said, list) else [said]
    text = "".join(part for part in parts if isinstance(part, str))
    calls = [
        {
            "id": f"call_{len(request['messages'])}_{place}",
            "type": "function",
            "function": {
                "name": part.name,
                "arguments": part.arguments if isinstance(part.arguments, str) else json.dumps(part.arguments),
            },
        }
        for place, part in enumerate(parts)
        if isinstance(part, Call)
    ]
    message = {"role": "assistant", "content": text or None, **({"tool_calls": calls} if calls else {})}
    read, written = usage or (
        count_tokens(json.dumps(request["messages"], ensure_ascii=False)),
        count_tokens(text + "".join(call["function"]["arguments"] for call in calls)),
    )
    choice = {"index": 0, "message": message, "finish_reason": finish_reason or ("tool_calls" if calls else "stop")}
    return json_reply(
        {
            "id": "chatcmpl-scripted",
            "object": "chat.completion",
            "created": 0,
            "model": request["model"],
            "choices": [choice],
            "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
        }
    )


def _as_stream(reply):
    """A completion as server-sent events. Any other reply stays as it is."""
    whole = json.loads(reply.body) if isinstance(reply.body, str) and reply.body.startswith("{") else {}
    if not whole.get("choices"):
        return reply
    choice, head = whole["choices"][0], {"id": "scripted", "object": "chat.completion.chunk", "model": "scripted"}
    for index, call in enumerate(choice["message"].get("tool_calls") or ()):
        call["index"] = index
    ending = {"index": 0, "delta": {}, "finish_reason": choice.get("finish_reason", "stop")}
    chunks = [{"choices": [{"index": 0, "delta": choice["message"]}]}, {"choices": [ending]}]
    chunks += [{"choices": [], "usage": whole["usage"]}] if "usage" in whole else []
    events = [*(json.dumps(head | chunk) for chunk in chunks), "[DONE]"]
    return Reply("".join(f"data: {event}\n\n" for event in events), content_type="text/event-stream")


class ScriptedModel:
    """`script` is a list of replies, or a function from the request's JSON to one.

    A reply is a string, a `tool_call`, a list of those, or a whole `web.Reply` such as an `error_reply`.
    """

    def __init__(self, script):
        self._script = script if callable(script) else self._in_turn(iter(script))
        self.requests = []
        self.site = Site({"/v1/chat/completions": self._answer, "/v1/completions": self._complete})
        self.url = f"{self.site.url}/v1"
        self.options = {"model": "openai/scripted", "base_url": self.url, "api_key": KEY}

    @staticmethod
    def _in_turn(replies):
        lock = threading.Lock()

        def next_reply(_):
            with lock:
                return next(replies, error_reply(400, "the script has no more replies"))

        return next_reply

    def _answer(self, request):
        body = request.json
        self.requests.append(body)
        said = self._script(body)
        reply = said if isinstance(said, Reply) else completion(body, said)
        return _as_stream(reply) if body.get("stream") else reply

    def _complete(self, request):
        """Raw completion, from the same script."""
        body = request.json
        self.requests.append(body)
        said = self._script(body | {"messages": []})
        reply = said if isinstance(said, Reply) else completion(body | {"messages": []}, said)
        if reply.status != 200:
            return reply
        [choice] = (whole := json.loads(reply.body))["choices"]
        pieces = [(choice["message"]["content"], None), ("", choice["finish_reason"])]
        choices = ([{"index": 0, "text": text, "finish_reason": reason}] for text, reason in pieces)
        events = (json.dumps(whole | {"object": "text_completion", "choices": one}) for one in choices)
        return Reply("".join(f"data: {event}\n\n" for event in (*events, "[DONE]")), content_type="text/event-stream")

    def close(self):
        self.site.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


def rulings_on(request):
    """What a judge says that accepts every claim whose figures are in its quotes or its operation."""
    cases = re.findall(r"^Claim (\d+): (.*)\n((?:.+\n)*)", request["messages"][1]["content"], re.MULTILINE)
    found = ((int(n), set(re.findall(r"\d+", claim)) <= set(re.findall(r"\d+", rest))) for n, claim, rest in cases)
    return {"rulings": [{"claim": number, "supported": supported} for number, supported in found]}
