"""Screenshots: by plain BRP from Bevy 0.19, and before that through bevy_brp_extras."""

import contextlib
import io
import json
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import Any

import anyio
from PIL import Image

from gamemcp import ToolError
from gamemcp_brp.bridge import stream
from gamemcp_brp.protocol import EXTRAS, result_of
from gamemcp_brp.windows import Window, find_window, no_window
from gamemcp_brp.world import World

InThread = Callable[..., Awaitable[Any]]

_SCREENSHOT = "bevy_render::view::window::screenshot::Screenshot"
_CAPTURED = f"{_SCREENSHOT}Captured"
_CHANNEL_ORDERS = {"rgba8unorm": "RGBX", "bgra8unorm": "BGRX"}
_CAPTURE_SECONDS = 40
_FILE_POLL_SECONDS = 0.05


async def capture(world: World, in_thread: InThread, framing: dict[str, int]) -> tuple[bytes, dict[str, Any]]:
    """A PNG and what is known of it. `framing` has the `camera`, `entity` and `padding` of bevy_brp_extras."""
    dialect = world.dialect
    is_plain = dialect.has("world.observe+watch") and not framing
    # The releases that can frame are those that list the game's tools. Older ones would ignore the arguments.
    if not is_plain and not dialect.has(EXTRAS + ("agent_tools" if framing else "screenshot")):
        raise dialect.lacks_extras("A picture of one entity or camera" if framing else "A screenshot")
    window = await find_window(world)
    if (window is None and not framing) or (is_plain and _SCREENSHOT not in world.registry.components):
        raise no_window("A screenshot")
    with anyio.move_on_after(_CAPTURE_SECONDS):
        picture = await (_by_observer(world, in_thread) if is_plain else _by_extras(world, in_thread, framing))
        return await in_thread(_described, picture, None if framing else window)  # type: ignore[no-any-return]
    message = f"No picture came in {_CAPTURE_SECONDS} s. The window may be minimised, or the game may have no renderer."
    raise ToolError("timeout", message, cause="game")


async def _by_observer(world: World, in_thread: InThread) -> Image.Image:
    # The observer must be there before the request, or a quick renderer's picture is missed.
    entity = (await world.call("world.spawn_entity", {"components": {}}))["entity"]
    try:
        observe = {"event": _CAPTURED, "entity": entity}
        async with stream(world.greeting.endpoint, "world.observe+watch", observe) as messages:
            await world.next_frame()
            request = {"entity": entity, "components": {_SCREENSHOT: {"Window": "Primary"}}}
            await world.call("world.insert_components", request)
            message = await _first(messages)
    except BaseException:
        with anyio.move_on_after(1, shield=True), contextlib.suppress(ToolError):
            await world.call("world.despawn_entity", {"entity": entity})
        raise
    if message is None:
        raise ToolError("connection_lost", "The game closed the connection before the picture came.", cause="game")
    return await in_thread(_from_pixels, message)  # type: ignore[no-any-return]


async def _first(messages: AsyncIterator[bytes]) -> bytes | None:
    try:
        return await anext(messages, None)
    except ToolError as error:
        message = "The window has too many pixels to send as JSON, which is limited to 256 MB. Make it smaller."
        raise ToolError(error.code, message, cause="game") from None


def _from_pixels(message: bytes) -> Image.Image:
    image = result_of(json.loads(message))[0]["image"]
    descriptor = image["texture_descriptor"]
    if (order := _CHANNEL_ORDERS.get(descriptor["format"].removesuffix("-srgb"))) is None:
        raise ToolError("not_supported", f"The window's pixels are {descriptor['format']}, not 8-bit.", cause="game")
    size = descriptor["size"]["width"], descriptor["size"]["height"]
    # The fourth channel holds brightness under HDR, not opacity.
    return Image.frombytes("RGB", size, bytes(image["data"]), "raw", order)


async def _by_extras(world: World, in_thread: InThread, framing: dict[str, int]) -> Image.Image:
    with tempfile.TemporaryDirectory(prefix="gamemcp-", ignore_cleanup_errors=True) as folder:
        path = Path(folder, "screenshot.png")
        await world.call(f"{EXTRAS}screenshot", {"path": str(path), **framing})
        # Older releases answer before they write.
        while (picture := await in_thread(_whole_picture, path)) is None:
            await anyio.sleep(_FILE_POLL_SECONDS)
        return picture  # type: ignore[no-any-return]


def _whole_picture(path: Path) -> Image.Image | None:
    try:
        with Image.open(path) as picture:
            return picture.convert("RGB")
    except OSError:
        return None


def _described(picture: Image.Image, window: Window | None) -> tuple[bytes, dict[str, Any]]:
    facts: dict[str, Any] = {"pixels": list(picture.size)}
    if window is not None:
        facts["windowSize"] = window.size
    if picture.getbbox() is None:
        facts["note"] = "The picture is all black. A covered or minimised window gives that, as does one still loading."
    picture.save(encoded := io.BytesIO(), "PNG", compress_level=3)
    return encoded.getvalue(), facts
