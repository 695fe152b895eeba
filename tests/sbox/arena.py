"""One scene, written twice: as files with prefab instances, and as the objects that an editor would hold."""

import json
import math
import uuid
from dataclasses import dataclass, field

ODD_NAME = "Café - [1] #2 (disabled)"


def guid(label):
    return str(uuid.uuid5(uuid.NAMESPACE_OID, label))


def numbers(values):
    return ",".join(f"{value:.7g}" for value in values)


def quaternion(yaw):
    return (0, 0, math.sin(math.radians(yaw / 2)), math.cos(math.radians(yaw / 2)))


# The files.


def saved(name, *children, label=None, components=(), **keys):
    own = {"__guid": guid(label or name), "Name": name, "Enabled": True, **keys}
    return own | {"Components": list(components), "Children": list(children)}


def component(type_name, label, **values):
    return {"__type": f"Sandbox.{type_name}", "__guid": guid(label), **values}


def target(label, kind="GameObject"):
    return {"Type": kind, "IdValue": guid(label)}


def override(label, name, value, kind="GameObject"):
    return {"Target": target(label, kind), "Property": name, "Value": value}


def instance(prefab, label, ids=None, overrides=(), **patch):
    return {
        "__guid": guid(label),
        "__Prefab": prefab,
        "__PrefabInstancePatch": {"PropertyOverrides": list(overrides), **patch},
        "__PrefabIdToInstanceId": {guid(old): guid(new) for old, new in (ids or {}).items()},
    }


def by_id(label, path):
    """A resource as newer editors name it."""
    return {"Id": guid(label), "Path": path}


def give_id(asset, label):
    asset.with_name(f"{asset.name}.meta").write_text(json.dumps({"guid": guid(label)}))


def put(path, content=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((content if isinstance(content, str) else json.dumps(content, indent=2)).encode())
    return path


def link_to(label):
    return {"_type": "gameobject", "go": guid(label)}


def write(path, *objects, **keys):
    content = {"RootObject": objects[0]} if path.suffix == ".prefab" else {"GameObjects": objects}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content | keys, indent=2, ensure_ascii=False), encoding="utf-8")
    return path


def write_project(folder):
    """A project with scenes/arena.scene. Its file names differ in letter case from the references to them."""
    assets = folder / "Assets"
    muzzle = saved("Muzzle", Position="1,0,0")
    write(assets / "Prefabs/Gun.prefab", saved("Gun", muzzle, components=[component("Weapon", "weapon", Damage=5)]))
    gun_ids = {"Gun": "gun", "Muzzle": "muzzle", "weapon": "gun weapon"}
    gun = instance("prefabs/gun.prefab", "gun", gun_ids, [override("Gun", "Position", "0,0,5")])
    parts = [
        component("SkinnedModelRenderer", "skin"),
        component("ModelRenderer", "model", __enabled=False),
        component("Health", "health", Max=100, Target=link_to("gun")),
    ]
    write(assets / "Prefabs/Drone.prefab", saved("Drone", gun, components=parts, Tags="Flying", NetworkMode=1))

    def drone(number, *overrides):
        labels = ("Drone", "gun", "muzzle", "gun weapon", "skin", "model", "health")
        return instance(
            "prefabs/drone.prefab", f"Drone {number}", {old: f"{old} {number}" for old in labels}, overrides
        )

    first = drone(1, override("Drone", "Position", "10,0,0"), override("health", "Max", 250, "Component"))
    second = drone(2, override("Drone", "Position", "0,10,0"), override("Drone", "Enabled", False))
    crates = [
        saved(f"Crate {n}", Position=f"{n * 10},-100,0", components=[component("BoxCollider", f"box {n}")])
        for n in range(30)
    ]
    write(
        assets / "scenes/arena.scene",
        saved("Sun", Position="0,0,500.5", Tags="light", components=[component("DirectionalLight", "light")]),
        saved("Units", first, second, Position="100,0,0", Rotation=numbers(quaternion(90)), Scale="2,2,2", Tags="team"),
        saved("Crates", *crates),
        saved("Secret", saved("Plans"), Tags="mcp_ignore"),
        saved("Terrain (MCP IGNORE)", saved("Tile")),
        saved(ODD_NAME, NetworkMode=0),
    )
    put(folder / "Code/Combat.cs", "public sealed class Health : Component {}\npublic class Weapon : Component {}\n")
    (folder / "arena.sbproj").write_text('{"Type": "game"}')
    return folder


