"""Files that the real editor saved, against the figures in their SOURCES.md."""

import pytest

from tests.support import shared_data

NPCS = "sandbox/Assets/scenes/npc_testing.scene"
VENT = "sandbox/Assets/entities/thruster/roof_vent_metal_wide.prefab"
AVATAR = "menu/Assets/scenes/avatar.scene"
BEACH = "grubs/scenes/beach.scene"


def sample(name):
    return str(shared_data(f"sbox-scenes/{name}"))


async def test_every_count(serve):
    lines = shared_data("sbox-scenes/SOURCES.md").read_text(encoding="utf-8").splitlines()
    rows = [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines if line.count("|") == 10]
    assert len(rows[2:]) == 6
    async with serve(settings={"max_result_bytes": 10**6}) as client:
        for name, _version, stored, *expected in rows[2:]:
            summary = await client.ok("get_scene_summary", scene=sample(name))
            found = (await client.ok("find_game_objects", scene=sample(name), maxResults=500))["results"]
            assert [
                *(summary[key] for key in ("rootObjects", "totalObjects", "disabledObjects")),
                sum(not row["active"] for row in found),
                sum(row["instances"] for row in summary["prefabBreakdown"]),
                sum(row["count"] for row in summary["componentBreakdown"]),
            ] == list(map(int, expected)), name
            assert sum("insidePrefab" not in row for row in found) == int(stored), name


async def test_every_position(serve):
    async with serve() as client:
        lights = await client.ok("find_game_objects", scene=sample(VENT), nameContains="Point Light")
        spine = await client.ok(
            "find_game_objects", scene=sample(AVATAR), pathContains="Human Body/pelvis/spine_0/spine_1"
        )
    assert {row["id"]: tuple(row["position"].values()) for row in lights["results"]} == {
        "a6f535dd-f0e9-4272-a90f-9ed041482b78": (0, 22.66, 25.39),
        "ba9ef124-dcb2-4397-9d91-f3f431731644": (0, -17.26, 31.26),
    }
    assert spine["results"][0]["position"] == {"x": 0.49, "y": 0, "z": 44.19}


async def test_missing_prefabs_of_an_old_scene_are_reported(serve):
    async with serve() as client:
        found = await client.ok("find_game_objects", scene=sample(BEACH), isPrefabInstance=True)
    assert "prefabs/bazooka.prefab, prefabs/grub.prefab" in found["warnings"][0]
    rows = [(row["name"], row["enabled"], row["prefabMissing"], row["components"]) for row in found["results"]]
    assert rows == [("Grub", False, True, []), ("Bazooka", False, True, [])]


async def test_a_patch_adds_objects_whose_references_reach_the_instance(serve):
    async with serve(project=sample("sandbox")) as client:
        clothes = await client.ok("find_game_objects", scene=sample(NPCS), nameContains="Clothing - ")
        shirt = await client.ok(
            "get_component_properties", scene=sample(NPCS), name="Clothing - blue_shirt", componentType="Skinned"
        )
        body = await client.ok(
            "get_game_object_details", scene=sample(NPCS), id=shirt["properties"]["BoneMergeTarget"]["go"]
        )
        own = await client.ok("find_game_objects", scene="scientist", nameContains="Clothing - ")
    assert clothes["total"] == own["total"] + 7
    assert "Clothing - blue_shirt" in [child["name"] for child in body["children"]]


@pytest.mark.parametrize(("name", "stale"), [(NPCS, 14), (VENT, 1)])
async def test_stale_patch_entries_are_counted(serve, name, stale):
    async with serve() as client:
        assert (await client.ok("sbox_check_references", scene=sample(name)))["staleOverrides"] == stale


async def test_what_the_editor_saved_has_no_broken_references(serve):
    async with serve() as client:
        report = await client.ok("sbox_check_references", project=sample("sandbox"))
    assert (report["files"], report["broken"]) == (4, [])
