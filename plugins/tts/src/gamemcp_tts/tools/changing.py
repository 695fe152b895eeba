"""Changing the live table."""

import json
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from gamemcp import Arguments, ToolError, tool
from gamemcp_tts.scripts.parts import MAX_SCRIPT_CHARACTERS
from gamemcp_tts.tools.common import Guid, Scale, Seat, TtsContext, Vector

SPAWN_SECONDS = 20.0
_CODE_KEYS = ("LUASCRIPT", "XMLUI")


class Spawn(Arguments):
    type: str | None = Field(None, min_length=1, max_length=100, description="Such as BlockSquare, Die_6, Deck or Bag.")
    data: dict[str, Any] | None = Field(None, description="Instead of type: one object as a save holds it.")
    position: Vector | None = Field(None, description="Table units. The surface is at about y = 1.")
    rotation: Vector | None = Field(None, description="Degrees.")
    scale: Scale | None = None
    name: str | None = Field(None, max_length=100_000)
    description: str | None = Field(None, max_length=100_000)
    locked: bool | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.type is None) == (self.data is None):
            raise ValueError("give either type or data")
        if self.data is not None and not isinstance(self.data.get("Name"), str):
            raise ValueError("data must be one object with a Name, such as an entry of a save's ObjectStates")
        return self


class Move(Arguments):
    guid: Guid
    position: Vector | None = Field(None, description="Table units. Y is up.")
    rotation: Vector | None = Field(None, description="Degrees. z = 180 turns a card face down.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.position is None and self.rotation is None:
            raise ValueError("give position, rotation or both")
        return self


@tool(
    requires="write",
    destructive=False,
    group="table",
    keywords="create add place new piece die token copy clone summon drop dice d6 d20 figurine mini pawn meeple "
    "chip tile block cube marker counter bag deck board notecard duplicate instantiate",
)
async def tts_spawn_object(ctx: TtsContext, args: Spawn) -> Any:
    """Put a new object on the Tabletop Simulator table and give its GUID. A push removes it unless the user has saved.

    Data with a script or UI anywhere in it also needs tts.unsafe.
    """
    arguments = args.model_dump(exclude={"data"})
    if args.data is not None:
        if _holds_code(args.data):
            ctx.require("unsafe", "Spawning an object with a script or UI")
        arguments["json"] = _as_json(args.data)
    elif args.position is None:
        # The game's default is inside the table top.
        arguments["position"] = {"x": 0, "y": 3, "z": 0}
    provisional, settled = await ctx.game.session.begin("changing.spawn", SPAWN_SECONDS, **arguments)
    return settled or provisional | {"note": "It is still spawning, so its GUID may change. Do not spawn it again."}


@tool(
    requires="write",
    destructive=False,
    idempotent=True,
    group="table",
    keywords="position rotate flip turn teleport slide shift nudge drag relocate reposition place put center spin "
    "tap facedown faceup upside orient straighten align advance pawn token lift",
)
async def tts_move_object(ctx: TtsContext, args: Move) -> Any:
    """Move or rotate an object in Tabletop Simulator at once. The result also says where it was before."""
    return await ctx.game.session.ask("changing.move", **args.model_dump())


@tool(
    requires="write",
    group="table",
    keywords="delete remove piece trash erase rid bin discard kill despawn destruct yeet nuke clear cleanup stray "
    "extra duplicate unwanted token die card junk",
)
async def tts_destroy_object(ctx: TtsContext, guid: Guid) -> Any:
    """Remove an object, with all that it contains, from the Tabletop Simulator table. tts_restore brings it back."""
    backup = await ctx.game.table.keep_objects([guid])
    try:
        return await ctx.game.session.ask("changing.destroy", guid=guid) | {"backup": backup}
    except ToolError as error:
        error.details["backup"] = str(backup)
        raise


@tool(
    group="table",
    timeout=600,
    verdict=["verified"],
    keywords="undo revert rollback bring back recover lost deleted destroyed wiped unsaved objects backup rewind "
    "undelete overwritten files mistake oops previous state game in progress",
)
async def tts_restore(
    ctx: TtsContext,
    backup: Annotated[str, Field(min_length=1, description="From a result, or from tts_list_saves with backups.")],
    keep_scripts: Annotated[
        bool, Field(alias="keepScripts", description="Bring back the table, but with the scripts as they are now.")
    ] = False,
    force: Annotated[bool, Field(description="Even onto another mod, or beside an object with the same GUID.")] = False,
) -> dict[str, Any]:
    """Bring back what a Tabletop Simulator tool replaced: the whole table as it was before a push, a destroyed object,
    or the files that a pull replaced. What this replaces is backed up in turn. Changing the table needs tts.write.
    """
    from gamemcp_tts.workflows.restore import restore

    return await restore(ctx, ctx.readable(backup), keep_scripts=keep_scripts, force=force)


@tool(
    requires="write",
    destructive=False,
    group="table",
    verdict=["left"],
    keywords="draw cards hand give distribute pass dish starting opening everyone each apiece seat pile top poker "
    "five seven mulligan redraw refill dealer tiles round",
)
async def tts_deal(
    ctx: TtsContext,
    guid: Guid,
    count: Annotated[int, Field(ge=1, le=1000, description="How many to each player.")] = 1,
    color: Annotated[Seat | None, Field(description="The seat to deal to. By default, every seated player.")] = None,
) -> Any:
    """Deal from a deck or bag into players' hands in Tabletop Simulator. If it holds too few, nothing is dealt."""
    return await ctx.game.session.ask("changing.deal", guid=guid, count=count, color=color)


@tool(
    requires="write",
    group="table",
    keywords="randomize mix cards order reshuffle scramble jumble riffle shake stir rearrange reorder pile stack "
    "library randomise draw pouch sack tiles fair predictable",
)
async def tts_shuffle(ctx: TtsContext, guid: Guid) -> Any:
    """Shuffle a deck or bag on the Tabletop Simulator table."""
    return await ctx.game.session.ask("changing.shuffle", guid=guid)


def _holds_code(data: Any) -> bool:
    """At any depth, and in any letter case, since the game's JSON reader ignores it."""
    pending = [data]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            if any(key.upper() in _CODE_KEYS and item not in (None, "") for key, item in value.items()):
                return True
            pending += value.values()
        elif isinstance(value, list):
            pending += value
    return False


def _as_json(data: dict[str, Any]) -> str:
    try:
        text = json.dumps(data, allow_nan=False)
    except (ValueError, RecursionError):
        text = ""
    if not 0 < len(text) <= MAX_SCRIPT_CHARACTERS:
        message = f"data must be plain JSON, without NaN or infinity, of at most {MAX_SCRIPT_CHARACTERS:,} characters."
        raise ToolError("invalid_argument", message, executed=False)
    return text
