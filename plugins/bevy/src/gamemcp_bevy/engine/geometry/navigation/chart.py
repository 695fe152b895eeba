"""A grid seen from above, with north (-Z) at the top."""

import io
from collections.abc import Iterable, Mapping

import numpy as np
from PIL import Image, ImageDraw

from gamemcp_bevy.engine.geometry.navigation.grid import Grid
from gamemcp_bevy.engine.geometry.navigation.routes import Route
from gamemcp_bevy.engine.geometry.navigation.spots import slices
from gamemcp_bevy.engine.geometry.raster import Flags
from gamemcp_bevy.engine.geometry.transforms import Triple

LEGEND = (
    "From above, -Z at the top, +X to the right. Green: reachable, lighter where higher. Yellow: walkable but cut off. "
    "Brown: too steep. Grey: obstacle. Blue: water. Purple: blocked by hand. White line: route. Red cross: where it "
    "breaks. Cyan: connection."
)
_BY_VERDICT = np.array([(222, 190, 70), (150, 96, 60), (70, 70, 76), (52, 110, 200), (150, 70, 170)])
_REACHABLE, _NOTHING = (80, 170, 90), (20, 20, 24)
_SIDE = 720


def chart(
    grid: Grid, reachable: Flags, routes: Iterable[Route], marks: Mapping[str, Triple]
) -> tuple[bytes, list[float]]:
    """A PNG, and the least X and Z and greatest X and Z that it shows."""
    layout, spots = grid.layout, grid.spots
    lowest = float(spots.height.min(where=reachable, initial=np.inf))
    highest = float(spots.height.max(where=reachable, initial=-np.inf))
    cells = np.tile(np.array(_NOTHING, np.uint8), (layout.cell_count, 1))
    # Each cell shows its lowest spot, unless another is reachable.
    for some in reversed(list(slices(len(spots)))):
        cells[spots.cell[some][::-1]] = _BY_VERDICT[spots.verdict[some][::-1]]
    for some in slices(len(spots)):
        light = np.interp(spots.height[some][reachable[some]], (lowest, highest + 1), (0.8, 1.25))
        cells[spots.cell[some][reachable[some]]] = np.outer(light, _REACHABLE)
    scale = _SIDE / max(layout.columns, layout.rows)
    size = (max(1, round(layout.columns * scale)), max(1, round(layout.rows * scale)))
    resampling = Image.Resampling.NEAREST if scale >= 1 else Image.Resampling.BOX
    image = Image.fromarray(cells.reshape(layout.rows, layout.columns, 3)).resize(size, resampling)
    left, top = layout.x - layout.cell_size / 2, layout.z - layout.cell_size / 2

    def pixel(point: Triple) -> tuple[float, float]:
        return (point[0] - left) / layout.cell_size * scale, (point[2] - top) / layout.cell_size * scale

    draw = ImageDraw.Draw(image)
    for connection in grid.connections:
        draw.line([pixel(connection.start), pixel(connection.end)], "cyan", 5)
    for route in routes:
        draw.line([pixel(point) for point in route.points], "white", 3, "curve")
        if route.points and not route.reached:
            x, y = pixel(route.points[-1])
            for slant in (-8, 8):
                draw.line([(x - 8, y - slant), (x + 8, y + slant)], "red", 4)
    for name, point in marks.items():
        x, y = pixel(point)
        draw.ellipse((x - 5, y - 5, x + 5, y + 5), "white", "black")
        draw.text((x, y - 8), name, "white", anchor="ms", font_size=15, stroke_width=2, stroke_fill="black")
    png = io.BytesIO()
    image.save(png, "PNG")
    right, bottom = left + layout.columns * layout.cell_size, top + layout.rows * layout.cell_size
    return png.getvalue(), [round(edge, 2) for edge in (left, top, right, bottom)]
