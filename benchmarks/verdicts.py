"""How well the claim check agrees with labelled claims, with no language model.

python benchmarks/verdicts.py CLAIMS [SET ...] [--web WEB/data] [--every N] [--without RULE ...] [--fit]

A SET is a folder of CLAIMS, by default pages, data and answers. `--without` measures again with each named rule turned
off in turn (`all` names them all), and `--fit` prints the weights of `opendeep/citations/support.py`.
"""

import argparse
import json
import lzma
import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import mean
from typing import Any
from unittest.mock import patch

import bare_answers
import numpy as np

from opendeep import Claim, OpenDeep, Passage, Settings
from opendeep.citations import support

Row = dict[str, Any]
Checked = list[tuple[Row, Sequence[Claim]]]


def _nothing(*_: object, **__: object) -> None:
    return None


async def _nothing_later(*_: object) -> None:
    return None


# Each rule, with what stands in for it when it is turned off.
RULES: dict[str, tuple[str, Any]] = {
    "figures": ("rules.vetoes._of_figures", _nothing),
    "rounding": ("support.in_the_windows_figures", lambda text, _: text),
    "cells": ("rules.table_claims.misplaced", lambda *_: iter(())),
    "identifiers": ("rules.vetoes._of_identifiers", _nothing),
    "longer-names": ("rules.vetoes._of_names", _nothing),
    "myths": ("rules.vetoes.is_disowned", _nothing),
    "retorts": ("support.retort_to", _nothing_later),
    "conditions": ("probes._conditional_evidence", _nothing),
    "missing-facts": ("support.Support._missing", lambda *_: (None, False)),
    "parts": ("support.parts_of", lambda text: [text]),
    "wider-window": ("windows.Window.widened", lambda window: window),
    "whole-names": ("windows._patterns", lambda _: []),
    "subjects": ("support.with_subject", lambda text, *_: text),
    "shared-words": ("support._CONFIRMED", 0),
    "comparisons": ("answers.alternatives_in", _nothing),
    "extractor": ("readers.Readers.extract", _nothing_later),
}


@contextmanager
def served(pages: Path) -> Iterator[dict[str, str]]:
    """Serves each whole page on loopback, and gives its address there by its own."""

    class Handler(SimpleHTTPRequestHandler):
        extensions_map = {".html": "text/html; charset=utf-8"}  # noqa: RUF012
        log_message = _nothing

    with tempfile.TemporaryDirectory() as folder, lzma.open(pages, "rt", encoding="utf-8") as lines:
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder))
        addresses = {}
        for number, page in enumerate(map(json.loads, lines)):
            Path(folder, f"{number}.html").write_text(page["html"], "utf-8")
            addresses[page["url"]] = f"http://127.0.0.1:{server.server_port}/{number}.html"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield addresses
        server.shutdown()


