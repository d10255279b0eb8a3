"""Follows a reply as it comes: passes its pieces on as events, and says so when the server is silent."""

import asyncio
import itertools
import time
from collections.abc import Coroutine
from typing import Any

from opendeep.core.errors import ModelError
from opendeep.core.events import DELTA
from opendeep.core.messages import Message
from opendeep.core.text import printable
from opendeep.models.chat import Reply
from opendeep.runtime.run import Run

_FIRST_NOTE = 10.0  # seconds of silence
_LATER_NOTES = 30.0
_numbers = itertools.count(1)


class Activity:
    """When a server last sent a piece of a reply."""

    def __init__(self) -> None:
        self.last = time.monotonic()


class ReplyStream:
    def __init__(self, run: Run, model: str, activity: Activity) -> None:
        self.received: list[str] = []
        self._run, self._model, self._activity = run, model, activity
        self._number = next(_numbers)

    def on_delta(self, part: str, text: str) -> None:
        """From any thread."""
        self._activity.last = time.monotonic()
        self.received.append(text)
        self._run.show(DELTA, text, text=printable(text), part=part, model=self._model, reply=self._number)

    async def wait_for(self, sending: Coroutine[Any, Any, Reply], max_silence: float) -> Reply:
        task, started = asyncio.ensure_future(sending), time.monotonic()
        note_at = min(_FIRST_NOTE, max_silence / 2)
        try:
            while not task.done():
                silence = time.monotonic() - max(started, self._activity.last)
                if silence >= max_silence:
                    raise ModelError(Message("models.silent", model=self._model, seconds=max_silence))
                if silence >= note_at:
                    self._run.emit("note", Message("models.waiting", model=self._model, seconds=note_at))
                    note_at += _LATER_NOTES
                await asyncio.wait([task], timeout=min(note_at, max_silence) - silence)
            return task.result()
        finally:
            task.cancel()
