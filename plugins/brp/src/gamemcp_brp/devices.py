"""A keyboard and a mouse for the game: Bevy 0.19's own messages, or else the methods of bevy_brp_extras."""

from __future__ import annotations

import contextlib
from collections.abc import AsyncIterator, Sequence
from functools import partial
from typing import Any, Protocol

import anyio

from gamemcp import ToolError
from gamemcp_brp import keys
from gamemcp_brp.protocol import EXTRAS
from gamemcp_brp.windows import WINDOW, Window
from gamemcp_brp.world import World, checked, together

Point = Sequence[float]

_DRAG_STEPS = 8
_RELEASE_SECONDS = 5
_WINDOW_EVENT = "bevy_window::event::WindowEvent"
_MESSAGES = {
    "KeyboardInput": "bevy_input::keyboard",
    "MouseButtonInput": "bevy_input::mouse",
    "MouseMotion": "bevy_input::mouse",
    "MouseWheel": "bevy_input::mouse",
    "CursorMoved": "bevy_window::event",
    "PinchGesture": "bevy_input::gestures",
    "RotationGesture": "bevy_input::gestures",
    "DoubleTapGesture": "bevy_input::gestures",
}
# Bevy's own placeholder, for the keys of a game with no window.
_NO_WINDOW = 1


class Devices(Protocol):
    has_sent: bool

    def holding(self, codes: Sequence[str], seconds: float) -> contextlib.AbstractAsyncContextManager[None]:
        """Keep keys down during the block, and for `seconds` at least."""

    async def type_text(self, text: str) -> list[str]:
        """Gives the characters that could not be typed."""

    async def move_to(self, position: Point) -> None: ...
    async def move_by(self, delta: Point) -> None: ...
    async def click(self, button: str, seconds: float, *, twice: bool) -> None: ...
    async def drag(self, button: str, start: Point, end: Point) -> None: ...
    async def scroll(self, lines: Point) -> None: ...
    async def gesture(self, name: str, amount: float | None) -> None: ...


def devices_for(world: World, window: Window | None) -> Devices:
    if world.dialect.has("world.write_message"):
        return _Messages(world, window)
    if not world.dialect.has(f"{EXTRAS}send_keys"):
        raise world.dialect.lacks_extras("Sending keys and clicks")
    return _Extras(world, window)


