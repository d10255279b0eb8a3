"""Fixtures that most folders of tests use."""

from contextlib import closing
from dataclasses import dataclass

import pytest

from opendeep.apps.cli import main
from opendeep.core.settings import variable_of
from tests.support.model import ScriptedModel
from tests.support.towers import TowerWeb, search_then_answer


@pytest.fixture
def web(monkeypatch):
    """The towers' web, as the only source in the environment."""
    with closing(TowerWeb()) as site:
        for name, value in site.variables.items():
            monkeypatch.setenv(name, value)
        yield site


@pytest.fixture
def use_model(monkeypatch):
    """Starts a scripted model, and names it in the environment."""
    models = []

    def start(script=search_then_answer):
        models.append(ScriptedModel(script))
        for name, value in models[-1].options.items():
            monkeypatch.setenv(variable_of(name), value)
        return models[-1]

    yield start
    for model in models:
        model.site.close()


@dataclass
class Printed:
    code: int
    out: str
    err: str


@pytest.fixture
def opendeep(capsys):
    """Runs the command in this process, which saves seconds of imports."""

    def command(*words):
        code = main(words)
        return Printed(code, *capsys.readouterr())

    return command
