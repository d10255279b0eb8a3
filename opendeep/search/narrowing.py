"""Filters for one search. They can narrow what the user's settings allow, and never widen it."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

from opendeep.core.errors import UsageError
from opendeep.core.protocols import SearchRequest
from opendeep.core.settings import Settings
from opendeep.core.urls import common_domains, in_domains

_SHORTEST_FIRST = ("day", "week", "month", "year", None)


@dataclass(frozen=True, kw_only=True, slots=True)
class Narrowing:
    include_domains: tuple[str, ...] = ()
    exclude_domains: tuple[str, ...] = ()
    time_range: str | None = None
    language: str | None = None

    @classmethod
    def of(cls, **given: Any) -> Self:
        """Each is checked as the setting of its name is. An empty one counts as not given."""
        checks = {spec.name: spec.metadata["check"] for spec in fields(Settings)}
        checked: dict[str, Any] = {}
        for name, value in given.items():
            try:
                checked |= {name: checks[name](value)} if value else {}
            except ValueError as problem:
                raise UsageError(f"Bad {name}: {problem}.") from None
        return cls(**checked)

    def __bool__(self) -> bool:
        return self != Narrowing()

    def within(self, allowed: SearchRequest) -> SearchRequest:
        """Raises UsageError if nothing that is asked for is allowed."""
        domains = common_domains(self.include_domains, allowed.include_domains)
        if self.include_domains and not domains:
            raise UsageError(f"Only these domains may be searched: {', '.join(allowed.include_domains)}.")
        if barred := [name for name in self.include_domains if in_domains(f"//{name}", allowed.exclude_domains)]:
            raise UsageError(f"The settings exclude {barred[0]} from every search.")
        if self.language and allowed.language and self.language[:2] != allowed.language[:2]:
            raise UsageError(f"The settings allow only results in the language {allowed.language}.")
        return replace(
            allowed,
            include_domains=tuple(dict.fromkeys(domains)),
            exclude_domains=tuple(dict.fromkeys((*allowed.exclude_domains, *self.exclude_domains))),
            time_range=min(self.time_range, allowed.time_range, key=_SHORTEST_FIRST.index),
            language=allowed.language or self.language,
        )


NO_NARROWING = Narrowing()
