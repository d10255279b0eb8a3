from datetime import date

import pytest

from opendeep.agents.sandbox.monty import EndOfProgram, Sandbox
from opendeep.tools.session import ToolError

TODAY = date(2031, 4, 5)


def no_functions(call):
    raise ToolError(f"no {call.name}")


def test_variables_and_functions_last_between_programs():
    sandbox = Sandbox(TODAY)
    sandbox.run("height = 74\ndef double(x): return 2 * x", no_functions)
    assert sandbox.run("print(double(height))", no_functions).printed == "148\n"


def test_files_can_be_neither_read_nor_written(tmp_path):
    (tmp_path / "notes.txt").write_text("private")
    sandbox = Sandbox(TODAY)
    read = sandbox.run(f"print(open({str(tmp_path / 'notes.txt')!r}).read())", no_functions)
    written = sandbox.run(f"from pathlib import Path\nPath({str(tmp_path / 'new')!r}).write_text('x')", no_functions)
    assert (read.printed, read.error[:15], written.error[:15]) == ("", "PermissionError", "PermissionError")
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("code", ["import os\nprint(os.environ)", "import os\nprint(os.getenv('OPENDEEP_HOME'))"])
def test_there_is_no_environment(code):
    execution = Sandbox(TODAY).run(code, no_functions)
    assert execution.printed == ""
    assert "not supported" in execution.error


@pytest.mark.parametrize("module", ["socket", "urllib.request", "subprocess", "ctypes"])
def test_there_is_no_way_to_the_network(module):
    assert Sandbox(TODAY).run(f"import {module}", no_functions).error.startswith("ModuleNotFoundError")


@pytest.mark.parametrize(
    ("code", "limit"),
    [
        ("while True:\n  try:\n    print(1)\n  except BaseException:\n    pass", "time"),
        ("text = 'a' * 10**9", "memory"),
        ("rows = []\nwhile True:\n  rows.append('a' * 10**6 + str(len(rows)))", "memory"),
    ],
)
def test_a_program_that_passes_a_limit_is_undone(code, limit):
    sandbox = Sandbox(TODAY, seconds=0.3 if limit == "time" else 10, megabytes=32)
    sandbox.run("kept = 1", no_functions)
    assert sandbox.run(f"kept = 2\n{code}", no_functions).limit == limit
    assert sandbox.run("print(kept)", no_functions).printed == "1\n"


def test_output_is_bounded():
    execution = Sandbox(TODAY).run("for _ in range(300):\n  print('a' * 10_000)", no_functions)
    assert (len(execution.printed), execution.error) == (100_000, None)


def test_the_clock_and_random_numbers_are_the_same_in_every_run():
    code = "import datetime, random, time\ntime.sleep(999)\nprint(datetime.date.today(), random.random(), {'a', 'b'})"
    first, second = (Sandbox(TODAY).run(code, no_functions).printed for _ in range(2))
    assert first == second
    assert first.startswith("2031-04-05 ")


def test_the_host_sees_the_variables_as_they_are_at_each_call():
    seen = []
    code = (
        "import math\ntotal = 0\nfor n in (1, 2):\n  try:\n    total += weigh(n)\n  except Exception:\n    pass\ntotal"
    )
    Sandbox(TODAY).run(code, lambda call: seen.append(call.variables()) or 10)
    assert seen == [{"total": "0", "n": "1"}, {"total": "10", "n": "2"}]


def test_the_host_can_be_called_from_a_sort_key_and_from_map():
    code = (
        "print(sorted([1, 3, 2], key=flip), max([1, 3], key=lambda n: flip(n)), list(map(flip, filter(flip, [0, 4]))))"
    )
    assert Sandbox(TODAY).run(code, lambda call: -call.args[0], {"flip"}).printed == "[3, 2, 1] 1 [-4]\n"


def test_sorted_min_and_max_still_behave_as_python_does():
    code = (
        "words = ['bb', 'a', 'cc']\n"
        "print(sorted(words, key=len, reverse=True), min(3, -4, key=abs), max([], key=len, default=0), max(2, 5))"
    )
    assert Sandbox(TODAY).run(code, no_functions).printed == "['bb', 'cc', 'a'] 3 0 5\n"


def test_an_ended_program_calls_nothing_more_even_if_it_catches_the_end():
    called = []

    def host(call):
        called.append(call.name)
        raise EndOfProgram

    execution = Sandbox(TODAY).run("try:\n  finish()\nexcept:\n  other()", host)
    assert (called, execution.error) == (["finish"], None)
