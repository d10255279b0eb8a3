"""A verdict rests on one window of a page, and that window is the quote."""

import json

import pytest

from tests.citations.conftest import check, passage, verdicts
from tests.models.conftest import model_of
from tests.support.model import ScriptedModel

pytestmark = pytest.mark.local_models

INVENTOR = passage(
    "Ivo Brenk was an inventor. Brenk's archive is kept in Osterby, where a museum bears his name. He moved to Varn in "
    "1884. He worked for a lamp maker. He held patents. Brenk was born in Smolik in 1856. His father was a priest.",
    "Ivo Brenk",
)
SETTINGS = {
    1: passage(
        "Sets the maximum number of concurrent connections. The default is 100 connections.",
        "Settings",
        headings=("max_clients (integer)",),
    ),
    2: passage(
        "Sets how many connections are kept free for administrators. The default is three connections.",
        "Settings",
        headings=("reserved_clients (integer)",),
    ),
}
COMPACT = passage(
    "Plain COMPACT marks dead space for re-use. It runs beside normal reading and writing. The space is not returned "
    "to the operating system. COMPACT FULL rewrites the entire table into a new file. This form is much slower and "
    "requires an exclusive lock.",
    "COMPACT",
)
WALL = "The wall is visible from the Moon."


def checked(text, source, question=""):
    """The one claim, and its quotes."""
    result = check(f"{text} [1]", {1: passage(source, "") if isinstance(source, str) else source}, question)
    [claim] = result.claims
    return claim, [citation.quote for citation in result.citations]


def test_distant_sentences_are_not_joined_and_the_one_that_contradicts_is_quoted():
    claim, quotes = checked("Brenk was born in Osterby.", INVENTOR)
    assert (claim.verdict, quotes) == ("unsupported", ["Brenk was born in Smolik in 1856."])


def test_each_part_of_a_sentence_may_have_a_window_of_its_own():
    assert checked("Brenk was born in Smolik, and his archive is kept in Osterby.", INVENTOR)[0].verdict == "supported"
    assert checked("Brenk was born in Smolik, and his archive is kept in Varn.", INVENTOR)[0].verdict == "unsupported"


@pytest.mark.parametrize(
    ("text", "source"),
    [
        ("The Herons beat the Otters.", "The Varn Otters defeated the Oster Herons 24–10 to earn their third title."),
        ("Oster holds 13 percent of the forest.", "Most of the forest is in Lind, then Varn with 13%, Oster with 10%."),
        ("COMPACT rewrites the whole table into a new file.", COMPACT),
        ("COMPACT requires an exclusive lock.", COMPACT),
        (
            "A sweep that prevents a wraparound is interrupted.",
            "If it prevents a wraparound, it is not interrupted.",
        ),
        ("The record low is 12 °C.", "The record low is –12 °C."),
        ("The bridge was opened by Gov. Smith in 1895.", "The bridge was opened by Gov. Pike in 1901."),
        ("The park covers over 300 acres.", "The park covers 230 acres."),
        ("The park covers less than 200 acres.", "The park covers 230 acres."),
        ("The bike costs $900.", "The bike costs ~~$900~~ $750."),
    ],
)
def test_a_fact_of_something_else_is_unsupported(text, source):
    assert checked(text, source)[0].verdict == "unsupported"


@pytest.mark.parametrize(
    ("text", "source"),
    [
        ("COMPACT FULL rewrites the whole table into a new file.", COMPACT),
        ("The record low is -12 °C.", "The record low is –12 °C."),
        ("A terminal cost nearly US$3,000.", "A terminal cost US$2,929."),
        ("The park covers over 200 acres.", "The park covers 230 acres."),
        ("The park covers fewer than 250 acres.", "The park covers 230 acres."),
        ("The bike costs $750.", "The bike costs ~~$900~~ $750."),
        ("The wall is 21,000 km long.", passage("It is 21,000 km long.", "Wall", headings=(f"Myth 3: {WALL}",))),
        ("Zeus ruled the sky.", passage("Zeus ruled the sky.", "Zeus", headings=("Mythology",))),
    ],
)
def test_the_true_sentence_beside_each_of_those_is_supported(text, source):
    assert checked(text, source)[0].verdict == "supported"


