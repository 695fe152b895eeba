"""The tool calls that build a castle at dusk. The gate faces +Z, and the island's lawn is at y = 0."""

import math
import random
from collections.abc import Iterator, Sequence
from typing import Any

Json = dict[str, Any]
Point = Sequence[float]

STONE = (0.62, 0.61, 0.58)
TRIM = (0.48, 0.47, 0.46)
ROOF = (0.62, 0.2, 0.16)
SLATE = (0.22, 0.32, 0.5)
WOOD = (0.5, 0.33, 0.18)
IRON = (0.12, 0.12, 0.13)
GRASS = (0.3, 0.46, 0.2)
ROAD = (0.6, 0.5, 0.36)
BANNER = (0.75, 0.1, 0.12)
GOLD = (0.95, 0.75, 0.2)

WALL = 11.0
"""From the centre to each curtain wall."""
WALL_HEIGHT = 6.0
ISLAND = 14.5
MOAT = 21.5
GATE = WALL + 2.0


class Builder:
    """Collects shapes and torches."""

    def __init__(self) -> None:
        self.shapes: list[Json] = []
        self.torches: list[Point] = []
        self.chance = random.Random(7)

    def add(self, kind: str, shape: str, at: Point, color: Point, size: Json, **more: Any) -> None:
        name = f"{kind}_{len(self.shapes)}"
        base = {"name": name, "shape": shape, "dimensions": size, "position": at, "color": color, "roughness": 0.9}
        self.shapes.append(base | more)

    def box(self, kind: str, at: Point, size: Point, color: Point, **more: Any) -> None:
        self.add(kind, "Cuboid", at, color, dict(zip("xyz", size, strict=True)), **more)

    def column(
        self, kind: str, foot: Point, radius: float, height: float, color: Point, shape: str = "Cylinder"
    ) -> None:
        x, y, z = foot
        self.add(kind, shape, (x, y + height / 2, z), color, {"radius": radius, "height": height})

    def weathered(self, color: Point) -> Point:
        shade = self.chance.choice((0.84, 0.9, 0.95, 1.06))
        return [round(channel * shade, 3) for channel in color]

    def window(self, at: Point, turn: float = 0, height: float = 1.1) -> None:
        glow = {"emissive": (5, 2.3, 0.6), "rotation_degrees": (0, turn, 0)}
        self.box("window", at, (0.45, height, 0.2), (0.2, 0.1, 0), **glow)

    def torch(self, x: float, y: float, z: float) -> None:
        self.column("torch", (x, y - 0.9, z), 0.08, 0.7, IRON)
        self.column("torch", (x, y - 0.3, z), 0.24, 0.16, IRON)
        self.add("flame", "Cone", (x, y + 0.25, z), (0, 0, 0), {"radius": 0.28, "height": 0.9}, emissive=(7, 2.2, 0.1))
        self.torches.append((x, y + 0.4, z + 0.35))

    def flag(self, x: float, y: float, z: float) -> None:
        self.column("pole", (x, y - 0.3, z), 0.05, 2.2, IRON)
        self.box("flag", (x + 0.8, y + 1.45, z), (1.6, 0.8, 0.05), GOLD, rotation_degrees=(0, 8, -4))


def _ring(x: float, z: float, radius: float, count: int) -> Iterator[tuple[float, float, float]]:
    """Points around a centre, each with the turn in degrees that faces outward."""
    for index in range(count):
        angle = math.tau * index / count
        yield x + radius * math.sin(angle), z + radius * math.cos(angle), math.degrees(angle)


def _turned(x: float, y: float, z: float, degrees: float) -> Point:
    sin, cos = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
    return x * cos + z * sin, y, z * cos - x * sin


def _island(build: Builder) -> None:
    build.box("island", (0, -1.35, 0), (2 * ISLAND + 0.8, 2.5, 2 * ISLAND + 0.8), TRIM)
    build.box("lawn", (0, -0.1, 0), (2 * ISLAND, 0.2, 2 * ISLAND), GRASS)
    build.box("courtyard", (0, 0, 0), (2 * WALL, 0.1, 2 * WALL), ROAD)


