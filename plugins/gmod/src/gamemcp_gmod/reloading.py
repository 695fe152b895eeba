"""The work of `gmod_reload`."""

import re
from dataclasses import dataclass
from typing import Any

import anyio

from gamemcp import ToolError
from gamemcp_gmod.connection import Connection
from gamemcp_gmod.definitions import Realm
from gamemcp_gmod.glua.facts import BOTH, CLIENT, SERVER, Realms
from gamemcp_gmod.glua.finding import find_project
from gamemcp_gmod.glua.project import Project, kind_of
from gamemcp_gmod.glua.reader import NOT_TEXT
from gamemcp_gmod.source_files import add_files
from gamemcp_gmod.wire import objects_in

_GIVEN_REALMS = {"server": SERVER, "client": CLIENT, "both": BOTH}
_RELOAD_SECONDS = 30
_SECONDS_PER_FILE = 0.02
_MAX_ERRORS = 25


@dataclass
class _Target:
    """One Lua state to reload in. `player` is a guest's user id."""

    label: str
    realm: Realm
    player: str | None = None


async def reload(
    game: Connection, path: str | None, addon: str | None, realm: str | None, watch_seconds: float
) -> dict[str, Any]:
    install = await game.find_install()
    project, name = await game.host.in_thread(find_project, install.game_dir, path, addon)
    starts = _starts(project, name, realm)
    hello = await game.call("server", "_ping")
    if name is None:
        active = (await game.call("server", "game_state")).get("gamemode")
        starts = {each: realms for each, realms in starts.items() if _gamemode_of(each) in (None, active)}
    involved = project.reached_from([*starts, *([name] if name else [])])
    checksums = {each: project.sources[each].checksum for each in involved}
    # The server compiles every file first, the clients' too, so that a typo leaves all realms as they were.
    await _check(game, project, checksums)

    outcomes: dict[str, dict[str, Any]] = {}
    reloaded: list[tuple[_Target, str]] = []
    for target in _targets(game, hello):
        if not (paths := [each for each, realms in starts.items() if target.realm in realms]):
            continue
        own = {each: checksums[each] for each in involved if target.realm in (project.realms[each] or BOTH)}
        request = {"paths": paths, "checksums": own, "edited": name}
        sources = sources_for_client(project, name) if target.player else []
        try:
            answer = await game.call(
                target.realm, "_reload_files", request, player=target.player, sources=sources, timeout=_seconds_for(own)
            )
        except ToolError as error:
            if not reloaded:
                raise
            outcomes[target.label] = {"error": error.message}
            continue
        reloaded.append((target, str(answer.pop("errors_since", ""))))
        # Its errors are listed below, with their stacks.
        outcomes[target.label] = {k: v for k, v in answer.items() if v and k not in ("ok", "warnings", "on_player")}
    if not any(outcome.get("files") for outcome in outcomes.values()):
        raise _nothing_ran(game, starts)

    await anyio.sleep(watch_seconds)
    errors, unrelated = await _new_errors(game, project, reloaded, outcomes)
    failed = any("error" in outcome or "failed" in outcome for outcome in outcomes.values())
    # Its class may have been reloaded without including it.
    skipped = all("skipped" in outcome for outcome in outcomes.values())
    result = {
        "ok": True,
        "clean": not (errors or failed or skipped),
        "kind": kind_of(next(iter(starts))) if name else "addon",
    }
    result |= {"realms": outcomes, "errors": errors[:_MAX_ERRORS], "error_count": len(errors)}
    notes = _notes(starts, outcomes, unrelated)
    return result | ({"notes": notes} if notes else {})


def sources_for_client(project: Project, name: str | None) -> list[str]:
    """The files that a guest needs afresh. One that is not known to be for clients never leaves the server."""
    if name is None:
        return sorted(project.sent)
    starts = project.starts_for(name)
    # The game reloads a class from its entry file, which lies beside the others.
    folders = tuple(
        start.rpartition("/")[0] + "/" for start in starts if start.count("/") > 1 and kind_of(start) != "script"
    )
    siblings = [each for each in project.entries() if folders and each.startswith(folders)]
    return sorted(project.reached_from([name, *starts, *siblings]) & project.sent)


