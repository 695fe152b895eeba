"""Finding files, noticing changes, and bad ones."""

import gc
import json
import os
import random
import tracemalloc

import pytest

from gamemcp import ToolError, files
from gamemcp_sbox.model import Node
from gamemcp_sbox.saved import documents
from gamemcp_sbox.saved.store import Store
from tests.sbox.arena import by_id, component, give_id, guid, instance, saved, target, write
from tests.sbox.fuzz import damaged


def chain(depth):
    node = saved("leaf")
    for level in range(depth - 1):
        node = saved(f"level {level}", node)
    return node


async def test_a_scene_is_found_as_users_name_it(serve, project):
    path = project / "Assets/scenes/arena.scene"
    spellings = [
        "ARENA",
        "arena.scene",
        "scenes/arena",
        "Scenes\\Arena.scene",
        "Assets/scenes/arena.scene",
        f'"{path}"',
    ]
    async with serve(project=project / "arena.sbproj") as client:
        for spelling in spellings:
            assert (await client.ok("get_scene_summary", scene=spelling))["totalObjects"] == 40
        assert (await client.ok("get_scene_summary", scene="drone"))["totalObjects"] == 3
        error = await client.fails("get_scene_summary", scene="arnea")
        assert ("'arena'?" in error["message"], error["savedScenes"]) == (True, ["Assets/scenes/arena.scene"])
        write(project / "Assets/old/arena.scene")
        assert len((await client.fails("get_scene_summary", scene="arena"))["candidates"]) == 2
        for odd in ("a\0b", "x" * 5000, str(project), "~nobody"):
            assert (await client.fails("get_scene_summary", scene=odd))["code"] in ("invalid_path", "file_not_found")


async def test_a_relative_path_is_in_the_workspace_or_else_the_current_folder(serve, home, project, monkeypatch):
    write(home / "workspace/kept.scene", saved("Kept"))
    write(project / "old.scene", saved("Old"))
    monkeypatch.chdir(project)
    async with serve() as client:
        assert "Kept" in await client.ok("get_scene_hierarchy", scene="'kept.scene'")
        assert "Old" in await client.ok("get_scene_hierarchy", scene="old.scene")
        assert (await client.ok("sbox_check_references", project="."))["checked"] == str(project)


async def test_without_a_project_the_assets_root_and_libraries_are_found_from_the_file(serve, project):
    write(project / "Libraries/props/Assets/barrel.prefab", saved("Barrel", saved("Lid")))
    stubs = instance("barrel.prefab", "a"), instance("prefabs/gun.prefab", "b"), instance("../out.prefab", "c")
    write(project / "out.prefab", saved("Outside", saved("The assets")))
    file = write(project / "Assets/maps/deep/yard.scene", *stubs)
    async with serve() as client:
        summary = await client.ok("get_scene_summary", scene=str(file))
        assert "sbox.project" in (await client.fails("get_scene_summary", scene="yard"))["message"]
    assert summary["totalObjects"] == 5
    assert summary["warnings"][0].endswith(": ../out.prefab.")


async def test_folders_that_differ_only_in_letter_case_do_not_hide_each_other(serve, project):
    for folder in ("assets", "Assets/prefabs", "Assets/PREFABS"):
        write(project / folder / f"in {len(folder)}{folder[-1]}.prefab", saved("Crate", saved("Lid")))
    names = ["in 6s.prefab", "prefabs/in 14s.prefab", "prefabs/in 14S.prefab", "prefabs/gun.prefab"]
    write(project / "Assets/yard.scene", *(instance(name, name) for name in names))
    async with serve(project=project) as client:
        assert (await client.ok("get_scene_summary", scene="yard"))["totalObjects"] == 8
        assert (await client.ok("get_scene_summary", scene="arena"))["totalObjects"] == 40
        assert (await client.ok("sbox_check_references"))["broken"] == []


async def test_a_prefab_is_found_by_its_id_before_its_path(serve, project):
    assets = project / "Assets"
    give_id(moved := write(assets / "moved/crate.prefab", saved("Crate", saved("Lid"))), "crate")
    give_id(write(assets / "crate.prefab", saved("Usurper")), "another")
    references = [by_id("crate", "crate.prefab"), by_id("unknown", "prefabs/gun.prefab"), {"Id": guid("crate")}]
    write(assets / "yard.scene", *(instance(reference, str(n)) for n, reference in enumerate(references)))

    async def roots():
        rows = (await client.ok("find_game_objects", scene="yard", isPrefabInstance=True))["results"]
        return [(row["name"], row["prefabSource"]) for row in rows]

    async with serve(project=project) as client:
        crate = ("Crate", "moved/crate.prefab")
        assert await roots() == [crate, ("Gun", "prefabs/gun.prefab"), crate]
        moved.unlink()
        assert (await roots())[0] == ("Usurper", "crate.prefab")


