"""Where a server listens, and whether it may."""

import ipaddress
import os
import socket

from opendeep.core.errors import UsageError

_MIN_TOKEN = 16


def listening_socket(host: str, port: int, token: str | None) -> socket.socket:
    """The need for a token depends on the resolved address, not on the name that was given."""
    if not 0 <= port < 65536:
        raise UsageError(f"The port must be from 0 to 65535, not {port}.")
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise UsageError(f"Bad --host: {host!r} is no address or name of this machine.") from None
    family, *_, address = min(found, key=lambda record: record[0] != socket.AF_INET)
    if not ipaddress.ip_address(address[0]).is_loopback and len(token or "") < _MIN_TOKEN:
        raise UsageError(
            f"Other machines can reach {host}, so it needs a token: set OPENDEEP_SERVER_TOKEN to at least "
            f"{_MIN_TOKEN} random characters, or use 127.0.0.1."
        )
    try:
        listener = socket.create_server(address, family=family)
    except OSError as problem:
        reason = os.strerror(problem.errno or 0)
        raise UsageError(f"Cannot listen on {host}, port {port}: {reason}. Name another --port or --host.") from None
    # Connections inherit it. asyncio sets it only on sockets of its own, and without it each reply waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
