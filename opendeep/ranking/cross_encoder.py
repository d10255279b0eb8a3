"""A local cross-encoder on onnxruntime, loaded on first use."""

import asyncio
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from opendeep.core.protocols import RerankRequest
from opendeep.ranking.onnx_models import LazyModel, OnnxModel
from opendeep.runtime import bridge


class _Model(OnnxModel):
    def score(self, query: str, text: str) -> float:
        logits = self.run(query, text).ravel()
        return float(logits[-1] - logits[0] if len(logits) > 1 else logits[0])


class CrossEncoder(LazyModel[_Model]):
    def __init__(self, name: str, models_dir: Path) -> None:
        super().__init__("reranker", name, models_dir, _Model)

    @property
    def english_only(self) -> bool:
        return self.loaded is not None and self.loaded.english_only

    def knows(self, language: str) -> bool:
        return language == "en" or not self.english_only

    async def rerank(self, request: RerankRequest) -> Sequence[float]:
        model = await self.load()
        scoring = (bridge.compute_natively(model.score, request.query, text) for text in request.texts)
        return await asyncio.gather(*scoring)


@cache
def shared_cross_encoder(name: str, models_dir: Path) -> CrossEncoder:
    """One copy in memory, however many clients and tools a program makes."""
    return CrossEncoder(name, models_dir)
