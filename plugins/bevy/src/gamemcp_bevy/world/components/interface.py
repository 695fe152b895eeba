"""Text in the world and on the screen."""

from gamemcp_bevy.specs.interface import HudSpec, LabelSpec, SignSpec, TooltipSpec
from gamemcp_bevy.world.component import Component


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
