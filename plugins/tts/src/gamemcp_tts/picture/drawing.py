"""Drawing the picture."""

import math
import textwrap
from collections import defaultdict
from typing import Any

from gamemcp_tts.picture.canvas import Box, Canvas, Color, text_width
from gamemcp_tts.picture.frame import LEFT, Frame
from gamemcp_tts.picture.labels import Room, Shape, nearest_point
from gamemcp_tts.picture.outlines import Form, Outline, Point, Scene

_MOST_LABELS = 150
_LINE_PIXELS = 13
_SMALLEST_PIXELS = 5
# Anything flat that covers more square units than this is drawn so that the grid shows through.
_BOARD_AREA = 40
_PAPER, _FELT, _INK, _FAINT = (24, 27, 31), (33, 62, 52), (240, 242, 240), (160, 176, 170)
_SCRIPT, _SNAP, _BUTTON, _ZONE, _FOCUS = (255, 196, 61), (96, 205, 255), (255, 120, 190), (186, 160, 255), (255, 80, 70)
_FILLS: dict[Form, Color] = {
    "card": (238, 232, 214),
    "container": (176, 124, 78),
    "die": (245, 245, 245),
    "piece": (200, 205, 215),
    "flat": (128, 142, 156),
    "model": (128, 142, 156),
}
_CARD_BACK, _EDGE = (72, 96, 168), (12, 16, 18)
_SEATS = {
    "White": (255, 255, 255),
    "Brown": (170, 110, 60),
    "Red": (235, 70, 60),
    "Orange": (244, 130, 50),
    "Yellow": (231, 229, 44),
    "Green": (80, 200, 70),
    "Teal": (33, 190, 170),
    "Blue": (60, 145, 255),
    "Purple": (175, 80, 245),
    "Pink": (245, 112, 206),
}


def draw(scene: Scene, frame: Frame, focus: Outline | None) -> tuple[bytes, dict[str, Any]]:
    """A PNG, and what it does and does not show."""
    canvas, room = Canvas(frame.size, _FELT), Room(frame.size, frame.box)
    shown = [outline for outline in scene.outlines if frame.shows(outline)]
    ticks = _grid(canvas, frame)
    shapes = {}
    # Large things first, as a board's box often reaches above what stands on it. Things of a size go by height.
    for outline in sorted(shown, key=lambda one: (-round(math.log(one.size[0] * one.size[1] + 0.01, 6)), one.top)):
        points = _shape(canvas, frame, outline, is_focus=outline is focus)
        shapes[outline] = room.add(points, is_solid=outline.form != "zone")
    for point in filter(frame.holds, scene.snap_points):
        _snap_point(canvas, frame.pixel(point), min(4, max(1.5, frame.scale / 6)))
    buttons = [(frame.pixel(point), label[:24]) for point, label in scene.buttons if frame.holds(point)]
    marks = [room.add(_button(canvas, at), is_solid=True) for at, _ in buttons]
    labelled = _label_objects(canvas, room, shapes, focus)
    for mark, (at, label) in zip(marks, buttons, strict=True):
        if label and (spot := room.place_beside(mark, at, (text_width(label, 10) + 6, 14), may_stray=False)):
            canvas.box(spot, (*_PAPER, 215), 3)
            canvas.text((spot[0] + 3, spot[1] + 7), label, 10, _BUTTON, "lm")
    _margins(canvas, frame, scene, ticks)
    return canvas.as_png(), {
        "x": [round(frame.west, 1), round(frame.east, 1)],
        "z": [round(frame.south, 1), round(frame.north, 1)],
        "drawn": len(shown),
        "outside": len(scene.outlines) - len(shown),
        "unlabelled": len(shown) - sum(map(len, labelled)),
        "labels": {pile[0].guid: _title(pile) for pile in labelled},
    }


def _grid(canvas: Canvas, frame: Frame) -> tuple[list[float], list[float]]:
    """Gives the x and the z of its lines."""
    steps = (factor * 10.0**power for power in range(-2, 7) for factor in (1, 2, 5))
    step = next(step for step in steps if step * frame.scale >= 55)
    xs, zs = (
        [number * step for number in range(math.ceil(low / step), math.floor(high / step) + 1)]
        for low, high in ((frame.west, frame.east), (frame.south, frame.north))
    )
    lines = [(x, (x, frame.south), (x, frame.north)) for x in xs] + [(z, (frame.west, z), (frame.east, z)) for z in zs]
    for value, start, end in lines:
        canvas.line([frame.pixel(start), frame.pixel(end)], (255, 255, 255, 20 if value else 60))
    return xs, zs