def read_sets(claims: Path, folders: Sequence[str], web: Path | None, every: int) -> dict[str, list[Row]]:
    """Rows are taken in pairs, since a right answer is followed by its wrong one."""
    files = (file for folder in folders for file in sorted((claims / folder).glob("*.jsonl")))
    sets = {
        f"{file.parent.name}/{file.stem}": list(map(json.loads, file.read_text("utf-8").splitlines())) for file in files
    }
    sets |= bare_answers.sets(web) if web else {}
    return {name: [row for n, row in enumerate(rows) if n // 2 % every == 0] for name, rows in sets.items()}


def claims_of(row: Row, deep: OpenDeep, addresses: Mapping[str, str]) -> Sequence[Claim]:
    if "page" in row:
        return deep.check(f"{row['claim'].rstrip('.')} ([source]({addresses[row['page']]})).").claims
    passages = [Passage(url=f"https://source{n}.example/", **one) for n, one in enumerate(row["evidence"], 1)]
    marks = "".join(f"[{n}]" for n in range(1, len(passages) + 1))
    return deep.check(f"{row['claim']} {marks}", passages, question=row["question"]).claims


def figures(checked: Checked) -> dict[str, float]:
    """A text of several claims is as good as its worst. Partial support counts as none."""

    def share(label: bool, holds: Callable[[Sequence[Claim]], bool]) -> float:
        return mean(holds(claims) for row, claims in checked if (row["label"] == "supported") == label)

    def confirmed(claims: Sequence[Claim]) -> bool:
        return bool(claims) and all(claim.verdict in ("supported", "computed") for claim in claims)

    def rejected(claims: Sequence[Claim]) -> bool:
        return any(claim.verdict == "unsupported" for claim in claims)

    def likely(claims: Sequence[Claim]) -> bool:
        return min((claim.confidence or 0 for claim in claims), default=0) >= 0.5

    return {
        "Balanced accuracy": (share(True, likely) + 1 - share(False, likely)) / 2,
        "False confirmed": share(False, confirmed),
        "False rejected": share(False, rejected),
        "True confirmed": share(True, confirmed),
        "True rejected": share(True, rejected),
    }


def report(title: str, sets: Mapping[str, list[Row]], check: Callable[[Row], Sequence[Claim]], *, show: bool) -> None:
    print(f"\n{title}\n\n| Set | Claims | Balanced accuracy | False confirmed | False rejected ", end="")
    print("| True confirmed | True rejected | CPU a claim |\n|---|--:|--:|--:|--:|--:|--:|--:|")
    for name, rows in sets.items():
        start = time.process_time()
        checked = [(row, check(row)) for row in rows]
        shares = " | ".join(f"{value:.1%}" for value in figures(checked).values())
        print(f"| {name} | {len(rows)} | {shares} | {(time.process_time() - start) / len(rows):.2f} s |", flush=True)
        for row, claims in checked if show else ():
            wrong = "unsupported" if row["label"] == "supported" else "supported"
            if any(claim.verdict == wrong for claim in claims):
                print(json.dumps([[(c.verdict, c.confidence, c.reason) for c in claims], row], ensure_ascii=False))


def fitted(sets: Mapping[str, list[Row]], check: Callable[[Row], Sequence[Claim]]) -> dict[str, float]:
    """A logistic regression by Newton's method. In each set, the true and the false weigh the same."""
    seen: list[dict[str, float]] = []
    rows: list[tuple[list[float], bool, float]] = []
    signals = support.signals

    def noted(*arguments: Any) -> dict[str, float]:
        seen.append(signals(*arguments))
        return seen[-1]

    for name, own in sets.items():
        labels = [row["label"] == "supported" for row in own]
        for row, label in zip(own, labels, strict=True):
            seen.clear()
            with patch.object(support, "signals", noted):
                check(row)
            if len(seen) == 1:  # people's labels count twice as much as a model's
                weight = (0.5 if name.startswith("pages") else 1) / labels.count(label)
                rows.append(([seen[0][key] for key in support.WEIGHTS], label, weight))
    x, y, share = (np.array(column, float) for column in zip(*rows, strict=True))
    weights = np.zeros(x.shape[1])
    for _ in range(25):
        p = 1 / (1 + np.exp(-x @ weights))
        weights -= np.linalg.solve((x.T * share * p * (1 - p)) @ x, x.T @ (share * (p - y)))
    return {key: round(float(weight), 2) for key, weight in zip(support.WEIGHTS, weights, strict=True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("claims", type=Path, help="the folder of the labelled sets")
    parser.add_argument("sets", nargs="*", default=["pages", "data", "answers"])
    parser.add_argument("--web", type=Path, help="add short answers to the questions of the offline web")
    parser.add_argument("--every", type=int, default=1, help="take only every so many pairs of rows")
    parser.add_argument("--without", nargs="+", default=[], choices=[*RULES, "all"], metavar="RULE")
    parser.add_argument("--verifier", default=Settings().verifier)
    parser.add_argument("--fit", action="store_true", help="print the weights")
    parser.add_argument("--show", action="store_true", help="print each row that got a wrong verdict")
    arguments = parser.parse_args()
    sets = read_sets(arguments.claims, arguments.sets, arguments.web, arguments.every)
    with served(arguments.claims / "pages" / "pages.jsonl.xz") as addresses, tempfile.TemporaryDirectory() as home:
        os.environ["OPENDEEP_HOME"] = home
        options = {"sources": "searxng", "searxng_url": "http://127.0.0.1:9", "allow_networks": "127.0.0.0/8"}
        with OpenDeep(model=None, verifier=arguments.verifier, **options) as deep:
            check = partial(claims_of, deep=deep, addresses=addresses)
            if arguments.fit:
                print(json.dumps(fitted(sets, check)))
                return
            report("With all rules", sets, check, show=arguments.show)
            for name in RULES if "all" in arguments.without else arguments.without:
                with patch(f"opendeep.citations.{RULES[name][0]}", RULES[name][1]):
                    report(f"Without {name}", sets, check, show=arguments.show)


if __name__ == "__main__":
    main()
