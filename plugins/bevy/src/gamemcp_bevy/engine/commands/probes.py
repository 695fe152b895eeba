"""Asking where surfaces are."""

import math

import numpy as np

from gamemcp_bevy.engine.commands.inspection import rounded
from gamemcp_bevy.engine.engine import Call
from gamemcp_bevy.engine.geometry.ground import water_at
from gamemcp_bevy.engine.geometry.rays import cast_ray, surface_at
from gamemcp_bevy.engine.geometry.solidity import family
from gamemcp_bevy.engine.registry import Json, command
from gamemcp_bevy.engine.world.components.landscape import Terrain
from gamemcp_bevy.shared.tools.probes import QUERY_GROUND, RAYCAST, QueryGround, Raycast

_ON_THE_SURFACE = 1e-3
"""A point this far inside a surface still stands on it."""


@command(QUERY_GROUND)
def gen_query_ground(call: Call, args: QueryGround) -> Json:
    xz = [(point[0], point[-1]) for point in args.points]
    below = [point[1] + _ON_THE_SURFACE if len(point) == 3 else math.inf for point in args.points]
    ground = surface_at(call.world, xz, below, (lambda e: Terrain.key in e.components) if args.terrain_only else None)
    levels, slopes = water_at(call.world, xz).height.tolist(), ground.slope_degrees.tolist()
    answers = []
    for (x, z), height, owner, slope, level in zip(
        xz, ground.height.tolist(), ground.owner, slopes, levels, strict=True
    ):
        answer: Json = {"x": x, "z": z, "height": None}
        if owner is not None:
            answer |= {"height": rounded([height])[0], "entity": owner, "slope_degrees": round(slope, 1)}
        if level > height:
            answer["water_depth"] = round(level - height, 3)
        if level > height or (owner is None and math.isfinite(level)):
            answer["water_height"] = round(level, 3)
        answers.append(answer)
    return {"points": answers}


@command(RAYCAST)
def gen_raycast(call: Call, args: Raycast) -> Json:
    world = call.world
    ignored = {member.name for name in args.ignore for member in family(world, world.entity(name))}
    direction, reach = np.array(args.direction), args.max_distance or math.inf
    if args.target is not None:
        direction, reach = np.subtract(args.target, args.origin), min(reach, math.dist(args.target, args.origin))
    hit = cast_ray(world, args.origin, direction, reach, lambda entity: entity.name not in ignored)
    if hit is None:
        return {"hit": False}
    point, normal = rounded(hit.point), rounded(hit.normal)
    return {"hit": True, "entity": hit.entity, "point": point, "normal": normal, "distance": round(hit.distance, 4)}
