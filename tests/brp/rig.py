"""Coin Run, the example game: the real program if COIN_RUN names it, and otherwise its stand-in."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.support import ROOT, Rig, free_port

EXAMPLE = ROOT / "docs/examples/bevy_game"
STAND_IN = Path(__file__).with_name("stand_in")
STAND_IN_CARGO = json.dumps([sys.executable, "-S", str(STAND_IN / "cargo.py")])
# On Windows a virtual environment's python.exe is only a launcher, and suspending that would stall nothing.
PYTHON = getattr(sys, "_base_executable", sys.executable)
REAL = os.environ.get("COIN_RUN")
# For a Coin Run that was built on another Bevy.
REAL_VERSION = int(os.environ.get("COIN_RUN_BEVY", 18))
GRANTS = ("brp.write", "brp.build", "brp.unsafe")


@dataclass
class RunningGame:
    process: subprocess.Popen
    port: int
    version: int
    log: Path

    @property
    def settings(self):
        return {"brp.url": f"http://127.0.0.1:{self.port}"}

    @contextmanager
    def stalled(self):
        psutil.Process(self.process.pid).suspend()
        try:
            yield
        finally:
            psutil.Process(self.process.pid).resume()

    def inputs(self):
        """The input messages that a stand-in with a window has had."""
        lines = self.log.read_text(encoding="utf-8").splitlines()
        return [json.loads(line.removeprefix("input ")) for line in lines if line.startswith("input ")]


@contextmanager
def running_game(folder, *arguments, version=None, program=REAL):
    """With no program, or for another version than the program's, it is the stand-in."""
    is_real = program and version in (None, REAL_VERSION)
    version = REAL_VERSION if is_real else version or 18
    command = [program] if is_real else [PYTHON, "-S", STAND_IN / "coin_run.py", f"--bevy={version}"]
    port, log = free_port(), folder / "game.log"
    with log.open("wb") as output:
        env = os.environ | {"GAME_BRIDGE_PORT": str(port)}
        process = subprocess.Popen([*command, *map(str, arguments)], env=env, stdout=output, stderr=output)
    try:
        while not _listens(port):
            assert process.poll() is None, log.read_text(encoding="utf-8")
            time.sleep(0.01)
        yield RunningGame(process, port, version, log)
    finally:
        process.kill()
        process.wait()
        print(log.read_text(encoding="utf-8"))


def project_settings():
    """What lets games_start build the example: real Cargo with the real game, and otherwise a stand-in for both."""
    settings = {"brp.url": f"http://127.0.0.1:{free_port()}"}
    return settings if REAL else settings | {"brp.cargo": STAND_IN_CARGO}


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@asynccontextmanager
async def rig(folder):
    with running_game(folder, "--window", version=19, program=None) as game:
        yield Rig(game.settings, ("brp_get", {"resource": "Time<Virtual>"}))
