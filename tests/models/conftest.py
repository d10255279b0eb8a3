import pytest

from opendeep.core.settings import Settings
from opendeep.models.language_model import Models
from opendeep.runtime import bridge
from opendeep.runtime.run import Run
from tests.support.model import ScriptedModel

HELLO = [{"role": "user", "content": "Hello."}]
SEARCH_TOOL = {
    "type": "function",
    "function": {
        "name": "search",
        "description": "Search the web.",
        "parameters": {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]},
    },
}


@pytest.fixture
def scripted():
    """Starts scripted model servers, and stops them after the test."""
    servers = []

    def start(script):
        servers.append(ScriptedModel(script))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


def model_of(server, role="reasoning", **settings):
    return getattr(Models(Settings(**server.options | settings)), role)


def notes(events):
    return [event.data["code"] for event in events if event.kind == "note"]


def say(model, messages=HELLO, run=None, **options):
    return bridge.wait(model.complete(run or Run(), messages, **options))
