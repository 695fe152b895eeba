import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gamemcp_sbox import transforms
from tests.sbox.arena import component, guid, instance, link_to, override, saved, target, write


@pytest.fixture
def assets(tmp_path):
    health = component("Health", "health", Max=1, Target=link_to("B"))
    variables = [{"Id": "Life", "Targets": [{"Id": guid("health"), "Property": "Max"}]}]
    children = [saved("A", saved("A1")), saved("B", Position="0,1,0"), saved("C")]
    root = saved(
        "Root", *children, components=[health], Position="5,5,5", Tags="own", NetworkMode=1, __variables=variables
    )
    write(tmp_path / "game/box.prefab", root)
    return tmp_path / "game"


@pytest.fixture
async def expand(serve, assets):
    """The project has no Assets folder or .sbproj file, so its root must be found from the scene."""
    async with serve() as client:

        async def call(stub, tool="find_game_objects", **arguments):
            return await client.ok(tool, arguments, scene=str(write(assets / "scenes/s.scene", stub)))

        yield call


def paths(found):
    return [row["path"].removeprefix("s/Root") for row in found["results"][1:]]


def addition(name, parent, previous=None, data=None):
    placement = {"Parent": target(parent), "PreviousElement": previous and target(previous)}
    return {"Id": target(name), **placement, "Data": data or saved(name)}


def move(name, parent, previous=None):
    return {"Id": target(name), "NewParent": target(parent), "NewPreviousElement": previous and target(previous)}


@pytest.mark.parametrize(
    ("patch", "expected"),
    [
        ({"RemovedObjects": [{"Id": target("A")}, {"Id": target("gone")}]}, ["/B", "/C"]),
        (
            {"AddedObjects": [addition("Z", "Y"), addition("Y", "Root", "X"), addition("X", "Root", "B")]},
            ["/A", "/A/A1", "/B", "/X", "/Y", "/Y/Z", "/C"],
        ),
        ({"AddedObjects": [addition("X", "Root"), addition("Lost", "gone")]}, ["/X", "/A", "/A/A1", "/B", "/C"]),
        ({"MovedObjects": [move("A", "Root", "C"), move("B", "gone")]}, ["/C", "/A", "/A/A1"]),
        ({"RemovedObjects": [{"Id": target("A")}], "MovedObjects": [move("A1", "C")]}, ["/B", "/C", "/C/A1"]),
        ({"MovedObjects": [move("A", "A1"), move("Root", "B")]}, ["/B", "/C"]),
        (
            {"AddedObjects": [addition("In", "C", data=instance("box.prefab", "In"))]},
            ["/A", "/A/A1", "/B", "/C", "/C/Root", "/C/Root/A", "/C/Root/A/A1", "/C/Root/B", "/C/Root/C"],
        ),
    ],
)
async def test_patches(expand, patch, expected):
    assert paths(await expand(instance("BOX.prefab", "it", **patch))) == expected


async def test_components_are_added_removed_and_overridden(expand):
    light = component("Light", "light", Aim=link_to("B"))
    added = {"Id": target("light", "Component"), "Parent": target("Root"), "Data": light}
    patch = {"AddedObjects": [added], "RemovedObjects": [{"Id": target("health", "Component")}]}
    stub = instance("box.prefab", "it", {"B": "my B"}, [override("light", "__enabled", False, "Component")], **patch)
    details = await expand(stub, "get_game_object_details", id=guid("it"))
    assert details["components"] == [{"type": "Light", "enabled": False}]
    values = await expand(stub, "get_component_properties", name="Root", componentType="Light")
    assert values["properties"] == {"Aim": link_to("my B")}


async def test_an_old_instance_overrides_its_root_and_sets_variables(expand):
    stub = {"Id": guid("it"), "Name": "Old", "__Prefab": "box.object", "__PrefabVariables": {"Life": 9}}
    root, *_, b, _ = (await expand(stub))["results"]
    assert (root["name"], root["enabled"], root["tags"], root["networkMode"]) == ("Old", False, ["own"], "Object")
    assert b["position"] == {"x": 0, "y": 1, "z": 0}
    health = (await expand(stub, "get_component_properties", name="Old", componentType="Health"))["properties"]
    # The editor makes up B's id on loading, so the file cannot know it.
    assert (health["Max"], b["id"], health["Target"]["go"]) == (9, None, b["savedId"])
    assert (await expand(stub, "get_game_object_details", id=b["savedId"]))["name"] == "B"


