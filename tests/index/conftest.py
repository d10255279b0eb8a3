import pytest

from opendeep import OpenDeep


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty folder for documents. Searches use no reranker unless a test names one."""
    monkeypatch.setenv("OPENDEEP_RERANKER", "none")
    (path := tmp_path.resolve() / "papers").mkdir()
    return path


@pytest.fixture
def deep(folder):
    with OpenDeep(docs=folder) as client:
        yield client
