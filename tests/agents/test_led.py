"""A small model is led through a question. It is scripted here, so these tests show the lead and no accuracy."""

import json

import pytest

from opendeep.agents.led.operations import Operand, worked_out
from opendeep.agents.led.plans import read_plan
from opendeep.agents.led.reading import Attempt
from opendeep.agents.led.routes import Route, elected
from opendeep.citations.checked_text import Draft
from opendeep.citations.results import ClaimResult
from opendeep.core.answers import SURE, Answer
from opendeep.core.errors import ModelError
from opendeep.core.usage import Budget
from tests.agents.harness import QUESTION, ask, ask_server, purpose
from tests.support.model import ScriptedModel, completion, error_reply
from tests.support.web import searxng_reply

pytestmark = pytest.mark.local_models
TWO_STEPS = "In which town was the architect of the Varn lighthouse born?"
PLAN = "1. Who is the architect of the Varn lighthouse?\n2. In which town was #1 born?"
WHOSE = "Which lighthouse has the architect who was born first, Varn or Skerrow?"
ARCHITECTS = "1. Who is the architect of Varn?\n2. Who is the architect of Skerrow?\n"
BIRTHS = "1. When was Ilse Marrow born?\n2. When was Tomas Quill born?\nPick the earlier"


@pytest.fixture
def web(web):
    web.add("varn", "Varn lighthouse", "<p>The Varn lighthouse is 74 metres tall. Its architect was Ilse Marrow.</p>")
    web.add("skerrow", "Skerrow lighthouse", "<p>Skerrow is 52 metres tall. Its architect was Tomas Quill.</p>")
    web.add("marrow", "Ilse Marrow", "<p>Ilse Marrow was born on 3 May 1851 in the town of Kaldera.</p>")
    web.add("quill", "Tomas Quill", "<p>Tomas Quill was born on 12 December 1849 in the town of Brenn.</p>")
    return web


def model(plans=(), readings=(), **others):
    """Replies with the first plan or reading whose key stands in the question that it is asked."""

    def reply(request):
        name, asked = purpose(request), request["messages"][-1]["content"].rpartition("Question:")[2]
        known = {"plan": dict(plans), "read": dict(readings)}.get(name)
        if known is None:
            return others[name]
        return next((said for key, said in known.items() if key in asked), "NOT_FOUND")

    return reply


def led(web, script, question=QUESTION, **options):
    return ask(web, script, question, model="openai/tiny-3b", **options)


def test_a_plain_question_costs_one_search_and_one_short_call(web, agent):
    asked = led(web, model(readings={"How tall": "74 metres"}), agent=agent)
    assert (asked.answer.text, asked.answer.short, asked.verdicts) == ("74 metres [1]", "74 metres", ["supported"])
    assert (asked.answer.confidence >= SURE, web.queries, len(asked.requests)) == (True, [QUESTION], 1)
    assert asked.usage.tokens < 400


def test_each_step_has_a_search_and_is_a_claim_of_its_own(web, agent):
    answer = led(web, model({"In which town": PLAN}), TWO_STEPS, agent=agent).answer
    assert web.queries[1:] == ["Who is the architect of the Varn lighthouse?", "In which town was Ilse Marrow born?"]
    assert (answer.short, answer.confidence >= SURE) == ("Kaldera", True)
    steps = [(claim.text, claim.verdict, answer.citations[claim.citations[0] - 1].title) for claim in answer.claims[1:]]
    assert steps == [
        ("Who is the architect of the Varn lighthouse? Ilse Marrow", "supported", "Varn lighthouse"),
        ("In which town was Ilse Marrow born? Kaldera", "supported", "Ilse Marrow"),
    ]


def test_without_the_extractor_the_model_answers_each_step(web):
    readings = {"Who is the architect": "Ilse Marrow", "was Ilse Marrow born": "Kaldera"}
    asked = led(web, model({"In which town": PLAN}, readings), TWO_STEPS, extractor="none")
    assert (asked.answer.short, asked.verdicts[1:]) == ("Kaldera", ["supported", "supported"])


