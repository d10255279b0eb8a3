"""The page: Gradio's controls around one HTML component, whose script shows what the server draws.

The script reaches the server through that component's two functions, and not through Gradio's events. Those would keep
each tab's inputs, a pasted key among them, in a session of Gradio's, and would fetch what looks like a file in them.
"""

import json
from pathlib import Path
from typing import Any

import gradio as gr
import msgspec

from opendeep.apps.ui.actions import Actions, AnyAction
from opendeep.apps.ui.choices import Offer
from opendeep.apps.ui.controls import Drawer, part, say, worded
from opendeep.apps.ui.run_manager import RunManager
from opendeep.apps.ui.transfers import explained
from opendeep.apps.ui.translation import Translator, UiError
from opendeep.apps.ui.views import Look, View
from opendeep.core.errors import OpenDeepError
from opendeep.runtime import bridge

BROWSER = Path(__file__).with_name("browser")

_SCRIPTS = ("draw.js", "talk.js", "clicks.js", "composer.js")  # they share one scope
_WHEN_READY = "while (!window.opendeep) await new Promise((go) => setTimeout(go, 20));"


def build_page(offer: Offer, work: RunManager) -> gr.Blocks:
    page = gr.Blocks(title="opendeep", analytics_enabled=False, fill_width=True)
    with page, gr.Column(elem_id="app"):
        part("rail")
        stage = gr.HTML(
            elem_id="stage",
            html_template="<main></main>",
            js_on_load="\n".join((BROWSER / name).read_text(encoding="utf-8") for name in _SCRIPTS),
            server_functions=_functions(offer, work),
            apply_default_css=False,
        )
        with gr.Column(elem_id="dock"):
            part("notice")
            with gr.Column(elem_id="composer"):
                with gr.Row(elem_id="attached"):
                    part("files")
                    scope = _switch("scope", ("files", "both", "sources"))
                question = gr.Textbox(
                    label=say("question"),
                    placeholder=say("placeholder"),
                    container=False,
                    max_lines=8,
                    elem_id="question",
                )
                with gr.Row(elem_id="tools"):
                    kind = _switch("kind", ("ask", "search", "research"))
                    part("attach")
                    send = gr.Button(say("send"), variant="primary", elem_id="send")
                    stop = gr.Button(say("stop"), elem_id="stop")
        part("suggestions")
        with gr.Column(elem_id="drawer"):
            part("drawer_head")
            controls = {"kind": kind, "scope": scope, **Drawer(offer).controls}
            reset = gr.Button(say("reset"), size="md", elem_id="reset")

        names, inputs = json.dumps(list(controls)), list(controls.values())
        usual = json.dumps([control.value for control in inputs])
        page.load(None, None, inputs, js=f"async () => {{ {_WHEN_READY} return opendeep.start({names}, {usual}); }}")
        gr.on([control.change for control in inputs], None, inputs, js="(...values) => window.opendeep?.keep(values)")
        sending = [question.submit, send.click, stage.submit]
        gr.on(
            sending, None, [question, *inputs], [question, kind], js="(text, ...values) => opendeep.send(text, values)"
        )
        stop.click(None, js="() => opendeep.stop()")
        reset.click(None, None, inputs, js=f"() => {usual}")
    return page


def _switch(name: str, values: tuple[str, ...]) -> gr.Radio:
    return gr.Radio(worded(name, values), value=values[0], label=say(name), container=False, elem_id=name)


def _functions(offer: Offer, work: RunManager) -> list[Any]:
    def look(message: Any, request: gr.Request) -> dict[str, Any]:
        try:
            return View(offer, work, request.state.visitor, _words(request)).of(msgspec.convert(message, Look))
        except msgspec.ValidationError as problem:
            return {"error": _words(request)("bad_message", problem=problem)}

    async def act(message: Any, request: gr.Request) -> dict[str, Any]:
        visitor, words = request.state.visitor, _words(request)
        try:
            return {"thread": await bridge.relay(Actions(offer, work, visitor).do(msgspec.convert(message, AnyAction)))}
        except msgspec.ValidationError as problem:
            return {"error": words("bad_message", problem=problem)}
        except (UiError, OpenDeepError) as error:
            return {"error": explained(error, visitor, words)}

    return [look, act]


def _words(request: gr.Request) -> Translator:
    return Translator(request.headers.get("accept-language", ""))
