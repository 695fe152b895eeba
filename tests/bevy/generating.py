"""Generated worlds for tests: with no engine, or through a client."""

from gamemcp_bevy.engine.world import World
from gamemcp_bevy.engine.worldgen.blockout import apply_blockout
from gamemcp_bevy.engine.worldgen.planning import plan
from gamemcp_bevy.engine.worldgen.regions import fill_regions
from gamemcp_bevy.engine.worldgen.vocabulary import read


def planned(prompt, side=50, seed=1):
    return plan(read(prompt), (side, side), seed)


def generated(prompt, side=50, seed=1):
    world, spec = World(), planned(prompt, side, seed)
    apply_blockout(world, spec, outlines=True, terrain=True, paths=True)
    fill_regions(world, dict.fromkeys(spec.by_id), "everything")
    return world


async def box(client, name, position, size=(1, 1, 1), **more):
    dimensions = dict(zip("xyz", size, strict=True))
    await client.ok("gen_spawn_primitive", name=name, shape="Cuboid", position=position, dimensions=dimensions, **more)


async def floor(client, x=20, z=20, **more):
    await client.ok("gen_spawn_primitive", name="floor", shape="Plane", dimensions={"x": x, "z": z}, **more)
