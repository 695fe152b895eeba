"""The makers' own clients, started from the entry that `gamemcp install` wrote, against a mock model."""

import base64
import io
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest
from PIL import Image

from tests.clients.mock_model import JOB_ID
from tests.core import chess
from tests.support import ROOT, TOOLS, need

PROGRAMS = TOOLS / "clients" / "node_modules" / ".bin"
PROBE = """
import os
from gamemcp import Game, hookimpl, tool

@tool(read_only=True)
def player():
    return {"steamId": 76561198000000001, "display": os.environ.get("DISPLAY")}

@hookimpl
def gamemcp_games():
    return [Game("probe", tools=[player])]
"""
CALLS = [
    ("games_tool_names", {"query": "repeat a text"}),
    ("games_call_read_only", {"tool": "chess_echo", "arguments": {"text": "né", "times": 3}}),
    ("games_call_tool", {"tool": "chess_photo", "arguments": {"side": 64}}),
    ("games_call_tool", {"tool": "probe_player"}),
    ("games_call_tool", {"tool": "chess_think", "arguments": {"seconds": 0.5}, "async": True}),
    ("job_collect", {"job_id": JOB_ID}),
]


def python_with_test_plugins(folder):
    """Clients pass few variables on, so PYTHONPATH would not reach the server."""
    venv.create(folder / "venv")
    site = next(folder.glob("venv/lib/*/site-packages"))
    chess.installed(site, probe=PROBE)
    (site / "ours.pth").write_text(f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})")
    return folder / "venv" / "bin" / "python"


@pytest.mark.thorough
@pytest.mark.parametrize("client", ["claude-code", "codex", "gemini"])
def test_everything_reaches_the_model_intact(client, tmp_path):
    need(PROGRAMS.is_dir(), "the clients, which .ci/run installs")
    unshare = need(shutil.which("ip") and shutil.which("unshare"), "Linux, with iproute2")
    for name in ("home", "tmp"):
        (tmp_path / name).mkdir()
    variables = {
        "PATH": os.pathsep.join([str(PROGRAMS), str(TOOLS / "node" / "bin"), "/usr/bin", "/usr/sbin", "/bin"]),
        "HOME": str(tmp_path / "home"),
        "TMPDIR": str(tmp_path / "tmp"),
        "GAMEMCP_HOME": str(tmp_path / "gamemcp"),
        "DISPLAY": ":4242",
    }
    install = [python_with_test_plugins(tmp_path), "-m", "gamemcp", "install", client]
    subprocess.run([*install, "--only", "chess,probe", "--tools", "core"], env=variables, check=True)
    isolated = [unshare, "--net", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    command = [*isolated, sys.executable, "-m", "tests.clients.converse", client]
    done = subprocess.run(command, env=variables, cwd=ROOT, input=json.dumps(CALLS), stdout=subprocess.PIPE, text=True)
    seen = json.loads(done.stdout)
    assert (seen["status"], len(seen["answers"])) == (0, len(CALLS))
    search, echo, photo, player, _, job = (json.dumps(answer, ensure_ascii=False) for answer in seen["answers"])
    if client == "gemini":
        # Claude Code does not wait for servers, and Codex keeps their tools out of the prompt.
        assert "mcp_gamemcp_games_tool_names" in json.dumps(seen["requests"][0]["tools"])
    assert ("Repeat a text back to the caller" in search, "What to say" in search) == (True, True)
    assert "nénéné" in echo
    sent = Image.open(io.BytesIO(base64.b64decode(re.search(r"iVBORw0KGgo[A-Za-z0-9+/=]+", photo)[0])))
    assert sent.convert("RGB").tobytes() == Image.open(io.BytesIO(chess.photo.handler(64).media[0].data)).tobytes()
    assert ("76561198000000001" in player, "76561198000000000" in player, ":4242" in player) == (True, False, True)
    assert re.search(r"move\W+e4", job)