class _Messages:
    def __init__(self, world: World, window: Window | None) -> None:
        self.has_sent = False
        self._world = world
        self._window = window
        self._id = window.id if window else _NO_WINDOW
        self._cursor: Point | None = window.cursor if window else None

    @contextlib.asynccontextmanager
    async def holding(self, codes: Sequence[str], seconds: float) -> AsyncIterator[None]:
        shifted = any(code.startswith("Shift") for code in codes)
        async with contextlib.AsyncExitStack() as pressed:
            for code in codes:
                await pressed.enter_async_context(self._key(keys.key_fields(code, shifted=shifted)))
            until = anyio.current_time() + (seconds if codes else 0)
            yield
            await anyio.sleep_until(until)

    async def type_text(self, text: str) -> list[str]:
        for character in text:
            async with self._key(keys.character_fields(character)):
                pass
        return []

    async def move_to(self, position: Point) -> None:
        assert self._window is not None
        delta = self._cursor and [new - old for new, old in zip(position, self._cursor, strict=True)]
        self._cursor = position
        # Window::cursor_position and UI's Interaction read the window; picking reads the message.
        physical = [number * self._window.scale for number in position]
        place = {"entity": self._id, "component": WINDOW, "path": ".internal.physical_cursor_position"}
        await self._world.call("world.get_components", {"entity": self._id, "components": []})  # It may have closed.
        await self._world.change("world.mutate_components", place | {"value": physical})
        await self._write("CursorMoved", {"window": self._id, "position": position, "delta": delta})

    async def move_by(self, delta: Point) -> None:
        await self._write("MouseMotion", {"delta": delta})
        if self._cursor is not None:
            await self.move_to([old + step for old, step in zip(self._cursor, delta, strict=True)])

    async def click(self, button: str, seconds: float, *, twice: bool) -> None:
        for _ in range(1 + twice):
            async with self._pressed("MouseButtonInput", {"button": button}):
                await anyio.sleep(0 if twice else seconds)

    async def drag(self, button: str, start: Point, end: Point) -> None:
        async with self._pressed("MouseButtonInput", {"button": button}):
            for _ in range(_DRAG_STEPS):
                await self.move_by([(to - origin) / _DRAG_STEPS for origin, to in zip(start, end, strict=True)])

    async def scroll(self, lines: Point) -> None:
        await self._write(
            "MouseWheel", {"unit": "Line", "x": lines[0], "y": lines[1], "window": self._id, "phase": "Moved"}
        )

    async def gesture(self, name: str, amount: float | None) -> None:
        await self._write(f"{name.title().replace('_', '')}Gesture", amount)

    def _key(self, fields: dict[str, Any]) -> contextlib.AbstractAsyncContextManager[None]:
        return self._pressed("KeyboardInput", fields | {"repeat": False})

    @contextlib.asynccontextmanager
    async def _pressed(self, message: str, fields: dict[str, Any]) -> AsyncIterator[None]:
        fields = fields | {"window": self._id}
        release = fields | {"state": "Released"} | ({"text": None} if "text" in fields else {})
        try:
            await self._write(message, fields | {"state": "Pressed"})
            yield
        except BaseException:
            # Or it would stay down for good.
            with anyio.move_on_after(_RELEASE_SECONDS, shield=True), contextlib.suppress(ToolError):
                await self._write(message, release)
            raise
        await self._write(message, release)

    async def _write(self, message: str, value: Any) -> None:
        """A real window sends each message twice: by itself for ButtonInput, and as a WindowEvent for picking."""
        # Without a value Bevy builds an empty struct, which is what a gesture with no amount is.
        writes = [{"message": f"{_MESSAGES[message]}::{message}", "value": value}]
        if self._window is not None:
            writes.append({"message": _WINDOW_EVENT, "value": {message: value}})
        change = self._world.change
        checked(await together(*(partial(change, "world.write_message", write) for write in writes)))
        self.has_sent = True


class _Extras:
    """Its methods answer at once and act over the frames that follow, so each of ours waits those out."""

    def __init__(self, world: World, window: Window | None) -> None:
        self.has_sent = False
        self._world = world
        self._where = {"window": window.id} if window else {}

    @contextlib.asynccontextmanager
    async def holding(self, codes: Sequence[str], seconds: float) -> AsyncIterator[None]:
        if codes:
            await self._call("send_keys", {"keys": list(codes), "duration_ms": round(seconds * 1000)})
        until = anyio.current_time() + (seconds if codes else 0)
        yield
        await anyio.sleep_until(until)

    async def type_text(self, text: str) -> list[str]:
        answer = await self._call("type_text", {"text": text}, frames=2 * len(text))
        return list(answer["skipped"])

    async def move_to(self, position: Point) -> None:
        await self._call("move_mouse", {"position": position, **self._where})

    async def move_by(self, delta: Point) -> None:
        await self._call("move_mouse", {"delta": delta, **self._where})

    async def click(self, button: str, seconds: float, *, twice: bool) -> None:
        if twice:
            await self._call("double_click_mouse", {"button": button, "delay_ms": 150, **self._where})
        else:
            await self._call(
                "send_mouse_button", {"button": button, "duration_ms": round(seconds * 1000), **self._where}
            )
        await anyio.sleep(0.3 if twice else seconds)

    async def drag(self, button: str, start: Point, end: Point) -> None:
        params = {"button": button, "start": start, "end": end, "frames": _DRAG_STEPS, **self._where}
        await self._call("drag_mouse", params, frames=_DRAG_STEPS + 2)

    async def scroll(self, lines: Point) -> None:
        await self._call("scroll_mouse", {"x": lines[0], "y": lines[1], "unit": "Line", **self._where})

    async def gesture(self, name: str, amount: float | None) -> None:
        await self._call(f"{name}_gesture", {} if amount is None else {"delta": amount})

    async def _call(self, method: str, params: dict[str, Any], frames: int = 0) -> Any:
        if not self._world.dialect.has(EXTRAS + method):
            raise self._world.dialect.lacks_extras(f"Input ({method})")
        answer = await self._world.change(EXTRAS + method, params)
        self.has_sent = True
        for _ in range(frames):
            await self._world.next_frame()
        return answer
