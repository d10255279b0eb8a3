"""A page's tables, whole, for code to compute on."""

from dataclasses import dataclass, replace

from opendeep.core.documents import Block, Document
from opendeep.core.evidence import Passage


@dataclass(frozen=True, kw_only=True, slots=True)
class PageTables:
    blocks: tuple[Block, ...] = ()
    passages: tuple[Passage, ...] = ()  # one for each block, to cite it by
    failure: str = ""


def page_tables(document: Document) -> PageTables:
    blocks, passages = [], []
    heading, start = "", 0
    for block in document.blocks:
        end = start + len(block.full_text)
        if block.kind == "heading":
            heading = block.text
        elif block.kind == "table":
            blocks.append(block)
            passages.append(
                Passage(
                    url=document.url,
                    title=document.title,
                    text=replace(block, text="").full_text,
                    kind="table",
                    headings=tuple(filter(None, (heading, block.text))),
                    start=start,
                    end=end,
                    page=block.page,
                    date=document.date,
                )
            )
        start = end + 2
    if document.cut and blocks:  # a sum over part of the rows must not pass for the total
        blocks[-1] = replace(blocks[-1], text=f"{blocks[-1].text} ({document.cut})".lstrip())
    return PageTables(blocks=tuple(blocks), passages=tuple(passages))
