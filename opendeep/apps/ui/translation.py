"""The interface's own words, in the browser's language."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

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
    return {language: files["en"] | words for language, words in files.items()}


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

    def phrase(self, text: str) -> str:
        """What the layers below say, with the sentences that the app has its own words for replaced."""
        for theirs, ours in self._words["phrases"].items():
            text = text.replace(theirs, ours)
        return text

    def refusal(self, refusal: UiError) -> str:
        labels = {"control": self(str(refusal.values["control"]))} if "control" in refusal.values else {}
        return self(refusal.name, **refusal.values | labels)
