"""However a file was saved, it gives the questions of a clean one, or a message that names the cause."""

import base64
import csv
import hashlib
import io
import json
import zipfile
from datetime import date, datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opendeep.core.errors import ReadError
from opendeep.evaluation.question_files import read_questions
from opendeep.evaluation.records import Question, sample
from tests.support.needs import shared

PAIRS = [
    ("Which agent's number has two zeros?", "007"),
    ('Who runs the "Café Müller", and where?', "Renée Größ; in Zürich"),
    ("What did it cost,\nin all?", "1,50 €"),
    ("Which code means “not applicable”?", "NA"),
]
HEADER = ("question", "answer")


def saved(rows=(HEADER, *PAIRS), **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def workbook(*sheets, formats=None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        for place, pattern in (formats or {}).items():
            sheet[place].number_format = pattern
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


def archive(name, content):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped:
        zipped.writestr(name, content)
    return data.getvalue()


def read(data):
    return read_questions(data.encode() if isinstance(data, str) else data)[0]


def pairs(data):
    return [(question.text, *question.answers) for question in read(data)]


OBJECTS = [dict(zip(HEADER, pair, strict=True)) for pair in PAIRS]
SAVED = {
    "semicolons": saved(delimiter=";"),
    "tabs": saved(delimiter="\t"),
    "pipes": saved(delimiter="|"),
    "Excel's separator line": "sep=;\n" + saved(delimiter=";"),
    "all quoted": saved(quoting=csv.QUOTE_ALL),
    "CRLF": saved().replace("\n", "\r\n"),
    "CR": saved().replace("\n", "\r"),
    "BOM": saved().encode("utf-8-sig"),
    "UTF-16": saved(delimiter="\t").encode("utf-16"),
    "Windows-1252": saved(delimiter=";").encode("cp1252"),
    "decomposed accents": saved().replace("é", "e\u0301"),
    "title": saved([("Quiz, second round",), (), HEADER, *PAIRS]),
    "title with semicolons": saved([("Quiz, second round", ""), ("", ""), HEADER, *PAIRS], delimiter=";"),
    "letter case": saved([(" QUESTION ", "Answer:"), *PAIRS]),
    "other names": saved([("Prompt", "True Answer"), *PAIRS]),
    "other order": saved([row[::-1] for row in (HEADER, *PAIRS)]),
    "empty rows": saved([HEADER, (), *PAIRS[:2], ("", " "), *PAIRS[2:], (), ()]),
    "empty columns": saved([("", *row, "") for row in (HEADER, *PAIRS)]),
    "header repeated": saved([HEADER, *PAIRS[:2], HEADER, *PAIRS[2:]]),
    "kept as text": saved().replace("007", '="007"'),
    "xlsx": workbook([HEADER, *PAIRS]),
    "xlsx with notes and a title": workbook([("Notes",)], [("Quiz",), (), HEADER, *PAIRS]),
    "JSON Lines": "\n\n".join(map(json.dumps, OBJECTS)),
    "JSON Lines in UTF-16": "\r\n".join(json.dumps(item, ensure_ascii=False) for item in OBJECTS).encode("utf-16"),
    "JSON list": json.dumps(OBJECTS, indent=2),
}


def test_a_clean_file_gives_its_cells():
    assert pairs(saved()) == PAIRS


@pytest.mark.parametrize("way", SAVED)
def test_a_file_saved_another_way_gives_the_same_questions(way):
    assert read(SAVED[way]) == read(saved())


cell = st.text("ab ,;\t|\"'\né=", min_size=1, max_size=12).map(lambda text: f"x{text}x")


@given(st.lists(st.tuples(cell, cell), min_size=1, max_size=6), st.sampled_from(",;\t|"))
def test_separators_and_quotes_inside_cells_survive(rows, delimiter):
    assert pairs(saved([HEADER, *rows], delimiter=delimiter)) == rows


def test_quotes_in_a_tab_separated_file_without_quoting_are_text():
    assert pairs('question\tanswer\n"Salt" is by whom?\tMara\n') == [('"Salt" is by whom?', "Mara")]


def test_spreadsheet_cells_read_as_they_are_shown():
    values = [7, 1984, 0.1 + 0.2, 0.125, date(2021, 5, 26), datetime(2021, 5, 1), True]
    rows = [HEADER, *((f"q{place}", value) for place, value in enumerate(values))]
    data = workbook(rows, formats={"B2": "000", "B5": "0.0%", "B7": "mmm-yy"})
    assert [answer for _, answer in pairs(data)] == ["007", "1984", "0.3", "12.5%", "2021-05-26", "May 2021", "TRUE"]


def test_json_keeps_numbers_as_written_and_takes_lists_of_answers():
    text = '{"id": 0, "question": "a", "answer": 1.10}\n{"question": "b", "answers": ["x", 0]}'
    assert pairs(text) == [("a", "1.10"), ("b", "x", "0")]
    assert read(text)[0].id == "0"


def test_a_gold_column_is_preferred_to_a_models_answer():
    assert pairs("question,answer,true_answer\nq,guess,gold") == [("q", "gold")]


def test_a_repeated_question_is_kept():
    assert len({question.id for question in read("question,answer\nq,a\nq,a")}) == 2


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "it is empty"),
        ("question,answer\n", "no questions"),
        ("Frage;Antwort\nWo?;Hier", "first row is 'Frage, Antwort'.*name one column `question`"),
        ("question,answer\nq,a\nr,\n", "line 3 has no answer"),
        ("question,answer\n\n,a\n", "line 3 has no question"),
        ("question,answer\nWho, then?,Mara\n", "line 2 has more cells"),
        ('question,answer\nq,"a\nr,b\n', "line 2 has a stray quote"),
        ("question,answer,Answer\nq,a,b", "two columns are named 'answer'"),
        ("id,question,answer\n1,q,a\n1,r,b", "line 3 repeats the id '1'"),
        ("question,answer\nq,#REF!", "spreadsheet error #REF!"),
        (f"question,answer\n{'q' * 2001},a", "every question has over 2,000 characters"),
        (f"question,answer\nq,{'a' * 200_000}", "a cell in line 2 has over"),
        ('{"question": "q", "answer": "a"}\n{"question": "r"', "line 2 is not valid JSON"),
        ('{"question": "q", "answer": "a"}\n\n{"question": "r"}', "line 3 has no answer"),
        ('{"question": ' + "[" * 100_000, "nested too deeply"),
        ("problem,answer,canary\nplain?,plain,bird", "cannot be decrypted"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "old or encrypted Office file"),
        (archive("content.xml", "<x/>"), "no xlsx workbook"),
        (workbook([HEADER, *PAIRS])[:900], "damaged"),
        (workbook([HEADER, ("q", "=1+1")]), "row 2 has no answer"),
        (workbook([HEADER, *PAIRS], [HEADER, *PAIRS]), "both hold questions"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_a_faulty_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(ReadError, match=cause):
        read(data)


def test_a_workbook_that_unpacks_to_too_much_is_refused():
    with pytest.raises(ReadError, match="unpacks to over 200 MB"):
        read(archive("xl/workbook.xml", bytes(201_000_000)))


def test_simpleqas_metadata_gives_groups_and_gold_pages():
    metadata = {
        "topic": "Art",
        "answer_type": "Date",
        "urls": ["https://a.test/x\nhttps://b.test/y", "https://a.test/x#1"],
    }
    [question] = read(saved([("metadata", "problem", "answer"), (repr(metadata), "When?", "1901")]))
    assert question.groups == {"topic": ("Art",), "answer_type": ("Date",)}
    assert [url.partition("#")[0] for url in question.gold_urls] == ["https://a.test/x", "https://b.test/y"]


def test_frames_gives_each_reasoning_type_and_each_link():
    wiki = "en.wikipedia.org/wiki"
    links = [f"https://{wiki}/A_(film), https://{wiki}/B,_C, ", f"{wiki}/D (helpful)"]
    rows = [("", "Prompt", "Answer", "reasoning_types", "wiki_links"), (0, "Who?", "Mara", "Tabular | Temporal", links)]
    [question] = read(saved(rows, delimiter="\t"))
    assert question.groups == {"reasoning_types": ("Tabular", "Temporal")}
    assert question.gold_urls == tuple(f"https://{wiki}/{title}" for title in ("A_(film)", "B,_C", "D"))


def test_browsecomp_is_decrypted():
    def encrypted(text):
        key = hashlib.sha256(b"a canary").digest() * 9
        return base64.b64encode(bytes(byte ^ key[place] for place, byte in enumerate(text.encode()))).decode()

    text = "Which café, in a question that is longer than the key of 32 bytes?"
    rows = [("problem", "answer", "problem_topic", "canary"), (encrypted(text), encrypted("Müller"), "Art", "a canary")]
    assert pairs(saved(rows)) == [(text, "Müller")]


@pytest.mark.parametrize(("name", "count"), [("simple_qa_test_set.csv", 4326), ("frames_test_set.csv", 824)])
def test_the_full_benchmarks_are_read_as_the_csv_module_reads_them(name, count):
    path = shared(f"datasets/{name}")
    questions = read(path.read_bytes())
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(questions) == len(rows) == count
    letters = [[c for c in row["true_answer"] if c.isalnum()] for row in rows]
    assert [[c for c in question.answers[0] if c.isalnum()] for question in questions] == letters
    assert all(question.groups for question in questions)


def test_a_sample_depends_on_the_seed_alone_and_holds_the_smaller_ones():
    questions = [Question(id=str(number), text=f"q{number}", answers=("a",)) for number in range(100)]
    assert sample(questions, 10, 0) == sample(reversed(questions), 30, 0)[:10]
    assert sample(questions, 10, 0) not in (sample(questions, 10, 1), questions[:10])
    assert len(sample(questions, None, 0)) == len(sample(questions, 500, 0)) == 100
