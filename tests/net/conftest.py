from tests.reading.conftest import page_reader, read_reply, shelf  # noqa: F401
