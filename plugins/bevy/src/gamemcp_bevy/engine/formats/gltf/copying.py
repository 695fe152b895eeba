"""Copies a scene from one glTF file into another, with everything that it uses.

This makes the kept file from the user's, and puts the kept file into an export. Images are copied byte for byte.
"""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gamemcp import ToolError
from gamemcp_bevy.engine.formats.gltf.building import LIGHTS, VARIANTS, WEBP, Builder
from gamemcp_bevy.engine.formats.gltf.compression import DRACO, MESHOPT
from gamemcp_bevy.engine.formats.gltf.container import OUR_EXTRAS, Container, Json, too_large
from gamemcp_bevy.engine.formats.gltf.materials import (
    PLAIN,
    check_material,
    is_material_extension,
    repainted,
    with_textures,
)
from gamemcp_bevy.engine.formats.gltf.primitives import PrimitiveReader, unit_rows
from gamemcp_bevy.engine.formats.images import open_image
from gamemcp_bevy.engine.world.components.appearance import Material

MAX_NODES = 400_000
MAX_TEXTURES = 1000
POINTER = "KHR_animation_pointer"

_INSTANCING = "EXT_mesh_gpu_instancing"
_KEPT = {LIGHTS, WEBP, POINTER, _INSTANCING, DRACO, *MESHOPT, "KHR_mesh_quantization"}
_PLAIN_NAMES = {
    "KHR_texture_basisu": "KTX2 textures",
    "EXT_texture_avif": "AVIF textures",
    "MSFT_texture_dds": "DDS textures",
}
_PLACEMENT = {"translation": 3, "rotation": 4, "scale": 3, "matrix": 16}
_SAMPLING = {
    "magFilter": (9728, 9729),
    "minFilter": (9728, 9729, 9984, 9985, 9986, 9987),
    "wrapS": (10497, 33071, 33648),
    "wrapT": (10497, 33071, 33648),
}


@dataclass(frozen=True)
class Copied:
    """The indices, in the new file, of a scene's topmost nodes and of its animations."""

    roots: list[int]
    animations: list[int]


def kept_file(file: Container) -> tuple[bytes, list[str]]:
    """The scene that a user's file shows, as a self-contained and uncompressed .glb, and what that leaves out."""
    tree, out = file.tree, Builder()
    if unread := _unknown(tree.get("extensionsRequired", ())):
        raise ToolError(
            "unsupported_gltf", f"The model needs {', '.join(unread)}, which game-mcp does not read. Export it without."
        )
    if len(tree.get("images", ())) > MAX_TEXTURES:
        raise too_large("textures", MAX_TEXTURES)
    lost = _unknown(tree.get("extensionsUsed", ()))
    if others := len(tree.get("scenes", ())[1:]):
        lost.append(f"other scenes than the one it shows ({others})")
    out.asset = {"version": "2.0"} | {k: str(v) for k, v in tree["asset"].items() if k in ("generator", "copyright")}
    copied = Copier(file, out, is_import=True).scene(file.roots())
    if dropped := len(tree.get("animations", ())) - len(copied.animations):
        lost.append(f"animations that move nothing in that scene ({dropped})")
    shown = file.item("scenes", tree.get("scene", 0)) if tree.get("scenes") else {}
    out.add("scenes", _labels(shown) | {"nodes": copied.roots})
    taken = set()
    for number, animation in enumerate(out.items["animations"], 1):
        while (name := animation.setdefault("name", f"clip_{number}")) in taken:
            animation["name"] = f"{name}_{number}"
        taken.add(name)
    return out.glb(), lost


