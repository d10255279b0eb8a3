"""Semantic search: an embedding for every few sentences, all compared with the query's."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from opendeep.core.documents import Document
from opendeep.core.errors import ModelError
from opendeep.core.messages import Message
from opendeep.core.text import token_weight
from opendeep.index.keyword_search import SectionMatch
from opendeep.index.store import IndexStore
from opendeep.ranking.chunking import Chunk, split
from opendeep.ranking.model_files import ModelFiles
from opendeep.ranking.onnx_models import LazyModel, OnnxModel
from opendeep.ranking.pages import Page
from opendeep.ranking.quality import is_menu
from opendeep.ranking.ranker import reranker_text
from opendeep.runtime import bridge

Vector = NDArray[np.float32]
# Of one index, for each file: its address, its digest, its passages' spans and their vectors.
Embeddings = list[tuple[str, bytes, NDArray[np.int32], NDArray[np.int8]]]

_MIN_DIMENSIONS = 16
_PASSAGE_TOKENS = 100
_SCALE = 127  # embeddings are stored as int8
_MAX_MATCHES = 8
_MIN_SIMILARITY = 0.2  # unrelated texts lie around zero
_TEMPERATURE = 0.05
_SHARE = 0.3  # of the total probability, before reranking


class EmbeddingModel(OnnxModel):
    def __init__(self, name: str, files: ModelFiles) -> None:
        super().__init__(files)
        if len(self.embed("trial")) < _MIN_DIMENSIONS:
            raise ModelError(Message("index.not_an_embedding_model"))
        info = files.graph.stat()
        # Another file under the same name gives other vectors.
        self.id = f"{name} {info.st_size} {info.st_mtime_ns if Path(name).expanduser().is_dir() else ''}"

    def embed(self, text: str) -> Vector:
        """The mean of the tokens' states, of length one."""
        states = self.run(text)
        mean = states.reshape(-1, states.shape[-1]).mean(axis=0)
        vector: Vector = mean / (np.linalg.norm(mean) or 1)
        return vector


@cache
def shared_embedder(name: str, models_dir: Path) -> LazyModel[EmbeddingModel]:
    """One copy in memory, however many clients and tools a program makes."""
    return LazyModel("embedding model", name, models_dir, partial(EmbeddingModel, name))


class EmbeddingMatch(NamedTuple):
    """A passage of a document that means much the same as the query."""

    start: int
    end: int
    score: float  # those of one query add up to one


async def embed_missing(store: IndexStore, model: EmbeddingModel, report: Callable[[int, int], object]) -> None:
    """File by file, so that a build that is killed loses one file's work at most."""
    missing = await bridge.in_thread(_missing, store, model)
    for done, (file, address) in enumerate(missing):
        report(done, len(missing))
        if document := await bridge.in_thread(store.document, address):
            passages = await bridge.compute(_passages, document)
            vectors = await asyncio.gather(*(bridge.compute_natively(model.embed, text) for _, text in passages))
            await bridge.in_thread(_store_embeddings, store, file, model, [span for span, _ in passages], vectors)
    report(len(missing), len(missing))


def _missing(store: IndexStore, model: EmbeddingModel) -> list[tuple[int, str]]:
    query = "SELECT id, address FROM files WHERE sections AND id NOT IN (SELECT id FROM vectors WHERE model = ?)"
    with store.reading() as database:
        return database.execute(query, (model.id,)).fetchall()


def _store_embeddings(
    store: IndexStore, file: int, model: EmbeddingModel, spans: list[tuple[int, int]], vectors: list[Vector]
) -> None:
    matrix = np.round(np.array(vectors) * _SCALE).astype(np.int8)
    row = (file, model.id, np.array(spans, "<i4").tobytes(), matrix.tobytes())
    with store.writing() as database:
        database.execute("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?, ?)", row)


def _passages(document: Document) -> list[tuple[tuple[int, int], str]]:
    page = Page(document, split(document, {n for n, block in enumerate(document.blocks) if is_menu(block)}))
    return [
        ((run[0].start, run[-1].end), " ".join([reranker_text(page, run[0]), *(chunk.text for chunk in run[1:])]))
        for run in _chunk_groups(page.chunks)
    ]


def _chunk_groups(chunks: list[Chunk]) -> Iterator[list[Chunk]]:
    run: list[Chunk] = []
    weight = 0.0
    for chunk in chunks:
        if run and (chunk.headings != run[0].headings or weight + token_weight(chunk.text) > _PASSAGE_TOKENS):
            yield run
            run, weight = [], 0.0
        run.append(chunk)
        weight += token_weight(chunk.text)
    if run:
        yield run


def load_embeddings(store: IndexStore, model: EmbeddingModel) -> Embeddings:
    vectors: Embeddings = []
    query = "SELECT address, digest, spans, matrix FROM vectors JOIN files USING (id) WHERE model = ? AND length(spans)"
    with store.reading() as database:
        for address, digest, spans, matrix in database.execute(query, (model.id,)):
            pairs = np.frombuffer(spans, "<i4").reshape(-1, 2)
            vectors.append((address, digest, pairs, np.frombuffer(matrix, np.int8).reshape(len(pairs), -1)))
    return vectors


def nearest(indexes: Sequence[Embeddings], query: Vector) -> list[tuple[SectionMatch, EmbeddingMatch]]:
    """Best first. A file may stand more than once."""
    found: list[tuple[float, SectionMatch]] = []
    for vectors in indexes:
        for address, digest, spans, matrix in vectors:
            similarity = matrix.astype(np.float32) @ query / _SCALE
            if similarity.max() >= _MIN_SIMILARITY:
                best = np.argsort(-similarity)[:_MAX_MATCHES]
                found += [(float(similarity[n]), SectionMatch(address, digest, *spans[n].tolist())) for n in best]
    found = [entry for entry in sorted(set(found), reverse=True)[:_MAX_MATCHES] if entry[0] >= _MIN_SIMILARITY]
    powers = np.exp(np.array([similarity for similarity, _ in found]) / _TEMPERATURE)
    return [
        (match, EmbeddingMatch(match.start, match.end, float(power / powers.sum())))
        for (_, match), power in zip(found, powers, strict=True)
    ]


def with_embedding_matches(page: Page, matches: Sequence[EmbeddingMatch]) -> Page:
    """Lets the chunks that embeddings found compete with those that have the query's words.

    They are restored first, since `prepare` keeps only those parts of a long document that have query words.
    """
    skipped, start = set(), 0
    for number, block in enumerate(page.document.blocks):
        end = start + len(block.full_text)
        if block.kind != "heading" and not any(match.start < end and start < match.end for match in matches):
            skipped.add(number)
        start = end + 2
    matched = [chunk for chunk in split(page.document, skipped) if any(_overlap(chunk, match) for match in matches)]
    added = [chunk for chunk in matched if not any(_overlap(chunk, other) for other in page.chunks)]
    chunks = sorted([*page.chunks, *added], key=lambda chunk: chunk.start)
    shares = np.zeros(len(chunks))
    for match in matches:
        if places := [n for n, chunk in enumerate(chunks) if _overlap(chunk, match)]:
            shares[places] += _SHARE * match.score / len(places)
    return page._replace(chunks=chunks, prior=shares)


def _overlap(chunk: Chunk, other: Chunk | EmbeddingMatch) -> bool:
    return chunk.start < other.end and other.start < chunk.end