# The editor's view.


@dataclass
class Part:
    type: str
    label: str
    values: dict = field(default_factory=dict)
    enabled: bool = True

    @property
    def id(self):
        return guid(self.label)


@dataclass(eq=False)
class Thing:
    """`world` and `local` are a position, a yaw and a uniform scale."""

    name: str
    label: str = ""
    world: tuple = ((0, 0, 0), 0, 1)
    local: tuple | None = None
    children: list = field(default_factory=list)
    parts: list = field(default_factory=list)
    own_tags: tuple = ()
    enabled: bool = True
    prefab: str | None = None
    network_mode: str = "Snapshot"
    network_root: bool = False
    parent: "Thing | None" = None

    def __post_init__(self):
        self.id = guid(self.label or self.name)
        self.local = self.local or self.world
        for child in self.children:
            child.parent = self

    @property
    def tags(self):
        return [*self.own_tags, *(self.parent.tags if self.parent else ())]

    @property
    def nearest_prefab(self):
        return self.prefab or (self.parent and self.parent.nearest_prefab)


@dataclass
class Tab:
    """A prefab's tab is itself an object, `root`, whose children are `roots`."""

    name: str
    roots: list
    kind: str = "Scene"
    root: Thing | None = None

    @property
    def path(self):
        return f"scenes/{self.name}.scene"

    def things(self):
        pending = self.roots[::-1]
        while pending:
            yield (thing := pending.pop())
            pending += thing.children[::-1]


def arena_tab():
    def drone(number, local, world, gun_at, muzzle_at, health, enabled):
        muzzle = Thing("Muzzle", f"muzzle {number}", (muzzle_at, 90, 2), ((1, 0, 0), 0, 1))
        weapon = Part("Weapon", f"gun weapon {number}", {"Damage": 5})
        gun = Thing("Gun", f"gun {number}", (gun_at, 90, 2), ((0, 0, 5), 0, 1), [muzzle], [weapon])
        gun.prefab = "prefabs/gun.prefab"
        parts = [
            Part("SkinnedModelRenderer", f"skin {number}"),
            Part("ModelRenderer", f"model {number}", enabled=False),
            Part("Health", f"health {number}", {"Max": health, "Target": link_to(f"gun {number}")}),
        ]
        root = Thing("Drone", f"Drone {number}", (world, 90, 2), (local, 0, 1), [gun], parts, ("flying",), enabled)
        root.prefab, root.network_mode = "prefabs/drone.prefab", "Object"
        return root

    drones = [
        drone(1, (10, 0, 0), (100, 20, 0), (100, 20, 10), (100, 22, 10), 250, enabled=True),
        drone(2, (0, 10, 0), (80, 0, 0), (80, 0, 10), (80, 2, 10), 100, enabled=False),
    ]
    crates = [
        Thing(f"Crate {n}", world=((n * 10, -100, 0), 0, 1), parts=[Part("BoxCollider", f"box {n}")]) for n in range(30)
    ]
    roots = [
        Thing("Sun", world=((0, 0, 500.5), 0, 1), parts=[Part("DirectionalLight", "light")], own_tags=("light",)),
        Thing("Units", world=((100, 0, 0), 90, 2), children=drones, own_tags=("team",)),
        Thing("Crates", children=crates),
        Thing("Secret", children=[Thing("Plans")], own_tags=("mcp_ignore",)),
        Thing("Terrain (MCP IGNORE)", children=[Thing("Tile")]),
        Thing(ODD_NAME, network_mode="Never"),
    ]
    return Tab("arena", roots)
