"""Tools that see the game's window, act in it, and wait for what follows."""

from __future__ import annotations

import json
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from gamemcp import Arguments, Media, Result, ToolError, files, tool
from gamemcp_brp.tools.arguments import BrpContext, FieldPath, Name, Names, OptionalEntity, Resource, usage


def _as_pair(value: Any) -> Any:
    if isinstance(value, dict) and value.keys() == {"x", "y"}:
        return [value["x"], value["y"]]
    return value.strip("[]() ").split(",") if isinstance(value, str) else value


def _as_button(value: Any) -> Any:
    if isinstance(value, bool):
        return "left" if value else None
    return value.lower() if isinstance(value, str) else value


def _as_keys(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return [value] if len(value) == 1 else json.loads(value) if value.startswith("[") else value.split("+")


Pixels = Annotated[float, Field(ge=-1e6, le=1e6)]
Pair = Annotated[list[Pixels], Field(min_length=2, max_length=2), BeforeValidator(_as_pair)]


class Input(Arguments):
    keys: Annotated[list[Name], Field(max_length=8), BeforeValidator(_as_keys)] = Field(
        [], description="Held together, during the mouse's part too: W, Space, ShiftLeft, ArrowUp."
    )
    seconds: float = Field(0.1, ge=0, le=30, description="How long keys and the button stay down.")
    text: str = Field("", max_length=500, description="Typed last, a character at a time.")
    position: Pair | None = Field(None, description="Move the cursor to [x, y], in logical pixels from the top left.")
    entity: Name | None = Field(None, description="Or move it to this UI node's centre.")
    move_by: Pair | None = Field(None, description="Then move the mouse by [x, y], as for looking around.")
    click: Annotated[Literal["left", "right", "middle", "back", "forward"] | None, BeforeValidator(_as_button)] = None
    double: bool = Field(False, description="Click twice.")
    drag_to: Pair | None = Field(None, description="Drag from the cursor to [x, y], with the button of click.")
    scroll: Pair | None = Field(None, description="Lines [x, y]. Positive y is up.")
    gesture: Literal["pinch", "rotation", "double_tap"] | None = Field(None, description="On a trackpad.")
    amount: float | None = Field(None, description="Of a pinch or rotation.")
    window: Name | None = Field(None, description="A window's entity. By default the primary one.")


@tool(
    read_only=True,
    group="play",
    keywords="my rust project image capture see look render screen black blank visual glitch layout looks "
    "wrong frame snapshot",
)
async def screenshot(
    ctx: BrpContext,
    entity: Annotated[Name | None, Field(description="Crop to this entity. Needs bevy_brp_extras.")] = None,
    camera: Annotated[Name | None, Field(description="Show this camera's view. Needs bevy_brp_extras.")] = None,
    padding: Annotated[int, Field(ge=0, le=10_000, description="Pixels around the entity.")] = 0,
    path: Annotated[str | None, Field(max_length=1000, description="Also save it as this PNG file.")] = None,
    overwrite: bool = False,
) -> Result:
    """Take a picture of the window of the user's own running Bevy game. The picture spans windowSize, in the logical
    pixels that brp_input takes."""
    from gamemcp_brp.pictures import capture

    if padding and entity is None:
        raise usage("padding needs an entity.")
    if path is not None and not path.strip("\"' ").lower().endswith(".png"):
        raise usage("path must end in .png.")
    world, in_thread = await ctx.game.world(), ctx.game.host.in_thread
    framing = {key: (await world.read(name, [])).id for key, name in (("entity", entity), ("camera", camera)) if name}
    png, facts = await capture(world, in_thread, framing | ({"padding": padding} if padding else {}))
    if path is not None:
        file = ctx.writable(path)
        async with ctx.replacing([file], overwrite=overwrite) as replaced:
            await in_thread(files.write_atomic, file, png)
        facts |= {"path": str(file), "replaced": list(map(str, replaced))}
    return Result(facts, [Media(png)])


@tool(
    "input",
    requires=["write"],
    group="play",
    timeout=180,
    keywords="my rust project keyboard click button drag scroll wheel play walk jump menu wasd controls "
    "simulate hover unclickable",
)
async def send_input(ctx: BrpContext, args: Input) -> dict[str, Any]:
    """Press keys, type, or use the mouse in the user's own running Bevy game. Parts given together happen in this
    order: keys down, move, click or drag, scroll, gesture, keys up, text. Check the effect with brp_get or
    brp_screenshot."""
    from gamemcp_brp import keys, windows
    from gamemcp_brp.devices import devices_for

    uses_mouse = _check_input(args)
    world = await ctx.game.world()
    codes = [keys.key_code(name, tuple(world.registry.shape(keys.KEY_CODE).fields)) for name in args.keys]
    window = await windows.find_window(world, args.window)
    devices = devices_for(world, window)
    if uses_mouse and window is None:
        raise windows.no_window("The mouse")
    position = await windows.centre_of(world, args.entity, window) if args.entity and window else args.position
    cursor = position or (window and window.cursor)
    if window and position and not all(0 <= at < most for at, most in zip(position, window.size, strict=True)):
        raise usage(f"{position} is outside the window, whose size is {window.size}.")
    if cursor and args.move_by:
        cursor = [at + step for at, step in zip(cursor, args.move_by, strict=True)]
    if args.drag_to and not cursor:
        raise usage("The cursor is outside the window: give the position to drag from.")
    result: dict[str, Any] = {"sent": True} | ({"keys": codes} if codes else {})
    button = (args.click or "left").title()
    try:
        async with devices.holding(codes, args.seconds):
            if position:
                await devices.move_to(position)
            if args.move_by:
                await devices.move_by(args.move_by)
            if args.drag_to and cursor:
                await devices.drag(button, cursor, args.drag_to)
            elif args.click or args.double:
                await devices.click(button, args.seconds, twice=args.double)
            if args.scroll:
                await devices.scroll(args.scroll)
            if args.gesture:
                await devices.gesture(args.gesture, args.amount)
        if args.text and (skipped := await devices.type_text(args.text)):
            result["notTyped"] = skipped
    except ToolError as error:
        if devices.has_sent:
            error.executed = "unknown"
            error.message += " Part of the input had been sent before that."
        raise
    return result | ({"cursor": args.drag_to or cursor} if uses_mouse else {})


def _check_input(args: Input) -> bool:
    """Gives whether it uses the mouse."""
    mouse = (args.position, args.entity, args.move_by, args.click, args.double, args.drag_to, args.scroll, args.gesture)
    if not any((*mouse, args.keys, args.text)):
        raise usage("Give keys, text, or something for the mouse.")
    if (args.position and args.entity) or (args.double and args.drag_to):
        raise usage("position does not go with entity, nor double with drag_to.")
    if (args.amount is not None) != (args.gesture in ("pinch", "rotation")):
        raise usage("A pinch or a rotation needs an amount, and nothing else takes one.")
    return any(mouse)


@tool(
    read_only=True,
    group="play",
    keywords="my rust project ecs monitor observe subscribe notify wait until track when moment flicker "
    "resets keeps changing mysteriously",
)
async def watch(
    ctx: BrpContext,
    entity: OptionalEntity = None,
    components: Annotated[Names, Field(description="Only these types. By default all, and any it gains.")] = [],  # noqa: B006
    resource: Resource = None,
    path: FieldPath = "",
    event: Annotated[Name | None, Field(description="An event's type, perhaps on the entity. Bevy 0.19.")] = None,
    stop: Annotated[Name | None, Field(description="End the watch with this number, or all.")] = None,
) -> dict[str, Any]:
    """Watch an entity, a resource or an event in the user's own running Bevy game. Changes become events: wait for
    one with games_events, from the cursor given here. With no arguments, lists the watches."""
    from gamemcp_brp.watch_sources import source_for

    watches = ctx.game.watches
    if not (entity or components or resource or path or event):
        return ({"stopped": watches.stop(stop)} if stop else {}) | {"watches": watches.listing()}
    if stop or not (entity or resource or event) or (resource and (entity or event)) or (components and not entity):
        raise usage("Give one of: an entity, perhaps with components; a resource; an event; or stop.")
    if (event and (components or path)) or (path and entity and len(components) != 1):
        raise usage("A path needs a resource or exactly one type in components. An event takes neither.")
    world = await ctx.game.world()
    description, source = await source_for(world, entity, components, resource, event, path)
    return await ctx.game.watch(world, description, source)
