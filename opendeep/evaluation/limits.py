"""Holds all of an evaluation's model calls to one dollar cap, and to the waits that a provider asks for."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from opendeep.core.errors import OpenDeepError, StoppedError
from opendeep.core.settings import Settings
from opendeep.models.chat import Backend, Chat, OnDelta, Reply
from opendeep.models.errors import TransientError
from opendeep.models.language_model import GetProfile, Models
from opendeep.models.listing import Listing
from opendeep.models.roles import Endpoint
from opendeep.net.rate_limiter import RateLimiter

_SECONDS_TO_RECORD = 30.0
_MAX_SHARED_WAIT = 60.0  # a call that is asked to wait longer fails instead


class CapReached(StoppedError):
    """Not a BudgetError, after which the agent would answer from what it has and be scored on that."""


class CostCap:
    """Agents cannot see it, so that a question is answered the same way however little is left."""

    def __init__(self, dollars: float) -> None:
        self._dollars = dollars
        self._taken = 0.0
        self._changes = self._recorded = 0
        self._news = asyncio.Condition()

    async def take(self, dollars: float) -> bool:
        """It waits until the sum is on disk. Nothing is granted once the process that writes it has gone."""
        if dollars and self._taken + dollars > self._dollars:
            return False
        change = await self._change(dollars)
        if not await self._until(lambda: self._recorded >= change, _SECONDS_TO_RECORD):
            await self._change(-dollars)
            return False
        return True

    async def give_back(self, dollars: float) -> None:
        await self._change(-dollars)

    async def next_change(self, recorded: int) -> tuple[int, float]:
        """Takes word of the last change that is on disk. Gives the latest, with the sum, when there is one or soon."""
        async with self._news:
            self._recorded = recorded
            self._news.notify_all()
        await self._until(lambda: self._changes > recorded, 1.0)
        return self._changes, self._taken

    async def _change(self, dollars: float) -> int:
        self._taken += dollars
        self._changes = change = self._changes + 1
        async with self._news:
            self._news.notify_all()
        return change

    async def _until(self, holds: Callable[[], bool], seconds: float) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds), self._news:
                await self._news.wait_for(holds)
        return holds()

    async def taken(self) -> float:
        return self._taken


@dataclass(frozen=True, slots=True)
class Limits:
    rate_limiter: RateLimiter
    cost_cap: CostCap | None = None


class LimitedModels(Models):
    def __init__(self, settings: Settings, limits: Limits) -> None:
        super().__init__(settings)
        self._limits = limits

    def _backend(self, endpoint: Endpoint, profile: GetProfile) -> Backend:
        return _LimitedBackend(super()._backend(endpoint, profile), f"model {endpoint.model}", profile, self._limits)


@dataclass(frozen=True, slots=True)
class _LimitedBackend:
    backend: Backend
    name: str
    profile: GetProfile
    limits: Limits

    async def send(self, chat: Chat, on_delta: OnDelta) -> Reply:
        while wait := await self.limits.rate_limiter.take_turn(self.name, 0.0):
            await asyncio.sleep(wait)
        try:
            return await self._paid_for(chat, on_delta)
        except TransientError as failure:
            if failure.wait and failure.wait <= _MAX_SHARED_WAIT:
                await self.limits.rate_limiter.hold(self.name, failure.wait)
            raise

    async def _paid_for(self, chat: Chat, on_delta: OnDelta) -> Reply:
        """Reserves the call's maximum cost first. A cancelled call keeps it reserved, as it may be billed."""
        cost_cap, profile = self.limits.cost_cap, self.profile()
        if not cost_cap:
            return await self.backend.send(chat, on_delta)
        reserved = profile.price.of(chat.estimate_tokens(), chat.max_tokens or 0) if profile.price else 0.0
        if not await cost_cap.take(reserved):
            raise CapReached("The dollar cap is reached.")
        try:
            reply = await self.backend.send(chat, on_delta)
        except OpenDeepError:
            await cost_cap.give_back(reserved)
            raise
        cost = profile.cost_of(reply.usage) or reserved
        await cost_cap.give_back(reserved - cost)
        return reply

    async def describe(self) -> Listing | None:
        return await self.backend.describe()

    async def check(self) -> None:
        await self.backend.check()

    async def aclose(self) -> None:
        await self.backend.aclose()
