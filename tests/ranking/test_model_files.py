"""`opendeep models`, and getting a model from a hub on loopback that moves, breaks off, stalls or is gone."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import constants
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer, models, pre_tokenizers

from opendeep import ModelError, OpenDeep, Settings
from opendeep.ranking import hub as hub_module
from opendeep.ranking.cross_encoder import CrossEncoder
from opendeep.ranking.model_files import kept_folder, ready_files
from opendeep.runtime import bridge
from tests.support.towers import FACT, QUESTION
from tests.support.web import Reply

NAME, COMMIT = "someone/tiny", "c" * 40


def tiny_model():
    """The files of a model that adds up its token ids."""
    tokenizer = Tokenizer(models.WordLevel({"?": 0, "tall": 5}, unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    graph = helper.make_graph(
        [
            helper.make_node("Cast", ["input_ids"], ["ids"], to=TensorProto.FLOAT),
            helper.make_node("ReduceSum", ["ids", "axes"], ["logits"]),
        ],
        "sum",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "length"])],
        [helper.make_tensor_value_info("logits", TensorProto.FLOAT, [1, 1])],
        [numpy_helper.from_array(np.array([1]), "axes")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    return {
        "config.json": b'{"vocab_size": 2}',
        "tokenizer.json": tokenizer.to_str().encode(),
        "onnx/model.onnx": model.SerializeToString(),
    }


FILES = tiny_model()
GRAPH = FILES["onnx/model.onnx"]


@pytest.fixture
def models_dir(monkeypatch, tmp_path):
    monkeypatch.setenv("OPENDEEP_MODELS_DIR", str(tmp_path / "models"))
    return tmp_path / "models"


@pytest.fixture
def hub(serve, monkeypatch, tmp_path, models_dir):
    """Every repository on it is the tiny model. `hub.graph` may be set to another reply for the weights."""

    def answer(request):
        file = request.path.split("/", 5)[5]
        if file == "onnx/model.onnx" and site.graph:
            return site.graph(request)
        return Reply(FILES[file], headers={"X-Repo-Commit": COMMIT}) if file in FILES else Reply("", 404)

    site = serve({"*": answer})
    site.graph = None
    monkeypatch.setenv("HF_ENDPOINT", site.url)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    # Its client read the environment when it was imported.
    monkeypatch.setattr(constants, "ENDPOINT", site.url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", site.url + "/{repo_id}/resolve/{revision}/{filename}")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hf" / "hub"))
    for role, name in {"RERANKER": NAME, "VERIFIER": "none", "EXTRACTOR": "none"}.items():
        monkeypatch.setenv(f"OPENDEEP_{role}", name)
    return site


def statuses(opendeep, *words):
    return {model["name"]: model["status"] for model in json.loads(opendeep("models", *words, "--json").out)["models"]}


def revisions_asked(hub):
    return [request.path.split("/")[4] for request in hub.requests]


def load(name, models_dir, announce=lambda _: None):
    return bridge.wait(CrossEncoder(name, models_dir).load(announce))


def test_a_model_is_listed_fetched_once_from_one_commit_and_removed(hub, opendeep, models_dir, tmp_path):
    assert (statuses(opendeep), hub.requests) == ({NAME: "missing"}, [])
    assert statuses(opendeep, "fetch") == {NAME: "ready"}
    assert (revisions_asked(hub)[0], set(revisions_asked(hub)[1:])) == ("main", {COMMIT})
    kept = {path.name for path in tmp_path.rglob("*") if path.is_file() and path.suffix != ".lock"}
    assert kept == {"config.json", "tokenizer.json", "model.onnx", "manifest.json"}
    assert [path.name for path in models_dir.rglob("*.onnx")] == ["model.onnx"]
    hub.requests.clear()
    assert opendeep("models", "fetch").out.split()[:6] == ["ready", "reranker", "0", "MB", "ccccccc", NAME]
    assert (load(NAME, models_dir).score("q", "tall"), hub.requests) == (5, [])
    assert statuses(opendeep, "--reranker", "none") == {NAME: "ready"}
    assert statuses(opendeep, "remove", "reranker") == {NAME: "missing"}


@pytest.mark.parametrize(
    "words", [["remove"], ["remove", "other/one"], ["remove", "."], ["fetch", "verifier"], ["fetch", "tiny"]]
)
def test_a_wrong_name_is_refused_and_nothing_is_removed(hub, opendeep, words):
    opendeep("models", "fetch")
    assert (opendeep("models", *words).code, statuses(opendeep)) == (2, {NAME: "ready"})


def test_the_default_models_and_a_named_revision_are_pinned(hub, opendeep, models_dir):
    for name in (Settings().reranker, Settings().verifier, Settings().extractor):
        hub.requests.clear()
        load(name, models_dir)
        assert set(revisions_asked(hub)) == {hub_module.PINNED[name]}
    manifest = kept_folder(name, models_dir) / "manifest.json"
    manifest.write_text(manifest.read_text().replace(hub_module.PINNED[name], "an earlier pin"))
    assert statuses(opendeep, "--extractor", name)[name] == "outdated"
    hub.requests.clear()
    load(f"{NAME}@v2", models_dir)
    assert hub.requests[0].path == f"/{NAME}/resolve/v2/config.json"


@pytest.mark.parametrize("file", ["model.onnx", "tokenizer.json", "config.json"])
@pytest.mark.parametrize("has_manifest", [True, False])
def test_a_truncated_file_is_named_by_doctor_and_fetched_again(web, hub, opendeep, models_dir, file, has_manifest):
    opendeep("models", "fetch")
    kept = kept_folder(NAME, models_dir)
    if not has_manifest:  # as the first releases left it
        (kept / "manifest.json").unlink()
    assert statuses(opendeep) == {NAME: "ready"}
    os.truncate(kept / file, (kept / file).stat().st_size // 2)
    doctor = opendeep("doctor")
    assert (doctor.code, f"{NAME} are damaged" in doctor.out, statuses(opendeep)) == (1, True, {NAME: "damaged"})
    assert load(NAME, models_dir).score("q", "tall") == 5


def test_a_file_that_is_spoilt_at_its_full_size_is_fetched_again(hub, models_dir):
    load(NAME, models_dir)
    ready_files(NAME, models_dir).graph.write_bytes(b"x" * len(GRAPH))
    assert load(NAME, models_dir).score("q", "tall") == 5


def test_a_download_goes_on_where_it_broke_off_and_shows_progress(hub, models_dir, monkeypatch):
    def in_two_parts(request):
        if "Range" in request.headers:
            return Reply(GRAPH[int(request.headers["Range"][6:-1]) :], 206)
        return Reply(iter([GRAPH[:40]]), headers={"Content-Length": str(len(GRAPH))})

    hub.graph, notes = in_two_parts, []
    monkeypatch.setattr(hub_module, "_SECONDS_BETWEEN_NOTES", 0)
    assert load(NAME, models_dir, notes.append).score("q", "tall") == 5
    assert (hub.requests[-2].headers["Range"], notes[-1]) == ("bytes=40-", f"Downloading {NAME}: 0 of 0 MB")


def test_a_file_that_differs_from_the_hub_s_checksum_is_not_kept(hub, opendeep):
    hub.graph = lambda _: Reply(GRAPH, headers={"X-Linked-Etag": f'"{hashlib.sha256(b"other").hexdigest()}"'})
    assert "did not arrive whole" in opendeep("models", "fetch").err
    assert statuses(opendeep) == {NAME: "missing"}


def test_what_a_killed_fetch_left_is_removed_and_a_living_one_s_is_not(hub, opendeep, models_dir):
    asked, answer = threading.Event(), hub.routes["*"]
    hub.routes[f"/other/one/resolve/{COMMIT}/tokenizer.json"] = lambda r: (asked.set(), hub.closing.wait(), answer(r))[
        2
    ]
    with subprocess.Popen([sys.executable, "-m", "opendeep", "models", "fetch", "other/one"]) as process:
        asked.wait(120)
        opendeep("models", "fetch")
        left = list(models_dir.rglob("*.partial"))
        process.kill()
    assert statuses(opendeep, "fetch") == {NAME: "ready"}
    assert (len(left), list(models_dir.rglob("*.partial"))) == (1, [])


def test_a_silent_hub_costs_one_short_wait_and_a_note(web, hub, opendeep, models_dir, caplog):
    answer, hub.routes["*"] = hub.routes["*"], lambda _: (hub.closing.wait(), Reply())[1]
    with OpenDeep() as deep:
        evidence = deep.search(f"{QUESTION} And Ostrella and Kaldera?")
    assert any(FACT in passage.text for passage in evidence.passages)
    assert ["hub could not be reached" in failure.reason for failure in evidence.failures] == [True]
    assert "hub could not be reached" in caplog.text
    with pytest.raises(ModelError, match="hub could not be reached"):
        load("other/one", models_dir)  # which, like another process, knows of the outage only from the disk
    assert len(hub.requests) == 1
    hub.routes["*"] = answer
    assert statuses(opendeep, "fetch") == {NAME: "ready"}


def test_with_a_hub_that_refuses_the_originals_in_its_client_s_cache_serve(hub, opendeep, models_dir):
    hub.close()
    failed = opendeep("models", "fetch")
    assert (failed.code, "hub could not be reached" in failed.err) == (1, True)
    for file, content in FILES.items():
        path = Path(constants.HF_HUB_CACHE, "models--someone--tiny", "snapshots", COMMIT, file)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    assert load(f"{NAME}@{COMMIT}", models_dir).score("q", "tall") == 5


def test_a_model_that_the_hub_lacks_is_no_outage(hub, opendeep):
    hub.routes["/other/one/resolve/main/config.json"] = Reply("", 404)
    assert "no such model" in opendeep("models", "fetch", "other/one").err
    assert opendeep("models", "fetch", "-q").err == ""


def test_a_roberta_model_may_have_its_tokenizer_in_parts(hub, models_dir):
    vocabulary = {"<s>": 100, "</s>": 1000, "a": 1, "b": 2, "ab": 10, "Ġ": 20}
    parts = {
        "config.json": '{"model_type": "roberta"}',
        "vocab.json": json.dumps(vocabulary),
        "merges.txt": "#version: 0.2\na b\n",
    }
    whole = hub.routes["*"]

    def answer(request):
        file = request.path.split("/", 5)[5]
        if file in parts:
            return Reply(parts[file].encode(), headers={"X-Repo-Commit": COMMIT})
        return Reply("", 404) if file == "tokenizer.json" else whole(request)

    hub.routes["*"] = answer
    tokens = ["<s>", "ab", "</s>", "</s>", "b", "Ġ", "a", "</s>"]
    assert load(NAME, models_dir).score("ab", "b a") == sum(map(vocabulary.get, tokens))
