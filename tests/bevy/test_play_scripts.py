"""The example game, playtests, live play, and what is refused."""

import importlib.util
from pathlib import Path

import pytest
from pytest import approx

from gamemcp import ToolError
from gamemcp_bevy.engine.sim.overlay import HELP
from gamemcp_bevy.engine.sim.session import Session
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.appearance import Shape
from gamemcp_bevy.engine.world.components.physics import Gravity
from gamemcp_bevy.shared.tools.play import MAX_STEPS
from tests.bevy.helpers import document
from tests.bevy.playing import (
    KEY_QUEST,
    Window,
    attempt,
    body,
    box,
    click,
    events,
    hold,
    key_quest,
    level,
    needs_physics,
    play,
    wait,
    walk_to,
)
from tests.support import run_cli

pytestmark = needs_physics


async def build_key_quest(bevy):
    calls, script = key_quest()
    for tool, arguments in calls:
        await bevy.ok(tool, arguments)
    return script


def test_the_example_runs_from_the_command_line(tmp_path):
    done = run_cli(tmp_path, "run", "--only", "bevy", "--set", "bevy.headless=true", KEY_QUEST)
    assert done.returncode == 0, done.stdout + done.stderr


async def test_the_example_is_won_the_same_way_each_time_and_not_without_its_key(bevy):
    script = await build_key_quest(bevy)
    built = document(bevy)
    won = await play(bevy, *script)
    assert "round steps" in events(won, "dialogue_node")[1]["text"]
    assert (won["hud"]["score"], len(won["inventory"]), won["position"][1]) == ("130", 5, approx(12.9, abs=0.1))
    assert document(bevy) == built
    await bevy.ok("games_stop", gameId="bevy")
    assert await play(bevy, *script) == won
    await bevy.ok("gen_delete_entity", name="key")
    lost = await attempt(bevy, *[step for step in script if step.get("entity") != "key"])
    assert lost["failures"][0]["reason"] == "Stopped at the door 'gate', which is locked and needs 'key'."
    assert lost["position"][2] == approx(-5.6, abs=0.1)


async def test_a_saved_world_of_the_first_release_still_plays(bevy):
    await bevy.ok("gen_load_world", path=str(Path(__file__).parent / "stored" / "playground"))
    kinds = {key for entity in document(bevy)["entities"].values() for key in entity["components"]}
    assert kinds >= {
        "player", "spawn_point", "npc", "dialogue", "triggers", "links", "teleporter", "collectible", "door", "sign",
        "hud", "label", "tooltip", "body", "colliders", "joints", "force_field", "own_gravity", "gravity_zone",
    }  # fmt: skip
    result = await play(bevy, walk_to("key"), walk_to("Teleporter"))
    assert (result["hud"], result["position"][::2]) == ({"score": "6"}, [8, 8])


async def test_a_walk_that_cannot_end_says_why(bevy):
    await level(bevy, side=20)
    await box(bevy, "wall", [0, 2, -5], (20, 4, 1))
    await box(bevy, "cloud", [5, 9, 5])
    script = [walk_to([0, -8]), walk_to("cloud"), walk_to([-9, 9], seconds=0.5), click("wall")]
    failures = (await attempt(bevy, *script, keep_going=True))["failures"]
    assert [failure["problem"] for failure in failures] == ["stuck", "stuck", "out_of_time", "cannot_click"]
    assert (failures[0]["blocked_by"], failures[0]["position"][2]) == ("wall", approx(-4.2, abs=0.1))
    assert "8.5 m above" in failures[1]["reason"]
    assert len((await attempt(bevy, *script))["steps"]) == 1


async def test_a_way_is_found_through_a_maze_and_turn_faces_a_place(bevy):
    await level(bevy, side=20)
    for n in range(3):
        await box(bevy, f"hedge {n}", [(-1) ** n * 2, 1, -2 - 2.5 * n], (16, 2, 0.5))
    result = await play(bevy, walk_to([0, -9]), walk_to([9, -9], "turn"), hold("W", 1))
    assert (result["position"][::2], result["seconds"] > 8) == (approx([5, -9], abs=0.2), True)


async def test_play_starts_pauses_and_resets_without_touching_the_world(bevy):
    await level(bevy)
    built = document(bevy)
    started = await bevy.ok("gen_play", seed=4)
    assert (started["state"], "WASD" in started["controls"], "No window" in started["notes"][0]) == (
        "playing",
        True,
        True,
    )
    assert (await bevy.fails("gen_play", seed=5))["code"] == "already_playing"
    assert (await bevy.ok("gen_play", action="pause"))["state"] == "paused"
    assert (await bevy.ok("gen_play", action="status"))["position"] == [0, 1, 0]
    assert document(bevy) == built
    await bevy.ok("gen_spawn_player", position=[3, 1, 3])
    assert (await bevy.ok("gen_play", action="status"))["position"] == [3, 1, 3]
    assert await bevy.ok("gen_play", action="reset") == {"state": "stopped", "window": "none"}
    await bevy.ok("gen_play")
    await bevy.ok("gen_clear_scene")
    assert (await bevy.ok("gen_play", action="status"))["state"] == "stopped"


