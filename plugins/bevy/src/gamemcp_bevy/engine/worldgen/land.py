"""The terrain, water and sky that a plan calls for."""

import math
from dataclasses import dataclass

import numpy as np

from gamemcp_bevy.engine.geometry.ground import Ground
from gamemcp_bevy.engine.geometry.relief import terrain_mesh
from gamemcp_bevy.engine.world import Entity, Transform
from gamemcp_bevy.engine.world.components.appearance import Material
from gamemcp_bevy.engine.world.components.landscape import LevelArea, Sky, Terrain, Water
from gamemcp_bevy.engine.world.components.worldgen import Tags
from gamemcp_bevy.engine.worldgen.bodies import Floor
from gamemcp_bevy.engine.worldgen.themes import SETTLED, theme_of
from gamemcp_bevy.engine.worldgen.vocabulary import read
from gamemcp_bevy.engine.worldgen.volcanoes import lava_entities, pool_radius, volcano_behind
from gamemcp_bevy.shared.values import hex_channels
from gamemcp_bevy.shared.values.blockout import MAX_SIDE, Biome, Region, RegionBounds, Spec
from gamemcp_bevy.shared.values.landscape import MAX_TERRAIN_RESOLUTION, Landform, TerrainMaterial

TERRAIN_NAME = "blockout_terrain"
POND_SHARE = 0.3
"""A pond's radius, as a share of its region's shorter side."""
_METRES_PER_VERTEX = 1.0
_STEEPEST_SETTLED, _STEEPEST_WILD = 14, 32
_LOWEST_DRY = 1.0


@dataclass(frozen=True)
class _Form:
    """Attributes:
    margin: The terrain's width over the plan's. Peaks, cliffs and shores lie outside the plan.
    height: At a verticality of 1, for a plan 50 m wide.
    bank: If the plan lies on a valley floor, the metres over which the sides rise from it.
    """

    landform: Landform
    margin: float
    height: float
    bank: float | None = None


_FORMS = {
    "flat": _Form("hills", 1.15, 0),
    "hills": _Form("hills", 1.15, 14),
    "mountains": _Form("mountains", 2.3, 46, bank=20),
    "canyon": _Form("canyon", 1.7, 22, bank=6),
    "island": _Form("island", 2.3, 9),
    "plateau": _Form("plateau", 2.1, 22),
}
_SOILS: dict[Biome, tuple[TerrainMaterial, str | None]] = {
    "temperate_forest": ("grass", None),
    "tropical": ("grass", None),
    "desert": ("sand", None),
    "arctic": ("snow", None),
    "tundra": ("grass", "#a3a583"),
    "swamp": ("grass", "#66753f"),
    "savanna": ("grass", "#cdb061"),
    "volcanic": ("rock", "#6e625e"),
}
_WATERS = {"swamp": "#3f5f45", "volcanic": "#3a5a66", "arctic": "#7fb6d6"}


def fitted_size(spec: Spec) -> tuple[float, float]:
    """The plan's own size, or the least around the origin that holds its regions."""
    if spec.size is not None:
        return spec.size
    width, depth = (
        min(MAX_SIDE, max([50.0, *(2 * abs(r.bounds.center[axis]) + r.bounds.size[axis] for r in spec.regions)]))
        for axis in (0, 1)
    )
    return width, depth


def terrain_size(spec: Spec) -> tuple[float, float]:
    margin = _FORMS[spec.terrain.terrain_type].margin
    width, depth = (round(side * margin, 1) for side in fitted_size(spec))
    if spec.terrain.volcano:
        volcano = volcano_behind(fitted_size(spec), 0)
        width, depth = (
            round(max(side, 2.06 * (abs(at) + volcano.radius), 3 * inner), 1)
            for side, at, inner in zip((width, depth), volcano.center, fitted_size(spec), strict=True)
        )
    return width, depth


