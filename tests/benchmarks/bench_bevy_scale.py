"""How the Bevy engine's costs grow from 10,000 entities to the limit of 100,000, in its own processor time."""

import random
import statistics

import anyio
import psutil

from tests.benchmarks.bench_bevy_scene import server, status
from tests.benchmarks.harness import Figure, milliseconds

BATCH = 10_000
SMALL_RUNS = 3
STAGES = ("Spawn", "First query", "Save", "Load")


def batch(start):
    """Each entity has a place and a turn of its own, and one of 50 sizes and 1,000 colours."""
    chance = random.Random(start)
    return {
        "entities": [
            {
                "name": f"block{number}",
                "shape": "Cuboid",
                "dimensions": {"y": chance.randint(1, 50) / 10},
                "position": [chance.uniform(-500, 500) for _ in range(3)],
                "rotation_degrees": [0, chance.uniform(0, 360), 0],
                "color": [chance.randrange(10) / 10 for _ in range(3)],
            }
            for number in range(start, start + BATCH)
        ]
    }


def costs(home, count):
    """The milliseconds of each stage, and the kilobytes an entity that the engine then holds."""
    with server(home) as client:
        client.call("gen_spawn_primitive", {"name": "first", "shape": "Cuboid"})
        for tool, arguments in (("gen_scene_info", {}), ("gen_save_world", {"name": "one"}), ("gen_undo", {})):
            client.call(tool, arguments)
        engine = psutil.Process(status(client)["pid"])
        empty = engine.memory_info().rss

        def cost(*calls):
            before = sum(engine.cpu_times()[:2])
            for tool, arguments in calls:
                client.call(tool, arguments)
            return 1000 * (sum(engine.cpu_times()[:2]) - before)

        times = [
            cost(*(("gen_spawn_batch", batch(start)) for start in range(0, count, BATCH))),
            cost(("gen_scene_info", {"limit": 1})),
            statistics.median(cost(("gen_save_world", {"name": name})) for name in ("many", "more", "most")),
            cost(("gen_load_world", {"path": "many"})),
        ]
        return times, (engine.memory_info().rss - empty) / count / 1000


def refusal_seconds(home):
    entity = (
        '(id: (1), name: ("block"), transform: (position: (1.5, 0.0, 2.5)), shape: Some(Cuboid(x: 1, y: 1, z: 1))),\n'
    )
    home.mkdir()
    (home / "world.ron").write_text(f"(meta: (), entities: [{entity * 100_001}])")
    with server(home) as client:
        client.call("gen_scene_info", {})

        def load():
            try:
                client.call("gen_load_world", {"path": str(home)})
            except RuntimeError as refusal:
                assert "too_many_entities" in str(refusal)

        return milliseconds(load) / 1000


def run(folder):
    # The large run spans the machine's slow and fast spells, so the small one is a mean of runs on both sides of it.
    before = [costs(folder / f"before {number}", BATCH)[0] for number in range(SMALL_RUNS)]
    large, kilobytes = costs(folder / "large", 10 * BATCH)
    after = [costs(folder / f"after {number}", BATCH)[0] for number in range(SMALL_RUNS)]
    small = map(statistics.mean, zip(*before, *after, strict=True))
    return [
        *(
            Figure(f"{stage} of 100,000 entities, to 10,000", many, few, "ms", at_most=12)
            for stage, many, few in zip(STAGES, large, small, strict=True)
        ),
        Figure("The engine's memory an entity, to 5 KB", kilobytes, 5, "KB", at_most=1),
        Figure("Refusing a world.ron of 100,001 entities, to 2 s", refusal_seconds(folder / "ron"), 2, "s", at_most=1),
    ]


async def measure(folder):
    return await anyio.to_thread.run_sync(run, folder)
