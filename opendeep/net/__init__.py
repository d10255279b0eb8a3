"""The HTTP clients, the SSRF guard, robots.txt, proxies and rate limits."""
