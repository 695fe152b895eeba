"""Text in the world and on the screen."""

from gamemcp_bevy.engine.world.component import Component
from gamemcp_bevy.shared.tools.interface import HudSpec, LabelSpec, SignSpec, TooltipSpec


class Sign(Component, SignSpec):
    """Its front faces +Z."""

    key = "sign"


class Hud(Component, HudSpec):
    """Elements in one corner stack by rising `order`."""

    key = "hud"

    order: int = 0


class Label(Component, LabelSpec):
    key = "label"


class Tooltip(Component, TooltipSpec):
    key = "tooltip"
