"""What a follow-up question takes from the answers before it."""

import re
from collections.abc import Sequence

from opendeep.core.answers import Answer
from opendeep.core.errors import UsageError
from opendeep.core.text import one_line, printable

EARLIER_ANSWERS = 4
_MAX_TURN = 20_000  # characters
_MAX_SUBJECT = 100
_POINTS_BACK = re.compile(
    r"\b(?:its?|he|him|his|she|her|they|them|their)\b"
    r"|\b(?:this|that|these|those|there|then)\W*$|^(?:and|what about|how about)\b"
    r"|(?<![其吉])[它他她]|[这那][个些里座]|呢\W*$",
    re.IGNORECASE,
)
_SITE_NAME = re.compile(r" [-–—|] .*")


def recent(history: Sequence[Answer]) -> list[Answer]:
    """As much of the thread as a run uses, and so as much as its journal keeps."""
    if not isinstance(history, Sequence) or not all(isinstance(answer, Answer) for answer in history):
        raise UsageError("The history must be a list of earlier Answers, oldest first.")
    return [
        Answer(
            question=printable(answer.question[:_MAX_TURN]),
            text=printable(answer.text[:_MAX_TURN]),
            stop_reason=answer.stop_reason,
            citations=answer.citations,
        )
        for answer in list(history)[-EARLIER_ANSWERS:]
    ]


def missing_subject(question: str, history: Sequence[Answer]) -> str:
    """With no model to say what "it" is, the title of the last source stands for it, or else the last question."""
    if not history or not _POINTS_BACK.search(question):
        return ""
    last = history[-1]
    title = _SITE_NAME.sub("", last.citations[0].title) if last.citations else ""
    return one_line(title or last.question)[:_MAX_SUBJECT]
