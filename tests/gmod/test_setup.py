"""Finding the game, installing the addon, and the doctor."""

import json
import subprocess
import sys

import pytest

from gamemcp import ToolError
from gamemcp_gmod.addon_install import RECEIPT, addon_folder, addon_state, install_addon
from gamemcp_gmod.install import Install, locate
from tests.gmod.standin import make_game, running, write
from tests.support import ROOT, run_cli


class User:
    def __init__(self, agrees=False):
        self.agrees, self.heard = agrees, ""

    def say(self, text):
        self.heard += text

    def confirm(self, question):
        return self.agrees


@pytest.fixture
def game_dir(tmp_path):
    return make_game(tmp_path / "library" / "steamapps" / "common", addon=False)


@pytest.fixture
def install(game_dir):
    return Install(game_dir)


def steam_with(game_dir, steam, library_path, app=4000):
    write(game_dir.parents[2] / f"appmanifest_{app}.acf", f'"AppState"\n{{\n"installdir" "{game_dir.parent.name}"\n}}')
    folders = f'"libraryfolders"\n{{\n"1"\n{{\n"path" {json.dumps(library_path, ensure_ascii=False)}\n}}\n}}'
    write(steam / "config/libraryfolders.vdf", folders)
    return steam


async def verdicts(client):
    return {
        check.name: (check.status, f"{check.detail} {check.fix}")
        for check in await client.runtime.game("gmod").doctor()
    }


def test_setup_finds_the_game_through_steam_and_is_all_that_is_needed(home, game_dir, tmp_path):
    steam = steam_with(game_dir, tmp_path / "Steam", str(game_dir.parents[3]))
    environment = {"GAMEMCP_STEAM_DIR": str(steam), "GAMEMCP_GMOD_PING_TIMEOUT": "30"}
    done = run_cli(home, "setup", "gmod", env=environment)
    assert done.returncode == 0, done.stderr
    assert all(word in done.stdout for word in ("Installed", "mcp_enable 1", "mcp_allow_unsafe 1", "-condebug"))
    with running(game_dir):
        done = run_cli(home, "call", "--only", "gmod", "lua_run_cl", '{"code": "return 6 * 7"}', env=environment)
    assert json.loads(done.stdout)["result"] == 42


def test_the_folder_above_garrysmod_and_a_dedicated_server_are_found_too(game_dir, tmp_path):
    assert locate(game_dir.parent, None).game_dir == game_dir
    steam = steam_with(game_dir, tmp_path / "Steam", str(game_dir.parents[3]), app=4020)
    assert locate(None, steam).game_dir == game_dir.resolve()
    for configured in (tmp_path / "nowhere", None):
        with pytest.raises(ToolError, match=r"gmod\.game_dir"):
            locate(configured, tmp_path / "no-steam")


@pytest.mark.skipif(sys.platform != "linux", reason="WSL is Linux")
def test_under_wsl_the_windows_libraries_are_searched(tmp_path, monkeypatch):
    monkeypatch.setenv("WSL_DISTRO_NAME", "Ubuntu")
    monkeypatch.setattr("gamemcp._base.wsl.MOUNTS", tmp_path)
    game_dir = make_game(tmp_path / "d/Games/steamapps/common", addon=False)
    steam_with(game_dir, tmp_path / "c/Program Files (x86)/Steam", "D:\\Games")
    launcher = write(game_dir.parent / "gmod.exe", "")
    install = locate(None, None)
    assert (install.game_dir, install.launcher(), install.hides_processes) == (game_dir, launcher, True)


@pytest.mark.parametrize(
    ("platform", "names", "chosen", "dedicated"),
    [
        ("win32", ["hl2.exe", "gmod.exe", "srcds.exe"], "gmod.exe", False),
        ("win32", ["gmod.exe", "gmod_win64.exe"], "gmod_win64.exe", False),
        ("win32", ["srcds.exe", "srcds_win64.exe"], "srcds_win64.exe", True),
        ("darwin", ["hl2_osx"], "hl2_osx", False),
        ("linux", ["srcds_run", "srcds_run_x64", "gmod.exe"], "srcds_run_x64", True),
    ],
)
def test_each_system_has_its_launcher(install, monkeypatch, platform, names, chosen, dedicated):
    for name in names:
        write(install.root / name, "")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        assert (install.launcher().name, install.dedicated) == (chosen, dedicated)


