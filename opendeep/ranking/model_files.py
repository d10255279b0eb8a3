"""Keeps the local models ready to load: converts those from the hub or a folder, and notices damage."""

import hashlib
import json
import os
import platform
import re
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

import msgspec
from filelock import FileLock, Timeout

from opendeep.core.errors import ModelError
from opendeep.core.messages import Message
from opendeep.ranking.hub import PINNED, Announce, Download

_FORMAT = "v1"
_GRAPH, _TOKENIZER, _CONFIG, _WEIGHTS = "model.onnx", "tokenizer.json", "config.json", "model.safetensors"
_MANIFEST, _UNFINISHED = "manifest.json", ".partial"
_FOR_THIS_PROCESSOR = "qint8_arm64" if platform.machine().lower() in ("arm64", "aarch64") else "quint8_avx2"
_GRAPHS_SMALLEST_FIRST = tuple(
    f"{folder}model{kind}.onnx"
    for kind in (f"_{_FOR_THIS_PROCESSOR}", "_int8", "_quantized", "")
    for folder in ("onnx/", "")
)
_DAY = 86_400  # seconds

FileLookup = Callable[[str], Path | None]


class ModelFiles(NamedTuple):
    graph: Path
    tokenizer: Path
    config: Path


class Manifest(msgspec.Struct):
    """What a converted model's folder holds. Those that were converted before it was introduced have none."""

    name: str
    revision: str
    files: dict[str, tuple[int, str]]  # the size and SHA-256 of each


def ready_files(name: str, models_dir: Path, *, thorough: bool = False) -> ModelFiles | None:
    """The files if they can be loaded with no download or conversion. `thorough` reads them all, to find any damage."""
    if (folder := Path(name).expanduser()).is_dir() and (graph := _first_graph(_in_folder(folder))):
        return ModelFiles(graph, folder / _TOKENIZER, folder / _CONFIG)
    kept = kept_folder(name, models_dir)
    if not is_whole(kept, thorough=thorough):
        return None
    manifest = manifest_in(kept)
    pin_has_moved = manifest and manifest.revision and PINNED.get(name, manifest.revision) != manifest.revision
    return None if pin_has_moved else _files_in(kept)


def why_not_ready(name: str, models_dir: Path) -> Literal["missing", "damaged", "outdated"]:
    kept = kept_folder(name, models_dir)
    if not kept.is_dir():
        return "missing"
    return "outdated" if is_whole(kept) else "damaged"


def fetch_files(name: str, models_dir: Path, announce: Announce, *, patient: bool = False) -> ModelFiles:
    """Downloads and converts a model, unless it is whole. Processes that want the same model wait for the first."""
    kept, folder = kept_folder(name, models_dir), Path(name).expanduser()
    kept.parent.mkdir(parents=True, exist_ok=True)
    remove_leftovers(models_dir)
    with _lock_of(kept):
        if files := ready_files(name, models_dir, thorough=True):
            return files
        scratch = Path(f"{kept}{_UNFINISHED}")
        shutil.rmtree(scratch, ignore_errors=True)
        try:
            (staged := scratch / "model").mkdir(parents=True)
            if folder.is_dir():
                find, revision = _in_folder(folder), ""
            else:
                download = Download(name, scratch / "originals", kept.parent, announce, patient=patient)
                find, revision = download.find, download.revision
            _prepare(name, find, staged)
            _write_manifest(staged, name, revision)
            if kept.exists():
                kept.rename(scratch / "old")
            staged.rename(kept)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    return _files_in(kept)


def kept_folder(name: str, models_dir: Path) -> Path:
    weights = Path(name).expanduser() / _WEIGHTS
    origin = f"{weights.resolve()} {weights.stat().st_mtime_ns}" if weights.is_file() else name
    label = re.sub(r"[^\w.-]", "-", Path(name).name)
    return _store(models_dir) / f"{label}-{hashlib.sha256(origin.encode()).hexdigest()[:10]}"


def kept_folders(models_dir: Path) -> list[Path]:
    """The folders of all converted models, whole or not."""
    return sorted(path for path in _store(models_dir).glob("*-" + "[0-9a-f]" * 10) if path.is_dir())


def remove_model(kept: Path) -> None:
    with _lock_of(kept):
        shutil.rmtree(kept)


