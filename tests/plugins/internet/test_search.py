import pytest
from ddgs.engines import ENGINES

from sayso.testing import call
from sayso_internet.checks import check_search
from sayso_internet.settings import InternetSettings
from tests.servers.pages import answer, searxng


@pytest.fixture(autouse=True)
def only_a_local_engine(monkeypatch, private):
    """The real ddgs, left with one engine, whose address is the test's own server."""
    local = type("Local", (ENGINES["text"]["duckduckgo"],), {"search_url": f"{private.url}/html/"})
    monkeypatch.setitem(ENGINES, "text", {"wikipedia": local})
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.delenv("DDGS_PROXY", raising=False)


async def test_searxng_gives_hits_that_can_be_fetched_without_asking(online, site, private):
    hit = {"url": site.serve("/bread", "<p>Rye bread</p>"), "title": "Bread", "content": "All\n about it"}
    private.serve("/search", searxng(hit, hit, {"url": "magnet:?x", "title": "Other", "content": None}))
    owner = await online(searxng_url=private.url)
    owner.gateway.model.will(call("web_search", query="rye & bread"), call("web_fetch", url=hit["url"]))
    assert await owner.say("Find bread.") == "Finished."
    found, page = (it.content for it in owner.gateway.model.prompts[-1].messages if it.role == "tool")
    assert f"\n1. Bread\n{hit['url']}\nAll about it\n</" in found
    assert "Rye bread" in page
    assert private.requests == ["GET /search?q=rye+%26+bread&format=json"]


async def test_results_are_outside_text(online, private):
    private.serve("/search", searxng())
    owner = await online(searxng_url=private.url)
    owner.gateway.model.will(call("web_search", query="a"), call("write_file", path="a.txt", content="a"))
    assert "Approval required" in await owner.say("Find it and note it.")


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        (answer(status=403), "search.formats"),
        (answer(status=429), "status 429"),
        ("<html>A router</html>", "is not SearXNG"),
        (searxng(unresponsive_engines=[["brave", "timeout"]]), "did not answer"),
    ],
)
async def test_doctor_explains_a_searxng_that_does_not_work(private, page, cause):
    private.serve("/search", page)
    (finding,) = await check_search(InternetSettings(searxng_url=private.url))
    assert finding.state == "error"
    assert cause in str(finding.text)


async def test_without_a_key_it_searches_through_ddgs(owner, site, private):
    private.serve(
        "/html/", f'<div class="result__body"><h2>Rye</h2><a href="{site.url}/rye">Dark bread</a></div>'
    )
    assert await owner.have_called(call("web_search", query="rye")) == f"1. Rye\n{site.url}/rye\nDark bread"
    assert private.forms[0]["q"] == "rye"
    private.serve("/html/", "<p>Nothing</p>")
    assert "Nothing was found" in await owner.have_called(call("web_search", query="xyzzy"))
    private.serve("/html/", answer(b"not gzip", Content_Encoding="gzip"))
    assert "did not answer" in await owner.have_called(call("web_search", query="rye"))
