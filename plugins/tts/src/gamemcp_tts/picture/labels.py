"""Finding room for labels: on the part of an object that shows, or beside it, and never over anything small."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from PIL import Image, ImageDraw

from gamemcp_tts.picture.canvas import Box
from gamemcp_tts.picture.outlines import Point

_DIRECTIONS = ((0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1))
_GAPS = (3, 14, 30, 50)
_SAMPLES = 9
_LINE, _LABEL = 1, 2
# A label may cover part of an object that is larger than this many pixels.
_SMALL_AREA = 130 * 130


@dataclass(frozen=True)
class Shape:
    """A drawn object. `number` is 0 for one that hides nothing, such as a zone."""

    number: int
    box: Box


class Room:
    """Knows which object shows at each pixel, and where labels are."""

    def __init__(self, size: tuple[int, int], bounds: Box) -> None:
        self._bounds = bounds
        self._count = 0
        self._small: set[int] = set()
        self._numbers, self._labels = Image.new("I", size), Image.new("L", size)

    def add(self, points: Sequence[Point], *, is_solid: bool) -> Shape:
        """Call it in the order of drawing."""
        xs, ys = zip(*points, strict=True)
        box = self._clipped((min(xs), min(ys), max(xs), max(ys)))
        if not is_solid:
            return Shape(0, box)
        self._count += 1
        ImageDraw.Draw(self._numbers).polygon(points, self._count)
        if (box[2] - box[0]) * (box[3] - box[1]) < _SMALL_AREA:
            self._small.add(self._count)
        return Shape(self._count, box)

    def showing(self, shape: Shape) -> list[Point]:
        """Points at which it is not covered, the most central first."""
        left, top, right, bottom = shape.box
        steps = [(step + 0.5) / _SAMPLES for step in range(_SAMPLES)]
        grid = [(left + (right - left) * u, top + (bottom - top) * v) for u in steps for v in steps]
        points = [
            (x, y) for x, y in grid if not shape.number or self._numbers.getpixel((int(x), int(y))) == shape.number
        ]
        if not points:
            return []
        middle = (sum(x for x, _ in points) / len(points), sum(y for _, y in points) / len(points))
        points.sort(key=lambda point: math.dist(point, middle))
        is_own = self._numbers.getpixel((int(middle[0]), int(middle[1]))) == shape.number
        return [middle, *points] if is_own else points

    def place_on(self, shape: Shape, showing: Sequence[Point], size: Point) -> Box | None:
        left, top, right, bottom = shape.box
        for box in self._free_boxes(showing if size[0] <= right - left and size[1] <= bottom - top else (), size):
            # Its corners may stand over the rim of a round thing.
            inner = _whole((box[0] + size[0] / 8, box[1] + size[1] / 8, box[2] - size[0] / 8, box[3] - size[1] / 8))
            if shape.number:
                fits = self._numbers.crop(inner).getextrema() == (shape.number, shape.number)
            else:
                fits = left <= box[0] and box[2] <= right and top <= box[1] and box[3] <= bottom and self._is_clear(box)
            if fits:
                return self._take(box)
        return None

    def place_across(self, shape: Shape, middle: Point, size: Point) -> Box | None:
        """Wider than its object, which is tall enough to show above and below it."""
        if shape.box[3] - shape.box[1] < size[1] + 6 or shape.box[2] - shape.box[0] < size[0] / 2:
            return None
        box = next((box for box in self._free_boxes([middle], size) if self._is_clear(box, shape.number)), None)
        return box and self._take(box)

    def place_beside(self, shape: Shape, target: Point, size: Point, *, may_stray: bool) -> Box | None:
        """So that a line to `target` crosses no other label. Later labels keep off that line."""
        left, top, right, bottom = shape.box
        x, y, away_x, away_y = (left + right) / 2, (top + bottom) / 2, right - left + size[0], bottom - top + size[1]
        gaps = _GAPS if may_stray else _GAPS[:1]
        centres = [(x + dx * (away_x / 2 + gap), y + dy * (away_y / 2 + gap)) for gap in gaps for dx, dy in _DIRECTIONS]
        for box in filter(self._is_clear, self._free_boxes(centres, size)):
            if not self._crosses_label(start := nearest_point(box, target), target):
                ImageDraw.Draw(self._labels).line([start, target], _LINE)
                return self._take(box)
        return None

    def _crosses_label(self, start: Point, end: Point) -> bool:
        steps = int(math.dist(start, end) / 3) + 1
        along = (
            [int(a + (b - a) * step / steps) for a, b in zip(start, end, strict=True)] for step in range(steps + 1)
        )
        return any(self._labels.getpixel((x, y)) == _LABEL for x, y in along)

    def _free_boxes(self, centres: Sequence[Point], size: Point) -> Iterator[Box]:
        for x, y in centres:
            box = (x - size[0] / 2, y - size[1] / 2, x + size[0] / 2, y + size[1] / 2)
            if self._clipped(box) == box and self._labels.crop(_whole(box)).getbbox() is None:
                yield box

    def _is_clear(self, box: Box, own: int = 0) -> bool:
        showing = self._numbers.crop(_whole(box)).getcolors(1000) or ()
        return not any(number in self._small and number != own for _, number in showing)

    def _take(self, box: Box) -> Box:
        self._labels.paste(_LABEL, _whole(box))
        return box

    def _clipped(self, box: Box) -> Box:
        left, top, right, bottom = self._bounds
        xs, ys = [min(max(x, left), right) for x in box[::2]], [min(max(y, top), bottom) for y in box[1::2]]
        return xs[0], ys[0], xs[1], ys[1]


def nearest_point(box: Box, point: Point) -> Point:
    return min(max(point[0], box[0]), box[2]), min(max(point[1], box[1]), box[3])


def _whole(box: Box) -> tuple[int, int, int, int]:
    return round(box[0]), round(box[1]), round(box[2]), round(box[3])
