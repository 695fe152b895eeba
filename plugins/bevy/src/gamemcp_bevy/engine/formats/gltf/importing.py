"""A glTF model as entities, whole or cut into its pieces."""

import contextlib
import copy
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from gamemcp_bevy.engine.formats.gltf.building import Builder
from gamemcp_bevy.engine.formats.gltf.container import MAX_VERTICES, Container, refusing_malformed, too_large
from gamemcp_bevy.engine.formats.gltf.copying import Copier, kept_file
from gamemcp_bevy.engine.formats.gltf.drawing import not_drawn
from gamemcp_bevy.engine.formats.gltf.materials import EMISSIVE_STRENGTH
from gamemcp_bevy.engine.formats.gltf.pieces import cut
from gamemcp_bevy.engine.formats.gltf.primitives import TRIANGLES, Primitive
from gamemcp_bevy.engine.formats.gltf.reading import Object, read_scene
from gamemcp_bevy.engine.geometry.bounds import world_bounds
from gamemcp_bevy.engine.geometry.mesh import make_mesh
from gamemcp_bevy.engine.geometry.models import store_models
from gamemcp_bevy.engine.geometry.parts import Part, Surface
from gamemcp_bevy.engine.geometry.transforms import matrix_of, transform_of
from gamemcp_bevy.engine.world import Entity, Transaction, Transform, World
from gamemcp_bevy.engine.world.assets import AssetStore
from gamemcp_bevy.engine.world.components.models import MOST_PARTS_NAMED, Clip, KeptFile, Model
from gamemcp_bevy.shared.limits import MAX_NAME_LENGTH


@dataclass(frozen=True)
class Imported:
    """A model whose assets are stored, ready to be added to a world.

    Attributes:
        whole: None if it was cut into pieces.
        children: Its pieces and lights, under the file's own names.
        lost: What the file holds and a world cannot.
        not_drawn: What is kept and exported, though pictures do not show it.
    """

    whole: Model | None
    children: list[Entity]
    lost: list[str]
    not_drawn: list[str]

    def add_to(self, edit: Transaction, root: Entity) -> list[str]:
        """Add `root` as the model, and return the names of its children."""
        edit.add(root.having(self.whole) if self.whole else root)
        free_name = free_names(lambda name: edit.find(name) is not None)
        names = []
        for child in self.children:
            names.append(free_name(f"{root.name}_{child.name}"))
            edit.add(replace(child, name=names[-1], parent=root.name))
        return names

    def height(self, assets: AssetStore, transform: Transform) -> float:
        """From its lowest point to its highest, when it is placed so."""
        trial = World(assets)
        with trial.edit("measure") as edit:
            self.add_to(edit, Entity("model", transform))
        bounds = world_bounds(trial)
        return bounds.size[1] if bounds else 0.0


def import_gltf(data: bytes, assets: AssetStore, *, folder: Path | None = None, segment: bool = False) -> Imported:
    """Read a .glb or .gltf. It can take seconds and needs no lock. A bad file is a `ToolError`."""
    with refusing_malformed():
        kept, lost = kept_file(Container(data, folder))
        del data  # A large model is then in memory once, unless the caller holds on to it.
        file = Container(kept, None)
        scene = read_scene(file)
        lights = [Entity(name, Transform(position=position)).having(light) for name, position, light in scene.lights]
        if not segment:
            [whole] = store_models(assets, [list(_placed_parts(file, scene.objects))])
            described = _described(file, assets.add(kept, "glb"), 0, scene.objects)
            return Imported(whole.changed(file=described), lights, lost, not_drawn(file))
        is_morphed = any("targets" in mesh["primitives"][0] for mesh in file.tree["meshes"])
        moving = [kind for kind in ("animations", "skins") if kind in file.tree] + ["morph targets"] * is_morphed
        lost += [f"{kind} (pieces are rigid: load it without segment to keep them)" for kind in moving]
        lost += ["cameras"] * ("cameras" in file.tree)
        kept, pieces = cut(file, scene.objects)
        asset, undrawn = assets.add(kept, "glb"), not_drawn(Container(kept, None))
        del kept
        models = store_models(assets, [[_part(file, p) for p in piece.primitives] for piece in pieces])
        children = [
            Entity(piece.name, Transform(position=piece.middle)).having(
                model.changed(file=KeptFile(asset=asset, scene=n, glows=_glows(file)))
            )
            for n, (piece, model) in enumerate(zip(pieces, models, strict=True))
        ]
        return Imported(None, children + lights, lost, undrawn)


