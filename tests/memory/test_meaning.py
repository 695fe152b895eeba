"""Search with the real embedding model."""

import re

import pytest

from gamemcp import ToolError
from tests.memory.model import model_folder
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
