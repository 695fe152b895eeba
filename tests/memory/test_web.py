"""web_fetch and web_search, against a server of the test's own."""

import pytest

from gamemcp_memory import addresses, fetch
from tests.memory.site import Page
from tests.support import free_port

LOCAL = ["memory.private_network"]
ARTICLE = "A hook runs when the player spawns, and the café opens. " * 8
HIT = {"title": "Hooks", "url": "https://example.org/hooks"}
REPLIES = {
    "searxng": {"results": [HIT | {"content": "All hooks"}] * 3},
    "brave": {"type": "search", "web": {"results": [HIT | {"description": "<strong>All</strong> hooks"}] * 3}},
    "tavily": {"results": [HIT | {"content": "All hooks"}] * 3},
    "perplexity": {"results": [HIT | {"snippet": "All hooks"}] * 3},
}


def provider_at(site, provider):
    address = {"searxng_url": site.url} if provider == "searxng" else {"search_endpoint": f"{site.url}/search"}
    return {"search_provider": provider, "search_api_key": "s3cret", **address}


async def test_a_page_comes_back_without_its_menus_and_scripts(serve, site):
    html = f"<html><body><nav><a href='/'>Log in</a></nav><script>evil()</script><article><p>{ARTICLE}</p></article>"
    site.pages["/a"] = Page("", 302, {"Location": "/b"})
    site.pages["/b"] = Page(html.encode("latin-1"), headers={"Content-Type": "text/html; charset=iso-8859-1"})
    async with serve(LOCAL) as client:
        text = await client.ok("web_fetch", url=f"{site.url}/a")
    assert f"URL: {site.url}/b" in text
    assert ARTICLE.strip() in text
    assert not ("Log in" in text or "evil" in text)


async def test_a_long_text_is_read_in_parts(serve, site):
    site.pages["/"] = Page("é" * 80 + "END")
    async with serve(LOCAL, fetch_max_bytes=101) as client:
        assert "offset=100]" in await client.ok("web_fetch", url=site.url)
        assert (await client.ok("web_fetch", url=site.url, offset=100)).endswith("\n" + "é" * 30 + "END")


async def test_a_loopback_address_needs_a_grant(serve, site):
    async with serve() as client:
        for host in ("127.0.0.1", "localhost"):
            error = await client.fails("web_fetch", url=f"http://{host}:{site.server_port}/")
            assert error["command"] == "gamemcp allow memory.private_network"
    assert site.seen == []


async def test_every_hop_is_checked(serve, site, monkeypatch):
    verdicts = iter([True])  # The first hop passes for a public one.
    monkeypatch.setattr(addresses, "is_public", lambda _address: next(verdicts, False))
    site.pages["/"] = Page("", 302, {"Location": "/private"})
    async with serve() as client:
        assert (await client.fails("web_fetch", url=site.url))["code"] == "capability_required"
    assert [request.path for request in site.seen] == ["/"]


@pytest.mark.parametrize(
    "address",
    "127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 ::1 :: fe80::1 fd00::1 "
    "::ffff:10.0.0.1 64:ff9b::a00:1 2002:7f00:1::".split(),
)
def test_these_addresses_are_private(address):
    assert not addresses.is_public(address)


def test_these_addresses_are_public():
    assert all(map(addresses.is_public, ["93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34"]))


@pytest.mark.parametrize(
    ("page", "code"),
    [
        (Page("", 302, {"Location": "/"}), "too_many_redirects"),
        (Page("", 302, {"Location": "file:///notes.md"}), "invalid_url"),
        (Page("no", 503), "http_error"),
        (Page(b"\x89PNG\0", headers={"Content-Type": "image/png"}), "unsupported_content"),
        (Page(b"not gzip", 200, {"Content-Encoding": "gzip"}), "web_unreachable"),
        (Page("slow", drips=True), "timeout"),
    ],
)
async def test_a_bad_page_is_refused_with_its_cause(serve, site, page, code):
    site.pages["/"] = page
    async with serve(LOCAL, web_timeout_seconds=0.5 if page.drips else 100) as client:
        assert (await client.fails("web_fetch", url=site.url))["code"] == code
    assert len(site.seen) <= fetch.MAX_REDIRECTS + 1


async def test_only_listed_hosts_are_read_once_there_is_a_list(serve, site):
    async with serve(LOCAL, fetch_hosts=[f"127.0.0.1:{free_port()}"]) as client:
        assert (await client.fails("web_fetch", url=site.url))["code"] == "host_not_allowed"
    assert site.seen == []


@pytest.mark.parametrize(
    ("provider", "method", "parameters", "header"),
    [
        ("searxng", "GET", {"q": "a&b=é", "format": "json"}, {}),
        ("brave", "GET", {"q": "a&b=é", "count": "2"}, {"X-Subscription-Token": "s3cret"}),
        ("tavily", "POST", {"query": "a&b=é", "max_results": 2}, {"Authorization": "Bearer s3cret"}),
        ("perplexity", "POST", {"query": "a&b=é", "max_results": 2}, {"Authorization": "Bearer s3cret"}),
    ],
)
async def test_each_provider_is_asked_in_its_own_way(serve, site, provider, method, parameters, header):
    site.pages["/search"] = Page(REPLIES[provider])
    async with serve(**provider_at(site, provider)) as client:
        text = await client.ok("web_search", query="a&b=é", count=2)
    assert text.count("**Hooks**\n   https://example.org/hooks\n   All hooks") == 2
    (request,) = site.seen
    assert (request.method, request.parameters) == (method, parameters)
    assert header.items() <= request.headers.items()


@pytest.mark.parametrize(
    ("page", "code"),
    [
        (Page("bad key s3cret", 401), "search_refused"),
        (Page("slow down", 429), "search_rate_limited"),
        (Page("oops", 500), "search_failed"),
        (Page("<html>"), "search_bad_reply"),
        (Page({"results": 3}), "search_bad_reply"),
        (Page("{", drips=True), "timeout"),
    ],
)
async def test_a_failing_provider_is_explained_without_the_key(serve, site, page, code):
    site.pages["/search"] = page
    async with serve(**provider_at(site, "tavily"), web_timeout_seconds=0.5 if page.drips else 100) as client:
        error = await client.fails("web_search", query="hooks")
    assert error["code"] == code
    assert "s3cret" not in error["message"]


async def test_with_no_provider_the_answer_says_how_to_get_one(serve):
    async with serve() as client:
        assert "gamemcp setup memory" in (await client.fails("web_search", query="hooks"))["message"]
