import json
import re

import pytest

from gamemcp.testing import check_tools
from tests.sbox.arena import ODD_NAME, guid, saved, write
from tests.support import shared_data


@pytest.fixture
async def ask(serve, project):
    async with serve(project=project) as client:

        async def call(tool, fails=False, **arguments):
            return await (client.fails if fails else client.ok)(tool, {"scene": "arena", **arguments})

        yield call


def names(result):
    return [row["name"] for row in result["results"]]


async def test_tools_are_fit_to_be_listed(home):
    await check_tools(home, "sbox")


async def test_every_upstream_name_and_argument_is_there(serve):
    upstream = json.loads(shared_data("upstream-tools.json").read_text())["sbox"]
    async with serve() as client:
        schemas = {tool.name: tool.input_schema for tool in (await client.mcp.list_tools()).tools}
    assert {name: sorted(schemas[name]["properties"].keys() - {"scene", "instance"}) for name in upstream} == upstream


async def test_summary_counts_disabled_subtrees_large_parents_and_instance_roots(ask, project):
    summary = await ask("get_scene_summary")
    path = str((project / "Assets/scenes/arena.scene").resolve())
    assert (summary["source"], summary["scene"]) == ("file", {"name": "arena", "path": path, "playing": False})
    assert [summary[f"{key}Objects"] for key in ("total", "root", "enabled", "disabled")] == [40, 4, 39, 1]
    assert summary["uniqueTags"] == ["flying", "light", "team"]
    assert summary["componentBreakdown"][0] == {"type": "BoxCollider", "count": 30}
    assert [row["instances"] for row in summary["prefabBreakdown"]] == [2, 2]
    assert summary["networkModeBreakdown"] == {"Snapshot": 37, "Object": 2, "Never": 1}
    assert [root["name"] for root in summary["rootObjectList"]] == ["Sun", "Units", "Crates", ODD_NAME]


async def test_a_row_has_upstreams_fields(ask):
    found = await ask("find_game_objects", nameContains="GUN")
    assert found["results"][1] == {
        "id": guid("gun 2"),
        "name": "Gun",
        "path": "arena/Units/Drone/Gun",
        "enabled": True,
        "active": False,
        "tags": ["flying", "team"],
        "components": ["Weapon"],
        "position": {"x": 80, "y": 0, "z": 10},
        "childCount": 1,
        "isPrefabInstance": True,
        "prefabSource": "prefabs/gun.prefab",
        "insidePrefab": "prefabs/drone.prefab",
        "isNetworkRoot": None,
        "networkMode": "Snapshot",
    }


async def test_filters(ask):
    assert names(await ask("find_game_objects", hasTag="Flying", hasComponent="Sandbox.Weapon")) == ["Gun", "Gun"]
    assert names(await ask("find_game_objects", hasComponent="renderer", enabledOnly=True)) == ["Drone"]
    assert names(await ask("find_game_objects", pathContains="NA/units/dr", isPrefabInstance=False)) == ["Muzzle"] * 2
    assert (await ask("find_game_objects", nameContains="Plans"))["total"] == 0
    assert (await ask("find_game_objects", fails=True, isNetworkRoot=False))["code"] == "unknown_to_source"


async def test_sorting_comes_before_the_cut(ask):
    origin = {"sortOriginX": 288, "sortOriginY": -100, "sortOriginZ": 0}
    nearest = await ask("find_game_objects", sortBy="distance", maxResults=2, **origin)
    assert [(row["name"], row["distanceFromOrigin"]) for row in nearest["results"]] == [
        ("Crate 29", 2),
        ("Crate 28", 8),
    ]
    assert (nearest["total"], "Showing 2" in nearest["summary"]) == (40, True)
    assert names(await ask("find_game_objects", sortBy="componentCount", maxResults=-5)) == ["Drone"]
    assert names(await ask("find_game_objects", sortBy="name", maxResults=2)) == [ODD_NAME, "Crate 0"]
    assert "sortOriginX" in (await ask("find_game_objects", fails=True, sortBy="distance"))["message"]


async def test_radius_includes_its_edge(ask):
    assert names(await ask("find_game_objects_in_radius", x=100, y=20, z=0, radius=10)) == ["Drone", "Gun"]
    assert names(await ask("find_game_objects_in_radius", x=80, y=0, z=0, hasComponent="Health", enabledOnly=True)) == [
        "Drone"
    ]


async def test_hierarchy(ask):
    assert (await ask("get_scene_hierarchy", rootId=guid("Drone 2").upper())).splitlines()[2:] == [
        f"- Drone (ID: {guid('Drone 2')}) (disabled) #flying #team [SkinnedModelRenderer, ModelRenderer, Health]",
        f"  - Gun (ID: {guid('gun 2')}) #flying #team [Weapon]",
        f"    - Muzzle (ID: {guid('muzzle 2')}) #flying #team",
    ]
    assert re.findall(r"  children:(\d+)", await ask("get_scene_hierarchy", rootOnly=True)) == ["0", "2", "30", "0"]
    assert (await ask("get_scene_hierarchy", includeDisabled=False)).count("Muzzle") == 1


async def test_an_ambiguous_name_lists_the_other_matches(ask):
    others = [{"id": guid("Drone 2"), "path": "arena/Units/Drone"}]
    drone = await ask("get_game_object_details", name="drone")
    assert (drone["id"], drone["otherMatches"], drone["parent"]["name"]) == (guid("Drone 1"), others, "Units")
    assert drone["worldTransform"]["rotation"] == {"pitch": 0, "yaw": 90, "roll": 0}
    health = await ask("get_component_properties", name="drone", componentType="heal")
    assert (health["otherMatches"], health["properties"]["Max"]) == (others, 250)
    assert health["properties"]["Target"]["go"] == guid("gun 1")


async def test_an_exact_component_type_beats_a_longer_one(ask):
    model = await ask("get_component_properties", id=guid("Drone 1"), componentType="modelrenderer")
    assert (model["componentType"], model["enabled"]) == ("ModelRenderer", False)
    assert model["otherComponents"] == ["SkinnedModelRenderer"]


async def test_what_is_not_there_is_an_error_with_a_way_on(ask):
    assert "Did you mean 'Drone'?" in (await ask("get_game_object_details", fails=True, name="Dorne"))["message"]
    assert (await ask("get_game_object_details", fails=True))["code"] == "invalid_argument"
    assert (await ask("get_scene_hierarchy", fails=True, rootId="nonsense"))["code"] == "object_not_found"
    error = await ask("get_component_properties", fails=True, name="Sun", componentType="Health")
    assert "It has: DirectionalLight" in error["message"]


async def test_instances_are_counted_by_their_roots(ask):
    assert names(await ask("get_prefab_instances", prefabPath="Prefabs\\Drone")) == ["Drone", "Drone"]
    breakdown = (await ask("get_prefab_instances", enabledOnly=True))["breakdown"]
    assert [tuple(row.values()) for row in breakdown] == [("prefabs/gun.prefab", 2), ("prefabs/drone.prefab", 1)]


async def test_a_name_cannot_pass_for_another_line(ask, tmp_path):
    file = write(tmp_path / "odd.scene", saved("One\n- Two"))
    assert len((await ask("get_scene_hierarchy", scene=str(file))).splitlines()) == 3
