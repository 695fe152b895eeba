"""What is past a stated limit is refused before it is read or unpacked, and nothing changes."""

import gzip
import tracemalloc
from contextlib import contextmanager

import pytest

from gamemcp_memory import readable, tools, workspace
from tests.memory.site import Page


@contextmanager
def little_memory():
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < workspace.MAX_FILE_BYTES
    finally:
        tracemalloc.stop()


async def test_a_note_may_be_as_long_as_the_limit_and_no_longer(serve, notes):
    longest = "x" * tools.MAX_NOTE_CHARACTERS
    async with serve() as client:
        await client.ok("memory_save", content=longest)
        for tool in ("memory_save", "memory_log"):
            assert str(tools.MAX_NOTE_CHARACTERS) in (await client.fails(tool, content=f"{longest}x"))["message"]
    assert [file.read_text() for file in notes.rglob("*.md")] == [f"{longest}\n"]


async def test_a_file_that_is_too_large_is_named_and_the_others_are_searched(serve, notes):
    (notes / "small.md").write_text("Wolves howl.")
    with (notes / "huge.md").open("wb") as huge:
        huge.truncate(workspace.MAX_FILE_BYTES + 1)
    async with serve() as client:
        with little_memory():
            assert (await client.fails("memory_get", path="huge.md"))["code"] == "too_large"
            found = await client.ok("memory_search", query="wolves")
    assert "[small.md:1-1]" in found
    assert "huge.md passes the limit of 16 MB" in found


async def test_a_note_that_would_make_its_file_too_large_is_not_added(serve, notes):
    (file := notes / "MEMORY.md").write_bytes(b"x" * (workspace.MAX_FILE_BYTES - 5))
    async with serve() as client:
        assert (await client.fails("memory_save", content="One more."))["code"] == "too_large"
    assert file.stat().st_size == workspace.MAX_FILE_BYTES - 5


async def test_a_workspace_with_too_many_entries_is_refused(serve, notes, monkeypatch):
    monkeypatch.setattr(workspace, "MAX_ENTRIES", 3)
    (notes / "deep").mkdir()
    for name in ("a.md", "deep/b.md"):
        (notes / name).write_text("Wolves howl.")
    async with serve() as client:
        assert "deep/b.md" in await client.ok("memory_search", query="wolves")
        (notes / "deep/c.png").touch()
        assert (await client.fails("memory_search", query="wolves"))["code"] == "too_large"


@pytest.mark.parametrize("tool", ["web_fetch", "web_search"])
async def test_a_small_reply_that_unpacks_to_a_gigabyte(serve, site, tool):
    site.pages["/search"] = Page({"results": []})
    arguments = {"url": f"{site.url}/search"} if tool == "web_fetch" else {"query": "hooks"}
    async with serve(["memory.private_network"], search_provider="searxng", searxng_url=site.url) as client:
        await client.ok(tool, arguments)  # So that imports are not measured.
        site.pages["/search"] = Page(gzip.compress(b"a" * 2**23) * 128, headers={"Content-Encoding": "gzip"})
        with little_memory():
            assert (await client.fails(tool, arguments))["code"] == "reply_too_large"


@pytest.mark.parametrize("pair", ['<p><a href="/x">word</a></p>', "<p>word<br>"])
async def test_a_page_with_very_many_elements_comes_as_plain_text(serve, site, pair):
    links = pair * (readable.MAX_ELEMENTS_SIFTED // 2)
    html = f"<html><body><script>evil()</script><h1>Index</h1>{links}</body></html>"
    site.pages["/"] = Page(html, headers={"Content-Type": "text/html"})
    async with serve(["memory.private_network"]) as client:
        assert "\n\nIndex word word " in await client.ok("web_fetch", url=site.url)
