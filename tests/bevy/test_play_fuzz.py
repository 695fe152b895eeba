"""Seeded random levels and conditions."""

import random

import pytest

from gamemcp_bevy.engine.sim.ledger import Ledger
from gamemcp_bevy.engine.sim.overlay import HELP
from gamemcp_bevy.shared.values.conditions import parse_condition
from tests.bevy.playing import Window, attempt, click, level, needs_physics, wait, walk_to

NODE = {"id": "a", "text": "Hi"}
TESTS = {
    "source.lit": True,
    "lit == false": False,
    "target.lit": False,
    '"big door".is_open != FALSE': True,
    "ordre-é.android": False,
    "has:key": True,
    "has: 'red key'": False,
    "score>=5": True,
    "score.coins < 2": False,
}


def random_condition(chance, depth):
    """In our words, and as Python."""
    if depth == 0:
        return (text := chance.choice(list(TESTS))), str(TESTS[text])
    (a, python_a), (b, python_b) = (random_condition(chance, chance.randrange(depth)) for _ in range(2))
    forms = [
        ("{} AND {}", "{} and {}"),
        ("{} || {}", "{} or {}"),
        ("!({} or {})", "not ({} or {})"),
        ("({})&& not {}", "({}) and not {}"),
    ]
    ours, python = chance.choice(forms)
    return ours.format(a, b), python.format(python_a, python_b)


def test_conditions_mean_what_python_would_and_damaged_ones_are_refused():
    chance, facts = random.Random(1), Ledger()
    facts.states |= {("lamp", "lit"): True, ("big door", "is_open"): True}
    facts.inventory["key"] = 1
    facts.scores.update(coins=2, gems=3, health=-10)
    refused = 0
    for _ in range(1_000):
        text, python = random_condition(chance, 4)
        assert parse_condition(text).holds(facts, "lamp", "other") == eval(python), text
        cut = chance.randrange(len(text))
        try:
            parse_condition(text[:cut] + chance.choice("()!.'\0 =") + text[cut + 1 :]).holds(facts, "lamp", "other")
        except ValueError as error:
            refused += "the condition" in str(error)
    assert refused > 500
    for text in ("(" * 1_999, "!" * 1_999):
        with pytest.raises(ValueError, match="nests more than 20"):
            parse_condition(text)


def random_call(chance, names):
    """A call that wires up the entities in some way, often a silly one."""
    pick, name = chance.choice, chance.choice(names)
    point = [chance.uniform(-3, 3) for _ in range(3)]
    size = [pick([0.01, 1, 3, 10_000]) for _ in range(3)]
    trigger = {
        "trigger_type": pick(list("proximity click area_enter area_exit collision timer timer".split())),
        "action": pick("animate teleport show_text toggle_state spawn destroy add_score enable disable".split()),
        "target_id": pick([None, *names]),
        "destination": pick([None, point, point]),
        "category": pick(["health", "points"]),
    }
    link = {
        "source_event": pick(
            "triggered collided state_changed enabled disabled destroyed collected teleported".split()
        ),
        "target_action": pick("toggle_state enable disable destroy open spawn teleport play_animation".split()),
    }
    joint = pick("fixed revolute spherical prismatic spring".split())
    return pick(
        [
            ("gen_add_trigger", {"entity_id": name, "interval": 0.3, "text": "a", "amount": -60, **trigger}),
            ("gen_add_trigger", {"entity_id": name, "interval": 0.2, "text": "a", "cooldown": 0.2, **trigger}),
            ("gen_link_entities", {"source_id": name, "target_id": pick(names), **link}),
            (
                "gen_set_physics",
                {
                    "entity_id": name,
                    "body_type": pick(["dynamic", "dynamic", "kinematic"]),
                    "mass": pick([None, 0.001, 1e9]),
                },
            ),
            (
                "gen_add_collider",
                {
                    "entity_id": name,
                    "shape": pick(["box", "sphere", "capsule", "cylinder"]),
                    "size": pick([None, size]),
                    "is_trigger": pick([True, False]),
                },
            ),
            (
                "gen_add_joint",
                {"entity_a": name, "entity_b": pick(names), "joint_type": joint, "stiffness": pick([None, 1e9])},
            ),
            (
                "gen_modify_entity",
                {
                    "name": name,
                    **pick(
                        [
                            {"parent": pick(names)},
                            {"scale": [-1, pick([1e-5, 2]), 0.5]},
                            {"visible": False},
                            {"rotation_degrees": [30, 90, 10]},
                        ]
                    ),
                },
            ),
            ("gen_add_collectible", {"entity_id": name, "respawn_time": pick([None, 0]), "pickup_effect": "dissolve"}),
            ("gen_add_door", {"entity_id": name, "open_duration": pick([0, 1])}),
            ("gen_add_label", {"entity_id": name, "text": "a"}),
            ("gen_add_tooltip", {"entity_id": name, "text": "a", "trigger": "look_at"}),
            ("gen_set_npc_dialogue", {"npc_id": name, "start_node": "a", "nodes": [NODE], "trigger": "proximity"}),
            (
                "gen_add_behavior",
                {"entity": name, "behavior": pick([{"type": "spin"}, {"type": "orbit", "center": pick(names)}])},
            ),
            (
                "gen_add_force",
                {"position": point, "force_type": pick(["vortex", "impulse"]), "strength": pick([5, 1e7])},
            ),
            (
                "gen_set_gravity",
                {
                    "strength": pick([0, 1000]),
                    "direction": point,
                    **pick([{"entity_id": name}, {"zone_position": point}]),
                },
            ),
        ]
    )


@needs_physics
@pytest.mark.parametrize("seed", [0, 1, 2, 3, 21, 89])
async def test_no_wiring_of_a_level_breaks_play(bevy, seed):
    chance = random.Random(seed)
    await level(bevy, side=12)
    await bevy.ok("gen_add_npc", name="npc", position=[2, 0, 0], behavior="wander")
    await bevy.ok("gen_add_teleporter", position=[-3, 1, 0], destination=[3, 1, 3])
    shapes = chance.sample(["Cuboid", "Sphere", "Plane", "Torus", "Cone", "Wedge"], 4)
    for n, shape in enumerate(shapes):
        await bevy.ok("gen_spawn_primitive", name=shape, shape=shape, position=[n - 2, 1, -2])
    names = [*shapes, *shapes, "Player", "npc", "Teleporter"]
    for _ in range(30):
        tool, arguments = random_call(chance, names)
        if "makes no use of" in (reply := await bevy.call(tool, arguments)).text:
            unused = (await bevy.fails(tool, arguments))["unused"]
            reply = await bevy.call(tool, {key: value for key, value in arguments.items() if key not in unused})
        assert "engine_error" not in reply.text
    script = [wait(0.5), *(step for name in shapes[:2] for step in (walk_to(name, seconds=1), click(name)))]
    first, second = [await attempt(bevy, *script, keep_going=True, watch=shapes) for _ in range(2)]
    assert first == second
    window = Window(bevy)
    for name in chance.sample(shapes, 3):
        window.run(0.3, "KeyW KeyE KeyV")
        with window.world.edit("delete") as edit:
            edit.find(name) and edit.delete(name)
    window.run()
    window.world.undo()
    assert HELP in window.run(0.2).extras or "Player" not in window.world.entities