@pytest.mark.parametrize(
    "plans",
    [
        {"Which lighthouse": f"{ARCHITECTS}3. When was #1 born?\n4. When was #2 born?\nPick the later"},
        {"Which lighthouse": f"{ARCHITECTS}Pick the architect who was born first", "Ilse Marrow or Tomas": BIRTHS},
        {
            "First find each architect": f"{ARCHITECTS}3. When was #1 born?\n4. When was #2 born?\nPick the earlier",
            "Which lighthouse": "1. When was Varn built?\n2. When was Skerrow built?\nPick the earlier",
        },
        {
            "Which lighthouse": "1. When was the architect of Varn born?\n2. When was the architect of Skerrow born?\nPick the earlier",  # noqa: E501
            "of Varn": "1. Who is the architect of Varn?\n2. When was #1 born?",
            "of Skerrow": "1. Who is the architect of Skerrow?\n2. When was #1 born?",
        },
    ],
    ids=["wrong direction", "stops short", "leaves out a link", "hides a step"],
)
def test_code_compares_and_a_faulty_plan_is_mended(web, plans):
    answer = led(web, model(plans), WHOSE).answer
    assert (answer.short, answer.claims[0].verdict) == ("Skerrow", "computed")
    assert answer.claims[0].reason == "12 December 1849 is before 3 May 1851"


def test_a_step_that_finds_nothing_is_searched_by_its_subject_alone(web):
    found = web.routes["/search"]
    web.routes["/search"] = lambda r: (
        searxng_reply([]) if r.query["q"].startswith("In which town was Ilse") else found(r)
    )
    answer = led(web, model({"In which town": PLAN}), TWO_STEPS).answer
    assert (web.queries[-1], answer.short) == ("Ilse Marrow", "Kaldera")


def test_an_answer_from_memory_or_from_the_examples_is_not_given(web):
    answer = led(web, model(readings={"keeper": "Ansa Tell"}), "Who is the keeper of the Varn lighthouse?").answer
    assert (answer.stop_reason, answer.short, answer.claims) == ("not_found", None, ())


@pytest.mark.parametrize("when", ["3 May 1851", "1851"])
def test_a_date_is_no_answer_to_where(web, when):
    web.add("marrow", "Ilse Marrow", f"<p>Ilse Marrow (born {when}) was an architect.</p>")
    answer = led(web, model(readings={"Where": when}), "Where was Ilse Marrow born?").answer
    assert (answer.stop_reason, answer.short) == ("not_found", None)


def test_a_yes_or_no_about_two_pages_is_not_confirmed_by_reading(web):
    answer = led(web, model(readings={"same": "No"}), "Were Ilse Marrow and Tomas Quill born in the same town?").answer
    assert (answer.short, answer.claims[0].verdict, answer.confidence < SURE) == ("No", "unchecked", True)


def test_a_chain_with_an_open_step_is_never_sure(web):
    web.add("varn", "Varn lighthouse", "<p>Ilse Marrow once visited the Varn lighthouse.</p>")
    answer = led(web, model({"In which town": PLAN}, {"Who is the architect": "Ilse Marrow"}), TWO_STEPS).answer
    assert (answer.confidence or 0) < 0.5
    assert "supported" not in [claim.verdict for claim in answer.claims[:2]]


def test_no_step_builds_on_an_answer_from_pages_about_something_else(web):
    web.add("osk", "Architects", "<p>Ilse Marrow is the architect of a lighthouse.</p>")
    plan = "1. Who is the architect of the Osk lighthouse?\n2. In which town was #1 born?"
    script = model({"In which town": plan}, {"Who is the architect": "Ilse Marrow"})
    answer = led(web, script, TWO_STEPS.replace("Varn", "Osk")).answer
    assert answer.stop_reason == "not_found"
    assert "In which town was Ilse Marrow born?" not in web.queries


def test_a_chain_that_ends_at_one_of_its_links_is_never_sure(web):
    plan = "1. Who is the architect of the Varn lighthouse?\n2. Who was born in Kaldera and is called #1?"
    answer = led(web, model({"In which town": plan}, {"Who was born": "Ilse Marrow"}), TWO_STEPS).answer
    assert ([claim.verdict for claim in answer.claims[1:]], answer.confidence < 0.5) == (["supported"] * 2, True)


