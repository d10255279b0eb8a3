"""Connection pools for pages: direct ones behind the SSRF guard, and the user's proxies."""

import ssl
from collections.abc import Iterable, Mapping

import httpcore
import httpx

from opendeep.core.errors import ReadError
from opendeep.core.messages import Message
from opendeep.core.settings.sources import environment
from opendeep.net.api_client import tls_context
from opendeep.net.proxies import proxy_for
from opendeep.net.ssrf import SsrfGuard
from opendeep.runtime import bridge

_IDLE_CONNECTIONS = 32
_IDLE_SECONDS = 15.0


class _GuardedNetwork(httpcore.AsyncNetworkBackend):
    def __init__(self, guard: SsrfGuard) -> None:
        self._guard = guard
        self._network = httpcore.AnyIOBackend()

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[httpcore.SOCKET_OPTION] | None = None,
    ) -> httpcore.AsyncNetworkStream:
        return await self._guard.connect(host, lambda address: self._network.connect_tcp(address, port, timeout))


class Connections:
    """Built on httpcore, the layer under httpx, since only there can the step of connecting be replaced."""

    def __init__(self, guard: SsrfGuard) -> None:
        self.guard = guard
        self._variables: Mapping[str, str] | None = None
        self._pools: dict[tuple[str, httpx.URL | None], httpcore.AsyncConnectionPool] = {}

    async def proxy(self, url: httpx.URL) -> httpx.Proxy | None:
        """The user's proxy for this address, if any. It is trusted, but is given only hosts that pass the guard."""
        if self._variables is None:
            self._variables = await bridge.in_thread(environment)
        if not (named := proxy_for(str(url), self._variables)):
            return None
        await self.guard.check_host(url.raw_host.decode())
        try:
            return httpx.Proxy(named)
        except (ValueError, httpx.InvalidURL):
            raise ReadError(Message("reading.proxy_invalid")) from None

    async def pool(self, url: httpx.URL) -> httpcore.AsyncConnectionPool:
        proxy = await self.proxy(url)
        key = (url.scheme, proxy.url if proxy else None)
        if key not in self._pools:
            needs_tls = url.scheme == "https" or (proxy and proxy.url.scheme == "https")
            tls = await bridge.in_thread(tls_context) if needs_tls else None
            self._pools.setdefault(key, self._new_pool(proxy, tls))
        return self._pools[key]

    def _new_pool(self, proxy: httpx.Proxy | None, tls: ssl.SSLContext | None) -> httpcore.AsyncConnectionPool:
        via_proxy = None
        if proxy:
            proxy_tls = tls if proxy.url.scheme == "https" else None
            via_proxy = httpcore.Proxy(str(proxy.url), auth=proxy.raw_auth, ssl_context=proxy_tls)
        return httpcore.AsyncConnectionPool(
            ssl_context=tls,
            proxy=via_proxy,
            network_backend=None if proxy else _GuardedNetwork(self.guard),
            max_connections=None,  # the limit is per host
            max_keepalive_connections=_IDLE_CONNECTIONS,
            keepalive_expiry=_IDLE_SECONDS,
        )

    async def aclose(self) -> None:
        while self._pools:
            await self._pools.popitem()[1].aclose()
