"""Reads the best hits at once, and the next one whenever a page fails or is slow."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from opendeep.core.errors import ReadError
from opendeep.core.evidence import Hit
from opendeep.core.messages import Message
from opendeep.ranking.pages import Page
from opendeep.runtime.budget import Deadline

# As shares of the search's time:
_SLOW_AFTER = 0.4
READ_BY = 0.8
_MAX_TRIES_PER_PAGE = 3


async def read_hits(
    hits: Sequence[Hit], wanted: int, read: Callable[[Hit], Awaitable[Page]], deadline: Deadline
) -> dict[Hit, Page | ReadError]:
    """The page or the error for each hit that was tried."""
    waiting = list(hits[: wanted * _MAX_TRIES_PER_PAGE])
    reading: dict[asyncio.Future[Page], Hit] = {}
    outcomes: dict[Hit, Page | ReadError] = {}
    slow: set[asyncio.Future[Page]] | None = None
    # Slow sources leave less time for pages, and a page that has only just been asked for is not slow.
    slow_after = Deadline(deadline.until(READ_BY) * _SLOW_AFTER / READ_BY)
    try:
        while (missing := wanted - sum(isinstance(outcome, Page) for outcome in outcomes.values())) > 0:
            if slow is None and not slow_after.until(1):
                slow = set(reading)
            while waiting and len(reading.keys() - (slow or set())) < missing and deadline.until(READ_BY):
                hit = waiting.pop(0)
                reading[asyncio.ensure_future(read(hit))] = hit
            if not reading or not deadline.until(READ_BY):
                break
            seconds = slow_after.until(1) if slow is None else deadline.until(READ_BY)
            done, _ = await asyncio.wait(reading, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                hit = reading.pop(task)
                try:
                    outcomes[hit] = task.result()
                except ReadError as error:
                    outcomes[hit] = error
    finally:
        for task in reading:
            task.cancel()
    out_of_time = not deadline.until(READ_BY)
    for task, hit in reading.items():
        if out_of_time or task in (slow or ()):  # and not a replacement that was not needed
            outcomes[hit] = ReadError(Message("search.timed_out"))
    return outcomes
