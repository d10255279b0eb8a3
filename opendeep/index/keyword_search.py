"""Keyword search. FTS5 gives each index's candidate sections, and BM25 then scores them all on one scale."""

import sqlite3
import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from opendeep.index.entries import query_words
from opendeep.index.store import SECTION_BITS, IndexStore, IndexTotals
from opendeep.ranking.terms import Terms

Word = tuple[str, ...]  # its stems

# FTS5 scores every section that has any of the words, so the commonest are left to the second scoring.
_MAX_POSTINGS = 5000
_MIN_WORDS = 2
_MAX_CANDIDATES = 1000
_MAX_SCORED = 120
_MAX_OF_ONE_FILE = 6
_K1, _B = 1.2, 0.5
_WEIGHT_OF_WHOLE_FILE = 0.5


class SectionMatch(NamedTuple):
    address: str
    digest: bytes
    start: int  # of the best section
    end: int

    @property
    def file(self) -> bytes | str:
        """The same for copies of a file."""
        return self.digest or self.address


class _Candidate(NamedTuple):
    match: SectionMatch
    counts: list[int]  # by word
    length: int


def best_files(indexes: Sequence[tuple[IndexStore, IndexTotals]], terms: Terms) -> list[SectionMatch]:
    """Best first: by the best section, and by how much of the query the file's good sections have between them."""
    words = query_words(terms, {language for _, totals in indexes for language in totals.languages})
    frequencies, candidates = np.zeros(len(words)), list[_Candidate]()
    for store, _ in indexes:
        with store.reading() as database:
            here = [sum(_sections_with(database, stem) for stem in word) for word in words]
            candidates += _candidates(database, words, here)
        frequencies += here
    if not candidates:
        return []
    sections = sum(totals.sections for _, totals in indexes) or 1
    mean_length = sum(totals.characters for _, totals in indexes) / sections or 1
    weights = np.log(1 + (np.maximum(sections - frequencies, 0) + 0.5) / (frequencies + 0.5))
    counts = np.array([candidate.counts for candidate in candidates], float)
    lengths = np.array([candidate.length for candidate in candidates]) / mean_length
    by_word = weights * counts * (_K1 + 1) / (counts + _K1 * (1 - _B + _B * lengths)[:, None])
    own = by_word.sum(axis=1)
    by_file = defaultdict(list)
    for place in np.argsort(-own, kind="stable"):
        by_file[candidates[place].match.address].append(place)
    scores = {
        candidates[places[0]].match: own[places[0]] + _WEIGHT_OF_WHOLE_FILE * by_word[places].max(axis=0).sum()
        for places in by_file.values()
    }
    return sorted(scores, key=lambda match: (-scores[match], len(match.address), match.address))


def _sections_with(database: sqlite3.Connection, stem: str) -> int:
    row = database.execute("SELECT doc FROM vocabulary WHERE term = ?", (stem,)).fetchone()
    return int(row[0]) if row else 0


def _candidates(database: sqlite3.Connection, words: list[Word], frequencies: list[int]) -> list[_Candidate]:
    if not (asked := _rarest(words, frequencies)):
        return []
    # In quotes, a word is never an operator.
    query = " OR ".join('"' + stem.replace('"', '""') + '"' for word in asked for stem in word)
    ranked = "SELECT rowid FROM postings WHERE postings MATCH ? ORDER BY bm25(postings) LIMIT ?"
    details = "SELECT address, digest, start, end, words FROM sections, files WHERE sections.id = ? AND files.id = ?"
    candidates: list[_Candidate] = []
    taken: Counter[int] = Counter()
    for (section,) in database.execute(ranked, (query, _MAX_CANDIDATES)).fetchall():
        taken[file := section >> SECTION_BITS] += 1
        if taken[file] <= _MAX_OF_ONE_FILE and len(candidates) < _MAX_SCORED:
            for *match, packed in database.execute(details, (section, file)):
                text = zlib.decompress(packed).decode()
                counts = [sum(text.count(f" {stem} ") for stem in word) for word in words]
                candidates.append(_Candidate(SectionMatch(*match), counts, len(text)))
    return candidates


def _rarest(words: list[Word], frequencies: list[int]) -> list[Word]:
    asked: list[Word] = []
    postings = 0
    for count, word in sorted(zip(frequencies, words, strict=True)):
        postings += count
        if count and (postings <= _MAX_POSTINGS or len(asked) < _MIN_WORDS):
            asked.append(word)
    return asked
