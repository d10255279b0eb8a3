"""What an English question's wording says about its answer."""

import re

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.?"
_DAY = re.compile(rf"{_MONTH} \d\d?\b|\d\d?(?:st|nd|rd|th)? (?:of )?{_MONTH}|\d\d?[-/.]\d\d?[-/.]\d\d")
_MONTH_NAME = re.compile(rf"{_MONTH}\b|\d[-/.]\d\d?[-/.]\d\d")
_YEAR = re.compile(r"[12]\d{3}")
_NUMBER = re.compile(r"\d[\d,.]*|\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty|hundred)\b")
_NAME = re.compile(r"[A-Z][a-z]+ [A-Z][a-z]+")

# For each way of asking, what the answer will look like.
WANTED = [
    (re.compile(asks, re.IGNORECASE), pattern)
    for asks, pattern in (
        (r"\b(?:what|which)\b.{0,25}\b(?:day|date)\b", _DAY),
        (r"\b(?:what|which)\b.{0,25}\bmonth\b", _MONTH_NAME),
        (r"\b(?:what|which)\b.{0,12}\byear\b|^when\b", _YEAR),
        (r"\bhow (?:many|much|old|long|far|tall|high)\b|\b(?:what|which) (?:age|percent)", _NUMBER),
        (r"^who\b|\bwhom\b|\bname of the\b", _NAME),
    )
]
COMPARES = re.compile(
    r"\b(?:\w{3,}est|best|worst|most|least|top|bottom|first|last|maximum|minimum|fewer|more|less)\b", re.IGNORECASE
)
ASKS_FOR_NEIGHBOUR = re.compile(
    r"\b(?:next|after|before|previous\w*|prior|preced\w+|follow\w*|succe\w+|above|below|behind|ahead)\b", re.IGNORECASE
)