async def test_keys_pause_restart_and_stop_play(bevy):
    await level(bevy)
    window = Window(bevy)

    def z_after(*presses):
        frames = [window.run(0.2, keys) for keys in presses]
        return frames[-1].entities["Player"].transform.position[2]

    assert z_after("KeyW", "KeyR", "KeyP", "KeyW") == approx(-1, abs=0.05)
    assert z_after("KeyP", "KeyW") == approx(-2, abs=0.05)
    assert z_after("Escape", "KeyR") == 0
    window.run(keys="KeyP")
    frame = window.run(keys="KeyQ")
    assert (frame.entities, frame.camera, frame.extras[HELP]) == ({}, None, "P play")


async def test_edits_and_undo_take_effect_during_play(bevy):
    await level(bevy)
    await body(bevy, "ball", [5, 0.5, 0])
    window = Window(bevy)
    window.run(0.5, "KeyW")
    with window.world.edit("edit") as edit:
        edit.add(Entity("dome").having(Shape(kind="Sphere", dimensions={"radius": 1})))
        edit.set(Gravity(direction=(0, 1, 0), strength=2, transition_duration=0))
        edit.put(edit.entity("Player").having(edit.entity("Player").components["player"].changed(walk_speed=10)))
    assert window.run(1).entities["ball"].transform.position[1] == approx(1.5, abs=0.1)
    window.world.undo()
    shown = window.run(3).entities
    assert shown["ball"].transform.position[1] == approx(0.5, abs=0.05)
    assert shown["Player"].transform.position[2] == approx(-2.5, abs=0.05)
    with window.world.edit("edit") as edit:
        edit.add(Entity("dome").having(Shape(kind="Sphere", dimensions={"radius": 1})))
    assert window.run(1, "KeyS").entities["Player"].transform.position[2] < -1


async def test_deleting_an_entity_cleans_up_what_refers_to_it_and_undo_restores_that(bevy):
    await level(bevy)
    for name in ("lever", "lamp", "weight"):
        await body(bevy, name, [0, 5, 0])
    clicked = {"source_id": "lever", "source_event": "clicked", "target_action": "disable"}
    await bevy.ok("gen_link_entities", clicked, target_id="weight")
    before_lamp = document(bevy)["entities"]["lever"]
    await bevy.ok("gen_link_entities", clicked, target_id="lamp")
    await bevy.ok("gen_link_entities", clicked, target_id="weight", condition="lamp.is_active")
    await bevy.ok("gen_add_trigger", entity_id="lever", trigger_type="click", action="enable", target_id="lamp")
    await bevy.ok("gen_add_joint", entity_a="lever", entity_b="lamp")
    whole = document(bevy)
    await bevy.ok("gen_delete_entity", name="lamp")
    assert document(bevy)["entities"]["lever"] == before_lamp
    await play(bevy, wait(0.1))
    await bevy.ok("gen_undo")
    assert document(bevy) == whole


