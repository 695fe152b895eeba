"""The arrays of a mesh that is given triangle by triangle."""

from typing import Annotated

from pydantic import Field

from gamemcp_bevy.shared.values import Coordinate, Vec3

MAX_VERTICES = 100_000
MAX_TRIANGLES = 200_000

PerVertex = Annotated[tuple[Vec3, ...], Field(min_length=3, max_length=MAX_VERTICES)]
Uvs = Annotated[tuple[tuple[Coordinate, Coordinate], ...], Field(max_length=MAX_VERTICES)]
Indices = Annotated[tuple[int, ...], Field(min_length=3, max_length=3 * MAX_TRIANGLES)]
