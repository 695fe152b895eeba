"""The diff, and the check for broken references."""

import json
import shutil

from tests.sbox.arena import component, guid, instance, link_to, override, saved, write


async def test_diff_names_each_object_and_property(serve, project, tmp_path):
    arena = project / "Assets/scenes/arena.scene"
    # As `git show` would leave it: outside the project, and so away from its prefabs.
    before = shutil.copy(arena, tmp_path / "old.scene")
    sun, units, crates, *rest = json.loads(arena.read_bytes())["GameObjects"]
    sun |= {"Position": "0,0,600", "Scale": "1.0,1,1", "Components": [component("Fog", "fog", Density=2)]}
    units["Children"][0]["__PrefabInstancePatch"]["PropertyOverrides"] += [override("health", "Max", 5, "Component")]
    del crates["Children"][0]
    moved = crates["Children"].pop()
    async with serve() as client:
        assert (await client.ok("sbox_diff_scenes", before=str(before), after=str(arena)))["identical"]
        write(arena, sun, units, crates, moved, saved("New"), *rest, SceneProperties={"TimeScale": 2})
        diff = await client.ok("sbox_diff_scenes", before=str(before), after=str(arena))
        cut = await client.ok("sbox_diff_scenes", before=str(before), after=str(arena), maxResults=1)
    assert diff["added"] == [{"id": guid("New"), "path": "arena/New"}]
    assert diff["removed"] == [{"id": guid("Crate 0"), "path": "old/Crates/Crate 0"}]
    assert {row["path"]: row["changes"] for row in diff["changed"]} == {
        "arena/Sun": [
            {"property": "Position", "before": [0, 0, 500.5], "after": [0, 0, 600]},
            {"component": "Fog", "change": "added", "after": {"Density": 2}},
            {"component": "DirectionalLight", "change": "removed", "before": {}},
        ],
        "arena/Units/Drone": [{"component": "Health", "property": "Max", "before": 250, "after": 5}],
        "arena/Crate 29": [{"property": "Parent", "before": guid("Crates"), "after": None}],
    }
    assert diff["sceneChanges"] == [{"property": "SceneProperties", "before": None, "after": {"TimeScale": 2}}]
    assert (len(cut["changed"]), cut["counts"]["changed"], cut["identical"]) == (1, 3, False)


async def test_components_without_ids_are_paired_by_type(serve, tmp_path):
    def scene(name, far):
        parts = [{"__type": "Camera", "Clip": {"Near": 1, "Far": far}}, {"__type": "Camera"}]
        return str(write(tmp_path / name, {"Id": guid("eye"), "Components": parts}))

    async with serve() as client:
        diff = await client.ok("sbox_diff_scenes", before=scene("a.scene", 10), after=scene("b.scene", 20))
    assert diff["changed"][0]["changes"] == [{"component": "Camera", "property": "Clip.Far", "before": 10, "after": 20}]


async def test_broken_references_are_found_and_sound_ones_are_not(serve, project):
    assets = project / "Assets"
    (assets / "here.vmdl_c").touch()
    sound = [
        link_to("Hidden"),
        link_to("in lost"),
        {"_type": "gameobject", "prefab": "prefabs/gun.prefab"},
        "here.vmdl",
    ]
    door = component(
        "Door",
        "door",
        Sound=sound,
        Keys=[link_to("deleted")],
        Lock={"_type": "component", "component_id": guid("deleted lock"), "go": guid("Door")},
        Loot={"_type": "gameobject", "prefab": "prefabs/loot.prefab"},
        Next="scenes/cellar.scene",
        Model="models/dev/box.vmdl",
    )
    async with serve(project=project) as client:
        assert (await client.ok("sbox_check_references"))["broken"] == []
        lost = instance("lost.prefab", "lost", {"x": "in lost"})
        objects = (
            saved("Door", components=[door]),
            saved("Hidden", Tags="mcp_ignore"),
            lost,
            saved("Twin"),
            saved("Twin"),
        )
        write(assets / "hall.scene", *objects)
        (assets / "merged.scene").write_text("<<<<<<< HEAD")
        report = await client.ok("sbox_check_references")
        assert (await client.ok("sbox_check_references", scene="hall"))["brokenCount"] == 6
    assert [(row["kind"], row.get("property"), row.get("target")) for row in report["broken"]] == [
        ("missing_object", "Keys[0]", guid("deleted")),
        ("missing_component", "Lock", guid("deleted lock")),
        ("missing_prefab", "Loot", "prefabs/loot.prefab"),
        ("missing_scene", "Next", "scenes/cellar.scene"),
        ("missing_prefab", None, "lost.prefab"),
        ("duplicate_id", None, guid("Twin")),
        ("unreadable_file", None, None),
    ]
    assert [row["asset"] for row in report["assetsNotInProject"]] == ["models/dev/box.vmdl"]


async def test_the_check_needs_a_project(serve, project, tmp_path):
    async with serve() as client:
        assert (await client.fails("sbox_check_references"))["code"] == "project_not_set"
        assert (await client.fails("sbox_check_references", project=str(tmp_path)))["code"] == "project_not_found"
        assert (await client.ok("sbox_check_references", project=str(project)))["files"] == 3
