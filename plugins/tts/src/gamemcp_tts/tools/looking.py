"""Looking at the live table."""

from typing import Annotated, Any, Literal

from pydantic import Field

from gamemcp import Media, Result, ToolError, tool
from gamemcp_tts.tools.common import Guid, Limit, Offset, Query, SavePath, Seat, TtsContext, Vector, save_path


@tool(
    read_only=True,
    group="table",
    verdict=["total"],
    keywords="pieces components cards decks dice tokens board what is on the table everything inventory stuff "
    "items things figurines minis miniatures tiles chips pawns meeples bags models enumerate overview lying laid "
    "count present",
)
async def tts_list_objects(
    ctx: TtsContext,
    type: Annotated[str | None, Field(max_length=100, description="Such as Card, Deck, Bag, Dice or Tile.")] = None,
    tag: Annotated[str | None, Field(max_length=1000)] = None,
    scripted: Annotated[bool | None, Field(description="Only those with, or without, a script.")] = None,
    offset: Offset = 0,
    limit: Limit = 100,
) -> Any:
    """List the objects on the Tabletop Simulator table, with GUID, name, type and position (Y is up)."""
    return await ctx.game.session.ask("reading.list", type=type, tag=tag, scripted=scripted, offset=offset, limit=limit)


@tool(
    read_only=True,
    group="table",
    verdict=["total"],
    keywords="search where locate card piece by name guid lookup lost missing called nickname titled matching "
    "token figurine mini die pawn tile meeple misplaced vanished disappeared hiding went id",
)
async def tts_find_objects(ctx: TtsContext, query: Query, offset: Offset = 0, limit: Limit = 100) -> Any:
    """Find objects in the live Tabletop Simulator game by part of their name, GUID, description, notes or tags.

    It also looks one level into bags and decks. For anything deeper, use tts_save_find.
    """
    return await ctx.game.session.ask("reading.find", query=query, offset=offset, limit=limit)


@tool(
    read_only=True,
    group="table",
    verdict=["quantity", "faceDown", "buttons[].label", "uiButtons[].text"],
    keywords="details properties contents bag deck buttons state rotation json examine inside peek info stats "
    "description gmnotes tags locked tint scale facedown chest remaining order top snap points url metadata "
    "ui xml screen panel",
)
async def tts_inspect_object(
    ctx: TtsContext,
    guid: Annotated[Guid, Field(description="An object, or \"-1\" for the screen's UI and the table's snap points.")],
    data: Annotated[bool, Field(description="Add its whole save data, as tts_spawn_object takes it.")] = False,
    ui: Annotated[bool, Field(description="Add its XML UI as it is now, with what scripts have changed.")] = False,
    offset: Offset = 0,
    limit: Limit = 100,
) -> Any:
    """Show one object or zone in Tabletop Simulator: transform, notes, buttons, the UI's buttons, snap points, states,
    saved script state, and what it contains. offset and limit page through the lists.
    """
    from gamemcp_tts.ui import pressable

    if data and guid == "-1":
        raise ToolError("invalid_argument", "Global has no object data: leave out data.", executed=False)
    fields = await ctx.game.session.ask("reading.inspect", guid=guid, data=data, ui=ui, offset=offset, limit=limit)
    if elements := pressable(fields.pop("uiTree", None)):
        fields["uiButtonsTotal"] = len(elements)
        fields["uiButtons"] = [element.as_json() for element in elements[offset : offset + limit]]
    return fields


@tool(
    read_only=True,
    group="table",
    keywords="picture image screenshot map top down overhead birds eye see look show draw render layout arrangement "
    "where things lie overlap alignment snap points zones visual plan",
)
async def tts_view_table(
    ctx: TtsContext,
    path: Annotated[SavePath | None, Field(description="A save file to draw, in place of the live table.")] = None,
    guid: Annotated[Guid | None, Field(description="Look closely at this object.")] = None,
    center: Annotated[Vector | None, Field(description="Look closely at this place.")] = None,
    span: Annotated[float | None, Field(ge=1, le=10_000, description="How many table units to show across.")] = None,
    width: Annotated[int, Field(ge=640, le=2000, description="In pixels.")] = 1280,
) -> Result:
    """Draw the Tabletop Simulator table, or a save's, from above: each object's outline with its name and GUID, zones,
    snap points and buttons. It is a plan, without the objects' own pictures. Look closer to get more labels.
    """
    from gamemcp_tts.picture import drawing, frame, outlines

    if guid and center:
        raise ToolError("invalid_argument", "Give either guid or center.", executed=False)
    answer = {} if path else await ctx.game.session.ask("reading.outlines")

    def render() -> Result:
        file = save_path(ctx, path) if path else None
        scene = outlines.of_save(ctx.game.read_save(file), file.name) if file else outlines.of_game(answer)
        focus = next((outline for outline in scene.outlines if outline.guid == guid), None)
        if guid and focus is None:
            raise ToolError("object_not_found", f"No object on the table has the GUID '{guid}'.", executed=False)
        middle = focus.centre if focus else (center.x, center.z) if center else None
        close = max(24.0, 2 * max(focus.size) if focus else 0) if middle else None
        picture, shown = drawing.draw(scene, frame.choose(scene.outlines, width, middle, span or close), focus)
        if scene.is_estimated:
            shown["note"] = "A save has no bounds, so sizes are estimated from type and scale. Positions are exact."
        return Result(
            shown | ({"unreadable": answer["unreadable"]} if "unreadable" in answer else {}), [Media(picture)]
        )

    return await ctx.game.host.in_thread(render)


@tool(
    read_only=True,
    group="table",
    verdict=["turn"],
    keywords="seats hands turn who is playing colors spectators sitting holding people friends joined connected "
    "host admin promoted lobby roster opponents teams steam active current empty online participants",
)
async def tts_list_players(
    ctx: TtsContext, color: Annotated[Seat | None, Field(description="Only this seat, even if it is empty.")] = None
) -> Any:
    """List the players in Tabletop Simulator with the cards in their hands, the table's seats, and whose turn it is."""
    return await ctx.game.session.ask("reading.players", color=color)


@tool(
    read_only=True,
    group="table",
    keywords="scripting trigger area region hand hidden layout occupants volumes fog war randomize bounds "
    "boundary inside within overlapping detect invisible slots discard field box sensor occupying "
    "onobjectenterzone covered",
)
async def tts_list_zones(
    ctx: TtsContext,
    type: Annotated[
        Literal["Scripting", "Hand", "Layout", "Randomize", "FogOfWar", "Fog"] | None,
        Field(description="FogOfWar is a hidden zone, and Fog is fog of war."),
    ] = None,
    offset: Offset = 0,
    limit: Limit = 100,
) -> Any:
    """List the zones on the Tabletop Simulator table, with their size and the GUIDs of the objects in each."""
    return await ctx.game.session.ask("reading.zones", type=type, offset=offset, limit=limit)
