"""The playtester plans its jumps, and finds a win or the break by itself."""

import json

import pytest
from pytest import approx

from gamemcp.testing import connect
from gamemcp_bevy.engine.sim.solving import solver
from tests.bevy.levels import Level
from tests.bevy.playing import (
    attempt,
    box,
    events,
    level,
    link,
    needs_physics,
    play,
    trigger,
    wait,
    walk_to,
    with_door,
    with_post,
)
from tests.bevy.random_edits import Builder
from tests.support import run_cli

pytestmark = needs_physics


async def build(bevy, *obstacles, **more):
    for tool, arguments in Level(0, obstacles, **more).as_calls():
        await bevy.ok(tool, arguments)


async def solve(bevy, goal="win", **more):
    return await bevy.ok("gen_playtest", goal=goal, **more)


@pytest.mark.parametrize("seed", [s if s in (1, 6) else pytest.param(s, marks=pytest.mark.thorough) for s in range(20)])
def test_a_seeded_level_is_won_and_its_break_is_named(tmp_path, seed):
    def result_of(made, folder):
        with Builder(tmp_path / folder, 0) as builder:
            for tool, arguments in made.as_calls():
                builder.run(tool, **arguments)
            found = builder.run("gen_playtest", goal="win")
            return found, found["script"] and builder.run("gen_playtest", steps=found["script"])

    won, again = result_of(Level(seed), "whole")
    assert (won["search"], won["outcome"], won["falls"]) == ("solved", "won", [])
    assert again["timeline"] == won["timeline"]
    lost, _ = result_of(broken := Level(seed, broken=True), "broken")
    assert (lost["search"], lost["completed"], lost["unreachable"]["entity"]) == ("unsolvable", False, broken.culprit)


async def test_walk_to_jumps_drops_rides_and_keeps_off_the_lava(bevy):
    await build(bevy, "gap", "ledge", "ferry", "lift", "lava", "portal")
    result = await play(bevy, walk_to("flag"))
    assert (result["outcome"], result["falls"], events(result, "died")) == ("won", [], [])


async def test_a_coin_over_a_gap_is_taken_in_flight(bevy):
    await box(bevy, "near", [0, -0.5, 0], (4, 1, 4))
    await box(bevy, "far", [0, -0.5, -14], (4, 1, 4))
    await box(bevy, "coin", [0, 3.5, -8], (0.4, 0.4, 0.4))
    await bevy.ok("gen_add_collectible", entity_id="coin")
    await bevy.ok("gen_spawn_player")
    result = await play(bevy, walk_to("coin"), wait(3))
    assert (result["score"], result["falls"]) == (1, [])


async def test_a_coin_above_a_moving_platform_is_jumped_for(bevy):
    await build(bevy, "ferry")
    await box(bevy, "coin", [0, 3, -13], (0.3, 0.3, 0.3))
    await bevy.ok("gen_add_collectible", entity_id="coin")
    result = await play(bevy, walk_to("coin"), wait(1))
    assert (result["score"], result["falls"]) == (1, [])


@pytest.mark.parametrize(
    ("place", "field", "metres"), [([0, -0.5, -16], "short_by", 5.5), ([0, 4.5, -5], "too_low_by", 1.75)]
)
async def test_a_missed_jump_says_by_how_much(bevy, place, field, metres):
    await box(bevy, "near", [0, -0.5, 0], (2, 1, 2))
    await box(bevy, "far", place, (4, 1, 4))
    await bevy.ok("gen_spawn_player")
    [failure] = (await attempt(bevy, wait(0.3), walk_to("far", "jump")))["failures"]
    assert failure[field] == approx(metres, abs=0.2) and f"{failure[field]:.1f} m" in failure["reason"]


