"""Triggers and links."""

import pytest
from pytest import approx

from gamemcp_bevy.engine.audio.cues import EXTRAS_KEY
from gamemcp_bevy.engine.sim.frame import Ray
from gamemcp_bevy.engine.sim.overlay import OVERLAY
from tests.bevy.playing import (
    Window,
    attempt,
    body,
    box,
    click,
    events,
    hold,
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

pytestmark = needs_physics

WAYS_TO_FIRE = {
    "proximity": [hold("W", 0.5)],
    "click": [click("post")],
    "area_enter": [hold("W", 0.5)],
    "area_exit": [hold("W", 0.5), hold("S", 0.4)],
    "collision": [hold("W", 1)],
    "timer": [wait(0.6)],
}
ACTIONS = {
    "animate": ({"target_id": "lamp", "animation": "spin"}, lambda r, _: events(r, "animated")[0]["detail"] == "spin"),
    "teleport": ({"destination": [15, 1, 0]}, lambda r, _: r["position"][0] == approx(15)),
    "play_sound": ({"sound": "thud"}, lambda r, _: events(r, "sound")[0]["detail"] == "thud"),
    "show_text": ({"text": "Ahoy", "target_id": "note"}, lambda r, _: r["hud"]["note"] == "Ahoy"),
    "toggle_state": ({"state_key": "lit", "target_id": "lamp"}, lambda r, _: r["states_set"] == ["lamp.lit"]),
    "spawn": (
        {"target_id": "ghost", "destination": [9, 9, 9]},
        lambda r, _: events(r, "spawned")[0]["copy"] == "ghost#1",
    ),
    "destroy": ({}, lambda _, seen: seen["post"].get("visible") is False),
    "add_score": ({"amount": 7, "category": "gems"}, lambda r, _: r["scores"] == {"gems": 7}),
    "enable": ({"target_id": "ghost"}, lambda _, seen: "visible" not in seen["ghost"]),
    "disable": ({"target_id": "lamp"}, lambda _, seen: seen["lamp"].get("visible") is False),
}


@pytest.mark.parametrize("trigger_type", WAYS_TO_FIRE)
async def test_every_trigger_type_works_with_every_action(bevy, trigger_type):
    await with_post(bevy)
    for name, x in (("lamp", 10), ("ghost", -10)):
        await box(bevy, name, [x, 1, 0])
    await bevy.ok("gen_modify_entity", name="ghost", visible=False)
    await bevy.ok("gen_add_hud", element_type="text", id="note")
    timing = {"interval": 0.5} if trigger_type == "timer" else {}
    for action, (arguments, has_worked) in ACTIONS.items():
        assert "notes" not in await trigger(bevy, "post", trigger_type, action, replace=True, **timing, **arguments)
        result = await play(bevy, wait(0.2), *WAYS_TO_FIRE[trigger_type], watch=["post", "lamp", "ghost"])
        fired = events(result, "triggered")
        assert len(fired) == 1 and fired[0]["time"] >= 0.2, (action, result["timeline"])
        assert has_worked(result, result["steps"][-1]["watch"]), action


@pytest.mark.parametrize(
    ("options", "score"),
    [({}, 0), ({"radius": 6}, 4), ({"radius": 6, "cooldown": 2}, 2), ({"radius": 6, "once": True}, 1)],
)
async def test_proximity_repeats_by_its_cooldown_within_its_radius(bevy, options, score):
    await with_post(bevy)
    await trigger(bevy, "post", "proximity", "add_score", **options)
    assert (await play(bevy, wait(3.5)))["score"] == score


async def test_a_timer_keeps_its_interval_and_a_long_run_stays_a_short_timeline(bevy):
    await box(bevy, "clock", [0, 0, 0])
    await trigger(bevy, "clock", "timer", "add_score", interval=0.25)
    result = await play(bevy, wait(100))
    assert result["score"] == 400
    assert events(result, "triggered")[-1]["repeats"] == 395
    assert len(result["timeline"]) == 10


async def test_a_click_needs_reach_sight_and_the_required_item(bevy):
    await with_post(bevy)
    await box(bevy, "token", [5, 1, 0])
    await bevy.ok("gen_add_collectible", entity_id="token", value=0, category="passes")
    await trigger(bevy, "post", "click", "add_score", max_distance=2, requires_item="passes")
    assert "4.5 m away" in (await attempt(bevy, click("post")))["failures"][0]["reason"]
    result = await play(bevy, walk_to("post"), click("post"), walk_to("token"), walk_to("post"), click("post"))
    assert (events(result, "needs_item")[0]["detail"], result["score"]) == ("passes", 1)
    await box(bevy, "screen", [0, 2, -4], (4, 4, 0.1))
    assert "behind 'screen'" in (await attempt(bevy, hold("W", 1), click("post")))["failures"][0]["reason"]


async def test_the_pointer_clicks_what_is_under_it_and_e_what_is_near(bevy):
    await with_post(bevy)
    await box(bevy, "knob", [0, 0, 0.6], (0.2, 0.2, 0.2), parent="post")
    await trigger(bevy, "post", "click", "add_score", cooldown=0)
    window = Window(bevy)
    window.run(keys="MouseLeft", ray=Ray((3, 1, 5), (0, 0, -1)))
    assert window.session.play.report()["score"] == 0
    window.run(keys="MouseLeft", ray=Ray((0, 1, 5), (0, 0, -1)))
    assert window.run(keys="KeyE").extras[OVERLAY].prompt == "E  Use post"
    assert window.session.play.report()["score"] == 2


async def test_a_trigger_collider_is_the_area_and_also_feels_bodies(bevy):
    await with_post(bevy)
    await bevy.ok("gen_add_collider", entity_id="post", size=[30, 2, 1], is_trigger=True)
    await trigger(bevy, "post", "area_enter", "add_score", category="laps")
    await trigger(bevy, "post", "collision", "add_score", category="goals", cooldown=0)
    await body(bevy, "ball", [-10, 4, -5], restitution=0)
    assert (await play(bevy, walk_to([12, -3])))["scores"] == {"goals": 1}
    assert (await play(bevy, walk_to([12, -3]), walk_to([12, -8])))["scores"] == {"goals": 2, "laps": 1}


async def test_disabled_things_do_not_block_or_fire_and_destroyed_ones_never_return(bevy):
    await with_post(bevy)
    await box(bevy, "switch", [2, 1, 0])
    await trigger(bevy, "post", "timer", "add_score", interval=1)
    await trigger(bevy, "switch", "click", "toggle_state", cooldown=0)
    await link(bevy, "switch", "state_changed", "post", "disable", condition="is_active")
    await link(bevy, "switch", "state_changed", "post", "enable", condition="NOT is_active")
    result = await play(bevy, click("switch"), hold("W", 2))
    assert (result["position"][2], result["score"]) == (approx(-10, abs=0.1), 0)
    result = await play(bevy, click("switch"), click("switch"), hold("W", 2.5))
    assert (result["position"][2], result["score"]) == (approx(-4.2, abs=0.1), 2)
    await link(bevy, "post", "disabled", "post", "destroy")
    assert (await play(bevy, click("switch"), click("switch"), hold("W", 2)))["position"][2] < -9


async def test_spawned_copies_fall_and_are_collected_and_their_number_is_bounded(bevy):
    await level(bevy)
    await body(bevy, "apple", [10, 1, 0])
    await bevy.ok("gen_add_collectible", entity_id="apple")
    await trigger(bevy, "apple", "timer", "spawn", interval=1, destination=[0, 4, 0])
    assert (await play(bevy, wait(4.9)))["inventory"] == {"apple": 4}
    await box(bevy, "weed", [0, 50, 0])
    await bevy.ok(
        "gen_spawn_batch", entities=[{"name": f"leaf {n}", "shape": "Cuboid", "parent": "weed"} for n in range(99)]
    )
    await trigger(bevy, "weed", "timer", "spawn", interval=0.05)
    window = Window(bevy)
    window.run(0.7)
    assert sum("#" in name for name in window.run().entities) == 1_000


async def test_animate_moves_its_target_for_a_moment_or_slides_it_to_a_destination(bevy):
    await with_post(bevy)
    await trigger(bevy, "post", "timer", "animate", interval=0.1, once=True)
    for animation, field in (
        ("bounce", "position"),
        ("shake", "position"),
        ("spin", "rotation_degrees"),
        ("pulse", "scale"),
    ):
        await trigger(bevy, "post", "timer", "animate", interval=0.1, once=True, animation=animation, replace=True)
        window = Window(bevy)
        moved = window.run(0.4).entities["post"].transform
        assert [name for name, value in window.world.entities["post"].transform if getattr(moved, name) != value] == [
            field
        ]
        assert "post" not in window.run(1).entities
    await trigger(bevy, "post", "click", "animate", destination=[4, 1, -5], max_distance=9, replace=True)
    steps = (await play(bevy, click("post"), wait(1), wait(2), click("post"), wait(3), watch=["post"]))["steps"]
    assert [steps[n]["watch"]["post"]["position"][0] for n in (1, 2, 4)] == approx([2, 4, 0], abs=0.05)


async def test_teleport_can_move_a_body_instead_of_the_player(bevy):
    await with_post(bevy)
    await body(bevy, "ball", [5, 0.5, 0], restitution=0)
    await trigger(bevy, "post", "click", "teleport", target_id="ball", destination=[-5, 3, 0])
    last = (await play(bevy, click("post"), wait(2), watch=["ball"]))["steps"][-1]
    assert (last["watch"]["ball"]["position"], last["position"][0]) == (approx([-5, 0.5, 0], abs=0.02), 0)


async def test_two_levers_open_a_door_only_together(bevy):
    await with_door(bevy, trigger="link", requires_key="nothing", auto_close=False)
    for name, x in (("red lever", -2), ("blue-lever", 2)):
        await box(bevy, name, [x, 1, 0], (0.2, 1, 0.2))
        await trigger(bevy, name, "click", "toggle_state")
    for name in ("red lever", "blue-lever"):
        both = '"red lever".is_active AND blue-lever.is_active'
        await link(bevy, name, "state_changed:is_active", "door", "toggle_state:is_open", condition=both)
    result = await attempt(bevy, click("red lever"), walk_to([0, -8]))
    assert (result["failures"][0]["blocked_by"], len(events(result, "condition_false"))) == ("door", 1)
    await play(bevy, click("red lever"), click("blue-lever"), walk_to([0, -8]))


async def test_links_hear_each_event_of_their_source(bevy):
    await with_door(bevy, open_duration=0.2, auto_close_delay=0.1)
    await box(bevy, "coin", [0, 1, 3])
    await bevy.ok("gen_add_collectible", entity_id="coin", value=0)
    await bevy.ok("gen_add_teleporter", position=[0, 1, -8], destination=[0, 1, 8], name="portal")
    await bevy.ok("gen_add_hud", element_type="timer", initial_value="0:02", id="clock")
    heard = {
        "coin": ["collected"],
        "left": ["clicked", "collided"],
        "door": ["opened", "closed", "proximity_entered", "proximity_exited", "area_entered", "area_exited"],
        "portal": ["teleported"],
        "clock": ["timer_expired"],
    }
    for source, kinds in heard.items():
        for kind in kinds:
            await link(bevy, source, kind, source, f"add_score:1:{kind}")
    result = await play(bevy, walk_to("coin"), walk_to("left"), click("left"), walk_to("portal"), wait(1))
    assert set(result["scores"]) == {kind for kinds in heard.values() for kind in kinds}
    assert result["hud"] == {"clock": "0:00"}


async def test_links_do_each_of_their_actions(bevy):
    await with_door(bevy, trigger="link", auto_close=False)
    await box(bevy, "button", [0, 1, 2])
    await bevy.ok("gen_add_sign", position=[5, 1, 5], text="Before", name="sign")
    actions = (
        "set_state:a set_state:b clear_state:a open spawn teleport play_sound:coin play_animation:shake show_text:After"
    )
    for action in actions.split():
        await link(bevy, "button", "clicked", "door" if action == "open" else "sign", action)
    window = Window(bevy)
    window.run()
    frame = window.run(keys="KeyE")
    report = window.session.play.report()
    assert (report["states_set"], report["position"][::2]) == (["door.is_open", "sign.b"], [5, 5])
    assert [frame.entities[name].components["sign"].text for name in ("sign", "sign#1")] == ["After", "Before"]
    assert [cue.name for cue in frame.extras[EXTRAS_KEY]] == ["coin"]


async def test_a_loop_of_links_ends_and_is_reported(bevy):
    await with_post(bevy)
    names = ["post", *(f"relay {n}" for n in range(9))]
    for name in names[1:]:
        await box(bevy, name, [10, 1, 0])
    for source in names:
        for target in names:
            await link(bevy, source, "state_changed", target, "toggle_state")
    await trigger(bevy, "post", "click", "toggle_state")
    assert events(await play(bevy, click("post"), wait(1)), "link_loop")
