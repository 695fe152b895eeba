"""Each way of installing, into a new environment and from outside the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
import venv
import zipfile

import mcp
import pytest

from tests.support import ROOT, TOOLS

pytestmark = pytest.mark.timeout(900)


def run(*command, cwd=None, **variables):
    done = subprocess.run(command, cwd=cwd, env={**os.environ, **variables}, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def commit(folder):
    run("git", "init", "--quiet", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-qm", "All", cwd=folder)


def git_url(folder):
    return f"git+{folder.as_uri().replace('file://', 'file://localhost')}"


class Environment:
    def __init__(self, folder):
        venv.create(folder, symlinks=sys.platform != "win32")
        self.folder = folder
        self.python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")

    def install(self, *requirements, cwd=None):
        log = self.folder / "pip.log"
        pip = [sys.executable, "-m", "pip", "--python", self.python, "install", "--no-compile", "--log", log]
        run(*pip, *requirements, cwd=cwd or self.folder, PIP_CACHE_DIR=str(TOOLS / "pip-cache"))
        looked_up = re.findall(r"to search for versions of (\S+):", log.read_text(encoding="utf-8"))
        assert "pluggy" in looked_up
        assert not [name for name in looked_up if name.startswith("game")]

    def plugins(self):
        rows = json.loads(run(self.python, "-m", "gamemcp", "plugins", "--json", cwd=self.folder))
        assert not [row["traceback"] for row in rows if row["error"]]
        return [row["name"] for row in rows]

    async def assert_serves(self, *more_tools):
        server = mcp.StdioServerParameters(
            command=str(self.python), args=["-m", "gamemcp", "serve"], env=dict(os.environ), cwd=self.folder
        )
        async with mcp.Client(server) as client:
            assert {"gen_spawn_batch", *more_tools} <= {tool.name for tool in (await client.list_tools()).tools}
            spawned = await client.call_tool("gen_spawn_primitive", {"name": "it", "shape": "Cuboid"})
            assert not spawned.is_error, spawned.content


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """The files that git would hand over, as a repository of their own."""
    folder = tmp_path_factory.mktemp("clone") / "jeux vidéo"
    for name in run("git", "ls-files", "-z", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    commit(folder)
    return folder


@pytest.fixture
def new_plugin(tmp_path):
    run(sys.executable, "-m", "gamemcp", "new-plugin", "space-golf", cwd=tmp_path)
    return tmp_path / "game-mcp-space-golf"


@pytest.fixture
def environment(tmp_path):
    yield Environment(tmp_path / "venv")
    shutil.rmtree(tmp_path / "venv", ignore_errors=True)


async def test_a_checkout_installs_one_game_and_a_new_plugin_joins_it(environment, clone, tmp_path):
    environment.install(".[bevy]", cwd=clone)
    assert environment.plugins() == ["core", "bevy", "brp"]
    run(environment.python, "-m", "gamemcp", "new-plugin", "space-golf", cwd=tmp_path)
    package = tmp_path / "game-mcp-space-golf"
    environment.install("-e", ".[test]", cwd=package)
    assert "4 passed" in run(environment.python, "-m", "pytest", "--basetemp", tmp_path / "inner", cwd=package)
    await environment.assert_serves("space_golf_state")


@pytest.mark.thorough
async def test_git_urls_install(environment, clone, new_plugin):
    commit(new_plugin)
    environment.install(f"game-mcp[bevy] @ {git_url(clone)}", git_url(new_plugin))
    assert environment.plugins() == ["core", "bevy", "brp", "space_golf"]
    await environment.assert_serves("space_golf_state")


@pytest.mark.thorough
async def test_the_wheels_install_and_hold_the_game_side_code(environment, clone, new_plugin, tmp_path):
    for project in (new_plugin, clone, clone / "core", *(clone / "plugins").iterdir()):
        build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path / "dist", project]
        run(*build, GAMEMCP_RELEASE="1")
    wheels = {path.name.partition("-")[0].removeprefix("game_mcp"): path for path in (tmp_path / "dist").iterdir()}
    suffixes = {}
    for name, path in wheels.items():
        with zipfile.ZipFile(path) as wheel:
            suffixes[name] = {member.rpartition(".")[2] for member in wheel.namelist()}
            (metadata,) = (member for member in wheel.namelist() if member.endswith("/METADATA"))
            assert not re.search(r"Requires-Dist: .*file:", wheel.read(metadata).decode())
    assert "toml" in suffixes["_core"] & suffixes["_bevy"]
    assert "lua" in suffixes["_gmod"]
    assert "cs" in suffixes["_sbox"]
    environment.install(f"{wheels['']}[bevy]", wheels["_core"], wheels["_bevy"], wheels["_brp"], wheels["_space_golf"])
    assert environment.plugins() == ["core", "bevy", "brp", "space_golf"]
    await environment.assert_serves("space_golf_state")


def test_every_package_has_the_same_build_hook():
    copies = {path.read_bytes() for path in [ROOT / "hatch_build.py", *ROOT.glob("plugins/*/hatch_build.py")]}
    assert len(copies) == 1
