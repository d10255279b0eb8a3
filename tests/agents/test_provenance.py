from datetime import date

import pytest

from opendeep.agents.sandbox.interpreter import Program
from opendeep.agents.sandbox.monty import Sandbox
from opendeep.agents.sandbox.provenance import Provenance
from opendeep.agents.sandbox.rewriting import Rewriter

TOOLS = {
    "open_search": "## Page\n[1] It is 74 m tall.",
    "rows": [{"name": "Abbey", "m": "310"}, {"name": "Mill", "m": "96"}],
}


def computed(*programs):
    """The words of what the last program computed. An unknown function stands for an emulated one."""
    sandbox, provenance = Sandbox(date(2031, 4, 5)), Provenance(TOOLS)
    for code in programs:
        program, called = Program(code, provenance, Rewriter()), []
        execution = sandbox.run(
            program.runnable, lambda call, called=called: called.append(call.name) or TOOLS.get(call.name, True)
        )
        assert execution.error is None
        values = provenance.computed(program.tree, execution.notes, emulated=bool(set(called) - set(TOOLS)))
    return " ".join(one.value for one in values).split()


@pytest.mark.parametrize(
    ("code", "value"),
    [
        ("print(1950 + 37)", "1987"),
        ("74 - 52", "22"),
        ("a, b = 74, 52\nprint(f'Paris is {a - b} m taller [22].')", "22"),
        ("print('Paris: ' + str(74 - 52).strip())", ": 22"),
        ("print(f'{22 / 7:.2f}')", "3.14"),
        ("print(round(8 / 4, 2))", "2.0"),
        ("print(len([row for row in rows() if int(row['m']) > 2]))", "2"),
        ("n = 0\nfor row in rows():\n  if row['m'] == '96':\n    n += 1\nprint(n)", "1"),
        ("print(max(rows(), key=lambda row: int(row['m']))['name'])", "Abbey"),
        ("from datetime import date\nprint((date(2009, 5, 8) - date(2009, 5, 1)).days)", "7"),
        ("from datetime import date, timedelta\nprint(date(2009, 5, 8) + timedelta(30))", "2009-06-07"),
        ("def area(side):\n  return side * side\nprint(area(12))", "144"),
    ],
)
def test_what_the_interpreter_worked_out_is_computed(code, value):
    assert computed(code) == value.split()


@pytest.mark.parametrize(
    "code",
    [
        "print(1987)",
        "'Paris'",
        "year = 1987\nprint(year)",
        "year = 1987\nprint(year + 0, year * 1, round(year), sum([year]), abs(year))",
        "print(int('1987'), float('1987') / 1)",
        "print(f'{1987000:,}', 'paris'.title(), 'It was ' + '1987')",
        "year = 5 + 5\nyear = 1987\nprint(year)",
        "years = []\nyears.append(1987)\nprint(years[0] + 0)",
        "def year():\n  return 1987\nprint(year())",
        "def show(year):\n  print(year + 0)\nshow(1987)",
        "from datetime import date\nprint(date(1987, 5, 8))",
        "print(open_search('tower'), open_search('tower') + '!')",
        "print(rows()[0]['m'])",
        "print(eval('19' + '87'))",
    ],
)
def test_what_was_only_written_down_or_copied_is_not(code):
    assert computed(code) == []


@pytest.mark.parametrize(
    "programs",
    [
        ["print(len([name for name in ['a', 'b'] if is_inland(name)]))"],
        ["n = 0\nfor name in ['a', 'b']:\n  if is_inland(name):\n    n += 1", "m = n * 3", "print(m + 1)"],
        ["found = []\nsame = found", "found.append(is_inland('a'))", "print(len(same) * 5)"],
        ["def count():\n  return n * 5", "n = is_inland('a')", "print(count())"],
    ],
)
def test_nothing_that_an_emulated_value_reached_is_computed(programs):
    assert computed(*programs) == []


def test_a_later_sum_that_owes_nothing_to_an_emulated_value_is_computed():
    assert computed("inland = is_inland('a')", "gap = 74 - 52\nprint(gap)") == ["22"]


def test_an_error_is_traced_to_the_line_as_the_model_wrote_it():
    program = Program(
        "# sums\n\nrows = [\n  1,\n]\nfor row in rows:\n    print(f'{row / 0}')", Provenance(()), Rewriter()
    )
    execution = Sandbox(date(2031, 4, 5)).run(program.runnable, lambda call: None)
    assert program.line_as_written(execution.line) == "print(f'{row / 0}')"
