"""Gives each claim a quote of its own. A report cites one passage many times, and a shared quote would be all of it."""

from collections.abc import Iterable
from dataclasses import replace

from opendeep.citations.check import CheckedText
from opendeep.citations.facts import Facts
from opendeep.citations.links import cite
from opendeep.citations.marks import replace_marks, without_marks
from opendeep.citations.quotes import NumberedPassage, choose
from opendeep.citations.statements import Statement, statements
from opendeep.citations.tokens import tokenize
from opendeep.core.answers import Citation
from opendeep.core.evidence import Passage


def with_own_quotes(checked: CheckedText, passages: Iterable[Passage], question: str) -> CheckedText:
    """Renumbers citations so that each number has one quote. Sentences are chosen in the same way as in the check."""
    by_id, asked = {passage.id: passage for passage in passages}, Facts(tokenize(question))
    sources = {cited.number: NumberedPassage(cited.number, by_id[cited.passage_id]) for cited in checked.citations}
    said = list(statements(checked.text, sources, asked))
    if [(s.text, set(s.cited)) for s in said] != [(claim.text, set(claim.citations)) for claim in checked.claims]:
        return checked  # the new marks moved a sentence boundary; keep the shared quotes, which are only longer
    citations: dict[tuple[str, str], Citation] = {}

    def renumbered(statement: Statement) -> dict[int, int]:
        claim, own = tokenize(statement.text), [sources[number] for number in statement.cited]
        chosen, numbers = choose(claim, asked, own), {}
        for source in own:
            is_chosen = any(sentence.source is source for sentence in chosen)
            quote = source.quote(chosen if is_chosen else choose(claim, asked, [source])[:1])
            citation = cite(len(citations) + 1, source.passage, quote)
            numbers[source.number] = citations.setdefault((source.passage.id, quote), citation).number
        return numbers

    text, position, claims = "", 0, []
    for statement, claim in zip(said, checked.claims, strict=True):
        (start, end), numbers = statement.span, renumbered(statement)
        text += without_marks(checked.text[position:start]) + _with_numbers(checked.text[start:end], numbers)
        claims.append(replace(claim, citations=tuple(sorted(numbers.values()))))
        position = end
    text += without_marks(checked.text[position:])
    return replace(checked, text=text, citations=tuple(citations.values()), claims=tuple(claims))


def _with_numbers(sentence: str, numbers: dict[int, int]) -> str:
    return replace_marks(
        sentence, lambda old: "".join(f"[{numbers[number]}]" for number in old if number in numbers), numbers
    )
