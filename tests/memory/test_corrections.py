"""Correcting and forgetting notes, files in other encodings, unspaced scripts, and test runs."""

import pytest

from gamemcp_memory.index import Index
from gamemcp_memory.workspace import Workspace


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")], ids=["clean", "Windows"])
async def test_a_note_is_corrected_or_forgotten_and_its_old_text_kept(serve, notes, start, newline):
    file = notes / "MEMORY.md"
    file.write_text(f"{start}Wolves howl\nat night.\n\n- one\n- two\n\nJump is 2 m.\n", "utf-8", newline=newline)
    async with serve() as client:
        assert "Forgot MEMORY.md:1" in await client.ok("memory_correct", old="Wolves howl at night.", new="")
        await client.ok("memory_correct", old="- two", new="")
        await client.ok("memory_correct", old="2 m.", new="3 m,\nwith boots.")
        assert "No results" in await client.ok("memory_search", query="wolves")
        assert "Wolves howl" in await client.ok("memory_get", path="memory/removed.txt")
    assert file.read_bytes().decode() == f"{start}- one\n\nJump is 3 m,\nwith boots.\n".replace("\n", newline)


async def test_a_quote_must_name_one_place_in_our_own_files(serve, notes):
    (notes / "design.md").write_text("The user's plan.")
    async with serve() as client:
        for tool in ("memory_save", "memory_save", "memory_log"):
            await client.ok(tool, content="Doors need keys.")
        refusal = await client.fails("memory_correct", old="Doors need keys.", new="")
        assert "MEMORY.md:1, MEMORY.md:3, memory/" in refusal["message"]
        assert (await client.fails("memory_correct", old="user's plan", new=""))["code"] == "note_not_found"
        await client.ok("memory_correct", old="keys", new="levers", at="[MEMORY.md:3-3]")
    assert (notes / "MEMORY.md").read_text() == "Doors need keys.\n\nDoors need levers.\n"


async def test_a_windows_1252_file_is_named_and_left_alone(serve, notes):
    stored = ("# Notes\nLe château.\n" + "Plain text.\n" * 1000).encode("cp1252")
    (notes / "MEMORY.md").write_bytes(stored)
    async with serve() as client:
        for tool, arguments in [("memory_save", {"content": "Clé"}), ("memory_correct", {"old": "Notes", "new": ""})]:
            refusal = await client.fails(tool, arguments)
            assert (refusal["code"], refusal["executed"]) == ("not_utf8", False)
            assert "line 2" in refusal["message"]
            assert "Windows-1252" in refusal["message"]
        assert "not UTF-8" in await client.ok("memory_get", path='"MEMORY.md"')
    assert (notes / "MEMORY.md").read_bytes() == stored


async def test_words_are_found_inside_unspaced_sentences(serve, notes):
    lines = ["ประตูปราสาทต้องใช้กุญแจสีแดง", "성문을 열려면 빨간 열쇠가 필요하다", "ฉันกินข้าวทุกวัน", "⚠️lava में दरवाज़ा"]
    (notes / "MEMORY.md").write_text("\n\n".join(lines), encoding="utf-8")
    found = {"กุญแจ": 0, "กุญแจอยู่ที่ไหน": 0, "열쇠": 1, "열쇠는 어디에": 1, "ข้าว": 2, "lava": 3, "दरवाज़ा": 3}
    async with serve() as client:
        for query, line in found.items():
            hits = await client.ok("memory_search", query=query)
            assert [text for text in lines if text in hits] == [lines[line]], query
        # "News" differs from "rice" only by its tone mark.
        assert "No results" in await client.ok("memory_search", query="ข่าว")


def test_a_test_run_reads_the_users_notes_and_changes_only_its_copy(notes, tmp_path):
    (notes / "MEMORY.md").write_text("Wolves howl.\n")
    workspace = Workspace(tmp_path / "scratch", beneath=notes)
    index = Index(workspace, tmp_path / "cache")
    index.sync()
    assert index.keyword_scores("wolves", 5)
    index.close()
    workspace.append("MEMORY.md", "Bats fly.")
    workspace.correct("howl", "bite", "")
    assert workspace.read("MEMORY.md") == "Wolves bite.\n\nBats fly.\n"
    assert [(file.name, file.read_text()) for file in notes.iterdir()] == [("MEMORY.md", "Wolves howl.\n")]
