"""Evaluation, refinement and navigation judge by the player's real jump."""

import tracemalloc

import pytest

from gamemcp_bevy.engine.geometry.navigation import grid_of
from gamemcp_bevy.engine.geometry.navigation.routes import route_across
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.appearance import Shape
from tests.bevy.helpers import HEIGHT, WIDTH, document
from tests.bevy.playing import box, level, needs_physics

pytestmark = needs_physics
SMALL = {"width": WIDTH, "height": HEIGHT}


async def coin(bevy, name, position):
    await box(bevy, name, position, (0.4, 0.4, 0.4))
    await bevy.ok("gen_add_collectible", entity_id=name)


async def stairway(bevy):
    for number in range(1, 5):
        await box(bevy, f"step {number}", [0, 2.5 * number, -6 * number], (3, 0.5, 3))
        await coin(bevy, f"coin {number}", [0, 2.5 * number + 1, -6 * number])


async def test_a_winnable_platformer_has_no_findings_and_is_left_alone(bevy):
    await level(bevy, side=60)
    await stairway(bevy)
    built = document(bevy)
    refined = await bevy.ok("gen_auto_refine", SMALL)
    assert (refined["before"]["findings"], refined["fixes"], document(bevy)) == ([], [], built)
    assert (await bevy.ok("gen_validate_navigability"))["navigable"]
    assert (await bevy.ok("gen_validate_navigability", to=[0, 10.25, -24]))["path_found"]
    await bevy.ok("gen_spawn_player", jump_force=4)
    result = await bevy.ok("gen_validate_navigability")
    assert len(result["unreachable_entities"]) == 4 and "too high" in result["routes"]["coin 1"]["problem"]


async def test_refining_holds_back_what_would_cut_something_off(bevy):
    await level(bevy, side=60)
    await bevy.ok("gen_delete_entity", name="Player")
    await stairway(bevy)
    await box(bevy, "stray", [20, 6, 20], (0.5, 0.5, 0.5))
    refined = await bevy.ok("gen_auto_refine", SMALL)
    assert "stray" in " ".join(refined["fixes"]) and "could then not be reached" in refined["held_back"][0]
    await bevy.ok("gen_spawn_player")
    assert (await bevy.ok("gen_playtest", goal="score >= 4"))["completed"]


@pytest.mark.parametrize(("gap", "navigable"), [(37, False), (10, True)])
async def test_a_connection_counts_only_if_the_jump_can_be_made(bevy, gap, navigable):
    for name, z in (("near", 2), ("far", -gap - 2)):
        await box(bevy, name, [0, -0.5, z], (4, 1, 4))
    ends = {"position": [0, 0, 0.5], "connection_target": [0, 0, -gap - 0.5]}
    added = await bevy.ok("gen_edit_navmesh", ends, action="add_connection")
    result = await bevy.ok("gen_validate_navigability", {"from": [0, 0, 2], "to": [0, 0, -gap - 2]})
    assert (result["navigable"], not result["warnings"], "notes" not in added) == (navigable,) * 3


@pytest.mark.thorough
def test_the_largest_grid_takes_at_most_300_megabytes():
    world = World()
    with world.edit("build") as edit:
        edit.add(Entity("floor").having(Shape(kind="Plane", dimensions={"x": 1000, "z": 1000})))
    tracemalloc.start()
    try:
        assert route_across(grid_of(world), (-400, 0, -400), (400, 0, 400)).reached
        assert tracemalloc.get_traced_memory()[1] < 300e6
    finally:
        tracemalloc.stop()