@pytest.mark.parametrize(
    ("text", "source"),
    [
        ("Varn has three schools.", "Varn is served by Oster Primary School, Varn High School and Hill Academy."),
        ("The park covers more than 100 acres.", "The park covers 230 acres."),
        ("The shop opens at 14:00.", "The shop opens at 2 pm."),
        ("Alpha is 1.5 km longer than Beta.", "Alpha is 2 km long. Beta is 500 m long."),
        ("The paper has 180 pages.", "The paper has 183 pages."),
        ("Masks slow the spread of COVID-19.", "Face coverings lowered SARS-CoV-2 transmission in the community."),
    ],
)
def test_a_count_a_loose_bound_or_another_name_is_not_rejected(text, source):
    assert checked(text, source)[0].verdict != "unsupported"
    assert checked("The paper has 120 pages.", "The paper has 183 pages.")[0].verdict == "unsupported"


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("max_clients defaults to 100 [1][2].", "supported"),
        ("max_clients defaults to three connections [1][2].", "unsupported"),
        ("The default of `max_clients` is 3 [2].", "unsupported"),
        ("`max_clients` limits concurrent connections [1]. It defaults to 100 [1][2].", "supported"),
        ("`max_clients` limits concurrent connections [1]. It defaults to three [1][2].", "unsupported"),
        ("## max_clients\nThe default is three connections [1][2].", "unsupported"),
    ],
)
def test_a_default_belongs_to_its_own_setting(text, verdict):
    assert verdicts(check(text, SETTINGS, ""))[-1] == verdict


def test_a_claim_is_looked_up_with_its_paragraphs_subject_and_the_judge_reads_that_window():
    manual = {
        1: passage("The fixed part of a page holds 50 rows of the index.", "Manual", headings=("Page layout",)),
        2: passage(
            "A clean-up starts once a fixed number of rows and a share of the table have changed. The default is 50.",
            "Manual",
            headings=("Clean-up threshold",),
        ),
    }
    text = "The clean-up threshold has a fixed part and a share [2]. The fixed part defaults to 50 rows [1][2]."
    ruling = {"claim": 2, "supported": True, "quotes": [1]}
    with ScriptedModel([json.dumps({"rulings": [ruling]})]) as server:
        result = check(text, manual, "", judge=model_of(server), own_quotes=True)
    shown = server.requests[0]["messages"][-1]["content"].partition("Claim 2")[2]
    assert "(This follows: The clean-up threshold has a fixed part and a share.)" in shown
    assert "The default is 50." in shown
    assert [citation.headings for citation in result.citations if citation.number in result.claims[1].citations] == [
        ("Clean-up threshold",)
    ]


@pytest.mark.parametrize(("name", "is_supported"), [("Jon Lind", True), ("Oren Pike", False)])
def test_a_copied_sentence_is_about_whoever_the_writers_pronoun_means(name, is_supported):
    source = passage("Oren Pike is a rower. The club is small. Jon Lind is a rower. He won the cup in 2009.", "")
    found = verdicts(check(f"{name} is a rower [1]. He won the cup in 2009 [1].", {1: source}, ""))
    assert (found[1] == "supported") == is_supported


def test_a_wrong_figure_is_shown_the_right_one():
    town = "The streets of the city are narrow. Trams run often. Parks are few. In the census it had 412,000 people."
    claim, [quote] = checked("The city has a population of 90,000.", passage(town, "Varn"))
    assert (claim.verdict, claim.reason) == ("unsupported", "the quote has 412,000, not 90,000")
    assert "412,000" in quote


@pytest.mark.parametrize(
    "source",
    [
        f"~~{WALL}~~ It is long.",
        passage(WALL, "Wall", headings=("Common myths",)),
        passage(WALL, "Ten myths about the wall"),
        passage("No. It is too narrow.", "Wall", headings=(WALL,)),
        passage(f"Claim|Verdict\n{WALL}|False\nIt is long.|True", "Fact check", kind="table"),
        f"~~{WALL}\nIt is old.~~ It is long.",
        f"Myth\n{WALL}\nFact\nIt is too narrow.",
        f"People often get these wrong:\n{WALL}",
        f"{WALL} False. It is too narrow.",
        f"{WALL} Nonsense!",
        f"{WALL} That claim has been debunked many times.",
        f"Claim: {WALL}\nRating: Pants on fire",
        "Is the wall visible from the Moon? No.",
        "Many believe that the wall is visible from the Moon.",
    ],
)
def test_what_a_page_strikes_out_or_disowns_is_not_confirmed(source):
    assert checked(WALL, source)[0].verdict != "supported"
    assert checked(WALL, f"{WALL} It is long.")[0].verdict == "supported"