NODE = {"id": "a", "text": "Hi"}
LINK = {"source_id": "ground", "source_event": "clicked", "target_id": "ground", "target_action": "enable"}
TRIGGER = {"entity_id": "ground", "trigger_type": "click"}
REFUSALS = [
    *(
        (tool, {"entity_id": "grund", **more}, "'ground'")
        for tool, more in {
            "gen_add_trigger": {"trigger_type": "click", "action": "destroy"},
            "gen_add_collectible": {},
            "gen_add_door": {},
            "gen_add_label": {"text": "a"},
            "gen_add_tooltip": {"text": "a"},
            "gen_set_physics": {},
            "gen_add_collider": {},
            "gen_set_gravity": {},
        }.items()
    ),
    ("gen_set_npc_dialogue", {"npc_id": "Bob", "start_node": "a", "nodes": [NODE]}, "No entity is named 'Bob'"),
    ("gen_set_npc_dialogue", {"npc_id": "ground", "start_node": "b", "nodes": [NODE]}, "'b' is not a node"),
    ("gen_set_npc_dialogue", {"npc_id": "ground", "start_node": "a", "nodes": [NODE, NODE]}, "two nodes"),
    (
        "gen_set_npc_dialogue",
        {"npc_id": "ground", "start_node": "a", "nodes": [{**NODE, "choices": [{"text": "Go", "next_node_id": "z"}]}]},
        "leads to 'z', which is not a node",
    ),
    ("gen_add_joint", {"entity_a": "ground", "entity_b": "ground"}, "to itself"),
    ("gen_add_joint", {"entity_a": "ground", "entity_b": "moon"}, "'moon'"),
    ("gen_add_joint", {"entity_a": "ground", "entity_b": "Player", "limits": [5, -5]}, "smaller first"),
    ("gen_set_physics", {"entity_id": "ground", "mass": 0}, "mass"),
    ("gen_set_physics", {"entity_id": "Player"}, "is a character"),
    ("gen_set_gravity", {"preset": "moon", "strength": 3}, "either preset or strength"),
    ("gen_add_npc", {"name": "a", "position": [0, 0, 0], "behavior": "patrol"}, "needs patrol_points"),
    ("gen_spawn_player", {"collision_radius": 2}, "twice"),
    ("gen_add_trigger", {**TRIGGER, "action": "destroy", "radius": 9, "text": "a"}, "no use of radius, text"),
    ("gen_set_physics", {"entity_id": "ground", "body_type": "static", "mass": 2}, "mass is for dynamic"),
    ("gen_add_joint", {"entity_a": "ground", "entity_b": "Player", "limits": [0, 5]}, "fixed makes no use of limits"),
    ("gen_add_force", {"position": [0, 0, 0], "force_type": "point_repel", "direction": [1, 0, 0]}, "no use of"),
    ("gen_add_npc", {"name": "a", "position": [0, 0, 0], "patrol_points": [[1, 0, 0]]}, "is for patrol"),
    ("gen_add_hud", {"element_type": "timer", "category": "coins"}, "no use of category"),
    ("gen_add_door", {"entity_id": "ground", "auto_close": False, "auto_close_delay": 9}, "no use of auto_close_delay"),
    ("gen_add_sign", {"position": [0, 0, 0], "text": "a", "billboard": True, "rotation": [0, 9, 0]}, "either"),
    ("gen_set_camera_mode", {"mode": "top_down", "fixed_position": [0, 9, 0]}, "no use of fixed_position"),
    ("gen_spawn_player", {"camera_mode": "first_person", "camera_distance": 9}, "no use of camera_distance"),
    ("gen_set_spawn_point", {"position": [0, 1, 0], "rotation": [20, 0, 0]}, "stays upright"),
    ("gen_add_trigger", {**TRIGGER, "action": "teleport"}, "needs destination"),
    ("gen_add_trigger", {**TRIGGER, "action": "enable", "target_id": "moon"}, "'moon'"),
    ("gen_link_entities", {**LINK, "source_event": "clickd"}, "'clicked'"),
    ("gen_link_entities", {**LINK, "target_action": "add_score:lots"}, "whole number"),
    ("gen_link_entities", {**LINK, "condition": "moon.is_up"}, "'moon'"),
    ("gen_link_entities", {**LINK, "condition": "a.b AND"}, "lacks a test"),
    ("gen_add_hud", {"element_type": "score", "initial_value": "many"}, "whole number"),
    ("gen_add_hud", {"element_type": "text", "id": "ground"}, "already exists"),
    ("gen_add_sign", {"position": [0, 0, 0], "text": "a" * 2001}, "2000"),
    ("gen_playtest", {"steps": [wait(1)] * (MAX_STEPS + 1)}, "500"),
    ("gen_playtest", {"steps": [wait(2000)] * 2}, "the limit is 3,600 s"),
    ("gen_playtest", {"steps": [{"action": "screenshot"}] * 9}, "the limit is 8"),
    ("gen_playtest", {"steps": [wait(1), walk_to("moon")]}, "steps[1]: No entity is named 'moon'"),
    ("gen_playtest", {"steps": [{**wait(1), "keys": ["W"]}]}, "not keys"),
    ("gen_playtest", {"steps": [hold("F13", 1)]}, "does nothing in play"),
]


async def test_bad_input_is_refused_with_its_cause_and_changes_nothing(bevy):
    assert (await bevy.fails("gen_playtest", steps=[hold("W", 1)]))["code"] == "no_player"
    await level(bevy)
    before = document(bevy)
    for tool, arguments, cause in REFUSALS:
        assert cause in (await bevy.fails(tool, arguments))["message"], tool
    assert document(bevy) == before


async def test_what_would_have_no_effect_is_pointed_out(bevy):
    await level(bevy)
    await box(bevy, "post", [0, 1, -5])
    for tool, arguments, note in [
        ("gen_add_door", {"entity_id": "post", "requires_key": "key"}, "No collectible"),
        ("gen_add_joint", {"entity_a": "post", "entity_b": "ground"}, "Neither is dynamic"),
        ("gen_link_entities", {**LINK, "source_event": "collected"}, "gen_add_collectible"),
        ("gen_set_npc_dialogue", {"npc_id": "post", "start_node": "a", "nodes": [NODE, {**NODE, "id": "b"}]}, "to b"),
        ("gen_add_label", {"entity_id": "post", "text": "Жé 東"}, "The font lacks 東,"),
    ]:
        assert note in (await bevy.ok(tool, arguments))["notes"][0]


def test_without_rapier_play_is_refused_with_the_cause(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(ToolError, match="rapier3d, which is not installed"):
        Session(World()).start()
