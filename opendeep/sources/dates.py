"""The dates that services give, as ISO days."""

import calendar
import re
from datetime import date, timedelta

_DAYS = {"second": 0, "sec": 0, "minute": 0, "min": 0, "hour": 0, "day": 1, "week": 7, "month": 31, "year": 366}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_AGO = re.compile(rf"(\d{{1,3}}) ({'|'.join(_DAYS)})s? ago")
_SPELLINGS = (
    re.compile(r"(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)(?!\d)"),
    re.compile(rf"{_MONTH} (?P<day>\d\d?),? (?P<year>\d{{4}})"),
    re.compile(rf"(?:[a-z]{{3}}, )?(?P<day>\d\d?) {_MONTH},? (?P<year>\d{{4}})"),
)


def iso_day(text: str, today: date) -> str | None:
    """From ISO 8601, "Mar 5, 2024", "5 March 2024" or "3 days ago"; None for anything else."""
    text = text.strip().lower()
    if ago := _AGO.match(text):
        return (today - timedelta(days=int(ago[1]) * _DAYS[ago[2]])).isoformat()
    for spelling in _SPELLINGS:
        if found := spelling.match(text):
            month = int(found["month"]) if found["month"].isdecimal() else _MONTHS.index(found["month"]) + 1
            try:
                day = date(int(found["year"]), month, int(found["day"]))
            except ValueError:
                return None
            return day.isoformat() if day.year > 1 else None  # year 1 is some services' way to say "unknown"
    return None


def unix_time(day: date) -> int:
    return calendar.timegm(day.timetuple())


def range_start(time_range: str, today: date) -> date:
    """The first day that lies in the last "day", "week", "month" or "year"."""
    return today - timedelta(days=_DAYS[time_range])