def _shape(canvas: Canvas, frame: Frame, outline: Outline, *, is_focus: bool) -> list[Point]:
    centre, corners = frame.pixel(outline.centre), [*map(frame.pixel, outline.corners())]
    if max(outline.size) * frame.scale < _SMALLEST_PIXELS:
        half = _SMALLEST_PIXELS / 2
        corners = [(centre[0] + x * half, centre[1] + y * half) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
    points = _oval(corners) if outline.form in ("container", "piece") else corners
    if outline.form == "zone":
        color = _SEATS.get(outline.seat, _ZONE)
        canvas.polygon(points, (*color, 30 if outline.seat else 12), (*color, 230 if outline.seat else 120))
    else:
        is_board = outline.form == "flat" and math.prod(outline.size) > _BOARD_AREA
        fill = (*_fill(outline), 110 if is_board or outline.form == "model" else 255)
        edge = _SCRIPT if outline.scripted else (200, 210, 215) if fill[3] < 255 else _EDGE
        if outline.form == "card" and outline.quantity:
            canvas.polygon([(x + 2, y + 2) for x, y in points], (190, 186, 172), _EDGE)
        canvas.polygon(points, fill, edge, 1.5 if outline.scripted else 1)
    if is_focus:
        canvas.polygon(points, None, _FOCUS, 3)
    return points


def _oval(corners: list[Point]) -> list[Point]:
    (ax, ay), (bx, by), _, (dx, dy) = corners
    angles = [step * math.tau / 28 for step in range(28)]
    shares = [((1 + math.cos(angle)) / 2, (1 + math.sin(angle)) / 2) for angle in angles]
    return [(ax + (bx - ax) * u + (dx - ax) * v, ay + (by - ay) * u + (dy - ay) * v) for u, v in shares]


def _fill(outline: Outline) -> Color:
    if outline.form == "card":
        return _CARD_BACK if outline.face_down else _FILLS["card"]
    # Most things are left white, and get their look from a picture that we do not have.
    if min(outline.tint) > 0.9:
        return _FILLS[outline.form]
    return tuple(round(35 + 220 * min(1, max(0, channel))) for channel in outline.tint)


def _snap_point(canvas: Canvas, at: Point, arm: float = 4) -> None:
    canvas.line([(at[0] - arm, at[1]), (at[0] + arm, at[1])], _SNAP)
    canvas.line([(at[0], at[1] - arm), (at[0], at[1] + arm)], _SNAP)


def _button(canvas: Canvas, at: Point) -> list[Point]:
    points = [(at[0] + x, at[1] + y) for x, y in ((0, -4), (4, 0), (0, 4), (-4, 0))]
    canvas.polygon(points, _BUTTON, _PAPER, 0.5)
    return points


def _title(pile: list[Outline]) -> str:
    first = pile[0]
    name = first.name or (f"{first.seat} hand" if first.seat else first.kind.replace("Custom_", "").replace("_", " "))
    name = name if len(name) <= 26 else name[:25] + "…"
    return (
        name
        + (f" ({first.quantity})" if first.quantity is not None else "")
        + (f" +{len(pile) - 1}" if pile[1:] else "")
    )


def _label_objects(
    canvas: Canvas, room: Room, shapes: dict[Outline, Shape], focus: Outline | None
) -> list[list[Outline]]:
    """Things of a size that lie on one spot get one label: that of the top one, with how many more there are."""
    piles = defaultdict(list)
    for outline in sorted(shapes, key=lambda one: one is focus)[::-1]:
        piles[outline.form == "zone", *(round(edge / 6) for edge in shapes[outline].box)].append(outline)

    def rank(pile: list[Outline]) -> tuple[bool | float, ...]:
        one = pile[0]
        return one is not focus, not (one.name or one.seat or one.quantity), not one.scripted, -math.prod(one.size)

    placed: list[tuple[list[Outline], Box, list[str]]] = []
    for pile in sorted(piles.values(), key=rank)[: _MOST_LABELS * 4]:
        if len(placed) < _MOST_LABELS and (label := _place_label(canvas, room, pile, shapes[pile[0]], focus)):
            placed.append((pile, *label))
    for (first, *_), spot, lines in placed:
        canvas.box((spot[0] + 1, spot[1] + 1, spot[2] - 1, spot[3] - 1), (*_PAPER, 215), 3)
        middle, color = (spot[0] + spot[2]) / 2, _SEATS.get(first.seat, _ZONE) if first.form == "zone" else _INK
        for number, line in enumerate(lines):
            canvas.text((middle, spot[1] + 9 + number * _LINE_PIXELS), line, 11, color, "mm")
        canvas.text((middle, spot[3] - 8), first.guid[:20], 10, _SCRIPT if first.scripted else _FAINT, "mm")
    return [pile for pile, _, _ in placed]


def _place_label(
    canvas: Canvas, room: Room, pile: list[Outline], shape: Shape, focus: Outline | None
) -> tuple[Box, list[str]] | None:
    """Gives its box and the lines of its title. One that is not on its object gets a line to it."""
    first, title, showing = pile[0], _title(pile), room.showing(shape)

    def size(lines: list[str]) -> Point:
        widths = [text_width(first.guid[:20], 10), *(text_width(line, 11) for line in lines)]
        return max(widths) + 8, len(lines) * _LINE_PIXELS + 16

    for letters in (99, 16, 11):
        lines = textwrap.wrap(title, letters, break_long_words=False)
        if spot := room.place_on(shape, showing, size(lines)):
            return spot, lines
    lines = textwrap.wrap(title, 16, break_long_words=False, max_lines=2, placeholder="…")
    if showing and (spot := room.place_across(shape, showing[0], size(lines))):
        return spot, lines
    left, top, right, bottom = shape.box
    target = showing[0] if showing else ((left + right) / 2, (top + bottom) / 2)
    # What has no name is not worth a line across the picture.
    may_stray = bool(first.name or first.scripted or first is focus)
    for choice in ([title], lines):
        if spot := room.place_beside(shape, target, size(choice), may_stray=may_stray):
            canvas.line([nearest_point(spot, target), target], (*_PAPER, 130), 3)
            canvas.line([nearest_point(spot, target), target], _INK)
            canvas.box((target[0] - 1.5, target[1] - 1.5, target[0] + 1.5, target[1] + 1.5), _INK, 1.5)
            return spot, choice
    return None


def _margins(canvas: Canvas, frame: Frame, scene: Scene, ticks: tuple[list[float], list[float]]) -> None:
    (width, height), (left, top, right, bottom) = frame.size, frame.box
    for box in ((0, 0, width, top), (0, bottom, width, height), (0, 0, left, height), (right, 0, width, height)):
        canvas.box(box, _PAPER)
    for x in ticks[0]:
        canvas.text((frame.pixel((x, 0))[0], bottom + 4), f"{x:g}", 11, _FAINT, "ma")
    for z in ticks[1]:
        canvas.text((left - 5, frame.pixel((0, z))[1]), f"{z:g}", 11, _FAINT, "rm")
    canvas.text((LEFT, top / 2), scene.title[:60], 15, _INK, "lm")
    note = "x to the right, z up" + (". Sizes are estimates" if scene.is_estimated else "")
    canvas.text((right, top / 2), note, 12, _FAINT, "rm")
    x, y = float(LEFT), height - 15
    squares = {"scripted": (None, _SCRIPT), "zone": (None, _ZONE), "face down": (_CARD_BACK, _FAINT)}
    for name in [
        *squares,
        "snap point",
        *([] if scene.is_estimated else ["button"]),
        "(3) holds 3",
        "+3 has 3 more beneath",
    ]:
        if name in squares:
            canvas.polygon([(x, y - 5), (x + 10, y - 5), (x + 10, y + 5), (x, y + 5)], *squares[name])
        elif name in ("snap point", "button"):
            (_button if name == "button" else _snap_point)(canvas, (x + 5, y))
        canvas.text((x + 15, y), name, 12, _FAINT, "lm")
        x += text_width(name, 12) + 32
