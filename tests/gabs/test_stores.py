"""Steam and Epic, against a made-up library and a made-up URL opener, and the Windows and macOS branches."""

import os
import plistlib
import shlex
import shutil
import subprocess
import sys
from unittest import mock

import pytest

from gamemcp import ToolError
from gamemcp_gabs import system
from gamemcp_gabs.config import parsing
from gamemcp_gabs.config.model import Entry
from gamemcp_gabs.launch import command, plan, steam_app, steam_client
from gamemcp_gabs.lifecycle.exits import describe_exit
from gamemcp_gabs.state import store
from gamemcp_gabs.state.records import Exit
from tests.gabs.helpers import GAME, PYTHON, STAND_IN, install_steam_app, is_alive, next_tools, status_becomes
from tests.support import eventually, need

pytestmark = pytest.mark.anyio

QUICK = {"timeouts": {"startup": {"processStartSeconds": 0.3}}}
FAKE_STEAM_API = """
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
static int exists(const char *variable) { return access(getenv(variable), F_OK) == 0; }
int SteamAPI_InitFlat(char *message) { strcpy(message, "no client"); return !exists("SIGNED_IN"); }
void SteamAPI_Shutdown(void) {}
void *SteamAPI_SteamApps_v008(void) { return (void *)0x123456789a; }
_Bool SteamAPI_ISteamApps_BIsSubscribedApp(void *apps, unsigned id) {
  return apps == SteamAPI_SteamApps_v008() && id == 480;
}
_Bool SteamAPI_ISteamApps_BIsAppInstalled(void *apps, unsigned id) { return exists("LOADED"); }
"""


def game_command(site, program=PYTHON):
    return shlex.join([str(program), "-S", str(STAND_IN), str(site.folder)])


@pytest.fixture
def opener(site, monkeypatch):
    """Puts a script in the place of every system's URL opener. It notes the URL, then runs the given shell text."""
    monkeypatch.setenv("PATH", f"{site.folder / 'bin'}{os.pathsep}{os.environ['PATH']}")

    def install(then=""):
        for name in ("xdg-open", "open", "explorer.exe"):
            site.script(site.folder / "bin" / name, f'echo "\\"$1\\"" >> "{site.folder}/urls"\n{then}')

    install()
    return install


@pytest.fixture
def steam(site, opener, monkeypatch):
    """The settings for a Steam whose app 480 is the stand-in."""
    monkeypatch.setattr(steam_client, "CLIENT_NAMES", [site.unique_program().name])
    folder = install_steam_app(site)
    site.script(folder / "SpaceWar.x86_64", f'exec {game_command(site)} "$@"')
    site.write({"demo": {"launchMode": "SteamManaged", "target": "480", "args": ["--windowed"]}})
    return {"steam_dir": str(site.folder / "Steam")}


@pytest.mark.parametrize(
    ("mode", "url"),
    [
        ("SteamAppId", "steam://rungameid/a%26b"),
        ("EpicAppId", "com.epicgames.launcher://apps/a%26b?action=launch&silent=true"),
    ],
)
async def test_a_url_launch_is_seen_by_its_bridge_or_name(site, client, opener, mode, url):
    program = site.unique_program()
    opener(f"{game_command(site, program)} &")
    site.write({"demo": {"launchMode": mode, "target": "a&b", "args": ["--lost"], "stopProcessName": program.name}})
    assert (await client.ok("games_start", GAME))["code"] == "started_connected"
    launch = await site.launched()
    assert (site.lines("urls"), launch["args"]) == ([url], [])
    assert (await client.ok("games_stop", GAME))["code"] == "terminated"
    assert not is_alive(launch["pid"])


async def test_an_unobserved_launch_keeps_its_claim_until_the_game_shows(site, client, opener):
    program = site.unique_program()
    entry = {"launchMode": "SteamAppId", "target": "480"}
    site.write({"demo": entry}, **QUICK)
    result = await client.ok("games_start", GAME)
    assert (result["code"], result["causeClass"], next_tools(result)) == ("unobserved", "config", ["status"])
    assert (await client.ok("games_status", GAME))["status"] == "starting"
    assert (await client.fails("games_stop", GAME))["code"] == "stop_unsupported"
    assert "given up" in (await client.ok("games_start", GAME))["startWarnings"][0]

    site.write({"demo": entry | {"stopProcessName": program.name}}, **QUICK)
    assert (await client.ok("games_stop", GAME))["code"] == "termination_unverified"
    game = await site.run_by_hand(program=program)
    status = await status_becomes(client, "running")
    assert (status["diagnostics"]["code"], "games repair demo" in status["detail"]) == (
        "process-bridge-environment-missing",
        True,
    )
    # Nothing but its name ties it to the store.
    assert (await client.fails("games_stop", GAME))["code"] == "capability_required"
    game.kill()
    game.wait()
    assert (await client.ok("games_start", GAME))["causeClass"] == "environment"


async def test_a_managed_game_is_started_directly_once_steam_is_up(site, steam, opener):
    opener(f"{game_command(site, site.folder / steam_client.CLIENT_NAMES[0])} --hold-bridge &")
    async with site.server(steam) as client:
        started = await client.ok("games_start", GAME)
    assert (started["code"], started["startWarnings"], site.lines("urls")) == (
        "started_connected",
        [],
        ["steam://open/main"],
    )
    (launch,) = [launch for launch in site.lines("launches") if launch["args"]]
    assert (launch["args"], launch["env"]["SteamAppId"], launch["env"]["SteamGameId"]) == (["--windowed"], "480", "480")
    assert (site.folder / launch["cwd"] / "steam_appid.txt").read_text() == "480\n"


