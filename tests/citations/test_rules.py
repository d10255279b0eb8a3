"""What is decided about a claim with no language model."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opendeep.text.likeness import normal_form
from tests.citations.conftest import TOWER, check, passage, verdicts

pytestmark = pytest.mark.local_models


def verdict(claim, source, question="", title="Harbour Tower"):
    [only] = verdicts(check(f"{claim} [1]", {1: passage(source, title)}, question))
    return only


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("1895 [1]", "When did the tower open?"),
        ("In 1895. [1]", "When did the tower open?"),
        ("**May 8th, 1895** [1]", "When did the tower open?"),
        ("Answer: May 1895 [1]", "When did the tower open?"),
        ("74 metres [1]", "How tall is the tower?"),
        ("Ilse Marrow [1]", "Who led the work on the tower?"),
        ("43 km [3]", "How far did Oren Pike go?"),
        ("Tove Lind, Oren Pike and Mira Voss [3]", "Who won the Quill Cup?"),
        ("The tower opened on 1895-05-08 [1].", ""),
        ("According to the search results, the tower opened on 8 May 1895 [1].", ""),
        ("Harbour Tower is seventy-four meters tall [1].", ""),
    ],
)
def test_plain_evidence_needs_no_judge(text, question):
    assert verdicts(check(text, question=question)) == ["supported"]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("1896 [1]", "1896"),
        ("Norwich [1]", "Norwich"),
        ("It is 47 m tall [1].", "47"),
        ("It opened on 9 May 1895 [1].", "9 May 1895"),
        ("It opened in June 1895 [1].", "June 1895"),
        ("Some 3.7 million people have climbed it [1].", "3.7 million"),
        ("Work began under Greta Marrow [1].", "Greta Marrow"),
        ("It is 74 500 m tall [1].", "74 500"),
        ("The builder was Kim [1].", "Kim"),
        ("Work began in 1895 under Ilse Marrow [1].", "has 1891, not 1895"),
    ],
)
def test_a_changed_fact_is_unsupported_and_named(text, named):
    [claim] = check(text, {1: TOWER}).claims
    assert claim.verdict == "unsupported"
    assert named in claim.reason


@pytest.mark.parametrize(
    ("text", "fact"),
    [("By 1990 some 3.5 million people had climbed the tower.", "1990"), ("Ilse Marrow had five assistants.", "five")],
)
def test_a_claim_with_a_fact_that_its_quote_lacks_is_never_confirmed(text, fact):
    [claim] = check(f"{text} [1]", {1: TOWER}).claims
    assert (claim.verdict, claim.reason) == ("unchecked", f"the quote does not have {fact}")


@pytest.mark.parametrize(
    ("claim", "source"),
    [
        ("Construction started in 1891.", "Work began in 1891."),
        ("It drew 3.5 million visitors.", "Visitors numbered 3,512,000."),
        ("It cost $3.5m.", "The price was 3,500,000 dollars."),
        ("About 1,200 people came.", "There were 1,187 guests."),
        ("It dates from the 1890s.", "Work began in 1891."),
        ("The fair started on 8 May 2009.", "In 2009 the fair ran 8–10 May."),
        ("It is one of the tallest.", "Few towers are taller."),
    ],
)
def test_a_true_paraphrase_is_supported(claim, source):
    assert verdict(claim, source) == "supported"


@pytest.mark.parametrize(
    ("claim", "source"),
    [
        ("It dates from the 19th century.", "Work began in 1891."),
        ("He left office in 1997.", "He was mayor in 1995–97."),
        ("President Ilse Marrow opened it.", "It was opened by Marrow."),
        ("The French architect worked in the US.", "Born in France, she built in the United States."),
        ("Total Height: roughly 74 m.", "It rises 74.2 m."),
        ("Der Turm in München wurde am 8. Mai 1895 eröffnet.", "The tower in Munich opened on May 8, 1895."),
        ("该塔于1895年5月8日开放，游客达350万人。", "The tower opened on 8 May 1895 and has had 3.5 million visitors."),
        ("The tower in Beijing has 35 floors.", "北京的这座塔共有三十五层。"),
    ],
)
def test_a_far_paraphrase_is_not_rejected_as_a_wrong_one_is(claim, source):
    assert verdict(claim, source) != "unsupported"
    assert verdict("Work began in 1791.", "Work began in 1891.") == "unsupported"


@pytest.mark.parametrize(
    ("claim", "source"),
    [
        ("The tower is open to visitors.", "The tower is not open to visitors."),
        ("The tower was built by slaves.", "A myth persists: the tower was built by slaves."),
        ("Marrow defeated Pike in the final.", "Pike defeated Marrow in the final."),
        ("Marrow won the first prize.", "The son of Marrow won the first prize."),
        ("The mill was sold by Pike.", "The mill was sold to Pike."),
        ("74 feet", "It is 74 m (243 feet) tall."),
        ("3 million", "It drew 3.6 million."),
        ("Pike defeated Marrow", "Marrow defeated Pike."),
        ("Pike won", "It is false that Pike won."),
    ],
)
def test_shared_words_do_not_save_a_false_claim(claim, source):
    assert verdict(claim, source) == "unsupported"


def test_a_figure_with_another_sign_is_not_confirmed():
    assert verdict("The mean is 5 degrees.", "The mean is 5 degrees.") == "supported"
    assert verdict("-5", "The mean is 5 degrees.") != "supported"


def test_what_only_the_question_names_is_left_to_the_judge():
    assert verdict("Pike won the Quill Cup in 2010.", "Pike won it.", "Who won the Quill Cup in 2010?") == "unchecked"
    assert verdict("Pike won the Quill Cup in 2010.", "Pike won it.") == "unsupported"


@pytest.mark.parametrize(
    ("claim", "source", "expected"),
    [
        ("该塔于1895年建成。", "港口很大。该塔于1895年建成，高七十四米。", "supported"),
        ("74米", "该塔于1895年建成，高七十四米。", "supported"),
        ("该塔于1896年建成。", "该塔于1895年建成，高七十四米。", "unsupported"),
        ("该塔高七十五米。", "该塔于1895年建成，高七十四米。", "unsupported"),
        ("Башню построил Петров в 1895 году.", "Башня построена Ивановым в 1895 году.", "unsupported"),
        ("Башню построил Иванов в 1895 году.", "Башня построена Ивановым в 1895 году.", "unchecked"),
        ("1895", "افتتح البرج عام ١٨٩٥.", "supported"),
    ],
)
def test_other_languages(claim, source, expected):
    assert verdict(claim, source, title="") == expected


def test_each_item_of_a_list_is_a_claim_and_its_heading_is_none():
    checked = check(
        "## Results\nThe winners were:\n1. Tove Lind [3]\n2. Oren Pike [3]\n- Sam Reed [3]",
        question="Who won the Quill Cup?",
    )
    assert [(claim.text, claim.verdict) for claim in checked.claims] == [
        ("Tove Lind", "supported"),
        ("Oren Pike", "supported"),
        ("Sam Reed", "unsupported"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Not found.",
        "Unable to find it.",
        "The sources do not say.",
        "I could not find when Harbour Tower closed.",
        "未找到相关信息。",
        "Das habe ich nicht gefunden.",
    ],
)
def test_not_found_claims_nothing(text):
    checked = check(text, question="When did Harbour Tower close?")
    assert (checked.text, checked.claims, checked.citations) == (text, (), ())


@pytest.mark.parametrize("text", ["I could not find it, but it closed in 1960.", "Basalt does not contain quartz."])
def test_a_claim_cannot_pass_for_not_found(text):
    assert verdicts(check(text)) == ["unsupported"]


@pytest.mark.parametrize(
    "spellings",
    [
        ("3.5 million", "3,500,000", "3 500 000", "3.500.000", "3,5 Millionen", "350万", "三百五十万"),
        ("8 May 2009", "May 8th, 2009.", "2009-05-08", "8.5.2009", "2009年5月8日", "8 de mayo de 2009", "8. Mai 2009"),
        ("8 May 2009", "8.May 2009", "8May 2009"),
        ("The Zoë Café [1]", "zoe cafe", "**Zoe  Cafe**."),
        ("twenty-one", "21", "21st", "21.0", "２１"),
        ("one hundred and five thousand", "105,000"),
        ("$5", "5 dollars"),
        ("12%", "12 per cent", "twelve percent"),
    ],
)
def test_spellings_of_one_answer_have_one_form(spellings):
    assert len({normal_form(spelling) for spelling in spellings}) == 1


def test_different_answers_keep_different_forms():
    answers = ["5", "-5", "0.5", "50", "5%", "5 m", "5 km", "$5", "May 2009", "8 May 2009", "5 August 2009", "C", "C++"]
    answers += ["A", "", "?", "北京", "南京", "Pike beat Lind", "Lind beat Pike"]
    assert len({normal_form(answer) for answer in answers}) == len(answers)


@given(
    st.lists(st.sampled_from([*"0159.,-/ 万千一〇年月日²½٣ms", " million", "May ", "9" * 40]), max_size=12).map("".join)
)
def test_any_jumble_of_digits_supports_itself(text):
    assert set(verdicts(check(f"x {text} [1]", {1: passage(f"x {text}")}, ""))) <= {"supported"}


def test_the_first_word_of_a_quote_is_no_other_name_for_its_page_s_subject():
    quote = "Passenger numbers grew to around 970,000 in 2013."
    claim = "Port Ansel Airport grew to around 970,000 in 2013"
    assert verdict(claim, quote, title="Port Ansel Airport") == "supported"
    assert verdict(claim, "Varnholt grew to around 970,000 in 2013.", title="Port Ansel Airport") == "unsupported"


def test_a_plain_word_brings_in_no_quote_from_another_page():
    own = passage("Port Ansel Airport had 970,000 passengers in 2013.", "Port Ansel Airport")
    other = passage("The harbour handled grain.", "Harbour", "https://example.org/harbour")
    checked = check("Port Ansel Airport handled 970,000 passengers in 2013.", {1: own, 2: other}, "")
    assert [citation.title for citation in checked.citations] == ["Port Ansel Airport"]
