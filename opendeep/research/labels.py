"""A report's fixed words, in its language."""

from typing import Any

from opendeep.core.languages import guess_language
from opendeep.core.prompts import Prompts

_FILE = "report_words"


class Labels:
    """English stands in for a language or a word that the file lacks."""

    def __init__(self, language: str, prompts: Prompts | None = None) -> None:
        known = (prompts or Prompts()).load(_FILE)
        self.language = language
        self._words: dict[str, str] = Prompts().load(_FILE)["en"] | (known.get(language) or {})

    def __call__(self, name: str, /, **values: Any) -> str:
        text = self._words[name]
        for key, value in values.items():
            text = text.replace(f"{{{key}}}", str(value))
        return text


def language_of(topic: str, stated: str | None = None) -> str:
    """A few keywords do not show their language, so then the `language` setting decides."""
    return guess_language(topic) or (stated or "en").partition("-")[0]