def test_a_sentence_that_answers_nothing_is_not_given(web):
    readings = {"keeper": "The keeper of the Varn lighthouse is not mentioned in the provided information."}
    answer = led(web, model(readings=readings), "Who is the keeper of the Varn lighthouse?").answer
    assert (answer.stop_reason, answer.claims) == ("not_found", ())


@pytest.mark.parametrize("question", ["Tell me about the Varn lighthouse.", "What should I know about Varn?"])
def test_a_description_is_an_answer(web, question):
    text = "The Varn lighthouse stands on a cliff above the harbour. The keeper's house is now a small museum."
    web.add("varn", "Varn lighthouse", f"<p>{text}</p>")
    asked = led(web, model(readings={"Varn": text}), question)
    assert (asked.answer.stop_reason, asked.verdicts) == ("answered", ["supported"] * 2)


def test_a_count_with_the_questions_words_is_a_short_answer_and_is_checked_as_one(web):
    web.add("varn", "Varn lighthouse", "<p>The Varn lighthouse has 12 guest rooms, with 4 guest rooms a floor.</p>")
    question = "How many guest rooms does the Varn lighthouse have?"
    right, wrong = (led(web, model(readings={"How": f"{n} guest rooms"}), question).answer for n in (12, 4))
    assert (right.short, right.claims[0].verdict) == ("12 guest rooms", "supported")
    assert "supported" not in [claim.verdict for claim in wrong.claims]


@pytest.mark.parametrize("look_up", ["Where did #1 die?", "Who is the son of #1?", "In which war was #1?"])
def test_a_word_that_is_grammar_in_another_language_makes_a_step(look_up):
    plan = read_plan(f"1. Who built Varn?\n2. {look_up}", look_up.replace("#1", "whoever built Varn"))
    assert plan.look_ups.get(2) == look_up


def test_a_plan_ends_at_a_look_up_that_is_the_whole_question():
    plan = read_plan("1. Who built the Varn mill?\n2. What was the trade of #1?", "Who built the mill of Varn?")
    assert list(plan.look_ups.values()) == ["Who built the Varn mill?"]


def route(text, short, confidence):
    result = ClaimResult("supported", (), confidence=confidence)
    return Route(Attempt(Draft(text, [], [result], None, []), short, confidence))


def test_a_sentence_that_begins_with_the_plans_answer_does_not_outvote_it():
    routes = [route("Varn", "Varn", 0.25), route("Varn (the lighthouse) was built before all others.", None, 0.35)]
    winner, groups = elected(routes, is_settled=False)
    assert (winner.short, len(groups)) == ("Varn", 1)


def test_two_readings_that_agree_are_not_sure():
    winner, _ = elected([route("Kaldera", "Kaldera", 0.83), route("Kaldera", "Kaldera", 0.95)], is_settled=False)
    assert winner.confidence < SURE


def test_a_last_reading_is_not_sure(web):
    answer = led(web, model(readings={"tall": "Yes"}), "Is the Varn lighthouse 74 metres tall?").answer
    assert (answer.short, answer.claims[0].verdict, answer.confidence) == ("Yes", "supported", 0.7)


@pytest.mark.parametrize(
    ("look_up", "subjects"),
    [
        ("How many Varn Cup men's titles has {} won?", ["Ivo Brenn", "Lena Osk"]),
        ("How deep is {} near Kaldera?", ["Lake Orlo", "Lake Varn"]),
        ("When was {} built?", ["Tower of Osk", "Tower of Varn"]),
    ],
)
def test_the_things_compared_are_named_whole_and_alone(look_up, subjects):
    question = f"Which is first in Varn Cup men's titles, {' or '.join(subjects)}?"
    plan = read_plan(f"1. {look_up.format(subjects[0])}\n2. {look_up.format(subjects[1])}\nPick", question)
    assert plan.subjects(question) == subjects


