"""Which part of the table is shown, and where on the picture."""

from dataclasses import dataclass

from gamemcp_tts.picture.outlines import Outline, Point

# Room for the axes' numbers on the left and below, the title above and the key at the bottom.
LEFT, TOP, RIGHT, BOTTOM = 44, 34, 12, 52
_SMALLEST_SPAN = 12.0


@dataclass(frozen=True)
class Frame:
    """x runs to the right and z up the picture, as a player in the usual first seat sees them.

    Attributes:
        scale: Pixels to a table unit.
    """

    west: float
    east: float
    south: float
    north: float
    scale: float

    @classmethod
    def around(cls, centre: Point, width: float, depth: float, pixels: int) -> "Frame":
        x, z = centre
        return cls(x - width / 2, x + width / 2, z - depth / 2, z + depth / 2, (pixels - LEFT - RIGHT) / width)

    @property
    def box(self) -> tuple[float, float, float, float]:
        return (*self.pixel((self.west, self.north)), *self.pixel((self.east, self.south)))

    @property
    def size(self) -> tuple[int, int]:
        return round(self.box[2]) + RIGHT, round(self.box[3]) + BOTTOM

    def pixel(self, point: Point) -> Point:
        return LEFT + (point[0] - self.west) * self.scale, TOP + (self.north - point[1]) * self.scale

    def holds(self, point: Point) -> bool:
        return self.west <= point[0] <= self.east and self.south <= point[1] <= self.north

    def shows(self, outline: Outline) -> bool:
        xs, zs = zip(*outline.corners(), strict=True)
        return bool(min(xs) <= self.east and max(xs) >= self.west and min(zs) <= self.north and max(zs) >= self.south)


def choose(outlines: list[Outline], pixels: int, centre: Point | None, span: float | None) -> Frame:
    """By default all of the table, but not the few things that mods park far away from it."""
    near = _without_strays(outlines)
    xs, zs = zip(*([corner for outline in near for corner in outline.corners()] or [(0.0, 0.0)]), strict=True)
    middle = centre or ((min(xs) + max(xs)) / 2, (min(zs) + max(zs)) / 2)
    if span is not None:
        return Frame.around(middle, span, span * 0.75, pixels)
    width, depth = (max(_SMALLEST_SPAN, (max(values) - min(values)) * 1.08 + 2) for values in (xs, zs))
    return Frame.around(middle, max(width, depth), max(depth, width * 0.4), pixels)


def _without_strays(outlines: list[Outline]) -> list[Outline]:
    if len(outlines) < 5:
        return outlines
    middle = [sorted(outline.centre[axis] for outline in outlines)[len(outlines) // 2] for axis in (0, 1)]

    def reach(outline: Outline) -> float:
        return max(abs(outline.centre[axis] - middle[axis]) for axis in (0, 1)) + max(outline.size) / 2

    usual = sorted(map(reach, outlines))[(len(outlines) - 1) * 9 // 10]
    return [outline for outline in outlines if reach(outline) <= max(2 * usual, 50)]
