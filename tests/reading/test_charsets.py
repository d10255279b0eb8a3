import pytest

from opendeep.core import limits
from opendeep.core.errors import ReadError
from opendeep.core.text import decode_text
from tests.reading.support import plain
from tests.support.web import Reply

CHINESE = "这座灯塔建于一八七一年，高七十四米，是岛上最古老的建筑。每年都有许多游客来这里参观。"
JAPANESE = "この灯台は明治四年に建てられました。高さは七十四メートルで、島で最も古い建物です。"
RUSSIAN = "Этот маяк был построен в 1871 году. Его высота составляет 74 метра, и это самое старое здание на острове."
GERMAN = "Der Leuchtturm ist 74 Meter hoch – das größte Gebäude der Insel. Der Eintritt für Besucher kostet 5 €."
TEXTS = [
    ("gbk", CHINESE),
    ("big5", "這座燈塔建於一八七一年，高七十四公尺，是島上最古老的建築。每年都有許多遊客來這裡參觀。"),
    ("shift_jis", JAPANESE),
    ("euc-jp", JAPANESE),
    ("euc-kr", "이 등대는 1871년에 세워졌으며 높이는 74미터로 섬에서 가장 오래된 건물입니다."),
    ("windows-1251", RUSSIAN),
    ("koi8-r", RUSSIAN),
    ("windows-1252", GERMAN),
    ("windows-1252", "A população da região não tem condições de pagar, e Søren está à espera."),
    ("windows-1250", "Maják byl postaven před více než sto lety a měří čtyřiasedmdesát metrů."),
    ("iso-8859-2", "Latarnię zbudowano w 1871 roku. Jej światło sięga daleko, aż po brzeg sąsiedniej wyspy."),
    ("windows-1254", "Deniz feneri 1871 yılında yapıldı. Yüksekliği 74 metredir ve ışığı çok uzaktan görülür."),
    ("utf-8", CHINESE + GERMAN),
    ("utf-8-sig", RUSSIAN),
    ("utf-16", CHINESE),
]


@pytest.mark.parametrize(("charset", "text"), TEXTS, ids=[charset for charset, _ in TEXTS])
def test_text_is_right_whether_its_charset_is_in_the_header_in_meta_or_nowhere(serve, page_reader, charset, text):
    declarations = [
        (f"; charset={charset}", ""),
        ("", f'<meta charset="{charset}">'),
        ("", f'<meta http-equiv="Content-Type" content="text/html; charset={charset}">'),
        ("; charset=base64", '<meta charset="no-such">'),
        ("", ""),
    ]
    routes = {
        f"/{number}": Reply(f"<html>{meta}<p>{text}</p>".encode(charset), content_type=f"text/html{header}")
        for number, (header, meta) in enumerate(declarations)
    }
    site = serve(routes)
    assert [page_reader.read(site.url + path).text for path in routes] == [text] * len(routes)


@pytest.mark.parametrize(
    ("body", "declared", "text"),
    [
        ("朱镕基".encode("gbk"), "gb2312", "朱镕基"),
        ("Żółta łódź".encode("iso-8859-2"), "iso-8859-2", "Żółta łódź"),
        ("“Café”".encode("cp1252"), "iso-8859-1", "“Café”"),
        (JAPANESE.encode("iso-2022-jp"), "iso-2022-jp", JAPANESE),
    ],
)
def test_labels_are_taken_as_browsers_take_them(read_reply, body, declared, text):
    assert read_reply(Reply(body, content_type=f"text/html; charset={declared}")).text == text


@pytest.mark.parametrize("charset", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_text_file_reads_the_same_however_it_was_saved(read_reply, charset):
    assert read_reply(plain(f"{GERMAN}\r\n\r\nEnde".encode(charset))).text == f"{GERMAN}\n\nEnde"


@pytest.mark.parametrize("charset", ["utf-16-le", "utf-32"])
def test_a_charset_that_browsers_do_not_read_is_refused_and_not_garbled(read_reply, charset):
    with pytest.raises(ReadError, match="not text"):
        read_reply(plain(GERMAN.encode(charset)))


@pytest.mark.parametrize(("charset", "text"), TEXTS, ids=[charset for charset, _ in TEXTS])
def test_short_csv_and_toml_files_need_no_declaration(charset, text):
    for content in (f"name,note\r\nA,{text[:12]}\r\nB,{text[12:24]}\r\n", f"# {text[:15]}\npages = 3\n"):
        assert decode_text(content.encode(charset)) == content


@pytest.mark.parametrize("header", ["; charset=utf-8", ""])
@pytest.mark.parametrize("shift", range(3))
def test_a_page_cut_within_a_character_is_still_utf8(read_reply, header, shift):
    body = f"<p>{' ' * shift}{CHINESE * 50_000}".encode()
    document = read_reply(Reply(body, content_type=f"text/html{header}"))
    assert document.cut == limits.CUT_AT_BYTES
    assert document.text.startswith(CHINESE * 40_000)
