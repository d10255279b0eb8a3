"""The language files, and how a message's code picks its words."""

import re

import pytest
import yaml

from opendeep.apps.ui.translation import Translator
from opendeep.core.messages import Message, catalogue
from tests.support.needs import ROOT

FILES = {path.stem: yaml.safe_load(path.read_bytes()) for path in ROOT.glob("opendeep/apps/ui/languages/*.yaml")}
REFUSED = Message("models.key_refused", model="m", status=401, key_name="KEY")


def placeholders(text):
    return set(re.findall(r"{(\w+)", str(text)))


@pytest.mark.parametrize("language", FILES)
def test_a_language_has_every_word_and_only_codes_that_exist(language):
    def shape(words):
        return {name: placeholders(text) for name, text in words.items() if isinstance(text, str)}

    assert shape(FILES[language]) == shape(FILES["en"])
    for code, text in FILES[language]["messages"].items():
        assert placeholders(text) == placeholders(catalogue(code.partition(".")[0])[code])


@pytest.mark.parametrize("language", FILES.keys() - {"en"})
def test_a_language_has_every_message_and_notice(language):
    areas = (path.stem for path in ROOT.glob("opendeep/core/messages/*.toml"))
    english = {code: text for area in areas for code, text in catalogue(area).items() if not code.endswith("_one")}
    with_words = {code for code, text in english.items() if re.search("[a-z]", re.sub("{.*?}", "", text))}
    assert with_words - FILES[language]["messages"].keys() == set()
    profiles = (yaml.safe_load(path.read_bytes()) for path in ROOT.glob("prompts/profiles/*.yaml"))
    assert {profile["notice"] for profile in profiles if "notice" in profile} == FILES[language]["notices"].keys()


def test_a_message_is_worded_by_its_code_even_inside_another():
    said = Translator("zh").message(Message("run.failure", where="rewriting", reason=REFUSED))
    assert said.startswith("rewriting：m 的服务器拒绝访问（HTTP 401）")


@pytest.mark.parametrize(
    "text",
    [
        Message.with_text("from a later release", "later.code", {"reason": REFUSED}),
        Message.with_text("with other values", "models.key_refused", {}),
        f"A page may say: {Message('agents.name_a_model')}",
    ],
)
def test_what_the_language_has_no_words_for_stays_as_it_is(text):
    assert Translator("zh").message(text) == text


def test_a_note_that_was_stored_without_its_code_is_still_translated():
    stored = "For a written answer, name a model with --model or LITELLM_MODEL_ID."
    assert Translator("en").message(stored) == "For a written answer, add a model in Settings."
