"""The way from a building's door to the nearest road."""

import math

import numpy as np

from gamemcp_bevy.engine.geometry.props import Model
from gamemcp_bevy.engine.geometry.transforms import inverse, matrix_of, transform_points
from gamemcp_bevy.engine.world import Transform
from gamemcp_bevy.engine.world.components.worldgen import Footpath
from gamemcp_bevy.engine.worldgen.site import FAR, Plot, Site

_STEP = 0.5
_WIDTH, _HERO_WIDTH = 1.1, 1.7
_ONTO_THE_ROAD = 0.5


def footpath_to(
    site: Site, model: Model, standing: Transform, road: tuple[float, float] | None
) -> tuple[Footpath, list[Plot]] | None:
    """With the ground that it takes. None if no road lies before the door, or something is in the way.

    Args:
        road: The verge and bearing from the building's middle. A hero has none, and takes the road nearest its gate.
    """
    if model.door is None:
        return None
    matrix, (x, z) = matrix_of(standing), model.door
    width, front = (_WIDTH, z + 0.6) if road else (_HERO_WIDTH, max(z + 0.6, model.foot_radius))
    middle, door, step = transform_points(matrix, [(0, 0, 0), (x, 0, z - 0.1), (x, 0, front)])[:, ::2]
    if road is None:
        middle, found = step, site.survey(step[None])
        road = (found.verge[0], found.bearing[0])
    verge, bearing = road[0], math.radians(road[1])
    end = middle + (verge + _ONTO_THE_ROAD) * np.array((math.sin(bearing), math.cos(bearing)))
    if verge <= 0:
        end = step + _ONTO_THE_ROAD * (step - door) / math.dist(step, door)
    if verge >= FAR or (end - step) @ (step - door) <= 0:
        return None
    legs = [np.linspace(a, b, math.ceil(math.dist(a, b) / _STEP) + 1)[1:] for a, b in ((door, step), (step, end))]
    line = np.vstack([door, *legs])
    aside = np.gradient(line, axis=0)[:, ::-1] * (1, -1)
    aside *= width / 2 / np.linalg.norm(aside, axis=1, keepdims=True)
    edges = np.stack([line - aside, line + aside], axis=1).reshape(-1, 2)
    heights = site.heights(edges)
    plots = [Plot(x, z, width / 2, width / 2) for x, z in line.tolist()]
    if np.isnan(heights).any() or not all(site.is_free(plot, low=True) for plot in plots[1 + len(legs[0]) :]):
        return None
    points = transform_points(inverse(matrix), np.insert(edges, 1, heights + 0.025, axis=1))
    return Footpath(edges=points.round(3).tolist(), material=site.paving_near(*end)), plots
