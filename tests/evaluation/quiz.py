"""Questions about the invented towers, and a script that answers and grades them."""

import csv
import json
import re
from pathlib import Path

from tests.support.model import tool_call
from tests.support.towers import TOWERS

_ASKED = re.compile(r"How tall is the (\w+) Tower")


def question_about(tower):
    return f"How tall is the {tower} Tower?"


def write_table(path, rows, **dialect):
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, **dialect).writerows(rows)
    return Path(path)


def write_quiz(path, towers=TOWERS):
    rows = [(name, question_about(name), metres, "tall" if metres > 100 else "low") for name, metres in towers.items()]
    return write_table(path, [("id", "question", "answer", "topic"), *rows])


def numbered_towers(count):
    """Towers that the web knows nothing of."""
    return {f"N{number}": 1000 + number for number in range(count)}


def lines(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def by_id(path):
    return {line.get("id") or line["question"]["id"]: line for line in lines(path)}


def said_in(request):
    return "\n".join(message.get("content") or "" for message in request["messages"])


def tower_in(request):
    return _ASKED.findall(said_in(request))[-1]


def is_grading(request):
    return said_in(request).startswith("You grade")


def judge(request):
    """Correct if the reference stands in the response."""
    reference, response = re.search(r"Reference answer: (.*)\n<response>\n(.*)", said_in(request)).groups()
    grade = "correct" if reference in response else "incorrect"
    three_way = "not_attempted" in said_in(request)
    return json.dumps({"reason": "compared"} | ({"grade": grade} if three_way else {"correct": grade == "correct"}))


def from_memory(request):
    """For `--agent none`: right about every tower."""
    tower = tower_in(request)
    return judge(request) if is_grading(request) else f"{TOWERS.get(tower) or 1000 + int(tower[1:])} metres"


def from_search(request):
    """For either agent: searches once, then repeats the height that it found."""
    if is_grading(request):
        return judge(request)
    tower, said = tower_in(request), said_in(request)
    if found := re.search(rf"The {tower} Tower is \d+ metres tall", said):
        return act(request, "final_answer", answer=f"{found[0]} [1].")
    if "No results for this query" in said or "The search did not work" in said:
        return act(request, "final_answer", answer="NOT_FOUND")
    return act(request, "open_search", query=question_about(tower))


def act(request, name, **arguments):
    if request.get("tools"):
        return tool_call(name, **arguments)
    call = f"{name}({', '.join(map(repr, arguments.values()))})"
    return f"<code>{call if name == 'final_answer' else f'print({call})'}</code>"