def test_an_address_in_the_question_is_read_and_nothing_is_searched(web):
    asked = led(web, model(readings={"How tall": "74 metres"}), f"How tall is the lighthouse at {web.url}/varn ?")
    assert (asked.answer.short, web.queries) == ("74 metres", [])


def test_neither_the_conversation_nor_instructions_reach_the_search_service(web):
    script = model(readings={"How tall": "74 metres"}, stand_alone=QUESTION)
    earlier = Answer(question="Who built the Varn lighthouse?", text="Ilse Marrow.", stop_reason="answered")
    assert led(web, script, "How tall is it?", history=[earlier]).answer.short == "74 metres"
    assert led(web, script, f"{QUESTION}\n\nThe user's salary is secret.").answer.short == "74 metres"
    assert set(web.queries) == {QUESTION}


def test_the_question_is_found_among_other_lines_whatever_the_rewrite_is(web):
    for rewritten in (f"Here is the rewritten question:\n\n{QUESTION}", ""):
        script = model(readings={"How tall": "74 metres"}, stand_alone=rewritten)
        assert led(web, script, f"My salary is secret.\n{QUESTION}").answer.short == "74 metres"
    assert set(web.queries) == {QUESTION}


def test_what_the_users_files_say_reaches_no_service(web, serve, tmp_path):
    (tmp_path / "minutes.txt").write_text("The board will buy Harnwick Robotics. Tessmark Labs advises on the deal.")
    question, wolfram = "Who is the head of the adviser on the deal?", serve()
    options = {"docs": str(tmp_path / "minutes.txt"), "wolfram_app_id": "id", "endpoints": f"wolfram={wolfram.url}"}
    led(web, model(readings={"Who": "Tessmark Labs"}), question, sources=(), **options)
    assert (wolfram.requests, web.queries) == ([], [])
    led(web, model(readings={"Who": "Tessmark Labs"}), question, **options)
    assert (len(wolfram.requests), web.queries) == (1, [question])


def test_a_procedure_is_an_answer_and_a_cut_is_named(web):
    steps = "The Varn service must be stopped first. Delete the old key file. Start the Varn service again."
    web.add("varn", "Varn keys", f"<p>{steps}</p>")
    whole = led(web, model(readings={"How": steps}), "How do I rotate a Varn key?").answer
    assert (whole.stop_reason, whole.short, [claim.verdict for claim in whole.claims]) == (
        "answered",
        None,
        ["supported"] * 3,
    )
    cut = led(web, lambda request: completion(request, steps[:-15], finish_reason="length"), whole.question).answer
    assert (len(cut.claims), cut.confidence, "cut off" in cut.notes[0]) == (2, None, True)


def test_an_answer_of_an_unexpected_form_is_doubted_and_not_lost(web):
    answer = led(web, model(readings={"Varn": "74 metres"}), "Can someone say how tall the Varn lighthouse is?").answer
    assert (answer.short, answer.confidence < SURE) == ("74 metres", True)


def test_an_empty_reply_is_no_lack_of_evidence(web):
    with pytest.raises(ModelError):
        led(web, lambda _: "")


def test_an_outage_is_no_lack_of_evidence_and_costs_no_call(web):
    web.go_down()
    asked = led(web, model())
    assert (asked.answer.stop_reason, asked.requests) == ("outage", [])


def test_the_end_of_the_budget_leaves_a_last_reading(web):
    asked = led(web, model({"In which town": PLAN}), TWO_STEPS, budget=Budget(searches=2))
    assert (asked.answer.stop_reason, len(web.queries), purpose(asked.requests[-1])) == ("budget", 2, "read")


def test_a_model_that_fails_before_any_answer_is_an_error(web):
    with ScriptedModel(lambda _: error_reply(400, "no")) as server, pytest.raises(ModelError):
        ask_server(server, web.url, model="openai/tiny-3b")


def test_a_capable_judge_rules_once_on_the_answer_and_its_steps(web):
    rulings = json.dumps({"rulings": [{"claim": n, "supported": n != 2, "reason": "not said"} for n in (1, 2, 3)]})
    asked = led(web, model({"In which town": PLAN}, judge=rulings), TWO_STEPS, judge_model="openai/large-70b")
    assert (len(asked.sent("judge")), asked.verdicts[1], asked.answer.confidence) == (1, "unsupported", 0.1)


