"""`gmod_errors`: both realms' Lua errors, traced to files on disk."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from gamemcp import Context, ToolError, tool
from gamemcp_gmod.connection import Connection
from gamemcp_gmod.definitions import REALMS
from gamemcp_gmod.results import checked
from gamemcp_gmod.wire import objects_in


@tool(
    read_only=True,
    group="debug",
    timeout=30,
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

    Each has its realm, stack, file on disk and line. Choose it first when an addon misbehaves, and after each reload.
    """
    game = ctx.game
    cursors = dict(re.findall(r"(server|client)=([^,]*)", since))
    if since and not cursors:
        raise ToolError("invalid_argument", "since must be an earlier answer's cursor.", executed=False)
    errors: list[dict[str, Any]] = []
    result: dict[str, Any] = {"ok": True}
    await game.find_install()
    for name in [realm] if realm else REALMS[:1] if game.is_dedicated() else REALMS:
        try:
            answer = checked(await game.realms[name].call("_errors", {"since": cursors.get(name), "filter": filter}))
        except ToolError as error:
            if realm or name == "server":
                raise
            result["note"] = f"The client's errors are missing. {error.message}"
            continue
        cursors[name] = str(answer.get("cursor"))
        errors += [entry | {"realm": name} for entry in objects_in(answer.get("errors"))]
        if answer.get("forgotten"):
            result["forgotten"] = result.get("forgotten", 0) + answer["forgotten"]
    latest = sorted(errors, key=lambda entry: entry.get("last_seconds_ago", 0))[:limit]
    await game.host.in_thread(_add_files, latest, game.install.game_dir)
    cursor = ",".join(f"{name}={value}" for name, value in cursors.items())
    return result | {"total": len(errors), "errors": latest, "cursor": cursor}


def _add_files(errors: list[dict[str, Any]], game_dir: Path) -> None:
    """Give each error and frame its `file`, where that is on disk and not inside a workshop archive."""
    roots = [game_dir, *sorted((game_dir / "addons").glob("*/"))]
    found: dict[str, Path | None] = {}
    for place in [*errors, *(frame for entry in errors for frame in objects_in(entry.get("stack")))]:
        source = str(place.get("source", ""))
        if source not in found:
            found[source] = _on_disk(source, roots)
        if found[source] is not None:
            place["file"] = found[source]


def _on_disk(source: str, roots: list[Path]) -> Path | None:
    if len(source) > 250 or not re.fullmatch(r"[^/\\:\0][^\\:\0]*\.lua", source) or ".." in source.split("/"):
        return None
    candidates = (root / folder / source for root in roots for folder in ("", "lua", "gamemodes"))
    return next((path for path in candidates if path.is_file()), None)
