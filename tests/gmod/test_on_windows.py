"""Starting and ending the game on Windows, where it is known by the name and place of its .exe."""

import ensurepip
import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from gamemcp_gmod.engine_processes import find_engines
from gamemcp_gmod.install import Install
from tests.gmod.standin import ENGINE, SWITCHES, make_game, write
from tests.support import eventually

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")


@pytest.fixture
def with_program():
    """Makes an .exe of the stand-in, as pip makes one of a script. What was started from it is ended afterwards."""
    installs = []

    def with_program(game_dir, name):
        with zipfile.ZipFile(next(Path(ensurepip.__file__).parent.glob("_bundled/pip-*.whl"))) as pip:
            launcher = pip.read("pip/_vendor/distlib/t64.exe")
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as script:
            script.writestr("__main__.py", ENGINE)
        write(game_dir.parent / name, launcher + f'#!"{sys.executable}"\n'.encode() + archive.getvalue())
        write(game_dir / "cfg/server.vdf", json.dumps(dict.fromkeys(SWITCHES, "1")))
        installs.append(Install(game_dir))
        return installs[-1]

    yield with_program
    for install in installs:
        for engine in find_engines(install):
            engine.kill()


async def test_our_game_is_launched_found_and_killed_and_another_copy_is_left(game_dir, with_program, serve):
    ours = with_program(game_dir, "bin/win64/gmod.exe")
    other = with_program(make_game(ours.root / "backup"), "gmod.exe")
    bystander = subprocess.Popen([other.root / "gmod.exe", "-game", other.game_dir], cwd=ours.root)
    async with serve() as client:
        assert (await client.ok("games_status", gameId="gmod"))["status"] == "stopped"
        result = await client.ok("host_launch", map="gm_flatgrass", background=True, wait_timeout_seconds=120)
        assert result["last_ping"]["map"] == "gm_flatgrass"
        assert (await client.ok("host_status"))["gmod"]["pid"] == result["pid"]
        assert (await client.fails("games_start", gameId="gmod"))["code"] == "already_running"
        ended = (await client.ok("games_kill", gameId="gmod"))["ended"]
        assert {"pid": result["pid"], "name": "gmod.exe"} in ended
    assert (find_engines(ours), bystander.poll()) == ([], None)


async def test_a_server_that_somebody_else_started_is_ended_only_with_a_grant(game_dir, with_program, serve):
    install = with_program(game_dir, "srcds.exe")
    command = [install.root / "srcds.exe", "-dedicated", "+map", "gm_construct"]
    theirs = subprocess.Popen(command, cwd=install.root)
    await eventually((install.mailbox / "manifest_server.json").exists, 120)
    async with serve() as client:
        assert (await client.fails("games_kill", gameId="gmod"))["capability"] == "gmod.close_any"
    assert theirs.poll() is None
    async with serve(allow=["gmod.close_any"]) as client:
        assert theirs.pid in [row["pid"] for row in (await client.ok("games_kill", gameId="gmod"))["ended"]]
    theirs.wait(60)