@pytest.mark.parametrize(
    ("claim", "condition"),
    [
        ("The tool supports symbolic links", " only on Windows"),
        ("Files are encrypted at rest", ", but only on the Enterprise plan"),
        ("The drug is safe for adults", ", except during pregnancy"),
        ("Refunds are given", " if the item is returned within 14 days"),
    ],
)
def test_a_claim_that_drops_the_condition_of_its_quote_is_not_confirmed(claim, condition):
    dropped, kept = (checked(text, f"{claim}{condition}.")[0] for text in (f"{claim}.", f"{claim}{condition}."))
    assert (dropped.verdict, dropped.reason) == ("unchecked", "the quote says this only under a condition")
    assert (dropped.confidence < 0.5, kept.verdict) == (True, "supported")


@pytest.mark.parametrize(
    ("claim", "rest"),
    [("The tower was built in 1895", ", and only opened in 1901"), ("Brenn won a prize", " only once")],
)
def test_a_limit_on_something_else_leaves_a_claim_confirmed(claim, rest):
    assert checked(f"{claim}.", f"{claim}{rest}.")[0].verdict == "supported"


@pytest.mark.parametrize(
    ("question", "answer", "text", "verdict"),
    [
        ("What is the fee?", "$5", "The fee is $5 only for members.", "unchecked"),
        ("What is the fee for members?", "$5", "The fee is $5 only for members.", "supported"),
        ("Are files encrypted?", "Yes", "Files are encrypted, but only on the Enterprise plan.", "unchecked"),
        ("When was the tower built?", "1895", "The tower was built in 1895, and only opened in 1901.", "supported"),
    ],
)
def test_a_short_answer_is_confirmed_only_if_its_question_has_the_quotes_condition(question, answer, text, verdict):
    claim, _ = checked(answer, text, question)
    assert (claim.verdict, "under a condition" in claim.reason) == (verdict, verdict == "unchecked")


def test_an_infobox_has_no_header():
    box = passage("Born|10 July 1856\nDied|7 January 1943", "Ivo Brenk", kind="table", headerless=True)
    claim, quotes = checked("Brenk died on 7 January 1943.", box)
    assert (claim.verdict, quotes) == ("supported", ["Died|7 January 1943"])
    assert checked("Brenk was born on 7 January 1943.", box)[0].verdict == "unsupported"


def test_a_word_for_word_match_in_another_language_passes_the_same_gate():
    said = "Die Mauer ist vom Mond aus mit bloßem Auge zu sehen."
    assert checked(said, said)[0].verdict == "supported"
    assert checked(said, f"{said} Falsch.")[0].verdict == "unchecked"


@pytest.mark.parametrize(
    ("text", "lengths", "verdict"),
    [
        ("Alpha is the longest trail.", ("9 km", "2 km"), "computed"),
        ("Alpha is not the longest trail.", ("9 km", "2 km"), "unchecked"),
        ("Alpha is the longest trail in the world.", ("9 km", "2 km"), "unchecked"),
        ("Alpha is the longest trail.", ("900 m", "2 km"), "unsupported"),
        ("Alpha is the longest trail.", ("3 km", "2,000 m"), "computed"),
        ("Alpha is the longest trail.", ("9 km", "2–12 km"), "unchecked"),
        ("Alpha is the longest trail.", ("9 km", "2 days"), "unchecked"),
    ],
)
def test_a_table_settles_a_plain_ranking_of_figures_that_compare_and_nothing_more(text, lengths, verdict):
    table = passage("Trail|Length\nAlpha|{}\nBeta|{}".format(*lengths), "Trails", kind="table")
    assert checked(text, table)[0].verdict == verdict
