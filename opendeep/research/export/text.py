"""A report in its two text forms, Markdown and HTML."""

from collections.abc import Iterator
from pathlib import Path
from textwrap import indent

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from opendeep.core.code import fenced
from opendeep.research.export.document import CitedPage, ReportDocument
from opendeep.research.markdown import escaped, to_markdown


def render_markdown(paper: ReportDocument) -> bytes:
    parts = [f"# {escaped(paper.title)}", paper.date, to_markdown(paper.blocks)]
    if paper.sources:
        parts += [f"## {escaped(paper.sources_heading)}", *("\n".join(_lines(source)) for source in paper.sources)]
    for appendix in paper.appendices:
        parts += [f"## {escaped(appendix.heading)}", "\n".join(f"- {escaped(line)}" for line in appendix.lines)]
    return ("\n\n".join([*parts, "---", escaped(paper.footer)]) + "\n").encode()


def _lines(source: CitedPage) -> Iterator[str]:
    address = f"<{source.link}>" if source.link else escaped(source.address)
    yield f"**{escaped(source.title)}** {address}" + (f" ({escaped(source.date)})" if source.date else "")
    yield ""
    for quote in source.quotes:
        number = rf"\[{quote.number}\]"
        yield f"- {f'[{number}]({quote.link})' if quote.link else number} {escaped(quote.text)}"
        if quote.code:
            yield indent(fenced(quote.code), "  ")


def render_html(paper: ReportDocument) -> bytes:
    """One file, which runs no script and loads nothing."""
    loader = FileSystemLoader(Path(__file__).parent)
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return environment.get_template("report.html").render(paper=paper).encode()
