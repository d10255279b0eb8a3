"""Downloads a model's files from the Hugging Face hub, all from one commit, into a folder of ours.

The hub's own client would keep a second copy, and spends minutes of retries on a hub that is out of reach.
"""

import hashlib
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from io import BufferedRandom
from pathlib import Path

import httpx

from opendeep.core.errors import ModelError
from opendeep.core.messages import Message

Announce = Callable[[str], object]

SECONDS_BEFORE_ANOTHER_TRY = 300
_FIRST_REPLY_SECONDS, _PATIENT_SECONDS = 4, 30
_SECONDS_BETWEEN_NOTES = 5
_ATTEMPTS = 4  # at one file, each going on where the last broke off
# The models that we have measured, each with the commit that was measured.
PINNED = {
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli": "b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7",
    "deepset/roberta-base-squad2": "adc3b06f79f797d1c575d5479d6f5efe54a9e3b4",
    "deepset/tinyroberta-squad2": "12b287c9df677e28b07f0a023850dba68c997dbf",
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
}


class Download:
    """One model's download. Raises ModelError, within seconds if the hub is out of reach."""

    def __init__(self, name: str, folder: Path, outages: Path, announce: Announce, *, patient: bool) -> None:
        """An outage leaves a file in `outages`, and then only a `patient` download tries again soon."""
        from huggingface_hub import constants

        self._repository, self._folder, self._announce = name.partition("@")[0], folder, announce
        self.revision = name.partition("@")[2] or PINNED.get(name, "main")
        self._seconds = max(_PATIENT_SECONDS, constants.HF_HUB_DOWNLOAD_TIMEOUT)
        self._outage = outage = outages / f"unreachable-{hashlib.sha256(constants.ENDPOINT.encode()).hexdigest()[:10]}"
        is_known = outage.is_file() and 0 <= time.time() - outage.stat().st_mtime < SECONDS_BEFORE_ANOTHER_TRY
        self._is_online = False
        if not constants.HF_HUB_OFFLINE and (patient or not is_known):
            self._is_online = self._greet(_PATIENT_SECONDS if patient else _FIRST_REPLY_SECONDS)
            if self._is_online:
                outage.unlink(missing_ok=True)
            else:
                outage.touch()
        if not (self._is_online or self.find("config.json")):
            raise ModelError(Message("search.hub_unreachable"))

    def find(self, file: str) -> Path | None:
        """The file, or None if the model has none such. With no hub, it may be in the cache of the hub's client."""
        from huggingface_hub import try_to_load_from_cache

        if not self._is_online:
            cached = try_to_load_from_cache(self._repository, file, revision=self.revision)
            return Path(cached) if isinstance(cached, str) else None
        (target := self._folder / file).parent.mkdir(parents=True, exist_ok=True)
        with self._client(self._seconds) as client, target.open("w+b") as written:
            for _ in range(_ATTEMPTS):
                before = written.tell()
                with suppress(httpx.TransportError):
                    return target if self._receive(client, file, written) else None
                if written.tell() == before:
                    break
        self._outage.touch()
        raise ModelError(Message("search.download_broke_off", file=file))

    def _greet(self, seconds: float) -> bool:
        """Whether the hub answers. It names the commit, so that a branch which moves cannot mix two models' files."""
        try:
            with self._client(seconds) as client:
                reply = client.head(self._url("config.json"))
        except httpx.HTTPError:
            return False
        if reply.is_server_error or reply.status_code == httpx.codes.TOO_MANY_REQUESTS:
            return False
        if reply.is_error:
            raise ModelError(Message("search.hub_refused", status=reply.status_code, revision=self.revision))
        if self.revision not in PINNED.values():
            self.revision = _header(reply, "x-repo-commit") or self.revision
        return True

    def _receive(self, client: httpx.Client, file: str, written: BufferedRandom) -> bool:
        rest = {"Range": f"bytes={written.tell()}-"} if written.tell() else {}
        with client.stream("GET", self._url(file), headers=rest) as reply:
            if reply.status_code == httpx.codes.NOT_FOUND:
                return False
            if reply.is_error:
                raise ModelError(Message("search.hub_refused", status=reply.status_code, revision=self.revision))
            if reply.status_code != httpx.codes.PARTIAL_CONTENT:
                written.truncate(written.seek(0))
            written.writelines(self._with_progress(reply, written.tell()))
        written.seek(0)
        digest = _header(reply, "x-linked-etag").strip('"')  # of a large file, this is its SHA-256
        if len(digest) == 64 and digest != hashlib.file_digest(written, "sha256").hexdigest():
            raise ModelError(Message("search.download_broke_off", file=file))
        return True

    def _with_progress(self, reply: httpx.Response, done: int) -> Iterator[bytes]:
        """Yields the reply's bytes. A terminal gets a bar, and otherwise the run gets a note now and then."""
        from huggingface_hub.utils.tqdm import tqdm

        total, noted = done + int(reply.headers.get("content-length", 0)), time.monotonic()
        has_bar = bool(sys.stderr and sys.stderr.isatty())
        looks = {"desc": self._repository, "unit": "B", "unit_scale": True, "leave": False, "disable": not has_bar}
        with tqdm(total=total, initial=done, **looks) as bar:  # type: ignore[no-untyped-call]
            for piece in reply.iter_bytes():
                yield piece
                bar.update(len(piece))
                done += len(piece)
                if not has_bar and time.monotonic() - noted >= _SECONDS_BETWEEN_NOTES:
                    noted, megabytes = time.monotonic(), {"done": done / 1e6, "total": max(done, total) / 1e6}
                    self._announce(Message("search.downloading", name=self._repository, **megabytes))

    def _url(self, file: str) -> str:
        from huggingface_hub import hf_hub_url

        return hf_hub_url(self._repository, file, revision=self.revision)

    def _client(self, seconds: float) -> httpx.Client:
        from huggingface_hub import constants, get_token

        headers = {"User-Agent": "opendeep", "Accept-Encoding": "identity"}
        if not constants.HF_HUB_DISABLE_IMPLICIT_TOKEN and (token := get_token()):
            headers["Authorization"] = f"Bearer {token}"  # httpx drops it when it is redirected to another host
        return httpx.Client(headers=headers, timeout=seconds, follow_redirects=True)


def _header(reply: httpx.Response, name: str) -> str:
    """The hub says some things only as it redirects to its storage."""
    return next((step.headers[name] for step in (*reply.history, reply) if name in step.headers), "")
