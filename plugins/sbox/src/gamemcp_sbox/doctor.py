"""`gamemcp doctor` for s&box."""

from pathlib import Path

import anyio

from gamemcp import Check, ToolError
from gamemcp_sbox.editor.connection import Editor
from gamemcp_sbox.editor.source import LiveSource
from gamemcp_sbox.installation import checked_project, library_state

_EDITOR_SECONDS = 20
_SET_UP = 'gamemcp setup sbox --set sbox.project="FOLDER"'
_FIXES = {
    "not_connected": "Open your project in the s&box editor and keep its MCP server on in the preferences. "
    "If it uses another port, set sbox.url.",
    "switched_off": "Tick the box in the editor's game-mcp dock.",
    "timeout": "Close any dialog in the editor, or wait for it to finish compiling.",
}


def project_checks(configured: Path | None) -> list[Check]:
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
    return [Check("project", "ok", str(folder)), library[library_state(folder)]]


async def editor_checks(editor: Editor) -> list[Check]:
    checks = []
    step = "editor"
    try:
        with anyio.move_on_after(_EDITOR_SECONDS):
            source = await editor.reach(look_again=True)
            checks += [Check("editor", "ok", f"answers at {source.link.url}"), _source_check(source)]
            step = "scene"
            scene = await source.read_scene()
            checks.append(Check("scene", "ok", f"{scene.info.name}, {len(scene.nodes)} objects"))
    except ToolError as error:
        fix = "Open a scene in the editor." if error.code == "no_scene" else "Look for errors in the editor's console."
        harmless = error.code in ("not_connected", "switched_off", "no_scene")
        checks.append(Check(step, "warn" if harmless else "fail", error.message, _FIXES.get(error.code, fix)))
    return checks


def _source_check(source: LiveSource) -> Check:
    if source.name == "library":
        return Check("source", "ok", "the editor library is loaded")
    fix = "Run 'gamemcp setup sbox' and restart the editor. If you have, look for compile errors in its console."
    if source.name == "ozmium":
        return Check("source", "warn", "Ozmium's server answers, which is slower.", f"Turn on the editor's own. {fix}")
    return Check("source", "warn", "The editor library is not loaded: no prefabs, network modes or convar list.", fix)