def _landscape() -> list[tuple[str, Json]]:
    meadow = {"center": (6, 14), "size": (62, 78), "height": 0, "bank": 55}
    moat = {"center": (0, 0), "size": (2 * MOAT - 6, 2 * MOAT - 6), "height": -3.5, "bank": 2.5}
    hills = {"size": (200, 200), "resolution": 161, "height_scale": 24, "seed": 5, "level_areas": [meadow, moat]}
    road = [(0, MOAT + 1), (0, MOAT + 8), (-4, MOAT + 18), (-2, MOAT + 40)]
    woods = [("pine", (-58, -22), 32), ("pine", (-8, -62), 34), ("tree", (42, -22), 17), ("tree", (-36, 22), 11)]
    plants = [*woods, ("bush", (-14, 32), 7), ("flower", (12, 31), 7), ("rock", (29, 17), 5)]
    return [
        ("gen_add_terrain", hills),
        (
            "gen_add_water",
            {"position": (0, -1.2, 0), "size": (2 * MOAT + 3,) * 2, "color": "#1d6a94", "wave_height": 0.06},
        ),
        ("gen_add_path", {"points": road, "width": 3.8, "material": "cobblestone"}),
        *(
            ("gen_add_foliage", {"foliage_type": kind, "center": at, "radius": radius, "density": 0.3, "seed": seed})
            for seed, (kind, at, radius) in enumerate(plants)
        ),
    ]


def _tower(build: Builder, x: float, z: float, radius: float, height: float, roof: Point | None) -> None:
    build.column("plinth", (x, -1, z), radius + 0.35, 2.2, TRIM)
    build.column("tower", (x, 0, z), radius, height, STONE)
    build.column("band", (x, height * 0.55, z), radius + 0.08, 0.25, TRIM)
    build.column("parapet", (x, height, z), radius + 0.45, 0.8, STONE)
    for cx, cz, turn in _ring(x, z, radius + 0.12, 14):
        build.box("corbel", (cx, height - 0.3, cz), (0.35, 0.6, 0.5), TRIM, rotation_degrees=(0, turn, 0))
    for mx, mz, turn in _ring(x, z, radius + 0.22, 10):
        size = (radius * 0.38, 0.75, 0.4)
        build.box("merlon", (mx, height + 1.15, mz), size, build.weathered(STONE), rotation_degrees=(0, turn, 0))
    for wx, wz, turn in _ring(x, z, radius - 0.05, 5):
        build.window((wx, height * 0.76, wz), turn)
    if roof is not None:
        build.column("turret", (x, height, z), radius - 0.5, 2, STONE)
        build.column("roof", (x, height + 2, z), radius + 0.15, radius * 2.1, roof, "Cone")
        build.flag(x, height + 2 + radius * 2.1, z)


def _battlements(build: Builder, half: float, y: float, turn: float, out: float, z: float = 0) -> None:
    count = round(half / 0.8)
    for index in range(count + 1):
        mx, my, mz = _turned(half * (2 * index / count - 1), y + 0.45, out, turn)
        build.box("merlon", (mx, my, mz + z), (0.9, 0.9, 0.5), build.weathered(STONE), rotation_degrees=(0, turn, 0))


def _walls(build: Builder) -> None:
    for turn in (0, 90, 180, 270):
        facing = {"rotation_degrees": (0, turn, 0)}
        build.box("wall", _turned(0, WALL_HEIGHT / 2, WALL, turn), (2 * WALL, WALL_HEIGHT, 1.6), STONE, **facing)
        build.box("walk", _turned(0, WALL_HEIGHT - 0.2, WALL, turn), (2 * WALL, 0.5, 2.1), TRIM, **facing)
        build.box("footing", _turned(0, 0.4, WALL, turn), (2 * WALL, 0.9, 2.0), TRIM, **facing)
        _battlements(build, 8.4, WALL_HEIGHT, turn, WALL + 0.8)
        places = [(column - 8.5 + row % 2 / 2, row * 0.45) for column in range(17) for row in range(3, 12)]
        for along, height in build.chance.sample(places, 45):
            at = _turned(along, height, WALL + 0.8, turn)
            build.box("stone", at, (0.95, 0.4, build.chance.choice((0.08, 0.14))), build.weathered(STONE), **facing)
        x, _, z = _turned(WALL, 0, WALL, turn)
        _tower(build, x, z, 2.5, 9.5, ROOF)
    for z in (-4, 4):
        build.torch(WALL + 1.3, 3.6, z)