class Copier:
    """Meshes, materials and textures are copied once, however many scenes use them.

    Args:
        is_import: Images are checked, and lights copied. By the time of an export, those are entities.
    """

    def __init__(self, file: Container, out: Builder, *, is_import: bool = False) -> None:
        self.file = file
        self._out = out
        self._is_import = is_import
        self._primitives = PrimitiveReader(file)
        self._materials: dict[tuple[int | None, Material | None], int] = {}
        self._images: dict[int, Json] = {}

    def scene(self, roots: list[int], paint: Material | None = None) -> Copied:
        """`paint` is laid over every material."""
        nodes = {index: self._out.add("nodes", {}) for index, _ in self.file.descend(roots)}
        skins: dict[int, int] = {}
        for index, copy in nodes.items():
            source, node = self.file.item("nodes", index), self._out.items["nodes"][copy]
            node |= _labels(source) | _placement(source)
            children = [nodes[child] for child in source.get("children", ())]
            if "mesh" in source and self._primitives.mesh(source["mesh"]):
                drawn = {"mesh": self._mesh(source["mesh"], paint)} | self._weights(source, source["mesh"])
                if instances := source.get("extensions", {}).get(_INSTANCING):
                    children += self._instances(instances["attributes"], drawn)
                else:
                    node |= drawn
                if "skin" in source and "mesh" in node:
                    if source["skin"] not in skins:
                        skins[source["skin"]] = self._skin(source["skin"], nodes)
                    node["skin"] = skins[source["skin"]]
            if "camera" in source:
                node["camera"] = self._out.add_once("cameras", _plain(self.file.item("cameras", source["camera"])))
            if self._is_import and (light := source.get("extensions", {}).get(LIGHTS)):
                settings = self.file.tree["extensions"][LIGHTS]["lights"][light["light"]]
                node["extensions"] = {LIGHTS: {"light": self._out.add_once("lights", _plain(settings))}}
            if children:
                node["children"] = children
            self._check_size(0)
        animations = (self._animation(source, nodes, paint) for source in self.file.tree.get("animations", ()))
        return Copied([nodes[root] for root in roots], [self._out.add("animations", a) for a in animations if a])

    def material(self, index: int | None, paint: Material | None = None) -> int | None:
        if index is None and paint is None:
            return None
        if (index, paint) not in self._materials:
            material = PLAIN if index is None else with_textures(self.file.item("materials", index), self._texture)
            check_material(material)
            self._materials[index, paint] = self._out.add(
                "materials", repainted(material, paint) if paint else material
            )
        return self._materials[index, paint]

    def _check_size(self, more: int) -> None:
        if self._is_import and len(self._out.items["nodes"]) + more > MAX_NODES:
            raise too_large("nodes", MAX_NODES)

    def _instances(self, attributes: Json, drawn: Json) -> list[int]:
        """As nodes, which every program draws."""
        columns = {key: self.file.accessor(attributes[key.upper()]) for key in _PLACEMENT if key.upper() in attributes}
        self._check_size(max(map(len, columns.values())))
        rows = zip(*(values.tolist() for values in columns.values()), strict=True)
        return [self._out.add("nodes", drawn | _placement(dict(zip(columns, row, strict=True)))) for row in rows]

    def _mesh(self, index: int, paint: Material | None) -> int:
        def mesh() -> Json:
            primitives = []
            for primitive, source in self._primitives.mesh(index):
                encoded = self._out.primitive(primitive, self.material(primitive.material, paint)) | _labels(source)
                if variants := source.get("extensions", {}).get(VARIANTS):
                    mappings = [self._variant(mapping, paint) for mapping in variants["mappings"]]
                    encoded["extensions"] = {VARIANTS: {"mappings": mappings}}
                primitives.append(encoded)
            source = self.file.item("meshes", index)
            return _labels(source) | self._weights(source, index) | {"primitives": primitives}

        # With the copier in the key, a cycle would keep both files in memory until the next garbage collection.
        return self._out.shared("meshes", (self.file, index, paint), mesh)

    def _variant(self, mapping: Json, paint: Material | None) -> Json:
        names = self.file.tree["extensions"][VARIANTS]["variants"]
        numbers = [self._out.add_once("variants", _labels(names[number])) for number in mapping["variants"]]
        return {"material": self.material(mapping["material"], paint), "variants": numbers}

    def _weights(self, holder: Json, mesh: int) -> Json:
        weights = [float(weight) for weight in holder.get("weights", ())]
        return {"weights": weights} if weights and len(weights) == self._target_count(mesh) else {}

    def _target_count(self, mesh: int) -> int:
        return max((len(primitive.targets) for primitive, _ in self._primitives.mesh(mesh)), default=0)

    def _texture(self, index: int, slot: str) -> int:
        source = self.file.item("textures", index)
        extensions = source.get("extensions", {})
        holder = extensions.get(WEBP) or (source if "source" in source else next(iter(extensions.values()), {}))
        image = _labels(self.file.item("images", holder["source"]))
        if holder["source"] not in self._images:
            data = self.file.image(holder["source"])
            if self._is_import:
                open_image(data, f"image {holder['source']}")
            self._images[holder["source"]] = self._out.texture_of(data, **image)
        texture = _labels(source) | self._images[holder["source"]]
        if "sampler" in source:
            sampler = self.file.item("samplers", source["sampler"])
            known = {key: int(sampler[key]) for key, values in _SAMPLING.items() if sampler.get(key) in values}
            texture["sampler"] = self._out.add_once("samplers", known)
        return self._out.add_once("textures", texture)

    def _skin(self, index: int, nodes: dict[int, int]) -> int:
        source = self.file.item("skins", index)
        if not source["joints"] or not nodes.keys() >= set(source["joints"]):
            raise ValueError(f"the joints of skin {index} are not in its scene")
        skin = _labels(source) | {"joints": [nodes[joint] for joint in source["joints"]]}
        if source.get("skeleton") in nodes:
            skin["skeleton"] = nodes[source["skeleton"]]
        if "inverseBindMatrices" in source:
            skin["inverseBindMatrices"] = self._out.accessor(self._floats(source["inverseBindMatrices"]))
        return self._out.add("skins", skin)

    def _animation(self, source: Json, nodes: dict[int, int], paint: Material | None) -> Json | None:
        channels: list[Json] = []
        samplers = []
        for channel in source["channels"]:
            if target := self._target(channel["target"], nodes, paint):
                channels.append({"sampler": len(channels), "target": target})
                samplers.append(self._sampler(source["samplers"][channel["sampler"]], channel["target"]))
        return _labels(source) | {"channels": channels, "samplers": samplers} if channels else None

    def _target(self, target: Json, nodes: dict[int, int], paint: Material | None) -> Json | None:
        if target["path"] == "pointer":
            found = re.fullmatch(r"/(nodes|materials)/(\d+)(/.*)", target["extensions"][POINTER]["pointer"])
            if found is None:
                return None
            copy = nodes.get(int(found[2])) if found[1] == "nodes" else self.material(int(found[2]), paint)
            pointer = {"pointer": f"/{found[1]}/{copy}{found[3]}"}
            return None if copy is None else {"path": "pointer", "extensions": {POINTER: pointer}}
        if target.get("node") not in nodes or target["path"] not in ("translation", "rotation", "scale", "weights"):
            return None
        mesh = self.file.item("nodes", target["node"]).get("mesh")
        if target["path"] == "weights" and (mesh is None or not self._target_count(mesh)):
            return None
        return {"node": nodes[target["node"]], "path": target["path"]}

    def _sampler(self, source: Json, target: Json) -> Json:
        times, values = self._floats(source["input"]), self._floats(source["output"])
        interpolation, path = source.get("interpolation", "LINEAR"), target["path"]
        rows = len(times) * {"LINEAR": 1, "STEP": 1, "CUBICSPLINE": 3}[interpolation]
        if path == "weights":
            rows *= self._target_count(self.file.item("nodes", target["node"])["mesh"])
        if times.shape[1] != 1 or (path != "pointer" and values.shape != (rows, _PLACEMENT.get(path, 1))):
            raise ValueError("an animation does not have one value for each of its times")
        if path == "rotation" and interpolation != "CUBICSPLINE" and self._is_import:
            values = unit_rows(values)
        encoded = {"input": self._out.accessor(times, bounded=True), "output": self._out.accessor(values)}
        return encoded if interpolation == "LINEAR" else encoded | {"interpolation": interpolation}

    def _floats(self, index: int) -> NDArray[Any]:
        return self.file.accessor(index).astype(np.float32, copy=False)


def _unknown(extensions: list[str]) -> list[str]:
    names = sorted(name for name in set(extensions) - _KEPT if not is_material_extension(name))
    return [f"{_PLAIN_NAMES[name]} ({name})" if name in _PLAIN_NAMES else f"the extension {name}" for name in names]


def _labels(item: Json) -> Json:
    labels = {"name": str(item["name"])} if item.get("name") else {}
    if isinstance(extras := item.get("extras"), dict):
        # Within a model, they would pass for entities of the world that it is next exported with.
        extras = {key: value for key, value in extras.items() if key != OUR_EXTRAS}
    return labels | ({"extras": extras} if extras else {})


def _plain(item: Json) -> Json:
    return {key: value for key, value in item.items() if key != "extensions"}


def _placement(node: Json) -> Json:
    placement = {key: [float(value) for value in node[key]] for key in _PLACEMENT if key in node}
    if any(len(values) != _PLACEMENT[key] for key, values in placement.items()):
        raise ValueError("the transform of a node has too few or too many numbers")
    if "rotation" in placement:
        placement["rotation"] = unit_rows(np.array([placement["rotation"]]))[0].clip(-1, 1).tolist()
    return placement
