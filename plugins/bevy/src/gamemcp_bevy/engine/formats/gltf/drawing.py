"""The copy of a kept file that Bevy's loader is given, with everything worked around that it would get wrong.

Nodes are named by number, since Bevy finds what a clip moves by name. One node holds each scene, so that one player
drives it. After the file's clips comes one more, the resting pose, for whatever a playing clip leaves alone.
"""

import io
from dataclasses import replace

import numpy as np
from PIL import Image

from gamemcp_bevy.engine.formats.gltf.building import LIGHTS, WEBP, Builder
from gamemcp_bevy.engine.formats.gltf.container import Container, Json
from gamemcp_bevy.engine.formats.gltf.materials import (
    PLAIN,
    TEXTURE_TRANSFORM,
    as_metallic_roughness,
    unlit,
    with_textures,
)
from gamemcp_bevy.engine.formats.gltf.primitives import SKINNING, TRIANGLES, Primitive, PrimitiveReader
from gamemcp_bevy.engine.formats.gltf.reading import read_scene
from gamemcp_bevy.engine.formats.images import DRAWN_SIDE, mipmapped

MAX_JOINTS = MAX_MORPH_TARGETS = 256
"""Bevy's limits."""

_MOST_PIXELS = 64_000_000
_DRAWN_MATERIALS = "emissive_strength unlit transmission volume ior clearcoat anisotropy specular pbrSpecularGlossiness"
_DRAWN = {LIGHTS, WEBP, TEXTURE_TRANSFORM, *(f"KHR_materials_{name}" for name in _DRAWN_MATERIALS.split())}
_COLOR_SLOTS = ("baseColorTexture", "emissiveTexture")
_ATTRIBUTES = ("POSITION", "NORMAL", "TANGENT", "TEXCOORD_0", "TEXCOORD_1", "COLOR_0", "JOINTS_0", "WEIGHTS_0")
_AT_REST = {"translation": [0, 0, 0], "rotation": [0, 0, 0, 1], "scale": [1, 1, 1]}
_NEAREST, _TRILINEAR, _LINEAR = 9728, 9987, 9729


def not_drawn(file: Container) -> list[str]:
    """What a kept file holds that its pictures do not show."""
    tree = file.tree
    found = [f"the extension {name}" for name in tree.get("extensionsUsed", ()) if name not in _DRAWN]
    primitives = [primitive for mesh in tree["meshes"] for primitive in mesh["primitives"]]
    in_extensions = [held for material in tree.get("materials", ()) for held in material.get("extensions", {}).values()]
    limits = {
        f"the movement of a skin with over {MAX_JOINTS} joints": any(map(_is_too_jointed, tree.get("skins", ()))),
        f"more than {MAX_MORPH_TARGETS} morph targets": any(
            len(p.get("targets", ())) > MAX_MORPH_TARGETS for p in primitives
        ),
        "more than four joints to a vertex": any("JOINTS_1" in p["attributes"] for p in primitives),
        "texture coordinates beyond the second set": any("TEXCOORD_2" in p["attributes"] for p in primitives),
        "the maps of material extensions": any(
            key.endswith("Texture") and key != "diffuseTexture" for held in in_extensions for key in held
        ),
    }
    side, sizes = _longest_side(file)
    limits[f"texture detail beyond {side} pixels a side"] = any(max(size) > side for size in sizes)
    return found + [what for what, applies in limits.items() if applies]


def drawn_file(kept: bytes) -> bytes:
    return _Drawing(Container(kept, None)).glb()


