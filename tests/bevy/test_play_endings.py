"""Winning, losing, dying, checkpoints, restarts, other worlds, damage, and NPCs that chase."""

import shutil

from pytest import approx

from gamemcp_bevy.engine.sim.overlay import HELP, OVERLAY
from tests.bevy.helpers import GREEN, document, shoot, where
from tests.bevy.playing import (
    Window,
    attempt,
    box,
    click,
    events,
    hold,
    level,
    link,
    needs_physics,
    play,
    track,
    trigger,
    wait,
    walk_to,
    with_door,
    with_post,
)

pytestmark = needs_physics


async def test_a_win_ends_the_script_and_is_the_outcome(bevy):
    await with_post(bevy)
    assert (await play(bevy, walk_to("post")))["outcome"] == "undecided"
    await trigger(bevy, "post", "collision", "win", text="Well done")
    result = await play(bevy, walk_to("post"), walk_to([9, 9]))
    assert (result["outcome"], result["ended_by"], result["steps_not_played"]) == ("won", "post", 1)
    window = Window(bevy)
    frame = window.run(3, "KeyW")
    assert (frame.extras[OVERLAY].notices[0].text, frame.extras[HELP]) == ("Well done", "R restart · Q stop")
    assert window.run(0.5, "KeyS").entities["Player"].transform == frame.entities["Player"].transform
    assert window.run(keys="KeyR").entities["Player"].transform.position[2] == 0


async def test_three_deaths_can_lose_the_game_and_a_fall_is_one(bevy):
    await level(bevy, side=4)
    await link(bevy, "Player", "started", "Player", "add_score:3:lives")
    await link(bevy, "Player", "died", "Player", "add_score:-1:lives")
    await link(bevy, "Player", "died", "Player", "lose:No lives left", condition="score.lives <= 0")
    result = await attempt(bevy, *[hold("W", 5)] * 5, keep_going=True)
    assert [failure["problem"] for failure in result["failures"]] == ["fell", "fell", "lost"]
    assert (result["outcome"], result["completed"]) == ("lost", False)


async def test_the_killed_player_comes_back_at_the_last_checkpoint(bevy):
    await with_post(bevy)
    await trigger(bevy, "post", "collision", "kill")
    await box(bevy, "flag", [6, 0.25, 0], (1, 0.5, 1))
    await trigger(bevy, "flag", "proximity", "checkpoint")
    result = await attempt(bevy, walk_to([4, 0]), walk_to("post"))
    assert (result["failures"][0]["problem"], result["failures"][0]["blocked_by"]) == ("died", "post")
    assert result["position"] == approx([6, 1.45, 0], abs=0.15)


async def test_damage_comes_over_time(bevy):
    await level(bevy)
    await box(bevy, "lava", [0, 0, 0], (3, 0.2, 3))
    await trigger(bevy, "lava", "area_stay", "damage", amount=10, cooldown=0.5)
    assert (await play(bevy, wait(2.2)))["health"] == 50
    assert (await play(bevy, walk_to([8, 0]), wait(3)))["health"] == 90
    assert events(await play(bevy, wait(5)), "died")[0]["detail"] == "lava"
    await trigger(bevy, "lava", "collision", "damage", amount=40, duration=4, replace=True)
    early, late = [await play(bevy, hold("D", 1), wait(seconds)) for seconds in (1, 9)]
    assert (early["health"], late["health"]) == (approx(80, abs=2), 60)


async def test_a_restart_puts_everything_back(bevy):
    await with_post(bevy)
    await box(bevy, "coin", [3, 1, 0])
    await bevy.ok("gen_add_collectible", entity_id="coin", value=5)
    await trigger(bevy, "post", "click", "restart")
    result = await play(bevy, walk_to("coin"), walk_to("post"), click("post"), walk_to("coin"))
    assert (result["score"], len(events(result, "collected")), result["steps"][2]["position"][2]) == (5, 2, 0)


