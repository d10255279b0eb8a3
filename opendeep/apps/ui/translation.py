"""The interface's own words, and the messages of the layers below, in the browser's language."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

from opendeep.core import messages
from opendeep.core.messages import Message, catalogue, fill, map_texts

_FOLDER = Path(__file__).with_name("languages")


class UiError(Exception):
    """The app will not do what was asked. It is put into words once the visitor's language is known."""

    def __init__(self, name: str, /, **values: object) -> None:
        super().__init__(name)
        self.name, self.values = name, values


@cache
def language_tables() -> dict[str, dict[str, Any]]:
    """By language. English stands in for what a file lacks."""
    files = {path.stem: yaml.safe_load(path.read_bytes()) for path in _FOLDER.glob("*.yaml")}
    english = files["en"]
    return {
        language: english
        | words
        | {name: english[name] | words.get(name, {}) for name in ("messages", "stages", "notices")}
        for language, words in files.items()
    }


@cache
def _english() -> dict[str, str]:
    areas = (path.stem for path in Path(messages.__file__).parent.glob("*.toml"))
    return {code: template for area in areas for code, template in catalogue(area).items()}


@cache
def _codes_by_text() -> dict[str, str]:
    """For a whole message that has lost its code: one that the first release stored, or a line of an answer."""
    return {text: code for code, text in _english().items() if "{" not in text and " " in text}


class Translator:
    def __init__(self, accept_language: str = "") -> None:
        """Only the first language counts, as it does for Gradio's own controls."""
        first = accept_language.lower().partition(",")[0].partition(";")[0].partition("-")[0].strip()
        self.language = first if first in language_tables() else "en"
        self._words = language_tables()[self.language]

    def __call__(self, name: str, /, **values: object) -> str:
        singular = self._words.get(f"{name}_one") if values.get("count") == 1 else None
        return str(singular or self._words[name]).format(**values)

    def __contains__(self, name: str) -> bool:
        return name in self._words

    @property
    def examples(self) -> list[dict[str, str]]:
        return list(self._words["examples"])

    def message(self, text: str) -> str:
        """A note, failure or error in this language's words for its code, or else in English."""
        own = self._words["messages"]
        if not isinstance(text, Message):
            return str(own.get(_codes_by_text().get(text)) or self._words["notices"].get(text, text))
        values = {
            name: self.message(value) if isinstance(value, Message) else value for name, value in text.values.items()
        }
        if text.code == "run.failure":
            values["where"] = self.stage(values["where"])
        if text.code not in own and values == text.values:
            return text
        try:
            return fill(own if text.code in own else _english(), text.code, values)
        except KeyError:  # stored by a release whose codes or values differ
            return text

    def stage(self, where: str) -> str:
        """The place of a failure. Most are addresses or names, and stay as they are."""
        return str(self._words["stages"].get(where, where))

    def refusal(self, refusal: UiError) -> str:
        labels = {"control": self(str(refusal.values["control"]))} if "control" in refusal.values else {}
        return self(refusal.name, **map_texts(refusal.values, self.message) | labels)
