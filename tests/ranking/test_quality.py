import fasttext
import pytest

from opendeep.core.documents import Document
from opendeep.core.errors import UsageError
from opendeep.ranking.quality import BUILTIN_MODEL, QualityFilter
from opendeep.reading.formats.html import parse_html

PROSE = "The tower was built of red brick in 1911, and it supplied the lower town with water for sixty years. " * 2
MUST_SURVIVE = [
    "Tower height: 74 m.",
    "Moreover, it leans.",
    "这座水塔建于一九一一年，高七十四米，是城里最高的砖结构建筑。",
    "หอคอยนี้สร้างด้วยอิฐแดงและสูงเจ็ดสิบสี่เมตร",
    "بني البرج من الطوب الأحمر ويبلغ ارتفاعه أربعة وسبعين مترا.",
]
FURNITURE = """
<nav class="menu"><ul><li><a href="/">Home</a></li><li><a href="/shop">Shop</a></li></ul></nav>
{}
<aside class="sidebar widget"><h3>Popular posts</h3><ul><li><a href="/x">Ten tips for travellers</a></li></ul></aside>
<footer class="site-footer"><p>© 2024 All rights reserved. <a href="/privacy">Privacy policy</a></p></footer>
"""


def kept(document, model="builtin"):
    dropped = QualityFilter(str(model)).boilerplate(document)
    return [block.full_text for number, block in enumerate(document.blocks) if number not in dropped]


def test_the_model_is_small():
    assert BUILTIN_MODEL.stat().st_size <= 2_000_000


def test_furniture_goes_and_the_article_stays_with_its_table_and_linked_list():
    article = (
        f"<article><p>{PROSE}</p><ul><li><a href='/a'>Varn Mill</a></li><li><a href='/b'>Ost Bridge</a></li></ul>"
        f"<p>{PROSE.upper()}</p></article><table><tr><th>Home<th>Login<tr><td><a href='/'>1</a><td>2</table>"
    )
    document = parse_html(FURNITURE.format(article), "")
    assert kept(document) == [PROSE.strip(), "Varn Mill", "Ost Bridge", PROSE.upper().strip(), "Home|Login\n1|2"]
    assert "Shop" in kept(document, "none")


@pytest.mark.parametrize("text", MUST_SURVIVE)
@pytest.mark.parametrize(
    "layout", ["<p>{text}</p>", "<main><p>{prose}</p><p>{text}</p></main>", "<div>{text}</div><p>{prose}</p>"]
)
def test_short_facts_and_unseen_languages_survive(layout, text):
    assert text in kept(parse_html(FURNITURE.format(layout.format(text=text, prose=PROSE)), ""))


def test_a_page_of_nothing_but_links_is_kept():
    assert len(kept(parse_html("<ul>" + "<li><a href='/'>Varn</a></li>" * 5 + "</ul>", ""))) == 5


def trained(path, examples):
    path.with_suffix(".txt").write_text("".join(f"__label__{label} {text}\n" for label, text in examples * 200))
    fasttext.train_supervised(str(path.with_suffix(".txt")), dim=8, lr=1, thread=1, verbose=0).save_model(str(path))
    return path


def test_a_low_mid_high_model_judges_english_prose_only(tmp_path):
    junk = "Click here to subscribe to the newsletter and win"
    model = trained(tmp_path / "edu.bin", [("Low", junk), ("Low", ""), ("Mid", "it leans. Moreover,"), ("High", PROSE)])
    document = Document.from_text("", "\n\n".join([junk, PROSE, *MUST_SURVIVE]))
    assert kept(document, model) == [PROSE.strip(), *MUST_SURVIVE]


def test_an_unusable_model_is_named(tmp_path):
    document = Document.from_text("", PROSE)
    with pytest.raises(UsageError, match="no fastText file"):
        kept(document, tmp_path / "missing.bin")
    (tmp_path / "text.bin").write_text("not a model")
    with pytest.raises(UsageError, match="not a fastText model"):
        kept(document, tmp_path / "text.bin")
    with pytest.raises(UsageError, match="needs a label for poor text"):
        kept(document, trained(tmp_path / "pets.bin", [("cat", "meow"), ("dog", "woof")]))
