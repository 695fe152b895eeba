"""The stated limits of saved projects hold as stated, and what they leave out is named."""

import weakref

import pytest

from gamemcp import ToolError
from gamemcp._base import memory
from gamemcp_sbox.analysis.project import MAX_TEXT_BYTES
from gamemcp_sbox.saved import documents, store
from gamemcp_sbox.saved.loader import MAX_PREFAB_NESTING
from tests.sbox.arena import instance, put, saved, write


async def test_a_source_file_that_is_searched_only_in_part_is_named(serve, project):
    put(project / "Code/Full.cs", 'Tags.Has("lava");'.rjust(MAX_TEXT_BYTES))
    put(project / "Code/Long.cs", 'Tags.Has("lava");'.rjust(MAX_TEXT_BYTES + 100))
    async with serve(project=project) as client:
        found = await client.ok("sbox_find_usages", tag="lava")
    assert [use["file"] for use in found["usages"]] == ["Code/Full.cs"]
    (warning,) = found["warnings"]
    assert "Long.cs after its first 16 MB" in warning


async def test_prefabs_may_be_nested_as_deep_as_the_limit(serve, project):
    write(project / "Assets/1.prefab", saved("root 1"))
    for depth in range(2, MAX_PREFAB_NESTING + 2):
        write(project / f"Assets/{depth}.prefab", saved(f"root {depth}", instance(f"{depth - 1}.prefab", f"{depth}")))
    deepest, too_deep = (
        str(write(project / f"Assets/{depth}.scene", instance(f"{depth}.prefab", "top")))
        for depth in (MAX_PREFAB_NESTING, MAX_PREFAB_NESTING + 1)
    )
    async with serve(project=project) as client:
        assert (await client.ok("get_scene_summary", scene=deepest))["totalObjects"] == MAX_PREFAB_NESTING
        assert (await client.fails("get_scene_summary", scene=too_deep))["code"] == "nested_too_deep"


@pytest.mark.parametrize(("objects", "stays"), [(1, True), (1000, False)])
def test_a_large_scene_is_let_go_before_another_is_read(project, monkeypatch, objects, stays):
    monkeypatch.setattr(store, "_BYTES_KEPT_BESIDE", 100_000)
    scenes = store.Store(project)
    path = write(project / "Assets/first.scene", *(saved(str(number)) for number in range(objects)))
    first = weakref.ref(scenes.open(path))
    scenes.open(write(project / "Assets/second.scene", saved("only")))
    assert (first() is not None) == stays


def test_a_scene_that_memory_cannot_hold_is_refused_before_it_is_parsed(tmp_path, monkeypatch):
    (scene := tmp_path / "large.scene").write_bytes(b'{"GameObjects": []}')
    monkeypatch.setattr(memory, "_LARGE_BYTES", 0)
    assert documents.read_scene(scene) == {"GameObjects": []}
    monkeypatch.setattr(memory, "_OBJECT_BYTES", 2**57)
    monkeypatch.setattr(memory, "_PIECE_BYTES", 2**56)
    with pytest.raises(ToolError, match=r"large\.scene needs about \d+ MB of free memory"):
        documents.read_scene(scene)
