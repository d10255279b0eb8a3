"""A short answer is confirmed only if its windows lead from the question to it."""

import json

import pytest

from opendeep.citations.rules.arithmetic import Computation
from opendeep.citations.values import check_values, values_of
from opendeep.core.schemas import Schema
from opendeep.runtime import bridge
from opendeep.runtime.run import Run
from tests.citations.conftest import check, checker, passage, verdicts
from tests.models.conftest import model_of
from tests.support.model import ScriptedModel

pytestmark = pytest.mark.local_models


def pages(**texts):
    titled = ((name.replace("_", " "), text) for name, text in texts.items())
    return {n: passage(text, title, f"https://example.org/{n}") for n, (title, text) in enumerate(titled, 1)}


CLOCK = "When was the clock of the city where Jan Pelc died installed?"
PRAGUE = "Prague is a capital. Its astronomical clock was installed in 1410."
PAINTER = pages(Jan_Pelc="Jan Pelc was a painter. He died in Prague in 1602.", Prague=PRAGUE)
TOWERS = pages(
    Oster_Tower="The Oster Tower was finished in 1960. It has 28 floors and is 52 m tall.",
    Varn_Tower="The Varn Tower was finished in 1990. It lies at 32 degrees north and is 74 m tall.",
)


def test_a_name_from_an_unrelated_page_is_not_confirmed():
    sources = pages(Queen_Ilsa="Queen Ilsa was the wife of King Oren.", Wang_Bo="Wang Bo was a poet's father-in-law.")
    [claim] = check("Wang Bo [1][2]", sources, "Who is the father-in-law of Queen Ilsa?").claims
    assert (claim.verdict != "supported", claim.confidence < 0.5) == (True, True)
    assert verdicts(check("King Oren [1]", sources, "Whose wife was Queen Ilsa?")) == ["supported"]


def test_an_answer_stands_or_falls_with_its_steps():
    text = "1410. Pelc died in {} [1], and its clock dates to 1410 [2]."
    assert verdicts(check(text.format("Prague"), PAINTER, CLOCK)) == ["supported", "supported"]
    assert verdicts(check(text.format("Vienna"), PAINTER, CLOCK)) == ["unchecked", "unsupported"]


def test_a_last_step_that_nothing_leads_to_confirms_no_answer():
    sources = pages(Jan_Pelc="Jan Pelc was a painter. He died in Vienna in 1602.", Prague=PRAGUE)
    answer, step = verdicts(check("1410. The clock of Prague dates to 1410 [2].", sources, CLOCK))
    assert (answer != "supported", step) == (True, "supported")


def test_the_judge_gets_a_short_answer_with_its_steps_and_all_their_quotes():
    with ScriptedModel([json.dumps({"rulings": []})]) as server:
        check("1410. Pelc died in Prague [1], and its clock dates to 1410 [2].", PAINTER, CLOCK, judge=model_of(server))
    shown = server.requests[0]["messages"][-1]["content"].partition("Claim 2")[0]
    assert "The writer's steps: Pelc died in Prague, and its clock dates to 1410." in shown
    assert ["He died in Prague" in shown, "installed in 1410" in shown] == [True, True]


@pytest.mark.parametrize(("answer", "verdict"), [("Oster Tower", "computed"), ("Varn Tower", "unsupported")])
def test_code_compares_the_dates_of_two_alternatives(answer, verdict):
    [claim] = check(f"{answer} [1][2]", TOWERS, "Which was finished first, the Oster Tower or the Varn Tower?").claims
    assert (claim.verdict, claim.reason) == (verdict, "1960 is before 1990")


def test_a_comparison_that_code_cannot_make_is_not_guessed():
    [claim] = check("Oster Tower [1][2]", TOWERS, "Which is taller, the Oster Tower or the Varn Tower?").claims
    assert (claim.verdict, claim.reason) == ("unchecked", "the two could not be compared")


def test_the_operation_is_the_one_on_the_claims_own_figures():
    program = [Computation("30", "max(years) - min(years)", "difference", ("1960", "1990"))]
    text = "Thirty years separate the Oster Tower ({}) from the Varn Tower ({}) [1][2]."
    [claim] = check(text.format(1960, 1990), TOWERS, "", computed=program).claims
    assert (claim.verdict, claim.reason) == ("computed", "1990 − 1960 = 30")
    assert verdicts(check(text.format(1990, 1960), TOWERS, "", computed=program)) == ["unchecked"]