def remove_leftovers(models_dir: Path) -> None:
    """Removes what conversions that were killed have left. One that is under way holds its lock."""
    for scratch in _store(models_dir).glob(f"*{_UNFINISHED}"):
        with suppress(Timeout), _lock_of(scratch.with_suffix("")).acquire(blocking=False):
            shutil.rmtree(scratch, ignore_errors=True)
    for scratch in _store(models_dir).glob("tmp????????"):  # of earlier releases, whose names lead to no lock
        with suppress(OSError):
            if time.time() - scratch.stat().st_mtime > _DAY:
                shutil.rmtree(scratch)


def manifest_in(kept: Path) -> Manifest | None:
    try:
        return msgspec.json.decode((kept / _MANIFEST).read_bytes(), type=Manifest)
    except (OSError, msgspec.DecodeError):
        return None


def is_whole(kept: Path, *, thorough: bool = False) -> bool:
    try:
        if not (manifest := manifest_in(kept)):
            json.loads((kept / _CONFIG).read_bytes())
            return (kept / _TOKENIZER).read_bytes().rstrip().endswith(b"}") and _graph_is_whole(kept / _GRAPH)
        return all(
            (kept / file).stat().st_size == size and (not thorough or _digest(kept / file) == digest)
            for file, (size, digest) in manifest.files.items()
        )
    except (OSError, ValueError):
        return False


def _graph_is_whole(graph: Path) -> bool:
    """Whether the file ends where its last protobuf field does. Parsing it would read hundreds of megabytes."""
    size = graph.stat().st_size
    with graph.open("rb") as file:
        while file.tell() < size:
            tag, value = _varint(file), _varint(file)
            if tag < 8 or tag % 8 not in (0, 2):  # a model's own fields are numbers, or have a length
                return False
            file.seek(value if tag % 8 == 2 else 0, os.SEEK_CUR)
        return file.tell() == size > 0


def _varint(file: BinaryIO) -> int:
    value = 0
    for shift in range(0, 64, 7):
        (byte,) = file.read(1)
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return value


def _write_manifest(folder: Path, name: str, revision: str) -> None:
    files = {path.name: (path.stat().st_size, _digest(path)) for path in folder.iterdir()}
    for file in files:
        shutil.copymode(folder / _CONFIG, folder / file)  # onnx lets only the owner read weights, who may not serve
    (folder / _MANIFEST).write_bytes(msgspec.json.encode(Manifest(name, revision, files)))


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _store(models_dir: Path) -> Path:
    return models_dir / "rerankers" / _FORMAT


def _lock_of(kept: Path) -> FileLock:
    return FileLock(f"{kept}.lock")


def _files_in(kept: Path) -> ModelFiles:
    return ModelFiles(kept / _GRAPH, kept / _TOKENIZER, kept / _CONFIG)


def _prepare(name: str, find: FileLookup, target: Path) -> None:
    from opendeep.ranking import bert_graph

    def needed(file: str) -> Path:
        if not (found := find(file)):
            raise ModelError(Message("search.model_lacks_file", name=name, file=file))
        return found

    config = json.loads(shutil.copyfile(needed(_CONFIG), target / _CONFIG).read_bytes())
    if tokenizer := find(_TOKENIZER):
        shutil.copyfile(tokenizer, target / _TOKENIZER)
    elif config.get("model_type") == "roberta":  # older repositories have only its parts
        _write_roberta_tokenizer(needed("vocab.json"), needed("merges.txt"), target / _TOKENIZER)
    else:
        raise ModelError(Message("search.model_lacks_file", name=name, file=_TOKENIZER))
    if bert_graph.can_build(config) and (weights := find(_WEIGHTS)):
        bert_graph.build(weights, config, target / _GRAPH)
    elif graph := _first_graph(find):
        shutil.copyfile(graph, target / _GRAPH)
        if outside_data := find(f"onnx/{graph.name}_data"):  # a graph over 2 GB keeps its weights beside it
            shutil.copyfile(outside_data, target / outside_data.name)
    else:
        raise ModelError(Message("search.model_lacks_weights", name=name))


def _write_roberta_tokenizer(vocabulary: Path, merges: Path, target: Path) -> None:
    from tokenizers import ByteLevelBPETokenizer, processors

    tokenizer = ByteLevelBPETokenizer(str(vocabulary), str(merges))
    end, start = ((token, tokenizer.token_to_id(token)) for token in ("</s>", "<s>"))
    tokenizer.post_processor = processors.RobertaProcessing(end, start, add_prefix_space=False)
    tokenizer.save(str(target))


def _first_graph(find: FileLookup) -> Path | None:
    return next(filter(None, map(find, _GRAPHS_SMALLEST_FIRST)), None)


def _in_folder(folder: Path) -> FileLookup:
    return lambda file: folder / file if (folder / file).is_file() else None
