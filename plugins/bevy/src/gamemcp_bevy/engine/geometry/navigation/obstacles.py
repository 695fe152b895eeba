"""Finds the spots where an agent, as an upright cylinder, would be in something."""

import numpy as np

from gamemcp_bevy.engine.geometry.mesh import Floats
from gamemcp_bevy.engine.geometry.navigation.spots import Layout, Spots, Verdict, order_by
from gamemcp_bevy.engine.geometry.raster import Flags, Ints, batches, samples_between, spread
from gamemcp_bevy.engine.geometry.soup import Soup
from gamemcp_bevy.engine.world.components.navigation import Agent

SLACK = 1e-3
"""Metres. A step of exactly the step height can be taken, whatever the rounding."""


def refuse_spans(spots: Spots, agent: Agent, cells: Ints, low: Floats, high: Floats, blame: Ints) -> None:
    """Refuse the spots where something between two heights is above the agent's step and below its head."""
    span, spot = spots.within(cells)
    hit = _in_the_way(agent, spots.height[spot], low[span], high[span])
    spots.refuse(spot[hit], Verdict.OBSTACLE, blame[span[hit]])


def refuse_insides(spots: Spots, agent: Agent, cells: Ints, heights: Floats, faces_up: Flags, source: Ints) -> None:
    """Refuse the spots within a solid: above an underside and below a top of the same mesh."""
    closed = np.flatnonzero(np.isin(source, source[~faces_up]))
    columns = np.unique(source[closed] * (cells.max(initial=0) + 1) + cells[closed], return_inverse=True)[1]
    order = order_by(columns, heights[closed])
    below, above = closed[order[:-1]], closed[order[1:]]
    # A mesh may be several solids that overlap, so count how many have been entered on the way up.
    entering = np.where(faces_up[closed[order]], -1, 1)
    entered = np.cumsum(entering)
    at_column_start = (entered - entering)[np.diff(columns[order], prepend=-1) > 0]
    solid = (np.diff(columns[order]) == 0) & (entered > at_column_start[columns[order]])[:-1]
    below, above = below[solid], above[solid]
    refuse_spans(spots, agent, cells[below], heights[below], heights[above], source[below])


def refuse_beside_walls(spots: Spots, agent: Agent, layout: Layout, walls: Soup) -> None:
    """Refuse the spots that are within the agent's radius of these triangles."""
    # Never less than half a cell, or a thin wall could pass unseen between two spots.
    radius = max(agent.agent_radius - SLACK, layout.cell_size * 0.501)
    reach = radius / layout.cell_size
    x, z = layout.in_cells(walls.corners[0], walls.corners[2])
    left, columns = samples_between(x.min(axis=0) - reach, x.max(axis=0) + reach, layout.columns)
    top, rows = samples_between(z.min(axis=0) - reach, z.max(axis=0) + reach, layout.rows)
    lowest, highest = walls.corners[1].min(axis=0), walls.corners[1].max(axis=0)
    for batch in batches(columns * rows):
        member, offset = spread((columns * rows)[batch])
        triangle = batch[member]
        row, column = np.divmod(offset, columns[triangle])
        pair, spot = spots.within((top[triangle] + row) * layout.columns + left[triangle] + column)
        triangle = triangle[pair]
        possible = _in_the_way(agent, spots.height[spot], lowest[triangle], highest[triangle])
        possible &= spots.verdict[spot] == Verdict.WALKABLE
        triangle, spot = triangle[possible], spot[possible]
        corners = walls.corners.take(triangle, axis=2)
        middle_x, middle_z = layout.middles(spots.cell[spot])
        low, high = _heights_within(corners[0] - middle_x, corners[1], corners[2] - middle_z, radius)
        hit = _in_the_way(agent, spots.height[spot], low, high)
        spots.refuse(spot[hit], Verdict.OBSTACLE, walls.source[triangle[hit]])


def _in_the_way(agent: Agent, floor: Floats, low: Floats, high: Floats) -> Flags:
    return (high > floor + agent.step_height + SLACK) & (low < floor + agent.agent_height - SLACK)


def _heights_within(x: Floats, y: Floats, z: Floats, radius: float) -> tuple[Floats, Floats]:
    """The lowest and highest point of each triangle within the radius of the Y axis; infinite if there is none."""
    dx, dy, dz = (np.roll(a, -1, axis=0) - a for a in (x, y, z))
    # The stretch of each edge that is inside the circle.
    length = np.maximum(dx * dx + dz * dz, 1e-18)
    nearest = -(x * dx + z * dz) / length
    room = radius**2 - (x + nearest * dx) ** 2 - (z + nearest * dz) ** 2
    half = np.sqrt(np.maximum(room, 0) / length)
    enters, leaves = np.maximum(nearest - half, 0), np.minimum(nearest + half, 1)
    heights, counts = [y + enters * dy, y + leaves * dy], [(room >= 0) & (enters <= leaves)] * 2
    # Away from its edges, a face is highest and lowest on the circle, straight up and down its slope.
    area = dx[0] * dz[1] - dx[1] * dz[0]
    upright = np.abs(area) < 1e-12
    area[upright] = 1
    rise_x, rise_z = (dy[0] * dz[1] - dy[1] * dz[0]) / area, (dx[0] * dy[1] - dx[1] * dy[0]) / area
    to_circle = radius / np.maximum(np.hypot(rise_x, rise_z), 1e-12)
    for sign in (-1, 1):
        px, pz = sign * rise_x * to_circle - x, sign * rise_z * to_circle - z
        heights.append((y[0] + rise_x * px[0] + rise_z * pz[0])[None])
        counts.append((((dx * pz - dz * px) * area >= 0).all(axis=0) & ~upright)[None])
    found, counted = np.vstack(heights), np.vstack(counts)
    return np.where(counted, found, np.inf).min(axis=0), np.where(counted, found, -np.inf).max(axis=0)