def test_no_sum_is_searched_for():
    [claim] = check("On average the two towers have 30 floors [1][2].", TOWERS, "").claims  # (28 + 32) ÷ 2
    assert (claim.verdict, claim.reason) == ("unsupported", "the quote does not have 30")


@pytest.mark.parametrize(
    ("data", "confirmed"),
    [({"height_ft": 74, "floors": 74}, [False, False]), ({"height_m": 74, "height_ft": 243}, [True, True])],
)
def test_a_typed_value_has_the_meaning_and_the_unit_of_its_name(data, confirmed):
    values = values_of(data, Schema.of({"type": "object"}), {(): [1]})
    source = pages(Varn_Tower="The Varn Tower is 74 metres tall.")
    found = bridge.wait(check_values(checker(), Run(), "Describe the Varn Tower.", values, source))
    assert [claim.verdict == "supported" for claim in found.claims] == confirmed


@pytest.mark.parametrize(("answer", "verdict"), [("Bergen", "supported"), ("Oslo", "unchecked")])
def test_the_page_that_answers_must_be_about_whoever_has_the_role(answer, verdict):
    person = "Tom Hale" if answer == "Oslo" else "Eva Ross"
    film = "Red Sky is a film directed by Eva Ross and starring Tom Hale."
    sources = pages(Red_Sky=film, **{person: f"{person}, born in {answer}, is an actor and director."})
    assert verdicts(check(f"{answer} [1][2]", sources, "Where was the director of Red Sky born?")) == [verdict]


@pytest.mark.parametrize("asked", ["Who died younger", "Who won a prize first", "Who was the first to die"])
def test_dates_of_birth_settle_no_other_comparison(asked):
    lives = pages(Anna_Berg="Anna Berg (1900–1990) was a chemist.", Carl_Moen="Carl Moen (1920–1950) was a chemist.")
    assert verdicts(check("Anna Berg [1][2]", lives, f"{asked}, Anna Berg or Carl Moen?")) == ["unchecked"]
    assert verdicts(check("Anna Berg [1][2]", lives, "Who was born first, Anna Berg or Carl Moen?")) == ["computed"]


@pytest.mark.parametrize(("share", "is_computed"), [(25, True), (20, False), (80, False)])
def test_a_change_is_measured_against_where_it_began(share, is_computed):
    source = pages(Revenue="Revenue rose from 80 million in 2020 to 100 million in 2021.")
    found = verdicts(check(f"Revenue rose {share}% from 80 million to 100 million [1].", source, ""))
    assert (found == ["computed"], "supported" in found) == (is_computed, False)


def test_a_right_sum_confirms_nothing_else_in_its_sentence():
    source = pages(Stores="Alpha has 30 stores. Beta has 20 stores.")
    text = "Alpha has 30 stores and Beta has 20 stores, {} [1]."
    assert verdicts(check(text.format("50 stores in total"), source, "")) == ["computed"]
    assert verdicts(check(text.format("and all 50 in total were closed"), source, "")) == ["unchecked"]


def test_a_count_of_what_a_page_lists_is_not_rejected():
    source = pages(Anna_Berg="Anna Berg's children were Tom, Eva and Max.")
    assert verdicts(check("3 [1]", source, "How many children did Anna Berg have?")) == ["unchecked"]
    assert verdicts(check("Tom, Eva and Max [1]", source, "Who were Anna Berg's children?")) == ["supported"]


def test_a_yes_about_two_people_is_not_confirmed_by_the_page_of_one():
    sources = pages(
        Ivo_Brenn="Ivo Brenn was an American cinematographer.",
        Lena_Osk="Lena Osk is a cinematographer who works in Hollywood.",
    )
    asked = "Are Ivo Brenn and Lena Osk American cinematographers?"
    assert verdicts(check("Yes [1][2]", sources, asked)) == ["unchecked"]


def test_a_name_is_no_answer_to_how_many():
    sources = pages(Ivo_Brenn="Ivo Brenn has worked with the band Iron Gate. He has won no prizes.")
    assert verdicts(check("Iron Gate [1]", sources, "How many bands has Ivo Brenn worked with?")) == ["unsupported"]
    assert verdicts(check("None [1]", sources, "How many prizes has Ivo Brenn won?")) != ["unsupported"]
