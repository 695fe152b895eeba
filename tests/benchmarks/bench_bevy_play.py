"""Play in the Bevy plugin: the cost of a step, and of the example's playtest."""

import json
import time
import tracemalloc

import anyio
import rapier3d as rapier

from gamemcp_bevy.engine.geometry.navigation import grid_of
from gamemcp_bevy.engine.geometry.navigation.chart import chart
from gamemcp_bevy.engine.geometry.navigation.routes import route_across
from gamemcp_bevy.engine.sim.session import new_simulation
from gamemcp_bevy.engine.world import Entity, Transform, World
from gamemcp_bevy.engine.world.components.appearance import Shape
from gamemcp_bevy.engine.world.components.characters import Player
from gamemcp_bevy.engine.world.components.landscape import Terrain
from gamemcp_bevy.engine.world.components.physics import Body
from tests.benchmarks.harness import Figure, RawClient, interleaved
from tests.bevy.levels import OBSTACLES, Level
from tests.bevy.playing import key_quest
from tests.bevy.random_edits import Builder

BOXES = [(x * 1.3 + y * 0.11, 1 + y * 1.5, z * 1.3 + y * 0.07) for x in range(10) for y in range(10) for z in range(10)]


def level(entities):
    world = World()
    with world.edit("build") as edit:
        edit.add(Entity("ground").having(Shape(kind="Plane", dimensions={"x": 600, "z": 600})))
        edit.add(Entity("Player", Transform(position=(-20, 1, 0))).having(Player()))
        for entity in entities:
            edit.add(entity)
    return new_simulation(world)


def cubes(positions, *components):
    shape = Shape(kind="Cuboid")
    return [Entity(f"{n:05}", Transform(position=at)).having(shape, *components) for n, at in enumerate(positions)]


def raw_rapier():
    """The same boxes, with the same materials and one thread."""
    world, settings = rapier.PhysicsWorld(gravity=(0, -9.81, 0)), Body()
    world.set_num_threads(1)
    for at in BOXES:
        body = rapier.RigidBody.dynamic(translation=at, linear_damping=0.1, angular_damping=0.1)
        world.add_body(body, [rapier.Collider.cuboid(0.5, 0.5, 0.5, friction=0.5, restitution=settings.restitution)])
    world.add_collider(rapier.Collider.cuboid(300, 0.05, 300, translation=(0, -0.05, 0), restitution=0.3))
    return world


def per_step(simulation, steps):
    """In processor time, since one interruption would outweigh so short a trial."""

    def trial():
        started = time.process_time()
        for _ in range(steps):
            simulation.step()
        return (time.process_time() - started) * 1000 / steps

    return trial


def walking_past(count):
    play = level(cubes((n % 100 * 2, 0.5, -n // 100 * 2) for n in range(count)))
    play.avatar.direction = (0, 0, -1)
    return play


def playtest(folder):
    calls, script = key_quest()
    with RawClient.gamemcp(folder, "--only", "bevy", settings={"bevy.headless": "true"}) as client:
        for tool, arguments in calls:
            client.call(tool, arguments)
        result = client.call("gen_playtest", {"steps": script})
        played = json.loads(result["content"][0]["text"])
        assert played["completed"]
        return played["seconds"] * 1000, client.median_ms("gen_playtest", {"steps": script}, calls=7)


def solving(folder):
    """Thirty platforms with every kind of obstacle: solving, playing the script, and the seconds that it plays."""
    level = Level(1, (*OBSTACLES, *("gap", "ledge") * 8, "gap"))
    assert level.count == 30
    with Builder(folder / "solving", 0) as builder:
        for tool, arguments in level.as_calls():
            builder.run(tool, **arguments)
        won = builder.run("gen_playtest", goal="win")
        assert won["outcome"] == "won"

        def timed(**arguments):
            def trial():
                started = time.process_time()
                builder.run("gen_playtest", **arguments)
                return (time.process_time() - started) * 1000

            return trial

        return *interleaved(timed(goal="win"), timed(steps=won["script"])), won["seconds"] * 1000


def largest_grid():
    """Megabytes at the peak of checking a level of 4,000,000 cells from corner to corner."""
    world = World()
    with world.edit("build") as edit:
        edit.add(Entity("ground").having(Terrain(size=(999, 999), resolution=256, height_scale=10)))
    tracemalloc.start()
    grid = grid_of(world)
    route = route_across(grid, (-490, 0, -490), (490, 0, 490))
    chart(grid, grid.reachable_from(grid.main_spot()), [route], {})
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    assert route.reached and grid.layout.cell_count > 3_990_000
    return peak


async def measure(folder):
    ours = level(cubes(BOXES, Body()))
    bodies = interleaved(per_step(ours, 20), per_step(raw_rapier(), 20))
    assert sum(not body.is_sleeping for body in ours.stage.physics.loose.values()) > 900
    scenery = interleaved(per_step(walking_past(10_000), 300), per_step(walking_past(100), 300))
    real_time, taken = await anyio.to_thread.run_sync(playtest, folder)
    solved, played, played_time = solving(folder)
    return [
        Figure("solving a 30-platform level, against playing its script", solved, played, "ms", at_most=10),
        Figure("real time, against that script's playtest", played_time, played, "ms", at_least=20),
        Figure("the largest navigation grid at its peak, against 300 MB", largest_grid(), 300, "MB", at_most=1),
        Figure("a step with 1,000 moving bodies, against raw rapier3d", *bodies, "ms", at_most=2),
        Figure("real time, against the example's playtest", real_time, taken, "ms", at_least=20),
        Figure("a step among 10,000 still entities, against 100", *scenery, "ms", at_most=1.25),
    ]