async def test_a_bom_and_crlf_change_nothing(serve, project):
    async with serve(project=project) as client:
        before = await client.ok("get_scene_hierarchy", scene="arena")
        texts = {file: file.read_text(encoding="utf-8") for file in project.glob("Assets/*/*")}
        # Windows PowerShell's > writes UTF-16.
        for encoding in ("utf-8-sig", "utf-16"):
            for file, text in texts.items():
                file.write_text(f"\n{text}", encoding=encoding, newline="\r\n")
            assert await client.ok("get_scene_hierarchy", scene="arena") == before


async def test_a_changed_prefab_is_noticed_even_if_its_size_and_time_are_not(serve, project, monkeypatch):
    gun = project / "Assets/Prefabs/Gun.prefab"
    # As on a disk whose clock has not ticked.
    monkeypatch.setattr(files, "stamp", lambda path: files.Stamp(0, 0, 0, 0))
    monkeypatch.setattr(files.Stamp, "settled", False)
    async with serve(project=project) as client:
        assert "Muzzle" in await client.ok("get_scene_hierarchy", scene="arena")
        gun.write_bytes(gun.read_bytes().replace(b"Muzzle", b"Nozzle"))
        assert "Nozzle" in await client.ok("get_scene_hierarchy", scene="arena")
        gun.unlink()
        assert "Warning: " in await client.ok("get_scene_hierarchy", scene="arena")


async def test_an_old_file_is_read_once_until_it_changes(serve, tmp_path, monkeypatch):
    file = write(tmp_path / "a.scene", saved("One"))
    monkeypatch.setattr(files.Stamp, "settled", True)
    reads, read = [], documents.Version.read
    monkeypatch.setattr(documents.Version, "read", lambda version: reads.append(version) or read(version))
    async with serve() as client:
        for _ in range(3):
            await client.ok("get_scene_summary", scene=str(file))
        write(file, saved("Two more"))
        assert "Two" in await client.ok("get_scene_hierarchy", scene=str(file))
    assert len(reads) == 2


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (b'{"GameObjects": [{"Name": "cut', "invalid_scene"),
        (b"", "invalid_scene"),
        (b'{"GameObjects": [\r\n<<<<<<< HEAD\r\n{}\r\n=======\r\n>>>>>>> other\r\n]}', "merge_conflict"),
        (b"\x89PNG\xff\x00", "invalid_scene"),
        (b'{"Title": "a project"}', "invalid_scene"),
        (b'{"GameObjects": [7]}', "invalid_scene"),
        (b'{"GameObjects": [{"Position": "1,5;2,5;0;1,5"}]}', "invalid_scene"),
        (json.dumps({"GameObjects": [chain(101)]}).encode(), "nested_too_deep"),
        (b'{"GameObjects":' + b'[{"Children":' * 100_000, "nested_too_deep"),
    ],
    ids=["truncated", "empty", "conflict", "binary", "other", "shape", "position", "deep", "bottomless"],
)
async def test_a_bad_file_is_named(serve, tmp_path, content, code):
    (file := tmp_path / "bad.scene").write_bytes(content)
    async with serve() as client:
        error = await client.fails("get_scene_summary", scene=str(file))
    assert (error["code"], "bad.scene" in error["message"]) == (code, True)


async def test_the_deepest_scene_allowed_can_be_returned_whole(serve, tmp_path):
    file = write(tmp_path / "deep.scene", chain(100))
    async with serve() as client:
        reply = await client.call(
            "get_game_object_details", scene=str(file), name="level 98", includeChildrenRecursive=True
        )
    assert not reply.is_error


