"""A glTF file being put together. Equal data is written once."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from typing import Any
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from gamemcp import ToolError, __version__
from gamemcp_bevy.engine.formats.files import MAX_FILE_BYTES
from gamemcp_bevy.engine.formats.gltf.container import COMPONENT_TYPES, WIDTHS, Bytes, Json, pack_glb
from gamemcp_bevy.engine.formats.gltf.primitives import TRIANGLES, Arrays, Primitive
from gamemcp_bevy.engine.formats.images import media_type

LIGHTS, VARIANTS, WEBP = "KHR_lights_punctual", "KHR_materials_variants", "EXT_texture_webp"
_LISTS_OF_EXTENSIONS = {"lights": LIGHTS, "variants": VARIANTS}
_VERTEX_DATA, _INDEX_DATA = 34962, 34963
_TYPE_CODES = {np.dtype(kind): code for code, kind in COMPONENT_TYPES.items()}
_SHAPES = {width: name for name, width in WIDTHS.items()}


class Builder:
    """Attributes:
    items: The file's lists, such as "nodes". "lights" and "variants" go into their extensions.
    """

    def __init__(self) -> None:
        self.items: defaultdict[str, list[Json]] = defaultdict(list)
        self.asset: Json = {"version": "2.0", "generator": f"game-mcp {__version__}"}
        self._indices: dict[tuple[str, Hashable], int] = {}
        self._digests: dict[int, tuple[NDArray[Any], bytes]] = {}
        self._binary: list[Bytes] = []
        self._size = 0

    def add(self, kind: str, item: Json) -> int:
        self.items[kind].append(item)
        return len(self.items[kind]) - 1

    def shared(self, kind: str, key: Hashable, build: Callable[[], Json]) -> int:
        """The index of the item of that key, which is built if it is the first."""
        if (kind, key) not in self._indices:
            self._indices[kind, key] = self.add(kind, build())
        return self._indices[kind, key]

    def add_once(self, kind: str, item: Json) -> int:
        return self.shared(kind, json.dumps(item, sort_keys=True), lambda: item)

    def accessor(self, values: NDArray[Any], *, target: int | None = None, bounded: bool = False) -> int:
        """Rows of numbers. They are stored as float32 unless they are uint16 or uint32, and must not change later."""
        if id(values) not in self._digests:
            digest = hashlib.blake2b(f"{values.dtype}{values.shape}".encode())
            digest.update(_bytes_of(values))
            self._digests[id(values)] = values, digest.digest()

        def accessor() -> Json:
            data = values if values.dtype in (np.uint16, np.uint32) else values.astype("<f4", copy=False)
            if not len(data) or not np.isfinite(data).all():
                raise ValueError("a list of numbers is empty, or holds one that is not finite")
            return {
                "bufferView": self._view(_bytes_of(data), {"target": target} if target else {}),
                "componentType": _TYPE_CODES[data.dtype],
                "type": _SHAPES[data.shape[1]],
                "count": len(data),
                **({"min": data.min(axis=0).tolist(), "max": data.max(axis=0).tolist()} if bounded else {}),
            }

        return self.shared("accessors", (self._digests[id(values)][1], target, bounded), accessor)

    def primitive(self, primitive: Primitive, material: int | None) -> Json:
        encoded: Json = {"attributes": self._attributes(primitive.attributes)}
        if primitive.indices is not None:
            kind = np.uint16 if len(primitive.positions) < 0xFFFF else np.uint32
            indices = primitive.indices.astype(kind, copy=False).reshape(-1, 1)
            encoded["indices"] = self.accessor(indices, target=_INDEX_DATA)
        if primitive.mode != TRIANGLES:
            encoded["mode"] = primitive.mode
        if primitive.targets:
            encoded["targets"] = [self._attributes(target) for target in primitive.targets]
        return encoded if material is None else encoded | {"material": material}

    def image(self, data: bytes, kind: str | None = None, **more: Any) -> int:
        def image() -> Json:
            return {"mimeType": kind or media_type(data), "bufferView": self._view(data, {}), **more}

        return self.shared("images", hashlib.sha256(data).digest(), image)

    def file(self, data: bytes) -> int:
        """The index of a buffer view that holds it, which is an image's if it is one of those."""
        image = self._indices.get(("images", hashlib.sha256(data).digest()))
        return self._view(data, {}) if image is None else int(self.items["images"][image]["bufferView"])

    def texture_of(self, data: bytes, **more: Any) -> Json:
        """What makes a texture show that file."""
        source = {"source": self.image(data, **more)}
        return {"extensions": {WEBP: source}} if media_type(data) == "image/webp" else source

    def glb(self) -> bytes:
        _check_size(len(data := pack_glb(self._tree({}), self._binary)))
        return data

    def gltf(self, binary_name: str) -> tuple[bytes, bytes]:
        """The .gltf file, and the file of that name which it needs beside it."""
        text = json.dumps(self._tree({"uri": quote(binary_name)}), indent=1).encode()
        _check_size(len(text))
        return text, b"".join(self._binary)

    def _tree(self, buffer: Json) -> Json:
        tree: Json = {kind: items for kind, items in self.items.items() if items}
        if lists := {name: {kind: tree.pop(kind)} for kind, name in _LISTS_OF_EXTENSIONS.items() if kind in tree}:
            tree["extensions"] = lists
        holders = [tree.get(kind) for kind in ("materials", "textures", "animations")]
        if used := {*lists, *_extensions_in(holders)}:
            tree["extensionsUsed"] = sorted(used)
        if WEBP in used:
            tree["extensionsRequired"] = [WEBP]
        if self._size:
            tree["buffers"] = [{"byteLength": self._size, **buffer}]
        return {"asset": self.asset, "scene": 0, **tree}

    def _attributes(self, arrays: Arrays) -> Json:
        return {name: self.accessor(a, target=_VERTEX_DATA, bounded=name == "POSITION") for name, a in arrays.items()}

    def _view(self, data: Bytes, more: Json) -> int:
        padding = bytes(-self._size % 4)
        view = {"buffer": 0, "byteOffset": self._size + len(padding), "byteLength": len(data), **more}
        self._binary += [padding, data]
        self._size += len(padding) + len(data)
        _check_size(self._size)
        return self.add("bufferViews", view)


def _bytes_of(values: NDArray[Any]) -> memoryview:
    """Not a copy, unless the rows lie apart."""
    return values.ravel().view(np.uint8).data


def _check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise ToolError(
            "too_large",
            f"The glTF data would pass {MAX_FILE_BYTES >> 20} MB, which is the limit. "
            "Simplify the model or, for an export, hide some foliage or models.",
        )


def _extensions_in(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value.get("extensions", ())
        value = [held for key, held in value.items() if key != "extras"]
    for held in value if isinstance(value, list) else ():
        if isinstance(held, dict | list):
            yield from _extensions_in(held)
