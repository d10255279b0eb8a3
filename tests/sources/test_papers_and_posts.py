"""The scholarly and community sources, and the profiles that bring them to `search`, `ask` and the tool."""

from pathlib import Path

import pytest

from opendeep import OpenDeep, OpenSearchTool, save_report
from tests.support.research_team import Team
from tests.support.web import Reply, json_reply, searxng_reply

ESEARCH, EFETCH = "/entrez/eutils/esearch.fcgi", "/entrez/eutils/efetch.fcgi"
QUERY = "Do baffles cut sloshing?"
WORK = {
    "id": "https://openalex.org/W1",
    "doi": "https://doi.org/10.1000/slosh_1",
    "display_name": "Baffles & <i>sloshing</i>",
    "publication_date": "2019-04-02",
    "authorships": [{"author": {"display_name": "Ada One"}}],
    "primary_location": {"source": {"display_name": "Tank Letters"}},
    "abstract_inverted_index": {"cut": [1], "Baffles": [0], "sloshing": [2], "by": [3], "40%.": [4]},
    "is_retracted": True,
}
ARTICLE = """<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>77</PMID><Article>
<Journal><JournalIssue><PubDate><MedlineDate>2020 Jan-Feb</MedlineDate></PubDate></JournalIssue>
<Title>Ear</Title></Journal>
<ArticleTitle>Sloshing in the <i>inner</i> ear.</ArticleTitle>
<Abstract><AbstractText Label="RESULTS">Baffles cut sloshing in 10<sup>3</sup> ears.</AbstractText></Abstract>
<AuthorList><Author><LastName>Two</LastName><ForeName>Bo</ForeName></Author></AuthorList>{}</Article></MedlineCitation>
<PubmedData><ReferenceList><Reference><ArticleIdList><ArticleId IdType="doi">10.1/other</ArticleId></ArticleIdList>
</Reference></ReferenceList></PubmedData></PubmedArticle></PubmedArticleSet>"""
POST = {
    "objectID": "9",
    "author": "kim",
    "story_title": "Tanks",
    "comment_text": "Baffles cut our sloshing.<p>It&#x27;s true.",
}
ANSWER = {"answer_id": 6, "question_id": 5, "is_accepted": True, "creation_date": 1600000000}


@pytest.fixture
def services(serve, web, monkeypatch):
    site = serve(
        {
            "/api/query": Reply('<feed xmlns="http://www.w3.org/2005/Atom"/>'),
            "/works": json_reply({"results": [WORK]}),
            ESEARCH: json_reply({"esearchresult": {"idlist": ["77"]}}),
            EFETCH: Reply(ARTICLE.format("")),
            "/api/v1/search": json_reply({"hits": [POST]}),
            "/2.3/search/advanced": json_reply({"items": [{"question_id": 5, "title": "Tank &amp; sloshing"}]}),
            "/2.3/questions/5/answers": json_reply({"items": [ANSWER | {"body": "<p>Baffles cut sloshing.</p>"}]}),
        }
    )
    names = ("arxiv", "openalex", "pubmed", "hackernews", "stackexchange")
    monkeypatch.setenv("OPENDEEP_ENDPOINTS", ",".join(f"{name}={site.url}" for name in names))
    return site


def found(**settings):
    with OpenDeep(**settings) as deep:
        return deep.search(QUERY)


def test_the_academic_profile_finds_papers_and_flags_a_retracted_one(services):
    evidence = found(profile="academic")
    by_url = {passage.url: passage for passage in reversed(evidence.passages)}
    retracted, sound = by_url["https://doi.org/10.1000/slosh_1"], by_url["https://pubmed.ncbi.nlm.nih.gov/77/"]
    assert ("[RETRACTED]" in retracted.title, "RETRACTED" in sound.title, evidence.failures) == (True, False, ())
    assert "Baffles cut sloshing by 40%." in retracted.text
    assert "Results: Baffles cut sloshing in 10^3 ears." in sound.text
    assert "Bo Two (2020)" in sound.title
    assert "PMID:77" in sound.title  # and not the DOI of a paper that it cites


@pytest.mark.parametrize(
    "mark",
    [
        "<PublicationTypeList><PublicationType>Retracted Publication</PublicationType></PublicationTypeList>",
        '<CommentsCorrectionsList><CommentsCorrections RefType="RetractionIn"/></CommentsCorrectionsList>',
    ],
)
def test_pubmed_marks_a_retraction_in_either_of_two_places(services, mark):
    services.routes[EFETCH] = Reply(ARTICLE.format(mark))
    assert "[RETRACTED]" in found(sources="pubmed").passages[0].title


def test_a_report_s_papers_are_saved_as_bibtex(services, use_model):
    use_model(Team([QUERY]))
    with OpenDeep() as deep:
        save_report(deep.research("Sloshing", preset="quick", profile="academic"), "papers.bib")
    entries = Path("papers.bib").read_text()
    assert entries.count("@article{") == 2
    for line in ("{one2019baffles,", r"title = {{Baffles \& sloshing}}", "doi = {10.1000/slosh_1}", "pmid = {77}"):
        assert line in entries
    assert entries.count("note = {Retracted}") == 1


def test_the_community_profile_reads_posts_and_keeps_the_web_search_to_its_sites(services, web, opendeep):
    web.routes["/search"] = searxng_reply([(f"{web.url}/Varnholt", "Sloshing", "Baffles cut sloshing.")])
    printed = opendeep("ask", QUERY, "--profile", "community").out
    assert "https://stackoverflow.com/a/6" in printed
    assert "Accepted answer to: Tank & sloshing" in printed
    assert "site:reddit.com" in web.asked("/search")[0].query["q"]
    assert web.url not in printed
    result = OpenSearchTool(profile="community")(QUERY)
    assert "kim on Hacker News: Tanks" in result
    assert "It's true." in result


def test_the_video_profile_says_that_nothing_was_watched(web, opendeep):
    web.routes["/search"] = searxng_reply([("https://www.youtube.com/watch?v=a", "Baffles", "Baffles cut sloshing.")])
    printed = opendeep("ask", QUERY, "--profile", "video", "--mode", "fast").out
    assert "youtube.com/watch?v=a" in printed
    assert "were not watched" in printed


@pytest.mark.parametrize(
    ("source", "reply", "said"),
    [
        ("openalex", json_reply({}, 429, {"x-ratelimit-remaining": "0"}), "OPENALEX_API_KEY"),
        ("openalex", json_reply({"error": "Invalid query"}), "Invalid query"),
        ("pubmed", json_reply({"esearchresult": {"ERROR": "Backend failed"}}), "Backend failed"),
        ("pubmed", json_reply({"hello": 1}), "PubMed"),
        ("stackexchange", json_reply({"error_id": 502, "error_name": "throttle_violation"}, 400), "STACKEXCHANGE_KEY"),
        ("hackernews", Reply("<p>Blocked</p>"), "JSON"),
    ],
)
def test_a_refusal_is_an_outage_with_its_cause(services, source, reply, said):
    services.routes = {"*": reply}
    evidence = found(sources=source)
    assert evidence.outage
    assert said in evidence.failures[0].reason
