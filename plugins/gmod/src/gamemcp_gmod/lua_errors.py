"""`gmod_errors`: both realms' Lua errors, traced to files on disk."""

import re
from typing import Annotated, Any, Literal

from pydantic import Field

from gamemcp import Context, ToolError, tool
from gamemcp_gmod.connection import Connection
from gamemcp_gmod.definitions import REALMS
from gamemcp_gmod.source_files import add_files
from gamemcp_gmod.wire import objects_in

_SERVER_LOGS = {"server": ["own"], "client": ["players"], None: ["own", "players"]}


@tool(
    read_only=True,
    group="debug",
    timeout=30,
    verdict=["total"],
    keywords="stack trace traceback exception broken nil bug script problems red yellow spam creating something "
    "attempt index null failing crash busted borked wrong working swep broke popup complaining overflow "
    "stacktrace culprit",
)
async def gmod_errors(
    ctx: Context[Connection],
    realm: Annotated[Literal["server", "client"] | None, Field(description="Only this realm.")] = None,
    since: Annotated[
        str, Field(max_length=200, description="An earlier cursor: only errors that have happened, or recurred, since.")
    ] = "",
    filter: Annotated[str, Field(description="Only errors whose text or stack contains this, in any case.")] = "",
    limit: Annotated[int, Field(ge=1, le=400, description="The most errors, keeping the latest.")] = 25,
) -> dict[str, Any]:
    """List the Lua errors since the map loaded, also those from before you connected. Repeats are counted once.

    Each has its realm, stack, file on disk and line. Other players' errors name the `player`. Choose it first when an
    addon misbehaves.
    """
    game = ctx.game
    cursors = dict(re.findall(r"(server|client)=([^,]*)", since))
    if since and not cursors:
        raise ToolError("invalid_argument", "since must be an earlier answer's cursor.", executed=False)
    errors: list[dict[str, Any]] = []
    result: dict[str, Any] = {"ok": True}
    await game.find_install()
    for name in REALMS[:1] if realm == "server" or game.is_dedicated() else REALMS:
        # The server also keeps the errors that other players' clients report to it.
        logs = _SERVER_LOGS[realm] if name == "server" else ["own"]
        try:
            answer = await game.call(name, "_errors", {"since": cursors.get(name), "filter": filter, "logs": logs})
        except ToolError as error:
            if realm or name == "server":
                raise
            result["note"] = f"The client's errors are missing. {error.message}"
            continue
        cursors[name] = str(answer.get("cursor"))
        errors += [row | {"realm": "client" if "player" in row else name} for row in objects_in(answer.get("errors"))]
        if answer.get("forgotten"):
            result["forgotten"] = result.get("forgotten", 0) + answer["forgotten"]
    errors = [row for row in errors if realm in (None, row["realm"])]
    latest = sorted(errors, key=lambda entry: entry.get("last_seconds_ago", 0))[:limit]
    await game.host.in_thread(add_files, latest, game.install.game_dir)
    cursor = ",".join(f"{name}={value}" for name, value in cursors.items())
    return result | {"total": len(errors), "errors": latest, "cursor": cursor}
