"""Search with the real embedding model."""

import json
import os
import re
import subprocess
import sys
import threading
import time

import pytest

from gamemcp import ToolError
from gamemcp.testing import spawn
from gamemcp_memory import model_files
from gamemcp_memory.embedder import Embedder
from tests.memory.model import model_folder
from tests.memory.site import Page
from tests.support import need

NOTES = [
    "The automobile refuses to start when it is freezing.",
    "Coins raise your score by ten points.",
    "We chose purple for all menus.",
    "Enemy archers shoot from towers.",
]


@pytest.fixture(scope="module")
def model():
    try:
        return model_folder()
    except ToolError as error:
        return need(None, f"the model: {error.message}")


async def test_a_paraphrase_with_no_shared_word_finds_the_note(serve, notes, model):
    (notes / "MEMORY.md").write_text("\n\n".join(NOTES))
    query = "car engine trouble during cold weather"
    assert not set(query.split()) & set(re.findall(r"\w+", " ".join(NOTES).lower()))
    async with serve(embeddings=True, model_dir=model, embedding_wait_seconds=200) as client:
        found = await client.ok("memory_search", query=query, limit=1)
    assert NOTES[0] in found
    assert "Note:" not in found


async def test_only_what_changed_is_embedded(serve, notes, model):
    async def embedded(client):
        await client.ok("memory_search", query="anything")
        return (await client.ok("games_status", gameId="memory"))["passagesEmbedded"]

    (notes / "MEMORY.md").write_text("\n\n".join(NOTES))
    async with serve(embeddings=True, model_dir=model, embedding_wait_seconds=200) as client:
        assert await embedded(client) == len(NOTES)
        await client.ok("memory_save", content="Lava hurts.")
        assert await embedded(client) == len(NOTES) + 1
    async with serve(embeddings=True, model_dir=model, embedding_wait_seconds=200) as client:
        assert await embedded(client) == 0


async def test_without_the_model_keywords_work_and_the_result_says_so(serve, notes, tmp_path):
    (notes / "MEMORY.md").write_text("\n\n".join(NOTES))
    async with serve(embeddings=True, model_dir=tmp_path / "empty") as client:
        found = await client.ok("memory_search", query="coins")
    assert NOTES[1] in found
    assert "Keyword search only" in found
    assert "lacks tokenizer.json" in found


def test_texts_embedded_together_get_the_vectors_that_they_get_alone(model):
    embedder, texts = Embedder(model_files.require(model)), ["red door", *NOTES, "blue key", "word " * 999]
    for text, vector in zip(texts, embedder.embed_all(texts), strict=True):
        assert vector @ embedder.embed(text) == pytest.approx(1, abs=1e-4)


def downloading_from(site, home, notes):
    """A server of its own, since the hub's client reads its address when it is imported."""
    (notes / "MEMORY.md").write_text("\n\n".join(NOTES))
    settings = [f"--set=memory.workspace={notes}", "--set=memory.embedding_wait_seconds=200"]
    settings.append("--set=job_after_seconds=200")
    return spawn(home, "--only", "memory", *settings, env={"HF_ENDPOINT": site.url, "HF_HOME": str(home / "hub")})


async def test_the_first_search_downloads_the_model_and_reports_progress(site, home, notes, model):
    reports, midway = [], threading.Event()
    for name, held in (("tokenizer.json", None), ("onnx/model.onnx", midway)):
        data, revision = (model / name).read_bytes(), model_files._REVISION
        headers = {"Content-Length": len(data), "ETag": len(data), "X-Repo-Commit": revision}
        site.pages[f"/Xenova/{model_files.NAME}/resolve/{revision}/{name}"] = Page(data, headers=headers, held=held)

    async def on_progress(done, total, message):
        reports.append((done / total, message))
        if re.fullmatch(r"downloading the model, [1-9]\d* MB", message):
            midway.set()

    async with downloading_from(site, home, notes) as client:
        result = await client.mcp.call_tool("memory_search", {"query": "car trouble"}, progress_callback=on_progress)
    assert midway.is_set(), reports
    shares = [share for share, _ in reports]
    assert shares == sorted(set(shares))
    assert shares[-1] <= 1
    assert NOTES[0] in result.content[0].text
    assert "Note:" not in result.content[0].text


async def test_a_failed_download_is_explained_and_not_tried_at_every_search(site, home, notes):
    async with downloading_from(site, home, notes) as client:
        found = await client.ok("memory_search", query="coins")
        asked = len(site.seen)
        assert await client.ok("memory_search", query="coins") == found
    assert len(site.seen) == asked > 0
    assert NOTES[1] in found
    assert "could not be downloaded" in found


def test_the_server_ends_with_its_client_while_the_download_stalls(site, home, notes):
    (notes / "MEMORY.md").write_text(NOTES[0])
    headers = {"ETag": 1, "Content-Length": 10**6, "X-Repo-Commit": model_files._REVISION}
    path = f"/Xenova/{model_files.NAME}/resolve/{model_files._REVISION}/tokenizer.json"
    site.pages[path] = Page("{", headers=headers, drips=True)
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "memory_search", "arguments": {"query": "car"}}},
    ]
    command = [sys.executable, "-m", "gamemcp", "serve", "--only", "memory", f"--set=memory.workspace={notes}"]
    env = os.environ | {"GAMEMCP_HOME": str(home), "HF_ENDPOINT": site.url, "HF_HOME": str(home / "hub")}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, env=env, text=True) as server:
        try:
            server.stdin.writelines(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in messages)
            server.stdin.flush()
            while not any(seen.method == "GET" and seen.path == path for seen in site.seen):
                assert server.poll() is None
                time.sleep(0.05)
            server.stdin.close()
            assert server.wait(60) == 0
        finally:
            server.kill()
