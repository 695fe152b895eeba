"""The diff."""

import json
import shutil

from tests.sbox.arena import by_id, component, guid, override, saved, write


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


async def test_order_and_ignored_subtrees_keep_files_from_being_identical(serve, tmp_path):
    a, b = saved("A"), saved("B")

    async def diff(before, after):
        files = [str(write(tmp_path / f"{n}.scene", *objects)) for n, objects in enumerate((before, after))]
        return await client.ok("sbox_diff_scenes", before=files[0], after=files[1])

    async with serve() as client:
        (change,) = (await diff([saved("P", a, b)], [saved("P", b, a)]))["changed"][0]["changes"]
        assert change == {"property": "order of children", "from": 0, "before": ["A", "B"], "after": ["B", "A"]}
        hidden = await diff([saved("P", a, Tags="mcp_ignore")], [saved("P", b, Tags="mcp_ignore")])
        assert (hidden["identical"], hidden["added"], "ignored" in hidden["warnings"][0]) == (False, [], True)
        forms = [
            [saved("P", components=[component("Prop", "p", Model=m, Parts=[{"Model": m}])])]
            for m in ("a.vmdl", by_id("a", "a.vmdl"))
        ]
        assert (await diff(*forms))["identical"]


async def test_diff_against_a_git_revision(serve, project, git):
    arena = project / "Assets/scenes/arena.scene"
    objects = json.loads(arena.read_bytes())["GameObjects"]
    write(arena, *objects, saved("First"))
    git("commit", "-am", "First")
    write(arena, *objects, saved("First"), saved("Second"))
    write(project / "Assets/new.scene")
    async with serve(project=project) as client:
        uncommitted = await client.ok("sbox_diff_scenes", after="arena")
        both = await client.ok("sbox_diff_scenes", after="arena", revision="HEAD~1")
        for after, revision, code in [
            ("arena", "nonsense", "git_failed"),
            ("arena", "--output=x", "invalid_argument"),
            ("new", "HEAD", "file_not_found"),
        ]:
            assert (await client.fails("sbox_diff_scenes", after=after, revision=revision))["code"] == code
    assert (uncommitted["before"]["revision"], uncommitted["counts"]) == (
        "HEAD",
        {"added": 1, "removed": 0, "changed": 0},
    )
    assert [row["path"] for row in both["added"]] == ["arena/First", "arena/Second"]
