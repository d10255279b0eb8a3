"""Gets a cross-encoder's files from the hub or a folder, and keeps them ready to load."""

import hashlib
import json
import platform
import re
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from opendeep.core.errors import ModelError
from opendeep.core.messages import Message

_FORMAT = "v1"
_GRAPH, _TOKENIZER, _CONFIG, _WEIGHTS = "model.onnx", "tokenizer.json", "config.json", "model.safetensors"
_FOR_THIS_PROCESSOR = "qint8_arm64" if platform.machine().lower() in ("arm64", "aarch64") else "quint8_avx2"
_GRAPHS_SMALLEST_FIRST = tuple(
    f"{folder}model{kind}.onnx"
    for kind in (f"_{_FOR_THIS_PROCESSOR}", "_int8", "_quantized", "")
    for folder in ("onnx/", "")
)

FileLookup = Callable[[str], Path | None]


class ModelFiles(NamedTuple):
    graph: Path
    tokenizer: Path
    config: Path


def ready_files(name: str, models_dir: Path) -> ModelFiles | None:
    """The files if they can be loaded with no download or conversion."""
    if (folder := Path(name).expanduser()).is_dir() and (graph := _first_graph(_in_folder(folder))):
        return ModelFiles(graph, folder / _TOKENIZER, folder / _CONFIG)
    kept = _kept_folder(name, models_dir)
    return ModelFiles(kept / _GRAPH, kept / _TOKENIZER, kept / _CONFIG) if (kept / _GRAPH).is_file() else None


def fetch_files(name: str, models_dir: Path) -> ModelFiles:
    """Download and convert as needed. Processes that want the same model wait for the first."""
    kept = _kept_folder(name, models_dir)
    kept.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{kept}.lock"):
        if not ready_files(name, models_dir):
            folder = Path(name).expanduser()
            with tempfile.TemporaryDirectory(dir=kept.parent) as scratch:
                (staged := Path(scratch) / "model").mkdir()
                _prepare(name, _in_folder(folder) if folder.is_dir() else _on_hub(name), staged)
                shutil.rmtree(kept, ignore_errors=True)
                staged.rename(kept)
    return ModelFiles(kept / _GRAPH, kept / _TOKENIZER, kept / _CONFIG)


def _kept_folder(name: str, models_dir: Path) -> Path:
    weights = Path(name).expanduser() / _WEIGHTS
    origin = f"{weights.resolve()} {weights.stat().st_mtime_ns}" if weights.is_file() else name
    label = re.sub(r"[^\w.-]", "-", Path(name).name)
    return models_dir / "rerankers" / _FORMAT / f"{label}-{hashlib.sha256(origin.encode()).hexdigest()[:10]}"


def _prepare(name: str, find: FileLookup, target: Path) -> None:
    from opendeep.ranking import bert_graph

    for file in (_CONFIG, _TOKENIZER):
        if not (found := find(file)):
            raise ModelError(Message("search.model_lacks_file", name=name, file=file))
        shutil.copyfile(found, target / file)
    config = json.loads((target / _CONFIG).read_bytes())
    if bert_graph.can_build(config) and (weights := find(_WEIGHTS)):
        bert_graph.build(weights, config, target / _GRAPH)
    elif graph := _first_graph(find):
        shutil.copyfile(graph, target / _GRAPH)
        if outside_data := find(f"onnx/{graph.name}_data"):  # a graph over 2 GB keeps its weights beside it
            shutil.copyfile(outside_data, target / outside_data.name)
    else:
        raise ModelError(Message("search.model_lacks_weights", name=name))


def _first_graph(find: FileLookup) -> Path | None:
    return next(filter(None, map(find, _GRAPHS_SMALLEST_FIRST)), None)


def _in_folder(folder: Path) -> FileLookup:
    return lambda file: folder / file if (folder / file).is_file() else None


def _on_hub(repository: str) -> FileLookup:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    def find(file: str) -> Path | None:
        try:
            return Path(hf_hub_download(repository, file))  # shows its own progress bar
        except LocalEntryNotFoundError as error:
            status = getattr(getattr(error.__cause__, "response", None), "status_code", None)
            if status == 404 and file != _CONFIG:  # a mirror's way of saying that there is no such file
                return None
            raise ModelError(Message("search.hub_unreachable")) from None
        except EntryNotFoundError:
            return None

    return find