async def test_without_steam_a_managed_game_starts_with_a_warning(site, steam):
    async with site.server(steam) as client:
        assert "Steam is not running" in (await client.ok("games_start", GAME, timeout=1))["startWarnings"][0]
        await client.ok("games_kill", GAME)
        site.write({"demo": {"launchMode": "SteamManaged", "target": "481"}})
        assert "no Steam library" in (await client.fails("games_start", GAME))["message"]


async def test_on_macos_nothing_starts_until_steam_says_that_the_app_is_ready(site, steam, monkeypatch):
    compiler = need(shutil.which("cc"), "a C compiler")
    monkeypatch.setattr(system, "NAME", "macos")
    for name in ("SIGNED_IN", "LOADED"):
        monkeypatch.setenv(name, str(site.folder / name))
    library = site.folder / "Steam/Steam.AppBundle/Steam/Contents/MacOS" / steam_client._MAC_LIBRARY
    library.parent.mkdir(parents=True)
    library.write_text("not a library")
    async with site.server(steam) as client:
        failure = await client.fails("games_start", GAME)
        assert (failure["code"], failure["reason"], failure["retryable"]) == (
            "store_client_not_ready",
            "probe_unavailable",
            False,
        )
        subprocess.run(
            [compiler, "-shared", "-fPIC", "-xc", "-o", library, "-"], input=FAKE_STEAM_API, text=True, check=True
        )
        site.touch("SIGNED_IN")

        async def waits_for_the_app():
            return (failure := await client.fails("games_start", GAME, timeout=1))[
                "readinessStage"
            ] == "app_state" and failure

        failure = await eventually(waits_for_the_app)
        assert (failure["reason"], failure["causeClass"], next_tools(failure)) == (
            "readiness_timeout",
            "environment",
            ["start"],
        )
        assert ("failed" in failure["trackRecord"], site.lines("launches")) == (False, [])
        assert (await client.ok("games_status", GAME))["status"] == "stopped"
        site.touch("LOADED")
        assert (await client.ok("games_start", GAME))["code"] == "started_connected"


@pytest.mark.parametrize(
    ("name", "expected"), [("windows", "bin/SpaceWarWin64.exe"), ("macos", "Space War.app"), ("linux", "spacewar.sh")]
)
def test_the_program_is_guessed_for_each_system(site, monkeypatch, name, expected):
    folder = install_steam_app(site)
    for path in (
        "UnityCrashHandler64.exe",
        "Launcher.exe",
        "bin/SpaceWarWin64.exe",
        "spacewar.sh",
        "SpaceWar.so",
        "tool",
    ):
        site.script(folder / path, "")
    (folder / "Space War.app").mkdir()
    monkeypatch.setattr(system, "NAME", name)
    monkeypatch.setenv("GABS_STEAM_LIBRARYFOLDERS", str(site.folder / "Steam/steamapps/libraryfolders.vdf"))
    assert steam_app.find_program("480", site.folder / "nowhere") == folder / expected


def test_a_macos_bundle_resolves_to_its_binary(site):
    binary = site.script(site.folder / "My Game.app/Contents/MacOS/inner", "")
    (binary.parent.parent / "Info.plist").write_bytes(plistlib.dumps({"CFBundleExecutable": "inner"}))
    entry = Entry.model_validate({"target": "./My Game.app/", "workingDir": str(site.folder), "args": ["a b"]})
    assert command.resolve(plan.plan_for("g", entry), None).argv == [str(binary), "a b"]


def test_windows_rules(site, monkeypatch):
    batch = site.script(site.folder / "run.BAT", "")
    monkeypatch.setattr(system, "NAME", "windows")
    monkeypatch.setenv("Mode", "inherited")
    assert "MODE" not in plan.inherited_env(["mode"])
    assert parsing.check({"games": {"g": {"profiles": {"p": {"workingDir": "C:\\x"}}, "defaultProfile": "p"}}})
    with pytest.raises(parsing.ConfigError, match="twice"):
        parsing.check({"games": {"g": {"env": {"Path": "a", "PATH": "b"}}}})
    with pytest.raises(ToolError, match="The command line is longer"):
        command.check_size("g", ["game.exe", "🎲" * 17_000], {})
    text = {"description": "Text.", "type": "string", "args": ["${value}"]}
    launch = plan.plan_for("g", Entry.model_validate({"target": str(batch), "launchInputs": {"name": text}}))
    plan.apply_inputs(launch, {"name": "a&b"})
    with pytest.raises(ToolError, match="would pass through cmd"):
        command.resolve(launch, None)
    crash = Exit(launch_id="l", requested=False, exit_code=0xC0000005, output_tail="")
    assert describe_exit(crash) == "exited with code 0xc0000005"
    refusals = [PermissionError(), PermissionError()]

    def shared_file():
        if refusals:
            raise refusals.pop()
        return "read"

    assert store._unless_shared(shared_file) == "read"


@pytest.mark.parametrize(("active_user", "signed_in"), [(0, False), (12345, True)])
def test_on_windows_steam_is_ready_once_someone_is_signed_in(monkeypatch, active_user, signed_in):
    registry = mock.MagicMock(QueryValueEx=lambda _key, name: ({"ActiveUser": active_user}[name], 4))
    monkeypatch.setitem(sys.modules, "winreg", registry)
    monkeypatch.setattr(steam_client, "sys", mock.Mock(platform="win32"))
    assert steam_client._is_signed_in() == signed_in
