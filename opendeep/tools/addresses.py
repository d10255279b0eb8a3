"""Which addresses an agent may read. One that it composed could carry what it knows to a stranger's server."""

from opendeep.citations.marks import addresses_in
from opendeep.core.urls import is_file_url, is_web_url, page_key


class KnownAddresses:
    def __init__(self) -> None:
        self._by_key: dict[str, str] = {}

    def add(self, url: str) -> None:
        if is_web_url(url) or is_file_url(url):  # a file is read only from the index of the user's documents
            self._by_key.setdefault(page_key(url), url)

    def add_from(self, text: str) -> None:
        for url in addresses_in(text):
            self.add(url)

    def find(self, url: str) -> str | None:
        """The address as it was first met. The agent's spelling is never used: it could hide data in a parameter."""
        url = url.strip()
        return self._by_key.get(page_key(url if "://" in url else f"https://{url}"))
