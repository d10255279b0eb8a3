"""Pages and answers as text that fits a model's context."""

from collections.abc import Iterator

from opendeep.apps.common.errors import Refusal
from opendeep.core.answer_text import answer_text, outcome_line
from opendeep.core.answers import Answer
from opendeep.core.documents import Document
from opendeep.core.text import cut_to_tokens, one_line, printable

_MAX_PART_TOKENS = 5000
_MAX_ANSWER_TOKENS = 20_000
_MAX_TITLE = 300  # characters


def page_part(page: Document, start: int) -> str:
    """What is said about the page stands before it, where the page cannot forge it."""
    text = printable("\n\n".join(_paragraphs(page)))
    if start and start >= len(text):
        raise Refusal(400, "invalid_value", f"Bad start: the page has {len(text):,} characters.")
    part = cut_to_tokens(text[start:], _MAX_PART_TOKENS)
    if start + len(part) < len(text) and (last_line := part.rfind("\n")) > len(part) / 2:
        part = part[: last_line + 1]
    end = start + len(part)
    facts = {
        "Title": page.title[:_MAX_TITLE],
        "Address": page.url,
        "Date": page.date,
        "Incomplete": page.cut,
        "More": end < len(text) and f"{len(text) - end:,} characters follow. Read them with start={end}.",
    }
    return "\n".join([*(one_line(f"{name}: {fact}") for name, fact in facts.items() if fact), "", part])


def _paragraphs(page: Document) -> Iterator[str]:
    last_page = None
    for block in page.blocks:
        if block.page and block.page != last_page:
            yield f"(p. {block.page})"
        last_page = block.page
        yield f"{'#' * max(block.level, 1)} {block.text}" if block.kind == "heading" else block.full_text


def whole_answer(answer: Answer) -> str:
    text = answer_text(answer)
    if (part := cut_to_tokens(text, _MAX_ANSWER_TOKENS)) != text:
        part += f"\n\nCut here. On the server, `opendeep resume {answer.run_id}` prints all of it."
    return f"{part}\n\n{outcome_line(answer)}"
