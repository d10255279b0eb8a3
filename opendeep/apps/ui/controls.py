"""The controls in the settings drawer. Each is named as the field of `Choices` that it fills."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import gradio as gr

from opendeep.apps.ui.choices import DOCUMENTS, LIMITS, Offer
from opendeep.apps.ui.translation import Translator, vocabularies
from opendeep.core.agent_registry import AGENTS
from opendeep.research.request import LENGTHS, PRESETS


@cache
def translations() -> gr.I18n:
    """Prefixed, since Gradio's own words are in the same table."""
    return gr.I18n(
        **{
            language: {f"opendeep_{name}": text for name, text in words.items() if isinstance(text, str)}
            for language, words in vocabularies().items()
        }
    )


def say(name: str) -> Any:
    """Put into the browser's language there."""
    return str(translations()(f"opendeep_{name}"))


def worded(prefix: str, values: Iterable[str]) -> list[tuple[str, str]]:
    return [(say(f"{prefix}_{value}") if f"{prefix}_{value}" in Translator() else value, value) for value in values]


def part(name: str) -> gr.HTML:
    """A place that the page's script fills with the template of this name."""
    return gr.HTML(f'<div data-part="{name}"></div>', elem_id=name, js_on_load=None, apply_default_css=False)


class Drawer:
    def __init__(self, offer: Offer) -> None:
        self.controls: dict[str, Any] = {}
        self._offer = offer
        for name, fill in (
            ("model", self._model),
            ("sources", self._sources),
            ("filters", self._filters),
            ("agent", self._agent),
            ("budget", self._budget),
            ("research", self._research),
        ):
            with gr.Accordion(say(f"about_{name}"), open=True, elem_classes="group"):
                fill()

    def _add(self, name: str, control: Any, **options: Any) -> None:
        info = say(f"{name}_info") if f"{name}_info" in Translator() else None
        self.controls[name] = control(label=say(name), info=info, elem_id=name, interactive=True, **options)

    def _text(self, name: str, value: str = "", **options: Any) -> None:
        plain = gr.InputHTMLAttributes(autocomplete="off", autocapitalize="off", spellcheck=False)
        self._add(name, gr.Textbox, value=value, max_lines=1, min_width=90, html_attributes=plain, **options)

    def _one_of(self, name: str, values: Iterable[str], value: str) -> None:
        self._add(name, gr.Radio, choices=worded(name, values), value=value)

    def _model(self) -> None:
        offer = self._offer
        choices = [(offer.model, "server")] * bool(offer.model) + worded("whose_model", ("none", "own"))
        self._add("whose_model", gr.Radio, choices=choices, value=choices[0][1], show_label=False)
        with gr.Column(elem_id="own_model"):
            self._text("model", placeholder="openai/gpt-4o-mini")
            self._text("api_key", type="password")
            if not offer.is_shared:
                self._text("base_url", placeholder="http://localhost:8000/v1")

    def _sources(self) -> None:
        offer = self._offer
        choices = [(say("server_documents") if name == DOCUMENTS else name, name) for name in offer.sources]
        self._add("sources", gr.CheckboxGroup, choices=choices, value=offer.usual_sources, show_label=False)
        self._one_of("mode", ("pro", "fast"), offer.settings.mode)

    def _filters(self) -> None:
        settings = self._offer.settings
        self._one_of("time_range", ("", "day", "week", "month", "year"), settings.time_range or "")
        with gr.Row():
            self._text("include_domains", ", ".join(settings.include_domains), placeholder="example.org")
            self._text("exclude_domains", ", ".join(settings.exclude_domains), placeholder="example.com")
        with gr.Row():
            self._text("language", settings.language or "", placeholder="en, zh, de…")
            self._text("region", settings.region or "", placeholder="us, cn, de…")

    def _agent(self) -> None:
        offer = self._offer
        agents = [
            (say(f"agent_{name}") if f"agent_{name}" in Translator() else entry.title, name)
            for name, entry in AGENTS.items()
        ]
        self._add("agent", gr.Radio, choices=agents, value=offer.settings.agent)
        self._add("samples", gr.Slider, minimum=1, maximum=offer.most_samples, step=1, value=offer.settings.samples)

    def _budget(self) -> None:
        with gr.Row():
            for name in (f"budget_{limit}" for limit in LIMITS):
                usual = getattr(self._offer.settings, name)
                self._text(name, placeholder=f"{usual:.10g}" if usual else "∞")

    def _research(self) -> None:
        self._one_of("preset", PRESETS, "standard")
        self._one_of("profile", self._offer.profiles, "general")
        self._one_of("length", ("", *LENGTHS), "")
