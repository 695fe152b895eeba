"""Waiting for the Steam client, without which a SteamManaged game quits or restarts itself."""

import contextlib
import sys
from pathlib import Path

import anyio

from gamemcp import Host, ToolError, processes, steam
from gamemcp_gabs import system
from gamemcp_gabs.launch import steam_probe
from gamemcp_gabs.launch.hooks import run_program
from gamemcp_gabs.launch.plan import inherited_env
from gamemcp_gabs.outcomes import outcome
from gamemcp_gabs.settings import GabsSettings

CLIENT_NAMES = ["steam", "steam.exe"]
_POLL_SECONDS = 0.25
_PROBE_SECONDS = 10
_MAC_LIBRARY = "Frameworks/Steam Helper.app/Contents/MacOS/libsteam_api.dylib"
_STAGES = {steam_probe.NOT_SIGNED_IN: "steam_api_init", steam_probe.APP_NOT_LOADED: "app_state"}


async def wait_for_steam(host: Host[GabsSettings], game_id: str, app_id: str, seconds: float) -> list[str]:
    """Open Steam if need be, and wait for it. On macOS its readiness is required; elsewhere this gives warnings."""
    if system.NAME == "macos":
        await _prove_ready(host, game_id, app_id, seconds)
        return []
    if await host.in_thread(_is_running):
        return []
    if await host.in_thread(_open_client):
        with anyio.move_on_after(seconds):
            while not await host.in_thread(_is_running):
                await anyio.sleep(_POLL_SECONDS)
            return []
    return ["Steam is not running or not signed in. A game that needs it may quit, or restart without its bridge."]


def _open_client() -> bool:
    with contextlib.suppress(OSError):
        processes.launch(steam.open_command("steam://open/main"), env=inherited_env(()))
        return True
    return False


def _is_running() -> bool:
    return bool(processes.find(CLIENT_NAMES)) and _is_signed_in()


def _is_signed_in() -> bool:
    """Only Windows says. Where it cannot be told, a running client has to do."""
    if sys.platform == "win32":
        import winreg

        path = r"Software\Valve\Steam\ActiveProcess"
        with contextlib.suppress(OSError), winreg.OpenKey(winreg.HKEY_CURRENT_USER, path) as key:
            return bool(winreg.QueryValueEx(key, "ActiveUser")[0])
    return True


def _mac_libraries(steam_dir: Path | None) -> list[Path]:
    bundles = [root / "Steam.AppBundle/Steam" for root in steam.roots(steam_dir)]
    bundles += [] if steam_dir else [Path("/Applications/Steam.app")]
    paths = [bundle / folder / _MAC_LIBRARY for bundle in bundles for folder in ("Contents/MacOS", "Contents")]
    return [path for path in paths if path.is_file()]


async def _prove_ready(host: Host[GabsSettings], game_id: str, app_id: str, seconds: float) -> None:
    """Steam's process is there long before it has loaded the user's library, so ask Steam itself."""
    libraries = await host.in_thread(_mac_libraries, host.steam_dir)
    stage, detail, opened = "steam_api_library", "Steam's libsteam_api.dylib was not found.", False

    def not_ready(reason: str, message: str) -> ToolError:
        fields = {"reason": reason, "retryable": reason == "readiness_timeout", "readinessStage": stage}
        return outcome("store_client_not_ready", game_id, message, processStarted=False, **fields)

    with anyio.move_on_after(seconds):
        while libraries:
            argv = [sys.executable, "-I", steam_probe.__file__, str(libraries[0]), app_id]
            run = await run_program(argv, inherited_env(()), None, _PROBE_SECONDS)
            if run.exit_code == steam_probe.READY:
                return
            if run.exit_code == steam_probe.UNAVAILABLE:
                detail = run.output.strip()
                del libraries[0]
                continue
            stage = _STAGES.get(run.exit_code or 0, stage)
            opened = opened or await host.in_thread(_open_client)
            await anyio.sleep(_POLL_SECONDS)
        raise not_ready("probe_unavailable", f"Steam cannot be asked whether it is ready. {detail} Reinstall Steam.")
    message = f"Steam was not ready within {seconds:g} s, so nothing was started. Repeat the call once it has settled."
    raise not_ready("readiness_timeout", message)