class _Drawing:
    def __init__(self, file: Container) -> None:
        self._file = file
        self._out = Builder()
        self._primitives = PrimitiveReader(file)
        self._side = _longest_side(file)[0]
        self._images: dict[int, int] = {}

    def glb(self) -> bytes:
        out, tree = self._out, self._file.tree
        for index, node in enumerate(tree["nodes"]):
            kept = {key: node[key] for key in (*_AT_REST, "matrix", "children") if key in node}
            out.add("nodes", kept | {"name": str(index)})
        for skin in tree.get("skins", ()):
            bind = {key: self._floats(skin[key]) for key in ("inverseBindMatrices",) if key in skin}
            out.add("skins", {"joints": skin["joints"], **bind})
        rigid = {
            index for index, node in enumerate(tree["nodes"]) if "mesh" in node and not self._add_mesh(index, node)
        }
        posed = [item for item in read_scene(self._file).objects if item.node in rigid] if rigid else []
        more = [out.add("nodes", {"mesh": out.add("meshes", self._mesh(item.primitives))}) for item in posed]
        for scene in tree["scenes"]:
            out.add("scenes", {"nodes": [out.add("nodes", {"name": "model", "children": scene["nodes"] + more})]})
        self._add_clips()
        return out.glb()

    def _add_mesh(self, index: int, node: Json) -> bool:
        """False for a mesh that Bevy cannot skin, which is then drawn as it rests."""
        primitives = [primitive for primitive, _ in self._primitives.mesh(node["mesh"])]
        weights = node.get("weights") or self._file.item("meshes", node["mesh"]).get("weights", [])
        is_skinned = "skin" in node
        if is_skinned and (
            _is_too_jointed(self._file.item("skins", node["skin"])) or not all(p.has_joints for p in primitives)
        ):
            return False

        def mesh() -> Json:
            plain = [primitive if is_skinned else primitive.without(*SKINNING) for primitive in primitives]
            if len(plain[0].targets) > MAX_MORPH_TARGETS:
                return self._mesh([primitive.morphed(weights) for primitive in plain])
            return self._mesh(plain) | ({"weights": weights or [0] * len(plain[0].targets)} if plain[0].targets else {})

        # Bevy ignores a node's own weights, and fails on a mesh that is used both with and without a skin.
        self._out.items["nodes"][index]["mesh"] = self._out.shared("meshes", (node["mesh"], is_skinned, *weights), mesh)
        if is_skinned:
            self._out.items["nodes"][index]["skin"] = node["skin"]
        return True

    def _mesh(self, primitives: list[Primitive]) -> Json:
        return {"primitives": [self._primitive(primitive) for primitive in primitives]}

    def _primitive(self, source: Primitive) -> Json:
        (mode, rows), has_normals = source.listed(), "NORMAL" in source.attributes
        # Bevy would split the vertices of a mesh without normals, and forget to split its morph targets.
        primitive = source.selection(mode, rows, shares_vertices=has_normals or mode != TRIANGLES)
        attributes = {name: values for name, values in primitive.attributes.items() if name in _ATTRIBUTES}
        if is_unlit := mode != TRIANGLES and not has_normals:
            attributes["NORMAL"] = np.tile((0.0, 1.0, 0.0), (len(primitive.positions), 1))
        if "JOINTS_0" in attributes and (weights := attributes.get("WEIGHTS_0")) is not None:
            attributes["WEIGHTS_0"] = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)
        still = {"POSITION": np.zeros_like(primitive.positions)}
        targets = [still | {n: a for n, a in target.items() if n in _ATTRIBUTES[:3]} for target in primitive.targets]
        material = self._out.shared(
            "materials", (source.material, is_unlit), lambda: self._material(source.material, is_unlit)
        )
        return self._out.primitive(replace(primitive, attributes=attributes, targets=targets), material)

    def _material(self, index: int | None, is_unlit: bool) -> Json:
        source = PLAIN if index is None else as_metallic_roughness(self._file.item("materials", index))
        extensions = {
            name: {key: value for key, value in held.items() if not key.endswith("Texture")}
            for name, held in source.get("extensions", {}).items()
            if name in _DRAWN
        }
        source = {key: value for key, value in source.items() if key not in ("name", "extras")}
        material = with_textures(source | {"extensions": extensions}, self._texture)
        return unlit(material) if is_unlit else material

    def _texture(self, index: int, slot: str) -> int:
        def texture() -> Json:
            source = self._file.item("textures", index)
            image = source.get("extensions", {}).get(WEBP, source)["source"]
            if image not in self._images:
                self._images[image] = self._out.image(mipmapped(self._file.image(image), self._side), "image/ktx2")
            sampler = self._file.item("samplers", source["sampler"]) if "sampler" in source else {}
            if sampler.get("minFilter") != _NEAREST:
                sampler = {"magFilter": _LINEAR} | sampler | {"minFilter": _TRILINEAR}
            return {"source": self._images[image], "sampler": self._out.add_once("samplers", sampler)}

        # Bevy decides once for each texture whether it holds colours or plain numbers.
        return self._out.shared("textures", (index, slot in _COLOR_SLOTS), texture)

    def _add_clips(self) -> None:
        moved: dict[tuple[int, str], list[float]] = {}
        for animation in self._file.tree.get("animations", ()):
            tracks = []
            for channel, sampler in zip(animation["channels"], animation["samplers"], strict=True):
                target = channel["target"]
                if "node" in target and (rest := self._at_rest(target["node"], target["path"])):
                    moved[target["node"], target["path"]] = rest
                    times = self._out.accessor(self._file.accessor(sampler["input"]), bounded=True)
                    tracks.append((target, sampler | {"input": times, "output": self._floats(sampler["output"])}))
            self._add_clip(tracks)
        if "animations" in self._file.tree:
            start = self._out.accessor(np.zeros((1, 1)), bounded=True)
            rows = {
                key: np.reshape(rest, (-1, 1) if key[1] == "weights" else (1, -1)).astype(float)
                for key, rest in moved.items()
            }
            self._add_clip(
                [
                    ({"node": n, "path": p}, {"input": start, "output": self._out.accessor(v)})
                    for (n, p), v in rows.items()
                ]
            )

    def _add_clip(self, tracks: list[tuple[Json, Json]]) -> None:
        channels = [{"sampler": number, "target": target} for number, (target, _) in enumerate(tracks)]
        self._out.add("animations", {"channels": channels, "samplers": [sampler for _, sampler in tracks]})

    def _at_rest(self, index: int, path: str) -> list[float]:
        """Empty for what cannot be moved."""
        node = self._out.items["nodes"][index]
        if path != "weights":
            return list(node.get(path, _AT_REST[path]))
        return list(self._out.items["meshes"][node["mesh"]].get("weights", ())) if "mesh" in node else []

    def _floats(self, index: int) -> int:
        return self._out.accessor(self._file.accessor(index))


def _is_too_jointed(skin: Json) -> bool:
    return len(skin["joints"]) > MAX_JOINTS


def _longest_side(file: Container) -> tuple[int, list[tuple[int, int]]]:
    """The size at which all of a model's images fit in memory, and the sizes that they have."""
    sizes = [Image.open(io.BytesIO(file.image(index))).size for index in range(len(file.tree.get("images", ())))]
    side = DRAWN_SIDE
    while sum(width * height * min(side / max(width, height), 1) ** 2 for width, height in sizes) > _MOST_PIXELS:
        side //= 2
    return side, sizes
