"""What tests of every package share."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections import deque
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import anyio
import pytest

ROOT = Path(__file__).resolve().parent.parent
# Programs and models that scripts/test fetches for the tests.
TOOLS = ROOT / ".tools"
IN_CI = bool(os.environ.get("CI"))
_RECENT_PORTS = deque(maxlen=100)


@dataclass
class Rig:
    """A stand-in game that is running, as `tests/<plugin>/rig.py` gives it to tests of all plugins together.

    Attributes:
        settings: What points the plugin at the stand-in, as `--set` takes it.
        probe: The name and arguments of a cheap read-only call that reaches the stand-in.
    """

    settings: dict
    probe: tuple[str, dict]


def need(found, what):
    """Give `found` if it is there. If not, skip the test; in CI, where everything is installed, fail it."""
    if found:
        return found
    if IN_CI:
        pytest.fail(f"CI needs {what}")
    pytest.skip(f"needs {what}")


def shared_data(relative):
    """A public sample that is kept beside the checkout and not in it."""
    path = ROOT.parent / "shared" / "data" / relative
    return need(path.exists() and path, f"../shared/data/{relative}")


def need_node():
    """The Node.js that scripts/test installs, or else the machine's."""
    return need(shutil.which("node", path=TOOLS / "node" / "bin") or shutil.which("node"), "Node.js 22")


def free_port():
    """A loopback port on which nothing listens, and which this process has not been given lately."""
    while True:
        with socket.create_server(("127.0.0.1", 0)) as listener:
            if (port := listener.getsockname()[1]) not in _RECENT_PORTS:
                _RECENT_PORTS.append(port)
                return port


async def eventually(condition, seconds=30):
    """Wait until a function, plain or async, gives something true, and give that."""
    with anyio.fail_after(seconds):
        while True:
            value = condition()
            if value := (await value if hasattr(value, "__await__") else value):
                return value
            await anyio.sleep(0.02)


def run_cli(home, *arguments, env=None, stdin="", cwd=None):
    """Run `gamemcp` to its end in a child process."""
    return subprocess.run(
        [sys.executable, "-m", "gamemcp", *map(str, arguments)],
        env={**os.environ, "GAMEMCP_HOME": str(home), **(env or {})},
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        cwd=cwd,
        timeout=240,
    )


@contextmanager
def http_server(home, *arguments, env=None, port=0, token=False):
    """Run `gamemcp serve --http` on a loopback port. Gives its base URL and its process."""
    command = [sys.executable, "-m", "gamemcp", "serve", "--http", str(port), *arguments]
    command += [] if token else ["--no-token"]
    variables = {**os.environ, "GAMEMCP_HOME": str(home), **(env or {})}
    with tempfile.TemporaryDirectory() as folder, (log := Path(folder, "stderr")).open("wb") as errors:
        process = subprocess.Popen(command, env=variables, stdin=subprocess.DEVNULL, stderr=errors)
        try:
            while not (serving := re.search(r"(http://\S+)/mcp ", log.read_text(encoding="utf-8"))):
                assert process.poll() is None, log.read_text(encoding="utf-8")
                time.sleep(0.05)
            yield serving[1], process
        finally:
            process.terminate()
            process.wait(60)
            sys.stderr.write(log.read_text(encoding="utf-8"))
