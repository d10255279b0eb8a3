"""A report as one HTML file, which runs no script and loads nothing."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from opendeep.core.answers import Report
from opendeep.research.export.document import document_of


def render(report: Report) -> bytes:
    loader = FileSystemLoader(Path(__file__).parent)
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return environment.get_template("report.html").render(paper=document_of(report)).encode()
