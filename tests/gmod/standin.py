"""Starting and steering the stand-in engine."""

import json
import os
import subprocess
import sys
import warnings
from contextlib import contextmanager

import pytest

from gamemcp_gmod.addon_install import install_addon
from gamemcp_gmod.install import Install
from tests.support import ROOT, shared_data

# On Windows a virtual environment's python.exe is only a launcher, and suspending that would stall nothing.
PYTHON = sys._base_executable if sys.platform == "win32" else sys.executable
ENGINE = f"""#!{sys.executable}
import sys
sys.path.insert(0, {str(ROOT)!r})
from tests.gmod.engine.__main__ import main
main(sys.argv[1:])
"""
DRUM = "models/props_c17/oildrum001.mdl"
CRATE = "models/props_junk/wood_crate001a.mdl"
SWITCHES = ("mcp_enable", "mcp_allow_unsafe", "mcp_allow_world_control", "mcp_allow_player_control")


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def need_api_list():
    """In CI its absence fails. Elsewhere the tests still run, and say what they did not check."""
    try:
        shared_data("gmod-api.json")
    except pytest.skip.Exception:
        warnings.warn(
            "No ../shared/data/gmod-api.json: calls into the Garry's Mod stand-in go unchecked.", stacklevel=1
        )


def make_game(folder, *, addon=True):
    """An install with two maps and two models, and no launcher. Gives its garrysmod folder."""
    need_api_list()
    game_dir = folder / "Garry's Mod é" / "garrysmod"
    for name in ("maps/gm_construct.bsp", "maps/gm_flatgrass.bsp", DRUM, CRATE, "gameinfo.txt"):
        write(game_dir / name, "content")
    (game_dir / "data").mkdir()
    if addon:
        install_addon(Install(game_dir))
    return game_dir


def settings_for(game_dir):
    # A test machine can be too busy to answer in the usual time.
    return {"gmod.game_dir": str(game_dir), "gmod.ping_timeout": 30}


class Engine:
    def __init__(self, game_dir, *arguments, switches=SWITCHES):
        self.game_dir = game_dir
        turned_on = [word for switch in switches for word in (f"+{switch}", "1")]
        self._command = [PYTHON, "-m", "tests.gmod.engine", "-game", str(game_dir), "-steered", "-condebug"]
        self._command += ["+mcp_poll_interval", "0.05", *arguments, *turned_on, "+map", "gm_construct"]

    def start(self):
        variables = {**os.environ, "__PYVENV_LAUNCHER__": sys.executable} if sys.platform == "win32" else None
        self.process = subprocess.Popen(
            self._command, cwd=ROOT, env=variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.wait_until_loaded()

    def wait_until_loaded(self):
        while not self.order("is_loaded"):
            pass
        self.console("")

    def kill(self):
        with self.process:
            self.process.kill()

    def order(self, name, *values):
        """Call a method of `engine.game.Game` between two frames."""
        self.process.stdin.write(json.dumps([name, *values]).encode() + b"\n")
        self.process.stdin.flush()
        answer = self.process.stdout.readline()
        assert answer, "the stand-in engine has died"
        return json.loads(answer)

    def console(self, line):
        self.order("console", line)

    def lua(self, code, realm="server"):
        """Run Lua behind the addon's back, and give what it returns."""
        outcome = self.order("lua", realm, code)
        assert outcome["ok"], outcome["value"]
        return outcome.get("value")

    @property
    def log(self):
        return (self.game_dir / "console.log").read_text(encoding="utf-8", errors="replace")


@contextmanager
def running(game_dir, *arguments, **options):
    engine = Engine(game_dir, *arguments, **options)
    try:
        engine.start()
        yield engine
    finally:
        engine.kill()
