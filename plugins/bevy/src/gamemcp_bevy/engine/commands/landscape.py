"""Terrain, water, paths, foliage and the sky."""

import itertools
import zlib
from dataclasses import replace

import numpy as np

from gamemcp import ToolError
from gamemcp_bevy.engine.commands.entities import fields_for
from gamemcp_bevy.engine.commands.inspection import describe_bounds, rounded
from gamemcp_bevy.engine.engine import Call
from gamemcp_bevy.engine.geometry.bounds import entity_bounds
from gamemcp_bevy.engine.geometry.drawables.sky import settled
from gamemcp_bevy.engine.geometry.ground import terrain_at
from gamemcp_bevy.engine.geometry.relief import terrain_mesh
from gamemcp_bevy.engine.geometry.scatter import scatter
from gamemcp_bevy.engine.geometry.transforms import transform_points, world_matrix
from gamemcp_bevy.engine.registry import Json, command
from gamemcp_bevy.engine.world import Component, Entity, Transform, World
from gamemcp_bevy.engine.world.components.landscape import LATEST_GENERATOR, Foliage, Path, Sky, Terrain, Water
from gamemcp_bevy.engine.world.components.staging import Environment, Light
from gamemcp_bevy.shared.tools.landscape import (
    ADD_FOLIAGE,
    ADD_PATH,
    ADD_TERRAIN,
    ADD_WATER,
    SET_SKY,
    AddFoliage,
    AddPath,
    AddTerrain,
    AddWater,
    Landscape,
    SetSky,
)
from gamemcp_bevy.shared.values.landscape import MAX_PLANTS_IN_ALL, MAX_TERRAIN_VERTICES_IN_ALL

_FOG_ARGUMENTS = {"fog_color", "fog_start", "fog_end"}


def _name(world: World, args: Landscape, stem: str) -> str:
    names = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))
    return args.name or next(name for name in names if name not in world.entities)


def _seeded(name: str, fields: Json) -> Json:
    return {"seed": zlib.crc32(name.encode()) % 100_000} | fields


def _check_total(total: float, limit: int, what: str) -> None:
    if total > limit:
        raise ToolError(
            "too_much_landscape",
            f"The world would have {total:,.0f} {what}, and the limit is {limit:,}. Ask for fewer, or delete some.",
        )


def _place(world: World, name: str, component: Component, position: tuple[float, ...] = (0, 0, 0)) -> Entity:
    with world.edit(f"add the {component.key} {name}") as edit:
        existing = edit.find(name)
        if existing and component.key not in existing.components:
            raise ToolError("duplicate_name", f"{name!r} exists and is not {component.key}. Choose another name.")
        x, y, z = position
        entity = replace(existing or Entity(name), transform=Transform(position=(x, y, z))).having(component)
        edit.put(entity)
    return entity


@command(ADD_TERRAIN)
def gen_add_terrain(call: Call, args: AddTerrain) -> Json:
    name = _name(call.world, args, "terrain")
    terrain = Terrain(**_seeded(name, fields_for(Terrain, args)))
    others = sum(other.resolution**2 for entity, other in call.world.having(Terrain) if entity.name != name)
    _check_total(others + terrain.resolution**2, MAX_TERRAIN_VERTICES_IN_ALL, "vertices of terrain")
    entity = _place(call.world, name, terrain, args.position)
    vertices = transform_points(world_matrix(call.world, entity), terrain_mesh(terrain).positions)
    return {
        "name": name,
        "seed": terrain.seed,
        "lowest": rounded(vertices[vertices[:, 1].argmin()]),
        "highest": rounded(vertices[vertices[:, 1].argmax()]),
        "median_height": rounded([float(np.median(vertices[:, 1]))])[0],
    }


@command(ADD_WATER)
def gen_add_water(call: Call, args: AddWater) -> Json:
    x, y, z = args.position
    height = y if args.height is None else args.height
    entity = _place(call.world, _name(call.world, args, "water"), Water(**fields_for(Water, args)), (x, height, z))
    result: Json = {"name": entity.name, "height": height}
    steps = np.linspace(-0.5, 0.5, 65)
    samples = np.stack(np.meshgrid(x + steps * args.size[0], z + steps * args.size[1]), axis=-1)
    land = terrain_at(call.world, samples).height
    if (land > height).all():
        result["note"] = (
            f"It is hidden under the terrain, whose lowest point there is at {land.min():.1f}. Raise height."
        )
    return result


@command(ADD_PATH)
def gen_add_path(call: Call, args: AddPath) -> Json:
    path = Path(**fields_for(Path, args))
    entity = _place(call.world, _name(call.world, args, "path"), path)
    bounds = describe_bounds(entity_bounds(call.world, entity))
    return {"name": entity.name, "length": round(path.length, 2), "bounds": bounds}


@command(ADD_FOLIAGE)
def gen_add_foliage(call: Call, args: AddFoliage) -> Json:
    name = _name(call.world, args, f"{args.foliage_type}_patch")
    foliage = Foliage(generator=LATEST_GENERATOR, **_seeded(name, fields_for(Foliage, args)))
    others = sum(other.most_plants for entity, other in call.world.having(Foliage) if entity.name != name)
    _check_total(others + foliage.most_plants, MAX_PLANTS_IN_ALL, "plants")
    entity = _place(call.world, name, foliage, args.center)
    stand = scatter(call.world, foliage, world_matrix(call.world, entity))
    result = {"name": name, "seed": foliage.seed, "count": len(stand.positions), "left_out": stand.left_out}
    if not len(stand.positions):
        result["note"] = "Nothing grows there. See left_out, or raise density or radius."
    return result


@command(SET_SKY)
def gen_set_sky(call: Call, args: SetSky) -> Json:
    fog_described = not _FOG_ARGUMENTS.isdisjoint(args.model_fields_set)
    sky = Sky(**{"fog_enabled": fog_described} | fields_for(Sky, args))
    with call.world.edit(f"set the sky to {args.preset}") as edit:
        edit.set(sky)
        edit.unset(Environment)
    result = settled(sky).summary()
    if suns := [entity.name for entity, light in call.world.having(Light) if light.light_type == "directional"]:
        result["note"] = f"The directional light {suns[0]!r} shines as well. Delete it to leave the light to the sky."
    return result
