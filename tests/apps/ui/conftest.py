from contextlib import ExitStack, closing

import pytest

from tests.apps.ui.stage import Caller, Script, app_with, settings_of
from tests.support.model import ScriptedModel
from tests.support.towers import TowerWeb, search_then_answer


class Shared:
    def __init__(self, home, opened):
        self.home, self.script = home, Script()
        self.web = opened.enter_context(closing(TowerWeb()))
        self.model = opened.enter_context(ScriptedModel(self.script))
        self.url = opened.enter_context(app_with(settings_of(home, self.web, self.model)))

    def stored_text(self):
        return "".join(path.read_text(errors="replace") for path in self.home.rglob("*") if path.is_file())


@pytest.fixture(scope="package")
def shared_app(tmp_path_factory):
    with ExitStack() as opened:
        yield Shared(tmp_path_factory.mktemp("app"), opened)


@pytest.fixture
def app(shared_app):
    """One app serves all tests, each of which comes as a new visitor."""
    routes = dict(shared_app.web.routes)
    shared_app.script.says = search_then_answer
    shared_app.model.requests.clear()
    shared_app.web.requests.clear()
    yield shared_app
    shared_app.script.released.set()
    shared_app.web.routes = routes


@pytest.fixture
def visit():
    with ExitStack() as opened:
        yield lambda url, **options: opened.enter_context(closing(Caller(url, **options)))


@pytest.fixture
def visitor(app, visit):
    return visit(app.url)
