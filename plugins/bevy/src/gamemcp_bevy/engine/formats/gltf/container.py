"""The bytes of a glTF file: its JSON, buffers and accessors."""

import base64
import json
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray
from pydantic_core import from_json

from gamemcp import ToolError
from gamemcp_bevy.engine.formats.files import MAX_FILE_BYTES, file_named, read_bytes
from gamemcp_bevy.engine.formats.gltf.compression import MESHOPT, decode_meshopt

Json = dict[str, Any]
Bytes = bytes | memoryview

OUR_EXTRAS = "gamemcp"
"""The key, in `extras`, of what an export says about gameplay."""
MAX_VERTICES = 5_000_000
COMPONENT_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_HEADER, _CHUNK = struct.Struct("<4sII"), struct.Struct("<I4s")


def too_large(what: str, limit: int) -> ToolError:
    return ToolError("too_large", f"The model has more than {limit:,} {what}, which is the limit. Simplify it first.")


@contextmanager
def refusing_malformed() -> Iterator[None]:
    """A file can hold any JSON value where a number or an object belongs, so any of these means that it is bad."""
    try:
        with np.errstate(all="ignore"):
            yield
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        reason = str(error) if type(error) is ValueError else "a field is missing or has a value that it cannot have"
        raise ToolError("invalid_gltf", f"This is not a usable glTF model: {reason}. Export it again.") from error


def pack_glb(tree: Json, binary: Sequence[Bytes]) -> bytes:
    """The pieces of the binary chunk are copied only once, into the file."""
    text = json.dumps(tree, separators=(",", ":"), allow_nan=False).encode()
    text += b" " * (-len(text) % 4)
    body: list[Bytes] = [_CHUNK.pack(len(text), b"JSON"), text]
    if size := sum(map(len, binary)):
        body += [_CHUNK.pack(size + -size % 4, b"BIN\0"), *binary, bytes(-size % 4)]
    return b"".join([_HEADER.pack(b"glTF", 2, _HEADER.size + sum(map(len, body))), *body])


