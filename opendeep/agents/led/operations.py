"""Compares and combines the answers of two look-ups, which a small model does no better than chance."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from opendeep.citations.claims.restating import is_yes_or_no
from opendeep.citations.comparisons import asks_for_the_earlier, date_parts, is_earlier, times_in
from opendeep.core.messages import Message
from opendeep.text.facts import Facts, overlap
from opendeep.text.likeness import meaning
from opendeep.text.quantities import Quantity, read_cell
from opendeep.text.tokens import tokenize
from opendeep.text.words import words_of

_FILLERS = meaning("pick one")
_SAME = {"same", "share", "common"}
_SUM = {"together", "total", "sum", "combined"}
_LARGER = set("larger bigger taller higher longer greater heavier wider deeper more largest most".split())
_SMALLER = set("smaller shorter lower lighter narrower fewer less smallest least".split())
# The higher of two ranks has the lower number.
_BEYOND_CODE = set("not different ratio percent percentage average times rank ranked ranking".split())
_OPEN = {"what", "which", "who"}


@dataclass(frozen=True, slots=True)
class Operand:
    subject: str  # what the question compares
    value: str  # what was found for it


@dataclass(frozen=True, slots=True)
class Outcome:
    answer: str
    operation: str  # as the reader is shown it


def worked_out(question: str, operation: str, one: Operand, other: Operand) -> Outcome | None:
    """None unless the question itself asks for a relation that code can work out from these values.

    `operation` is the plan's last line. It is often the nearest example's and not the question's, so it only vetoes.
    """
    asked, planned = set(words_of(question)), set(words_of(operation))
    if asked & _BEYOND_CODE:
        return None
    if is_yes_or_no(one.value) and is_yes_or_no(other.value):
        return _of_two_truths(asked, one, other)
    if asked & _SAME:
        return _same(asked, one, other)
    if asked & _SUM:
        return _arithmetic(one, other, asked, adds=True)
    if "difference" in asked or ("how" in asked and (asked & {"than", "between"} or "difference" in planned)):
        is_dated = times_in(one.value) or times_in(other.value)
        return _time_between(one, other, asked) if is_dated else _arithmetic(one, other, asked, adds=False)
    offers_two = "or" in asked or "which" in asked
    return _picked(question, planned, one, other) if offers_two and one.subject and other.subject else None


def _picked(question: str, planned: set[str], one: Operand, other: Operand) -> Outcome | None:
    asked = set(words_of(question))
    if times_in(one.value) or times_in(other.value):
        wants_earlier = asks_for_the_earlier(question)
        return None if wants_earlier is None else _by_time(one, other, wants_earlier=wants_earlier)
    directions = {word in _LARGER for word in (asked | planned) & (_LARGER | _SMALLER)}
    is_clear = len(directions) == 1 and asked & (_LARGER | _SMALLER)
    return _by_size(one, other, asked, wants_larger=directions.pop()) if is_clear else None


def names_a_comparison(operation: str) -> bool:
    """Whether the line only says how to compare, as "Pick the later" does, and asks for no further fact."""
    return len(meaning(operation.partition(":")[0]) - _FILLERS) <= 1


def _of_two_truths(asked: set[str], one: Operand, other: Operand) -> Outcome | None:
    true = [operand for operand in (one, other) if words_of(operand.value) == ["yes"]]
    shown = f"{one.subject}: {one.value}; {other.subject}: {other.value}"
    asks_of_both = "both" in asked or ("and" in asked and not asked & {"or", *_OPEN})
    if asks_of_both and not asked & _SAME:
        return Outcome("Yes" if len(true) == 2 else "No", shown)
    is_a_pick = "or" in asked and asked & _OPEN and len(true) == 1
    return Outcome(true[0].subject, shown) if is_a_pick and true[0].subject else None


def _same(asked: set[str], one: Operand, other: Operand) -> Outcome | None:
    """Only equal values settle it. "Dutch" and "the Netherlands" differ, and so do two years of one decade."""
    ours, theirs = tokenize(one.value), tokenize(other.value)
    if not (ours and theirs and overlap(ours, Facts(theirs)) == overlap(theirs, Facts(ours)) == 1):
        return None
    return Outcome(one.value if asked & _OPEN else "Yes", f"{one.value} = {other.value}")


def _time_between(one: Operand, other: Operand, asked: set[str]) -> Outcome | None:
    """In days if those are asked for, and otherwise in full years, or in calendar years if a day is not known."""
    times = [times_in(operand.value) for operand in (one, other)]
    if any(len(found) != 1 for found in times) or {"hours", "weeks", "months"} & asked:
        return None
    (first, early), (last, late) = sorted(
        ((date_parts(found[0]), operand.value) for found, operand in zip(times, (one, other), strict=True)),
        key=lambda pair: [part or 0 for part in pair[0]],
    )
    start, end = _as_date(*first), _as_date(*last)
    if start and end and "days" in asked:
        result = f"{(end - start).days:,} days"
    elif first[0] and last[0] and "days" not in asked:
        lacks_a_year = bool(start and end and (end.month, end.day) < (start.month, start.day))
        result = f"{last[0] - first[0] - lacks_a_year} years"
    else:
        return None
    return Outcome(result, f"{late} − {early} = {result}")


def _as_date(year: int | None, month: int | None, day: int | None) -> date | None:
    with suppress(ValueError):
        return date(year, month, day) if year and month and day else None
    return None


def _by_time(one: Operand, other: Operand, *, wants_earlier: bool) -> Outcome | None:
    ours, theirs = times_in(one.value), times_in(other.value)
    if len(ours) != 1 or len(theirs) != 1 or (is_first := is_earlier(ours[0], theirs[0])) is None:
        return None
    first, last = (one, other) if is_first else (other, one)
    shown = Message("citations.is_before", first=first.value, last=last.value)
    return Outcome(first.subject if wants_earlier else last.subject, shown)


def _by_size(one: Operand, other: Operand, asked: set[str], *, wants_larger: bool) -> Outcome | None:
    if not (sizes := _sizes(one, other, asked)):
        return None
    (_, low_end), (high_start, _) = sorted(size.bounds for size in sizes)
    if low_end >= high_start:
        return None
    small, large = (one, other) if sizes[0].value < sizes[1].value else (other, one)
    return Outcome(large.subject if wants_larger else small.subject, f"{small.value} < {large.value}")


def _arithmetic(one: Operand, other: Operand, asked: set[str], *, adds: bool) -> Outcome | None:
    """The result is in the first operand's measure. A figure such as "over 300" is no one size to compute with."""
    if not (sizes := _sizes(one, other, asked)) or any(size.bounds[0] != size.bounds[1] for size in sizes):
        return None
    ours, theirs = (size.value for size in sizes)
    large, small = (one, other) if ours >= theirs else (other, one)
    number, unit = f"{(ours + theirs if adds else abs(ours - theirs)).normalize():,f}", sizes[0].measure.written
    result = f"{unit}{number}" if one.value.startswith(unit) else f"{number} {unit}"
    return Outcome(result, f"{large.value} {'+' if adds else '−'} {small.value} = {result}")


def _sizes(one: Operand, other: Operand, asked: set[str]) -> tuple[Quantity, Quantity] | None:
    """Both figures in the first one's measure, if all of each was understood."""
    ours, theirs = (_quantity(operand.value, asked) for operand in (one, other))
    theirs = theirs.in_measure(ours.measure) if ours and theirs else None
    return (ours, theirs) if ours and theirs else None


def _quantity(value: str, asked: set[str]) -> Quantity | None:
    """Reads the value without a closing word of the question, such as "tall" or "rooms", which only one may have."""
    if not (quantity := next(iter(read_cell(value)), None)):
        return None
    figure, _, last = value.rpartition(" ")
    if quantity.measure.of and any(word.startswith(last.lower()) for word in asked):
        return _quantity(figure, asked)
    return None if quantity.token.is_ordinal else quantity
