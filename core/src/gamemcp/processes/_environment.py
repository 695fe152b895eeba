"""How our children are started: what they inherit, and the command for a script of ours."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

_OUR_PREFIX = "GAMEMCP_"


def child_environment(env: Mapping[str, str] | None = None) -> dict[str, str]:
    """The environment for a child: `env`, by default ours, less the server's GAMEMCP_* keys and settings.

    A GAMEMCP_* variable to which `env` gives a value of its own stays.
    """
    return {
        name: value
        for name, value in (os.environ if env is None else env).items()
        if not (name.upper().startswith(_OUR_PREFIX) and os.environ.get(name) == value)
    }


def script_command(name: str) -> list[str]:
    """Runs a script of this package on the standard library alone."""
    # In a Windows virtual environment, `sys.executable` is a launcher with a job of its own.
    python = getattr(sys, "_base_executable", sys.executable) if sys.platform == "win32" else sys.executable
    return [python, "-I", "-S", str(Path(__file__).with_name(name))]
