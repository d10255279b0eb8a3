"""The quality classifier beside other extractors, on the sites that were left out of its training.

    python benchmarks/boilerplate.py DATA

DATA is the folder that scripts/train_quality.py takes. Needs `pip install trafilatura html-to-markdown`.
"""

import argparse
import sys
import time
from collections.abc import Callable
from pathlib import Path

import html_to_markdown
import trafilatura

from opendeep.core.documents import Document
from opendeep.ranking.quality import QualityFilter
from opendeep.reading.formats.html import parse_html

sys.path.append(str(Path(__file__).resolve().parent.parent / "scripts"))
from train_quality import LabelledPage, labelled_pages


def with_filter(quality: QualityFilter) -> Callable[[str], str]:
    def extract(html: str) -> str:
        document = parse_html(html, "http://localhost/")
        dropped = quality.boilerplate(document)
        return " ".join(block.full_text for n, block in enumerate(document.blocks) if n not in dropped)

    return extract


def markdown_alone(html: str) -> str:
    """Without its link targets and bold marks, which would hide labelled text from the comparison."""
    return Document.from_text("", html_to_markdown.convert(html).content or "").text


def measure(pages: list[LabelledPage], extract: Callable[[str], str]) -> str:
    extract(pages[0].html)  # loads what it needs, outside the timing
    started = time.process_time()
    texts = [" ".join(extract(page.html).split()) for page in pages]
    milliseconds = 1000 * (time.process_time() - started) / len(pages)
    kept = [wanted in text for page, text in zip(pages, texts, strict=True) for wanted in page.must_contain]
    left = [unwanted in text for page, text in zip(pages, texts, strict=True) for unwanted in page.must_not_contain]
    f1 = 2 * sum(kept) / (sum(kept) + len(kept) + sum(left))
    return f"{sum(kept) / len(kept):.3f} | {1 - sum(left) / len(left):.3f} | {f1:.3f} | {milliseconds:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    pages = [page for page in labelled_pages(parser.parse_args().data) if page.held_out]
    extractors = {
        "opendeep": with_filter(QualityFilter()),
        "opendeep without the classifier": with_filter(QualityFilter("none")),
        "html-to-markdown": markdown_alone,
        "trafilatura": lambda html: trafilatura.extract(html, include_comments=False) or "",
    }
    print(f"{len(pages)} pages\n\n| | Content kept | Boilerplate removed | F1 | CPU ms a page |\n|---|---|---|---|---|")
    for name, extract in extractors.items():
        print(f"| {name} | {measure(pages, extract)} |")


if __name__ == "__main__":
    main()
