import pytest

from tests.reading.support import Shelf
from tests.support.writers import running_libreoffice


@pytest.fixture(scope="package")
def libreoffice(tmp_path_factory):
    with running_libreoffice(tmp_path_factory.mktemp("libreoffice")) as office:
        yield office


@pytest.fixture
def shelf(tmp_path):
    """Makes libraries with the given settings, and closes them after the test."""
    shelves = []

    def make(**options):
        shelves.append(Shelf(tmp_path / "home", **options))
        return shelves[-1]

    yield make
    for made in shelves:
        made.close()


@pytest.fixture
def page_reader(shelf):
    return shelf()


@pytest.fixture
def read_reply(serve, page_reader):
    """Serves one reply and reads it."""
    return lambda reply, path="/page": page_reader.read(serve({path: reply}).url + path)
