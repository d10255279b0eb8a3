import re
from pathlib import Path

import docx
import pptx
import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from opendeep.core import limits
from opendeep.core.errors import ReadError
from tests.index.support import FACT, read, repacked, saved, workbook

SAMPLES = Path(__file__).with_name("libreoffice")
BOX = (0, 0, 10**6, 10**6)


def outline(document):
    return [(block.level, block.full_text) for block in document.blocks]


def test_word_gives_headings_paragraphs_and_tables_in_their_order():
    word = docx.Document()
    word.styles.add_style("Abschnitt", WD_STYLE_TYPE.PARAGRAPH).base_style = word.styles["Heading 2"]
    word.add_heading("Towers", 0)
    word.add_paragraph("Lamps", "Abschnitt")
    table = word.add_table(3, 2)
    for cell, text in zip(table._cells, ["Year", "Fuel", "1871", "Oil", "1902", ""], strict=True):
        cell.text = text
    table.cell(1, 1).merge(table.cell(2, 1))
    paragraph = word.add_paragraph("It weighs 10")
    paragraph.add_run("6").font.superscript = True
    paragraph.add_run(" (a guess)").font.hidden = True
    paragraph.add_run("\tkg.")
    document = read("a.docx", saved(word))
    assert document.title == "Towers"
    assert outline(document)[1:] == [(2, "Lamps"), (0, "Year|Fuel\n1871|Oil\n1902|Oil"), (0, "It weighs 10^6 kg.")]


def test_word_accepts_tracked_changes_and_reads_controls_frames_and_headers():
    word = docx.Document()
    word.sections[0].header.paragraphs[0].text = "Harbour Office"
    paragraph = word.add_paragraph("The Varnholt Tower is ")._p
    for markup in (
        "<w:del {}><w:r><w:delText>47</w:delText></w:r></w:del>",
        "<w:ins {}><w:r><w:t>74</w:t></w:r></w:ins>",
        "<w:sdt {}><w:sdtContent><w:r><w:t xml:space='preserve'> metres tall.</w:t></w:r></w:sdtContent></w:sdt>",
    ):
        paragraph.append(parse_xml(markup.format(nsdecls("w"))))
    word.add_table(1, 1).cell(0, 0).text = "In a frame."
    assert read("a.docx", saved(word)).text == f"Harbour Office\n\n{FACT}\n\nIn a frame."


def test_slides_have_their_numbers_with_groups_tables_charts_and_notes():
    deck = pptx.Presentation()
    first, hidden, third = (deck.slides.add_slide(deck.slide_layouts[layout]) for layout in (5, 5, 6))
    first.shapes.title.text, hidden.shapes.title.text = "Towers", "Dropped"
    hidden._element.set("show", "0")
    first.shapes.add_group_shape().shapes.add_textbox(*BOX).text = FACT
    first.notes_slide.notes_text_frame.text = "Mention the lamp."
    table = third.shapes.add_table(2, 2, *BOX).table
    for cell, text in zip(table.iter_cells(), ["Year", "Fuel", "1871", "Oil"], strict=True):
        cell.text = text
    figures = CategoryChartData()
    figures.categories = ["May", "June"]
    figures.add_series("Visitors", [310, 455])
    third.shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, *BOX, figures)
    assert outline(read("a.pptx", saved(deck))) == [
        (2, "Slide 1: Towers"),
        (0, FACT),
        (0, "Mention the lamp."),
        (2, "Slide 3"),
        (0, "Year|Fuel\n1871|Oil"),
        (0, "|Visitors\nMay|310\nJune|455"),
    ]


def test_every_visible_sheet_is_read_under_its_name():
    book = workbook(Lamps=[["Year", "Fuel"], [1871, "Oil"]], Notes=[[FACT]], Empty=[], Old=[["a", "b"], [1, 2]])
    book["Old"].sheet_state = "hidden"
    expected = [(2, "Sheet: Lamps"), (0, "Year|Fuel\n1871|Oil"), (2, "Sheet: Notes"), (0, FACT)]
    assert outline(read("a.xlsx", saved(book))) == expected
    assert outline(read("misnamed.xls", saved(book))) == expected


def test_a_cell_keeps_its_currency_and_a_formula_with_no_value_shows():
    book = workbook(Costs=[["Oil", "Wicks", "Glass", "Year", "Sum"], [12.5, 3, 40, 1871, "=A2+B2"]])
    formats = ('"$"#,##0.00', "#,##0 [$€-407]", "[$CHF] 0", "[$-409]0")
    for cell, number_format in zip(book["Costs"][2], formats, strict=False):
        cell.number_format = number_format
    assert outline(read("a.xlsx", saved(book)))[1][1].endswith("\n$12.5|3 €|CHF 40|1871|=A2+B2")


def test_a_formula_with_no_value_does_not_hide_the_saved_values():
    book = saved(workbook(Costs=[["Oil", "Twice", "Thrice"], [12, "=A2*2", "=A2*3"]]))
    calculated = {"xl/worksheets/sheet1.xml": lambda xml: re.sub(rb"<v ?/>|<v></v>", b"<v>24</v>", xml, count=1)}
    assert "\n12|24" in outline(read("a.xlsx", repacked(book, calculated)))[1][1]


def test_a_long_text_that_many_cells_share_is_cut_at_the_limit():
    book = workbook(Copies=[["Number", "Text"], *([number, "x" * 30_000] for number in range(250))])
    document = read("a.xlsx", saved(book))
    assert (len(document.blocks[1].rows), document.cut) == (199, limits.CUT_AT_BYTES)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"word/document.xml": lambda xml: xml[:500]}, "damaged"),
        ({"word/document.xml": lambda xml: xml + b" " * limits.OFFICE_XML_BYTES}, "text unpacks to over 40 MB"),
        ({"docProps/app.xml": lambda _: bytes(limits.OFFICE_BYTES)}, "it unpacks to over 200 MB"),
        ({"word/document.xml": b'<!DOCTYPE d [<!ENTITY e SYSTEM "a.txt">]><document>&e;</document>'}, "Entities"),
        ({"_rels/.rels": b"<Relationships/>"}, "no Word, PowerPoint or Excel file"),
        ({}, "it has no text"),
    ],
)
def test_a_word_file_that_cannot_be_used_says_why(changes, reason):
    with pytest.raises(ReadError, match=reason):
        read("a.docx", repacked(saved(docx.Document()), changes))


def test_files_that_libreoffice_wrote():
    texts = {path.suffix: read(path.name, path.read_bytes()).text.split("\n\n") for path in SAMPLES.glob("survey.*")}
    asides = ["Measured at low tide.", "It is of brick.", "Closed on Mondays."]  # a footnote, and a text box
    assert texts == {
        ".docx": ["Survey", "Heights", FACT, *asides, "Year|Fuel\n1871|Oil\n1902|Oil"],
        ".pptx": ["Slide 1: Heights", FACT],
        ".xlsx": ["Sheet: survey", "Lamps\nYear|Lit|Hours|Days\n1871|2024-05-03|48|2"],  # the last is a formula
    }


def test_an_encrypted_file_asks_for_its_password():
    with pytest.raises(ReadError, match="encrypted and needs a password"):
        read("a.docx", (SAMPLES / "locked.docx").read_bytes())
