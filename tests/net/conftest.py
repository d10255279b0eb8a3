from tests.reading.conftest import library, read_reply, shelf  # noqa: F401
