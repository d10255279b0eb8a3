"""The user's rows are theirs: none is lost on the way in, and their file comes back as it was, filled."""

import csv
import datetime
import io
import json
import subprocess
import zipfile
from pathlib import Path

import openpyxl
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.styles import Font, PatternFill
from openpyxl.worksheet.table import Table

from opendeep import Answer, Claim, OpenDeep, UsageError, save_table
from opendeep.features.tables.request import layout_of
from tests.features.tables.locks import NAMES, REQUEST, row_of, team
from tests.features.tables.test_files import QUOTE
from tests.support.model import ScriptedModel
from tests.support.needs import libreoffice


def read(content, columns="Website", name="rows.csv"):
    Path(name).write_text(content)
    return layout_of(columns, Path(name), "our breweries")


@pytest.mark.parametrize(
    "content",
    [
        "Company,Lead source\nAsk,Fair\nKaldera,Website\nOsk,Phone\n",
        "Company,Lead source\nAsk,Fair\n\nKaldera,Website\nOsk,Phone\n",
        "Suppliers\nExported on Monday\n\nCompany;Lead source\nAsk;Fair\nKaldera;Website\nOsk;\n",
        "Brewery\nAsk\nKaldera\nOsk\n",
        "Our list\n\nBrewery\nAsk\nKaldera\nOsk\n",
        "Brauerei,Umsatz\nAsk,12\nKaldera,7\nOsk,\n",
        "Company,\nAsk,\nKaldera,Website\nOsk,Phone\n",
        "Company,Website\nAsk,\nKaldera,\nOsk,\n",
        "Company,Website\nAsk,none yet\nKaldera,\nOsk,\n",
        "Company,2023,2024\nAsk,12,14\nKaldera,7,9\nOsk,1,2\n",
        "Bryggeri,Website\nAsk,\nKaldera,\nOsk,\n",
        "Bryggeri,Website\nAsk,https://ask.example/\nKaldera,\nOsk,osk.example\n",
        "Bryggeri,Website,Status\nAsk,none yet,Open\nKaldera,,Shut\nOsk,,Open\n",
        "Website,Name\n,Ask\n,Kaldera\n,Osk\n",
        "sep=;\nCompany\nAsk\nKaldera\nOsk\n",
    ],
)
def test_every_row_under_the_header_is_kept(content):
    layout = read(content)
    assert [row[layout["key"]] for row in layout["rows"]] == ["Ask", "Kaldera", "Osk"]


@pytest.mark.parametrize(
    ("content", "doubt"),
    [
        ("Ask\nKaldera\nOsk\n", "line 1 .“Ask”. could be the header or a row"),
        ("Eugene,Oregon\nPortland,Maine\n", "line 1 .“Eugene, Oregon”. could be"),
        ("Ask,1901\nKaldera,1950\nOsk,1977\n", "line 1 .* could be the header"),
        ("Ask,Website\nKaldera,Fair\nOsk,Website\n", "line 1 .* could be the header"),
        ("Kaldera,Website\nAsk,Fair\nOsk,Phone\n", "line 1 .“Kaldera, Website”. could be the header"),
        ("Kaldera,Website\nAsk,\nOsk,Fair\n", "line 1 .* could be the header"),
        ("Kaldera,Website\nAsk,\n", "line 1 .* could be the header"),
        ("Kaldera,Website\n", "line 1 .* could be the header"),
        ("Website,Kaldera\nFair,Ask\nAdvert,Osk\n", "line 1 .* could be the header"),
        ("Kaldera,Website,1901\nAsk,,1950\nOsk,,1977\n", "line 1 .* could be the header"),
        ("Kaldera,Customer,Email\nAsk,Supplier,Phone\n", "line 1 .* could be the header"),
        ("Kaldera,closed\nAsk,1950\nOsk,1977\n", "line 1 .* could be the header"),
        ('\ufeff"Kaldera","Website"\r\n"Ask","Fair"\r\n', "line 1 .* could be the header"),
        ("Nome,Alaska\nJuneau,Alaska\n", "line 1 .* could be the header"),
        ("First Business,first.example\nOsk,osk.example\n", "line 1 .* could be the header"),
        ("Ask\nKaldera, Inc.\nOsk\n", "could be the header"),
        ("Company\nAsk\nKaldera, Inc.\nOsk\n", "line 3 has more cells"),
        ("Company\nKaldera, Inc.\nOsk, Ltd\n", "line 2 has more cells"),
        ("Company,Website\nAsk,\nKaldera, Inc.,\n", "line 3 has more cells"),
        ("Brauerei,\nAsk,\nKaldera,Website\nOsk,Phone\n", "line 3 .* could be the header"),
    ],
)
def test_where_it_is_unclear_the_doubt_is_named_and_nothing_is_paid(canal, content, doubt):
    Path("rows.csv").write_text(content)
    with OpenDeep("openai/none", base_url=canal.url, **canal.options) as deep, pytest.raises(UsageError, match=doubt):
        deep.table("our breweries", columns=["Website"], rows=Path("rows.csv"))
    assert canal.requests == []


