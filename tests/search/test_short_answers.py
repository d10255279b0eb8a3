"""With no language model, and with the real extractor."""

import json

import pytest

from opendeep import Answer
from opendeep.core.answers import SURE
from opendeep.text.answer_text import answer_text, answer_values, headline, outcome_line
from tests.support.needs import default_extractor, default_reranker
from tests.support.towers import FACT, QUESTION, page

MANUAL = """<html lang="en"><title>Connections</title><h1>Connections</h1><dl>
<dt>max_connections (integer)</dt>
<dd><p>Sets how many clients may be connected at once. The default is typically 100 connections.</p></dd>
<dt>reserved_connections (integer)</dt>
<dd><p>Sets how many slots are kept for administrators. The default value is three connections.
The value must be less than max_connections.</p></dd>
</dl></html>"""


@pytest.fixture
def ask(web):
    def ask(question, *pages, **options):
        routes = {f"/{n}": html for n, html in enumerate(pages)}
        return web(routes, **{"extractor": default_extractor(), **options})[1].ask(question)

    return ask


@pytest.mark.local_models
def test_the_answer_comes_first_with_its_confidence_and_its_own_quote(ask):
    answer = ask(QUESTION, page("Varnholt", f"The town has a market on Fridays. {FACT} Its bricks are red."))
    assert (answer.short, answer.stop_reason, answer.claims[0].verdict) == ("74 metres", "quoted", "supported")
    assert SURE <= answer.confidence < 1
    assert [citation.quote for citation in answer.citations] == [FACT]
    assert answer_text(answer).startswith("Answer: 74 metres (confidence ")
    assert json.loads(json.dumps(answer_values(answer)))["short"] == "74 metres"


@pytest.mark.local_models
def test_a_quote_has_the_sentence_that_its_pronoun_needs(ask):
    text = "Ida Brenn was an architect from Kolvik. She designed the Varnholt Tower in 1895."
    answer = ask("When did Ida Brenn design the Varnholt Tower?", page("Architects", text))
    assert (answer.short, answer.citations[0].quote) == ("1895", text)


@pytest.mark.local_models
def test_pages_that_disagree_lower_the_confidence_and_are_both_quoted(ask):
    first = page("Varnholt", FACT)
    agreed = ask(QUESTION, first, page("Guide", "With a height of 74 metres, the Varnholt Tower is very tall."))
    disputed = ask(QUESTION, first, page("Guide", FACT.replace("74", "91")))
    assert disputed.confidence < SURE <= agreed.confidence
    assert {citation.quote for citation in disputed.citations} == {FACT, FACT.replace("74", "91")}


@pytest.mark.local_models
def test_a_setting_gets_its_own_default_and_not_its_neighbours(ask):
    answer = ask("What is the default value of max_connections?", MANUAL)
    assert answer.short == "100 connections"
    assert "three" not in answer.text
    assert ask("What is the default value of reserved_connections?", MANUAL).short == "three connections"


@pytest.mark.local_models
@pytest.mark.parametrize("setting", ["max_turbo_workers", "max_connection"])
def test_a_setting_that_the_manual_lacks_is_not_found(ask, setting):
    answer = ask(f"What is the default value of {setting}?", MANUAL)
    assert (answer.stop_reason, answer.short, answer.claims) == ("not_found", None, ())
    assert setting in answer.text


@pytest.mark.local_models
@pytest.mark.parametrize(
    ("text", "question", "its_kind", "another"),
    [
        ("Everyone has 28 days of paid leave a year.", "How many days of {} leave are there?", "paid", "sick"),
        ("The weekly ticket costs 40 euros.", "How much does the {} ticket cost?", "weekly", "monthly"),
    ],
)
def test_a_fact_about_another_kind_of_the_thing_is_no_sure_answer(ask, text, question, its_kind, another):
    right, wrong = (ask(question.format(kind), page("Staff handbook", text)) for kind in (its_kind, another))
    assert (wrong.confidence or 0) < SURE <= right.confidence
    assert "supported" not in outcome_line(wrong)


@pytest.mark.local_models
@pytest.mark.parametrize("entry", ["{year} – {name}", "{name} ({year})"])
def test_a_list_that_runs_on_gives_one_name_and_is_sure_only_of_the_years_own(ask, entry):
    winners = {1971: "Ida Brenn", 1970: "Rolf Sund", 1969: "Edda Hays", 1968: "Fred Tell"}
    entries = " ".join(entry.format(year=year, name=name) for year, name in winners.items())
    listed = page("Varn", f"Winners of the Varn Prize: {entries}")
    answers = {year: ask(f"Who won the Varn Prize in {year}?", listed) for year in winners}
    assert [answers[year].short for year in (1971, 1968)] == ["Ida Brenn", "Fred Tell"]
    for year, answer in answers.items():
        assert answer.short in winners.values()
        assert answer.short == winners[year] or answer.confidence <= 0.5


