"""Which proxy, if any, the usual variables name for an address."""

import ipaddress
from collections.abc import Mapping
from urllib.parse import urlsplit

from opendeep.core.urls import host_of, in_domains


def proxy_for(url: str, variables: Mapping[str, str]) -> str | None:
    """By `https_proxy`, `http_proxy`, `all_proxy` and `no_proxy`, in either case. This machine is never proxied."""

    def named(prefix: str) -> str:
        return (variables.get(f"{prefix}_proxy") or variables.get(f"{prefix.upper()}_PROXY") or "").strip()

    proxy = named(urlsplit(url).scheme) or named("all")
    exempt = ["localhost", "127.0.0.0/8", "::1", *named("no").replace(",", " ").split()]
    if not proxy or any(_covers(rule, url) for rule in exempt):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _covers(rule: str, url: str) -> bool:
    """Whether an entry of `no_proxy` (`*`, an address, a range, or a domain with or without a port) covers the URL."""
    try:
        return ipaddress.ip_address(host_of(url)) in ipaddress.ip_network(rule.strip("[]"), strict=False)
    except ValueError:
        domain, _, port = rule.removeprefix("*.").partition(":")
    parts = urlsplit(url)
    url_port = parts.port or (443 if parts.scheme == "https" else 80)
    return rule == "*" or (in_domains(url, [domain]) and port in ("", str(url_port)))
