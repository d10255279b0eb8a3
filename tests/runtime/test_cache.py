import asyncio
import random
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from opendeep.core.documents import Document
from opendeep.core.messages import Message
from opendeep.runtime import bridge
from opendeep.runtime.cache import VERSION, Cache, CacheFile


def cache_in(home, hours=24, megabytes=500, on_disk=True):
    return Cache(home / "cache", hours=hours, megabytes=megabytes, on_disk=on_disk)


@pytest.fixture
def fetch(tmp_path):
    """Gets a key through a new Cache on one home, as a new process would. `fresh` is what making it gives."""

    def through_cache(key, fresh, *, keep=lambda _: True, **options):
        async def make():
            if isinstance(fresh, Exception):
                raise fresh
            return fresh

        cache = cache_in(tmp_path, **options)
        return bridge.wait(cache.get_or_make(key, make, type(fresh), keep=keep))

    return through_cache


@pytest.fixture
def file(tmp_path):
    return tmp_path / f"cache/v{VERSION}.sqlite"


def test_a_message_in_a_value_keeps_its_code(fetch):
    fetch("key", Document(url="https://a.org/", cut=Message("search.timed_out")))
    assert fetch("key", Document(url="https://other.org/")).cut.code == "search.timed_out"


def test_a_value_comes_back_with_its_type(fetch):
    page = Document.from_text("https://a.org/", "# 灯塔\n\nTall.\n\n| a | b |\n|---|---|\n| 1 | 2 |", title="Tower")
    assert fetch("page", page) == page
    assert fetch("page", Document(url="other")) == page
    assert fetch("another page", Document(url="other")).url == "other"


def test_a_value_expires(fetch):
    fetch("key", "old")
    time.sleep(0.02)
    assert fetch("key", "new", hours=0.01 / 3600) == "new"


def test_failures_and_unwanted_values_are_not_stored(fetch):
    with pytest.raises(KeyError):
        fetch("key", KeyError())
    assert fetch("key", "unwanted", keep=lambda _: False) == "unwanted"
    assert fetch("key", "wanted") == "wanted"


def test_with_the_cache_off_the_disk_is_left_alone(fetch, file):
    assert [fetch("key", value, on_disk=False) for value in "ab"] == ["a", "b"]
    assert not file.parent.exists()


def test_a_value_of_another_shape_is_made_again(fetch):
    fetch("key", "text")
    assert fetch("key", 7) == 7


def test_the_oldest_values_make_room(fetch, file):
    noise = random.Random(0)
    values = [noise.randbytes(150_000).hex() for _ in range(10)]
    for number, value in enumerate(values):
        fetch(str(number), value, megabytes=1)
        assert file.stat().st_size <= 1_000_000
    assert fetch("9", "gone") == values[9]
    assert fetch("0", "gone") == "gone"


def change(file, statement):
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.execute(statement)


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.write_bytes(b"not a database" * 500),
        lambda file: file.write_bytes(file.read_bytes()[:5000]),
        lambda file: file.write_bytes(b""),
        lambda file: file.unlink(),
        lambda file: change(file, "DROP TABLE entries"),
        lambda file: change(file, "UPDATE entries SET value = x'0102'"),
    ],
    ids=["overwritten", "cut", "emptied", "deleted", "no table", "bad value"],
)
def test_a_damaged_cache_is_rebuilt(fetch, file, caplog, damage):
    fetch("key", "lost")
    damage(file)
    assert fetch("key", "rebuilt") == "rebuilt"
    assert fetch("key", "not needed") == "rebuilt"
    assert not caplog.records


def test_an_unwritable_home_is_told_once_and_breaks_nothing(tmp_path, caplog):
    (tmp_path / "a file").touch()
    cache = cache_in(tmp_path / "a file")
    assert [bridge.wait(cache.get_or_make(key, lambda: asyncio.sleep(0, "made"), str)) for key in "ab"] == ["made"] * 2
    (record,) = caplog.records
    assert "OPENDEEP_HOME" in record.getMessage()


class Work:
    def __init__(self):
        self.starts = 0
        self.started, self.may_end, self.cancelled = asyncio.Event(), asyncio.Event(), asyncio.Event()

    async def __call__(self):
        self.starts += 1
        self.started.set()
        try:
            await self.may_end.wait()
        except asyncio.CancelledError:
            self.cancelled.set()
            raise
        return "made"


@pytest.mark.parametrize("on_disk", [True, False])
def test_concurrent_callers_share_the_work_even_if_the_first_leaves(tmp_path, on_disk):
    async def scenario():
        cache, work = cache_in(tmp_path, on_disk=on_disk), Work()
        first, *others = [asyncio.create_task(cache.get_or_make("key", work, str)) for _ in range(3)]
        await work.started.wait()
        first.cancel()
        await asyncio.wait([first])
        work.may_end.set()
        return await asyncio.gather(*others), work.starts

    assert bridge.wait(scenario()) == (["made", "made"], 1)


def test_work_that_nobody_waits_for_is_cancelled_and_can_start_again(tmp_path):
    async def scenario():
        cache, work = cache_in(tmp_path), Work()
        caller = asyncio.create_task(cache.get_or_make("key", work, str))
        await work.started.wait()
        caller.cancel()
        await asyncio.wait_for(work.cancelled.wait(), 10)
        work.may_end.set()
        return await cache.get_or_make("key", work, str), work.starts

    assert bridge.wait(scenario()) == ("made", 2)


WRITER = """
import pathlib, sys
from opendeep.runtime.cache import CacheFile
file = CacheFile(pathlib.Path(sys.argv[1]), seconds=600, max_bytes=10**7)
for number in range(30):
    file.put(f"{sys.argv[2]} {number}", f"{sys.argv[2]} {number}".encode())
"""


def test_threads_and_processes_write_at_once(tmp_path):
    file = CacheFile(tmp_path, seconds=600, max_bytes=10**7)
    keys = [f"{writer} {number}" for writer in ("a", "b", "threads") for number in range(30)]
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, tmp_path, name]) for name in "ab"]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda key: file.put(key, key.encode()), keys[60:]))
    assert [writer.wait() for writer in writers] == [0, 0]
    assert [file.get(key).decode() for key in keys] == keys
