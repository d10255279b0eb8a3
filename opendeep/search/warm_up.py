"""What a new worker loads before it takes a page, so that no page waits for that."""


def warm_up() -> None:
    from opendeep.ranking.lexical import lexical_scores
    from opendeep.ranking.pages import prepare
    from opendeep.ranking.quality import QualityFilter
    from opendeep.ranking.terms import Terms
    from opendeep.reading.formats.html import HTML
    from opendeep.reading.parsing import parse_download

    document, _ = parse_download(HTML, b"<p>" + b"A sentence to split. " * 20, "text/html", "", None)
    terms = Terms("sentence", "en")
    lexical_scores("sentence", terms, [prepare(document, terms, QualityFilter())], 100)