async def test_the_limit_that_it_reports_is_the_real_one(bevy):
    await box(bevy, "near", [0, -0.5, 0], (4, 1, 4))
    await box(bevy, "far", [0, -0.5, -24], (4, 1, 4))
    await bevy.ok("gen_spawn_player")
    short_by = (await solve(bevy, "far"))["unreachable"]["short_by"]
    for more, search in ((0.6, "solved"), (-0.6, "unsolvable")):
        await bevy.ok("gen_modify_entity", name="far", position=[0, -0.5, -24 + short_by + more])
        assert (await solve(bevy, "far"))["search"] == search


async def test_wait_until_takes_a_condition_or_a_place(bevy):
    await with_post(bevy)
    await trigger(bevy, "post", "timer", "add_score", interval=1)
    await bevy.ok(
        "gen_add_behavior", entity="post", behavior={"type": "path_follow", "waypoints": [[0, 1, -5], [20, 1, -5]]}
    )
    until = {"action": "wait_until"}
    result = await play(bevy, until | {"condition": "score >= 2"}, until | {"entity": "post", "position": [10, -5]})
    assert [step["time"] for step in result["steps"]] == approx([2, 4.75], abs=0.1)
    late = await attempt(bevy, until | {"entity": "post", "within": 1, "seconds": 3})
    assert late["failures"][0]["problem"] == "out_of_time"


async def test_a_door_that_can_be_jumped_over_is_found_out_only_by_the_search(bevy):
    await with_door(bevy, requires_key="key")
    await bevy.ok("gen_modify_entity", name="door", scale=[1, 0.5, 1], position=[0, 0.75, -5])
    await box(bevy, "prize", [0, 0.5, -8])
    await bevy.ok("gen_add_collectible", entity_id="prize")
    assert (await attempt(bevy, walk_to("prize")))["failures"][0]["blocked_by"] == "door"
    found = await solve(bevy, "prize")
    assert (found["completed"], found["script"][0]["over_doors"]) == (True, True)


@pytest.mark.parametrize("thickness", [0.3, 3])
async def test_a_wall_that_is_too_high_is_named_as_the_blocker(bevy, thickness):
    await level(bevy, side=20)
    await box(bevy, "wall", [0, 2.5, -4], (20, 5, thickness))
    await box(bevy, "prize", [0, 0.5, -8])
    unreachable = (await solve(bevy, "prize"))["unreachable"]
    assert (unreachable["entity"], unreachable["blocked_by"]) == ("prize", "wall")


async def test_it_goes_back_on_a_drop_that_cannot_be_undone(bevy):
    await box(bevy, "roof", [0, 9.5, 0], (30, 1, 4))
    await level(bevy, position=[0, 11, 0])
    for name, place in (("near", [0, 0.5, 4]), ("far", [14, 10.5, 0])):
        await box(bevy, name, place, (0.4, 0.4, 0.4))
        await bevy.ok("gen_add_collectible", entity_id=name)
    found = await solve(bevy, "score >= 2")
    assert ([step["entity"] for step in found["script"]], found["attempts"]) == (["far", "near"], 3)


async def switches(bevy, condition):
    await with_post(bevy)
    for number in range(3):
        await box(bevy, f"s{number}", [2 * number - 2, 0.5, 3], (0.5, 1, 0.5))
        await trigger(bevy, f"s{number}", "click", "toggle_state", cooldown=0)
    await link(bevy, "post", "clicked", "post", "win", condition=condition)


async def test_it_finds_a_combination_and_an_answer(bevy):
    await switches(bevy, "s0.is_active AND NOT s1.is_active AND s2.is_active AND post.blessed")
    await bevy.ok("gen_add_npc", name="monk", position=[-6, 0, 0])
    choices = [{"text": "Bye"}, {"text": "Bless me", "next_node_id": "yes"}]
    nodes = [{"id": "hi", "text": "Hi", "choices": choices}, {"id": "yes", "text": "Go"}]
    await bevy.ok("gen_set_npc_dialogue", npc_id="monk", start_node="hi", nodes=nodes)
    await link(bevy, "monk", "dialogue_node:yes", "post", "set_state:blessed")
    assert (await solve(bevy))["outcome"] == "won"


