"""Short answers to the offline web's questions: each gold answer, and wrong ones of its kind from the same page.

The passages and the wrong answers are chosen by rules that share no code with the checker's.
"""

import json
import lzma
import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_SETS = ("simpleqa", "prose")
_MONTH = "(?:January|February|March|April|May|June|July|August|September|October|November|December)"
_YEAR = r"\b(?:1[0-9]|20)\d\d\b"
_KINDS = (
    re.compile(rf"\b(?:\d\d? {_MONTH},? |{_MONTH} (?:\d\d?(?:st|nd|rd|th)?,? )?)\d{{4}}\b"),
    re.compile(rf"(?<![\d,.$]){_YEAR}(?![,.]\d)"),
    re.compile(rf"(?<![\w,.\[])(?!{_YEAR})\d+(?:[,.]\d+)*(?![\w\]])"),
    re.compile(rf"(?<![.!?] )(?<!^)\b(?!{_MONTH}|The\b)[A-Z][^\W\d]+(?: (?:[A-Z]\. |of |de |van )?[A-Z][^\W\d]+)*"),
)
_SENTENCE_END = re.compile(r"(?<=[^\W\dA-Z]{3}[.!?]) (?=[A-Z])|(?<=\d{4}\.) (?=[A-Z])|\n+")
_MAX_WORDS = 150
_MIN_SHARED = 0.5  # of the question's words; with fewer, the answer's string mostly stands there for another reason
_ASKING = frozenset({"what", "which", "when", "where", "many", "much", "name", "year", "month", "that", "does", "were"})


def sets(data: Path) -> dict[str, list[dict[str, Any]]]:
    """In the form of the labelled claims. Both sets have the same right answers."""
    same: list[dict[str, Any]] = []
    other: list[dict[str, Any]] = []
    for question, answers, pages in _questions(data):
        found = [(_shared_words(question, f"{title} {text}"), title, text) for title, text in _passages(pages)]
        on_topic = [
            (title, text) for shared, title, text in sorted(found, reverse=True) if _is_enough(shared, question)
        ]
        gold = [(title, text, answer) for title, text in on_topic for answer in answers if _has(text, answer)]
        if not gold:
            continue
        title, text, answer = gold[0]
        right = _row(question, answer, title, text, "supported")
        if wrong := _wrong_answer(question, text, answer):
            same += [right, _row(question, wrong, title, text, "unsupported")]
        for _, title, text in sorted(found, reverse=True):
            if not any(_words(one) & _words(text) or one in text for one in answers):
                if wrong := _wrong_answer(question, text, answer):
                    other += [right, _row(question, wrong, title, text, "unsupported")]
                break
    return {
        "short answers, wrong from the same passage": same,
        "short answers, wrong from the next best passage": other,
    }


def _questions(data: Path) -> Iterator[tuple[str, list[str], list[dict[str, str]]]]:
    for name in _SETS:
        with lzma.open(data / name / "pages.jsonl.xz", "rt", encoding="utf-8") as lines:
            pages = {page["url"]: page for page in map(json.loads, lines) if "text" in page}
        for asked in map(json.loads, (data / name / "questions.jsonl").read_text("utf-8").splitlines()):
            yield asked["question"], asked["answers"], [pages[url] for url in asked["gold_urls"] if url in pages]


def _row(question: str, answer: str, title: str, text: str, label: str) -> dict[str, Any]:
    return {"question": question, "claim": answer, "evidence": [{"title": title, "text": text}], "label": label}


def _passages(pages: list[dict[str, str]]) -> Iterator[tuple[str, str]]:
    """Each three sentences in a row, with their page's title."""
    for page in pages:
        sentences = list(filter(None, _SENTENCE_END.split(page["text"])))
        for start in range(len(sentences)):
            if len((passage := " ".join(sentences[start : start + 3])).split()) <= _MAX_WORDS:
                yield page["title"], passage


def _has(text: str, answer: str) -> bool:
    return answer in text and bool(re.search(rf"(?<!\w){re.escape(answer)}(?!\w)", text))


def _is_enough(shared: int, question: str) -> bool:
    return shared >= _MIN_SHARED * len(_words(question))


def _shared_words(question: str, passage: str) -> int:
    return len(_words(question) & _words(passage))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}|\d+", text.lower())) - _ASKING


def _wrong_answer(question: str, passage: str, answer: str) -> str | None:
    kind = next((kind for kind in _KINDS if kind.findall(f" {answer}") == [answer]), None)
    others = sorted(set(kind.findall(passage))) if kind else []
    others = [one for one in others if one not in question and not _words(one) & _words(answer) and one not in answer]
    return random.Random(question).choice(others) if others else None
