import os
import signal
from dataclasses import fields

import pytest
from hypothesis import settings as hypothesis_settings

from opendeep.core.settings import Settings, variable_of
from tests.support.fixtures import opendeep, use_model, web  # noqa: F401
from tests.support.mediawiki import front, mediawiki  # noqa: F401
from tests.support.providers import kind, provider  # noqa: F401
from tests.support.web import Site

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
hypothesis_settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and so would the programs that tests start and interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path):
    """No test sees the developer's settings, keys or runs, or falls back on a source outside."""
    ours = {variable_of(spec.name) for spec in fields(Settings)} - {"OPENDEEP_MODELS_DIR"}
    for name in list(os.environ):
        if name in ours or name == "OPENDEEP_CONFIG" or name.endswith("_API_KEY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("OPENDEEP_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("OPENDEEP_SOURCES", "searxng")
    monkeypatch.setenv("OPENDEEP_ALLOW_NETWORKS", "127.0.0.0/8")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def serve():
    """Starts loopback sites, and stops them after the test."""
    sites = []

    def start(routes=None, **options):
        sites.append(Site(routes, **options))
        return sites[-1]

    yield start
    for site in sites:
        site.close()
