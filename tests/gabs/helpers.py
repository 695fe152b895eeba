"""A config folder, a state folder and stand-in games, all of one test's own."""

import json
import os
import secrets
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gamemcp import testing
from gamemcp.processes import Process
from gamemcp_gabs.launch.ports import has_listener
from tests.support import ROOT, eventually, run_cli

STAND_IN = Path(__file__).with_name("stand_in.py")
LANTERN = ROOT / "docs/examples/gabp_game/lantern.py"
# On Windows a virtual environment's python.exe is only a launcher.
PYTHON = str(Path(getattr(sys, "_base_executable", sys.executable)).resolve())
GAME = {"gameId": "demo"}
POSIX = sys.platform != "win32"


def posix_only(what):
    if not POSIX:
        pytest.skip(f"needs {what}, which Windows lacks")


def next_tools(result):
    return [action["tool"].removeprefix("games_") for action in result["nextActions"]]


def is_alive(pid):
    process = Process.of(pid)
    return process is not None and process.alive()


def hook(script, **more):
    return {"command": PYTHON, "args": ["-S", "-c", script], **more}


class Site:
    def __init__(self, folder):
        self.folder = folder.resolve() / "jeux vidéo"
        self.home = self.folder / "home"
        self.config_dir = self.folder / "gabs"
        self.config_file = self.config_dir / "config.json"
        self.settings = {"gabs.config_dir": str(self.config_dir)}
        self.config_dir.mkdir(parents=True)
        self._children = []

    def entry(self, *flags, **keys):
        return {"target": PYTHON, "args": ["-S", str(STAND_IN), str(self.folder), *flags], **keys}

    def write(self, games, **top):
        self.config_file.write_text(json.dumps({"version": "1.0", "games": games, **top}), encoding="utf-8")

    def configure(self, *flags, top=None, **keys):
        """One game, `demo`: the stand-in with these flags."""
        self.write({"demo": self.entry(*flags, **keys)}, **(top or {}))

    def server(self, settings=None, **options):
        return testing.connect(self.home, only=["gabs"], settings=self.settings | (settings or {}), **options)

    def server_process(self):
        return testing.spawn(self.home, "--only", "gabs", f"--set=gabs.config_dir={self.config_dir}")

    def cli(self, *arguments):
        return run_cli(self.home, *arguments, "--configDir", self.config_dir)

    def unique_program(self):
        """Python under a name that no other process has. Nothing else may be looked for, or ended, by name."""
        if sys.platform == "win32":
            (folder := self.folder / f"g{secrets.token_hex(7)}").mkdir()
            for library in Path(PYTHON).parent.glob("*.dll"):
                if library.name.startswith(("python", "vcruntime")):
                    shutil.copy(library, folder)
            (folder / "pyvenv.cfg").write_text(f"home = {Path(PYTHON).parent}\n", encoding="utf-8")
            return Path(shutil.copy(PYTHON, folder / f"{folder.name}.exe"))
        if sys.platform != "linux":
            pytest.skip("needs a system where a process is named after the link that started it")
        link = self.folder / f"g{secrets.token_hex(7)}"
        link.symlink_to(PYTHON)
        return link

    def script(self, path, text):
        posix_only("a POSIX shell")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{text}\n", encoding="utf-8")
        path.chmod(0o755)
        return path

    def run(self, command, env=None):
        # As a game that the user starts has, a console of its own.
        flags = 0 if POSIX else subprocess.CREATE_NO_WINDOW
        self._children.append(child := subprocess.Popen(command, env=os.environ | (env or {}), creationflags=flags))
        return child

    async def run_by_hand(self, *flags, program=PYTHON, port=None, token=None):
        endpoint = {"GABP_SERVER_PORT": str(port), "GABP_TOKEN": token} if port else {}
        child = self.run([program, "-S", STAND_IN, self.folder, *flags], endpoint)
        await eventually(lambda: child.pid in [launch["pid"] for launch in self.lines("launches")])
        if port:
            await eventually(lambda: has_listener(port))
        return child

    def lines(self, name):
        """What stand-ins have appended to one of their files."""
        path = self.folder / name
        text = path.read_text(encoding="utf-8") if path.exists() else ""
        return [json.loads(line) for line in text.split("\n")[:-1]]

    async def launched(self):
        return (await eventually(lambda: self.lines("launches")))[-1]

    def state_file(self, name):
        (folder,) = self.home.glob("state/gabs/*/game-demo")
        return folder / name

    def edit_state(self, name, **changes):
        path = self.state_file(name)
        path.write_text(json.dumps(json.loads(path.read_bytes()) | changes), encoding="utf-8")

    def touch(self, name):
        (self.folder / name).touch()

    def finish(self):
        self.touch("finished")
        for child in self._children:
            child.kill()
            child.wait()


def install_steam_app(site):
    """A Steam in the site's folder that has app 480. Gives the app's empty folder."""
    apps = site.folder / "Steam/steamapps"
    (folder := apps / "common/Space War").mkdir(parents=True)
    (apps / "appmanifest_480.acf").write_text('"AppState"\n{\n"installdir" "Space War"\n}\n')
    libraries = f'"libraryfolders"\n{{\n"0"\n{{\n"path" "{apps.parent.as_posix()}"\n}}\n}}\n'
    (apps / "libraryfolders.vdf").write_text(libraries, encoding="utf-8")
    return folder


async def status_becomes(client, *words):
    async def reached():
        status = await client.ok("games_status", GAME)
        return status if status["status"] in words else None

    return await eventually(reached)