async def two_worlds(bevy):
    await level(bevy)
    await box(bevy, "trophy", [0, 2, -6], (6, 4, 1), color=GREEN, unlit=True)
    await trigger(bevy, "trophy", "collision", "win")
    second = (await bevy.ok("gen_save_world", name="second", overwrite=True))["path"]
    await bevy.ok("gen_clear_scene")
    await with_post(bevy)
    await bevy.ok("gen_add_collectible", entity_id="post", value=7)
    await link(bevy, "post", "collected", "post", "load_world:second")
    return second


async def test_play_goes_on_in_another_saved_world_with_its_score(bevy):
    second = await two_worlds(bevy)
    built = document(bevy)
    for result in (await play(bevy, walk_to("post"), walk_to("trophy")), await bevy.ok("gen_playtest", goal="win")):
        assert (result["outcome"], result["world"], result["score"]) == ("won", "second", 7)
    assert document(bevy) == built
    shutil.rmtree(second)
    assert (await attempt(bevy, walk_to("post")))["failures"][0]["problem"] == "no_next_world"


async def test_live_play_shows_the_world_that_it_has_gone_on_to(bevy):
    await two_worlds(bevy)
    await bevy.ok("gen_modify_entity", name="post", position=[0, 1, 0])
    await bevy.ok("gen_play")
    assert where(await shoot(bevy), GREEN).mean() > 0.05
    await bevy.ok("gen_play", action="reset")
    assert not where(await shoot(bevy), GREEN).any()


async def test_what_names_nothing_is_refused_when_it_is_given(bevy):
    await with_post(bevy)
    on_post = {"entity_id": "post", "trigger_type": "click"}
    wired = {"source_id": "post", "source_event": "clicked", "target_id": "post"}
    for tool, arguments, cause in [
        ("gen_add_trigger", on_post | {"action": "load_world", "world": "atlantis"}, "'atlantis'"),
        ("gen_link_entities", wired | {"target_action": "load_world:atlantis"}, "'atlantis'"),
        ("gen_link_entities", wired | {"source_event": "died", "target_action": "lose"}, "event of the player"),
        ("gen_add_trigger", on_post | {"action": "damage", "amount": -5}, "above 0"),
        ("gen_playtest", {"goal": "win"}, "Nothing in this world wins"),
        ("gen_playtest", {"goal": "pots"}, "'post'"),
        ("gen_playtest", {"goal": "has:key"}, "No collectible"),
        ("gen_playtest", {"goal": "gate.is_open"}, "'gate'"),
        ("gen_playtest", {}, "give steps, or a goal"),
        ("gen_playtest", {"steps": [{"action": "wait_until"}]}, "takes a condition"),
    ]:
        assert cause in (await bevy.fails(tool, arguments))["message"]


async def test_a_chaser_comes_round_a_wall_and_bites(bevy):
    await level(bevy)
    await box(bevy, "wall", [0, 2, -4], (12, 4, 0.5))
    await bevy.ok("gen_add_npc", name="wolf", position=[0, 0, -8], behavior="chase")
    await trigger(bevy, "wolf", "area_stay", "damage", amount=20)
    trail = await track(bevy, "wolf", 6, samples=24)
    assert max(abs(x) for x, _, _ in trail) > 5.5
    assert 0 < (await play(bevy, wait(7)))["health"] < 100


async def test_a_chaser_opens_no_door_and_stays_home_while_the_player_is_far(bevy):
    await with_door(bevy, trigger="click")
    await bevy.ok("gen_add_npc", name="wolf", position=[4, 0, -8], behavior="chase")
    await bevy.ok("gen_add_npc", name="cat", position=[8, 0, 8], behavior="chase", chase_radius=3)
    assert (await track(bevy, "wolf", 5))[0][2] < -5
    assert (await track(bevy, "cat", 2))[0][::2] == [8, 8]
    opened = await play(bevy, click("door"), wait(5), watch=["wolf"])
    assert opened["steps"][-1]["watch"]["wolf"]["position"][2] > -2
