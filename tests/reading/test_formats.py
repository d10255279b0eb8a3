import itertools
import json
import random

import pytest

from opendeep.core.errors import ReadError
from tests.reading.support import FACT, PAGE, plain
from tests.support.web import Reply, json_reply

LAMPS = (("Year", "Range"), (("1871", "12,5 km"), ("1902", "19 km")))


def table_of(document):
    (table,) = (block for block in document.blocks if block.kind == "table")
    return table.columns, table.rows


def test_short_facts_odd_openings_chinese_and_merged_cells_are_kept(read_reply):
    lines = [FACT, "Moreover, it leans.", "这座灯塔建于1871年。"]
    table = "<table><tr><th>Year<th>Fuel<tr><td>1871<td rowspan=2>Oil<tr><td>1902</table>"
    document = read_reply("".join(f"<p>{line}</p>" for line in lines) + table)
    assert [block.text for block in document.blocks[:3]] == lines
    assert table_of(document) == (("Year", "Fuel"), (("1871", "Oil"), ("1902", "Oil")))


@pytest.mark.parametrize("content_type", [None, "application/octet-stream", "text/plain", "application/pdf"])
def test_html_is_known_by_its_start(read_reply, content_type):
    assert read_reply(Reply(f"\n<!DOCTYPE html>{PAGE}", content_type=content_type)).text == FACT


def test_plain_text_keeps_what_looks_like_tags(read_reply):
    text = "<stdio.h> declares printf.\nIt starts with %PDF-1.7 in a PDF."
    assert read_reply(plain(text)).text == text.replace("\n", " ")


@pytest.mark.parametrize(
    "text", ["2*3*4 = 24", "[1]: Smith", "> 5 mg is toxic", r"C:\dir\*.txt", "1871. It was built."]
)
def test_plain_text_keeps_what_looks_like_markdown(read_reply, text):
    assert read_reply(plain(text)).text == text


@pytest.mark.parametrize(
    ("path", "content_type", "text"), [("/a.html", "text/plain", "<b>74</b> m"), ("/a.txt", "text/html", "74 m")]
)
def test_the_media_type_counts_for_more_than_a_common_ending(read_reply, path, content_type, text):
    assert read_reply(Reply("<b>74</b> m", content_type=content_type), path).text == text


def test_a_log_loses_its_colour_codes(read_reply):
    assert read_reply(plain(f"\x1b[1;32m{FACT}\x1b[0m")).text == FACT


def test_one_long_line_is_read_whole(read_reply):
    assert len(read_reply(plain("word " * 40_000)).text) == 199_999


def test_markdown_keeps_its_structure(read_reply):
    source = (
        '---\r\ntitle: "The tower"\r\ndate: 2020-05-06\r\n---\r\n## Lamps\r\n[Two](/more) lamps.\r\n\r\n'
        "|Year|Range|\r\n|--|--|\r\n|1871|12,5 km|\r\n|1902|19 km|"
    )
    document = read_reply(Reply(source, content_type="application/octet-stream"), "/tower.md")
    assert (document.title, document.date, table_of(document)) == ("The tower", "2020-05-06", LAMPS)
    assert [(block.kind, block.text) for block in document.blocks[:2]] == [("heading", "Lamps"), ("text", "Two lamps.")]


@pytest.mark.parametrize(
    "source",
    [
        'Year,Range\n1871,"12,5 km"\n1902,19 km\n',
        "Lamps;\r\n;\r\nYear;Range\r\n1871;12,5 km\r\n\r\n1902; 19 km",
        "Year\tRange\r1871\t12,5 km\r1902\t19 km",
    ],
)
def test_a_delimited_file_is_a_table(read_reply, source):
    assert table_of(read_reply(plain(source), "/lamps.csv")) == LAMPS


def test_json_values_stand_under_their_names(read_reply):
    lamps = [dict(zip(LAMPS[0], row, strict=True)) for row in LAMPS[1]]
    value = {"name": "Tour é", "open": True, "size": {"metres": 74.5, "floors": [1, 2]}, "lamps": lamps}
    document = read_reply(json_reply(value))
    assert [block.text for block in document.blocks] == [
        "name: Tour é; open: true",
        "size: metres: 74.5; floors: 1, 2",
        "lamps",
    ]
    assert table_of(document) == LAMPS


def test_json_lines_are_records_and_broken_json_is_text(read_reply):
    lines = "\n".join(json.dumps(dict(zip(LAMPS[0], row, strict=True))) for row in LAMPS[1])
    assert table_of(read_reply(plain(lines))) == LAMPS
    assert read_reply(Reply('{"height": 74, ', content_type="application/json")).text == '{"height": 74,'


@pytest.mark.parametrize("depth", [150, 200_000])
def test_json_nested_past_the_limit_is_refused(read_reply, depth):
    with pytest.raises(ReadError, match="nested more than 100 levels"):
        read_reply(Reply("[" * depth + "]" * depth, content_type="application/json"))


@pytest.mark.parametrize(
    ("start", "content_type", "kind"),
    [
        (b"<svg xmlns='http://www.w3.org/2000/svg'>", "image/svg+xml", "an image"),
        (b"\x00\x00\x00\x18ftypmp42", None, "audio or video"),
        (b"PK\x03\x04", "application/octet-stream", "an archive"),
        (random.Random(1).randbytes(2000), "text/plain", "a binary file"),
    ],
    ids=["svg", "mp4", "zip", "noise"],
)
def test_a_binary_is_skipped_by_its_start_alone(read_reply, start, content_type, kind):
    endless = itertools.chain([start], itertools.repeat(b" " * 1000))
    with pytest.raises(ReadError, match=f"it is {kind}"):
        read_reply(Reply(endless, content_type=content_type))


@pytest.mark.parametrize("reply", [Reply(""), Reply("<html><body> </body>"), json_reply({}), Reply("", 204)])
def test_a_page_without_text_is_a_failure(read_reply, reply):
    with pytest.raises(ReadError, match="no text"):
        read_reply(reply)


@pytest.mark.parametrize(
    ("reply", "cut"),
    [
        (Reply(PAGE + "<wbr>" * 200_000 + "Unread."), "only the first 200,000 elements were read"),
        (plain(f"{FACT}\n\n" + "a\n\n" * 70_000 + "Unread."), "only the first 70,000 paragraphs were read"),
    ],
    ids=["elements", "paragraphs"],
)
def test_a_page_of_countless_crumbs_is_cut_and_marked(read_reply, reply, cut):
    document = read_reply(reply)
    assert (document.blocks[0].text, document.cut) == (FACT, cut)
    assert "Unread" not in document.text
