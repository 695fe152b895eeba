"""Where on the screen each piece of an overlay goes. It needs no Bevy."""

import math
from collections import defaultdict
from typing import NamedTuple

from gamemcp_bevy.engine.geometry.cameras import project
from gamemcp_bevy.engine.geometry.transforms import Triple
from gamemcp_bevy.engine.sim.overlay import Overlay, Reading, Speech
from gamemcp_bevy.engine.sim.vectors import raised
from gamemcp_bevy.engine.view.cards import GOLD, Card, draw_card
from gamemcp_bevy.engine.world.components.staging import Camera
from gamemcp_bevy.shared.tools.interface import Notification

MAX_LABELS = 100
"""Drawn at once, nearest first."""
_MARGIN = 10
_GAP = 4
_CLEAR = "#00000000"


class Placed(NamedTuple):
    card: Card
    left: int
    top: int
    width: float
    height: float


class Layout:
    """Attributes:
    placed: From back to front.
    """

    def __init__(self, size: tuple[float, float], camera: Camera, density: float = 1.0) -> None:
        self.placed: list[Placed] = []
        self._width, self._height = size
        self._camera = camera
        self._density = density
        self._used: defaultdict[str, float] = defaultdict(lambda: _MARGIN)
        self._widest = min(self._width - 2 * _MARGIN, 560)

    def add(self, overlay: Overlay, notices: list[Notification], keys: str | None) -> None:
        labels = sorted((math.dist(top, self._camera.position), n) for n, (_, top) in enumerate(overlay.labels))
        near = [overlay.labels[n] for distance, n in labels if distance <= overlay.labels[n][0].visible_distance]
        for label, top in reversed(near[:MAX_LABELS]):
            card = Card(
                label.text, label.font_size, self._widest / 2, label.color, label.background_color, centred=True
            )
            self._pin(card, raised(top, label.offset_y), above=True)
        if overlay.crosshair:
            self._put(Card("+", 18, 100, background=_CLEAR), self._width / 2, self._height / 2, 0.5, 0.5)
        if keys:
            self._stack(Card(keys, 12, self._width - 2 * _MARGIN, centred=True), "center-bottom")
            self._used["bottom-left"] = self._used["bottom-right"] = self._used["center-bottom"]
        for reading in overlay.readings:
            self._stack(_hud_card(reading, self._widest), reading.hud.position)
        if overlay.speech:
            self._stack(_speech_card(overlay.speech, self._widest), "center-bottom")
        if overlay.prompt:
            self._stack(Card(overlay.prompt, 15, self._widest, GOLD), "center-bottom")
        for tooltip, top in overlay.tooltips[:MAX_LABELS]:
            card = Card(tooltip.text, 15, self._widest * 0.7, tooltip.color, border="#8a93a6", centred=True)
            if tooltip.style == "floating":
                self._pin(card, raised(top, 0.45), above=False)
            else:
                self._stack(card, "center" if tooltip.style == "screen_center" else "center-bottom")
        for notice in [*overlay.notices, *notices]:
            self._stack(
                self._notice_card(notice), "center" if notice.position == "center" else f"center-{notice.position}"
            )

    def _notice_card(self, notice: Notification) -> Card:
        card = Card(notice.text, 18, self._widest, notice.color, icon=notice.icon)
        if notice.style == "banner":
            return card._replace(font_size=28, widest=self._width, centred=True, fills=True)
        if notice.style == "achievement":
            return card._replace(heading="Achievement", border=GOLD, background="#2a2110e8")
        return card

    def _pin(self, card: Card, point: Triple, *, above: bool) -> None:
        x, y, depth = project(self._camera, point, self._width, self._height)[0].tolist()
        if depth > 0.05 and -100 < x < self._width + 100 and -100 < y < self._height + 100:
            self._put(card, x, y, 0.5, 1 if above else 0)

    def _stack(self, card: Card, corner: str) -> None:
        """Next to what is in that corner already."""
        across = 0.0 if "left" in corner else 1.0 if "right" in corner else 0.5
        x, used = _MARGIN + across * (self._width - 2 * _MARGIN), self._used[corner]
        if card.fills and "top" in corner:
            used = max(used, self._used["top-left"], self._used["top-right"])
        y = self._height - used if "bottom" in corner else used + (0 if "top" in corner else self._height / 2)
        self._used[corner] = used + self._put(card, x, y, across, "bottom" in corner) + _GAP

    def _put(self, card: Card, x: float, y: float, across: float, down: float) -> float:
        """Put the point of a card that lies so far across and down it at a pixel. Returns its height."""
        width, height = (side / self._density for side in draw_card(card, self._density).size)
        self.placed.append(Placed(card, round(x - across * width), round(y - down * height), width, height))
        return height


def _hud_card(reading: Reading, widest: float) -> Card:
    hud = reading.hud
    label = (hud.label or "").rstrip()
    if label and reading.value:
        label += " " if label.endswith(":") else ": "
    share = int(reading.value) / max(hud.start, 1) if hud.element_type == "health" else None
    return Card(label + reading.value, hud.font_size, widest, hud.color, "#10141ca0", bar=share)


def _speech_card(speech: Speech, widest: float) -> Card:
    footer = "\n".join(f"{number}.  {text}" for number, text in enumerate(speech.choices, 1)) or "E  Close"
    return Card(speech.text, 16, widest, "#ffffff", "#10141cec", speech.speaker, footer, border="#8a93a6", fills=True)