def test_the_advice_for_an_unclear_header_works():
    assert len(read("Brauerei\nAsk\nOsk\n", "Brauerei,Website")["rows"]) == 2
    assert len(read("Bryggeri,Website\nAsk,Fair\nOsk,Website\n", "Bryggeri,Website")["rows"]) == 2
    assert len(read("Name,\nKaldera,Website\nAsk,Fair\n")["rows"]) == 2
    assert len(read("Name\nAsk\nOsk\n")["rows"]) == 2


@pytest.mark.parametrize(("staff", "is_sum"), [("1,200", True), ("950", False), ("", False)])
def test_a_row_named_total_is_looked_up_unless_it_adds_up(make, staff, is_sum):
    rows = [{"Lock": NAMES[0], "Staff": "500"}, {"Lock": NAMES[1], "Staff": "700"}, {"Lock": "Total", "Staff": staff}]
    table, requests = make(team([]), rows=rows)
    assert ("Total" not in map(row_of, requests), len(table.data)) == (is_sum, 3)
    assert ("These rows add up others, and were not looked up: Total." in table.notes) == is_sum


def test_a_total_in_another_column_than_the_names_is_kept_and_not_looked_up(make):
    rows = [{"Country": "Norway", "Lock": name} for name in NAMES[:2]] + [{"Country": "Total"}]
    table, requests = make(team([]), columns=["Rise"], rows=rows)
    assert (len(table.data), set(map(row_of, requests)) - {None}) == (3, set(NAMES[:2]))


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_what_is_exported_goes_back_in_unchanged(ending):
    odd = ["007", "-5%", "1.10", "=1+1", "'90", "'=x", "+47 22 00", "2024-03-01", "3/4", "$1,200.50", "@home", "1E5"]
    data = [{"Lock": f"Lock {n}", "Mine": text, "Found": text} for n, text in enumerate(odd)]
    claims = tuple(Claim(text="", verdict="supported", citations=(1,), path=f"/{n}/Found") for n in range(len(odd)))
    for claimed in (claims, ()):  # the second time, the first one's file is the user's own
        table = Answer(question="q", text="", stop_reason="answered", data=data, claims=claimed, citations=(QUOTE,))
        save_table(table, path := Path(f"{len(claimed)}.{ending}"))
        data = layout_of("Rise", path)["rows"]
        assert [(row["Mine"], row["Found"]) for row in data] == list(zip(odd, odd, strict=True))
        if ending == "csv":
            rows = list(csv.DictReader(io.StringIO(path.read_text("utf-8-sig"))))
            assert [row["Mine"] for row in rows[:4]] == ["007", "-5%", "1.10", "'=1+1"]
            assert [row["Found"] for row in rows[:4]] == ["'007", "'-5%", "'1.10", "'=1+1"]
            assert rows[0]["Found (quote)"] == "'=cmd|x"


def own_workbook(path):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Locks"
    sheet["B1"] = "Inspections"
    lines = [["Lock", "Code", "Seen", "Cost", "Twice", "Opened"]]
    lines += [[NAMES[n], f"00{n}", datetime.date(2024, 3, n + 1), 10.5, f"=E{n + 4}*2"] for n in range(2)]
    for number, line in enumerate([*lines, ["Total", None, None, "=SUM(E4:E5)"]], 3):
        for place, value in enumerate(line, 2):
            sheet.cell(number, place, value)
    sheet["E4"].number_format = '"$"#,##0.00'
    sheet["G3"].font = Font(bold=True)
    sheet["G4"].number_format, sheet["G5"] = "yyyy-mm-dd", 1600
    sheet["B4"].comment = Comment("Ask Greta", "Ana")
    sheet.add_table(Table(displayName="Locks", ref="B3:G5"))
    chart = BarChart()
    chart.add_data(Reference(sheet, 5, 4, 5, 5))
    book.create_sheet("Notes").add_chart(chart)
    book["Notes"]["A1"] = "=Locks!E6+1"
    book.save(path)


