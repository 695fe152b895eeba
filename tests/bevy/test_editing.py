"""Building and reading a world. Nothing here draws."""

import pytest

from gamemcp import ToolError
from gamemcp.testing import check_tools
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.appearance import CustomMesh
from gamemcp_bevy.engine.world.journal import open_world, read_world
from gamemcp_bevy.shared.limits import MAX_BATCH, MAX_ENTITIES, MAX_PARENT_DEPTH
from tests.bevy.helpers import RED, cube, document

SIZES = {
    "Cuboid": ({"x": 2, "y": 3, "z": 4}, [2, 3, 4]),
    "Wedge": ({"x": 2, "y": 3, "z": 4}, [2, 3, 4]),
    "Sphere": ({"radius": 2}, [4, 4, 4]),
    "Cylinder": ({"radius": 2, "height": 3}, [4, 3, 4]),
    "Cone": ({"radius": 2, "height": 3}, [4, 3, 4]),
    "Capsule": ({"radius": 1, "half_length": 2}, [2, 6, 2]),
    "Torus": ({"major_radius": 2, "minor_radius": 0.5}, [5, 1, 5]),
    "Plane": ({"x": 2, "z": 3}, [2, 0, 3]),
    "Pyramid": ({"base_x": 2, "base_z": 3, "height": 4}, [2, 4, 3]),
    "Tetrahedron": ({"radius": 3}, [4.899, 4, 4.243]),
    "Icosahedron": ({"radius": 1}, [1.701, 1.701, 1.701]),
}


def box(name, **more):
    return {"name": name, "shape": "Cuboid", **more}


def chain(length):
    return [box(f"link{i}", parent=f"link{i - 1}" if i else None) for i in range(length)]


async def test_the_tools_fit_every_client(home):
    await check_tools(home, "bevy")


@pytest.mark.parametrize("shape", SIZES)
async def test_a_shape_has_the_size_asked_for(bevy, shape):
    dimensions, size = SIZES[shape]
    await bevy.ok("gen_spawn_primitive", name="it", shape=shape.lower(), dimensions=dimensions)
    info = await bevy.ok("gen_entity_info", name="it")
    assert info["world_bounds"]["size"] == pytest.approx(size, abs=0.001)


async def test_a_child_follows_its_parent_and_is_deleted_with_it(bevy):
    base = box("tour é", position=[10, 0, 0], rotation_degrees=[0, 90, 0], scale=[2, 2, 2])
    await bevy.ok("gen_spawn_batch", entities=[box("flag", parent="tour é", position=[1, 0, 0]), base])
    assert (await bevy.ok("gen_entity_info", name="flag"))["world_position"] == [10, 0, -2]
    assert (await bevy.ok("gen_delete_entity", name="tour é"))["deleted"] == ["tour é", "flag"]
    await bevy.ok("gen_undo")
    assert (await bevy.ok("gen_entity_info", name="tour é"))["children"] == ["flag"]
    await bevy.ok("gen_modify_entity", name="flag", parent=None)
    assert (await bevy.ok("gen_entity_info", name="flag"))["world_position"] == [1, 0, 0]


async def test_a_change_keeps_what_it_leaves_out(bevy):
    await cube(bevy, color=RED, position=[1, 2, 3])
    await bevy.ok("gen_modify_entity", name="cube", roughness=0.9, scale=[2, 2, 2])
    info = await bevy.ok("gen_entity_info", name="cube")
    assert (info["color"], info["position"], info["roughness"]) == ([1, 0, 0, 1], [1, 2, 3], 0.9)
    await bevy.ok("gen_set_light", name="lamp", light_type="point", intensity=50)
    lamp = await bevy.ok("gen_set_light", name="lamp", color=RED)
    assert (lamp["created"], lamp["light_type"], lamp["intensity"]) == (False, "point", 50)


