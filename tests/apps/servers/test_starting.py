"""What keeps a server from starting. No test here binds anything but loopback."""

import socket
import sys

import pytest

pytestmark = pytest.mark.parametrize("command", ["serve", "mcp"])


@pytest.mark.parametrize("host", ["0.0.0.0", "::"])
@pytest.mark.parametrize("token", ["", "too-short"])
def test_any_address_but_loopback_needs_a_long_token(web, opendeep, monkeypatch, command, host, token):
    monkeypatch.setenv("OPENDEEP_SERVER_TOKEN", token)
    monkeypatch.delattr(socket, "create_server")  # so that a broken check still opens nothing
    printed = opendeep(command, "--host", host)
    assert (printed.code, "OPENDEEP_SERVER_TOKEN" in printed.err, printed.out) == (2, True, "")


def test_a_bad_flag_or_a_taken_port_is_one_line(web, opendeep, command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for flags, cause in (
            (["--port", str(taken.getsockname()[1])], "already in use"),
            (["--port", "70000"], "65535"),
            (["--port", "0", "--preset", "huge"], "quick, standard, deep"),
            (["--port", "0", "--sources", "brave"], "BRAVE_API_KEY"),
            (["--port", "0", "--model", "anthropic/claude"], "ANTHROPIC_API_KEY"),
        ):
            printed = opendeep(command, *flags)
            assert (printed.code, cause in printed.err, printed.err.count("\n")) == (2, True, 1)


def test_a_missing_extra_is_named(web, opendeep, monkeypatch, command):
    assert f"`opendeep {command}`" in opendeep("doctor").out
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    printed = opendeep(command)
    assert (printed.code, "'server' extra" in printed.err, printed.out) == (2, True, "")
    assert "'server' extra" in opendeep("doctor").out
