"""Compressed meshes, which their makers' own libraries unpack."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from gamemcp import ToolError

DRACO = "KHR_draco_mesh_compression"
MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")


def decode_meshopt(data: bytes, layout: Mapping[str, Any]) -> bytes:
    try:
        import meshopt  # type: ignore[import-untyped]
    except ImportError as error:
        message = f"The model needs {MESHOPT[0]}, which is read on Python 3.12 and later. Export it uncompressed."
        raise ToolError("unsupported_gltf", message, cause="environment") from error
    kind = layout.get("filter", "NONE")
    try:
        rows = meshopt.decode_gltf_buffer(
            data, layout["count"], layout["byteStride"], layout["mode"], None if kind == "NONE" else kind
        )
    except (RuntimeError, ValueError) as error:
        raise ValueError(f"its meshopt data is damaged ({error})") from error
    return bytes(rows.tobytes())


def decode_draco(data: bytes) -> tuple[dict[int, NDArray[Any]], NDArray[Any] | None]:
    """The attributes by their ids, and the triangles unless it is a cloud of points."""
    import DracoPy  # type: ignore[import-not-found]

    try:
        mesh = DracoPy.decode(data)
    except Exception as error:  # Its exceptions share no other base.
        raise ValueError(f"its Draco data is damaged ({error})") from error
    return {attribute["unique_id"]: attribute["data"] for attribute in mesh.attributes}, getattr(mesh, "faces", None)
