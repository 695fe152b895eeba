"""Notes as users save them."""

import unicodedata

import pytest


@pytest.mark.parametrize(("line_end", "stored", "quoted"), [("\r", "NFC", "NFD"), ("\n", "NFD", "NFC")])
async def test_a_note_is_corrected_where_search_found_it(serve, notes, line_end, stored, quoted):
    def saved(text):
        return unicodedata.normalize(stored, text).replace("\n", line_end).encode()

    (notes / "MEMORY.md").write_bytes(saved("Wolves howl.\n\nDoors lock.\n\nThe café is north.\n"))
    async with serve() as client:
        assert "[MEMORY.md:5-5]" in await client.ok("memory_search", query="café")
        old = unicodedata.normalize(quoted, "café is north")
        await client.ok("memory_correct", old=old, new="inn is\nsouth", at="MEMORY.md:5-5")
        await client.ok("memory_correct", old="Doors lock.", new="")
        await client.ok("memory_save", content="Bats fly.")
    assert (notes / "MEMORY.md").read_bytes() == saved("Wolves howl.\n\nThe inn is\nsouth.\n\nBats fly.\n")