@pytest.mark.local_models
def test_evidence_that_lacks_the_end_of_the_question_gives_no_sure_answer(ask):
    text = page("Ida Brenn", "Ida Brenn designed the Varnholt Tower in 1895.")
    asked = "In which year did Ida Brenn, who designed the Varnholt Tower, move abroad?"
    assert (ask(asked, text).confidence or 0) < 0.5


@pytest.mark.local_models
def test_another_towers_height_is_no_answer(ask):
    answer = ask("How tall is the Kaldera Tower?", page("Varnholt", FACT))
    assert (answer.short, answer.confidence) == (None, None)


@pytest.mark.local_models
def test_a_guess_from_evidence_that_the_reranker_rejects_is_not_given(ask):
    answer = ask("What is the default speed of the turbo fan?", MANUAL, reranker=default_reranker())
    assert answer.short is None
    assert answer.text.startswith("The evidence is poor")


@pytest.mark.local_models
def test_a_struck_out_price_is_neither_the_answer_nor_a_claim(ask):
    answer = ask("How much does the Kaldera lamp cost?", page("Shop", "The Kaldera lamp costs <del>$900</del> $750."))
    assert answer.short == "$750"
    assert [(claim.text, claim.verdict) for claim in answer.claims] == [("The Kaldera lamp costs $750.", "supported")]


@pytest.mark.local_models
@pytest.mark.parametrize(
    "html",
    [
        f"<title>Varnholt</title><h2>Common myths</h2><p>{FACT}</p>",
        page("Varnholt", f"{FACT} False."),
        page("Varnholt", f"{FACT[:-1]}, and it was built of red brick to store the water of the town.", "False."),
        page("Varnholt", f"<del>{FACT}</del>"),
    ],
)
@pytest.mark.parametrize("options", [{}, {"extractor": "none"}])
def test_what_the_page_disowns_is_neither_the_answer_nor_supported(ask, html, options):
    answer = ask(QUESTION, html, **options)
    assert answer.short is None
    assert not [claim for claim in answer.claims if claim.verdict == "supported" and "74" in claim.text]


def test_a_verdict_of_false_stays_with_its_sentence_when_a_page_is_cut_to_its_best_passages(web):
    myth = (
        "People say that the Varnholt Tower is {} metres tall, and tell every guest so who comes to see the old town."
    )
    myths = [myth.format(metres) for metres in range(70, 99)]
    _, deep = web({"/a": page("Varnholt", *(line for myth in myths for line in (myth, "That is false.")))})
    passages = deep.search(QUESTION, max_tokens=300).passages
    assert passages
    assert all(passage.text.endswith("That is false.") for passage in passages)


@pytest.mark.local_models
@pytest.mark.parametrize(
    "question",
    [
        "Is the Varnholt Tower taller than the Ostrella Tower?",
        "Which is taller, the Varnholt Tower or the Ostrella Tower?",
        "Who is the father of the architect of the Varnholt Tower?",
    ],
)
def test_a_question_of_several_steps_gets_no_sure_answer_and_the_advice_to_name_a_model(ask, question):
    tower = page("Varnholt Tower", f"{FACT} The architect of the Varnholt Tower was Ida Brenn.")
    answer = ask(question, tower, page("Ida Brenn", "Ida Brenn was a daughter of the printer Olaf Sund."))
    assert (answer.confidence or 0) < SURE
    assert "several steps" in answer.notes[-1]


@pytest.mark.local_models
def test_an_extractor_that_cannot_be_had_leaves_the_quotes_and_a_note(ask, tmp_path):
    (tmp_path / "empty").mkdir()
    answer = ask(QUESTION, page("Varnholt", FACT), extractor=str(tmp_path / "empty"), models_dir=tmp_path / "models")
    assert (answer.short, answer.confidence, answer.citations[0].quote) == (None, None, FACT)
    assert "answer extractor is missing" in answer.notes[0]


@pytest.mark.parametrize(
    ("short", "confidence", "line"),
    [
        ("1774", 0.8, "Answer: 1774 (confidence 80%)"),
        ("1774", 0.799, "Uncertain answer: 1774 (confidence 79%)"),
        ("17\n74", None, "Answer: 17 74"),
        (None, 1.0, "Confidence: 99%"),
        (None, None, ""),
    ],
)
def test_the_headline_looks_no_surer_than_the_answer_is(short, confidence, line):
    assert headline(Answer(question="", text="", stop_reason="answered", short=short, confidence=confidence)) == line
