"""A report as a Word document. Each citation leads to its quote, and shows it when pointed at."""

import io
from collections.abc import Sequence

import docx
from docx.document import Document
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Inches, Pt, RGBColor
from docx.text.paragraph import Paragraph

from opendeep.research.export.document import CitedPage, ReportDocument
from opendeep.research.markdown import MarkdownBlock, MarkdownSpan

_ACCENT, _QUIET, _DOUBT = RGBColor(0x0F, 0x76, 0x6E), RGBColor(0x5B, 0x67, 0x78), RGBColor(0xB9, 0x1C, 0x1C)
_SMALL = Pt(9.5)
_MAX_PROPERTY = 255  # characters, also of a tooltip
_EAST_ASIAN = {"ja": ("ja-JP", "Yu Gothic"), "ko": ("ko-KR", "Malgun Gothic")}
_CHINESE = ("zh-CN", "Microsoft YaHei")


def render(paper: ReportDocument) -> bytes:
    document = docx.Document()
    _prepare(document, paper)
    document.add_heading(paper.title, 0)
    document.add_paragraph().add_run(paper.date).font.color.rgb = _QUIET
    for block in paper.blocks:
        _add_block(document, block, paper)
    if paper.sources:
        document.add_heading(paper.sources_heading, 1)
    for source in paper.sources:
        _add_source(document, source)
    for appendix in paper.appendices:
        document.add_heading(appendix.heading, 1)
        for line in appendix.lines:
            document.add_paragraph(style="List Bullet").add_run(line).font.size = _SMALL
    footer = document.sections[0].footer.paragraphs[0].add_run(paper.footer).font
    footer.size, footer.color.rgb = Pt(8), _QUIET
    document.save(content := io.BytesIO())
    return content.getvalue()


def _prepare(document: Document, paper: ReportDocument) -> None:
    """Word picks the font for Han characters by a language and a font of their own."""
    properties = document.core_properties
    properties.title, properties.author, properties.comments = paper.title[:_MAX_PROPERTY], "opendeep", ""
    locale, font = _EAST_ASIAN.get(paper.language, _CHINESE)
    styles = document.styles.element
    for fonts in styles.iter(qn("w:rFonts")):
        fonts.attrib.pop(qn("w:eastAsiaTheme"), None)
        fonts.set(qn("w:eastAsia"), font)
    for language in styles.iter(qn("w:lang")):
        language.set(qn("w:eastAsia"), locale)
        if paper.language not in ("zh", *_EAST_ASIAN):
            language.set(qn("w:bidi" if paper.right_to_left else "w:val"), paper.language)
    if paper.right_to_left:
        document.styles["Normal"].element.get_or_add_pPr().append(OxmlElement("w:bidi"))


def _add_block(document: Document, block: MarkdownBlock, paper: ReportDocument) -> None:
    if block.kind == "table":
        table = document.add_table(len(block.rows), len(block.rows[0]), style="Light List Accent 1")
        for row, cells in zip(table.rows, block.rows, strict=True):
            for cell, spans in zip(row.cells, cells, strict=True):
                _add_spans(cell.paragraphs[0], spans, paper)
        document.add_paragraph()
        return
    if block.kind == "heading":
        paragraph = document.add_heading("", block.level - 1)
    elif block.kind == "item" and not block.number:
        paragraph = document.add_paragraph(style=f"List Bullet {block.level}".removesuffix(" 1"))
    else:  # Word's own numbering would run on from one list to the next
        paragraph = document.add_paragraph(f"{block.number}. " if block.number else "")
        paragraph.paragraph_format.left_indent = Inches(0.25 * block.level)
    _add_spans(paragraph, block.spans, paper)


def _add_spans(paragraph: Paragraph, spans: Sequence[MarkdownSpan], paper: ReportDocument) -> None:
    for span in spans:
        if span.kind == "citation" and (quote := paper.quotes.get(span.text)):
            target = {"w:anchor": f"quote{quote.number}", "w:tooltip": (quote.code or quote.text)[:_MAX_PROPERTY]}
            _add_link(paragraph, f"[{span.text}]", target)
            continue
        font = paragraph.add_run(f"[{span.text}]" if span.kind == "citation" else span.text).font
        font.bold, font.italic = span.bold or span.kind == "unsupported" or None, span.italic or None
        if span.kind == "unsupported":
            font.color.rgb = _DOUBT
        elif span.kind == "code":
            font.name = "Consolas"


def _add_source(document: Document, source: CitedPage) -> None:
    paragraph = document.add_paragraph()
    paragraph.paragraph_format.keep_with_next = True
    paragraph.paragraph_format.space_before, paragraph.paragraph_format.space_after = Pt(8), Pt(2)
    title = paragraph.add_run(f"{source.title}\n").font
    title.bold, title.size = True, _SMALL
    _add_web_link(paragraph, source.address, source.link)
    paragraph.add_run(source.date and f" · {source.date}").font.size = _SMALL
    for quote in source.quotes:
        paragraph = document.add_paragraph()
        paragraph.paragraph_format.left_indent, paragraph.paragraph_format.space_after = Inches(0.25), Pt(2)
        mark = {qn("w:id"): str(quote.number)}
        xml = paragraph.paragraph_format.element
        xml.append(OxmlElement("w:bookmarkStart", mark | {qn("w:name"): f"quote{quote.number}"}))
        xml.append(OxmlElement("w:bookmarkEnd", mark))
        _add_web_link(paragraph, f"[{quote.number}]", quote.link)
        paragraph.add_run(f" {quote.text}").font.size = _SMALL
        if quote.code:
            font = paragraph.add_run(f"\n{quote.code}").font
            font.name, font.size = "Consolas", _SMALL


def _add_web_link(paragraph: Paragraph, text: str, link: str) -> None:
    if link:
        _add_link(paragraph, text, {"r:id": paragraph.part.relate_to(link, RELATIONSHIP_TYPE.HYPERLINK, True)})
    else:
        paragraph.add_run(text).font.size = _SMALL


def _add_link(paragraph: Paragraph, text: str, target: dict[str, str]) -> None:
    """python-docx reads links but cannot write them."""
    run = paragraph.add_run(text)
    run.font.size, run.font.color.rgb = _SMALL, _ACCENT
    link = OxmlElement("w:hyperlink", {qn(name): value for name, value in target.items()})
    paragraph.paragraph_format.element.append(link)
    link.append(run.element)