def _starts(project: Project, name: str | None, realm: str | None) -> dict[str, Realms]:
    """The files to run, each with its realms."""
    wanted = _GIVEN_REALMS.get(realm or "", BOTH)
    if name is None:
        return {each: project.realms[each] & wanted for each in project.entries()}
    if realm is None and not project.realms[name]:
        message = (
            f"Cannot tell where {name} runs: nothing includes it by a plain name, and its name has no sv_, cl_ or sh_. "
            "Pass realm, or reload its whole addon."
        )
        raise ToolError("realm_unknown", message, executed=False)
    realms = wanted if realm else project.realms[name]
    return {
        each: realms if each == name else realms & (project.realms[each] or BOTH) for each in project.starts_for(name)
    }


def _seconds_for(checksums: dict[str, str]) -> float:
    """The game reads, compiles and runs all the files within one frame."""
    return _RELOAD_SECONDS + _SECONDS_PER_FILE * len(checksums)


def _gamemode_of(name: str) -> str | None:
    found = re.match(r"(?!(?:weapons|entities|autorun)/)([^/]+)/(?:gamemode|entities)/", name)
    return found[1] if found else None


def _targets(game: Connection, hello: dict[str, Any]) -> list[_Target]:
    own = [] if game.is_dedicated() else [_Target("client", "client")]
    guests = [
        _Target(f"client of {guest.get('name')}", "client", str(guest.get("userid")))
        for guest in objects_in(hello.get("guests"))
    ]
    return [_Target("server", "server"), *own, *guests]


async def _check(game: Connection, project: Project, checksums: dict[str, str]) -> None:
    for name in sorted(checksums):
        if (problem := project.sources[name].facts.problem) and problem[1] == NOT_TEXT:
            message = f"{name}: {NOT_TEXT}. Nothing was reloaded."
            raise ToolError("syntax_error", message, executed=False, details={"file": project.paths[name], "line": 1})
    try:
        await game.call("server", "_reload_files", {"checksums": checksums}, timeout=_seconds_for(checksums))
    except ToolError as error:
        if error.code == "syntax_error" and (place := re.search(r"^(.*?):(\d+): ", error.message)):
            names = [name for name in checksums if place[1].endswith(name[-40:])]
            if names:
                error.details |= {"file": project.paths[max(names, key=len)], "line": int(place[2])}
            error.message += " Nothing was reloaded."
        raise


async def _new_errors(
    game: Connection, project: Project, reloaded: list[tuple[_Target, str]], outcomes: dict[str, dict[str, Any]]
) -> tuple[list[dict[str, Any]], int]:
    """The errors since the reload. Also how many were left out: those that other addons were raising already."""
    errors = []
    for target, cursor in reloaded:
        try:
            answer = await game.call(target.realm, "_errors", {"since": cursor}, player=target.player)
        except ToolError as error:
            outcomes[target.label]["error"] = f"It was reloaded, but its errors are unknown. {error.message}"
            continue
        errors += [entry | {"realm": target.label} for entry in objects_in(answer.get("errors"))]
    await game.host.in_thread(add_files, errors, game.install.game_dir)
    own_files = set(project.paths.values())

    def counts(error: dict[str, Any]) -> bool:
        places = [error, *objects_in(error.get("stack"))]
        return not error.pop("seen_before", False) or any(place.get("file") in own_files for place in places)

    relevant = [error for error in errors if counts(error)]
    return sorted(relevant, key=lambda error: -error.get("first_seconds_ago", 0)), len(errors) - len(relevant)


def _nothing_ran(game: Connection, starts: dict[str, Realms]) -> ToolError:
    if not any(starts.values()):
        reason = "it has no file that the game loads by itself in that realm and gamemode"
    elif game.is_dedicated():
        reason = "it runs on clients, and no player who has it has run 'mcp_client_enable 1' in their console"
    else:
        reason = "the client does not have it. It needs AddCSLuaFile, and then a map change"
    return ToolError("nothing_to_reload", f"Nothing was reloaded: {reason}.", cause="state", executed=False)


def _notes(starts: dict[str, Realms], outcomes: dict[str, dict[str, Any]], unrelated: int) -> list[str]:
    notes = []
    if any("client" in realms for realms in starts.values()) and outcomes.keys() == {"server"}:
        notes.append("No client was reloaded: no player has run 'mcp_client_enable 1' in their console.")
    if any(kind_of(name) == "tool" for name in starts):
        notes.append("A tool's entry and panel in the spawn menu are rebuilt by the command spawnmenu_reload.")
    if skipping := [label for label, outcome in outcomes.items() if "skipped" in outcome]:
        notes.append(f"The file itself did not run on: {', '.join(skipping)}. Nothing there included it.")
    if unrelated:
        notes.append(f"{unrelated} older errors from other code recurred: see gmod_errors.")
    return notes