def land_entities(spec: Spec) -> list[Entity]:
    biome, base = spec.palette.primary_biome, spec.terrain.base_height
    material, tint = _SOILS[biome]
    if read(" ".join(spec.palette.accent_elements), whole=False).last("season") == "winter":
        material, tint = "snow", None
    wild = _wild_terrain(spec).changed(material=material)
    ground = Floor([(TERRAIN_NAME, terrain_mesh(wild), np.eye(4))])
    areas: list[LevelArea] = []
    pools: list[tuple[str, tuple[float, float, float], tuple[float, float]]] = []
    for region in spec.regions:
        level, wet_or_steep = _site(ground, region, spec)
        is_lake = theme_of(region, spec) == "lake"
        (x, z), size = region.bounds.center, region.bounds.size
        if wet_or_steep or is_lake:
            areas.append(LevelArea(center=(x, z), size=size, height=level))
        elif theme_of(region, spec) == "lava":
            areas.append(LevelArea(center=(x, z), size=(1.6 * pool_radius(region, spec),) * 2, height=level))
        if is_lake:
            pools.append((f"blockout_{region.id}_water", (x, level - 1.05, z), size))
    # Dug last, or a neighbour's bank would fill them in. Their own banks add about 5.5 m all round.
    for _, (x, y, z), size in pools:
        bed = max(2 * POND_SHARE * min(size) - 11, 0.1)
        areas += [LevelArea(center=(x, z), size=arm, height=y - 0.85) for arm in ((bed, bed / 3), (bed / 2, bed))]
    if spec.terrain.terrain_type == "island":
        pools.append(("blockout_sea", (0, 0, 0), (wild.size[0] * 12, wild.size[1] * 12)))
    elif biome == "swamp":
        pools.append(("blockout_marsh", (0, _marsh_level(ground, spec), 0), wild.size))
    volcano = None
    if spec.terrain.volcano:
        north = RegionBounds(center=(0, -fitted_size(spec)[1] / 2), size=(fitted_size(spec)[0], 1))
        volcano = volcano_behind(fitted_size(spec), round(max(float(np.median(_sample(ground, north).height)), 0.5), 2))
    terrain = Entity(TERRAIN_NAME, Transform(position=(0, base, 0)))
    terrain = terrain.having(
        wild.changed(level_areas=(*wild.level_areas, *areas), volcano=volcano), Tags(role="ground")
    )
    color = _WATERS.get(biome, "#2389da")
    return [
        terrain.having(Material(color=hex_channels(tint))) if tint else terrain,
        *(
            Entity(name, Transform(position=(x, base + y, z))).having(
                Water(size=size, color=color, wave_height=0.3 if name == "blockout_sea" else 0.04), Tags(role="ground")
            )
            for name, (x, y, z), size in pools
        ),
        *lava_entities(spec, fitted_size(spec), volcano),
    ]


def sky_of(spec: Spec) -> Sky:
    if spec.interior:
        ambient = "#e0e8f4" if spec.interior == "station" else "#f0e0d0"
        return Sky(preset="night", ambient_color=ambient, ambient_intensity=0.45, sun_intensity=0.05, horizon=False)
    hour_angle = math.tau * (spec.palette.time_of_day - 0.5)
    altitude = 62 * math.cos(hour_angle)
    if altitude < -5 and spec.terrain.volcano:
        # The moon is behind the camera, or the dark cone would be lost against the sky.
        return Sky(preset="night", ambient_color="#b0a8d8", ambient_intensity=0.3, sun_intensity=0.5, sun_azimuth=110)
    if altitude < -5:
        return Sky(preset="night", ambient_intensity=0.22, sun_intensity=0.2)
    azimuth = round(180 + math.degrees(hour_angle))
    return Sky(preset="sunset" if altitude < 15 else "day", sun_altitude=round(max(altitude, 14)), sun_azimuth=azimuth)


def _wild_terrain(spec: Spec) -> Terrain:
    plan, form = spec.terrain, _FORMS[spec.terrain.terrain_type]
    size, inner = terrain_size(spec), fitted_size(spec)
    # A larger world gets larger mountains, not more of them.
    growth = 1.0 if form.landform == "hills" else max(inner) / 50
    floor = LevelArea(
        center=(0, 0),
        size=(inner[0], size[1]) if form.landform == "canyon" else inner,
        height=form.height * plan.verticality * growth * 0.1,
        bank=form.bank and form.bank * growth,
    )
    return Terrain(
        size=size,
        resolution=min(max(round(max(size) / _METRES_PER_VERTEX), 32) + 1, MAX_TERRAIN_RESOLUTION),
        height_scale=form.height * plan.verticality * growth,
        noise_type="perlin" if form.height else "flat",
        noise_octaves=3 + round(3 * plan.roughness),
        noise_frequency=0.02 * (0.6 + plan.roughness) / growth,
        seed=spec.seed,
        landform=form.landform,
        level_areas=(floor,) if form.bank else (),
    )


def _site(wild: Floor, region: Region, spec: Spec) -> tuple[float, bool]:
    """The height to level a region at, and whether it needs that."""
    ground = _sample(wild, region.bounds)
    if np.isnan(ground.height).all():
        return 0.0, False
    level, settled = float(np.nanmedian(ground.height)), theme_of(region, spec) in SETTLED
    water = -math.inf
    if spec.terrain.terrain_type == "island":
        water = 0.2 if theme_of(region, spec) == "lake" else 0.0
    elif spec.palette.primary_biome == "swamp" and settled:
        water = _marsh_level(wild, spec) - _LOWEST_DRY / 2
    steep = np.percentile(ground.slope_degrees, 85) > (_STEEPEST_SETTLED if settled else _STEEPEST_WILD)
    wet = np.nanpercentile(ground.height, 20 if settled else 50) < water + _LOWEST_DRY / 3
    return round(max(level, water + _LOWEST_DRY), 2), bool(region.walkable and (steep or wet))


def _sample(floor: Floor, bounds: RegionBounds) -> Ground:
    steps = np.linspace(-0.5, 0.5, 9)
    points = np.stack(np.meshgrid(steps, steps), axis=-1) * bounds.size + bounds.center
    return floor.at(points)


def _marsh_level(wild: Floor, spec: Spec) -> float:
    """Water stands in the lowest quarter of a swamp; on level ground it lies just beneath."""
    return round(float(np.nanpercentile(_sample(wild, RegionBounds(size=fitted_size(spec))).height, 25)) - 0.06, 2)
