"""Small levels, and playtests of them."""

import importlib.util
import tomllib

import pytest

from gamemcp_bevy.engine.sim.frame import Frame, Input
from gamemcp_bevy.engine.sim.session import Session
from tests.bevy.helpers import stored_world
from tests.support import ROOT

KEY_QUEST = ROOT / "docs" / "examples" / "key_quest.toml"
STANDING = 0.92
"""The height of the player's middle on ground at 0."""

needs_physics = pytest.mark.skipif(not importlib.util.find_spec("rapier3d"), reason="rapier3d has no wheel here")


def key_quest():
    """The calls that build the example, and its winning script."""
    calls = [(step["tool"], step.get("arguments", {})) for step in tomllib.loads(KEY_QUEST.read_text("utf-8"))["steps"]]
    tools = [tool for tool, _ in calls]
    return calls[: tools.index("gen_save_world")], calls[tools.index("gen_playtest")][1]["steps"]


async def box(client, name, position, size=(1, 1, 1), **more):
    dimensions = dict(zip("xyz", size, strict=True))
    await client.ok("gen_spawn_primitive", name=name, shape="Cuboid", position=position, dimensions=dimensions, **more)


async def ground(client, side=40):
    await client.ok("gen_spawn_primitive", name="ground", shape="Plane", dimensions={"x": side, "z": side})


async def level(client, side=40, **player):
    """Ground, with the player in its middle facing -Z."""
    await ground(client, side)
    await client.ok("gen_spawn_player", **player)


async def body(client, name, position, shape="Sphere", **physics):
    """A metre wide, with no air drag unless it is given."""
    await client.ok("gen_spawn_primitive", name=name, shape=shape, position=position)
    drag = {} if physics.get("body_type", "dynamic") != "dynamic" else {"linear_damping": 0, "angular_damping": 0}
    await client.ok("gen_set_physics", {"entity_id": name, **drag, **physics})


async def trigger(bevy, name, trigger_type, action, **more):
    return await bevy.ok("gen_add_trigger", entity_id=name, trigger_type=trigger_type, action=action, **more)


async def link(bevy, source, event, target, action, **more):
    arguments = {"source_id": source, "source_event": event, "target_id": target, "target_action": action}
    return await bevy.ok("gen_link_entities", arguments, **more)


async def with_post(bevy):
    await level(bevy)
    await box(bevy, "post", [0, 1, -5], (1, 2, 1))


async def with_door(bevy, **door):
    await level(bevy, side=20)
    for name, x in (("left", -5.5), ("right", 5.5)):
        await box(bevy, name, [x, 2, -5], (9, 4, 0.5))
    await box(bevy, "door", [0, 1.5, -5], (2, 3, 0.2))
    await bevy.ok("gen_add_door", entity_id="door", **door)


def wait(seconds):
    return {"action": "wait", "seconds": seconds}


def hold(keys, seconds):
    return {"action": "hold", "keys": keys.split(), "seconds": seconds}


def walk_to(goal, action="walk_to", **more):
    return {"action": action, "entity" if isinstance(goal, str) else "position": goal, **more}


def click(name):
    return {"action": "click", "entity": name}


def choose(choice):
    return {"action": "choose", "choice": choice}


async def attempt(client, *steps, **more):
    return await client.ok("gen_playtest", steps=list(steps), **more)


async def play(client, *steps, **more):
    """A playtest in which every step must work."""
    result = await attempt(client, *steps, **more)
    assert result["completed"], result["failures"]
    return result


async def track(client, name, seconds, samples=1, field="position", **more):
    """Where an entity is at even intervals."""
    result = await play(client, *[wait(seconds / samples)] * samples, watch=[name], **more)
    return [step["watch"][name][field] for step in result["steps"]]


def events(result, kind):
    return [event for event in result["timeline"] if event["event"] == kind]


class Window:
    """Plays the world as the window does, in this process and without drawing."""

    def __init__(self, client):
        self.world = stored_world(client).copy()
        self.session = Session(self.world)
        self.session.start()

    def run(self, seconds=1 / 60, keys="", **user):
        """Press keys, hold them that long, and give the last frame."""
        held = frozenset(keys.split())
        for tick in range(max(round(seconds * 60), 1)):
            frame = Frame()
            self.session.advance(frame, 1 / 60, Input(held) if tick else Input(held, held, **user))
        return frame
