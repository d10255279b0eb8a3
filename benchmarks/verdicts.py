"""How well the check agrees with people's labels, and with the gold answers of the offline web, with no language model.

python benchmarks/verdicts.py CLAIMS/data WEB/data [--part held-out|fit|all] [--fit] [--show]

Three fifths of the rows, by question, are for fitting the weights of `opendeep/citations/weighing/confidence.py`, which
`--fit` prints. Figures come from the rest.
"""

import argparse
import json
import time
import zlib
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from pathlib import Path
from statistics import mean
from typing import Any

import bare_answers
import numpy as np

from opendeep import Claim, OpenDeep, Passage, Settings
from opendeep.citations.claims.statements import statements
from opendeep.citations.rules.checker import RuleChecker
from opendeep.citations.weighing.confidence import WEIGHTS, Method, Signals, signals_of
from opendeep.citations.weighing.extractor import Extractor, shared_extractor
from opendeep.citations.weighing.verifier import shared_verifier
from opendeep.core.protocols import Verifier
from opendeep.runtime import bridge

Row = dict[str, Any]
_SETTINGS = Settings(sources=("searxng",), searxng_url="http://127.0.0.1:9")
_BARE = "short answers"
_PENALTY = 0.002


def read_sets(claims: Path, web: Path, part: str) -> dict[str, list[Row]]:
    sets = {file.stem: list(map(json.loads, file.read_text("utf-8").splitlines())) for file in claims.glob("*.jsonl")}
    sets = {**dict(sorted(sets.items())), **bare_answers.sets(web)}
    return {name: [row for row in rows if part in ("all", _part_of(row))] for name, rows in sets.items()}


def _part_of(row: Row) -> str:
    return "fit" if zlib.crc32((row["question"] or row["claim"]).encode()) % 5 < 3 else "held-out"


def _as_cited(row: Row) -> tuple[str, list[Passage]]:
    passages = [Passage(url=f"https://source{n}.example/", **one) for n, one in enumerate(row["evidence"], 1)]
    return f"{row['claim']} " + "".join(f"[{n}]" for n in range(1, len(passages) + 1)), passages


def figures(checked: Sequence[tuple[Row, Sequence[Claim]]]) -> dict[str, float]:
    """A text of several claims is as good as its worst. Partial support counts as none."""

    def share(label: bool, holds: Any) -> float:
        return mean(bool(holds(claims)) for row, claims in checked if (row["label"] == "supported") == label)

    def confirmed(claims: Sequence[Claim]) -> bool:
        return bool(claims) and all(claim.verdict in ("supported", "computed") for claim in claims)

    def rejected(claims: Sequence[Claim]) -> bool:
        return any(claim.verdict == "unsupported" for claim in claims)

    def likely(claims: Sequence[Claim]) -> bool:
        return min((claim.confidence or 0 for claim in claims), default=0) >= 0.5

    found = {
        "Balanced accuracy": (share(True, likely) + 1 - share(False, likely)) / 2,
        "True confirmed": share(True, confirmed),
        "False confirmed": share(False, confirmed),
        "True rejected": share(True, rejected),
        "False rejected": share(False, rejected),
    }
    return {**found, "Left open": 1 - sum(list(found.values())[1:]) / 2}


def report(sets: Mapping[str, list[Row]], deep: OpenDeep, *, show: bool) -> None:
    table, start = {}, time.process_time()
    for name, rows in sets.items():
        checked = [(row, deep.check(*_as_cited(row), question=row["question"]).claims) for row in rows]
        table[f"{name} ({len(rows)})"] = figures(checked)
        for row, claims in checked if show else ():
            wrong = "unsupported" if row["label"] == "supported" else "supported"
            if any(claim.verdict == wrong for claim in claims):
                print(json.dumps([name, [(c.verdict, c.confidence, c.reason) for c in claims], row]))
    labelled = [found for name, found in table.items() if not name.startswith(_BARE)]
    table["mean of the labelled sets"] = {key: mean(found[key] for found in labelled) for key in labelled[0]}
    print(f"| Set | {' | '.join(labelled[0])} |\n|---{'|--:' * len(labelled[0])}|")
    for name, found in table.items():
        print(f"| {name} | {' | '.join(f'{value:.1%}' for value in found.values())} |")
    print(f"{1000 * (time.process_time() - start) / sum(map(len, sets.values())):.0f} ms of CPU a row")


def examples(rows: Sequence[Row], verifier: Verifier, extractor: Extractor) -> Iterator[tuple[Method, Signals, bool]]:
    """For each row of one claim that the rules leave open: each way to weigh it, with its signals and its label."""
    for row in rows:
        text, passages = _as_cited(row)
        rules = RuleChecker(row["question"], dict(enumerate(passages, 1)), (), date.today())
        said = statements(text, rules.sources, rules.question)
        if claim := rules.check(said[0]).for_verifier if len(said) == 1 else None:
            short = claim.meaning.sole_answer
            for used in (extractor, None) if short and claim.meaning.is_fragment else (extractor if short else None,):
                if found := bridge.wait(signals_of(claim, verifier, used)):
                    yield *found, row["label"] == "supported"


def fitted(sets: Sequence[Sequence[tuple[Signals, bool]]], names: list[str]) -> dict[str, float]:
    """A logistic regression by Newton's method. In each set, the true and the false weigh the same."""
    rows = [
        (signals, label, len(own) / 2 / sum(label == other for _, other in own))
        for own in sets
        for signals, label in own
    ]
    x = np.array([[signals[name] for name in names] for signals, _, _ in rows])
    y, share = np.array([label for _, label, _ in rows]), np.array([weight for *_, weight in rows]) / len(rows)
    weights, penalty = np.zeros(len(names)), np.diag([_PENALTY * (name != "bias") for name in names])
    for _ in range(25):
        p = 1 / (1 + np.exp(-x @ weights))
        curvature = (x.T * share * p * (1 - p)) @ x + penalty
        weights -= np.linalg.solve(curvature, x.T @ (share * (p - y)) + penalty @ weights)
    return {name: round(float(weight), 2) for name, weight in zip(names, weights, strict=True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("claims", type=Path, help="the folder of the labelled sets")
    parser.add_argument("web", type=Path, help="the folder of the offline web's sets")
    parser.add_argument("--part", choices=["held-out", "fit", "all"], default="held-out")
    parser.add_argument("--fit", action="store_true", help="print the weights")
    parser.add_argument("--show", action="store_true", help="print each row that got a wrong verdict")
    arguments = parser.parse_args()
    sets = read_sets(arguments.claims, arguments.web, "fit" if arguments.fit else arguments.part)
    if arguments.fit:
        verifier = shared_verifier(_SETTINGS.verifier, _SETTINGS.models_dir)
        extractor = shared_extractor(_SETTINGS.extractor, _SETTINGS.models_dir)
        found = [list(examples(rows, verifier, extractor)) for rows in sets.values()]
        for method, weights in WEIGHTS.items():
            by_set = [[(signals, label) for used, signals, label in own if used == method] for own in found]
            print(f'"{method}": {json.dumps(fitted(by_set, list(weights)))},')
    else:
        with OpenDeep(settings=_SETTINGS) as deep:
            report(sets, deep, show=arguments.show)


if __name__ == "__main__":
    main()
