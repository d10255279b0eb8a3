"""The Python that capable models write. Each program of idioms.txt must print what it prints in CPython."""

import contextlib
import io
from datetime import date
from pathlib import Path

import pytest

from opendeep.agents.sandbox.interpreter import Program
from opendeep.agents.sandbox.monty import Sandbox
from opendeep.agents.sandbox.provenance import Provenance
from opendeep.agents.sandbox.rewriting import Rewriter
from tests.agents.harness import act, ask, by_purpose, code, finish, search
from tests.agents.test_sandbox import no_functions

IDIOMS = Path(__file__).with_name("idioms.txt").read_text("utf-8").strip().split("\n\n")


def in_the_sandbox(program):
    return Sandbox(date(2031, 4, 5)).run(Program(program, Provenance(()), Rewriter()).runnable, no_functions)


@pytest.mark.parametrize("program", IDIOMS, ids=lambda program: program[:50])
def test_an_idiom_prints_what_cpython_prints(program):
    with contextlib.redirect_stdout(io.StringIO()) as expected:
        exec(program, {"__name__": "__main__"})
    execution = in_the_sandbox(program)
    assert expected.getvalue()
    assert (execution.error, execution.printed) == (None, expected.getvalue())


def test_the_host_runs_only_listed_functions_on_bounded_input():
    assert "50,000" in in_the_sandbox("import textwrap\ntextwrap.wrap('a ' * 10**6)").error
    assert in_the_sandbox("import ast\nast.parse('1')").error.startswith("AttributeError")
    unlisted = Sandbox(date(2031, 4, 5)).run("print(_sandbox_host_os_getcwd())", no_functions)
    assert (unlisted.printed, unlisted.error[:12]) == ("", "RuntimeError")


@pytest.mark.slow
def test_what_the_sandbox_lacks_is_answered_with_what_to_write_instead(web):
    programs = {
        "import pandas as pd": "comprehensions",
        "import requests": "no network",
        "from dateutil.relativedelta import relativedelta": "`.year` and `.month`",
        "import enum": "You have math",
        "import calendar\ncalendar.TextCalendar()": "module has no attribute",
        "open('rows.csv')": "no files",
        "class Missing(Exception):\n    pass": "such as ValueError",
        "class A:\n    @property\n    def b(self):\n        return 1": "plain method",
        "class Row:\n    pass\nprint(sorted([Row(), Row()]))": "`key=`",
    }
    asked = ask(web, by_purpose(step=[search("code"), *map(code, programs), finish("code")]))
    for step, advice in enumerate(programs.values(), 3):
        assert advice in asked.told(step)


def test_an_error_names_its_line_as_written_after_rewriting(web):
    program = "import operator, calendar\ndef rows():\n    yield 1\nd = {}\ndel d['a'], d['b']"
    asked = ask(web, by_purpose(step=[search("code"), code(program), finish("code")]))
    assert "\nIn: del d['a'], d['b']" in asked.told(3)


def test_a_value_picked_by_a_method_is_computed(web, agent):
    program = "heights = {'Varn lighthouse': 74, 'Oster tower': 52}\nprint(max(heights, key=heights.get))"
    step = code(program) if agent == "code" else act(agent, "calculate", code=program)
    asked = ask(web, by_purpose(step=[search(agent, "varn oster"), step, finish(agent)]), agent=agent)
    assert "<result>\nVarn lighthouse\n</result>" in asked.told(3)
