"""Queries on a saved scene of 50,000 objects, and on a project, over stdio, beside `json.load` of the same files."""

import json
import os
import random
import statistics
import time
import uuid
from functools import partial

import anyio.to_thread

from tests.benchmarks.harness import Figure, RawClient, interleaved, milliseconds, on_one_core
from tests.sbox.large_project import write_large_project

GROUPS = 500
GROUP_SIZE = 100
CHANGES = 3
LATER_QUERIES = {
    "summary": ("get_scene_summary", {}),
    "search": ("find_game_objects", {"pathContains": "group 1", "hasComponent": "renderer", "sortBy": "name"}),
    "radius": ("find_game_objects_in_radius", {"x": 0, "y": 0, "z": 0, "radius": 5000}),
    "details": ("get_game_object_details", {"name": "Prop 99"}),
    "whole hierarchy": ("get_scene_hierarchy", {}),
}


USAGES = {"asset": "props/prop_7.prefab", "componentType": "Behaviour7", "tag": "team7"}
PROJECT_ROUNDS = 9
# A file is trusted to be as it was read only when it is this old.
SETTLING_SECONDS = 2.1


def write_scenes(folder):
    """Scenes of plain objects, of prefab instances, and of objects that leave out every default, as old files do."""
    rng = random.Random(1)

    def guid():
        return str(uuid.UUID(int=rng.getrandbits(128)))

    def numbers(count, size):
        return ",".join(f"{rng.uniform(-size, size):.4f}" for _ in range(count))

    def thing(name, children=()):
        renderer = {"__type": "Sandbox.ModelRenderer", "__guid": guid(), "__enabled": True, "Tint": "1,1,1,1"}
        return {
            "__guid": guid(),
            "__version": 2,
            "Flags": 0,
            "Name": name,
            "Position": numbers(3, 5000),
            "Rotation": numbers(4, 1),
            "Scale": "1,1,1",
            "Tags": "prop",
            "Enabled": True,
            "NetworkMode": 2,
            "NetworkFlags": 0,
            "NetworkOrphaned": 0,
            "NetworkTransmit": True,
            "OwnerTransfer": 1,
            "Components": [renderer | {"Model": "models/dev/box.vmdl", "RenderType": "On", "MaterialOverride": None}],
            "Children": list(children),
        }

    prop = thing("Prop")

    def instance(name):
        values = {"Name": name, "Position": numbers(3, 5000), "Rotation": numbers(4, 1)}
        target = {"Type": "GameObject", "IdValue": prop["__guid"]}
        overrides = [{"Target": target, "Property": key, "Value": value} for key, value in values.items()]
        patch = {"AddedObjects": [], "RemovedObjects": [], "PropertyOverrides": overrides, "MovedObjects": []}
        ids = {prop["__guid"]: (own := guid()), prop["Components"][0]["__guid"]: guid()}
        return {"__guid": own, "__Prefab": "prop.prefab", "__PrefabInstancePatch": patch, "__PrefabIdToInstanceId": ids}

    def lean(name):
        renderer = {"__type": "ModelRenderer"}
        return {"Id": guid(), "Name": name, "Enabled": True, "Position": numbers(3, 5000), "Components": [renderer]}

    (folder / "prop.prefab").write_text(json.dumps({"RootObject": prop}))
    for label, make in (("plain", thing), ("instances", instance), ("lean", lean)):
        groups = [thing(f"Group {g}", [make(f"Prop {n}") for n in range(1, GROUP_SIZE)]) for g in range(GROUPS)]
        (path := folder / f"{label}.scene").write_text(json.dumps({"GameObjects": groups}))
        yield label, path


def measure_scene(client, label, path):
    def load():
        with path.open() as stream:
            return milliseconds(lambda: json.load(stream))

    def ask(tool, arguments):
        return milliseconds(lambda: client.call(tool, {**arguments, "scene": str(path)}))

    loads, firsts = [], []
    for number in range(CHANGES):
        # Each round changes the file, so each first query also shows that a change is noticed.
        path.write_bytes(path.read_bytes().replace(b'"Group %d"' % number, b'"Moved %d"' % number))
        os.utime(path, (10**9 + number, 10**9 + number))
        loads.append(load())
        firsts.append(ask("get_game_object_details", {"name": f"Moved {number}"}))
    first, baseline = statistics.median(firsts), statistics.median(loads)
    yield Figure(f"{label}: first query, after a change", first, baseline, "ms", at_most=5)
    baseline, *laters = interleaved(load, *(partial(ask, *query) for query in LATER_QUERIES.values()))
    for name, later in zip(LATER_QUERIES, laters, strict=True):
        yield Figure(f"{label}: later query, {name}", later, baseline, "ms", at_most=0.5)


def measure_project(client, folder):
    projects = [write_large_project(folder / f"project {number}") for number in range(PROJECT_ROUNDS + 1)]
    time.sleep(SETTLING_SECONDS)

    def load(files):
        for path in files:
            with path.open() as stream:
                json.load(stream)

    def check(project):
        return milliseconds(lambda: client.call("sbox_check_references", {"project": str(project)}))

    # Each check is of a project that the server has never read. The first only loads the code.
    check(projects.pop()[0])
    rounds = [(milliseconds(partial(load, files)), check(project)) for project, files in projects]
    baseline, checked = (statistics.median(column) for column in zip(*rounds, strict=True))
    yield Figure("project: check, nothing read before", checked, baseline, "ms", at_most=4)
    project, files = projects[-1]
    searches = [partial(client.call, "sbox_find_usages", {"project": str(project), key: USAGES[key]}) for key in USAGES]
    for search in searches:
        search()
    baseline, *repeated = interleaved(*(partial(milliseconds, work) for work in (partial(load, files), *searches)))
    for key, measured in zip(USAGES, repeated, strict=True):
        yield Figure(f"project: repeated usage search, {key}", measured, baseline, "ms", at_most=0.3)


@on_one_core()
def measure_all(folder):
    (assets := folder / "Assets").mkdir()
    scenes = list(write_scenes(assets))
    settings = {"sbox.fallback_urls": "[]", "steam_dir": folder / "no-steam"}
    with RawClient.gamemcp(folder / "home", "--only", "sbox", settings=settings) as client:
        figures = list(measure_project(client, folder))
        return figures + [figure for label, path in scenes for figure in measure_scene(client, label, path)]


async def measure(folder):
    return await anyio.to_thread.run_sync(measure_all, folder)
