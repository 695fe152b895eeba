"""World generation and navigation: how they grow with area, and a grid against the terrain under it."""

import itertools
import json
import math
import os
import sys

import anyio

from gamemcp_bevy.engine.geometry.navigation import find_path, grid_of
from gamemcp_bevy.engine.geometry.parts import parts_of
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.landscape import Terrain
from gamemcp_bevy.engine.worldgen.blockout import apply_blockout
from gamemcp_bevy.engine.worldgen.drafts import drafting
from gamemcp_bevy.engine.worldgen.regions import fill_regions
from tests.benchmarks.harness import Figure, interleaved, milliseconds
from tests.bevy.generating import planned

PROMPT = "a village with a farm, a lake and a forest"
SMALL = 80
LARGE = SMALL * math.sqrt(10)
# A new seed each time, since the mesh of a terrain is cached.
seeds = itertools.count()


def generate(world, side):
    spec = planned(PROMPT, side, next(seeds))
    with drafting(world, "blockout") as draft:
        apply_blockout(draft, spec, outlines=True, terrain=True, paths=True)
    with drafting(world, "populate") as draft:
        fill_regions(draft, dict.fromkeys(spec.by_id), "everything")


def generate_and_navigate(side):
    world, corner = World(), 0.45 * side
    generating = milliseconds(lambda: generate(world, side))
    return generating, milliseconds(lambda: find_path(world, (-corner, 0, -corner), (corner, 0, corner)))


def build_and_survey():
    world, land = World(), Entity("land").having(Terrain(size=(200, 200), resolution=512, seed=next(seeds)))
    with world.edit("add") as edit:
        edit.add(land)
    return milliseconds(lambda: parts_of(world, land)), milliseconds(lambda: grid_of(world).islands)


def medians(*trials):
    """Each trial gives two times; this is the median of each."""
    pending = []

    def first_of(trial):
        first, second = trial()
        pending.append(second)
        return first

    return interleaved(*(half for trial in trials for half in (lambda t=trial: first_of(t), pending.pop)), rounds=5)


async def measure(folder):
    """In a process set up as the engine is: there, a large matrix product wakes no threads that go on spinning."""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    child = await anyio.run_process([sys.executable, "-m", __name__], env=environment, stderr=None)
    small, small_path, large, large_path, terrain, grid = json.loads(child.stdout)
    return [
        Figure("generating 10x the area", large, small, "ms", at_most=15),
        Figure("a grid and a path across 10x the area", large_path, small_path, "ms", at_most=15),
        Figure("a 200 x 200 m grid, against building its terrain at 512", grid, terrain, "ms", at_most=5),
    ]


if __name__ == "__main__":
    generate(World(), SMALL)
    trials = lambda: generate_and_navigate(SMALL), lambda: generate_and_navigate(LARGE), build_and_survey
    print(json.dumps(medians(*trials)))
