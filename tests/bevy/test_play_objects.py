"""Doors, collectibles, teleporters, health and tooltips."""

import pytest
from pytest import approx

from gamemcp_bevy.engine.audio.cues import EXTRAS_KEY
from gamemcp_bevy.engine.sim.overlay import OVERLAY
from tests.bevy.playing import (
    Window,
    attempt,
    box,
    click,
    events,
    hold,
    level,
    needs_physics,
    play,
    trigger,
    wait,
    walk_to,
    with_door,
    with_post,
)

pytestmark = needs_physics


async def test_a_door_swings_away_by_its_angle_in_its_time_and_closes_after_its_delay(bevy):
    await with_door(bevy, open_angle=120, open_duration=2, auto_close_delay=4)
    script = [hold("W", 0.52), wait(1), wait(7), hold("S", 1), wait(2.5), wait(3)]
    steps = (await play(bevy, *script, watch=["door"]))["steps"]
    places = [step["watch"]["door"]["position"] for step in steps]
    assert places[1] == approx([-0.5, 1.5, -5.87], abs=0.05)
    assert places[2] == places[4] == approx([-1.5, 1.5, -5.87], abs=0.01)
    assert places[5] == approx([0, 1.5, -5], abs=0.01)
    await bevy.ok("gen_add_door", entity_id="door", auto_close=False, hinge=[1, 0, 0])
    steps = (await play(bevy, hold("W", 0.6), hold("S", 1), wait(9), watch=["door"]))["steps"]
    assert steps[-1]["watch"]["door"]["position"] == approx([1, 1.5, -6], abs=0.01)


async def test_a_shut_door_is_named_with_what_opens_it_unless_there_is_a_way_round(bevy):
    await with_door(bevy, trigger="click", requires_key="brass key")
    await box(bevy, "brass key", [3, 1, 3])
    await bevy.ok("gen_add_collectible", entity_id="brass key")
    beyond = walk_to([0, -8])
    result = await attempt(bevy, walk_to("door"), click("door"), beyond)
    assert "is locked and needs 'brass key'" in result["failures"][0]["reason"]
    assert events(result, "locked")
    assert "opens by a click" in (await attempt(bevy, walk_to("brass key"), beyond))["failures"][0]["reason"]
    await play(bevy, walk_to("brass key"), walk_to("door"), click("door"), beyond)
    await bevy.ok("gen_modify_entity", name="right", scale=[0.5, 1, 1], position=[3.25, 2, -5])
    assert not events(await play(bevy, beyond), "opened")


async def test_a_collectible_scores_once_until_it_respawns(bevy):
    await with_post(bevy)
    await bevy.ok("gen_add_collectible", entity_id="post", value=5, category="gold", respawn_time=2)
    await bevy.ok("gen_add_hud", element_type="score", initial_value="100", id="all")
    await bevy.ok("gen_add_hud", element_type="score", category="silver", id="silver")
    assert (await play(bevy, walk_to("post"), wait(1.9)))["hud"] == {"all": "105", "silver": "0"}
    result = await play(bevy, walk_to("post"), wait(2.2))
    assert (result["scores"], result["inventory"]) == ({"gold": 10}, {"post": 2})


@pytest.mark.parametrize("effect", ["sparkle", "dissolve", "none"])
async def test_a_pickup_has_its_effect_and_sound(bevy, effect):
    await level(bevy)
    await box(bevy, "gem", [0, 1, 0])
    await bevy.ok("gen_add_collectible", entity_id="gem", pickup_effect=effect, pickup_sound="coin")
    window = Window(bevy)
    assert [cue.name for cue in window.run().extras[EXTRAS_KEY]] == ["coin"]
    shown = window.run(0.3).entities
    assert (len(shown) > 2, shown["gem"].visible) == (effect == "sparkle", effect == "dissolve")
    assert [name for name, entity in window.run(1).entities.items() if entity.visible] == ["Player"]


@pytest.mark.parametrize("effect", ["fade", "particles", "none"])
async def test_a_teleporter_has_its_effect_and_sound(bevy, effect):
    await level(bevy)
    await bevy.ok("gen_add_teleporter", position=[0, 1, -2], destination=[9, 0, 9], effect=effect, sound="warp")
    window = Window(bevy)
    while EXTRAS_KEY not in (frame := window.run(keys="KeyW")).extras:
        assert window.session.play.ledger.seconds < 1
    assert frame.entities["Player"].transform.position[::2] == (9, 9)
    assert (frame.extras[OVERLAY].darkness > 0.9, len(frame.entities) > 1) == (effect == "fade", effect == "particles")


async def test_teleporters_that_lead_to_each_other_let_go_and_their_size_counts(bevy):
    await level(bevy)
    await bevy.ok("gen_add_teleporter", position=[6, 1, -3], destination=[0, 1, 12], size=[14, 3, 1])
    await bevy.ok("gen_add_teleporter", position=[0, 1, 12], destination=[6, 1, -3], label="Back")
    result = await play(bevy, hold("W", 0.5), wait(2), walk_to([0, 9]), walk_to("Back"), wait(2))
    assert [event["entity"] for event in events(result, "teleported")] == ["Teleporter", "Back"]


async def test_at_no_health_the_player_respawns_healed(bevy):
    await with_post(bevy)
    await bevy.ok("gen_add_hud", element_type="health", initial_value=50, id="life")
    await trigger(bevy, "post", "proximity", "add_score", category="health", amount=-20)
    assert (await play(bevy, hold("W", 2)))["hud"] == {"life": "10"}
    result = await attempt(bevy, hold("W", 5))
    assert (result["failures"][0]["problem"], result["health"], result["position"][2]) == ("died", 50, 0)


async def test_tooltips_show_by_range_gaze_and_duration(bevy):
    await with_post(bevy)
    await bevy.ok("gen_add_tooltip", entity_id="post", text="Look", trigger="look_at", range=6)
    window = Window(bevy)
    assert window.run().extras[OVERLAY].tooltips
    assert not window.run(0.5, "ArrowLeft").extras[OVERLAY].tooltips
    await bevy.ok("gen_add_tooltip", entity_id="post", text="Near", duration=1)
    window = Window(bevy)
    shown = [
        window.run(seconds, keys).extras[OVERLAY].tooltips for seconds, keys in ((0.1, ""), (0.5, "KeyW"), (1, ""))
    ]
    assert list(map(len, shown)) == [0, 1, 0]
