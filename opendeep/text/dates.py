"""Finds dates in text, however they are spelt: 8 May 2009, May 8th, 2009-05-08, 8.5.2009, 2009年5月8日."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

_ENGLISH = "January February March April May June July August September October November December"
_MONTHS = {
    name: number
    for language in (
        _ENGLISH.lower(),
        "jan feb mar apr may jun jul aug sep oct nov dec",
        "januar februar märz april mai juni juli august september oktober november dezember",
        "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
        "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
        "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
        "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
        "ocak şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım aralık",
        "января февраля марта апреля мая июня июля августа сентября октября ноября декабря",
        "январе феврале марте апреле мае июне июле августе сентябре октябре ноябре декабре",
    )
    for number, name in enumerate(language.split(), 1)
} | {"sept": 9}

_YEAR_FIRST = re.compile(r"(\d{4})[-/](\d\d?)[-/](\d\d?)")
_DAY = r"(?:3[01]|[12]\d|0?[1-9])(?![.,]?\d{3}\b|\d)"
_DAYS = rf"(?P<day>{_DAY})(?:st|nd|rd|th|er)?(?:(?: ?[-–] ?| to | and )(?P<last_day>{_DAY})(?:st|nd|rd|th)?)?"
_MONTH = r"(?P<month>[^\W\d]{3,10})\b"
_BEFORE_A_MONTH = r"(?:\.?(?: of| de)?[ -]|\.?(?=[^\W\d]{3,10} [12]\d{3}))"  # only a whole date may lack the space
_MONTH_NUMBER = r"(?P<month>1[0-2]|0?[1-9])"
_YEAR = r"(?P<year>[12]\d{3})(?!\d)"
_SPELLINGS = [
    re.compile(f"(?=(?P<whole>{spelling}))")  # a word that is no month must not use up the digits beside it
    for spelling in (
        rf"(?<!\d){_YEAR}[-/.]{_MONTH_NUMBER}[-/.](?P<day>{_DAY})",
        rf"(?<![\d.])(?P<day>\d\d?)(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark){_YEAR}",
        rf"(?<!\d)(?:{_YEAR} ?[年년] ?)?{_MONTH_NUMBER} ?[月월](?: ?(?P<day>{_DAY}) ?[日号일])?",
        rf"(?<![\d,.]){_DAYS}{_BEFORE_A_MONTH}{_MONTH}(?! {_DAY},? \d{{4}})(?:\.?,?(?: de| of)?[ -]{_YEAR})?",
        rf"\b{_MONTH}\.? (?:the )?{_DAYS}\b(?:(?:, ?| ){_YEAR})?",
        rf"\b{_MONTH}\.?,?(?: de| of)? {_YEAR}",
        rf"\b(?P<month>{'|'.join(_ENGLISH.split())})\b",
    )
]
_MAX_TIMESTAMP = 40  # characters


class Day(NamedTuple):
    """A date, of which only the month need be known."""

    year: int | None
    month: int
    day: int | None

    def __str__(self) -> str:
        return f"{self.year or ''}-{self.month:02}-{self.day or ''}"


Date = tuple[Day, ...]  # its readings, likeliest first: 5/8/2009 has two, as does 8–10 May


def find_dates(text: str) -> Iterator[tuple[int, int, Date]]:
    """Each date with its start and end, in no order."""
    taken: set[int] = set()
    for spelling in _SPELLINGS:
        for match in spelling.finditer(text):
            span = range(*match.span("whole"))
            if (readings := _readings(match.groupdict())) and taken.isdisjoint(span):
                taken.update(span)
                yield span.start, span.stop, readings


def opening_day(text: str) -> date | None:
    """The day with which a text such as a timestamp begins, if it is whole and can be read in only one way."""
    opening = text.strip()[:_MAX_TIMESTAMP].title()
    opening = opening[5:] if opening[3:5] == ", " else opening  # "Tue, "
    readings = next((found for start, _, found in find_dates(opening) if start == 0), ())
    if len(readings) != 1 or not (readings[0].year and readings[0].day):
        return None
    try:
        return date(readings[0].year, readings[0].month, readings[0].day)
    except ValueError:
        return None


def _readings(parts: dict[str, str]) -> Date:
    name = parts["month"]
    month = int(name) if name.isdigit() else _MONTHS.get(name.lower())
    if not month or name in ("may", "march"):  # the verbs
        return ()
    year, day, last_day = (int(parts[part]) if parts.get(part) else None for part in ("year", "day", "last_day"))
    readings = [Day(year, month, day)]
    if last_day:
        readings.append(Day(year, month, last_day))
    if day and parts.get("mark") in ("/", "-"):  # Americans put the month first
        readings.append(Day(year, day, month))
    return tuple(dict.fromkeys(one for one in readings if one.month <= 12 and (one.day or 1) <= 31))


def leading_day(text: str) -> str | None:
    """The day with which a file's or a page's own date starts, as in 2009-05-08T10:00 or 2009/5/8, in ISO 8601."""
    found = _YEAR_FIRST.match(text.strip())
    try:
        return date(*map(int, found.groups())).isoformat() if found and int(found[1]) > 1000 else None
    except ValueError:
        return None
