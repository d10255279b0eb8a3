import pytest

from tests.apps.servers.support import World


@pytest.fixture(scope="module")
def make_world(tmp_path_factory, refused_hosts_log):
    """A file's tests share a server, since one with a model takes seconds to start."""
    worlds = []

    def make(**options):
        worlds.append(World(tmp_path_factory.mktemp("server"), **options))
        return worlds[-1]

    yield make
    for world in worlds:
        world.close()


@pytest.fixture
def world(shared_world):
    yield shared_world
    shared_world.reset()