async def test_an_update_keeps_the_users_work(install, serve):
    folder = addon_folder(install)
    write(folder / RECEIPT, (ROOT / "tests/gmod/stored" / RECEIPT).read_bytes())
    retired = write(folder / "lua/mcp/builtin/sh_retired.lua", "-- retired")
    write(folder / "lua/autorun/mcp.lua", "-- edited")
    mine = write(folder / "lua/mcp/functions/sh_mine.lua", "-- mine")
    async with serve() as client:
        assert (await verdicts(client))["addon"] == ("fail", "It is outdated. Run: gamemcp setup gmod")
        assert "gamemcp setup gmod" in (await client.ok("host_status"))["bridge"]["note"]
        await client.runtime.game("gmod").setup(user := User())
        (backup,) = folder.rglob("*.bak")
        assert (backup.read_text(), str(backup) in user.heard) == ("-- edited", True)
        assert (retired.exists(), mine.exists(), addon_state(install)) == (False, True, "current")
        await client.runtime.game("gmod").setup(user := User())
        assert "up to date" in user.heard

        write(folder / RECEIPT, '{"version": 2, "files": {}}')
        with pytest.raises(ToolError, match="newer"):
            await client.runtime.game("gmod").setup(User())
    write(folder / RECEIPT, '{"version": 1, "files": {"../../gameinfo.txt": ""}}')
    install_addon(install)
    assert (install.game_dir / "gameinfo.txt").exists()


async def test_a_folder_that_is_not_ours_is_left_alone(install, serve):
    theirs = write(addon_folder(install) / "lua/autorun/mcp.lua", "theirs")
    async with serve() as client:
        with pytest.raises(ToolError, match="left alone"):
            await client.runtime.game("gmod").setup(User(agrees=True))
        assert (await verdicts(client))["addon"][0] == "fail"
    assert [(path, path.read_text()) for path in addon_folder(install).rglob("*.*")] == [(theirs, "theirs")]


async def test_another_mcp_addon_is_noticed_and_moved_only_with_consent(install, serve):
    write(install.game_dir / "addons/GMod-MCP-Server/lua/autorun/mcp.lua", "theirs")
    async with serve() as client:
        with pytest.raises(ToolError, match="GMod-MCP-Server"):
            await client.runtime.game("gmod").setup(User())
        assert (addon_state(install), (await verdicts(client))["addon"][0]) == ("missing", "warn")
        await client.runtime.game("gmod").setup(User(agrees=True))
    assert (install.game_dir / "addons_disabled/GMod-MCP-Server/lua/autorun/mcp.lua").read_text() == "theirs"
    assert [path.name for path in (install.game_dir / "addons").iterdir()] == ["game_mcp"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs RLIMIT_FSIZE")
@pytest.mark.parametrize(
    "trouble",
    [
        "resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))",
        "left = [0] * 12 + [9]; sys.addaudithook(lambda name, _: name == 'os.rename' and left.pop(0) and os._exit(9))",
    ],
    ids=["full disk", "killed"],
)
def test_an_install_that_is_cut_short_is_finished_by_the_next(install, trouble):
    code = f"""import os, pathlib, resource, sys
from gamemcp_gmod.addon_install import Install, install_addon
{trouble}
install_addon(Install(pathlib.Path(sys.argv[1])))"""
    assert subprocess.run([sys.executable, "-c", code, install.game_dir], capture_output=True).returncode
    assert addon_state(install) == "outdated"
    assert (install_addon(install), addon_state(install)) == ([], "current")


async def test_the_doctor_follows_the_game_from_nothing_to_working(install, serve):
    async with serve() as client:
        found = await verdicts(client)
        assert [found[name][0] for name in ("install", "addon", "console log", "server realm")] == [
            "ok",
            "fail",
            "warn",
            "warn",
        ]
        install_addon(install)
        with running(install.game_dir, switches=[]) as engine:
            status, advice = (await verdicts(client))["tools"]
            assert (status, "mcp_enable 1" in advice) == ("fail", True)
            engine.console("mcp_enable 1")
            assert {status for status, _ in (await verdicts(client)).values()} == {"ok"}
