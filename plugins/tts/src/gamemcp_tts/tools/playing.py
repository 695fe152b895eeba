"""Doing what a player does."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from gamemcp import Arguments, Result, ToolError, tool
from gamemcp_tts.link.wire import GLOBAL
from gamemcp_tts.tools.common import Guid, TtsContext, Vector, as_color, as_text

SETTLE_SECONDS = 25.0
# For each action, the arguments that it needs and those that it also takes.
_ARGUMENTS = {
    "take": ({"guid"}, {"item", "index", "position", "flip"}),
    "put": ({"guid", "into"}, set()),
    "flip": ({"guid"}, set()),
    "roll": ({"guid"}, {"color"}),
    "state": ({"guid", "state"}, set()),
    "press": ({"button"}, {"guid", "color", "alt"}),
    "seat": ({"to"}, {"color"}),
    "turn": (set[str](), {"to"}),
}

SeatOrGrey = Annotated[
    Literal["White", "Brown", "Red", "Orange", "Yellow", "Green", "Teal", "Blue", "Purple", "Pink", "Black", "Grey"],
    BeforeValidator(as_color),
]


class Play(Arguments):
    action: Literal["take", "put", "flip", "roll", "state", "press", "seat", "turn"]
    guid: Guid | None = Field(None, description="The object; for take, the bag or deck. Leave out for the screen's UI.")
    item: str | None = Field(None, max_length=1000, description="take: a name or GUID inside. By default, the top one.")
    index: int | None = Field(None, ge=0, description="take: instead of item, its place from 0.")
    position: Vector | None = Field(None, description="take: where to lay it.")
    flip: bool = Field(False, description="take: turn a deck's card over.")
    into: Guid | None = Field(None, description="put: the bag, deck or card.")
    state: int | None = Field(None, ge=1, le=100_000, description="state: its number.")
    button: Annotated[str | None, BeforeValidator(as_text)] = Field(
        None,
        min_length=1,
        max_length=1000,
        description="press: a button's label or index, or a UI element's id or text.",
    )
    alt: bool = Field(False, description="press: with the right mouse button.")
    color: SeatOrGrey | None = Field(None, description="roll, press, seat: the player. By default, the host.")
    to: SeatOrGrey | None = Field(None, description="seat: the new seat. turn: whose it is; by default, the next's.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        needed, optional = _ARGUMENTS[self.action]
        given = self.model_dump(exclude_defaults=True).keys() - {"action"}
        if missing := needed - given:
            raise ValueError(f"{self.action} needs {' and '.join(sorted(missing))}")
        if unused := given - needed - optional:
            raise ValueError(f"{self.action} does not take {' or '.join(sorted(unused))}")
        if {"item", "index"} <= given:
            raise ValueError("give either item or index")
        if self.into is not None and self.into == self.guid:
            raise ValueError("an object cannot be put into itself")
        return self


@tool(
    requires="write",
    destructive=False,
    group="table",
    verdict=["left", "into.quantity", "faceDown", "state", "seat", "turn", "prints"],
    keywords="playtest take out draw put back return flip over reveal roll dice throw change state press click button "
    "ui seat color sit switch end turn next player pass simulate interact setup start",
)
async def tts_play(ctx: TtsContext, args: Play) -> Result:
    """Act as a player in Tabletop Simulator, and get the outcome once it has settled: take from a bag or deck, put
    into one, flip, roll, change an object's state, press an object's or the UI's button, change seat, or pass the turn.

    The mod's scripts react as in play. tts_inspect_object lists buttons, contents and states.
    """
    session = ctx.game.session
    if args.action == "press":
        from gamemcp_tts.pressing import press

        pressed = await press(session, args.guid or GLOBAL, args.button or "", args.color, alt=args.alt)
        return Result(pressed, is_error="error" in pressed or "executed" in pressed)
    kept: dict[str, Any] = {}
    if args.guid and args.into:
        holder = await session.ask("reading.identify", guid=args.into)
        if holder["type"] not in ("Bag", "Deck", "Card"):
            # An infinite bag or a stack swallows what it is given.
            kept["backup"] = str(await ctx.game.table.keep_objects([args.guid]))
    try:
        outcome = await session.finish(
            f"playing.{args.action}", SETTLE_SECONDS, **args.model_dump(exclude_defaults=True)
        )
    except ToolError as error:
        error.details |= kept
        raise
    return Result(outcome | kept)
