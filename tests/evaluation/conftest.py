import pytest

from tests.evaluation.quiz import write_quiz


@pytest.fixture
def quiz(tmp_path):
    """The name of a file with a question about each of the six towers."""
    return write_quiz(tmp_path / "towers.csv").name