async def test_every_edit_is_one_step_of_undo_and_redo(bevy):
    states = [document(bevy)]
    for tool, arguments in [
        ("gen_spawn_batch", {"entities": chain(3)}),
        ("gen_spawn_primitive", box("cube")),
        ("gen_modify_entity", {"name": "cube", "parent": "link2", "color": RED, "visible": False}),
        ("gen_set_light", {"name": "sun"}),
        ("gen_set_camera", {"position": [1, 2, 3]}),
        ("gen_set_environment", {"ambient_light": 0.5}),
        ("gen_delete_entity", {"name": "link1"}),
    ]:
        await bevy.ok(tool, arguments)
        assert document(bevy) not in states
        states.append(document(bevy))
    for tool, expected in [("gen_undo", states[-2::-1]), ("gen_redo", states[1:])]:
        for state in expected:
            await bevy.ok(tool)
            assert document(bevy) == state
        assert (await bevy.fails(tool))["code"] == f"nothing_to_{tool[4:]}"


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("gen_spawn_primitive", box("base"), "already exists"),
        ("gen_spawn_primitive", box("new", shape="Blob"), "shape"),
        ("gen_spawn_primitive", box("new", position="here"), "position"),
        ("gen_spawn_primitive", box("new", position=["NaN", 0, 0]), "position"),
        ("gen_spawn_primitive", box("new", position=[1e7, 0, 0]), "position"),
        ("gen_spawn_primitive", box("new", scale=[1, 0, 1]), "scale cannot be 0"),
        ("gen_spawn_primitive", box("new", color=[2, 0, 0]), "color"),
        ("gen_spawn_primitive", box("new", alpha_mode="mask:much"), "mask:CUTOFF"),
        ("gen_spawn_primitive", box("new", dimensions={"radius": 1}), "it takes x, y, z"),
        ("gen_spawn_primitive", box("new", parent="bas"), "base"),
        ("gen_spawn_primitive", box("n" * 201), "200"),
        ("gen_spawn_batch", {"entities": [box("a"), box("b"), box("a")]}, "entities[2]"),
        ("gen_spawn_batch", {"entities": [box("a"), box("b", parent="nobody")]}, "entities[1]"),
        ("gen_spawn_batch", {"entities": [box("a"), box("b", metallic=2)]}, "entities[1]"),
        ("gen_spawn_batch", {"entities": [box("a", parent="b"), box("b", parent="a")]}, "a -> b -> a"),
        ("gen_spawn_batch", {"entities": chain(MAX_PARENT_DEPTH + 1)}, "levels deep"),
        ("gen_spawn_batch", {"entities": [box(str(i)) for i in range(MAX_BATCH + 1)]}, "10000"),
        ("gen_modify_entity", {"name": "base", "parent": "top", "color": RED}, "cycle"),
        ("gen_modify_entity", {"name": "base", "parent": "base"}, "cycle"),
        ("gen_modify_entity", {"name": "base"}, "something to change"),
        ("gen_delete_entity", {"name": "Base"}, "base"),
        ("gen_set_camera", {"position": [0, 0, 0]}, "different points"),
        ("gen_set_light", {"name": "base"}, "not a light"),
        ("gen_set_light", {"name": "spot", "direction": [0, 0, 0]}, "direction"),
        ("gen_set_light", {"name": "spot", "inner_angle": 1, "outer_angle": 0.5}, "inner_angle"),
        ("gen_screenshot", {"width": 4097}, "4096"),
        ("gen_screenshot", {"highlight_color": [0, 1, 0]}, "needs highlight_entity"),
    ],
)
async def test_bad_input_names_its_cause_and_changes_nothing(bevy, tool, arguments, cause):
    await bevy.ok("gen_spawn_batch", entities=[box("base"), box("top", parent="base")])
    before = document(bevy)
    error = await bevy.fails(tool, arguments)
    assert error["causeClass"] == "call"
    assert cause in error["message"]
    assert document(bevy) == before
    assert await bevy.ok("gen_undo") == {
        "undone": "spawn a batch of 2",
        "undo_count": 0,
        "redo_count": 1,
        "entity_count": 0,
    }


def test_a_world_refuses_one_entity_too_many():
    world = World()
    with world.edit("fill") as edit:
        for number in range(MAX_ENTITIES):
            edit.add(Entity(str(number)))
    with pytest.raises(ToolError, match="limit is 100,000"), world.edit("overfill") as edit:
        edit.add(Entity("one more"))
    assert len(world.entities) == MAX_ENTITIES


# Last, because every later `document` would replay this batch from the journal.
async def test_the_largest_batch_can_be_filtered_and_paged(bevy):
    await bevy.ok("gen_spawn_batch", entities=[box(f"Box{i:04}", position=[i, 0, 0]) for i in range(MAX_BATCH)])
    await bevy.ok("gen_set_light", name="sun")
    first = await bevy.ok("gen_scene_info", limit=500)
    assert first["types"] == {"light": 1, "primitive": MAX_BATCH}
    assert first["bounds"]["size"] == [MAX_BATCH, 1, 1]
    second = await bevy.ok("gen_scene_info", offset=first["next_offset"])
    assert second["entities"][0]["name"] == f"Box{len(first['entities']):04}"
    assert (await bevy.ok("gen_scene_info", name_contains="box001"))["matched"] == 10
    assert [e["name"] for e in (await bevy.ok("gen_scene_info", entity_type="light"))["entities"]] == ["sun"]


def test_undo_forgets_its_oldest_steps_past_a_size_but_never_the_latest(tmp_path, monkeypatch):
    monkeypatch.setattr("gamemcp_bevy.engine.world.world.MAX_UNDO_BYTES", 250_000)
    world, journal = open_world(tmp_path)
    world.recorder = journal

    def reshape(vertices, shift):
        with world.edit("reshape") as edit:
            edit.put(Entity("rock").having(CustomMesh(vertices=[(shift, 0, 0)] * vertices, indices=[0, 1, 2])))

    for shift in range(10):
        reshape(1000, shift)
    assert len(world.undo_steps) == len(read_world(tmp_path).undo_steps) == 2
    reshape(5000, 0)
    reshape(3, 0)
    assert len(world.undo_steps) == 1 and world.undo()
    assert len(read_world(tmp_path).entity("rock").get(CustomMesh).vertices) == 5000
    journal.close()