async def test_a_variant_is_an_instance_of_the_outer_prefab(expand, assets):
    inner = [override("health", "Max", 2, "Component")]
    write(assets / "big.prefab", instance("box.prefab", "big", {"B": "big B", "health": "big health"}, inner))
    stub = instance("big.prefab", "it", {"big B": "my B"}, [override("big health", "Extra", 3, "Component")])
    assert (await expand(stub, "get_prefab_instances"))["breakdown"] == [{"prefab": "big.prefab", "instances": 1}]
    values = await expand(stub, "get_component_properties", name="Root", componentType="Health")
    assert values["properties"] == {"Max": 2, "Target": link_to("my B"), "Extra": 3}


async def test_what_a_missing_prefab_would_have_said_is_null_until_it_appears(expand, assets, serve):
    stub = instance("late.prefab", "it", {"Late": "it"}, [override("Late", "Position", "1,2,3")])
    details = await expand(stub, "get_game_object_details", id=guid("it"))
    assert details["worldTransform"] == {"position": {"x": 1, "y": 2, "z": 3}, "rotation": None, "scale": None}
    assert [details[key] for key in ("enabled", "active", "tags", "networkMode")] == [None] * 4
    async with serve() as client:
        scene = str(assets / "scenes/s.scene")
        assert "late.prefab" in (await client.ok("get_scene_summary", scene=scene))["warnings"][0]
        write(assets / "late.prefab", saved("Late"))
        assert "warnings" not in await client.ok("get_scene_summary", scene=scene)


async def test_what_the_animation_places_has_no_transform_in_a_file(expand):
    bone, attachment, procedural, absolute, physics = 4, 8, 1024, 4096, 8192
    root = saved(
        "Root",
        saved("Hand", saved("Sword", Position="0,2,0"), saved("Free", Position="1,0,0", Flags=absolute), Flags=bone),
        saved("Muzzle", Flags=attachment),
        saved("Posed", Flags=bone | procedural),
        saved("Ragdoll", Flags=bone | physics),
        saved("From an older editor", Position="1,0,0", Flags=bone),
        Position="9,9,9",
    )
    rows = (await expand(root))["results"]
    unknown = ["Hand", "Sword", "Muzzle"]
    assert [row["name"] for row in rows if row["position"] is None] == unknown
    assert [row["name"] for row in rows if row.get("poseNotSaved")] == unknown
    assert rows[3]["position"] == {"x": 1, "y": 0, "z": 0}
    hand = await expand(root, "get_game_object_details", name="Hand", includeChildrenRecursive=True)
    assert hand["localTransform"] == hand["worldTransform"] == dict.fromkeys(["position", "rotation", "scale"])
    assert hand["children"][0]["localTransform"]["position"] == {"x": 0, "y": 2, "z": 0}
    near = await expand(root, "find_game_objects_in_radius", x=0, y=0, z=0)
    assert (near["total"], near["warnings"][0].startswith("3 object(s)")) == (5, True)


_unit = st.floats(-1, 1)
_rotations = st.tuples(_unit, _unit, _unit, st.floats(0.1, 1)).map(lambda q: tuple(v / math.hypot(*q) for v in q))
_transforms = st.tuples(st.tuples(_unit, _unit, _unit), _rotations, st.floats(0.5, 2).map(lambda s: (s, s, s)))


@given(_transforms, _transforms, _transforms)
def test_composing_transforms_is_associative(first, second, third):
    left = transforms.to_world(transforms.to_world(first, second), third)
    right = transforms.to_world(first, transforms.to_world(second, third))
    assert sum(left, ()) == pytest.approx(sum(right, ()), abs=1e-9)


def test_positive_pitch_looks_down_and_positive_roll_lifts_the_left():
    sine, cosine = math.sin(math.radians(15)), math.cos(math.radians(15))
    for rotation, axis, angle, height in [
        ((0, sine, 0, cosine), (1, 0, 0), "pitch", -0.5),
        ((sine, 0, 0, cosine), (0, 1, 0), "roll", 0.5),
    ]:
        parent = (transforms.ORIGIN, rotation, transforms.UNSCALED)
        world = transforms.transform_json(
            transforms.to_world(parent, (axis, transforms.UNROTATED, transforms.UNSCALED))
        )
        assert (world["rotation"][angle], world["position"]["z"]) == (30, height)
