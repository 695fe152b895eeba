"""A project's files as users save them."""

import pytest

from tests.sbox.arena import put, saved, write

CODE = '// The player.\nclass Player : Component\n{\n\tstring Drop = "loot/gone.prefab";\n}\n'


@pytest.mark.parametrize(("line_end", "encoding"), [("\r", "utf-8"), ("\r\n", "utf-16")])
async def test_code_has_the_lines_that_the_compiler_sees(serve, tmp_path, line_end, encoding):
    put(tmp_path / "game/game.sbproj", {})
    write(tmp_path / "game/Assets/a.scene", saved("Me", components=[{"__type": "Player"}]))
    put(tmp_path / "game/Code/Player.cs").write_bytes(CODE.replace("\n", line_end).encode(encoding))
    async with serve(project=tmp_path / "game") as client:
        report = await client.ok("sbox_check_references")
    assert report["broken"] == []
    assert [(row["target"], row["line"]) for row in report["cannotTell"]] == [("loot/gone.prefab", 4)]


@pytest.mark.parametrize("content", ["", '// Mine.\n{"Title": "a"}', '{"Title": "a",}'])
async def test_a_project_file_that_is_not_json_is_reported(serve, tmp_path, content):
    put(tmp_path / "game/game.sbproj", content)
    async with serve(project=tmp_path / "game") as client:
        report = await client.ok("sbox_check_references")
    assert [(row["kind"], row["file"].endswith("game.sbproj")) for row in report["broken"]] == [
        ("unreadable_file", True)
    ]