def models_of_nodes(file: Container, roots: dict[str, list[int]], assets: AssetStore) -> dict[str, Model]:
    """A model of some of an export's nodes, for each entity. Those that are still share a file, and so its images."""
    animations = file.tree.get("animations", ())
    moved = {channel["target"].get("node") for animation in animations for channel in animation["channels"]}
    batches: dict[str | None, list[str]] = {}
    for name, own in roots.items():
        moves = None in moved or any(index in moved for index, _ in file.descend(own))
        batches.setdefault(name if moves else None, []).append(name)
    still = copy.copy(file)
    still.tree = file.tree | {"animations": []}
    models = {}
    for mover, names in batches.items():
        out = Builder()
        out.asset = {"version": "2.0"} | {k: str(v) for k, v in file.tree["asset"].items() if k == "copyright"}
        copier = Copier(still if mover is None else file, out, is_import=True)
        for name in names:
            out.add("scenes", {"nodes": copier.scene(roots[name]).roots})
        for number, animation in enumerate(out.items["animations"], 1):
            animation["name"] = animation.get("name", f"clip_{number}").removeprefix(f"{mover}.")
        kept = Container(data := out.glb(), None)
        asset, scenes = assets.add(data, "glb"), [read_scene(kept, number).objects for number in range(len(names))]
        stored = store_models(assets, [list(_placed_parts(kept, objects)) for objects in scenes])
        for number, name in enumerate(names):
            models[name] = stored[number].changed(file=_described(kept, asset, number, scenes[number]))
    return models


def _described(file: Container, asset: str, scene: int, objects: list[Object]) -> KeptFile:
    return KeptFile(
        asset=asset,
        scene=scene,
        clips=tuple(_clips(file)),
        part_names=tuple(dict.fromkeys(item.name[:MAX_NAME_LENGTH] for item in objects))[:MOST_PARTS_NAMED],
        textures=len(file.tree.get("images", ())),
        glows=_glows(file),
    )


def _glows(file: Container) -> bool:
    return EMISSIVE_STRENGTH in file.tree.get("extensionsUsed", ())


def free_names(is_taken: Callable[[str], bool]) -> Callable[[str], str]:
    """A function that gives a name as it is or, if that is taken, with _2, _3 and so on."""
    counters: dict[str, Iterator[int]] = {}

    def free_name(wanted: str) -> str:
        name = wanted[:MAX_NAME_LENGTH]
        stem = name[: MAX_NAME_LENGTH - 10]
        while is_taken(name):
            name = f"{stem}_{next(counters.setdefault(stem, itertools.count(2)))}"
        return name

    return free_name


def _clips(file: Container) -> Iterator[Clip]:
    for animation in file.tree.get("animations", ()):
        ends = (file.item("accessors", sampler["input"])["max"][0] for sampler in animation["samplers"])
        yield Clip(name=animation["name"], seconds=max(0, *ends))


def _placed_parts(file: Container, objects: list[Object]) -> Iterator[Part]:
    """Meshes stay shared, but for those that are mirrored or sheared, which a transform cannot do."""
    copied = 0
    shared: dict[int, list[Part]] = {}
    for item in objects:
        if transform := _as_transform(item):
            if id(item.primitives) not in shared:
                shared[id(item.primitives)] = [_part(file, primitive) for primitive in item.primitives]
            yield from (replace(part, transform=transform) for part in shared[id(item.primitives)])
            continue
        if (copied := copied + sum(len(primitive.positions) for primitive in item.primitives)) > MAX_VERTICES:
            raise too_large("vertices", MAX_VERTICES)
        yield from (_part(file, primitive.moved(item.matrix)) for primitive in item.primitives)


def _part(file: Container, primitive: Primitive) -> Part:
    """What is measured and collided with. A line or a point is a triangle without area."""
    mode, rows = primitive.listed()
    triangles = rows if mode == TRIANGLES else rows[:, np.minimum(np.arange(3), rows.shape[1] - 1)]
    material = {} if primitive.material is None else file.item("materials", primitive.material)
    mesh = make_mesh(primitive.positions, triangles, primitive.attributes.get("NORMAL"))
    return Part(mesh, Surface(double_sided=material.get("doubleSided", False)), solid=mode == TRIANGLES)


def _as_transform(item: Object) -> Transform | None:
    with contextlib.suppress(ValueError):
        transform = transform_of(item.matrix)
        if min(transform.scale) > 0 and np.allclose(
            matrix_of(transform), item.matrix, atol=1e-5 * min(transform.scale)
        ):
            return transform
    return None
