"""The guard's decisions, tried on stand-ins for the socket calls so that nothing can be sent anywhere."""

import socket
import subprocess
import sys
from types import SimpleNamespace

import pytest

from tests.support.loopback_only.socket_guard import LOG_VARIABLE, Guard

INTERNET_SOCKET = SimpleNamespace(family=socket.AF_INET)


@pytest.fixture
def log(monkeypatch, tmp_path):
    monkeypatch.setenv(LOG_VARIABLE, str(tmp_path / "refused"))
    return tmp_path / "refused"


@pytest.mark.parametrize("host", ["127.0.0.1", "127.8.9.10", "::1", "::ffff:127.0.0.1", "localhost", "huggingface.co"])
def test_loopback_and_the_hub_are_let_through(host):
    assert Guard().connecting(lambda sock, address: "connected")(INTERNET_SOCKET, (host, 80)) == "connected"


@pytest.mark.parametrize("host", ["192.0.2.1", "2001:db8::1", "example.org", "nothuggingface.co", "hf.co.example.org"])
def test_other_hosts_are_refused_and_logged(host, log):
    calls = []
    with pytest.raises(ConnectionRefusedError):
        Guard().connecting(lambda *arguments: calls.append(arguments))(INTERNET_SOCKET, (host, 80))
    assert (calls, log.read_text()) == ([], f"{host}\n")


def test_only_the_hub_s_name_is_looked_up_and_that_opens_its_addresses(log):
    guard = Guard()
    look_up = guard.looking_up(lambda host, port: [(socket.AF_INET, 0, 0, "", ("192.0.2.7", port))])
    with pytest.raises(socket.gaierror):
        look_up("example.org", 443)
    assert not guard.may_connect("192.0.2.7")
    look_up("cdn.hf.co", 443)
    assert guard.may_connect("192.0.2.7")


def test_the_guard_stands_in_this_process_and_in_those_it_starts():
    check = "import socket; print(socket.socket.connect.__code__.co_filename)"
    in_child = subprocess.run([sys.executable, "-c", check], capture_output=True, text=True, check=True).stdout
    assert in_child.strip().endswith("socket_guard.py")
    assert socket.socket.connect.__code__.co_filename.endswith("socket_guard.py")
