"""Evidence recall on the offline web, and what each stage adds to it.

python benchmarks/recall.py WEB [--sets simpleqa,tables] [--variants default,no-reranker] [--tokens 250,500]
python benchmarks/recall.py WEB --sets simpleqa --quotes
"""

from dataclasses import replace
from itertools import product
from statistics import mean
from typing import Any

import httpx
from offline_web import BUDGET, OfflineWeb, parser_for, print_header, print_row

from opendeep import Document, OpenDeep, OpenSearchTool, ReadRequest
from opendeep.core.answer_text import answer_text, outcome_line
from opendeep.core.documents import Block
from opendeep.core.text import count_tokens
from opendeep.reading.formats.html import parse_html
from opendeep.runtime import bridge


class TablesAsProse:
    """Reads a page as most extractors do: a table is just its cells' text."""

    def __init__(self) -> None:
        self._client = httpx.AsyncClient()

    async def read(self, request: ReadRequest) -> Document:
        document = await bridge.compute(parse_html, (await self._client.get(request.url)).text, request.url)
        flat = (Block(text=" ".join(b.full_text.replace("|", " ").split())) if b.rows else b for b in document.blocks)
        return replace(document, blocks=tuple(flat))


VARIANTS: dict[str, dict[str, Any]] = {
    "default": {},
    "no-classifier": {"quality_model": "none"},
    "no-tables": {"readers": [TablesAsProse()]},
    "no-reranker": {"reranker": "none"},
    "multilingual": {"reranker": "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"},
}


def refuse_outages(texts: list[str]) -> None:
    if outages := [text for text in texts if "search did not work" in text]:
        raise SystemExit(f"{len(outages)} searches failed, so a recall would mean nothing. The first:\n{outages[0]}")


def measure(
    web: OfflineWeb, questions: list[dict[str, Any]], tokens: int, options: dict[str, Any]
) -> tuple[object, ...]:
    tool = OpenSearchTool(max_tokens=tokens, **options)
    tool("history of the first national award")  # loads the models, outside the timing
    started = web.cpu_seconds()
    texts = [tool(question["question"]) for question in questions]
    seconds = (web.cpu_seconds() - started) / len(questions)
    tool.close()
    refuse_outages(texts)
    found = [web.holds(text, question, tokens) for text, question in zip(texts, questions, strict=True)]
    early = [web.holds(text, question, 150) for text, question in zip(texts, questions, strict=True)]
    shares = (float(mean(hits)) for hits in (found, early))
    return *shares, round(mean(map(count_tokens, texts))), seconds


def measure_quotes(web: OfflineWeb, name: str, questions: list[dict[str, Any]]) -> None:
    with OpenDeep() as deep:
        answers = [deep.ask(question["question"]) for question in questions]
    refuse_outages([answer.text for answer in answers])
    right = [web.holds(answer.text, question) for answer, question in zip(answers, questions, strict=True)]
    poor = [is_right for is_right, answer in zip(right, answers, strict=True) if "evidence is poor" in answer.text]
    short = [len(f"{answer_text(answer)}\n\n{outcome_line(answer)}\n") < 1000 for answer in answers]
    both = map(min, right, short)
    print_row(name, float(mean(right)), float(mean(both)), f"{len(poor)}, of which {sum(poor)} right")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--sets", default="simpleqa,tables,prose,chinese,languages")
    parser.add_argument("--variants", default="default", help=f"of {', '.join(VARIANTS)}")
    parser.add_argument("--tokens", default=str(BUDGET), help="the budgets of a search")
    parser.add_argument("--limit", type=int)
    parser.add_argument("--quotes", action="store_true", help="measure `ask` with no model instead")
    options = parser.parse_args()
    if options.quotes:
        print_header("Set", "Quotes the answer", "In under 1,000 characters", "Called poor")
    else:
        print_header("Set", "Variant", "Budget", "Recall", "In the first 150 tokens", "Tokens", "CPU s")
    for name in options.sets.split(","):
        questions = options.web.questions(name)[: options.limit]
        with options.web.serving(name):
            if options.quotes:
                measure_quotes(options.web, name, questions)
                continue
            for variant, tokens in product(options.variants.split(","), map(int, options.tokens.split(","))):
                print_row(name, variant, tokens, *measure(options.web, questions, tokens, VARIANTS[variant]))


if __name__ == "__main__":
    main()
