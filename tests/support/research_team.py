"""A script for the scripted model that plays every part in research, by copying what it is shown."""

import json
import re

from tests.support.model import rulings_on, tool_call

TOPIC = "Water towers"
_CUES = {
    "clarify": "you must ask|Must you ask",
    "plan": "Plan the research",
    "findings": "List the findings",
    "gaps": "Look for gaps",
    "outline": "Outline a report",
    "section": "Write the section",
    "summary": "Write the summary",
    "correct": "Rewrite each",
    "revise": "Decide what to change",
    "podcast": "A host asks",
    "judge": "Rule on ",
}


def about(*towers):
    return [f"How tall is the {tower} Tower?" for tower in towers]


def task_of(request):
    """What was asked, before any retry or step."""
    return request["messages"][1]["content"]


def purpose(request):
    if request["messages"][0]["content"].startswith("You answer"):
        return "step"
    return next(name for name, cue in _CUES.items() if re.search(cue, task_of(request)))


def cited_sentences(text):
    """Each sentence of the numbered passages in the text, with its number."""
    passages = re.findall(r"^\[(\d+)\] (?:\([^)]*\) )?(.+(?:\n(?![\[#<]|Failed: ).+)*)", text, re.MULTILINE)
    return [f"{said} [{number}]" for number, passage in passages for said in re.split(r"\n|(?<=\.) (?=[A-Z])", passage)]


def final_answer(request, lines):
    answer = "\n".join(lines) or "NOT_FOUND"
    is_code = "Python" in request["messages"][0]["content"][:80]
    return f"<code>final_answer({answer!r})</code>" if is_code else tool_call("final_answer", answer=answer)


class Team:
    """Each keyword replaces one part with a reply, JSON values, or a function of the request. None means as usual."""

    def __init__(self, questions=None, **parts):
        self.questions = about("Varnholt", "Ostrella") if questions is None else questions
        self.parts = parts

    def __call__(self, request):
        name = purpose(request)
        part = self.parts.get(name)
        said = part(request) if callable(part) else part
        said = getattr(self, name)(request) if said is None else said
        return json.dumps(said) if isinstance(said, dict) else said

    def clarify(self, _):
        return {"questions": []}

    gaps = clarify

    def plan(self, _):
        return {"title": "Towers", "brief": "How tall the towers are.", "questions": self.questions}

    def step(self, request):
        return final_answer(request, cited_sentences(request["messages"][-1]["content"]))

    def findings(self, request):
        return "\n".join(cited_sentences(task_of(request)))

    def outline(self, _):
        return {"sections": []}  # so each question gets one

    def section(self, request):
        return " ".join(re.findall(r"^- (.+\])$", task_of(request).partition("</result>")[0], re.MULTILINE))

    summary = section

    def correct(self, _):
        return {"sentences": []}

    def judge(self, request):
        return rulings_on(request)
