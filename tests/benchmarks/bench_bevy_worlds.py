"""Saving, loading and exporting cost no more than the size of the world asks for."""

import itertools
import json
from contextlib import ExitStack

import trimesh

from tests.benchmarks.harness import Figure, RawClient, interleaved, milliseconds

# Ten times the work, with room for sorting and for the garbage collector.
AT_MOST = 15
ROUNDS = 3


def blocks(count):
    return [
        {"name": f"block {n}", "shape": "Cuboid", "position": [n % 100, 0, n // 100], "color": [n % 7 / 7, 0.5, 0.5]}
        for n in range(count)
    ]


def ron_world(file, count):
    entry = (
        '(id: ({0}), name: ("block {0}"), transform: (position: ({0}.0, 0.0, 0.0)), shape: Some(Sphere(radius: 1.0)))'
    )
    file.write_text("(entities: [" + ",\n".join(map(entry.format, range(count))) + "])")
    return str(file)


def balls(file, count):
    ball = trimesh.creation.icosphere(2)
    trimesh.util.concatenate([ball.copy().apply_translation([3 * n, 0, 0]) for n in range(count)]).export(file)
    return str(file)


def trials(client, folder, count):
    """Each operation, as a function that gives its milliseconds."""
    client.call("gen_spawn_batch", {"entities": blocks(count)})
    saved = json.loads(client.call("gen_save_world", {"name": f"blocks {count}"})["content"][0]["text"])["path"]
    names = (f"copy {count} {number}" for number in itertools.count())

    def timed(tool, **arguments):
        return milliseconds(lambda: client.call(tool, arguments))

    def timed_and_undone(tool, **arguments):
        took = timed(tool, **arguments)
        client.call("gen_undo", {})
        return took

    ron, model = ron_world(folder / f"{count}.ron", count), balls(folder / f"{count}.glb", count // 20)
    return {
        "Saving": lambda: timed("gen_save_world", name=next(names)),
        "Exporting GLB": lambda: timed("gen_export_gltf", path=f"{count}.glb"),
        "Exporting HTML": lambda: timed("gen_export_html", path=f"{count}.html"),
        "Loading": lambda: timed_and_undone("gen_load_world", path=saved),
        "Loading world.ron": lambda: timed_and_undone("gen_load_world", path=ron),
        "Cutting a model into pieces": lambda: timed_and_undone("gen_load_gltf", path=model, segment=True),
    }


async def measure(folder):
    with ExitStack() as stack:
        large, small = (
            trials(stack.enter_context(RawClient.gamemcp(folder, "--only=bevy", "--set=bevy.headless=true")), folder, n)
            for n in (10_000, 1_000)
        )
        return [
            Figure(
                f"{name}, at ten times the size", *interleaved(large[name], small[name], rounds=ROUNDS), "ms", AT_MOST
            )
            for name in large
        ]