async def test_loops_and_explosions_are_refused_before_expanding(serve, tmp_path, monkeypatch):
    write(tmp_path / "a.prefab", saved("A", instance("b.prefab", "b")))
    write(tmp_path / "b.prefab", saved("B", instance("A.prefab", "a")))
    for level in range(40):
        write(tmp_path / f"deep{level}.prefab", instance(f"deep{level + 1}.prefab", "x"))
    for level in range(9):
        write(tmp_path / f"wide{level}.prefab", saved("W", *[instance(f"wide{level + 1}.prefab", "x")] * 10))
    write(tmp_path / "user.scene", instance("cut.prefab", "x"))
    (tmp_path / "cut.prefab").write_text("{")
    async with serve() as client:

        async def refusal(name):
            return await client.fails("get_scene_summary", scene=str(tmp_path / name))

        assert "includes itself (a.prefab > b.prefab > a.prefab)" in (await refusal("a.prefab"))["message"]
        assert (await refusal("deep0.prefab"))["code"] == "nested_too_deep"
        assert (await refusal("wide0.prefab"))["code"] == "too_large"
        assert (await refusal("user.scene"))["file"].endswith("cut.prefab")
        monkeypatch.setattr(documents, "MAX_FILE_BYTES", 10)
        assert (await refusal("a.prefab"))["code"] == "too_large"


def refusal_in_little_memory(file):
    tracemalloc.start()
    try:
        with pytest.raises(ToolError, match=file.name) as refusal:
            Store(None).open(file)
        assert tracemalloc.get_traced_memory()[1] < 5 * 2**20
    finally:
        tracemalloc.stop()
    return refusal.value.code


def test_a_large_file_of_another_kind_is_refused_unread(tmp_path):
    (file := tmp_path / "map.vpk").write_bytes(b"VPK")
    os.truncate(file, 20 * 2**20)
    assert refusal_in_little_memory(file) == "invalid_scene"


def test_variants_that_each_repeat_a_large_prefab_are_refused_before_expanding(tmp_path):
    for level in range(5):
        write(tmp_path / f"p{level}.prefab", saved("W", *[instance(f"p{level - 1}.prefab", "x")] * 10))
    for level in range(5, 25):
        write(tmp_path / f"p{level}.prefab", instance(f"p{level - 1}.prefab", "x"))
    assert refusal_in_little_memory(write(tmp_path / "a.scene", instance("p24.prefab", "x"))) == "too_large"


def test_a_replaced_scene_is_freed_without_the_collector(tmp_path):
    store = Store(None)
    gc.disable()
    try:
        store.open(write(tmp_path / "a.scene", saved("Replaced", saved("Replaced"))))
        store.open(write(tmp_path / "a.scene", saved("New")))
        assert not gc.isenabled()
        assert not [item for item in gc.get_objects() if type(item) is Node and item.name == "Replaced"]
    finally:
        gc.enable()


def test_a_load_that_starts_as_another_ends_leaves_the_collector_on(tmp_path, monkeypatch):
    def paused_until_now():
        gc.enable()
        return False

    try:
        with monkeypatch.context() as patch:
            patch.setattr(gc, "isenabled", paused_until_now)
            Store(None).open(write(tmp_path / "a.scene", saved("One")))
        assert gc.isenabled()
    finally:
        gc.enable()


async def test_damaged_files_never_crash_a_tool(serve, project):
    rng = random.Random(5)
    arena = project / "Assets/scenes/arena.scene"
    units = json.loads(arena.read_bytes())["GameObjects"][1]
    units["Children"][0]["__PrefabInstancePatch"] |= {
        "AddedObjects": [
            {"Id": target("X"), "Parent": target("gun"), "Data": saved("X", components=[component("A", "a")])}
        ],
        "MovedObjects": [{"Id": target("muzzle"), "NewParent": target("X")}],
        "RemovedObjects": [{"Id": target("skin", "Component")}],
    }
    write(arena, units)
    clean = write(project / "Assets/clean.scene", units)
    other = write(project / "Assets/other.scene", units | {"Name": "Other", "Children": units["Children"][::-1]})
    originals = {file: json.loads(file.read_bytes()) for file in project.glob("Assets/*/*")}
    calls = [
        ("get_scene_summary", {"scene": str(arena)}),
        ("get_game_object_details", {"scene": str(arena), "id": guid("Units"), "includeChildrenRecursive": True}),
        ("get_component_properties", {"scene": str(arena), "name": "Drone", "componentType": "Health"}),
        ("sbox_diff_scenes", {"before": str(clean), "after": str(arena)}),
        ("sbox_check_references", {"scene": str(arena)}),
        ("sbox_find_usages", {"project": str(project), "asset": "gun"}),
        ("sbox_merge_scenes", {"base": str(clean), "ours": str(arena), "theirs": str(other)}),
    ]
    async with serve() as client:
        for _ in range(60):
            file = rng.choice(list(originals))
            file.write_text(json.dumps(damaged(originals[file], rng)))
            for tool, arguments in calls:
                result = await client.runtime.call(tool, arguments)
                assert not result.is_error or result.value["code"] != "internal_error", result.value
            file.write_text(json.dumps(originals[file]))
