"""How often the rule-based claim check catches altered sentences, and how often it rejects true ones.

python benchmarks/claims.py WEB/data [--part dev] [--seed 1] [--show]
"""

import argparse
import json
import lzma
import random
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from claim_cases import Case, Maker, Page, names_of, passages_of

from opendeep.citations.check import Checker
from opendeep.core.answers import Claim
from opendeep.core.evidence import Passage
from opendeep.core.prompts import Prompts
from opendeep.runtime import bridge
from opendeep.runtime.run import Run

_GROUPS = {"English": ("simpleqa", "prose", "multihop"), "Other languages": ("chinese", "languages")}
_PASSAGES_PER_PAGE = 2
_REJECTED = ("Missing", "Out of place")
_OUTCOMES = (*_REJECTED, "Left open", "Supported")


def read_pages(folder: Path, part: str) -> list[Page]:
    """A quarter of the pages, by title, is for working on the rules. Figures come from the rest."""
    with lzma.open(folder / "pages.jsonl.xz", "rt", encoding="utf-8") as lines:
        rows = [row for row in map(json.loads, lines) if "text" in row]
    pages = (Page(row["url"], row["title"], row["text"]) for row in rows)
    return [page for page in pages if (zlib.crc32(page.title.encode()) % 4 == 0) == (part == "dev")]


def make_cases(pages: list[Page], rng: random.Random) -> Iterator[Case]:
    names = {page: names_of(page) for page in pages}
    maker = Maker(rng, sorted(set().union(*names.values())) or ["Nobody"])
    for page in pages:
        passages = list(passages_of(page))
        for sentences in rng.sample(passages, min(len(passages), _PASSAGES_PER_PAGE)):
            yield from maker.cases(page, sentences, names[page])


def outcome(case: Case) -> tuple[str, str]:
    """The worst of `_OUTCOMES` among the case's sentences, with its reason."""
    passages = {1: Passage(url=case.page.url, title=case.page.title, text=case.passage)}
    checked = bridge.wait(Checker(None, Prompts()).check_answer(Run(), "", f"{case.claim} [1]", passages))
    return min(((_outcome_of(claim), claim.reason) for claim in checked.claims), key=lambda o: _OUTCOMES.index(o[0]))


def _outcome_of(claim: Claim) -> str:
    """The rule for a fact in another's place needs similar wording, which this set has more of than real answers."""
    if claim.verdict == "unsupported":
        return "Out of place" if claim.reason.startswith("the quote has ") else "Missing"
    return "Left open" if claim.verdict == "unchecked" else "Supported"


def report(group: str, tallies: dict[str, Counter[str]]) -> None:
    print(f"\n{group}\n\n| Claims | Cases | Rejected | {' | '.join(_OUTCOMES)} |\n|---{'|--:' * 6}|")
    for kind, tally in sorted(tallies.items()):
        counts = [sum(tally[name] for name in _REJECTED), *(tally[name] for name in _OUTCOMES)]
        shares = (f"{count / tally.total():.1%}" for count in counts)
        print(f"| {kind} | {tally.total():,} | {' | '.join(shares)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of the offline web's sets")
    parser.add_argument("--part", choices=["dev", "test"], default="test")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--show", action="store_true", help="print each case that the rules got wrong")
    arguments = parser.parse_args()
    for group, sets in _GROUPS.items():
        tallies: dict[str, Counter[str]] = defaultdict(Counter)
        for name in sets:
            for case in make_cases(read_pages(arguments.data / name, arguments.part), random.Random(arguments.seed)):
                verdict, reason = outcome(case)
                tallies[case.kind][verdict] += 1
                if arguments.show and (verdict in _REJECTED) == case.kind.startswith("true"):
                    print(json.dumps([case.kind, verdict, reason, case.claim, case.passage], ensure_ascii=False))
        report(group, tallies)


if __name__ == "__main__":
    main()