class Container:
    """A .glb or .gltf file. Methods raise ValueError where it is malformed.

    Args:
        folder: Where the files that it names lie. None if it must hold everything itself.
    """

    def __init__(self, data: bytes, folder: Path | None) -> None:
        self._folder = folder
        self._bytes_loaded = 0
        self._buffers: dict[int, memoryview] = {}
        self._unpacked: dict[int, memoryview] = {}
        self._accessors: dict[int, NDArray[Any]] = {}
        text, self._binary = _split_glb(data) if data.startswith(b"glTF") else (data, b"")
        try:
            self.tree: Json = from_json(text.decode("utf-8-sig").rstrip("\0"))
        except ValueError as error:
            if data.startswith(b"version https://git-lfs"):
                raise ValueError("it is a Git LFS pointer; run git lfs pull") from error
            raise ValueError(f"it is neither a GLB file nor JSON ({error})") from error
        if not str(version := self.tree["asset"]["version"]).startswith("2."):
            raise ValueError(f"it is glTF {version}, and only 2.x is read")
        if any(isinstance(accessor.get("count"), float) for accessor in self.tree.get("accessors", ())):
            self.tree = _with_integers(self.tree)

    def item(self, kind: str, index: object) -> Json:
        items = self.tree.get(kind, [])
        if type(index) is not int or not 0 <= index < len(items):
            raise ValueError(f"it refers to {kind}[{index!r:.20}], which does not exist")
        found: Json = items[index]
        return found

    def roots(self, scene: int | None = None) -> list[int]:
        """The topmost nodes of a scene, by default the one that the file shows."""
        if self.tree.get("scenes"):
            return list(self.item("scenes", self.tree.get("scene", 0) if scene is None else scene).get("nodes", []))
        nodes = self.tree.get("nodes", [])
        return sorted(set(range(len(nodes))) - {child for node in nodes for child in node.get("children", ())})

    def descend(self, roots: list[int]) -> Iterator[tuple[int, int | None]]:
        """These nodes and all under them, each with its parent, which comes earlier."""
        waiting: list[tuple[int, int | None]] = [(index, None) for index in reversed(roots)]
        seen = set()
        while waiting:
            index, parent = waiting.pop()
            children = self.item("nodes", index).get("children", ())
            if index in seen:
                raise ValueError(f"node {index} has two parents or is its own ancestor")
            seen.add(index)
            yield index, parent
            waiting.extend((child, index) for child in reversed(children))

    def image(self, index: int) -> bytes:
        image = self.item("images", index)
        return self._follow(image["uri"]) if "uri" in image else bytes(self.view(image["bufferView"]))

    def accessor(self, index: int) -> NDArray[Any]:
        """A row for each element. Normalised integers come back as floats. Asking again gives the same array."""
        accessor = self.item("accessors", index)
        if index not in self._accessors:
            self._accessors[index] = self._read(accessor)
            self._count(self._accessors[index].nbytes if self._accessors[index].flags.owndata else 0)
        return self._accessors[index]

    def _read(self, accessor: Json) -> NDArray[Any]:
        count, width = accessor["count"], WIDTHS[accessor["type"]]
        if count * width > 6 * MAX_VERTICES:
            raise too_large("vertices", MAX_VERTICES)
        kind = np.dtype(COMPONENT_TYPES[accessor["componentType"]])
        values = (
            self._rows(accessor, kind, count, width) if "bufferView" in accessor else np.zeros((count, width), kind)
        )
        if sparse := accessor.get("sparse"):
            index_kind = np.dtype(COMPONENT_TYPES[sparse["indices"]["componentType"]])
            rows = self._rows(sparse["indices"], index_kind, sparse["count"], 1).ravel()
            values = values.copy()
            values[rows] = self._rows(sparse["values"], kind, sparse["count"], width)
        return as_fractions(values) if accessor.get("normalized") else values

    def _rows(self, place: Json, kind: np.dtype[Any], count: int, width: int) -> NDArray[Any]:
        view, offset, row = self.view(place["bufferView"]), place.get("byteOffset", 0), kind.itemsize * width
        stride = self.item("bufferViews", place["bufferView"]).get("byteStride") or row
        if offset < 0 or stride < row or offset + stride * (count - 1) + row > len(view):
            raise ValueError("an accessor reaches beyond its data")
        return np.ndarray((count, width), kind, view, offset, (stride, kind.itemsize))

    def view(self, index: int) -> memoryview:
        view = self.item("bufferViews", index)
        packed = next((found for name, found in view.get("extensions", {}).items() if name in MESHOPT), None)
        if packed is None:
            return self._slice(view)
        if index not in self._unpacked:
            self._count(packed["count"] * packed["byteStride"])
            self._unpacked[index] = memoryview(decode_meshopt(bytes(self._slice(packed)), packed))
        return self._unpacked[index]

    def _slice(self, view: Json) -> memoryview:
        buffer, start, size = self._buffer(view["buffer"]), view.get("byteOffset", 0), view["byteLength"]
        if not 0 <= start <= start + size <= len(buffer):
            raise ValueError("its data is cut short")
        return buffer[start : start + size]

    def _buffer(self, index: int) -> memoryview:
        if index not in self._buffers:
            buffer = self.item("buffers", index)
            self._buffers[index] = memoryview(self._follow(buffer["uri"]) if "uri" in buffer else self._binary)
        return self._buffers[index]

    def _follow(self, uri: str) -> bytes:
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        if self._folder is None or "://" in uri:
            raise ToolError("path_outside", f"The model needs {uri[:200]!r}. Export it as one .glb file instead.")
        data = read_bytes(file_named(self._folder, unquote(uri)))
        self._count(len(data))
        return data

    def _count(self, size: int) -> None:
        self._bytes_loaded += max(size, 0)
        if self._bytes_loaded > MAX_FILE_BYTES:
            raise too_large("bytes", MAX_FILE_BYTES)


def as_fractions(values: NDArray[Any]) -> NDArray[np.float32]:
    """What normalised integers stand for."""
    return np.asarray(np.maximum(values / np.iinfo(values.dtype).max, -1), np.float32)


def _with_integers(value: Any) -> Any:
    """glTF lets a count or an index be written as 3.0, which writers that know only one kind of number do."""
    if isinstance(value, dict):
        return {key: held if key == "extras" else _with_integers(held) for key, held in value.items()}
    if isinstance(value, list):
        return [_with_integers(held) for held in value]
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**32 else value


def _split_glb(data: bytes) -> tuple[bytes, Bytes]:
    if len(data) < _HEADER.size + _CHUNK.size or _HEADER.unpack_from(data)[2] > len(data):
        raise ValueError("it is cut short")
    if (version := _HEADER.unpack_from(data)[1]) != 2:
        raise ValueError(f"it is glTF {version}, and only 2.x is read")
    start = _HEADER.size + _CHUNK.size
    end = start + _CHUNK.unpack_from(data, _HEADER.size)[0]
    return data[start:end], memoryview(data)[end + _CHUNK.size :]
