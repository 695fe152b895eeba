"""Looking at the live table."""

import json
from typing import Annotated, Any, Literal

from pydantic import Field

from gamemcp import tool
from gamemcp_tts.tools.common import Guid, Limit, Offset, Query, Seat, TtsContext


@tool(
    read_only=True,
    group="table",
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
    keywords="details properties contents bag deck buttons state rotation json examine inside peek info stats "
    "description gmnotes tags locked tint scale facedown chest remaining order top snap url metadata",
)
async def tts_inspect_object(
    ctx: TtsContext,
    guid: Guid,
    data: Annotated[bool, Field(description="Add its whole save data, as tts_spawn_object takes it.")] = False,
    offset: Offset = 0,
    limit: Limit = 100,
) -> Any:
    """Show one object or zone in Tabletop Simulator: transform, notes, buttons, states, saved script state, and what
    it contains. offset and limit page through the contents.
    """
    fields = await ctx.game.session.ask("reading.inspect", guid=guid, data=data, offset=offset, limit=limit)
    return fields | {"data": json.loads(fields["data"], strict=False)} if data else fields


@tool(
    read_only=True,
    group="table",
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
