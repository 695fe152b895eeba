"""Saving while another program has the file open, which Windows refuses."""

import ast
import sys
from pathlib import Path

import pytest

from gamemcp.testing import connect
from tests.support import ROOT

windows_only = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")

RENAMES_BY_ITSELF = {
    "gamemcp/files.py": "it is the rename that waits",
    "gamemcp/_runtime/audit.py": "the next line of the log tries again",
    "gamemcp_gmod/mailbox.py": "it falls back on the one that waits",
    "gamemcp_gmod/setup.py": "it moves a folder, and says to close the game",
}


def is_rename(node):
    if not isinstance(node, ast.Call) or not isinstance(node.func, ast.Attribute):
        return False
    if ast.unparse(node.func) in ("os.replace", "os.rename", "os.renames", "shutil.move"):
        return True
    # str.replace takes two arguments, and the replace of dates and dataclasses takes keywords.
    return node.func.attr in ("replace", "rename") and len(node.args) == 1 and not node.keywords


def test_every_rename_of_a_file_is_the_one_that_waits():
    renaming = {
        file.relative_to(source).as_posix()
        for source in (ROOT / "core/src", *ROOT.glob("plugins/*/src"))
        for file in source.rglob("*.py")
        if (b"replace(" in (text := file.read_bytes()) or b"rename" in text or b"move(" in text)
        and any(map(is_rename, ast.walk(ast.parse(text))))
    }
    assert renaming == set(RENAMES_BY_ITSELF)


async def refused_until_closed(client, file, tool, **arguments):
    before = file.read_bytes()
    with file.open():
        message = (await client.fails(tool, arguments))["message"]
    assert "Another program has the file open" in message
    assert "disk" not in message
    assert file.read_bytes() == before
    await client.ok(tool, arguments)
    assert file.read_bytes() != before


@windows_only
async def test_a_held_note_is_named_as_such(home, tmp_path):
    (file := tmp_path / "MEMORY.md").write_text("Doors need keys.\n")
    async with connect(
        home, only=["memory"], settings={"memory.workspace": tmp_path, "memory.embeddings": False}
    ) as client:
        await refused_until_closed(client, file, "memory_correct", old="keys", new="levers")


@windows_only
async def test_a_held_world_is_named_as_such(home):
    async with connect(home, only=["bevy"], settings={"bevy.headless": True}) as client:
        await client.ok("gen_spawn_primitive", name="a", shape="Cuboid")
        folder = Path((await client.ok("gen_save_world", name="keep"))["path"])
        await client.ok("gen_spawn_primitive", name="b", shape="Cuboid")
        await refused_until_closed(client, folder / "world.json", "gen_save_world", name="keep")
