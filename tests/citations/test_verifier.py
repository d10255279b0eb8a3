"""The verifier can be replaced, and where it cannot weigh a claim there is a note and no guess."""

import pytest

from opendeep import OpenDeep, Passage

TOWER = [Passage(url="https://example.org/tower", title="Tower", text="Work began in 1891 under Ilse Marrow.")]
CLAIM = "Ilse Marrow led the construction [1]."


class Fixed:
    def __init__(self, result):
        self.result, self.requests = result, []

    async def verify(self, request):
        self.requests.append(request)
        if isinstance(self.result, Exception):
            raise self.result
        return self.result


def checked(text=CLAIM, passages=TOWER, question="", **options):
    with OpenDeep(searxng_url="http://127.0.0.1:9", **options) as deep:
        return deep.check(text, passages, question)


def test_your_own_verifier_gets_the_claim_and_its_quote_and_moves_the_confidence():
    sure, doubtful = Fixed(0.999), Fixed(0.001)
    [high], [low] = checked(verifier=sure).claims, checked(verifier=doubtful).claims
    assert (high.verdict, low.verdict, low.confidence < 0.5 < high.confidence) == ("supported", "unchecked", True)
    assert [(one.claim, one.evidence) for one in sure.requests] == [
        ("Ilse Marrow led the construction.", "Tower. Work began in 1891 under Ilse Marrow.")
    ]


@pytest.mark.parametrize(
    ("verifier", "named"),
    [
        ("none", "`none`"),
        ("./no-such-folder", "no-such-folder"),
        ("cross-encoder/ms-marco-MiniLM-L6-v2", "no entailment model"),
        (Fixed(RuntimeError("out of tea")), "out of tea"),
        (Fixed(7), "between 0 and 1"),
        (Fixed(None), "language"),
    ],
)
def test_without_a_verifier_the_claim_is_unchecked_with_a_note(verifier, named):
    answer = checked(verifier=verifier)
    assert [(claim.verdict, claim.confidence) for claim in answer.claims] == [("unchecked", None)]
    assert [("Some claims are unchecked" in note, named in note) for note in answer.notes] == [(True, True)]


@pytest.mark.parametrize(
    ("claim", "source"),
    [
        ("Die Leitung der Arbeiten hatte Ilse Marrow.", "Der Bau begann 1891 unter der Leitung von Ilse Marrow."),
        ("Marrow kierowała budową wieży przez wiele długich lat.", "Budowę wieży rozpoczęto pod kierunkiem Marrow."),
        ("这座塔是马罗主持修建的。", "该塔于1891年在马罗的主持下动工。"),
    ],
)
def test_the_default_verifier_does_not_guess_in_other_languages(claim, source):
    answer = checked(f"{claim} [1]", [Passage(url="https://example.org/tower", title="", text=source)])
    assert [claim.verdict for claim in answer.claims] == ["unchecked"]
    assert ["does not know their language" in note for note in answer.notes] == [True]


def test_without_the_extractor_a_short_answer_is_weighed_against_its_rivals():
    text = "The dam was designed by Jonas Perrin and opened by Mira Holt."
    dam = [Passage(url="https://example.org/dam", title="Dam", text=text)]
    right, wrong = (
        checked(f"{name} [1]", dam, "Who designed the dam?", extractor="./no-such-folder")
        for name in ("Jonas Perrin", "Mira Holt")
    )
    assert (right.claims[0].verdict, wrong.claims[0].verdict != "supported") == ("supported", True)
    assert ["without the answer extractor" in note for note in right.notes] == [True]
