"""Finding the game's window, and a UI node's place in it."""

from dataclasses import dataclass

from gamemcp import ToolError
from gamemcp_brp.registry import GLOBAL_TRANSFORM
from gamemcp_brp.world import World

WINDOW = "bevy_window::window::Window"
_PRIMARY = "bevy_window::window::PrimaryWindow"
_UI_NODE = "bevy_ui::ui_node::ComputedNode"
# Where a UI node's centre is among the numbers of its transform: since Bevy 0.17, and before.
_CENTRES = {
    "bevy_ui::ui_transform::UiGlobalTransform": slice(4, 6),
    GLOBAL_TRANSFORM: slice(9, 11),
}


@dataclass(frozen=True)
class Window:
    """Sizes and places are in logical pixels, which `scale` turns into physical ones."""

    id: int
    size: list[float]
    scale: float
    cursor: list[float] | None


async def find_window(world: World, target: str | None = None) -> Window | None:
    """The named window, or else the primary one if there is one."""
    if target is not None:
        reading = await world.read(target, [WINDOW])
        if WINDOW not in reading.components:
            raise ToolError("invalid_argument", f"{target} is not a window.", executed=False)
        entity, window = reading.id, reading.components[WINDOW]
    elif WINDOW in world.registry.components and (rows := await world.query([WINDOW], having=[_PRIMARY])):
        entity, window = rows[0]["entity"], rows[0]["components"][WINDOW]
    else:
        return None
    resolution, cursor = window["resolution"], window["internal"]["physical_cursor_position"]
    scale = resolution["scale_factor_override"] or resolution["scale_factor"]
    size = [resolution["physical_width"] / scale, resolution["physical_height"] / scale]
    return Window(entity, size, scale, cursor and [number / scale for number in cursor])


def no_window(what: str) -> ToolError:
    return ToolError("no_window", f"{what} needs a window, and the game has none.", cause="game", executed=False)


async def centre_of(world: World, target: str, window: Window) -> list[float]:
    reading = await world.read(target, [path for path in (_UI_NODE, *_CENTRES) if path in world.registry.components])
    for transform, place in _CENTRES.items():
        if reading.has(_UI_NODE) and transform in reading.components:
            return [number / window.scale for number in reading.components[transform][place]]
    message = f"{target} is not a UI node. Give a position instead, from a screenshot."
    raise ToolError("invalid_argument", message, executed=False)