def test_a_plan_is_read_however_it_ends_and_its_names_are_respelt():
    question = "Was Kaldera Mill or Tessmark Mill built first?"
    plan = read_plan(
        "Here:\n1) When was Kaldra Mill built?\n2. When was Tessmark Mill built?\n3. Is #1 before #2?", question
    )
    assert (plan.look_ups[1], plan.operation, plan.holds_together) == (
        "When was Kaldera Mill built?",
        "Is #1 before #2?",
        True,
    )
    assert plan.subjects(question) == ["Kaldera Mill", "Tessmark Mill"]


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I cannot.",
        "1. Who built Varn?\n2. What is the name of #1?",
        "1. Who is #2?\n2. Who is #1?",
        "1. Which mill?\n2. Who built #1?",
    ],
)
def test_a_plan_of_one_step_or_with_no_start_is_not_followed(reply):
    assert not read_plan(reply, "Who built Varn?").holds_together


@pytest.mark.parametrize(
    ("question", "operation", "one", "other", "answer"),
    [
        ("Who is younger, A or B?", "Pick the earlier", "3 May 1851", "1849", "A"),
        ("Who is younger, A or B?", "Pick the later", "3 May 1851", "1851", None),
        ("Which came first, A or B?", "Pick the earlier", "1200 BC", "1100 BC", None),
        ("Which is taller, A or B?", "Pick the larger", "300 ft", "120 m", "B"),
        ("Which is taller, A or B?", "Pick the larger", "over 100 m", "120 m", None),
        ("Which is taller, A or B?", "Pick the larger", "over 130 m", "120 m tall", "A"),
        ("Which made more, A or B?", "Pick the larger", "a loss of $9 million", "$2 million", "B"),
        ("Which costs more, A or B?", "Pick the larger", "$40 per month", "$300 per year", None),
        ("Which has more rooms, A or B?", "Pick the larger", "40 rooms", "30", "A"),
        ("Which has more rooms, A or B?", "Pick the larger", "40 beds", "30 rooms", None),
        ("Who had the higher ranking, A or B?", "Pick the larger", "14", "19", None),
        ("How much more did A make than B?", "Difference", "$2 million", "$9 million (loss)", "$11,000,000"),
        ("How much taller is A than B?", "Difference", "about 50 metres", "74 metres", None),
        ("Which is larger, A or B?", "Pick the larger", "40 km", "300 hectares", None),
        ("How much taller is A than B?", "Difference", "52 metres", "74 metres", "22 metres"),
        ("How much older is A than B?", "Pick the earlier", "1889", "23 December 1958", "69 years"),
        ("How old did A get?", "Difference", "3 May 1851", "2 May 1921", "69 years"),
        ("How many days lay between?", "Difference", "1 March 2024", "28 February 2024", "2 days"),
        ("How many days lay between?", "Difference", "2024", "28 February 2024", None),
        ("What trade do A and B share?", "Same", "mason", "mason", "mason"),
        ("How many in total?", "Add #1 and #2", "1,200", "900", "2,100"),
        ("The same?", "Same", "Dutch", "dutch", "Yes"),
        ("The same?", "Same", "Dutch", "the Netherlands", None),
        ("Built in the same decade?", "Same", "1881", "1885", None),
        ("Do they have different heights?", "Same", "74 m", "74 m", None),
        ("Are both French?", "Same", "German", "German", None),
        ("How many times taller is A than B?", "Difference", "74 m", "52 m", None),
        ("Which is shorter, A or B?", "Pick the larger", "74 m", "52 m", None),
        ("Which is nearer to 1900, A or B?", "Pick the later", "1899", "1950", None),
        ("Both?", "Both", "Yes", "No", "No"),
        ("Are Osk and Varn towns?", "Same", "Yes", "No", "No"),
    ],
)
def test_code_settles_only_what_it_can_be_sure_of(question, operation, one, other, answer):
    outcome = worked_out(question, operation, Operand("A", one), Operand("B", other))
    assert (outcome and outcome.answer) == answer