def _gatehouse(build: Builder) -> None:
    build.box("gatehouse", (0, 4, WALL), (6, 8, 4), STONE)
    _battlements(build, 1.6, 8, 0, GATE - 0.2)
    lying = {"rotation_degrees": (90, 0, 0)}
    for radius, depth, color in ((2.05, 0.3, TRIM), (1.6, 0.4, (0.06, 0.04, 0.03))):
        build.add("arch", "Cylinder", (0, 3, GATE), color, {"radius": radius, "height": depth}, **lying)
        build.box("arch", (0, 1.5, GATE), (2 * radius, 3, depth), color)
    for index in range(-2, 3):
        build.box("portcullis", (index * 0.55, 3.3, GATE + 0.25), (0.09, 2.2, 0.09), TRIM)
    for y in (2.7, 3.3, 3.9):
        build.box("portcullis", (0, y, GATE + 0.25), (2.7, 0.09, 0.09), TRIM)
    build.box("banner", (0, 6.5, GATE + 0.1), (1.5, 2, 0.1), BANNER)
    build.box("crest", (0, 6.5, GATE + 0.15), (0.6, 0.6, 0.1), GOLD, rotation_degrees=(0, 0, 45))
    for side in (-1, 1):
        _tower(build, side * 3.9, GATE - 0.6, 1.7, 8.4, None)
        build.torch(side * 3.6, 3.6, GATE + 1.6)


def _drawbridge(build: Builder) -> None:
    planks = round((MOAT + 0.8 - GATE) / 0.6)
    for index in range(planks):
        build.box("plank", (0, 0.2, GATE + 0.3 + 0.6 * index), (3.8, 0.2, 0.54), build.weathered(WOOD))
    rise, run = 5.8, MOAT - GATE - 0.5
    for x in (-1.8, 1.8):
        build.box("beam", (x, 0.25, (GATE + MOAT + 1) / 2), (0.25, 0.4, MOAT + 1 - GATE), (0.3, 0.2, 0.12))
        chain = {"radius": 0.07, "height": math.hypot(rise, run)}
        lean = (-math.degrees(math.atan2(run, rise)), 0, 0)
        build.add("chain", "Cylinder", (x, 0.4 + rise / 2, GATE + run / 2), IRON, chain, rotation_degrees=lean)
        build.box("post", (x * 1.6, 0.7, MOAT + 1.6), (0.7, 1.4, 0.7), STONE)
        build.torch(x * 1.6, 2.3, MOAT + 1.6)


def _keep(build: Builder) -> None:
    z, half, height = -2.0, 4.5, 13.0
    build.box("keep", (0, height / 2, z), (2 * half, height, 2 * half), STONE)
    build.box("keep", (0, height, z), (2 * half + 0.7, 0.6, 2 * half + 0.7), TRIM)
    for turn in (0, 90, 180, 270):
        _battlements(build, half - 1.2, height + 0.3, turn, half + 0.1, z)
        for along in (-2, 0, 2):
            for y in (7.6, 10.6):
                wx, wy, wz = _turned(along, y, half, turn)
                build.window((wx, wy, wz + z), turn, 1.5)
        cx, _, cz = _turned(half, 0, half, turn)
        build.column("turret", (cx, 0, cz + z), 1.1, height + 2, STONE)
        build.column("roof", (cx, height + 2, cz + z), 1.45, 3, SLATE, "Cone")
    _tower(build, 0, z, 2.3, height + 5.5, SLATE)


def castle_calls() -> list[tuple[str, Json]]:
    """Tool names and arguments, in order."""
    build = Builder()
    for part in (_island, _walls, _gatehouse, _drawbridge, _keep):
        part(build)
    torch = {"light_type": "point", "color": (1, 0.55, 0.2), "intensity": 4000, "range": 12, "shadows": False}
    return [
        ("gen_spawn_batch", {"entities": build.shapes}),
        *_landscape(),
        ("gen_set_sky", {"preset": "sunset", "sun_azimuth": 226, "sun_altitude": 16, "ambient_intensity": 0.3}),
        *(
            ("gen_set_light", {"name": f"torchlight_{i}", "position": at, **torch})
            for i, at in enumerate(build.torches)
        ),
        ("gen_set_camera", {"position": (27, 14, 54), "look_at": (0, 9, 2), "fov_degrees": 41}),
    ]