def resaved(path, folder):
    """As LibreOffice opens, calculates and saves it."""
    profile = f"-env:UserInstallation={Path('profile').absolute().as_uri()}"
    command = [libreoffice("Calc"), profile, "--headless", "--convert-to", "xlsx", "--outdir", folder, path]
    subprocess.run(command, check=True, capture_output=True)
    return Path(folder) / Path(path).name


def test_a_filled_workbook_is_the_user_s_own(canal, use_model, opendeep, monkeypatch):
    monkeypatch.setenv("SEARXNG_INSTANCE_URL", canal.url)
    use_model(team([]))
    own_workbook("mine.xlsx")
    flags = ("--rows", "mine.xlsx", "--columns", "Opened,Rise", "--reranker", "none", "--rewrites", "0", "--json")
    result = json.loads(opendeep("table", REQUEST, *flags, "--out", "filled.xlsx").out)
    assert "workbook" not in result
    before = zipfile.ZipFile(io.BytesIO(Path("mine.xlsx").read_bytes()))
    Path("mine.xlsx").unlink()
    opendeep("resume", result["run_id"], "--out", "later.xlsx")
    for name in ("filled.xlsx", "later.xlsx"):
        book = openpyxl.load_workbook(name)
        sheet = book["Locks"]
        assert book.sheetnames == ["Locks", "Notes", "Evidence", "Notes 2"]
        assert [[cell.value for cell in row[1:]] for row in sheet["4:6"]] == [
            [NAMES[0], "000", datetime.datetime(2024, 3, 1), 10.5, "=E4*2", 1701, "120 cm"],
            [NAMES[1], "001", datetime.datetime(2024, 3, 2), 10.5, "=E5*2", 1600, "121 cm"],
            ["Total", None, None, "=SUM(E4:E5)", None, None, None],
        ]
        assert (sheet["H3"].value, sheet["H3"].font.b, sheet["E4"].number_format) == ("Rise", True, '"$"#,##0.00')
        assert (sheet["B4"].comment.text, "120 cm" in sheet["H4"].comment.text) == ("Ask Greta", True)
        assert (sheet.tables["Locks"].ref, sheet.tables["Locks"].column_names[-1]) == ("B3:H5", "Rise")
        assert [cell.value for cell in book["Evidence"]["A"]] == ["Cell", "G4", "H4", "H5"]
        with zipfile.ZipFile(name) as after:
            for part in ("xl/charts/chart1.xml", "xl/worksheets/sheet2.xml"):
                assert after.read(part) == before.read(part)
    assert list(Path("home").rglob(f"{result['run_id']}.xlsx"))
    opendeep("runs", "delete", result["run_id"])
    assert list(Path("home").rglob(f"{result['run_id']}*")) == []


def test_a_refilled_cell_loses_the_colour_of_its_earlier_verdict_and_keeps_the_user_s(canal):
    book = openpyxl.Workbook()
    for line in (["Lock", "Rise"], [NAMES[0], "[?]"], [NAMES[1], None]):
        book.active.append(line)
    for cell, author in (("B2", "opendeep"), ("B3", "Ana")):
        book.active[cell].fill = PatternFill("solid", start_color="FFC7CE")
        book.active[cell].comment = Comment("Not found", author)
    book.save("mine.xlsx")
    with ScriptedModel(team([])) as model, OpenDeep(**canal.options | model.options) as deep:
        save_table(deep.table(REQUEST, columns=["Rise"], rows=Path("mine.xlsx")), "filled.xlsx")
    cells = openpyxl.load_workbook("filled.xlsx").active["B"][1:]
    assert [(cell.value, cell.fill.fill_type) for cell in cells] == [("120 cm", None), ("121 cm", "solid")]


@pytest.mark.libreoffice
def test_a_spreadsheet_program_opens_the_filled_workbook_and_runs_nothing_from_a_page(canal):
    own_workbook("mine.xlsx")
    canal.add("barby", NAMES[0], f"<p>{NAMES[0]} has a rise of =1+1 cm.</p>")
    script = team([], lambda request: {"Rise": "=1+1 cm"} if row_of(request) == NAMES[0] else {})
    with ScriptedModel(script) as model, OpenDeep(**canal.options | model.options) as deep:
        save_table(deep.table(REQUEST, columns=["Rise"], rows=resaved("mine.xlsx", "in")), "filled.xlsx")
    for path in ("filled.xlsx", resaved("filled.xlsx", "out")):
        book = openpyxl.load_workbook(path, data_only=True)
        sheet = book["Locks"]
        assert (sheet["F4"].value, book["Notes"]["A1"].value, sheet["H4"].value) == (21, 22, "=1+1 cm")
        assert (sheet["B4"].comment.text, "has a rise" in sheet["H4"].comment.text) == ("Ask Greta", True)
