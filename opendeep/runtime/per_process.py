"""Holds what has connections, such as a client's components, so that a forked child builds its own."""

import os
import weakref
from collections.abc import Callable
from typing import Generic, Protocol, TypeVar

from opendeep.runtime import bridge


class _Closable(Protocol):
    async def aclose(self) -> None: ...


T = TypeVar("T", bound=_Closable)

_inherited: list[object] = []  # never freed, since that would close sockets which the parent still uses


class PerProcess(Generic[T]):
    """It is built on first use, and closed when this is dropped."""

    def __init__(self, build: Callable[[], T]) -> None:
        self._build = build
        self._built: dict[int, T] = {}
        weakref.finalize(self, _close, self._built).atexit = False

    def get(self) -> T:
        if os.getpid() not in self._built:
            _inherited.extend(self._built.values())
            self._built[os.getpid()] = self._build()
        return self._built[os.getpid()]

    async def aclose(self) -> None:
        if built := self._built.get(os.getpid()):
            await built.aclose()


def _close(built: dict[int, T]) -> None:
    if own := built.pop(os.getpid(), None):
        bridge.submit(own.aclose())
    _inherited.extend(built.values())
