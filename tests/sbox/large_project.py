"""A project for the benchmark, about twice the size of Facepunch's sandbox, with files of the same kinds."""

import random
import uuid

from tests.sbox.arena import put

PREFABS, SCENES, CLASSES = 300, 10, 500
_METHOD = """
\t/// <summary>Called on each frame while the object is enabled.</summary>
\tprotected void Update{number}()
\t{{
\t\tif ( !Tags.Has( "team{number}" ) ) return;
\t\tWorldPosition += Vector3.Up * Speed * Time.Delta;
\t}}
"""


def write_large_project(folder):
    """Gives the folder and its JSON files."""
    rng = random.Random(2)
    assets = folder / "Assets"

    def guid():
        return str(uuid.UUID(int=rng.getrandbits(128)))

    def vector(count=3):
        return ",".join(f"{rng.uniform(-99, 99):.5f}" for _ in range(count))

    def component(type_name, **values):
        events = {f"OnComponent{event}": None for event in ("Destroy", "Disabled", "Enabled", "Start", "Update")}
        return {"__type": type_name, "__guid": guid(), "__enabled": True, "Flags": 0, **events, **values}

    def thing(name, children=()):
        own, number = guid(), rng.randrange(PREFABS)
        model = rng.choice([f"props/model_{number}.vmdl", f"models/dev/shape_{number % 40}.vmdl"])
        components = [
            component("Sandbox.ModelRenderer", Model=model, Tint=vector(4), RenderType="On", MaterialOverride=None),
            component(f"Game.Behaviour{rng.randrange(CLASSES)}", Speed=1.5, Target={"_type": "gameobject", "go": own}),
        ]
        keys = {"__guid": own, "__version": 2, "Flags": 0, "Name": name, "Position": vector(), "Rotation": vector(4)}
        keys |= {"Scale": "1,1,1", "Tags": f"team{number % 30}", "Enabled": True, "NetworkMode": 2, "NetworkFlags": 0}
        return keys | {"Components": components[: rng.randint(0, 2)], "Children": list(children)}

    roots = [thing(f"Prop {number}", [thing(f"Part {n}") for n in range(12)]) for number in range(PREFABS)]
    ids = [guid() for _ in roots]

    def instance():
        root = roots[number := rng.randrange(PREFABS)]
        target = {"Type": "GameObject", "IdValue": root["__guid"]}
        overrides = [{"Target": target, "Property": "Position", "Value": vector()}]
        parts = {part["__guid"]: guid() for part in (root, *root["Children"])}
        return {
            "__guid": parts[root["__guid"]],
            "__Prefab": {"Id": ids[number], "Path": f"props/prop_{number}.prefab"},
            "__PrefabInstancePatch": {"AddedObjects": [], "RemovedObjects": [], "PropertyOverrides": overrides},
            "__PrefabIdToInstanceId": parts,
        }

    files = [put(folder / "game.sbproj", {"Metadata": {"StartupScene": "scenes/level_0.scene"}})]
    for number, root in enumerate(roots):
        path = f"props/prop_{number}.prefab"
        files.append(put(assets / path, {"RootObject": root, "__references": []}))
        files.append(put(assets / f"items/{number % 20}/item_{number}.item", {"Prefab": path, "Title": "An item"}))
        files.append(put(assets / f"{path}.meta", {"guid": ids[number]}))
        put(assets / f"props/model_{number}.vmdl", f'{{ filename = "art/{number % 50}/mesh_{number}.fbx" }}')
        put(assets / f"art/{number % 50}/mesh_{number}.fbx")
    for number in range(SCENES):
        objects = [*(thing(f"Object {n}") for n in range(150)), *(instance() for _ in range(50))]
        files.append(put(assets / f"scenes/level_{number}.scene", {"GameObjects": objects}))
    for number in range(CLASSES):
        methods = "".join(_METHOD.format(number=number + n) for n in range(12))
        put(
            folder / f"Code/{number % 40}/Behaviour{number}.cs",
            f"public class Behaviour{number} : Component\n{{{methods}}}",
        )
    return folder, files