def test_giving_up_is_not_called_unwinnable(tmp_path, monkeypatch):
    monkeypatch.setattr(solver, "MAX_ATTEMPTS", 1)
    with Builder(tmp_path, 0) as builder:
        for tool, arguments in Level(0, ["key"]).as_calls():
            builder.run(tool, **arguments)
        found = builder.run("gen_playtest", goal="win")
    assert (found["search"], "unreachable" in found) == ("gave_up", False)
    assert "the limit" in found["gave_up_because"]


@pytest.mark.parametrize(("height", "search"), [(-0.2, "gave_up"), (30, "unsolvable")])
async def test_a_platform_too_slow_to_plan_with_makes_it_unsure_unless_out_of_reach(bevy, height, search):
    await box(bevy, "near", [0, -0.5, 0], (4, 1, 4))
    await box(bevy, "far", [0, -0.5, -72], (4, 1, 4))
    await box(bevy, "ferry", [0, height, -6], (3, 0.4, 3))
    way = {"type": "path_follow", "waypoints": [[0, height, -6], [0, height, -66]], "mode": "ping_pong", "speed": 0.3}
    await bevy.ok("gen_add_behavior", entity="ferry", behavior=way)
    await bevy.ok("gen_spawn_player")
    found, walked = await solve(bevy, "far"), await attempt(bevy, walk_to("far"))
    assert found["search"] == search
    for words in (found.get("gave_up_because", ""), walked["failures"][0]["reason"]):
        assert ("'ferry' takes over 120 s" in words) == (search == "gave_up")


async def test_a_jump_pad_makes_it_unsure_and_steps_can_take_it_past(bevy):
    await level(bevy)
    await box(bevy, "tower", [0, 4, -6], (4, 8, 4))
    await box(bevy, "prize", [0, 8.5, -6])
    await bevy.ok("gen_add_collectible", entity_id="prize")
    await bevy.ok(
        "gen_add_force",
        position=[0, 0, -3],
        force_type="impulse",
        direction=[0, 1, 0],
        strength=15,
        radius=1,
        falloff="none",
    )
    assert (await solve(bevy, "prize"))["search"] == "gave_up"
    assert (await solve(bevy, "prize", steps=[{"action": "hold", "keys": ["W"], "seconds": 1.9}]))["completed"]


@pytest.mark.thorough
async def test_a_saved_win_fails_once_the_bridge_is_gone(home, tmp_path):
    async with connect(home, only=["bevy"], settings={"bevy.headless": True}) as client:
        for name, z, length in (("near", 0, 4), ("bridge", -17, 30), ("far", -34, 4)):
            await box(client, name, [0, -0.5, z], (4, 1, length))
        await client.ok("gen_spawn_player")
        await trigger(client, "far", "collision", "win")
        await client.ok("gen_save_world", name="level")
        await client.ok("gen_load_world", path="level")
        await play(client, walk_to("far"))
        for name, last in (("from the state", 1), ("from the save", 2)):
            await client.ok("games_save_scenario", path=f"{name}/won.toml", last=last)
        workspace = client.runtime.game("bevy").host.workspace
    for name in ("from the state", "from the save"):
        folder = (workspace / name).rename(tmp_path / name)
        command = (tmp_path / "empty home", "run", folder / "won.toml", "--only", "bevy", "--set=bevy.headless=true")
        assert (passed := run_cli(*command)).returncode == 0, passed.stdout + passed.stderr
    for file in folder.rglob("world.json"):
        world = json.loads(file.read_bytes())
        del world["entities"]["bridge"]
        file.write_text(json.dumps(world))
    assert (failed := run_cli(*command)).returncode == 1 and "outcome" in failed.stdout + failed.stderr
