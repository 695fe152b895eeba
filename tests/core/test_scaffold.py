import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import gamemcp
from tests.support import ROOT


@pytest.mark.thorough
def test_a_new_plugin_passes_its_tests_and_its_game_runs_on_between_commands(tmp_path):
    site, package = tmp_path / "site", tmp_path / "game-mcp-space-golf"
    variables = {"GAMEMCP_HOME": str(tmp_path / "home"), "PYTHONPATH": f"{site}{os.pathsep}{package / 'src'}"}

    def python(*arguments, cwd=tmp_path):
        command = [sys.executable, "-m", *arguments]
        done = subprocess.run(command, cwd=cwd, env=os.environ | variables, stdout=subprocess.PIPE)
        assert done.returncode == 0, done.stdout
        return done.stdout

    python("gamemcp", "new-plugin", "space-golf")
    # What installing it would write.
    project = tomllib.loads((package / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    ((name, module),) = project["entry-points"]["gamemcp"].items()
    (metadata := site / "game_mcp_space_golf-0.1.0.dist-info").mkdir(parents=True)
    (metadata / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
    (metadata / "entry_points.txt").write_text(f"[gamemcp]\n{name} = {module}\n")

    assert b"4 passed" in python("pytest", "--basetemp", tmp_path / "inner", cwd=package)
    game = json.dumps({"gameId": "space_golf"})
    try:
        pid = json.loads(python("gamemcp", "call", "games_start", game))["pid"]
        assert json.loads(python("gamemcp", "call", "space_golf_state")) == {"score": 0}
    finally:
        stopped = json.loads(python("gamemcp", "call", "games_stop", game))
    assert pid in [process["pid"] for process in stopped["ended"]]


def test_the_tutorials_game_has_the_bridge_that_we_ship():
    shipped = Path(gamemcp.__file__).parent / "_template/bridge/game_bridge.py"
    assert (ROOT / "docs/examples/snake/game_bridge.py").read_bytes() == shipped.read_bytes()
