"""`gamemcp doctor` for s&box."""

import json
from contextlib import suppress
from pathlib import Path

import anyio

from gamemcp import Check, ToolError
from gamemcp_sbox.editor.connection import Editor
from gamemcp_sbox.editor.source import LiveSource
from gamemcp_sbox.engine import find_cli
from gamemcp_sbox.installation import checked_project, library_state
from gamemcp_sbox.model import SHAPE_ERRORS
from gamemcp_sbox.settings import SboxSettings

_EDITOR_SECONDS = 25
_SET_UP = 'gamemcp setup sbox --set sbox.project="FOLDER"'
_FIXES = {
    "not_connected": "Open your project in the s&box editor, and keep MCP on in Project Settings > AI.",
    "ambiguous_instance": _SET_UP,
    "switched_off": "Tick the box in the editor's game-mcp dock.",
    "timeout": "Close any dialog in the editor, or wait for it to finish compiling.",
}


def installation_checks(settings: SboxSettings, steam_dir: Path | None) -> list[Check]:
    checks = _project_checks(settings.project)
    if settings.uses_cli:
        try:
            checks.append(Check("sbox-cli", "ok", str(find_cli(settings.cli, steam_dir))))
        except ToolError as error:
            fix = 'Install or update s&box, or run: gamemcp setup sbox --set sbox.cli="PATH"'
            checks.append(Check("sbox-cli", "fail" if settings.cli else "warn", error.message, fix))
    if settings.url and not settings.ozmium_urls:
        detail = f"sbox.url is {settings.url}, but the editor has no HTTP port now. It is reached through sbox-cli."
        checks.append(Check("url", "warn", detail, "Remove sbox.url, which is for Ozmium only."))
    return checks


def _project_checks(configured: Path | None) -> list[Check]:
    if configured is None:
        return [Check("project", "warn", "sbox.project is not set, so saved scenes need full paths.", _SET_UP)]
    try:
        folder = checked_project(configured)
    except ToolError as error:
        return [Check("project", "fail", error.message, _SET_UP)]
    library = {
        "current": Check("library files", "ok", "up to date"),
        "absent": Check("library files", "warn", "The editor library is not in the project.", "gamemcp setup sbox"),
        "different": Check("library files", "warn", "They differ from this version's.", "gamemcp setup sbox"),
    }
    return [Check("project", "ok", str(folder)), library[library_state(folder)], *_switch_checks(folder)]


def _switch_checks(folder: Path) -> list[Check]:
    for file in folder.glob("*.sbproj"):
        with suppress(OSError, *SHAPE_ERRORS):
            if json.loads(file.read_bytes())["AI"]["EnableMcpCommunication"] is False:
                fix = "In the editor, tick Project Settings > AI > Enable MCP Communication."
                return [Check("MCP switch", "warn", f"{file.name} has MCP switched off.", fix)]
    return []


async def editor_checks(editor: Editor) -> list[Check]:
    checks = []
    step = "editor"
    try:
        with anyio.move_on_after(_EDITOR_SECONDS) as limit:
            source = await editor.reach(look_again=True)
            checks += [Check("editor", "ok", f"{source.link} answers"), _source_check(source)]
            if source.name == "game":
                return checks
            step = "scene"
            scene = await source.read_scene()
            checks.append(Check("scene", "ok", f"{scene.info.name}, {len(scene.nodes)} objects"))
        if limit.cancelled_caught:
            checks.append(Check(step, "fail", f"No answer within {_EDITOR_SECONDS} s.", _FIXES["timeout"]))
    except ToolError as error:
        fix = "Open a scene in the editor." if error.code == "no_scene" else "Look for errors in the editor's console."
        harmless = error.code in ("not_connected", "ambiguous_instance", "switched_off", "no_scene")
        checks.append(Check(step, "warn" if harmless else "fail", error.message, _FIXES.get(error.code, fix)))
    return checks


def _source_check(source: LiveSource) -> Check:
    if source.name == "library":
        return Check("source", "ok", "the editor library is loaded")
    if source.name == "game":
        return Check("source", "warn", "Only a game answers, which has no scene tools.", _FIXES["not_connected"])
    fix = "Run 'gamemcp setup sbox' and restart the editor. If you have, look for compile errors in its console."
    if source.name == "ozmium":
        return Check(
            "source", "warn", "Ozmium's server answers, which is slower.", f"Let sbox-cli reach the editor. {fix}"
        )
    return Check("source", "warn", "The editor library is not loaded: no prefabs, network modes or convar list.", fix)
