"""All that a saved report shows, whatever its form."""

import re
from dataclasses import dataclass
from urllib.parse import quote as percent_encode

from opendeep.core.answer_text import remarks, usage_text
from opendeep.core.answers import Citation, Report
from opendeep.core.documents import CELL_SEPARATOR
from opendeep.core.evidence import OCR_LABEL
from opendeep.core.text import one_line, printable
from opendeep.core.urls import is_file_url, is_web_url
from opendeep.research import markdown
from opendeep.research.text import Labels

_RIGHT_TO_LEFT = ("ar", "fa", "he", "ur")
_NO_CHARACTER = re.compile("[\ufffe\uffff]")  # XML cannot hold them


@dataclass(frozen=True, kw_only=True, slots=True)
class Quote:
    number: int
    text: str
    link: str  # "" unless it leads to the web
    title: str
    code: str = ""  # quoted code, which follows `text` as a block


@dataclass(frozen=True, kw_only=True, slots=True)
class CitedPage:
    title: str
    address: str
    link: str
    date: str
    quotes: list[Quote]


@dataclass(frozen=True, kw_only=True, slots=True)
class Appendix:
    heading: str
    lines: list[str]


@dataclass(frozen=True, kw_only=True, slots=True)
class ReportDocument:
    title: str
    date: str
    language: str
    right_to_left: bool
    blocks: list[markdown.MarkdownBlock]  # without the title
    sources_heading: str
    sources: list[CitedPage]
    quotes: dict[str, Quote]  # by number
    appendices: list[Appendix]
    footer: str


def document_of(report: Report) -> ReportDocument:
    words = Labels(report.language)
    blocks = markdown.parse(_NO_CHARACTER.sub("", printable(report.text)))
    by_page: dict[str, list[Citation]] = {}
    for citation in report.citations:
        by_page.setdefault(citation.url, []).append(citation)
    sources = [_source(citations) for citations in by_page.values()]
    doubts = [f"“{claim.text}” ({claim.reason})" for claim in report.claims if claim.verdict == "unsupported"]
    appendices = {"doubts": doubts, "notes": remarks(report, note_label="")}
    return ReportDocument(
        title=_plain(report.title),
        date=report.date,
        language=report.language,
        right_to_left=report.language in _RIGHT_TO_LEFT,
        blocks=[block for block in blocks if (block.kind, block.level) != ("heading", 1)],
        sources_heading=words("sources"),
        sources=sources,
        quotes={str(quote.number): quote for source in sources for quote in source.quotes},
        appendices=[
            Appendix(heading=words(name), lines=list(dict.fromkeys(map(_plain, lines))))
            for name, lines in appendices.items()
            if lines
        ],
        footer=" · ".join(filter(None, (f"opendeep {report.run_id}", usage_text(report.usage)))),
    )


def _source(citations: list[Citation]) -> CitedPage:
    first = citations[0]
    title = _plain(first.title) or _plain(first.url)
    quotes = [
        Quote(number=cited.number, text=quoted(cited), link=web_link(cited.link), title=title, code=quoted_code(cited))
        for cited in citations
    ]
    return CitedPage(
        title=title, address=_plain(first.url), link=web_link(first.url), date=_plain(first.date or ""), quotes=quotes
    )


def quoted(citation: Citation) -> str:
    """On one line, with a table's rows and cells still told apart. Of code, only its place."""
    lines = (line.replace(CELL_SEPARATOR, " | ") for line in citation.quote.splitlines())
    within = " > ".join(citation.headings[-2:]) if is_file_url(citation.url) else ""
    page, ocr = citation.page and f"p. {citation.page}", citation.ocr and OCR_LABEL
    place = ", ".join(part for part in (page, within, ocr) if part)
    return _plain(("" if citation.code else f"“{' / '.join(lines)}”") + (f" ({place})" if place else ""))


def quoted_code(citation: Citation) -> str:
    return _NO_CHARACTER.sub("", printable(citation.quote)) if citation.code else ""


def web_link(url: str) -> str:
    """Any other scheme could run a script or open a program."""
    return percent_encode(url, safe="%/:?#@!$&+,;=~[]", errors="replace") if is_web_url(url) else ""


def _plain(text: str) -> str:
    return one_line(_NO_CHARACTER.sub("", text))
